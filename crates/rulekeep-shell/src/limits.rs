//! How much the reader takes on.
//!
//! Past a limit of size or nesting a command is refused. Past a limit of work it is still read, and
//! the part that was left out is an unknown effect.

use std::fmt;

/// The longest command, in bytes.
pub const MAX_BYTES: usize = 8 << 20;
/// The most words and operators in a command. The text of a heredoc or a quote is one word.
pub const MAX_WORDS: usize = 200_000;
/// The deepest nesting of blocks and substitutions.
pub const MAX_NESTING: usize = 48;
/// Commands followed, after which no loop, function or script is entered.
pub const MAX_COMMANDS: usize = 20_000;
/// Folder entries looked at.
pub const MAX_ENTRIES: usize = 300_000;
/// Bytes read from files, searched or built by expansion.
pub const MAX_WORK_BYTES: usize = 256 << 20;
/// The largest local script that is read, in bytes.
pub const MAX_SCRIPT_BYTES: usize = 256 << 10;
/// Steps reported, after which the rest of the command is unknown.
pub const MAX_STEPS: usize = 250_000;

/// A command too large or too deep to judge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitError {
    /// More than [`MAX_BYTES`].
    Bytes,
    /// More than [`MAX_WORDS`].
    Words,
    /// Deeper than [`MAX_NESTING`].
    Nesting,
}

impl fmt::Display for LimitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes => write!(f, "the command is longer than {} MB", MAX_BYTES >> 20),
            Self::Words => write!(f, "the command has more than {MAX_WORDS} words"),
            Self::Nesting => write!(f, "the command is nested more than {MAX_NESTING} deep"),
        }?;
        f.write_str("; split it into smaller commands")
    }
}

impl std::error::Error for LimitError {}

/// What is left of one limit of work.
pub(crate) struct Budget(usize);

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self(limit)
    }

    /// Takes `amount`, and says whether there was enough.
    pub fn spend(&mut self, amount: usize) -> bool {
        self.0 = self.0.saturating_sub(amount);
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }
}
