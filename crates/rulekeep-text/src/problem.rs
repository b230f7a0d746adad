//! What the check reports. A problem holds none of the offending text, so it is always safe to show.

use std::fmt;
use std::ops::Range;

/// The kinds of text that are refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// A control character other than newline and tab.
    Control,
    /// An invisible or direction-changing character.
    Invisible,
    /// Markup from a model's chat template.
    Markup,
    /// A phrase that gives a model orders as if from above the user.
    Instruction,
}

impl Class {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Control, Self::Invisible, Self::Markup, Self::Instruction];

    /// The name used in messages and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Control => "control",
            Self::Invisible => "invisible",
            Self::Markup => "markup",
            Self::Instruction => "instruction",
        }
    }

    /// What to do about it, as a sentence.
    pub fn cure(self) -> &'static str {
        match self {
            Self::Control | Self::Invisible => "Remove the character, or write its code point out.",
            Self::Markup => "Describe the markup in words.",
            Self::Instruction => "State the fact or preference plainly.",
        }
    }
}

/// One place where a text fails the check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Its kind.
    pub class: Class,
    /// What was found, as a noun phrase.
    pub what: &'static str,
    /// Counts from 1.
    pub line: usize,
    /// Counts characters from 1.
    pub column: usize,
    /// The first character.
    pub code_point: u32,
    /// How many characters it covers. A run of hidden characters is one problem.
    pub length: usize,
}

impl Problem {
    /// The class, what was found and its code point, without the place.
    pub fn summary(&self) -> String {
        let Self { what, code_point, length, .. } = self;
        let class = self.class.name();
        match self.class {
            Class::Markup | Class::Instruction => format!("{class}: {what}, starting at U+{code_point:04X}"),
            _ if *length > 1 => format!("{class}: {what}, U+{code_point:04X} and {} more", length - 1),
            _ => format!("{class}: {what}, U+{code_point:04X}"),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.summary())
    }
}

impl std::error::Error for Problem {}

/// A problem whose place is still a range of bytes.
pub(crate) struct Span {
    pub class: Class,
    pub what: &'static str,
    pub bytes: Range<usize>,
}

/// Sorts the spans and gives each its line and column, in one pass over the text.
pub(crate) fn locate(text: &str, mut spans: Vec<Span>) -> Vec<Problem> {
    spans.sort_by_key(|span| span.bytes.start);
    let (mut at, mut line, mut column) = (0, 1, 1);
    let place = |Span { class, what, bytes }| {
        let mut passed = &text[at..bytes.start];
        if let Some((earlier, last)) = passed.rsplit_once('\n') {
            line += 1 + memchr::memchr_iter(b'\n', earlier.as_bytes()).count();
            (column, passed) = (1, last);
        }
        column += passed.chars().count();
        at = bytes.start;
        let found = &text[bytes];
        let code_point = found.chars().next().map_or(0, u32::from);
        Problem { class, what, line, column, code_point, length: found.chars().count() }
    };
    spans.into_iter().map(place).collect()
}
