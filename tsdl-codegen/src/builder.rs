//! The options that the macro, `build.rs` and the program share.

use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::ByteOrder;
use tsdl_metadata::{Comments, Parsed, Patterns, Report, Selection, Source};

use crate::emit::Module;
use crate::names::{Case, Names};
use crate::options::Options;
use crate::{docs, emit, names};

/// One part of the metadata.
#[derive(Clone, Debug)]
enum Input {
    File(PathBuf),
    Text(String),
}

/// What to generate, and from which metadata.
///
/// ```no_run
/// // build.rs
/// fn main() -> Result<(), tsdl_codegen::Report> {
///     tsdl_codegen::Builder::new("metadata").events(["sched_*"]).generate()?;
///     Ok(())
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    inputs: Vec<Input>,
    root: PathBuf,
    events: Vec<String>,
    skipped_fields: Vec<String>,
    optional_fields: Vec<String>,
    readers: bool,
    writers: bool,
    derives: Vec<String>,
    byte_order: Option<ByteOrder>,
    runtime: String,
}

/// Generated code.
#[derive(Debug)]
pub struct Generated {
    /// The items, to stand in a module of their own.
    pub tokens: TokenStream,
    /// What looks like a mistake in the metadata, as rustc would print it.
    pub warnings: Vec<String>,
    /// The names that had to change, as rustc would print them.
    pub notes: Vec<String>,
}

impl Generated {
    /// The code for several traces, each in a public module that is called after the text beside it.
    pub fn in_modules(parts: Vec<(String, Self)>) -> Self {
        let mut names = Names::new(Case::Value, &[]);
        let mut tokens = TokenStream::new();
        let mut warnings = Vec::new();
        let mut notes = Vec::new();
        for (text, part) in parts {
            let name = names.claim(&text, "trace");
            let doc = docs::doc(&format!("The trace {}.", docs::code(&text)));
            let items = part.tokens;
            tokens.extend(quote!(#doc pub mod #name { #items }));
            warnings.extend(part.warnings);
            notes.extend(part.notes);
        }
        Self {
            tokens,
            warnings,
            notes,
        }
    }
}

impl Default for Builder {
    /// No metadata yet.
    fn default() -> Self {
        Self {
            inputs: Vec::new(),
            root: PathBuf::new(),
            events: Vec::new(),
            skipped_fields: Vec::new(),
            optional_fields: Vec::new(),
            readers: true,
            writers: true,
            derives: Vec::new(),
            byte_order: None,
            runtime: "::tsdl_runtime".to_owned(),
        }
    }
}

impl Builder {
    /// Generates from a metadata file, text or packetized, or from the one in a trace's folder.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self::default().file(path)
    }

    /// Generates from TSDL text.
    pub fn from_text(text: impl Into<String>) -> Self {
        Self::default().text(text)
    }

    /// Appends another file to the metadata, as in `Builder::new("zephyr/metadata").file("app.tsdl")`.
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        self.inputs.push(Input::File(path.as_ref().to_owned()));
        self
    }

    /// Appends TSDL text to the metadata.
    pub fn text(mut self, text: impl Into<String>) -> Self {
        self.inputs.push(Input::Text(text.into()));
        self
    }

    /// Looks for relative paths in `folder`. By default that is the working folder, which in `build.rs` is the package's.
    pub fn root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.root = folder.into();
        self
    }

    /// Generates only the events that a pattern matches, as in `.events(["sched_*"])`.
    ///
    /// The others are read as `Payload::Other`. A pattern that matches nothing is an error.
    pub fn events(mut self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.events.extend(patterns.into_iter().map(Into::into));
        self
    }

    /// Leaves out the payload fields that a pattern matches, as in `.skip_fields(["sched_switch.prev_state"])`.
    ///
    /// A recording then need not have them. Their events get no writer. A pattern that matches nothing is an error.
    pub fn skip_fields(mut self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.skipped_fields
            .extend(patterns.into_iter().map(Into::into));
        self
    }

    /// Makes an `Option` of each payload field that a pattern matches, as in `.optional_fields(["sample.unit"])`.
    ///
    /// It is `None` in a recording that lacks it. Its event gets no writer. A pattern that matches nothing is an error.
    pub fn optional_fields(mut self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.optional_fields
            .extend(patterns.into_iter().map(Into::into));
        self
    }

    /// Whether to generate readers. The default is `true`.
    pub fn readers(mut self, readers: bool) -> Self {
        self.readers = readers;
        self
    }

    /// Whether to generate writers. The default is `true`.
    pub fn writers(mut self, writers: bool) -> Self {
        self.writers = writers;
        self
    }

    /// Derives more traits for every struct and enum, as in `.derive(["serde::Serialize", "Hash"])`.
    ///
    /// Give whole paths: the code stands in a module of its own.
    pub fn derive(mut self, paths: impl IntoIterator<Item: Into<String>>) -> Self {
        self.derives.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Uses `order` as the trace's byte order, whatever the metadata says.
    pub fn byte_order(mut self, order: ByteOrder) -> Self {
        self.byte_order = Some(order);
        self
    }

    /// Finds the runtime at `path`, as in `.runtime("crate::ctf")`. The default is `::tsdl_runtime`.
    pub fn runtime(mut self, path: impl Into<String>) -> Self {
        self.runtime = path.into();
        self
    }

    /// The files that the generated code depends on.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.inputs.iter().filter_map(|input| match input {
            Input::File(path) => Some(self.locate(path)),
            Input::Text(_) => None,
        })
    }

    /// The metadata file that `path` names, or that lies in the folder which it names.
    fn locate(&self, path: &Path) -> PathBuf {
        let path = self.root.join(path);
        if path.is_dir() {
            path.join("metadata")
        } else {
            path
        }
    }

    /// Generates the code, and writes it nowhere.
    ///
    /// # Errors
    /// If the metadata is invalid, or an option does not suit it.
    pub fn build(&self) -> Result<Generated, Report> {
        if !self.readers && !self.writers {
            return Err(Report::error(
                "there is nothing to generate",
                "enable readers or writers",
            ));
        }
        if self.inputs.is_empty() {
            return Err(Report::error(
                "there is no metadata",
                "give the path of a `metadata` file",
            ));
        }
        let source = self.source();
        let Parsed { metadata, warnings } = source.parse()?;
        let options = self.options(source.comments())?;
        options.selection.check(&metadata)?;
        let mut warnings = warnings.messages().to_vec();
        let Module { tokens, notes } = emit::module(&metadata, &options, &mut warnings);
        Ok(Generated {
            tokens,
            warnings,
            notes,
        })
    }

    /// All parts of the metadata, joined.
    fn source(&self) -> Source {
        let mut source = Source::default();
        for input in &self.inputs {
            match input {
                Input::Text(text) => source.add_bytes("<text>", text.as_bytes()),
                Input::File(path) => {
                    let path = self.locate(path);
                    let shown = path.strip_prefix(&self.root).unwrap_or(&path);
                    source.add_file(&shown.display().to_string(), &path);
                }
            }
        }
        if let Some(order) = self.byte_order {
            source.set_byte_order(order);
        }
        source
    }

    fn options(&self, comments: Comments) -> Result<Options<'_>, Report> {
        let derives = self.derives.iter().map(|path| names::path(path));
        Ok(Options {
            readers: self.readers,
            writers: self.writers,
            event_patterns: &self.events,
            skipped_field_patterns: &self.skipped_fields,
            optional_field_patterns: &self.optional_fields,
            comments,
            selection: Selection {
                events: Patterns::new(&self.events),
                skipped_fields: Patterns::new(&self.skipped_fields),
                optional_fields: Patterns::new(&self.optional_fields),
            },
            derives: derives.collect::<Result<_, _>>()?,
            runtime: names::path(&self.runtime)?,
        })
    }
}
