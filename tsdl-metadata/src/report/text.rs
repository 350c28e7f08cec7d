//! The text that diagnostics point into.

use std::ops::Range;

use crate::diagnostic::Span;

/// The text of several files, joined, with the part that each has in it.
#[derive(Clone, Debug, Default)]
pub struct SourceText {
    joined: String,
    files: Vec<File>,
}

#[derive(Clone, Debug)]
struct File {
    name: String,
    range: Range<usize>,
}

/// Where a span lies within one file.
pub struct Location<'t> {
    pub file_index: usize,
    pub file_name: &'t str,
    pub file_text: &'t str,
    pub range: Range<usize>,
}

impl SourceText {
    /// Appends the text of a file, with its line ends as `\n`.
    pub fn add_file(&mut self, name: &str, text: &str) {
        let start = self.joined.len();
        self.joined.reserve(text.len() + 1);
        if text.contains('\r') {
            self.joined += &text.replace("\r\n", "\n").replace('\r', "\n");
        } else {
            self.joined += text;
        }
        self.files.push(File {
            name: name.to_owned(),
            range: start..self.joined.len(),
        });
        self.joined.push('\n');
    }

    pub fn joined(&self) -> &str {
        &self.joined
    }

    pub fn first_name(&self) -> Option<&str> {
        self.files.first().map(|file| file.name.as_str())
    }

    /// The name and the text of each file.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        let files = self.files.iter();
        files.map(|file| (file.name.as_str(), &self.joined[file.range.clone()]))
    }

    pub fn locate(&self, span: Span) -> Option<Location<'_>> {
        let file_index = self
            .files
            .iter()
            .rposition(|file| file.range.start <= span.start as usize)?;
        let File { name, range } = &self.files[file_index];
        let within_file = |offset: u32| (offset as usize).min(range.end) - range.start;
        Some(Location {
            file_index,
            file_name: name,
            file_text: &self.joined[range.clone()],
            range: within_file(span.start)..within_file(span.end),
        })
    }
}
