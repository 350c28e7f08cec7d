//! The events of a trace counted by class and by stream, with their span of time and their losses.
//!
//! ```
//! use tsdl_formats::stats::{Statistics, TimeZone};
//! use tsdl_formats::{Notice, import};
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\na-1 [000] 2.5: tick: load=4\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| eprintln!("{notice}");
//!
//! let statistics = Statistics::collect(&trace, &observer);
//! assert_eq!(statistics.event_count(), 2);
//! assert!(statistics.report(&TimeZone::UTC, false).contains("Span    1.000000000 s"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod summary;
mod tables;
mod tally;

use std::collections::BTreeMap;

pub use jiff::tz::TimeZone;
use tsdl_trace::Trace;

pub(crate) use self::tables::align;
use self::tally::{StreamTally, Tally};
use crate::each_stream;
use crate::observer::{Observer, report_unfinished};

/// What one pass over a trace has counted.
pub struct Statistics<'t> {
    trace: &'t Trace,
    /// The number of events of each name.
    counts_by_name: BTreeMap<String, u64>,
    streams: Vec<StreamTally>,
}

impl<'t> Statistics<'t> {
    /// Reads all of `trace`, on several threads if it is large. Losses are counted, and do not go to the `observer`.
    pub fn collect(trace: &'t Trace, observer: &(dyn Observer + Sync)) -> Self {
        let mut counts_by_name = BTreeMap::new();
        let mut streams = Vec::new();
        for tally in each_stream::fold(trace, observer, Tally::add) {
            for class in tally.classes.into_values() {
                *counts_by_name.entry(class.name).or_default() += class.events;
            }
            streams.extend(tally.streams.into_values());
        }
        report_unfinished(trace, observer);
        streams.sort_by_key(|StreamTally { stream, .. }| {
            (
                stream.trace().index(),
                stream.class().id,
                stream.id(),
                stream.index(),
            )
        });
        Self {
            trace,
            counts_by_name,
            streams,
        }
    }

    /// The number of events that were read.
    pub fn event_count(&self) -> u64 {
        self.counts_by_name.values().sum()
    }

    /// A summary with its dates in `zone`, a table of event names and a table of streams.
    ///
    /// If the input `is_damaged`, the summary says that what the errors name is lost too.
    pub fn report(&self, zone: &TimeZone, is_damaged: bool) -> String {
        let parts = [
            summary::describe(self, zone, is_damaged),
            tables::event_names(self),
            tables::streams(self),
        ];
        parts.join("\n")
    }
}
