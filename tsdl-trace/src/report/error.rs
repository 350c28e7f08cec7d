//! What can go wrong.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use tsdl_metadata::Report;
use tsdl_runtime::ReadError;

use crate::report::mismatch::Mismatch;
use crate::report::missing::Missing;

/// A failure to open or read a trace. `Debug` prints the same text as `Display`, so that `main` can return it.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    /// What else is known of the cause.
    note: Option<String>,
}

/// What an [`Error`] is about.
#[derive(Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file or a connection failed.
    Io(String, io::Error),
    /// The metadata is invalid.
    Metadata(Report),
    /// An option or a handle asks for what the trace does not have.
    Selection(Report),
    /// There is no metadata at or below this path.
    NoTrace(PathBuf),
    /// The stream with this name is damaged. Reading goes on after it, where it can.
    Damage(String, ReadError),
    /// Part of the input is missing. The rest is still read.
    Missing(Missing),
    /// The recording's events cannot be read as the compiled ones.
    Mismatches(Vec<Mismatch>),
    /// The recording has none of the compiled events.
    NoCompiledEvents,
    /// The relay daemon refused a request, or broke its protocol.
    Relay(String),
}

impl Error {
    /// What the error is about.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    pub(crate) fn with_note(mut self, note: Option<String>) -> Self {
        self.0.note = note;
        self
    }

    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| ErrorKind::Io(path.display().to_string(), error).into()
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details { kind, note: None }))
    }
}

impl From<Missing> for Error {
    fn from(missing: Missing) -> Self {
        ErrorKind::Missing(missing).into()
    }
}

impl From<Report> for Error {
    fn from(report: Report) -> Self {
        ErrorKind::Metadata(report).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            ErrorKind::Io(name, error) => write!(f, "{name}: {error}"),
            ErrorKind::Metadata(report) | ErrorKind::Selection(report) => report.fmt(f),
            ErrorKind::NoTrace(path) => {
                write!(
                    f,
                    "{}: no trace is here: a trace is a folder with a `metadata` file",
                    path.display()
                )?;
                f.write_str("\n  = help: for a CPEL log or ftrace text, give its file to the `tsdl` program, or to `tsdl_formats::import`")
            }
            ErrorKind::Damage(name, error) => write!(f, "{name}: {}", error.describe()),
            ErrorKind::Missing(missing) => missing.fmt(f),
            ErrorKind::Mismatches(mismatches) => {
                f.write_str("the recording does not match the compiled metadata:")?;
                for mismatch in mismatches {
                    write!(f, "\n  {mismatch}")?;
                }
                f.write_str("\nleave out what the program does not use with `events` or `skip_fields`, or call `Trace::typed_or_other`")
            }
            ErrorKind::NoCompiledEvents => f.write_str(
                "the recording has none of the compiled events: check that it is the right one",
            ),
            ErrorKind::Relay(message) => f.write_str(message),
        }?;
        match &self.0.note {
            Some(note) => write!(f, "\n  = note: {note}"),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
