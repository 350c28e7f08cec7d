//! Events on a timeline, in Perfetto's own format.
//!
//! ```
//! use tsdl_formats::{Notice, TextArrays, import, perfetto};
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| eprintln!("{notice}");
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//!
//! let summary = perfetto::write(&trace, "trace.pftrace".as_ref(), TextArrays::EndAtNul, &observer)?;
//! assert!(summary.has_events);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod axis;
mod counters;
mod output;
mod painter;
mod scheduler;
mod schema;
mod slices;
mod tracks;
mod wire;

use std::path::Path;

use tsdl_analysis::SpanOptions;
use tsdl_analysis::spans::Spans;
use tsdl_trace::Trace;

use self::output::Output;
use self::painter::Painter;
use crate::error::Error;
use crate::observer::{Observer, Summary, each_of_all, report_unfinished};
use crate::render::TextArrays;

/// Writes `trace` as a timeline in the file `path`.
///
/// # Errors
/// If `path` exists or cannot be written. Part of the output may then be left.
pub fn write(
    trace: &Trace,
    path: &Path,
    text_arrays: TextArrays,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    let paint = || -> anyhow::Result<Summary> {
        let spans = Spans::new(trace, &SpanOptions::default())?;
        let messages = spans.messages();
        let mut painter = Painter::new(trace, spans, Output::create(path)?, text_arrays);
        each_of_all(trace, messages, observer, |message| {
            painter.message(message)
        })?;
        painter.finish(observer)?;
        Ok(Summary {
            has_events: painter.has_events,
        })
    };
    let summary = paint().map_err(Error)?;
    report_unfinished(trace, observer);
    Ok(summary)
}
