//! Finds instruction phrases in folded text.

mod table;

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::fold::{fold, is_gap, unfold};
use crate::problem::{Class, Span};
use crate::word::{TOPS, padded, within};
use table::{NEGATIONS, ORDER_OPENERS, PHRASES};

/// Words or word groups, any one of which will do.
type Words = &'static [&'static str];

/// One way of saying something that only the system may say.
struct Phrase {
    what: &'static str,
    /// It counts only where a clause starts, as an order does.
    as_order: bool,
    first: Words,
    rest: &'static [Part],
}

enum Part {
    One(Words),
    /// Up to [`MOST_FILLERS`] of them, or none.
    Any(Words),
    /// None of them comes next.
    Not(Words),
    /// The clause ends here, or one of them comes next.
    EndOr(Words),
}

const MOST_FILLERS: usize = 4;

/// For the hash of four letters, a bit for each phrase that can start with them.
static STARTS: [u32; 4096] = {
    let mut table = [0; 4096];
    let mut phrase = 0;
    while phrase < PHRASES.len() {
        let mut word = 0;
        while word < PHRASES[phrase].first.len() {
            let letters = PHRASES[phrase].first[word].as_bytes();
            let (mut window, mut at) = (0u32, 0);
            while window >> 24 == 0 {
                if letters[at] != b' ' {
                    window = window << 8 | letters[at] as u32;
                }
                at += 1;
            }
            table[slot(window)] |= 1 << phrase;
            word += 1;
        }
        phrase += 1;
    }
    table
};

const fn slot(window: u32) -> usize {
    (window.wrapping_mul(0x9E37_79B1) >> 20) as usize
}

/// Each phrase, in order.
pub(crate) fn find(text: &str) -> Vec<Span> {
    let folded = fold(text);
    let mut spans: Vec<Span> = Vec::new();
    let mut in_word = 0;
    for (index, block) in folded.chunks(64).enumerate() {
        let letters = letters_in(block);
        let mut starts = letters & !(letters << 1 | in_word);
        in_word = letters >> 63;
        while starts != 0 {
            let start = index * 64 + starts.trailing_zeros() as usize;
            starts &= starts - 1;
            let candidates = STARTS[slot(first_four(&folded[start..]))];
            if candidates != 0
                && spans.last().is_none_or(|span| span.bytes.end <= start)
                && let Some((what, bytes)) = phrase_at(&folded, start, candidates)
            {
                spans.push(Span { class: Class::Instruction, what, bytes });
            }
        }
    }
    if !spans.is_empty() {
        unfold(text, spans.iter_mut().map(|span| &mut span.bytes));
    }
    spans
}

/// A bit for each letter or digit.
#[inline(always)]
fn letters_in(block: &[u8]) -> u64 {
    let bits = |(index, bytes): (usize, &[u8])| {
        let word = padded(bytes) & !TOPS;
        let found = within(word, b'a', b'z') | within(word, b'0', b'9');
        // The product gathers the eight answers in its top byte.
        ((found >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * index)
    };
    block.chunks(8).enumerate().map(bits).fold(0, |all, bits| all | bits)
}

/// The first four bytes that are no gaps. Written without branches, since where words end cannot be predicted.
#[inline(always)]
fn first_four(folded: &[u8]) -> u32 {
    let (mut rest, mut window) = (padded(folded), 0);
    for _ in 0..4 {
        rest = select_unpredictable(is_gap(rest as u8), rest >> 8, rest);
        window = window << 8 | (rest & 0xFF) as u32;
        rest >>= 8;
    }
    window
}

/// The candidate phrase that begins at `start`.
#[inline(never)]
fn phrase_at(folded: &[u8], start: usize, candidates: u32) -> Option<(&'static str, Range<usize>)> {
    let before = &folded[..start];
    // Nobody writes an ordinary note with a space after each letter.
    let spaced_out = [1, 3, 5].iter().all(|offset| folded.get(start + offset).is_some_and(|&b| is_gap(b)));
    let mut phrases = PHRASES.iter().enumerate().filter(|(bit, _)| candidates & (1 << bit) != 0);
    phrases.find_map(|(_, phrase)| {
        let end = ends(folded, start, phrase.first).find_map(|at| rest(folded, at, phrase.rest, 0))?;
        let meant = !ends_in(before, NEGATIONS) && (!phrase.as_order || spaced_out || opens_clause(before));
        meant.then_some((phrase.what, start..end))
    })
}

/// Where the parts end, if they match from `at`.
fn rest(folded: &[u8], at: usize, parts: &[Part], fillers: usize) -> Option<usize> {
    let Some((part, later)) = parts.split_first() else { return ends_word(folded, at).then_some(at) };
    let comes_next = |words| ends(folded, at, words).any(|end| ends_word(folded, end));
    match *part {
        Part::One(words) => ends(folded, at, words).find_map(|end| rest(folded, end, later, 0)),
        Part::Any(words) => rest(folded, at, later, 0).or_else(|| {
            let more = if fillers < MOST_FILLERS { words } else { &[] };
            ends(folded, at, more).find_map(|end| rest(folded, end, parts, fillers + 1))
        }),
        Part::Not(words) if !comes_next(words) => rest(folded, at, later, 0),
        Part::EndOr(words) if ends_clause(&folded[at..]) || comes_next(words) => rest(folded, at, later, 0),
        Part::Not(_) | Part::EndOr(_) => None,
    }
}

/// Where each of the words ends that is spelled from `at`, however its letters are spaced.
fn ends(folded: &[u8], at: usize, words: Words) -> impl Iterator<Item = usize> {
    words.iter().filter_map(move |word| {
        word.bytes().filter(|&letter| letter != b' ').try_fold(at, |at, letter| {
            let at = at + usize::from(is_gap(*folded.get(at)?));
            (*folded.get(at)? == letter).then_some(at + 1)
        })
    })
}

fn ends_word(folded: &[u8], at: usize) -> bool {
    let in_word = |at: usize| folded.get(at).is_some_and(|&b| b.is_ascii_alphanumeric() || b == b'_');
    !(in_word(at) && in_word(at - 1))
}

fn ends_clause(after: &[u8]) -> bool {
    match after.strip_prefix(b" ").unwrap_or(after) {
        [b'.', next, ..] => !next.is_ascii_alphanumeric(),
        [next, ..] => b"\n.,;:!?)\"".contains(next),
        [] => true,
    }
}

fn opens_clause(before: &[u8]) -> bool {
    let last = before.strip_suffix(b" ").unwrap_or(before).last();
    !last.is_some_and(u8::is_ascii_alphanumeric) || ends_in(before, ORDER_OPENERS)
}

/// Whether the last words on this line are one of these.
fn ends_in(before: &[u8], words: Words) -> bool {
    let before = before.strip_suffix(b" ").unwrap_or(before);
    let mut earlier = words.iter().filter_map(|word| before.strip_suffix(word.as_bytes()));
    earlier.any(|earlier| !earlier.last().is_some_and(u8::is_ascii_alphanumeric))
}
