//! Diagnostics as text, in the style of rustc.

mod text;

use std::fmt;

use codespan_reporting::diagnostic::{Diagnostic as Rendered, Label, LabelStyle, Severity};
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::term::{self, Chars, Config};

use crate::diagnostic::{Diagnostic, Diagnostics};
use text::Location;
pub(crate) use text::SourceText;

/// Once the report is this long, the remaining diagnostics are only counted. Only very long lines get it there.
const MAX_REPORT_BYTES: usize = 1 << 20;

/// The longest line that is shown.
const MAX_LINE_BYTES: usize = 1000;

/// Errors and warnings, each with its file, its line of TSDL, a caret and a likely fix.
///
/// `Debug` prints the same text as `Display`, so that `main` can return it.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Report {
    messages: Vec<String>,
}

impl Report {
    /// An error that belongs to no line.
    pub fn error(message: impl Into<String>, help: impl Into<String>) -> Self {
        let mut diagnostics = Diagnostics::default();
        diagnostics.push(Diagnostic::error(message).help(help));
        Self::new(&SourceText::default(), diagnostics)
    }

    pub(crate) fn new(text: &SourceText, mut diagnostics: Diagnostics) -> Self {
        let total = diagnostics.errors + diagnostics.warnings;
        if total == 0 {
            return Self::default();
        }
        let mut files = SimpleFiles::new();
        for (name, text) in text.files() {
            files.add(harmless(name), harmless(text));
        }
        let config = Config {
            chars: Chars::ascii(),
            ..Config::default()
        };
        diagnostics.shown.sort_by_key(Diagnostic::position);
        let mut messages = Vec::new();
        let mut bytes = 0;
        for diagnostic in &diagnostics.shown {
            if bytes >= MAX_REPORT_BYTES {
                break;
            }
            let message = term::emit_into_string(&config, &files, &convert(text, diagnostic))
                .unwrap_or_else(|_| harmless(&diagnostic.message));
            bytes += message.len();
            messages.push(message.trim_end().to_owned());
        }
        let hidden = total - messages.len();
        if diagnostics.is_full() {
            // Checking has stopped, so the rest were never counted.
            messages.push(format!("note: at least {hidden} more not shown"));
        } else if hidden > 0 {
            messages.push(format!("note: {hidden} more not shown"));
        }
        Self { messages }
    }

    /// Whether there is nothing to report.
    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    /// Each diagnostic, as lines that start with `error: `, `warning: ` or `note: `.
    pub fn messages(&self) -> &[String] {
        &self.messages
    }
}

/// The file and the number of the line at `location`, if that line would fill the screen.
fn cite_long_line(location: &Location) -> Option<String> {
    let (before, after) = location.file_text.as_bytes().split_at(location.range.start);
    let is_in_line = |byte: &&u8| **byte != b'\n';
    let start_of_line = before.iter().rev().take_while(is_in_line);
    let rest_of_line = after.iter().take_while(is_in_line);
    start_of_line.chain(rest_of_line).nth(MAX_LINE_BYTES)?;
    let line = 1 + before.iter().filter(|byte| **byte == b'\n').count();
    Some(format!("at {}:{line}", harmless(location.file_name)))
}

fn convert(text: &SourceText, diagnostic: &Diagnostic) -> Rendered<usize> {
    let mut labels = Vec::new();
    let mut notes = Vec::new();
    let mut style = LabelStyle::Primary;
    for (span, message) in &diagnostic.labels {
        if let Some(location) = text.locate(*span) {
            notes.extend(cite_long_line(&location));
            let label = Label::new(style, location.file_index, location.range);
            labels.push(label.with_message(harmless(message)));
        }
        style = LabelStyle::Secondary;
    }
    // If any line is too long to show, none is shown.
    if !notes.is_empty() {
        labels.clear();
    }
    if let Some(help) = &diagnostic.help {
        notes.push(format!("help: {}", harmless(help)));
    }
    let severity = if diagnostic.is_error {
        Severity::Error
    } else {
        Severity::Warning
    };
    Rendered::new(severity)
        .with_message(harmless(&diagnostic.message))
        .with_labels(labels)
        .with_notes(notes)
}

/// The text with question marks for the bytes of control characters, which a terminal would obey.
fn harmless(text: &str) -> String {
    let mut harmless = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            harmless.extend(std::iter::repeat_n('?', character.len_utf8()));
        } else {
            harmless.push(character);
        }
    }
    harmless
}

impl FromIterator<Self> for Report {
    fn from_iter<I: IntoIterator<Item = Self>>(reports: I) -> Self {
        Self {
            messages: reports
                .into_iter()
                .flat_map(|report| report.messages)
                .collect(),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.messages.join("\n\n"))
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Report {}
