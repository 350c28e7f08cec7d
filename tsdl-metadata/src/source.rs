//! Metadata files as one text, and the way from there to the model.

use std::borrow::Cow;
use std::fs;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use tsdl_runtime::ByteOrder;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::limits::MAX_BYTES;
use crate::model::Metadata;
use crate::report::Report;
use crate::syntax::tree::Item;
use crate::{lower, packetized, syntax};

/// The metadata of one trace: text or packetized, in one file or several.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub(crate) text: String,
    pub(crate) files: Vec<File>,
    /// The byte order of the metadata packets, which must be the trace's.
    pub(crate) packet_order: Option<ByteOrder>,
    pub(crate) byte_order: Option<ByteOrder>,
    diagnostics: Diagnostics,
}

#[derive(Clone, Debug)]
pub(crate) struct File {
    pub name: String,
    pub range: Range<usize>,
}

/// Valid metadata.
#[derive(Debug)]
pub struct Parsed {
    /// What it declares.
    pub metadata: Metadata,
    /// What looks like a mistake.
    pub warnings: Report,
}

impl Source {
    /// The metadata in a file. If it cannot be read, [`parse`](Self::parse) says so.
    pub fn from_file(path: impl AsRef<Path>) -> Self {
        Self::from_files([path])
    }

    /// The metadata in several files, joined as one.
    pub fn from_files(paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let mut source = Self::default();
        for path in paths {
            source.add_file(&path.as_ref().display().to_string(), path.as_ref());
        }
        source
    }

    /// The metadata in `bytes`. Diagnostics call it `name`.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Self {
        let mut source = Self::default();
        source.add_bytes(name, bytes);
        source
    }

    /// Appends the file at `path`. Diagnostics call it `name`.
    pub fn add_file(&mut self, name: &str, path: &Path) {
        let mut bytes = Vec::new();
        match fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        {
            Ok(_) => self.add_bytes(name, &bytes),
            Err(error) => self.diagnostics.push(
                Diagnostic::error(format!(
                    "cannot read {}: {error}",
                    std::path::absolute(path)
                        .as_deref()
                        .unwrap_or(path)
                        .display()
                ))
                .help("give the path of a trace's `metadata` file"),
            ),
        }
    }

    /// Appends the contents of a file. Diagnostics call it `name`.
    pub fn add_bytes(&mut self, name: &str, bytes: &[u8]) {
        let start = self.text.len();
        match self.append_text(bytes) {
            Ok(()) => {
                self.files.push(File {
                    name: name.to_owned(),
                    range: start..self.text.len(),
                });
                self.text.push('\n');
            }
            Err(error) => self.diagnostics.push(Diagnostic {
                message: format!("{name}: {}", error.message),
                ..error
            }),
        }
    }

    fn append_text(&mut self, bytes: &[u8]) -> Result<(), Diagnostic> {
        if self.text.len() + bytes.len() > MAX_BYTES {
            let error = Diagnostic::error(format!(
                "the metadata is larger than {} MiB",
                MAX_BYTES >> 20
            ));
            return Err(error.help("check that this is the `metadata` file and not a stream"));
        }
        let bytes = match packetized::byte_order(bytes) {
            Some(order) => Cow::Owned(packetized::unpack(bytes, *self.packet_order.insert(order))?),
            None => Cow::Borrowed(bytes),
        };
        if [
            tsdl_runtime::MAGIC.to_le_bytes(),
            tsdl_runtime::MAGIC.to_be_bytes(),
        ]
        .iter()
        .any(|magic| bytes.starts_with(magic))
        {
            return Err(Diagnostic::error("this is a stream, not metadata")
                .help("give the `metadata` file beside it"));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        // Metadata that was dumped from memory ends in zeros.
        let text = text.trim_end_matches('\0');
        match text.trim_start().chars().next() {
            None => Err(Diagnostic::error("the file is empty").help(
                "a tracer may write its metadata last: let it finish, or copy the file again",
            )),
            Some('\u{1e}' | '{' | '[') => Err(Diagnostic::error(
                "this is CTF 2 (JSON) metadata, which is not supported",
            )
            .help("record the trace as CTF 1.8, whose metadata is TSDL")),
            Some(_) => {
                self.text.reserve(text.len() + 1);
                if text.contains('\r') {
                    self.text += &text.replace("\r\n", "\n").replace('\r', "\n");
                } else {
                    self.text += text;
                }
                Ok(())
            }
        }
    }

    /// Whether a file that starts with `bytes` is neither text nor packetized metadata.
    pub fn is_binary(bytes: &[u8]) -> bool {
        packetized::byte_order(bytes).is_none() && !is_text(bytes)
    }

    /// Whether it has a `trace` block. Without one, it can only be part of a trace's metadata.
    pub fn has_trace_block(&self) -> bool {
        let items = syntax::parse(&self.text, true, &mut Diagnostics::default());
        items
            .iter()
            .filter_map(Item::block)
            .any(|block| block.keyword.text == "trace")
    }

    /// Uses `order` as the trace's byte order, whatever the metadata says.
    pub fn set_byte_order(&mut self, order: ByteOrder) {
        self.byte_order = Some(order);
    }

    /// Parses and checks the metadata.
    ///
    /// # Errors
    /// Every syntax error or, if there is none, every error of meaning; with the warnings.
    pub fn parse(&self) -> Result<Parsed, Report> {
        // Skipping repeats is faster, but a diagnostic needs every place that it is about.
        let quick =
            Some(self.analyse(true)).filter(|(_, diagnostics)| diagnostics.shown.is_empty());
        let (metadata, diagnostics) = quick.unwrap_or_else(|| self.analyse(false));
        let report = Report::new(self, diagnostics);
        match metadata {
            Some(metadata) => Ok(Parsed {
                metadata,
                warnings: report,
            }),
            None => Err(report),
        }
    }

    fn analyse(&self, skips_repeats: bool) -> (Option<Metadata>, Diagnostics) {
        let mut diagnostics = self.diagnostics.clone();
        let items = (diagnostics.errors == 0)
            .then(|| syntax::parse(&self.text, skips_repeats, &mut diagnostics));
        let items = items.filter(|_| diagnostics.errors == 0);
        let metadata = items.map(|items| lower::lower(self, &items, &mut diagnostics));
        (metadata.filter(|_| diagnostics.errors == 0), diagnostics)
    }
}

/// Whether the bytes hold no control character that text does not. A packet's magic number has one.
fn is_text(bytes: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    text.contains(|c: char| c.is_ascii())
        && text
            .chars()
            .all(|c| !c.is_ascii_control() || c.is_ascii_whitespace() || c == '\x1b')
}
