//! Control and invisible characters, and the contexts in which real writing needs them.

use icu_properties::props::{
    BidiControl, DefaultIgnorableCodePoint, Emoji, EmojiModifier, ExtendedPictographic, Math, Script,
    UnifiedIdeograph,
};
use icu_properties::{CodePointMapData, CodePointSetData};

use crate::Mode;
use crate::problem::{Class, Span};
use crate::word::{TOPS, padded, within};

const NON_JOINER: char = '\u{200C}';
const JOINER: char = '\u{200D}';
const BLACK_FLAG: char = '\u{1F3F4}';
const CANCEL_TAG: char = '\u{E007F}';
const TAG_OFFSET: u32 = 0xE0000;

/// The only tag sequences that show as flags. Any other is text that nobody sees.
const SUBDIVISION_FLAGS: [&str; 3] = ["gbeng", "gbsct", "gbwls"];

/// Scripts whose spelling uses joiners: the cursive ones, and those with conjuncts.
const JOINING_SCRIPTS: [Script; 19] = [
    Script::Arabic,
    Script::Syriac,
    Script::Nko,
    Script::Mandaic,
    Script::Adlam,
    Script::Mongolian,
    Script::Devanagari,
    Script::Bengali,
    Script::Gurmukhi,
    Script::Gujarati,
    Script::Oriya,
    Script::Tamil,
    Script::Telugu,
    Script::Kannada,
    Script::Malayalam,
    Script::Sinhala,
    Script::Tibetan,
    Script::Myanmar,
    Script::Khmer,
];

/// Whether the character leaves no mark of its own.
#[inline]
pub(crate) fn is_invisible(c: char) -> bool {
    match c {
        // Most writing lies in these ranges. A test holds them against the table.
        '\0'..='\u{AC}' | '\u{370}'..='\u{61B}' | '\u{61D}'..='\u{115E}' | '\u{3165}'..='\u{FDFF}' => false,
        '\u{2070}'..='\u{3163}' => false,
        '\u{2028}' | '\u{2029}' | '\u{FFF9}'..='\u{FFFC}' => true,
        _ => CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c),
    }
}

/// Each run of hidden characters.
pub(crate) fn find(text: &str, mode: Mode) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut at = 0;
    loop {
        at += plain_prefix(&text.as_bytes()[at..]);
        let Some(c) = text[at..].chars().next() else { return spans };
        let start = at;
        at += c.len_utf8();
        let class = if c.is_control() && !(c == '\r' && text[at..].starts_with('\n')) {
            Class::Control
        } else if is_invisible(c) {
            Class::Invisible
        } else {
            continue;
        };
        if mode == Mode::Normal && class == Class::Invisible {
            let (before, from_here) = text.split_at(start);
            if let Some(length) = flag_tags(before, from_here) {
                at = start + length;
                continue;
            }
            if is_spelling(before, c, text[at..].chars().next()) {
                continue;
            }
        }
        match spans.last_mut() {
            Some(run) if run.bytes.end == start && run.class == class => run.bytes.end = at,
            _ => spans.push(Span { class, what: describe(c), bytes: start..at }),
        }
    }
}

/// How many leading bytes are printable ASCII, newline, tab, or of a range with nothing hidden in it.
#[inline]
fn plain_prefix(bytes: &[u8]) -> usize {
    let all_plain = |word: u64| {
        let (high, low) = (word & TOPS, word & !TOPS);
        let ascii = within(low, b' ', b'~') | within(low, b'\t', b'\n');
        // Continuation bytes, and the first bytes of Greek to Hebrew and of most CJK.
        let letters = within(low, 0x00, 0x3F) | within(low, 0x4E, 0x57) | within(low, 0x64, 0x6E);
        (ascii & !high) | (letters & high)
    };
    let mut length = 0;
    for word in bytes.chunks(8) {
        let others = TOPS & !all_plain(padded(word));
        if others != 0 {
            return length + others.trailing_zeros() as usize / 8;
        }
        length += 8;
    }
    length
}

/// The length of the tags that make the preceding black flag into England's, Scotland's or Wales's.
fn flag_tags(before: &str, from_here: &str) -> Option<usize> {
    if !before.ends_with(BLACK_FLAG) {
        return None;
    }
    SUBDIVISION_FLAGS.iter().find_map(|code| {
        let tags = code.chars().map(|c| TAG_OFFSET + u32::from(c)).chain([u32::from(CANCEL_TAG)]);
        let count = code.len() + 1;
        from_here.chars().take(count).map(u32::from).eq(tags).then_some(count * CANCEL_TAG.len_utf8())
    })
}

/// Whether the invisible character is part of how its neighbours are written.
fn is_spelling(before: &str, c: char, next: Option<char>) -> bool {
    let Some(previous) = before.chars().next_back() else { return false };
    if c == JOINER && joins_emoji(before, next) {
        return true;
    }
    // One selector or joiner has a use. A row of them can only carry data.
    if is_invisible(previous) {
        return false;
    }
    match c {
        NON_JOINER | JOINER => uses_joiners(previous) || next.is_some_and(uses_joiners),
        '\u{FE0E}' | '\u{FE0F}' => CodePointSetData::new::<Emoji>().contains(previous),
        // Unicode has given meaning to these selectors only.
        '\u{FE00}'..='\u{FE03}' | '\u{FE06}' => has_standard_variants(previous),
        '\u{E0100}'..='\u{E011F}' => CodePointSetData::new::<UnifiedIdeograph>().contains(previous),
        '\u{180B}'..='\u{180F}' => script(previous) == Script::Mongolian,
        _ => false,
    }
}

fn joins_emoji(before: &str, next: Option<char>) -> bool {
    let pictograph = |c| CodePointSetData::new::<ExtendedPictographic>().contains(c);
    let modifies = |&c: &char| c == '\u{FE0F}' || CodePointSetData::new::<EmojiModifier>().contains(c);
    next.is_some_and(pictograph)
        && before.chars().rev().take(2).find(|c| !modifies(c)).is_some_and(pictograph)
}

fn uses_joiners(c: char) -> bool {
    // Arabic vowel signs and the tatweel are shared between scripts, so the table gives them none.
    matches!(c, '\u{640}' | '\u{64B}'..='\u{655}' | '\u{670}')
        || (JOINING_SCRIPTS.contains(&script(c)) && !is_invisible(c))
}

fn has_standard_variants(base: char) -> bool {
    let punctuation =
        matches!(base, '\u{2018}'..='\u{201D}' | '\u{3001}' | '\u{3002}' | '\u{FF01}'..='\u{FF1F}');
    let scripts =
        [Script::Han, Script::Myanmar, Script::PhagsPa, Script::Manichaean, Script::EgyptianHieroglyphs];
    base == '0'
        || punctuation
        || (!base.is_ascii() && CodePointSetData::new::<Math>().contains(base))
        || scripts.contains(&script(base))
}

fn script(c: char) -> Script {
    CodePointMapData::<Script>::new().get(c)
}

fn describe(c: char) -> &'static str {
    match c {
        '\u{1B}' | '\u{9B}' => "a terminal escape",
        '\r' => "a carriage return without a newline",
        _ if c.is_control() => "a control character",
        NON_JOINER | JOINER => "a zero-width joiner or non-joiner",
        '\u{2028}' | '\u{2029}' => "a line or paragraph separator",
        '\u{FE00}'..='\u{FE0F}' | '\u{E0100}'..='\u{E01EF}' => "a variation selector",
        '\u{E0000}'..=CANCEL_TAG => "a tag character",
        _ if CodePointSetData::new::<BidiControl>().contains(c) => "a direction-changing character",
        _ => "an invisible character",
    }
}
