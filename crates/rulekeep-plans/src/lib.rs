//! The documents that teams keep around a task: briefs, summaries and feature lists.
//!
//! Everything here takes bytes and gives values or bytes; the caller owns the files.

pub mod brief;
pub mod features;
mod markdown;
mod saved;
pub mod summary;

/// Why a document cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {problem}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct Error {
    /// The document's name.
    pub file: String,
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// What is wrong, and the cure.
    pub problem: String,
}

impl Error {
    pub(crate) fn new(file: &str, line: Option<usize>, problem: impl Into<String>) -> Self {
        Self { file: file.to_owned(), line, problem: problem.into() }
    }
}
