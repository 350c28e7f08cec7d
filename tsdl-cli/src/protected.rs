//! The files that no command may replace, even with `--force`: its own inputs, and the files of any trace.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::bail;
use same_file::Handle;
use tsdl_formats::{Likeness, likeness};
use tsdl_metadata::Source;
use tsdl_runtime::MAGIC;
use walkdir::WalkDir;

use crate::input::{is_beside_metadata, is_standard_input, sample};

/// Refuses to replace the file `output` if it is one of `inputs`, or a file of a trace.
pub fn check_file(output: &Path, inputs: &[PathBuf]) -> anyhow::Result<()> {
    if !output.is_file() {
        return Ok(());
    }
    let name = output.display();
    let is_output = |input: &PathBuf| {
        holds(output, input)
            || input.is_file() && same_file::is_same_file(output, input).unwrap_or(false)
    };
    if inputs.iter().any(is_output) {
        bail!("{name} is an input\n  = help: name another output");
    }
    if is_trace_file(output) {
        bail!("{name} is part of a trace\n  = help: name another output");
    }
    Ok(())
}

/// Whether `output` is the file that `input` leads to, or a folder that holds that file.
pub fn holds(output: &Path, input: &Path) -> bool {
    if is_standard_input(input) {
        return holds_standard_input(output);
    }
    match (fs::canonicalize(output), fs::canonicalize(input)) {
        (Ok(output), Ok(input)) => input.starts_with(output),
        _ => false,
    }
}

/// Standard input has no path, so each file at or below `output` is compared with it.
fn holds_standard_input(output: &Path) -> bool {
    let Ok(standard_input) = Handle::stdin() else {
        return false;
    };
    WalkDir::new(output)
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().is_file())
        .any(|entry| Handle::from_path(entry.path()).is_ok_and(|file| file == standard_input))
}

/// Whether `path` is the metadata, a stream or an index of some trace, or a link to one of those.
pub fn is_trace_file(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    let is_part = |file: &Path| file.ends_with("metadata") || is_index(file) || is_stream(file);
    is_part(path) || fs::canonicalize(path).is_ok_and(|target| is_part(&target))
}

/// Whether `file` is one of the indexes that LTTng keeps in the folder `index` of a trace.
fn is_index(file: &Path) -> bool {
    let is_in_index_folder = file
        .parent()
        .is_some_and(|folder| folder.ends_with("index") && is_beside_metadata(folder));
    is_in_index_folder && file.extension().is_some_and(|extension| extension == "idx")
}

/// A stream need not have the magic number, so any binary file beside metadata counts, unless it is a log.
fn is_stream(file: &Path) -> bool {
    let Ok(start) = sample(file) else {
        return false;
    };
    if start.starts_with(&MAGIC.to_le_bytes()) || start.starts_with(&MAGIC.to_be_bytes()) {
        return true;
    }
    is_beside_metadata(file) && Source::is_binary(&start) && likeness(&start) != Likeness::Certain
}
