//! Whether events may be missing between two that would make a span.
//!
//! If an end and the next begin are both lost, the events that remain look like one long span.

use tsdl_trace::Event;

use crate::dense_map::DenseMap;
use crate::threads::{CpuIndex, Gap, Step, ThreadIndex};

/// Where a span began, and how many gaps had come before.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    gap_count: u64,
    trace: usize,
    stream: usize,
    cpu: CpuIndex,
    pub thread: Option<ThreadIndex>,
}

/// The last gap of each place. Gaps are numbered from 1, so a gap costs the same however many spans are open.
#[derive(Default)]
pub struct Doubts {
    gap_count: u64,
    anywhere: u64,
    traces: DenseMap<u64>,
    streams: DenseMap<u64>,
    threads: DenseMap<u64>,
}

impl Doubts {
    pub fn add_gap(&mut self, gap: Gap) {
        self.gap_count += 1;
        let last_gap = match gap {
            Gap::Stream {
                stream,
                is_of_one_thread: true,
                ..
            } => self.streams.get(stream, || 0),
            Gap::Stream { trace, .. } => self.traces.get(trace, || 0),
            Gap::Anywhere | Gap::OtherClock => &mut self.anywhere,
        };
        *last_gap = self.gap_count;
    }

    /// Notes that some events of `thread` are missing, or have been taken for another's.
    pub fn add_gap_of(&mut self, thread: ThreadIndex) {
        self.gap_count += 1;
        *self.threads.get(thread.0, || 0) = self.gap_count;
    }

    /// The origin of a span of `thread` that begins with `event`.
    #[inline]
    pub fn origin(&self, event: &Event, step: &Step, thread: Option<ThreadIndex>) -> Origin {
        Origin {
            gap_count: self.gap_count,
            trace: event.trace().index(),
            stream: event.stream().index(),
            cpu: step.cpu,
            thread,
        }
    }

    /// Whether events may be missing between `origin` and the event of `step`.
    #[inline]
    pub fn is_in_doubt(&mut self, origin: Origin, step: &Step) -> bool {
        // What has moved between CPUs may have passed through one that is losing events.
        (step.is_during_loss && step.cpu != origin.cpu) || self.has_gap_since(origin)
    }

    #[inline]
    pub fn has_gap_since(&mut self, origin: Origin) -> bool {
        if origin.gap_count == self.gap_count {
            return false;
        }
        let last_gaps = [
            Some(self.anywhere),
            *self.traces.slot(origin.trace),
            *self.streams.slot(origin.stream),
            origin
                .thread
                .and_then(|thread| *self.threads.slot(thread.0)),
        ];
        last_gaps
            .into_iter()
            .flatten()
            .any(|gap| gap > origin.gap_count)
    }
}
