//! A span, and what happens to spans as a trace is read.

use std::sync::Arc;

use tsdl_trace::Thread;

use crate::threads::{CpuIndex, ThreadIndex};

/// The time from an event that begins something to the event that ends it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// What tells it apart from spans of other things. A wakeup has the name of its thread.
    pub name: Arc<str>,
    /// When it begins, in nanoseconds.
    pub start: i128,
    /// How long it takes, in nanoseconds. It is `None` if the trace does not show its end.
    pub duration: Option<u64>,
    /// The thread that begins it or, for a wakeup, that is woken.
    pub thread: Option<Arc<Thread>>,
    /// For a wakeup, the thread that had the CPU on which it happened.
    pub waker: Option<Arc<Thread>>,
}

/// A line of execution, on which spans begin one after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lane {
    /// A thread.
    Thread(ThreadIndex),
    /// A CPU whose thread is not known, or that has no threads.
    Cpu(CpuIndex),
    /// The interrupts of a CPU.
    Interrupts(CpuIndex),
}

/// What tells a span from all others of one reading, and where it began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpanId {
    /// Spans are numbered in the order in which they begin.
    pub serial: u64,
    /// The lane on which it began.
    pub lane: Lane,
}

/// Something that happens to a span.
#[derive(Clone, Debug)]
pub enum Change {
    /// The last event has begun a span.
    Begun(SpanId),
    /// The last event has given an open span more fields.
    Annotated(SpanId),
    /// A span is over. If it has a duration, the last event has ended it.
    Over {
        /// Which span it is.
        id: SpanId,
        /// The span.
        span: Span,
        /// Whether it has ended on another lane, or is of a kind that belongs to none.
        is_async: bool,
    },
    /// A span is over, and the options select neither of its events.
    Dropped(SpanId),
}
