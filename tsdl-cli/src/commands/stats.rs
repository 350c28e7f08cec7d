//! `tsdl stats`, which counts what a trace holds.

use std::io::{self, Write};

use tsdl_formats::stats::Statistics;
use tsdl_trace::Rounding;

use crate::args::Selection;
use crate::console::Console;
use crate::{input, interrupt, progress};

pub fn run(selection: &Selection, console: &Console) -> anyhow::Result<()> {
    selection.symbols.refuse_for("`stats`")?;
    let trace = input::open_selection(selection, Rounding::Exact, console)?;
    interrupt::catch_if_live(&trace);
    let statistics = progress::with_bar(&trace, console, || Statistics::collect(&trace, console));
    let zone = selection.zone();
    let report = statistics.report(&zone, console.has_errors());
    io::stdout().write_all(report.as_bytes())?;
    if statistics.event_count() == 0 {
        input::explain_silence(selection, trace, console)?;
    }
    Ok(())
}
