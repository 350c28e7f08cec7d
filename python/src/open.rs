//! `tsdl.open`, whose arguments are the program's options.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use tsdl_formats::TextArrays;
use tsdl_formats::open::Request;
use tsdl_trace::model::ByteOrder;

use crate::arguments::{OffsetArgument, OneOrMany, TimeArgument, chosen, values};
use crate::errors::{open_error, value_error};
use crate::source::Source;
use crate::trace::Trace;
use crate::worker::{Policy, Worker};

/// Opens one or more inputs as one trace, with all events in time order.
///
/// An input is a folder with CTF traces at any depth, a CPEL log, ftrace text, "-" for standard input, or the URL of a
/// live session. The options are those of the `tsdl` program. One that takes a value may also take several.
///
/// - events, exclude: Patterns such as "sched_*" for the names of the events to read, and to leave out.
/// - filter: An LTTng filter expression, such as 'ret < 0 && $ctx.procname == "post*"'.
/// - pid, tid: The processes or threads whose events to read.
/// - begin, end: The first and the last time to read, as nanoseconds or as text such as "12:30:01.5" or "+10ms".
/// - clock_gmt: Whether a time of day is in UTC, and not in the local zone.
/// - stream_intersection: Whether to read only the time that all streams of a trace cover.
/// - clock: The name of the clock to give times on.
/// - clock_offset_ns: Nanoseconds to add to all times, or a dict with an amount for each input.
/// - clock_force_correlate: Whether to take all clocks to count from the same origin.
/// - clock_period_ns: The time after which the counter behind the timestamps returns to 0, if its field is not full then.
/// - byte_order: "le" or "be", in place of what the metadata says.
/// - metadata: Metadata files. With them, each input is one stream.
/// - follow: Whether to wait for more at the end of each file.
/// - from_start: Whether to read a live session from its beginning, and not from now.
/// - ignore_uuid: Whether to read packets whose UUID is not that of the metadata.
/// - resync: Whether to guess where a stream goes on after damage.
/// - debug_info: Whether Event.debug_info tells the binary, function and source line of user-space events.
/// - debug_info_dir, debug_info_target_prefix: A folder with debug files, and one that stands for the traced root.
/// - debug_info_full_path: Whether binaries and sources are named with their folders.
/// - raw_text: Whether an array of characters keeps what follows its first NUL.
/// - errors: With "raise", damage ends reading with a DamageError. With "warn", it is a warning and reading goes on.
///   The default is "raise", or "warn" with resync.
#[pyfunction]
#[pyo3(signature = (
    *inputs, events=None, exclude=None, filter=None, pid=None, tid=None, begin=None, end=None, clock_gmt=false,
    stream_intersection=false, clock=None, clock_offset_ns=None, clock_force_correlate=false, clock_period_ns=None,
    byte_order=None, metadata=None, follow=false, from_start=false, ignore_uuid=false, resync=false, debug_info=false,
    debug_info_dir=None, debug_info_target_prefix=None, debug_info_full_path=false, raw_text=false, errors=None,
))]
#[expect(
    clippy::too_many_arguments,
    reason = "they are Python's keyword arguments"
)]
pub fn open(
    py: Python<'_>,
    inputs: Vec<OneOrMany<PathBuf>>,
    events: Option<OneOrMany<String>>,
    exclude: Option<OneOrMany<String>>,
    filter: Option<OneOrMany<String>>,
    pid: Option<OneOrMany<i64>>,
    tid: Option<OneOrMany<i64>>,
    begin: Option<TimeArgument>,
    end: Option<TimeArgument>,
    clock_gmt: bool,
    stream_intersection: bool,
    clock: Option<String>,
    clock_offset_ns: Option<OffsetArgument>,
    clock_force_correlate: bool,
    clock_period_ns: Option<NonZero<u64>>,
    byte_order: Option<&str>,
    metadata: Option<OneOrMany<PathBuf>>,
    follow: bool,
    from_start: bool,
    ignore_uuid: bool,
    resync: bool,
    debug_info: bool,
    debug_info_dir: Option<PathBuf>,
    debug_info_target_prefix: Option<PathBuf>,
    debug_info_full_path: bool,
    raw_text: bool,
    errors: Option<&str>,
) -> PyResult<Trace> {
    // A worker and the thread that takes its results keep two cores busy.
    let has_core_to_spare = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 2);
    let mut options = tsdl_trace::Trace::options()
        .read_ahead(has_core_to_spare)
        .events(chosen("events", events)?)
        .exclude(values(exclude))
        .force_correlate(clock_force_correlate)
        .follow(follow)
        .from_start(from_start)
        .ignore_uuid(ignore_uuid)
        .resync(resync)
        .debug_info(debug_info);
    for expression in values(filter) {
        options = options.filter(expression);
    }
    if let Some(name) = clock {
        options = options.clock(name);
    }
    if let Some(period) = clock_period_ns {
        options = options.clock_period(Duration::from_nanos(period.get()));
    }
    options = match byte_order {
        None => options,
        Some("le") => options.byte_order(ByteOrder::Little),
        Some("be") => options.byte_order(ByteOrder::Big),
        Some(other) => {
            return Err(value_error(format!(
                "`byte_order` is \"le\" or \"be\", not {other:?}"
            )));
        }
    };
    if let Some(folder) = debug_info_dir {
        options = options.debug_info_dir(folder);
    }
    if let Some(folder) = debug_info_target_prefix {
        options = options.debug_info_target_prefix(folder);
    }
    if debug_info_full_path {
        options = options.debug_info_full_path();
    }

    let mut request = Request::new(inputs.into_iter().flat_map(|OneOrMany(paths)| paths));
    request.options = options;
    request.metadata = values(metadata);
    request.pids = chosen("pid", pid)?;
    request.tids = chosen("tid", tid)?;
    request.begin = begin.map(TimeArgument::parse).transpose()?;
    request.end = end.map(TimeArgument::parse).transpose()?;
    request.is_utc = clock_gmt;
    request.stream_intersection = stream_intersection;
    request.clock_offsets = clock_offset_ns.map_or_else(Vec::new, OffsetArgument::into_offsets);

    let stops_at_damage = match errors {
        None => !resync,
        Some("raise") => true,
        Some("warn") => false,
        Some(other) => {
            return Err(value_error(format!(
                "`errors` is \"raise\" or \"warn\", not {other:?}"
            )));
        }
    };
    let policy = Policy {
        stops_at_damage,
        warns_of_losses: true,
    };
    let trace = Worker::run(py, policy, move |outbox| {
        request.open(outbox).map_err(open_error)
    })?;
    Ok(Trace::new(Arc::new(Source {
        trace,
        policy,
        text_arrays: if raw_text {
            TextArrays::Raw
        } else {
            TextArrays::EndAtNul
        },
        has_been_read: false.into(),
    })))
}
