//! Compiles rules written in plain English into checks, with no model and no I/O.
//!
//! ```
//! use rulekeep_words::{Context, Origin, Tree, compile, describe};
//!
//! let tree = Tree::new("/repo", || vec!["db/migrations/0001.sql".into()]);
//! let said = "The schema is frozen, so keep out of the migrations folder.";
//! let rule = &compile(said, &Context::new(&tree, Origin::Typed))[0].rule;
//! assert_eq!(describe(rule), "no changes to db/migrations/**");
//! ```
//!
//! Text is split into blocks and sentences (`text`). At the start of each clause the `frames` are tried,
//! which are built from the parts in `grammar`. A ban is enforced only if all of its clause was understood.

pub mod chat;
mod checks;
mod describe;
mod frames;
mod grammar;
pub mod instructions;
mod loosen;
pub mod model;
mod naming;
pub mod policy_text;
mod proposal;
mod reader;
mod text;
mod tree;

pub use describe::describe;
pub use frames::Why;
pub use naming::unique_id;
pub use proposal::{Proposal, compile, pinned};
pub use tree::Tree;

/// Where a text comes from, which decides how it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A message to an agent. Most of it is no rule.
    Chat,
    /// Typed to be a rule.
    Typed,
    /// An instruction file such as `AGENTS.md`.
    File,
}

/// What a text is compiled against.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The repository's files.
    pub tree: &'a Tree,
    /// Where the text comes from.
    pub origin: Origin,
    /// The folder that the text speaks for, with a final `/`; empty for the whole repository.
    pub folder: &'a str,
    /// The globs that a Cursor or Copilot rule file says it is about.
    pub applies_to: &'a [String],
}

impl<'a> Context<'a> {
    /// For a text about the whole repository.
    pub fn new(tree: &'a Tree, origin: Origin) -> Self {
        Self { tree, origin, folder: "", applies_to: &[] }
    }
}
