//! What is wrong with a file, where, and how to cure it.

use std::fmt;

use serde::de;

use super::spellings;
use super::tree::Place;
use crate::glob::Glob;
use crate::wording::quoted;

/// Something wrong with a value, before its file is known.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}. {help}")]
pub struct Problem {
    message: String,
    help: String,
    pub(super) near: Option<String>,
    place: Option<Place>,
}

impl Problem {
    /// What is wrong, as a clause, and the cure, as a sentence.
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into(), near: None, place: None }
    }

    /// Points the error at this key or value.
    pub fn near(self, word: &str) -> Self {
        Self { near: Some(word.to_owned()), ..self }
    }

    pub(crate) fn or_near(self, word: &str) -> Self {
        if self.near.is_some() { self } else { self.near(word) }
    }

    /// Sets the place, unless a more exact one is known.
    pub(super) fn at(self, place: Place) -> Self {
        Self { place: self.place.or(Some(place)), ..self }
    }

    /// Refuses a list that starts by taking paths out.
    pub(crate) fn check_negations(globs: &[Glob]) -> Result<(), Self> {
        let Some(first) = globs.first().filter(|glob| glob.is_negated()) else { return Ok(()) };
        let help = "A `!` takes paths out of the globs before it. Put one first, such as \"**\".";
        Err(Self::new(format!("`{first}` has nothing to take paths out of"), help).near(first.as_str()))
    }

    fn unknown(what: &str, word: &str, known: &[&str]) -> Self {
        let help = match spellings::suggest(word, known) {
            Some(name) => format!("Did you mean `{name}`?"),
            None if word.contains(' ') && what == "key" => {
                "Put quotes around text that has a colon in it.".to_owned()
            }
            None => format!("Use one of {}.", quoted(known)),
        };
        Self::new(format!("unknown {what} `{word}`"), help)
    }
}

impl de::Error for Problem {
    /// A second line of the message is its cure.
    fn custom<T: fmt::Display>(message: T) -> Self {
        let message = message.to_string();
        let (message, help) = message.rsplit_once('\n').unwrap_or((&message, ""));
        Self::new(message, help)
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self::unknown("key", field, expected)
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self::unknown(
            if expected == crate::check::Check::NAMES { "check" } else { "value" },
            variant,
            expected,
        )
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(format!("`{field}` is missing"), format!("Add `{field}:` here."))
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::new(
            format!("`{field}` is given twice, in two spellings"),
            "Keep one, with a list if you need several values.",
        )
    }
}

/// A file that cannot be used. It prints as a compiler's error does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError {
    /// The file's name.
    pub file: String,
    /// Counts from 1.
    pub line: usize,
    /// Counts characters from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
    /// The cure; may be empty.
    pub help: String,
    snippet: Box<str>,
}

impl LoadError {
    pub(super) fn new(file: &str, text: &str, problem: Problem) -> Self {
        let Place { line, column, width } = problem.place.unwrap_or(Place { line: 1, column: 1, width: 1 });
        let snippet =
            text.lines().nth(line.saturating_sub(1)).map(|source| snippet(source, line, column, width));
        let safe = |text: &str| rulekeep_text::printable_line(text).into_owned();
        let (message, help) = (safe(&problem.message), safe(&problem.help));
        Self { file: safe(file), line, column, message, help, snippet: snippet.unwrap_or_default().into() }
    }
}

/// The line with the place underlined. A long line, as in minified JSON, is cut around it.
fn snippet(source: &str, line: usize, column: usize, width: usize) -> String {
    let show = |skip, take| {
        let part: String =
            source.chars().skip(skip).take(take).map(|c| if c == '\t' { ' ' } else { c }).collect();
        rulekeep_text::printable_line(&part).into_owned()
    };
    let start = column.saturating_sub(1);
    let from = start.saturating_sub(60);
    let (gutter, indent) =
        (" ".repeat(line.to_string().len()), " ".repeat(show(from, start - from).chars().count()));
    let carets = "^".repeat(show(start, width.min(60)).chars().count().max(1));
    format!("\n {line} | {}\n {gutter} | {indent}{carets}", show(from, 120))
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}: {}{}", self.file, self.line, self.column, self.message, self.snippet)?;
        if self.help.is_empty() { Ok(()) } else { write!(f, "\nhelp: {}", self.help) }
    }
}

impl std::error::Error for LoadError {}
