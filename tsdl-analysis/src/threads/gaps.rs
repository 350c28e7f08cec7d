//! The places at which events may be missing.
//!
//! A packet only counts the events that were discarded since the packet before it. A tracer discards while it has no
//! room, so they are missing before the packet's first event, as with barectf, or after its last, as with LTTng.

use tsdl_trace::{Error, ErrorKind, Event, Lost, Message, Stream};

use super::roles::has_thread_per_packet;
use crate::dense_map::DenseMap;
use crate::tracer::Tracer;

/// A place at which events may be missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gap {
    /// A stream lacks events.
    Stream {
        /// The index of its trace.
        trace: usize,
        /// Its own index.
        stream: usize,
        /// Whether it has the events of one thread, so that no other thread has lost any.
        is_of_one_thread: bool,
    },
    /// Any stream may lack events.
    Anywhere,
    /// The next events are on an unrelated clock, so nothing carries over to them.
    OtherClock,
}

impl Gap {
    fn in_stream(stream: &Stream) -> Self {
        let mut classes = stream.trace().classes();
        let class = classes.find(|class| class.stream_class().id == stream.class().id);
        Self::Stream {
            trace: stream.trace().index(),
            stream: stream.index(),
            is_of_one_thread: class.is_some_and(has_thread_per_packet),
        }
    }
}

/// How far a stream is with a loss that it has reported.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Whole packets are missing, up to the next that begins.
    LacksPackets,
    /// Events may be missing until the stream's next event or the end of its packet.
    Silent,
    /// The events of the packet that reported the loss are coming.
    Sounding,
}

#[derive(Default)]
pub struct Gaps {
    /// By the index of the stream.
    phases: DenseMap<Phase>,
    has_begun: DenseMap<()>,
    /// How many streams have a phase.
    lossy_streams: usize,
    /// By the index of the trace: how many of its streams may be lacking events at this moment.
    silent_streams: DenseMap<usize>,
}

impl Gaps {
    /// Whether any stream is amid a loss.
    #[inline]
    pub fn has_lossy_streams(&self) -> bool {
        self.lossy_streams > 0
    }

    /// The gap that follows `event`, if any.
    #[inline]
    pub fn after_event(&mut self, event: &Event) -> Option<Gap> {
        if !self.has_lossy_streams() {
            return None;
        }
        let stream = event.stream();
        (*self.phases.slot(stream.index()))?;
        if event.is_last_in_packet() {
            self.set_phase(stream, Some(Phase::Silent));
            return Some(Gap::in_stream(stream));
        }
        self.set_phase(stream, Some(Phase::Sounding));
        None
    }

    /// The gap that `message` stands for, if any.
    pub fn at_message(&mut self, message: Result<&Message, &Error>) -> Option<Gap> {
        match message {
            Ok(Message::Loss(loss)) => {
                let had_phase = self.phases.slot(loss.stream.index()).is_some();
                if loss.kind == Lost::Events {
                    self.set_phase(&loss.stream, Some(Phase::Silent));
                } else if !had_phase {
                    self.set_phase(&loss.stream, Some(Phase::LacksPackets));
                }
                Some(Gap::in_stream(&loss.stream))
            }
            Ok(Message::PacketBegin(packet, _)) => self.begin_packet(packet.stream()),
            Ok(Message::PacketEnd(packet, _)) => self.end_loss(packet.stream()),
            Ok(Message::StreamEnd(stream)) => self.end_loss(stream),
            Ok(Message::OtherClock) => Some(Gap::OtherClock),
            Ok(_) => None,
            Err(error) => matches!(error.kind(), ErrorKind::Damage(..) | ErrorKind::Io(..))
                .then_some(Gap::Anywhere),
        }
    }

    /// Whether a stream of the trace with this index may be lacking events at this moment.
    #[inline]
    pub fn is_losing(&mut self, trace: usize) -> bool {
        self.has_lossy_streams() && *self.silent_streams.get(trace, || 0) > 0
    }

    fn begin_packet(&mut self, stream: &Stream) -> Option<Gap> {
        let is_first = self.has_begun.slot(stream.index()).replace(()).is_none();
        if *self.phases.slot(stream.index()) == Some(Phase::LacksPackets) {
            return self.end_loss(stream);
        }
        // In a snapshot, each CPU's stream starts where its ring does. What the CPU did before is missing.
        let is_kernel = Tracer::of(stream.trace()) == Tracer::LttngKernel;
        (is_first && is_kernel).then(|| Gap::in_stream(stream))
    }

    fn end_loss(&mut self, stream: &Stream) -> Option<Gap> {
        (*self.phases.slot(stream.index()))?;
        self.set_phase(stream, None);
        Some(Gap::in_stream(stream))
    }

    fn set_phase(&mut self, stream: &Stream, phase: Option<Phase>) {
        let before = std::mem::replace(self.phases.slot(stream.index()), phase);
        self.lossy_streams += usize::from(phase.is_some());
        self.lossy_streams -= usize::from(before.is_some());

        let is_silent = |phase| matches!(phase, Some(Phase::Silent | Phase::LacksPackets));
        let silent_streams = self.silent_streams.get(stream.trace().index(), || 0);
        *silent_streams += usize::from(is_silent(phase));
        *silent_streams -= usize::from(is_silent(before));
    }
}
