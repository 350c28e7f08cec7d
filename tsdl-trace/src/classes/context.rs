//! What all the traces and streams of one opened input share.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::classes::correlation::Correlation;
use crate::classes::selector::Selector;
use crate::options::{Options, TimeRange};

/// The options of one opened input, and the state that its readers share.
#[derive(Debug)]
pub(crate) struct Context {
    pub options: Options,
    pub selector: Selector,
    pub correlation: Correlation,
    range: Mutex<TimeRange>,
    /// The time that all streams of a trace cover, by the index of the trace. It is empty unless reading is limited to that.
    intersections: Mutex<Vec<TimeRange>>,
    /// Gives each trace its index.
    pub traces: Counter,
    /// Gives each stream its index.
    pub streams: Counter,
    /// Gives each event class its key.
    pub classes: Counter,
    /// About how many bytes all readers have passed.
    pub bytes_read: AtomicU64,
}

impl Context {
    pub fn new(options: Options) -> Arc<Self> {
        Arc::new(Self {
            selector: Selector::new(&options.selection),
            correlation: Correlation::new(&options),
            range: Mutex::new(options.range),
            intersections: Mutex::default(),
            options,
            traces: Counter::default(),
            streams: Counter::default(),
            classes: Counter::default(),
            bytes_read: AtomicU64::new(0),
        })
    }

    /// The times to read. A reader copies them when it is made, so a change affects only later readers.
    pub fn range(&self) -> MutexGuard<'_, TimeRange> {
        self.range.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Limits each trace to the range at its index.
    pub fn set_intersections(&self, ranges: Vec<TimeRange>) {
        *self
            .intersections
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = ranges;
    }

    /// The times to read in the trace with this `index`.
    pub fn range_of_trace(&self, index: usize) -> TimeRange {
        let intersections = self
            .intersections
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let intersection = intersections.get(index).copied().unwrap_or_default();
        self.range().intersection(intersection)
    }
}

/// Hands out consecutive numbers, from 0.
#[derive(Debug, Default)]
pub(crate) struct Counter(AtomicUsize);

impl Counter {
    /// Takes `count` fresh numbers, and gives the first.
    pub fn take(&self, count: usize) -> usize {
        self.0.fetch_add(count, Ordering::Relaxed)
    }
}
