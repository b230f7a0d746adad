//! Why a job could not be done.

use std::fmt::Display;
use std::path::Path;

/// What went wrong, naming the file, the place and, where there is one, the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self(rulekeep_text::printable(&message.to_string()).into_owned())
    }

    pub(crate) fn in_file(path: &Path, problem: impl Display) -> Self {
        Self::new(format_args!("{}: {problem}", path.display()))
    }
}

/// Names the file in a failure.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T, Error>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T, Error> {
        self.map_err(|problem| Error::in_file(path, problem))
    }
}
