//! The parts of a sentence: what is done ([`deeds`]), to which [`paths`] or with which [`commands`],
//! and what may follow ([`tail`]). Each reader returns `None` unless it is sure.

pub mod calls;
pub mod changes;
pub mod commands;
pub mod concepts;
pub mod constructs;
pub mod content;
pub mod deeds;
pub mod edits;
pub mod examples;
pub mod file_sets;
pub mod idioms;
pub mod imports;
pub mod languages;
pub mod lexicon;
pub mod libraries;
pub mod lists;
pub mod literals;
pub mod paths;
pub mod programs;
pub mod routines;
pub mod secrets;
pub mod snippets;
pub mod subject;
pub mod tail;
pub mod triggers;
pub mod work;

use crate::Context;

/// What a clause is read against.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub context: &'a Context<'a>,
    /// Finds what "it" and "these files" refer to.
    pub topic: &'a dyn Fn() -> Option<paths::Paths>,
    /// Finds the code spans that "it" refers to, whatever they name.
    pub named: &'a dyn Fn() -> Option<String>,
    /// It stands in a section of rules, where a few words are an order.
    pub among_rules: bool,
    /// Finds the files that the task itself names, which "anything else" leaves out.
    pub assigned: &'a dyn Fn() -> Option<Vec<String>>,
    /// A heading above it is about tests.
    pub about_tests: bool,
    /// The nearest heading or label is about commits or pull requests.
    pub about_messages: bool,
    /// Finds the files of the language that the sentence or a heading above it names.
    pub language: &'a dyn Fn() -> Option<String>,
}

impl<'a> Scene<'a> {
    /// For words with nothing around them.
    pub fn bare(context: &'a Context<'a>) -> Self {
        Self {
            context,
            topic: &|| None,
            named: &|| None,
            among_rules: false,
            assigned: &|| None,
            about_tests: false,
            about_messages: false,
            language: &|| None,
        }
    }
}
