//! Who has a CPU before its first switch, which only that switch tells.
//!
//! It is found by reading the CPU's stream ahead, so no event is held back. Events can be enabled while LTTng records, so
//! it only counts once a switch on another CPU has shown that switches are being recorded.

use tsdl_trace::{Class, Event, Message, Reach, StreamSource};

use super::roles::{Mention, Role};
use crate::dense_map::DenseMap;
use crate::tracer::Tracer;

/// The first switch in a stream.
pub struct FirstSwitch {
    pub event: Event,
    /// The fields of the thread that leaves the CPU.
    pub previous: Mention,
}

pub struct FirstSwitches {
    /// By the index of the stream: those of recorded LTTng kernel traces that have not been read ahead.
    unread: DenseMap<StreamSource>,
    /// By the index of the trace: those that have had a switch.
    switching_traces: DenseMap<()>,
}

impl FirstSwitches {
    pub fn new(recorded: &[StreamSource]) -> Self {
        let mut unread = DenseMap::default();
        for source in recorded {
            let stream = source.stream();
            if Tracer::of(stream.trace()) == Tracer::LttngKernel {
                *unread.slot(stream.index()) = Some(source.clone());
            }
        }
        Self {
            unread,
            switching_traces: DenseMap::default(),
        }
    }

    /// Notes that `event` is a switch.
    #[inline]
    pub fn note_switch(&mut self, event: &Event) {
        *self.switching_traces.slot(event.trace().index()) = Some(());
    }

    /// The first switch in the stream of `event`, if the thread that it takes off the CPU has caused `event`.
    ///
    /// The CPU must have had no switch yet. Each stream is read ahead at most once.
    #[inline]
    pub fn after(&mut self, event: &Event) -> Option<FirstSwitch> {
        (*self.switching_traces.slot(event.trace().index()))?;
        read_ahead(&self.unread.slot(event.stream().index()).take()?)
    }
}

/// The first switch of `source`, unless events may be missing before it, or an exec may have changed the thread's id.
#[cold]
fn read_ahead(source: &StreamSource) -> Option<FirstSwitch> {
    let role_of = |class: Class| Role::of(class, Tracer::LttngKernel);
    let stream = source.stream();
    let mut classes = stream.trace().classes();
    let has_switches = classes.any(|class| {
        class.stream_class().id == stream.class().id
            && matches!(role_of(class), Some(Role::Switch { .. }))
    });
    if !has_switches {
        return None;
    }
    let mut roles = DenseMap::default();
    for message in source.all_messages(Reach::FromStart) {
        let event = match message.ok()? {
            Message::Event(event) => event,
            Message::Loss(_) => return None,
            _ => continue,
        };
        match roles
            .get(event.class_key(), || role_of(event.class()).map(Box::new))
            .as_deref_mut()
        {
            Some(Role::Switch { previous, .. }) => {
                let previous = std::mem::take(previous);
                return Some(FirstSwitch { event, previous });
            }
            Some(Role::Exec { .. }) => return None,
            _ => {}
        }
    }
    None
}
