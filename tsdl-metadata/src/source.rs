//! Metadata files as one text, and the way from there to the model.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tsdl_runtime::{ByteOrder, MAGIC};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::limits::MAX_BYTES;
use crate::model::Metadata;
use crate::report::{Report, SourceText};
use crate::resolve::{missing_field, resolve};
use crate::tsdl::syntax::tree::Item;
use crate::tsdl::syntax::{self, Repeats};
use crate::{ctf2, packetized, tsdl};

/// The metadata of one trace: text or packetized, in one file or several.
#[derive(Clone, Debug, Default)]
pub struct Source {
    text: SourceText,
    /// The byte order of the metadata packets, which must be the trace's.
    packet_order: Option<ByteOrder>,
    /// The byte order to use, whatever the metadata says.
    forced_order: Option<ByteOrder>,
    /// What is wrong with the files themselves.
    diagnostics: Diagnostics,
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
            let path = path.as_ref();
            source.add_file(&path.display().to_string(), path);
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
        match read_past_limit(path) {
            Ok(bytes) => self.add_bytes(name, &bytes),
            Err(error) => {
                let whole_path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
                let message = format!("cannot read {}: {error}", whole_path.display());
                let help = "give the path of a trace's `metadata` file";
                self.diagnostics.push(Diagnostic::error(message).help(help));
            }
        }
    }

    /// Appends the contents of a file. Diagnostics call it `name`.
    pub fn add_bytes(&mut self, name: &str, bytes: &[u8]) {
        if let Err(error) = self.try_add_bytes(name, bytes) {
            self.diagnostics.push(error.about(name));
        }
    }

    fn try_add_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<(), Diagnostic> {
        if self.text.joined().len() + bytes.len() > MAX_BYTES {
            let message = format!("the metadata is larger than {} MiB", MAX_BYTES >> 20);
            let help = "check that this is the `metadata` file and not a stream";
            return Err(Diagnostic::error(message).help(help));
        }
        let mut bytes = Cow::Borrowed(bytes);
        if let Some(order) = packetized::byte_order(&bytes) {
            self.packet_order = Some(order);
            bytes = packetized::unpack(&bytes, order)?.into();
        }
        if bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes()) {
            let error = Diagnostic::error("this is a stream, not metadata");
            return Err(error.help("give the `metadata` file beside it"));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        // Metadata that was dumped from memory ends in zeros.
        let text = text.trim_end_matches('\0');
        check_language(text)?;
        self.text.add_file(name, text);
        Ok(())
    }

    /// Whether a file that starts with `bytes` is neither text nor packetized metadata.
    pub fn is_binary(bytes: &[u8]) -> bool {
        packetized::byte_order(bytes).is_none() && !is_text(bytes)
    }

    /// The text of its files, one after another. That of a packetized file is taken out of its packets.
    ///
    /// # Errors
    /// If a file cannot be read, or is no metadata.
    pub fn text(&self) -> Result<String, Report> {
        if self.diagnostics.errors > 0 {
            return Err(Report::new(&self.text, self.diagnostics.clone()));
        }
        Ok(self.text.files().map(|(_, text)| text).collect())
    }

    /// Whether it has a `trace` block, or the preamble of CTF 2. Without one, it can only be part of a trace's metadata.
    pub fn has_trace_block(&self) -> bool {
        if ctf2::is_ctf2(self.text.joined()) {
            return ctf2::starts_with_preamble(self.text.joined());
        }
        let items = syntax::parse(
            self.text.joined(),
            Repeats::Skipped,
            &mut Diagnostics::default(),
        );
        tsdl::blocks_called(&items, "trace").next().is_some()
    }

    /// What its comments say about its declarations. CTF 2 has none.
    pub fn comments(&self) -> tsdl::Comments {
        if ctf2::is_ctf2(self.text.joined()) {
            return tsdl::Comments::default();
        }
        tsdl::Comments::find(self.text.joined())
    }

    /// Uses `order` as the trace's byte order, whatever the metadata says.
    pub fn set_byte_order(&mut self, order: ByteOrder) {
        self.forced_order = Some(order);
    }

    /// Parses and checks the metadata.
    ///
    /// # Errors
    /// Every syntax error or, if there is none, every error of meaning; with the warnings.
    pub fn parse(&self) -> Result<Parsed, Report> {
        let mut diagnostics = self.diagnostics.clone();
        let metadata = if diagnostics.errors > 0 {
            None
        } else if ctf2::is_ctf2(self.text.joined()) {
            self.analyse_ctf2(&mut diagnostics)
        } else {
            self.analyse_tsdl(&mut diagnostics)
        };
        let report = Report::new(&self.text, diagnostics);
        match metadata {
            Some(metadata) => Ok(Parsed {
                metadata,
                warnings: report,
            }),
            None => Err(report),
        }
    }

    /// The model of CTF 2 text, unless there is an error.
    fn analyse_ctf2(&self, diagnostics: &mut Diagnostics) -> Option<Metadata> {
        let declarations = ctf2::declare(self.text.joined(), self.forced_order, diagnostics)?;
        let resolved = resolve(&declarations, diagnostics);
        (diagnostics.errors == 0).then_some(resolved.metadata)
    }

    /// The model of TSDL, unless there is an error.
    fn analyse_tsdl(&self, diagnostics: &mut Diagnostics) -> Option<Metadata> {
        let metadata = self.analyse(Repeats::Skipped, diagnostics);
        if diagnostics.shown.is_empty() {
            return metadata;
        }
        // Skipping repeats is faster, but a diagnostic needs every place that it is about.
        *diagnostics = self.diagnostics.clone();
        self.analyse(Repeats::Read, diagnostics)
    }

    /// One pass over TSDL. Errors in the syntax end it.
    fn analyse(&self, repeats: Repeats, diagnostics: &mut Diagnostics) -> Option<Metadata> {
        let items = syntax::parse(self.text.joined(), repeats, diagnostics);
        if diagnostics.errors > 0 {
            return None;
        }
        let byte_order = self.byte_order(&items, diagnostics);
        let declared = tsdl::declare(&items, byte_order.unwrap_or(ByteOrder::Little), diagnostics);
        // The model can then take the tree's memory.
        drop(items);
        let resolved = resolve(&declared.declarations, diagnostics);
        // After other errors, a path may be unused only because its user was dropped.
        if diagnostics.errors == 0 {
            for path in &declared.loose_paths {
                if !resolved.followed_paths.contains(&path.span) {
                    diagnostics.push(missing_field(path));
                }
            }
        }
        (diagnostics.errors == 0).then_some(resolved.metadata)
    }

    fn byte_order(&self, items: &[Item], diagnostics: &mut Diagnostics) -> Option<ByteOrder> {
        if self.forced_order.is_some() {
            return self.forced_order;
        }
        let Some(trace) = tsdl::blocks_called(items, "trace").next() else {
            let name = self.text.first_name().unwrap_or("the metadata");
            let help = "add `trace { major = 1; minor = 8; byte_order = le; };` or, if this is a fragment, give the main file first";
            diagnostics.push(Diagnostic::error(format!("{name} has no `trace` block")).help(help));
            return None;
        };
        tsdl::trace_byte_order(trace, self.packet_order, diagnostics)
    }
}

/// The bytes of a file, up to one more than metadata may have.
fn read_past_limit(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(MAX_BYTES as u64 + 1);
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Refuses text that is plainly in neither language.
fn check_language(text: &str) -> Result<(), Diagnostic> {
    match text.trim_start().chars().next() {
        None => {
            let help =
                "a tracer may write its metadata last: let it finish, or copy the file again";
            Err(Diagnostic::error("the file is empty").help(help))
        }
        Some('{' | '[') => {
            let error = Diagnostic::error("this is JSON, but not the text sequence that CTF 2 has");
            Err(error.help("put a record separator, the byte 0x1E, before each fragment; an editor may have dropped them"))
        }
        Some(_) => Ok(()),
    }
}

/// Whether the bytes hold no control character that text does not. A packet's magic number has one.
fn is_text(bytes: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let is_of_text = |c: char| {
        !c.is_ascii_control()
            || c.is_ascii_whitespace()
            || matches!(c, '\x1b' | ctf2::RECORD_SEPARATOR)
    };
    text.contains(|c: char| c.is_ascii()) && text.chars().all(is_of_text)
}
