//! Everything that happens in a trace, events included.

use std::sync::Arc;

use tsdl_metadata::model::ClockClass;

use crate::classes::info::TraceInfo;
use crate::events::event::Event;
use crate::events::packet::{Packet, Stream};
use crate::report::warning::Warning;

/// A step in the course of a trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Message {
    /// An event.
    Event(Event),
    /// A stream begins.
    StreamBegin(Stream),
    /// A stream ends.
    StreamEnd(Stream),
    /// A packet begins, no later than its first event.
    PacketBegin(Packet, Option<Box<Moment>>),
    /// A packet ends, no earlier than its last event.
    PacketEnd(Packet, Option<Box<Moment>>),
    /// The tracer discarded events or packets.
    Loss(Box<Loss>),
    /// A live stream has no events up to a certain time.
    Inactivity(Box<Inactivity>),
    /// The messages that follow are on a clock that is unrelated to that of the earlier ones.
    OtherClock,
    /// Something looks wrong.
    Warning(Box<Warning>),
}

/// A reading of a clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Moment {
    /// The index of the clock in its trace's metadata.
    pub clock: usize,
    /// The value of the clock.
    pub cycles: u64,
    /// Nanoseconds from the clock's origin.
    pub time: i128,
}

impl Moment {
    #[inline(always)]
    pub(crate) fn new(trace: &TraceInfo, clock: usize, cycles: u64) -> Self {
        Self {
            clock,
            cycles,
            time: trace.nanoseconds(clock, cycles),
        }
    }
}

/// Events or packets that the tracer discarded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loss {
    /// Whether events or packets were discarded.
    pub kind: Lost,
    /// The stream that they were meant for.
    pub stream: Stream,
    /// How many were discarded. It is unknown if the counter may have started in earlier packets, which are not there.
    pub count: Option<u64>,
    /// The times between which they were discarded, if packets have times.
    pub range: Option<[Moment; 2]>,
    /// Whether the first packet of the stream reports the loss.
    pub is_in_first_packet: bool,
}

/// What a [`Loss`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lost {
    /// Events.
    Events,
    /// Whole packets.
    Packets,
}

/// A live stream's promise that it has no event before a certain time.
#[derive(Clone, Debug)]
pub struct Inactivity {
    pub(crate) trace: Arc<TraceInfo>,
    /// The time before which the stream has no more events.
    pub until: Moment,
}

impl Inactivity {
    /// The trace that the stream belongs to.
    pub fn trace(&self) -> &TraceInfo {
        &self.trace
    }

    /// The clock that tells the time.
    pub fn clock(&self) -> &ClockClass {
        &self.trace.metadata().clocks[self.until.clock]
    }
}

impl From<Warning> for Message {
    fn from(warning: Warning) -> Self {
        Self::Warning(Box::new(warning))
    }
}
