//! `tsdl convert`, which writes a trace in another format.
//!
//! The output is made in a hidden folder beside its place, and only gets its name once it is whole.

mod destination;
mod manifest;
#[cfg(unix)]
mod permissions;

use std::path::Path;
use std::{fs, io, thread};

use anyhow::{Context, bail};
use tempfile::TempDir;
use tsdl_formats::{cpel, csv, ctf, parquet, perfetto};
use tsdl_trace::model::Version;
use tsdl_trace::{Rounding, Trace};

use self::destination::{is_below_input, is_in_trace};
use crate::args::{Convert, Target, text_arrays};
use crate::console::Console;
use crate::{input, interrupt, progress};

pub fn run(arguments: &Convert, console: &Console) -> anyhow::Result<()> {
    let output = &arguments.output;
    let cannot_write = || format!("cannot write {}", output.display());
    let symbols = &arguments.selection.symbols;
    match arguments.to {
        Target::Ctf | Target::Ctf2 => symbols.refuse_for("a conversion to CTF")?,
        Target::Cpel => symbols.refuse_for("a conversion to CPEL")?,
        Target::Csv | Target::Parquet | Target::Perfetto => {}
    }
    // Standard input can be read only once, so what the arguments alone rule out is refused before opening.
    destination::check(arguments, &[])?;
    let options = Trace::options()
        .rounding(Rounding::Exact)
        .read_ahead(has_core_to_spare(arguments.to));
    let trace = input::selecting_request(&arguments.selection, options).open(console)?;
    let opened_files = trace.files().to_vec();
    destination::check_unread(arguments, &opened_files)?;

    interrupt::catch();
    let parent = output
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let staging = create_staging_folder(parent)
        .with_context(|| format!("cannot write in {}", parent.display()))?;
    let staged = staging.path().join("new");
    let has_events = progress::with_bar(&trace, console, || {
        write(arguments, &trace, &staged, console)
    })
    .with_context(cannot_write)?;
    // Ctrl-C is how a live input ends, but it cancels the conversion of a recorded one.
    if interrupt::is_interrupted() && trace.size().is_some() {
        bail!("interrupted: {} was not written", output.display());
    }
    if !has_events && console.has_errors() {
        bail!(
            "no event could be read: {} was not written",
            output.display()
        );
    }
    if staged.is_dir() {
        manifest::write(&staged).with_context(cannot_write)?;
    }
    #[cfg(unix)]
    permissions::restrict(&staged, arguments, &trace).with_context(cannot_write)?;
    if !has_events {
        input::explain_silence(&arguments.selection, trace, console)?;
    }

    // Something may have been put in the output's place in the meantime.
    destination::check(arguments, &opened_files)?;
    replace(output, &staged, &staging.path().join("old")).with_context(cannot_write)?;
    if is_below_input(arguments)
        && (matches!(arguments.to, Target::Ctf | Target::Ctf2) || is_in_trace(output))
    {
        console.warning(format_args!(
            "{} lies within the input, and will be read as part of it",
            output.display()
        ));
    }
    Ok(())
}

/// Whether a thread that reads ahead would get a core while `target` is written.
fn has_core_to_spare(target: Target) -> bool {
    let busy_threads = match target {
        Target::Csv | Target::Parquet => 2,
        Target::Ctf | Target::Ctf2 | Target::Cpel | Target::Perfetto => 1,
    };
    thread::available_parallelism().is_ok_and(|cores| cores.get() > busy_threads)
}

/// Creates a hidden folder in `parent` that only its owner can enter.
fn create_staging_folder(parent: &Path) -> io::Result<TempDir> {
    fs::create_dir_all(parent)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(".tsdl-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.tempdir_in(parent)
}

/// Converts `trace` to `path`, and says whether it had an event.
fn write(
    arguments: &Convert,
    trace: &Trace,
    path: &Path,
    console: &Console,
) -> anyhow::Result<bool> {
    let text_arrays = text_arrays(arguments.raw_text);
    let summary = match arguments.to {
        Target::Ctf => ctf::write(trace, path, text_arrays, console),
        Target::Ctf2 => ctf::write_as(Version::Ctf2, trace, path, text_arrays, console),
        Target::Cpel => cpel::write(trace, path, arguments.cpel_byte_order().into(), console),
        Target::Csv => csv::write(trace, path, text_arrays, console),
        Target::Parquet => parquet::write(trace, path, text_arrays, console),
        Target::Perfetto => perfetto::write(trace, path, text_arrays, console),
    }?;
    Ok(summary.has_events)
}

/// Moves `new` to `output`. What was there goes to `old`, and comes back if that fails.
fn replace(output: &Path, new: &Path, old: &Path) -> io::Result<()> {
    if output.symlink_metadata().is_ok() {
        fs::rename(output, old)?;
    }
    let moved = fs::rename(new, output);
    if moved.is_err() {
        // There may be nothing to bring back. The error to report is that of the move.
        fs::rename(old, output).ok();
    }
    moved
}
