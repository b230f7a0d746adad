//! Why the store could not do its job.

use std::io;
use std::path::{Path, PathBuf};

/// The store's result.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with its place and its cure.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {cause}{}", path.display(), cure(cause))]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Git failed.
    #[error("`git {command}` failed: {message}")]
    Git {
        /// Its subcommand.
        command: String,
        /// What it said.
        message: String,
    },
    /// A file is in a format that this version does not know.
    #[error("{} has format version {found}, from a newer rulekeep. Upgrade rulekeep", path.display())]
    Newer {
        /// The file.
        path: PathBuf,
        /// Its version.
        found: u32,
    },
    /// The request cannot be met; the text says why and what to do.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    /// Whether the cause is that writing is not permitted here, as inside a sandbox.
    pub fn is_read_only(&self) -> bool {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        matches!(self, Self::Io { cause, .. } if matches!(cause.kind(), PermissionDenied | ReadOnlyFilesystem))
    }
}

fn cure(cause: &io::Error) -> &'static str {
    use io::ErrorKind::*;
    match cause.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => ". Free some space; `rulekeep prune` removes old runs",
        PermissionDenied | ReadOnlyFilesystem => ". Check its owner and permissions",
        NotADirectory | IsADirectory | AlreadyExists => ". Move aside what is in the way",
        _ => "",
    }
}

/// Names the file behind an I/O error.
pub trait At<T> {
    /// The same result, with the path in its error.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.into(), cause: cause.into() })
    }
}
