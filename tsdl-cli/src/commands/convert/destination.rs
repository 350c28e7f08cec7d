//! What `tsdl convert` may replace.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use walkdir::WalkDir;

use super::manifest;
use crate::args::{Convert, Target};
use crate::console::WrongCall;
use crate::input::is_beside_metadata;
use crate::protected;

/// Whether the output lies in a folder that is read.
pub fn is_below_input(arguments: &Convert) -> bool {
    let Ok(output) = fs::canonicalize(&arguments.output) else {
        return false;
    };
    let inputs = &arguments.selection.inputs.inputs;
    inputs
        .iter()
        .filter_map(|input| fs::canonicalize(input).ok())
        .any(|mut input| {
            // A file of a trace stands for its folder: its metadata, or its streams, are read too.
            if is_in_trace(&input) {
                input.pop();
            }
            output.starts_with(input)
        })
}

/// Whether `path` is a file beside metadata, or the metadata itself.
pub fn is_in_trace(path: &Path) -> bool {
    path.is_file() && is_beside_metadata(path)
}

/// Refuses an output that may not be replaced. `opened_files` are the files of the trace, once it is open.
///
/// An empty folder is always replaced. `--force` also allows a file, or a folder that holds only what a conversion
/// wrote. Nothing allows an input, the working folder or a file of a trace.
pub fn check(arguments: &Convert, opened_files: &[PathBuf]) -> anyhow::Result<()> {
    let output = arguments.output.as_path();
    if output == Path::new("-") || output == Path::new("/dev/stdout") {
        bail!(WrongCall::new(
            "the output cannot be standard output\n  = help: name a file or a folder, or use `tsdl print`"
        ));
    }
    if output.symlink_metadata().is_err() {
        return Ok(());
    }

    check_unread(arguments, opened_files)?;
    let name = output.display();
    let is_empty_folder = fs::read_dir(output).is_ok_and(|mut entries| entries.next().is_none());
    if is_empty_folder {
        return Ok(());
    }
    if output.is_dir() && matches!(arguments.to, Target::Cpel | Target::Perfetto) {
        bail!("{name} is a folder, and this format is one file\n  = help: name a file");
    }
    if !output.is_dir() && !output.is_file() && !output.is_symlink() {
        bail!("{name} is no file or folder\n  = help: name another output");
    }
    if protected::is_trace_file(output) {
        bail!("{name} is part of a trace\n  = help: name another output");
    }
    let foreign_file = manifest::find_foreign_file(output)
        .with_context(|| format!("cannot tell what {name} holds"))?;
    if let Some(file) = foreign_file {
        bail!(
            "{name} holds {}, which no conversion is known to have written\n  = help: name a new folder, such as {}",
            file.display(),
            output.join("converted").display()
        );
    }
    if !arguments.force {
        bail!("{name} exists\n  = help: name another output, or replace it with `--force`");
    }
    Ok(())
}

/// Refuses an output that holds something that is read. That is all that opening the trace can add to a [`check`].
pub fn check_unread(arguments: &Convert, opened_files: &[PathBuf]) -> anyhow::Result<()> {
    let output = &arguments.output;
    if output.symlink_metadata().is_ok() && is_in_use(arguments, opened_files) {
        let name = output.display();
        bail!("{name} holds an input or the working folder\n  = help: name another output");
    }
    Ok(())
}

/// Whether the output holds something that is read, or the working folder.
fn is_in_use(arguments: &Convert, opened_files: &[PathBuf]) -> bool {
    let output = &arguments.output;
    let named = &arguments.selection.inputs;
    let mut read = named
        .inputs
        .iter()
        .chain(&named.metadata)
        .chain(opened_files);
    if read.any(|input| protected::holds(output, input)) || protected::holds(output, Path::new("."))
    {
        return true;
    }
    is_below_input(arguments) && (is_in_trace(output) || holds_metadata(output))
}

fn holds_metadata(folder: &Path) -> bool {
    let mut entries = WalkDir::new(folder).into_iter().flatten();
    entries.any(|entry| entry.file_name() == "metadata")
}
