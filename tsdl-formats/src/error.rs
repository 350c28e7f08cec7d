//! Why an input could not be opened, or an output written.

use std::fmt;

/// A failure to open inputs or to write a format. `Debug` prints the same text as `Display`, so that `main` can return it.
pub struct Error(pub(crate) anyhow::Error);

impl Error {
    /// The failure, from which its cause can be had by downcasting.
    pub fn into_inner(self) -> anyhow::Error {
        self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
