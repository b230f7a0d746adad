//! What a call sets out to do, before anything is known about the repository.
//!
//! The shell reader, the host adapters and the kernel backend all speak in intents. The store
//! resolves them (symlinks, folders, the baseline) into the [effects](crate::effect) that are judged.

use std::path::PathBuf;

use crate::effect::{Command, Install, Lines, Origin};

/// One intent, with its place among the others of the same call.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// What is done.
    pub intent: Intent,
    /// Who does it: a tool, the command line, or a script that the command line runs.
    pub origin: Origin,
    /// Earlier `Run` steps that must have succeeded for this one to happen, as in `a && b`.
    pub requires: Vec<usize>,
    /// The `Run` step that does this: the program that writes, or the wrapper or script around a command.
    pub parent: Option<usize>,
}

impl Step {
    /// A step that depends on no other.
    pub fn new(intent: Intent, origin: Origin) -> Self {
        Self { intent, origin, requires: Vec::new(), parent: None }
    }
}

/// Something a call sets out to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    /// Touch a file or a folder.
    File(FileIntent),
    /// Run a program. A wrapper and the command it wraps are a step each.
    Run(Command),
    /// Reach a host; `None` when the program uses the network but the host is not spelled out.
    Network(Option<String>),
    /// Add packages to the project or its environment.
    Install(Install),
    /// Something that cannot be known without running it, and why.
    Unknown(String),
}

/// How a path is touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    /// Read the contents. Listing a folder or asking for a size is not a read.
    Read,
    /// Create or change the file, through a symlink if it is one.
    Write,
    /// Put a new entry at this name without following a symlink there (`mv`, `ln`).
    Replace,
    /// Change mode, owner or times of what exists.
    Metadata,
    /// Make a folder.
    MakeDir,
    /// Remove the entry itself, not a symlink's target.
    Remove,
}

/// One path, touched in one way.
#[derive(Clone, Debug, PartialEq)]
pub struct FileIntent {
    /// How it is touched.
    pub touch: Touch,
    /// Absolute and otherwise as spelled: `..` and symlinks are left for the resolver.
    pub path: PathBuf,
    /// Set when everything under the path is touched too. The resolver walks only where a rule cares.
    pub tree: Option<Tree>,
    /// What a write leaves there, when that is known.
    pub content: Option<Content>,
}

impl FileIntent {
    /// A single path, with unknown content.
    pub fn new(touch: Touch, path: impl Into<PathBuf>) -> Self {
        Self { touch, path: path.into(), tree: None, content: None }
    }
}

/// Which files under a folder a recursive program visits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tree {
    /// Only files that match one of these `.gitignore`-style globs; all files when empty.
    pub include: Vec<String>,
    /// Files and folders left out, as `.gitignore`-style globs relative to the folder.
    pub exclude: Vec<String>,
    /// Git-ignored files are left out, as by `rg`.
    pub skip_ignored: bool,
    /// Names that start with a dot are left out.
    pub skip_hidden: bool,
}

/// What a write puts in a file.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// The whole new text. Empty text empties the file, which counts as deleting it.
    Whole(String),
    /// Text added at the end.
    Append(String),
    /// One piece of text replaced with another.
    Replace {
        /// The text looked for.
        old: String,
        /// The text put in its place.
        new: String,
        /// Every occurrence, not only the first.
        all: bool,
    },
    /// The lines of a patch.
    Patch(Lines),
    /// A copy of this absolute path. With a [`Tree`], every file under it lands under the target.
    CopyOf(PathBuf),
    /// What git's `HEAD` or index holds, as after `git restore FILE`.
    Committed,
}
