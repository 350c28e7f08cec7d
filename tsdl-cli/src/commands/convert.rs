//! `tsdl convert`

use std::fs;
use std::path::Path;

use anyhow::{Context, bail};
use tsdl_trace::Rounding;

use super::destination::{self, is_below_input, is_in_trace};
use crate::args::{Convert, Target};
use crate::console::Console;
use crate::export::{self, Export};
use crate::{cpel, input, reading};

pub fn run(arguments: &Convert, console: &Console) -> anyhow::Result<()> {
    let output = &arguments.output;
    destination::check(arguments)?;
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
    let has_events =
        reading::with_progress(&trace, console, write).with_context(|| format!("cannot write {}", output.display()))?;
    // Ctrl-C is how a live input ends, but it cancels the conversion of a recorded one.
    if reading::is_interrupted() && trace.size().is_some() {
        bail!("interrupted: {} was not written", output.display());
    }
    if !has_events && console.counts().0 > 0 {
        bail!("no event could be read: {} was not written", output.display());
    } else if !has_events {
        input::explain_silence(&arguments.selection, trace, console)?;
    }
    destination::check(arguments)?;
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
