//! The hosts, and the places where a hook can be registered.

use std::fmt;

/// An agent program that rulekeep can be installed in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HostKind {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// OpenCode.
    OpenCode,
}

impl HostKind {
    /// Every host, in the order they are listed.
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode];

    /// Its name on rulekeep's command line, which is also the name of its program.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    /// The host with this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name() == name)
    }
}

impl fmt::Display for HostKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::OpenCode => "OpenCode",
        })
    }
}

/// Whom an install is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// This user in this repository. Nothing is committed.
    Personal,
    /// Everyone who clones the repository.
    Shared,
    /// This user in every repository.
    User,
    /// This user in the repositories on a list. It is the part of a personal install that reaches
    /// linked worktrees and subfolders, where some hosts do not read the project's files.
    Listed,
}

impl Scope {
    /// Every scope.
    pub const ALL: [Self; 4] = [Self::Personal, Self::Shared, Self::User, Self::Listed];

    /// The value of the hook's `--from` flag.
    pub fn name(self) -> &'static str {
        match self {
            Self::Personal => "personal",
            Self::Shared => "shared",
            Self::User => "user",
            Self::Listed => "listed",
        }
    }

    /// The scope with this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scope| scope.name() == name)
    }
}
