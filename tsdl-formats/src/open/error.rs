//! Telling apart the reasons for which inputs could not be opened.

use std::{fmt, io};

use tsdl_trace::ErrorKind;

use crate::error::Error;
use crate::recognise::ImportError;

impl Error {
    pub(super) fn wrong_call(message: &str) -> Self {
        Self(anyhow::Error::msg(WrongCall::new(message)))
    }

    /// Whether the request is at fault, and not the input: it selects what no trace has, say.
    pub fn is_wrong_call(&self) -> bool {
        self.0.is::<WrongCall>() || matches!(self.trace_error(), Some(ErrorKind::Selection(_)))
    }

    /// The failure of a file or a connection, if that is the cause.
    pub fn io_error(&self) -> Option<&io::Error> {
        match self.trace_error() {
            Some(ErrorKind::Io(_, error)) => Some(error),
            _ => match self.0.downcast_ref() {
                Some(ImportError::Io { error, .. }) => Some(error),
                _ => self.0.downcast_ref(),
            },
        }
    }

    fn trace_error(&self) -> Option<&ErrorKind> {
        self.0.downcast_ref().map(tsdl_trace::Error::kind)
    }
}

/// A fault in the request.
#[derive(Debug)]
pub(super) struct WrongCall(String);

impl WrongCall {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl fmt::Display for WrongCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
