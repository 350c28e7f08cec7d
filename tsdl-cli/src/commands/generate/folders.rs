//! Finding the metadata to generate from in a folder that holds traces at any depth.

use std::path::{Path, PathBuf};

use anyhow::bail;
use tsdl_formats::open::{Request, metadata_files};
use tsdl_metadata::model::Metadata;
use tsdl_metadata::{Patterns, Selection, Source};

use crate::args::Generate;
use crate::console::{Console, WrongCall};

/// One trace to generate code for.
pub struct Part {
    /// The trace's place below the folder.
    pub name: String,
    pub file: PathBuf,
    /// The patterns of `--events` that match in this trace.
    pub events: Vec<String>,
    /// The patterns of `--skip-fields` that match in this trace.
    pub skipped_fields: Vec<String>,
    pub optional_fields: Vec<String>,
}

struct Found {
    file: PathBuf,
    metadata: Metadata,
}

/// Whether `path` is a folder that is no trace itself.
pub fn must_be_searched(path: &Path) -> bool {
    path.is_dir() && !path.join("metadata").exists()
}

/// `path`, or the metadata of the one trace below it if it must be searched.
pub fn only_metadata(path: &Path, console: &Console) -> anyhow::Result<PathBuf> {
    if !must_be_searched(path) {
        return Ok(path.to_owned());
    }
    match &distinct_metadata(&Request::new([path]), console)?[..] {
        [only] => Ok(only.file.clone()),
        _ => bail!(WrongCall::new(format!(
            "{} holds traces whose metadata differs, so it cannot be joined with other files\n  \
             = help: name the folder of one trace",
            path.display()
        ))),
    }
}

/// The traces below `folder` that have a selected event.
pub fn select(folder: &Path, arguments: &Generate, console: &Console) -> anyhow::Result<Vec<Part>> {
    // Opening refuses a pattern that matches in no trace.
    let mut request = Request::new([folder]);
    request.options = request.options.events(&arguments.events);
    let mut parts = Vec::new();
    for Found { file, metadata } in distinct_metadata(&request, console)? {
        let matches = |events: &[String], skipped_fields: &[String]| {
            let selection = Selection {
                events: Patterns::new(events),
                skipped_fields: Patterns::new(skipped_fields),
                ..Selection::default()
            };
            selection.check(&metadata).is_ok()
        };
        let mut events = arguments.events.clone();
        events.retain(|pattern| matches(std::slice::from_ref(pattern), &[]));
        if events.is_empty() && !arguments.events.is_empty() {
            continue;
        }
        let mut skipped_fields = arguments.skip_fields.clone();
        skipped_fields.retain(|pattern| matches(&events, std::slice::from_ref(pattern)));
        let mut optional_fields = arguments.optional_fields.clone();
        optional_fields.retain(|pattern| matches(&events, std::slice::from_ref(pattern)));
        parts.push(Part {
            name: place(&file, folder),
            file,
            events,
            skipped_fields,
            optional_fields,
        });
    }
    let is_unused = |pattern: &&String| {
        !parts.iter().any(|part| {
            part.skipped_fields.contains(pattern) || part.optional_fields.contains(pattern)
        })
    };
    if let Some(pattern) = arguments
        .skip_fields
        .iter()
        .chain(&arguments.optional_fields)
        .find(is_unused)
    {
        bail!(WrongCall::new(format!(
            "no field matches `{pattern}`\n  = help: a pattern matches EVENT.FIELD, and `tsdl schema` lists those"
        )));
    }
    Ok(parts)
}

/// The metadata of the traces that `request` opens, apart from any whose classes another has too.
fn distinct_metadata(request: &Request, console: &Console) -> anyhow::Result<Vec<Found>> {
    let trace = request.open_classes(console)?;
    if console.has_errors() {
        bail!(
            "nothing was generated\n  = help: name the folder of a trace whose metadata is valid"
        );
    }
    let mut found = Vec::<Found>::new();
    for file in metadata_files(&trace) {
        let metadata = Source::from_file(&file).parse()?.metadata;
        if !found
            .iter()
            .any(|other| other.metadata.reads_streams_of(&metadata))
        {
            found.retain(|other| !metadata.reads_streams_of(&other.metadata));
            found.push(Found { file, metadata });
        }
    }
    Ok(found)
}

/// The folder of the metadata `file`, as a path from `root`.
fn place(file: &Path, root: &Path) -> String {
    let folder = file.parent().unwrap_or(file);
    let whole_root = root.canonicalize().unwrap_or_default();
    let below = folder
        .strip_prefix(root)
        .or_else(|_| folder.strip_prefix(whole_root));
    below.unwrap_or(folder).display().to_string()
}
