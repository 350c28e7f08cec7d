//! Diagnostics as text, in the style of rustc.

use std::fmt;
use std::ops::Range;

use codespan_reporting::diagnostic::{Diagnostic as Rendered, Label, LabelStyle, Severity};
use codespan_reporting::files::SimpleFiles;
use codespan_reporting::term::{self, Chars, Config};

use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::source::Source;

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
        Self::new(&Source::default(), diagnostics)
    }

    pub(crate) fn new(source: &Source, mut diagnostics: Diagnostics) -> Self {
        let total = diagnostics.errors + diagnostics.warnings;
        if total == 0 {
            return Self::default();
        }
        let mut files = SimpleFiles::new();
        for file in &source.files {
            files.add(
                harmless(&file.name),
                harmless(&source.text[file.range.clone()]),
            );
        }
        diagnostics.shown.sort_by_key(|diagnostic| {
            diagnostic
                .labels
                .first()
                .map_or(u32::MAX, |(span, _)| span.start)
        });
        let (mut messages, mut bytes) = (Vec::new(), 0);
        for diagnostic in &diagnostics.shown {
            if bytes < MAX_REPORT_BYTES {
                let config = Config {
                    chars: Chars::ascii(),
                    ..Config::default()
                };
                let text = term::emit_into_string(&config, &files, &convert(source, diagnostic));
                let text = text.unwrap_or_else(|_| harmless(&diagnostic.message));
                bytes += text.len();
                messages.push(text.trim_end().to_owned());
            }
        }
        if messages.len() < total {
            messages.push(format!("note: {} more not shown", total - messages.len()));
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

/// The file and the number of the line at `span`, if that would fill the screen.
fn long_line(source: &Source, span: Span) -> Option<String> {
    let (file, range) = locate(source, span)?;
    let file = &source.files[file];
    let (before, after) = source.text.as_bytes()[file.range.clone()].split_at(range.start);
    let is_in_line = |byte: &&u8| **byte != b'\n';
    before
        .iter()
        .rev()
        .take_while(is_in_line)
        .chain(after.iter().take_while(is_in_line))
        .nth(MAX_LINE_BYTES)?;
    Some(format!(
        "at {}:{}",
        harmless(&file.name),
        1 + before.iter().filter(|byte| !is_in_line(byte)).count()
    ))
}

fn convert(source: &Source, diagnostic: &Diagnostic) -> Rendered<usize> {
    let citations = Vec::from_iter(
        diagnostic
            .labels
            .iter()
            .filter_map(|(span, _)| long_line(source, *span)),
    );
    let labels = diagnostic
        .labels
        .iter()
        .enumerate()
        .filter(|_| citations.is_empty())
        .filter_map(|(index, (span, text))| {
            let style = if index == 0 {
                LabelStyle::Primary
            } else {
                LabelStyle::Secondary
            };
            locate(source, *span)
                .map(|(file, range)| Label::new(style, file, range).with_message(harmless(text)))
        });
    Rendered::new(if diagnostic.is_error {
        Severity::Error
    } else {
        Severity::Warning
    })
    .with_message(harmless(&diagnostic.message))
    .with_labels(labels.collect())
    .with_notes(citations)
    .with_notes(
        diagnostic
            .help
            .iter()
            .map(|help| format!("help: {}", harmless(help)))
            .collect(),
    )
}

fn locate(source: &Source, span: Span) -> Option<(usize, Range<usize>)> {
    let index = source
        .files
        .iter()
        .rposition(|file| file.range.start <= span.start as usize)?;
    let file = &source.files[index].range;
    let within = |offset: u32| (offset as usize).min(file.end) - file.start;
    Some((index, within(span.start)..within(span.end)))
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
