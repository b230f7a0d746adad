//! What an agent does, resolved against the repository: the input of the judge.

use serde::{Deserialize, Serialize};

use crate::glob::{self, Glob, IgnoreRules};
use crate::is_default;

/// The effects of one call, reply or diff, and who is behind them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Action {
    /// `main`, or a sub-agent's type. An unknown actor is bound by every rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    /// In the order they happen.
    pub effects: Vec<Effect>,
}

/// One thing an agent does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// What is done.
    #[serde(flatten)]
    pub kind: EffectKind,
    /// How it came to be known.
    pub origin: Origin,
    /// Earlier `Run` effects that must have succeeded for this one to happen, as in `a && b`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<usize>,
    /// The `Run` effect that does this: the program that writes, or the wrapper or script around a command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<usize>,
}

impl Effect {
    /// An effect that depends on no other.
    pub fn new(kind: EffectKind, origin: Origin) -> Self {
        Self { kind, origin, requires: Vec::new(), parent: None }
    }
}

/// How an effect came to be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A host's own tool, such as its editor.
    Tool,
    /// The command line that the agent typed.
    Shell,
    /// A local shell script that the command line runs.
    Script,
    /// A system call under `rulekeep run`.
    Kernel,
    /// Seen on disk after a call: some program did it.
    Observed,
    /// Found in a diff, with no journal to tell how it was made.
    Diff,
}

impl Origin {
    /// Whether the effect has already happened.
    pub fn is_past(self) -> bool {
        matches!(self, Self::Observed | Self::Diff)
    }
}

/// The kinds of effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum EffectKind {
    /// Read, create, modify or delete a path.
    File(FileEffect),
    /// Run a program.
    Run(Command),
    /// Call one of the host's tools.
    Tool {
        /// As the host names it.
        name: String,
        /// The call's arguments; null when no rule looks at them.
        #[serde(default, skip_serializing_if = "is_default")]
        args: serde_json::Value,
    },
    /// Reach a host.
    Network {
        /// Lower case and without a port; `None` when it is not spelled out.
        host: Option<String>,
    },
    /// Add packages.
    Install(Install),
    /// Hand work to another agent.
    Handoff {
        /// The receiver's type or name.
        to: String,
    },
    /// End a turn with this text.
    Reply {
        /// What the user or the parent agent reads.
        text: String,
    },
    /// Commit, push or finish, with the whole change so far.
    Milestone {
        /// Which of them.
        moment: Moment,
        /// Every file changed so far.
        changes: Vec<FileEffect>,
    },
    /// Something that cannot be known without running it.
    Unknown {
        /// Why not.
        reason: String,
    },
}

/// A point at which the whole change is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    /// `git commit`.
    Commit,
    /// `git push`.
    Push,
    /// The end of a turn, a task or a pull request.
    Finish,
}

impl Moment {
    /// `commits`, `pushes` or `finishes`.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Commit => "commits",
            Self::Push => "pushes",
            Self::Finish => "finishes",
        }
    }
}

/// What happens to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    /// Its contents are read.
    Read,
    /// It is written, and was not there at the baseline.
    Create,
    /// It is written, and was there at the baseline.
    Modify,
    /// It is removed, moved away or emptied.
    Delete,
}

/// One file and what happens to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileEffect {
    /// What happens.
    pub op: Op,
    /// Resolved and relative to the worktree's root. Git's folder is always `.git/`. Outside the
    /// repository it is absolute, or starts with `~/`. A folder with nothing in it ends in `/`.
    pub path: String,
    /// Other names of the same file: as it was spelled, or through a symlink that a rule names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// Git ignores it, by the ignore rules of the baseline.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignored: bool,
    /// The names in the path that those rules ignore; when empty, the file's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored_names: Vec<String>,
    /// It is in git's index or history, so a cache folder around it does not make it a by-product.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tracked: bool,
    /// It only takes back the agent's own change: removes a file it made, or restores the baseline.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undo: bool,
    /// The file is read only to be copied; its text does not reach the agent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub copied: bool,
    /// It lies outside what a command under `rulekeep run` may write, whatever the rules say.
    #[serde(default, skip_serializing_if = "is_default")]
    pub closed: bool,
    /// The changed lines, when a rule needs them and they are known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<Lines>,
    /// The whole text on both sides, when a rule needs it and it is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub texts: Option<Texts>,
}

impl FileEffect {
    /// An effect on a path that has no other name, with unknown content.
    pub fn new(op: Op, path: impl Into<String>) -> Self {
        let (ignored, tracked, undo, copied) = (false, false, false, false);
        let (aliases, ignored_names) = (Vec::new(), Vec::new());
        Self {
            op,
            path: path.into(),
            aliases,
            ignored,
            ignored_names,
            tracked,
            undo,
            copied,
            closed: false,
            lines: None,
            texts: None,
        }
    }

    /// Records whether git ignores the file. Call it for untracked files only.
    pub fn mark_ignored(&mut self, rules: &IgnoreRules) {
        self.ignored_names = rules.ignored_names(&self.path, false);
        self.ignored = !self.ignored_names.is_empty();
    }

    /// The path, then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.path).chain(&self.aliases).map(String::as_str)
    }

    /// Whether it is more than a read.
    pub fn is_change(&self) -> bool {
        self.op != Op::Read
    }

    /// Whether it could show in a diff: a file in the worktree that is no by-product.
    pub fn is_work(&self) -> bool {
        let path = self.path.as_str();
        !(self.ignored
            || glob::is_outside(path)
            || glob::is_within(path, ".git")
            || path.ends_with('/')
            || self.cache_name().is_some())
    }

    /// Names this action for an approval.
    pub fn subject(&self) -> String {
        let verb = match self.op {
            Op::Read => "read",
            Op::Create | Op::Modify => "write",
            Op::Delete => "delete",
        };
        format!("{verb} {}", self.path)
    }

    /// The glob of a forbidding list that is about this file, under any of its names. A by-product
    /// is exempt, unless the glob names what makes it one, as `.env` and `dist/**` do.
    pub fn targeted_by<'a>(&self, globs: &'a [Glob], except: &[Glob], fold_case: bool) -> Option<&'a Glob> {
        self.names().find_map(|path| {
            glob::find(globs, path, fold_case).filter(|_| !glob::any(except, path, fold_case))?;
            globs.iter().find(|glob| glob.matches(path, fold_case) && self.is_aimed_at(glob, path, fold_case))
        })
    }

    fn is_aimed_at(&self, glob: &Glob, path: &str, fold_case: bool) -> bool {
        let names = |name: &str| glob.names(name, fold_case);
        if let Some(cache) = self.cache_name() {
            return names(cache);
        }
        if glob::is_within(path, ".git") {
            return names(".git");
        }
        // Secrets are usually ignored, and reading one is no by-product of anything.
        if !self.ignored || !self.is_change() || path != self.path {
            return true;
        }
        match self.ignored_names.as_slice() {
            [] => path.rsplit('/').next().is_some_and(names),
            ignored => ignored.iter().any(|name| names(name)),
        }
    }

    fn cache_name(&self) -> Option<&str> {
        // A `.pyc` that `git add -A` has swept up is still nobody's work.
        let name = self.path.rsplit('/').next().unwrap_or_default();
        glob::by_product_name(&self.path).filter(|_| !self.tracked || glob::is_by_product(name))
    }
}

/// The lines that a change adds and removes, without their line ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    /// Lines that are new.
    pub added: Vec<String>,
    /// Lines that are gone.
    pub removed: Vec<String>,
}

/// A file before and after a change; empty on the side where it does not exist.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Texts {
    /// The text before.
    pub before: String,
    /// The text after.
    pub after: String,
}

/// A program with its arguments, after the shell has expanded them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Command {
    /// As spelled: `git`, `/bin/rm`, `./run-tests`.
    pub program: String,
    /// An argument whose value is unknown keeps its source text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// If the whole call exits with 0, this command ran and did too. Not so in `lint || true`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub decides_status: bool,
}

/// Packages named on an install command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Install {
    /// `cargo`, `npm`, `python`, `go`, or another package manager's name.
    pub ecosystem: String,
    /// Names without versions or extras. Empty when the command installs what a manifest declares.
    pub packages: Vec<String>,
}
