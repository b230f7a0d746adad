//! Regular expressions that are compiled only when a text is put to them.

use std::sync::OnceLock;

use regex_lite::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use crate::document::Problem;

/// A regular expression in which `^` and `$` match at each line.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(transparent)]
pub struct TextPattern {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Result<Regex, regex_lite::Error>>,
}

impl TextPattern {
    /// A pattern whose syntax is checked when its rule is validated.
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), compiled: OnceLock::new() }
    }

    /// The pattern as written.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    fn regex(&self) -> &Result<Regex, regex_lite::Error> {
        self.compiled.get_or_init(|| RegexBuilder::new(&self.source).multi_line(true).crlf(true).build())
    }

    /// Whether it matches anywhere in the text.
    pub fn is_match(&self, text: &str) -> bool {
        self.may_match(text) && self.regex().as_ref().is_ok_and(|regex| regex.is_match(text))
    }

    /// Looks for the plain characters that the pattern starts with, which spares most compilations.
    fn may_match(&self, text: &str) -> bool {
        if self.source.contains('|') {
            return true;
        }
        let mut rest = self.source.as_str();
        while let Some(after) = ["^", r"\b", r"\s*"].iter().find_map(|start| rest.strip_prefix(start)) {
            rest = after;
        }
        let mut literal = String::new();
        let mut chars = rest.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '?' | '*' | '+' | '{' | '(' => drop(literal.pop()),
                '.' | ')' | '[' | '^' | '$' => {}
                '\\' => {
                    if let Some(escaped) = chars.next_if(|next| r".()[]{}*+?$^\/".contains(*next)) {
                        literal.push(escaped);
                        continue;
                    }
                }
                _ => {
                    literal.push(c);
                    continue;
                }
            }
            break;
        }
        text.contains(&literal)
    }

    pub(crate) fn validate(&self) -> Result<(), Problem> {
        let problem = |message, cure| Err(Problem::new(message, cure).near(&self.source));
        if self.source.contains('\u{8}') {
            let message = "between double quotes, `\\b` is a backspace".to_owned();
            return problem(message, "Put the pattern in single quotes.");
        }
        match self.regex() {
            Ok(_) => Ok(()),
            Err(error) => problem(
                format!("this is not a regular expression: {error}"),
                "Put a backslash before special characters, or use `text` to match exact words.",
            ),
        }
    }
}

impl PartialEq for TextPattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

/// The first of the exact texts or patterns that occurs in the haystack.
pub(super) fn first_found<'a>(
    texts: &'a [String],
    patterns: &'a [TextPattern],
    haystack: &str,
) -> Option<&'a str> {
    let exact = texts.iter().map(String::as_str).find(|text| haystack.contains(text));
    exact.or_else(|| patterns.iter().find(|pattern| pattern.is_match(haystack)).map(TextPattern::as_str))
}

/// Requires something to look for, and that the patterns compile.
pub(super) fn validate_all(texts: &[String], patterns: &[TextPattern]) -> Result<(), Problem> {
    let sources = || texts.iter().map(String::as_str).chain(patterns.iter().map(TextPattern::as_str));
    super::require(sources().next().is_some() && !sources().any(str::is_empty), "pattern: '^RISK:'")?;
    patterns.iter().try_for_each(TextPattern::validate)
}
