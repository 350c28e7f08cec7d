//! Tables of spans for people: a row for each name, or a row for each span.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use tsdl_analysis::Span;
use tsdl_analysis::spans::Durations;
use tsdl_trace::Thread;

use crate::stats::align;
use crate::wording::{as_seconds, grouped, harmless_name};

/// What stands for a value that the trace does not give.
const UNKNOWN: &str = "-";

/// The durations of spans by their names.
#[derive(Default)]
pub struct ByName(HashMap<Arc<str>, Durations>);

impl ByName {
    /// Adds the duration of `span` to those of its name.
    pub fn add(&mut self, span: &Span) {
        match self.0.get_mut(&span.name) {
            Some(durations) => durations.add(span.duration),
            None => self
                .0
                .entry(Arc::clone(&span.name))
                .or_default()
                .add(span.duration),
        }
    }

    /// A table with a row for each name, with the greatest total first. `heading` is that of the names.
    pub fn report(&self, heading: &str) -> String {
        let mut names: Vec<_> = self.0.iter().collect();
        names.sort_by_key(|&(name, durations)| (Reverse(durations.total()), name));

        let headings = [
            heading,
            "Count",
            "Total",
            "Median",
            "99%",
            "Maximum",
            "Never end",
        ];
        let mut rows = vec![headings.map(str::to_owned)];
        for (name, durations) in names {
            rows.push([
                harmless_name(name),
                grouped(durations.count()),
                shown_duration(durations.longest().map(|_| durations.total())),
                shown_duration(durations.percentile(50).map(u128::from)),
                shown_duration(durations.percentile(99).map(u128::from)),
                shown_duration(durations.longest().map(u128::from)),
                grouped(durations.unfinished_count()),
            ]);
        }
        align(&rows)
    }
}

/// A table with a row for each of `spans`. If they `are_wakeups`, it has their wakers in place of their names.
pub fn list(spans: &[Span], are_wakeups: bool) -> String {
    let headings = if are_wakeups {
        ["Thread", "Latency", "Start", "Waker"]
    } else {
        ["Span", "Duration", "Start", "Thread"]
    };
    let mut rows = vec![headings.map(str::to_owned)];
    for span in spans {
        let thread = shown_thread(span.thread.as_deref());
        let (first, last) = if are_wakeups {
            (thread, shown_thread(span.waker.as_deref()))
        } else {
            (harmless_name(&span.name), thread)
        };
        let duration = shown_duration(span.duration.map(u128::from));
        rows.push([first, duration, as_seconds(span.start), last]);
    }
    align(&rows)
}

fn shown_thread(thread: Option<&Thread>) -> String {
    thread.map_or_else(
        || UNKNOWN.to_owned(),
        |thread| harmless_name(&thread.to_string()),
    )
}

/// Nanoseconds in the largest unit that leaves a whole part.
fn shown_duration(nanoseconds: Option<u128>) -> String {
    let Some(nanoseconds) = nanoseconds else {
        return UNKNOWN.to_owned();
    };
    let (unit, size) = match nanoseconds {
        ..1_000 => return format!("{nanoseconds} ns"),
        1_000..1_000_000 => ("µs", 1e3),
        1_000_000..1_000_000_000 => ("ms", 1e6),
        _ => ("s", 1e9),
    };
    format!("{:.2} {unit}", nanoseconds as f64 / size)
}
