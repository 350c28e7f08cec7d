//! The events before some damage, one of which may be its cause: if the tracer writes more for an event than the
//! metadata declares, the extra bytes are read as the start of the next.

use std::collections::VecDeque;

use tsdl_metadata::model::StreamClass;
use tsdl_runtime::Fault;
use tsdl_runtime::internal::mask;

use crate::framing::Framed;

/// Bytes that are read out of place rarely frame as more events than this.
const KEPT_EVENTS: usize = 8;

/// A step of time is a jump if it is so many times as long as the earlier ones, and no tiny part of the timestamp's range.
const JUMP_FACTOR: u64 = 16;
const JUMP_MIN_PARTS: u64 = 1 << 12;

struct RecentEvent {
    class: u32,
    offset: u64,
    cycles: u64,
}

/// The last events of the open packet, oldest first.
#[derive(Default)]
pub struct RecentEvents(VecDeque<RecentEvent>);

impl RecentEvents {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Notes a `batch` whose positions count from byte `offset`.
    pub fn note(&mut self, batch: &[Framed], offset: u64) {
        let last = &batch[batch.len().saturating_sub(KEPT_EVENTS)..];
        let surplus = (self.0.len() + last.len()).saturating_sub(KEPT_EVENTS);
        self.0.drain(..surplus);
        self.0.extend(last.iter().map(|event| RecentEvent {
            class: event.class,
            offset: offset + u64::from(event.header / 8),
            cycles: event.cycles,
        }));
    }

    /// A note on the event that may be longer than declared, if that would explain `fault`.
    pub fn explain(
        &self,
        fault: Fault,
        class: &StreamClass,
        timestamp_bits: u32,
    ) -> Option<String> {
        let describe = |event: &RecentEvent| {
            let name = &class.events[event.class as usize].name;
            format!("`{name}` at byte {}", event.offset)
        };
        let is_misread = matches!(fault, Fault::EventId(_) | Fault::Tag(_) | Fault::Overrun);
        let last = describe(self.0.back()?);
        match self.before_jump(timestamp_bits) {
            Some(event) if is_misread || matches!(fault, Fault::Cut(_)) => Some(format!(
                "time jumps after {}, which may be longer than the metadata declares; the events from there up to \
                 {last} are then false",
                describe(event)
            )),
            None if is_misread => Some(format!(
                "the event before is {last}, which may be longer than the metadata declares"
            )),
            Some(_) | None => None,
        }
    }

    /// The first event after which time jumps.
    fn before_jump(&self, timestamp_bits: u32) -> Option<&RecentEvent> {
        let mut longest_usual = mask(timestamp_bits.min(48)) / JUMP_MIN_PARTS / JUMP_FACTOR;
        // Unless these are the packet's first events, the first step shows what is usual.
        let mut knows_usual = self.0.len() < KEPT_EVENTS;
        for (earlier, later) in self.0.iter().zip(self.0.iter().skip(1)) {
            let step = later.cycles.wrapping_sub(earlier.cycles);
            if knows_usual && step / JUMP_FACTOR > longest_usual && !self.is_steady(step) {
                return Some(earlier);
            }
            longest_usual = longest_usual.max(step);
            knows_usual = true;
        }
        None
    }

    /// Whether another step is nearly equal to `step`, which false events' times hardly ever are.
    fn is_steady(&self, step: u64) -> bool {
        let pairs = self.0.iter().zip(self.0.iter().skip(1));
        let steps = pairs.map(|(earlier, later)| later.cycles.wrapping_sub(earlier.cycles));
        steps
            .filter(|other| other.abs_diff(step) < step / 64)
            .count()
            > 1
    }
}
