//! Errors and warnings as the passes collect them.

use crate::limits::MAX_DIAGNOSTICS;

/// A range of bytes in the text of all files, joined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self {
            start: start as u32,
            end: end as u32,
        }
    }

    pub fn to(self, last: Self) -> Self {
        Self {
            start: self.start,
            end: last.end,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub is_error: bool,
    pub message: String,
    /// The place at fault comes first.
    pub labels: Vec<(Span, String)>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            is_error: true,
            message: message.into(),
            labels: Vec::new(),
            help: None,
        }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self {
            is_error: false,
            ..Self::error(message)
        }
    }

    pub fn at(self, span: Span) -> Self {
        self.label(span, "")
    }

    pub fn label(mut self, span: Span, label: impl Into<String>) -> Self {
        self.labels.push((span, label.into()));
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// The same diagnostic, with `subject` before its message.
    pub fn about(self, subject: &str) -> Self {
        Self {
            message: format!("{subject}: {}", self.message),
            ..self
        }
    }

    /// Where it stands in the text. One with no place comes last.
    pub fn position(&self) -> u32 {
        self.labels.first().map_or(u32::MAX, |(span, _)| span.start)
    }

    /// The error for a second use of something that must be unique.
    pub fn repeated(message: impl Into<String>, again: Span, first: Span) -> Self {
        Self::error(message)
            .label(again, "again here")
            .label(first, "first here")
    }
}

#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    pub shown: Vec<Diagnostic>,
    pub errors: usize,
    pub warnings: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        // A type that is used twice has its faults found twice.
        if self.shown.contains(&diagnostic) {
            return;
        }
        let count = if diagnostic.is_error {
            &mut self.errors
        } else {
            &mut self.warnings
        };
        *count += 1;
        if *count <= MAX_DIAGNOSTICS {
            self.shown.push(diagnostic);
        }
    }

    /// The value, or `None` with its error collected.
    pub fn take<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    /// Whether further errors would not be shown, so that a pass may as well stop.
    pub fn is_full(&self) -> bool {
        self.errors > MAX_DIAGNOSTICS
    }
}
