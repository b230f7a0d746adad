//! Reads the YAML and JSON files that users write into serde types.
//!
//! The types stay plain and strict, so their JSON loads fast. What people may write besides is
//! handled here, once: one value for a list, other [spellings] of a key, a check's short form.
//! Every error has a line, a column and a cure.

mod error;
mod reader;
pub(crate) mod spellings;
mod tree;

use serde::de::DeserializeOwned;

pub use error::{LoadError, Problem};
pub(crate) use tree::{Node, Value};

use crate::text_file;

/// The most bytes that a file may have.
pub const MAX_BYTES: usize = 4 << 20;

/// Reads a YAML or JSON file. Errors name it as `file_name`.
pub fn parse<T: DeserializeOwned>(file_name: &str, bytes: &[u8]) -> Result<T, LoadError> {
    Document::parse(file_name, bytes)?.read()
}

/// A parsed file that remembers where each value stood.
pub(crate) struct Document<'a> {
    file_name: &'a str,
    text: String,
    pub root: Node,
}

impl<'a> Document<'a> {
    pub fn parse(file_name: &'a str, bytes: &[u8]) -> Result<Self, LoadError> {
        if bytes.len() > MAX_BYTES {
            let problem = Problem::new("the file is larger than 4 MB", "Check that this is the right file.");
            return Err(LoadError::new(file_name, "", problem));
        }
        let text = text_file::decode(bytes).map_err(|error| {
            let problem =
                Problem::new(format!("this is not {} text", error.encoding), "Save the file as UTF-8.");
            LoadError::new(file_name, "", problem.at(tree::Place { line: error.line, column: 1, width: 1 }))
        })?;
        let root = tree::build(&text).map_err(|problem| LoadError::new(file_name, &text, problem))?;
        Ok(Self { file_name, text, root })
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, LoadError> {
        T::deserialize(reader::Reader::new(&self.root)).map_err(|problem| self.error(&self.root, problem))
    }

    /// Places a problem at the word it is about, looking inside `within`.
    pub fn error(&self, within: &Node, problem: Problem) -> LoadError {
        let near = problem.near.as_deref().and_then(|word| within.find_word(word));
        LoadError::new(self.file_name, &self.text, problem.at(near.unwrap_or(within).place))
    }

    /// Refuses a newer format before its unknown keys can be taken for mistakes.
    pub fn check_version(&self, known: u32) -> Result<(), LoadError> {
        let Some(node) = self.root.get("version") else { return Ok(()) };
        let problem = match node.text().and_then(|text| text.trim_end_matches(".0").parse::<u32>().ok()) {
            Some(version) if (1..=known).contains(&version) => return Ok(()),
            Some(version) if version > known => Problem::new(
                format!("this file has version {version}, and this rulekeep reads up to version {known}"),
                "Upgrade rulekeep.",
            ),
            _ => Problem::new("this is not a version of the format", format!("Write `version: {known}`.")),
        };
        Err(self.error(node, problem))
    }
}
