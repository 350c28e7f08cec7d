//! From the command line's inputs and options to an opened trace.

use tsdl_formats::open::Request;
pub use tsdl_formats::open::{is_beside_metadata, is_standard_input, sample, url};
use tsdl_formats::wording::as_seconds;
use tsdl_trace::{Options, Rounding, Trace};

use crate::args::{Inputs, Selection};
use crate::console::Console;
use crate::interrupt;

/// Opens the inputs. What an importer has to say goes to the console.
pub fn open(arguments: &Inputs, options: Options, console: &Console) -> anyhow::Result<Trace> {
    Ok(request(arguments, options).open(console)?)
}

/// Opens the inputs, with the filters.
pub fn open_selection(
    selection: &Selection,
    rounding: Rounding,
    console: &Console,
) -> anyhow::Result<Trace> {
    let options = Trace::options().rounding(rounding);
    Ok(selecting_request(selection, options).open(console)?)
}

fn request(arguments: &Inputs, options: Options) -> Request {
    let mut request = Request::new(&arguments.inputs);
    request.metadata.clone_from(&arguments.metadata);
    request.options = arguments
        .decoding
        .apply(options)
        .follow(arguments.follow)
        .from_start(arguments.from_start)
        .force_correlate(arguments.clock_force_correlate);
    request.clock_offsets = [&arguments.clock_offset[..], &arguments.clock_offset_ns].concat();
    request
}

/// The request for what `selection` selects, which adds to `options`.
pub fn selecting_request(selection: &Selection, options: Options) -> Request {
    let mut options = selection
        .symbols
        .apply(selection.event_names.apply(options));
    for filter in &selection.filter {
        options = options.filter(filter);
    }
    if let Some(clock) = &selection.clock {
        options = options.clock(clock);
    }
    let mut request = request(&selection.inputs, options);
    request.begin = selection.begin();
    request.end = selection.end();
    request.stream_intersection = selection.stream_intersection;
    request.pids.clone_from(&selection.pid);
    request.tids.clone_from(&selection.tid);
    request.is_utc = selection.clock_gmt;
    request
}

/// Warns that a time range, if one was given, has selected no event of a recorded trace.
pub fn explain_silence(
    selection: &Selection,
    trace: Trace,
    console: &Console,
) -> anyhow::Result<()> {
    let has_range = selection.begin().is_some() || selection.end().is_some();
    if !has_range || trace.size().is_none() || interrupt::is_interrupted() {
        return Ok(());
    }
    let whole = trace.between(None, None)?;
    let has_selected_event = whole.events().flatten().next().is_some();
    let first = whole.first_event_times().into_iter().min();
    match first.filter(|_| has_selected_event) {
        Some(first) => console.warning(format_args!(
            "no event lies in the time range\n  = help: the trace starts at {} s, and seconds count from its clock's \
             origin, unless they have a `+`; `tsdl stats` shows its span",
            as_seconds(first)
        )),
        None => console.warning("no event lies in the time range, or outside it"),
    }
    Ok(())
}
