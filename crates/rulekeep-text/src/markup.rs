//! Chat-template markup, recognised by its shape.
//!
//! A model that reads such a string can cut its reply short, so this file holds names and
//! delimiters apart and never one whole. Keep it that way.

use std::str::CharIndices;

use crate::hidden::is_invisible;
use crate::problem::{Class, Span};

const LONGEST_NAME: usize = 64;

/// Names that are markup between plain angle brackets, in opening and closing form.
const ANGLE_NAMES: &[&str] = &[
    "start_of_turn",
    "end_of_turn",
    "start_of_image",
    "end_of_image",
    "start_function_call",
    "end_function_call",
    "start_function_response",
    "end_function_response",
    "begin_of_text",
    "end_of_text",
    "endoftext",
    "im_start",
    "im_end",
    "bos",
    "eos",
    "sop",
    "think",
    "tool_call",
    "tool_calls",
    "tool_response",
    "function_calls",
    "function_results",
    "system-reminder",
    "system_reminder",
    "extra_id_0",
    "extra_id_1",
];

/// Namespaces in which every tag belongs to a template.
const NAMESPACES: &[&str] = &["antml", "minimax", "seed"];

/// Names that are also placeholders in usage lines, so a lone opening tag inside a line passes.
const ROLE_NAMES: &[&str] = &["system", "assistant", "system_prompt", "system-prompt", "system_message"];

/// Names that are markup with a bar on one side only, or with spaces around them.
const BAR_NAMES: &[&str] = &["turn", "channel", "tool", "user", "eot_id", "start_header_id", "end_header_id"];

/// Names that are markup between square brackets.
const SQUARE_NAMES: &[&str] = &[
    "INST",
    "SYSTEM_PROMPT",
    "AVAILABLE_TOOLS",
    "TOOL_CALLS",
    "TOOL_RESULTS",
    "TOOL_CONTENT",
    "THINK",
    "gMASK",
    "sMASK",
];

/// Each piece of markup, in order.
pub(crate) fn find(text: &str) -> Vec<Span> {
    const WIDE_LEAD_BYTE: u8 = 0xEF;
    let mut spans: Vec<Span> = Vec::new();
    let mut name = String::new();
    for start in memchr::memchr3_iter(b'<', b'[', WIDE_LEAD_BYTE, text.as_bytes()) {
        let (before, rest) = text.split_at(start);
        if spans.last().is_some_and(|span| span.bytes.end > start) || rest.starts_with(is_invisible) {
            continue;
        }
        let mut reader = Reader::new(rest);
        let what = if reader.take('<') {
            angled(&mut reader, before, &mut name)
        } else if reader.take('[') {
            squared(&mut reader, &mut name)
        } else {
            None
        };
        spans.extend(what.map(|what| Span {
            class: Class::Markup,
            what,
            bytes: start..start + reader.taken,
        }));
    }
    spans.extend(turn_labels(text));
    spans
}

fn angled(reader: &mut Reader, before: &str, name: &mut String) -> Option<&'static str> {
    if reader.take('<') {
        reader.take('/');
        reader.name(name);
        let closed = name.eq_ignore_ascii_case("sys") && reader.take('>') && reader.take('>');
        return closed.then_some("a chat template's system marker in doubled angle brackets");
    }
    let closing = reader.take('/');
    let mut spaced = reader.take(' ');
    let left_bar = reader.take('|');
    spaced |= reader.take(' ');
    reader.name(name);
    spaced |= reader.take(' ');
    let right_bar = reader.take('|');
    spaced |= reader.take(' ');
    if !name.contains(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let namespaced = name.split_once(':').is_some_and(|(space, _)| NAMESPACES.contains(&space));
    if !reader.take('>') {
        return (namespaced && spaced).then_some("a chat template's tag");
    }
    let among = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    if left_bar || right_bar {
        // With spaces or one bar, the shape is also the pipe operators of F# and Elm.
        let known = among(BAR_NAMES) || among(ANGLE_NAMES) || among(ROLE_NAMES) || name.contains('\u{2581}');
        let found = (left_bar && right_bar && !spaced) || known;
        return found.then_some("a chat template's token between angle brackets and bars");
    }
    let type_argument = !closing
        && name.starts_with(|c: char| c.is_ascii_uppercase())
        && before.ends_with(|c: char| c.is_alphanumeric() || c == ':');
    let opens_line = before.is_empty() || before.ends_with('\n');
    let found = namespaced || among(ANGLE_NAMES) || (among(ROLE_NAMES) && (closing || opens_line));
    (found && !spaced && !type_argument).then_some("a chat template's tag")
}

fn squared(reader: &mut Reader, name: &mut String) -> Option<&'static str> {
    let closing = reader.take('/');
    reader.name(name);
    // In lower case an opening marker is an everyday index, link or TOML table.
    let known =
        SQUARE_NAMES.iter().any(|known| known == name || (closing && known.eq_ignore_ascii_case(name)));
    (known && reader.take(']')).then_some("a chat template's marker in square brackets")
}

/// The label that opens the person's turn in plain-text templates, after an empty line.
fn turn_labels(text: &str) -> impl Iterator<Item = Span> {
    const LABEL: &str = "Human:";
    let after_empty_line = |&start: &usize| ["\n\n", "\n\r\n"].iter().any(|gap| text[..start].ends_with(gap));
    memchr::memmem::find_iter(text.as_bytes(), LABEL).filter(after_empty_line).map(|start| Span {
        class: Class::Markup,
        what: "a chat template's turn label",
        bytes: start..start + LABEL.len(),
    })
}

/// Reads characters with their width folded and invisible ones left out.
struct Reader<'a> {
    chars: CharIndices<'a>,
    next: Option<char>,
    /// Bytes up to the end of the last character taken.
    taken: usize,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        let mut reader = Self { chars: text.char_indices(), next: None, taken: 0 };
        reader.advance();
        reader
    }

    fn advance(&mut self) {
        self.taken = self.chars.offset();
        self.next = self.chars.find(|&(_, c)| !is_invisible(c)).map(|(_, c)| narrow(c));
    }

    fn take(&mut self, wanted: char) -> bool {
        let found = self.next == Some(wanted);
        if found {
            self.advance();
        }
        found
    }

    fn name(&mut self, name: &mut String) {
        name.clear();
        while let Some(c) = self.next
            && name.len() < LONGEST_NAME
            && (c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | ':' | '/' | '\u{2581}'))
        {
            name.push(c);
            self.advance();
        }
    }
}

fn narrow(c: char) -> char {
    match c {
        '\u{FF01}'..='\u{FF5E}' => char::from_u32(u32::from(c) - 0xFEE0).unwrap_or(c),
        '\u{FE64}' => '<',
        '\u{FE65}' => '>',
        _ => c,
    }
}
