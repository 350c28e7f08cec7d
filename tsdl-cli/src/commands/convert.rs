//! `tsdl convert`

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use tsdl_trace::Rounding;

use crate::args::{Convert, Target};
use crate::console::{Console, WrongCall};
use crate::export::{self, Export};
use crate::{cpel, input, reading};

pub fn run(arguments: &Convert, console: &Console) -> anyhow::Result<()> {
    let output = &arguments.output;
    check_output(arguments)?;
    let trace = input::open_selection(&arguments.selection, Rounding::Exact, console)?;
    reading::catch_interrupt();
    // The output is made in a hidden folder beside its place, and only gets its name once it is whole.
    let parent = output.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let staging =
        fs::create_dir_all(parent).and_then(|()| tempfile::Builder::new().prefix(".tsdl-").tempdir_in(parent));
    let staging = staging.with_context(|| format!("cannot write in {}", parent.display()))?;
    let staged = staging.path().join("new");
    let write = || {
        let mut export: Box<dyn Export> = match arguments.to {
            Target::Ctf => Box::new(export::Ctf::new(&trace, &staged, console)?),
            Target::Cpel => Box::new(cpel::Exporter::new(&trace, &staged, arguments.byte_order)?),
            Target::Csv => Box::new(export::Tables::<export::Csv>::new(&trace, &staged)?),
            Target::Parquet => Box::new(export::Tables::<export::Parquet>::new(&trace, &staged)?),
            Target::Perfetto => Box::new(export::Perfetto::new(&trace, &staged)?),
        };
        export.run(trace.messages(), console)
    };
    reading::with_progress(&trace, console, write).with_context(|| format!("cannot write {}", output.display()))?;
    // Ctrl-C is how a live input ends, but it cancels the conversion of a recorded one.
    if reading::is_interrupted() && trace.size().is_some() {
        bail!("interrupted: {} was not written", output.display());
    }
    check_output(arguments)?;
    let old = staging.path().join("old");
    let had_old = output.symlink_metadata().is_ok();
    let moved = if had_old { fs::rename(output, &old) } else { Ok(()) }
        .and_then(|()| fs::rename(&staged, output).inspect_err(|_| _ = fs::rename(&old, output)));
    moved.with_context(|| format!("cannot write {}", output.display()))?;
    if is_below_input(arguments) && (arguments.to == Target::Ctf || is_in_trace(output)) {
        console.warning(format_args!("{} lies within the input, and will be read as part of it", output.display()));
    }
    Ok(())
}

/// Whether the output lies in a folder that is read.
fn is_below_input(arguments: &Convert) -> bool {
    let mut inputs = arguments.selection.inputs.inputs.iter().filter_map(|input| fs::canonicalize(input).ok());
    // A file of a trace stands for its folder: its metadata, or its streams, are read too.
    let folder = |input: PathBuf| {
        if is_in_trace(&input) { input.with_file_name("") } else { input }
    };
    fs::canonicalize(&arguments.output).is_ok_and(|output| inputs.any(|input| output.starts_with(folder(input))))
}

/// Whether `path` is a file beside metadata, or that itself.
fn is_in_trace(path: &Path) -> bool {
    path.is_file() && path.with_file_name("metadata").is_file()
}

fn has_trace(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| {
        entry.file_name() == "metadata" || entry.file_type().is_ok_and(|kind| kind.is_dir()) && has_trace(&entry.path())
    })
}

/// Refuses to replace anything but an empty folder unless told to, and never what is being read or worked in.
fn check_output(arguments: &Convert) -> anyhow::Result<()> {
    let output = &arguments.output;
    if output == Path::new("-") {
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
    let is_part_of_trace = is_in_trace(output) || has_trace(output);
    if precious.into_iter().any(holds) || is_part_of_trace && is_below_input(arguments) {
        bail!("{} holds an input or the working folder\n  = help: name another output", output.display());
    } else if output.is_dir() && !is_empty_folder && matches!(arguments.to, Target::Cpel | Target::Perfetto) {
        bail!("{} is a folder, and this format is one file\n  = help: name a file", output.display());
    } else if !output.is_dir() && !output.is_file() && !output.is_symlink() {
        bail!("{} is no file or folder\n  = help: name another output", output.display());
    } else if !arguments.force && !is_empty_folder {
        bail!("{} exists\n  = help: name another output, or replace it with `--force`", output.display());
    }
    Ok(())
}
