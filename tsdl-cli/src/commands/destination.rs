//! What `tsdl convert` may replace.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::bail;
use walkdir::{DirEntry, WalkDir};

use crate::args::{Convert, Target};
use crate::console::WrongCall;
use crate::input;

/// Whether the output lies in a folder that is read.
pub fn is_below_input(arguments: &Convert) -> bool {
    let mut inputs = arguments.selection.inputs.inputs.iter().filter_map(|input| fs::canonicalize(input).ok());
    // A file of a trace stands for its folder: its metadata, or its streams, are read too.
    let folder = |input: PathBuf| {
        if is_in_trace(&input) { input.with_file_name("") } else { input }
    };
    fs::canonicalize(&arguments.output).is_ok_and(|output| inputs.any(|input| output.starts_with(folder(input))))
}

/// Whether `path` is a file beside metadata, or that itself.
pub fn is_in_trace(path: &Path) -> bool {
    path.is_file() && path.with_file_name("metadata").is_file()
}

fn files_below(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).follow_root_links(false).min_depth(1).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).map(DirEntry::into_path)
}

/// Whether a file is of a kind that a conversion puts in a folder.
fn is_converted(file: &Path) -> bool {
    let starts: [&[u8]; 4] = [b"/* CTF", &tsdl_runtime::MAGIC.to_le_bytes(), b"time_ns,trace,stream", b"PAR1"];
    let is_table = file.extension().is_some_and(|kind| file.with_file_name("losses").with_extension(kind).is_file());
    let is_known = |bytes: Vec<u8>| bytes.is_empty() || starts.iter().any(|start| bytes.starts_with(start));
    (is_in_trace(file) || is_table && file.is_file()) && input::sample(file).is_ok_and(is_known)
}

/// Refuses to replace anything but an empty folder unless told to, and never what is being read or worked in, or a
/// folder with other files.
pub fn check(arguments: &Convert) -> anyhow::Result<()> {
    let output = &arguments.output;
    if ["-", "/dev/stdout"].map(Path::new).contains(&output.as_path()) {
        bail!(WrongCall(
            "the output cannot be standard output\n  = help: name a file or a folder, or use `tsdl print`"
        ));
    }
    if output.symlink_metadata().is_err() {
        return Ok(());
    }
    let inputs = &arguments.selection.inputs;
    let precious = inputs.inputs.iter().chain(&inputs.metadata).map(AsRef::as_ref).chain([Path::new(".")]);
    let holds = |path: &Path| {
        fs::canonicalize(output).is_ok_and(|output| fs::canonicalize(path).is_ok_and(|path| path.starts_with(output)))
    };
    let is_empty_folder = fs::read_dir(output).is_ok_and(|mut entries| entries.next().is_none());
    let is_part_of_trace = is_in_trace(output) || files_below(output).any(|file| file.ends_with("metadata"));
    if precious.into_iter().any(holds) || is_part_of_trace && is_below_input(arguments) {
        bail!("{} holds an input or the working folder\n  = help: name another output", output.display());
    } else if output.is_dir() && !is_empty_folder && matches!(arguments.to, Target::Cpel | Target::Perfetto) {
        bail!("{} is a folder, and this format is one file\n  = help: name a file", output.display());
    } else if !output.is_dir() && !output.is_file() && !output.is_symlink() {
        bail!("{} is no file or folder\n  = help: name another output", output.display());
    } else if let Some(file) = files_below(output).find(|file| !is_converted(file)) {
        bail!(
            "{} holds {}, which no conversion wrote\n  = help: name a new folder, such as {}",
            output.display(),
            file.display(),
            output.join("converted").display()
        );
    } else if !arguments.force && !is_empty_folder {
        bail!("{} exists\n  = help: name another output, or replace it with `--force`", output.display());
    }
    Ok(())
}
