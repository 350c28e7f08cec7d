//! What `tsdl convert` may replace.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use tsdl_runtime::MAGIC;
use walkdir::WalkDir;

use super::manifest;
use crate::args::{Convert, Target};
use crate::console::WrongCall;
use crate::input;

/// Whether the output lies in a folder that is read.
pub fn is_below_input(arguments: &Convert) -> bool {
    let mut inputs = arguments
        .selection
        .inputs
        .inputs
        .iter()
        .filter_map(|input| fs::canonicalize(input).ok());
    // A file of a trace stands for its folder: its metadata, or its streams, are read too.
    let folder = |input: PathBuf| {
        if is_in_trace(&input) {
            input.with_file_name("")
        } else {
            input
        }
    };
    fs::canonicalize(&arguments.output)
        .is_ok_and(|output| inputs.any(|input| output.starts_with(folder(input))))
}

/// Whether `path` is a file beside metadata, or that itself.
pub fn is_in_trace(path: &Path) -> bool {
    path.is_file() && path.with_file_name("metadata").is_file()
}

/// Whether `path` is a trace's metadata, or a stream with a magic number. No conversion to one file writes those.
fn is_trace_file(path: &Path) -> bool {
    let has_magic = |start: Vec<u8>| {
        start.starts_with(&MAGIC.to_le_bytes()) || start.starts_with(&MAGIC.to_be_bytes())
    };
    path.is_file() && (path.ends_with("metadata") || input::sample(path).is_ok_and(has_magic))
}

/// Refuses to replace anything but an empty folder unless told to, and never what is being read or worked in, or a
/// folder with other files.
pub fn check(arguments: &Convert) -> anyhow::Result<()> {
    let output = &arguments.output;
    if ["-", "/dev/stdout"]
        .map(Path::new)
        .contains(&output.as_path())
    {
        bail!(WrongCall(
            "the output cannot be standard output\n  = help: name a file or a folder, or use `tsdl print`"
        ));
    }
    if output.symlink_metadata().is_err() {
        return Ok(());
    }
    let inputs = &arguments.selection.inputs;
    let precious = inputs
        .inputs
        .iter()
        .chain(&inputs.metadata)
        .map(AsRef::as_ref)
        .chain([Path::new(".")]);
    let holds = |path: &Path| {
        fs::canonicalize(output)
            .is_ok_and(|output| fs::canonicalize(path).is_ok_and(|path| path.starts_with(output)))
    };
    let is_empty_folder = fs::read_dir(output).is_ok_and(|mut entries| entries.next().is_none());
    let is_part_of_trace = is_in_trace(output)
        || WalkDir::new(output)
            .into_iter()
            .flatten()
            .any(|entry| entry.file_name() == "metadata");
    let foreign_file = manifest::find_foreign_file(output)
        .with_context(|| format!("cannot tell what {} holds", output.display()))?;
    if precious.into_iter().any(holds) || is_part_of_trace && is_below_input(arguments) {
        bail!(
            "{} holds an input or the working folder\n  = help: name another output",
            output.display()
        );
    } else if output.is_dir()
        && !is_empty_folder
        && matches!(arguments.to, Target::Cpel | Target::Perfetto)
    {
        bail!(
            "{} is a folder, and this format is one file\n  = help: name a file",
            output.display()
        );
    } else if !output.is_dir() && !output.is_file() && !output.is_symlink() {
        bail!(
            "{} is no file or folder\n  = help: name another output",
            output.display()
        );
    } else if is_trace_file(output) {
        bail!(
            "{} is part of a trace\n  = help: name another output",
            output.display()
        );
    } else if let Some(file) = foreign_file {
        bail!(
            "{} holds {}, which no conversion is known to have written\n  = help: name a new folder, such as {}",
            output.display(),
            file.display(),
            output.join("converted").display()
        );
    } else if !arguments.force && !is_empty_folder {
        bail!(
            "{} exists\n  = help: name another output, or replace it with `--force`",
            output.display()
        );
    }
    Ok(())
}
