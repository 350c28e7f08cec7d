//! The spans of a trace: one by one, as JSON, or as a report.
//!
//! ```
//! use tsdl_analysis::SpanOptions;
//! use tsdl_formats::{Notice, import, spans};
//!
//! let log = b"a-1 [000] 1.0: job_begin: job=7\nb-2 [001] 1.5: job_end: job=7\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//!
//! let mut durations = Vec::new();
//! spans::each(&trace, &SpanOptions::default(), &|notice: Notice| eprintln!("{notice}"), |span| {
//!     durations.push(span.duration);
//!     std::io::Result::Ok(())
//! })?;
//! assert_eq!(durations, [Some(500_000_000)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "json")]
mod json;
mod longest;
#[cfg(feature = "stats")]
mod report;

use tsdl_analysis::spans::{Change, Spans};
use tsdl_analysis::{Span, SpanOptions};
use tsdl_metadata::Report;
use tsdl_trace::{ErrorKind, Message, Trace};

#[cfg(feature = "json")]
pub use self::json::JsonLines;
pub use self::longest::Longest;
#[cfg(feature = "stats")]
pub use self::report::{ByName, list};
use crate::error::Error;
pub use crate::observer::each_of_all;
use crate::observer::{Notice, Observer, report_unfinished};

/// Passes each span of `trace` to `handle`, in the order in which they end. Those that never end may come last.
///
/// # Errors
/// If `options` ask for what the trace does not have, if a span's events have no time, or the first that `handle` gives.
pub fn each<E: Into<anyhow::Error>>(
    trace: &Trace,
    options: &SpanOptions,
    observer: &dyn Observer,
    mut handle: impl FnMut(&Span) -> Result<(), E>,
) -> Result<(), Error> {
    let mut pass_on = |spans: &mut Spans, has_time: bool| -> anyhow::Result<()> {
        for change in spans.take_changes().0 {
            match change {
                _ if !has_time => return Err(lacks_clock().into()),
                Change::Over { span, .. } => handle(&span).map_err(Into::into)?,
                Change::Begun(_) | Change::Annotated(_) | Change::Dropped(_) => {}
            }
        }
        Ok(())
    };
    let mut spans = Spans::new(trace, options).map_err(|error| Error(error.into()))?;
    let read = each_of_all(trace, spans.messages(), observer, |message| {
        if let Ok(Message::Event(event)) = message {
            spans.follow_event(event, event.time().unwrap_or_default());
            if spans.has_changes() {
                pass_on(&mut spans, event.time().is_some())?;
            }
            return Ok(());
        }
        spans.follow_message(message);
        pass_on(&mut spans, true)
    });
    read.map_err(Error)?;
    spans.finish();
    pass_on(&mut spans, true).map_err(Error)?;
    report_omissions(&mut spans, observer);
    report_unfinished(trace, observer);
    Ok(())
}

/// Tells `observer` what the spans lack, now that reading has ended.
pub(crate) fn report_omissions(spans: &mut Spans, observer: &dyn Observer) {
    if spans.threadless_count() > 0 {
        observer.notice(Notice::SpansWithoutThread(spans.threadless_count()));
    }
    report_missing_symbols(spans, observer);
}

pub(crate) fn report_missing_symbols(spans: &mut Spans, observer: &dyn Observer) {
    for warning in spans.take_symbol_warnings() {
        observer.notice(Notice::Suspicion(warning));
    }
}

fn lacks_clock() -> tsdl_trace::Error {
    let report = Report::error(
        "spans need a clock, and these events have no timestamps",
        "`tsdl convert --to perfetto` shows how they nest",
    );
    ErrorKind::Selection(report).into()
}
