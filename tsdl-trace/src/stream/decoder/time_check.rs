//! Noticing time that steps back within a stream.

use tsdl_runtime::PacketInfo;
use tsdl_runtime::internal::mask;

use crate::framing::Framed;
use crate::report::warning::Warning;

#[derive(Default)]
pub struct TimeCheck {
    /// The time of the latest event, for as long as the next one follows from it.
    pub last_cycles: Option<u64>,
    faults: u64,
    /// The time of the stream's first event, and how many events there have been since.
    first_cycles: Option<u64>,
    event_count: u64,
    /// Whether packets tell when they begin.
    has_packet_times: bool,
    /// The time at which the open packet ends, if that tells how often a narrow timestamp has wrapped within it.
    packet_end: Option<u64>,
    /// The offset of a jump that is a true gap, unless the packet's later events pass its end.
    unproven_jump: Option<u64>,
}

/// A narrower timestamp wraps too often for a reset to show.
const MIN_RESET_BITS: u32 = 24;

/// It takes so many events to tell what step is usual.
const MIN_EVENTS: u64 = 3;

/// A step through a narrow timestamp is only looked into if it is one part in so many of the period, or more.
const LONG_STEP_PARTS: u64 = 16;

/// A step is unusual if it is so many times as long as the average one.
const UNUSUAL_STEP_FACTOR: u64 = 16;

impl TimeCheck {
    /// Notes that a `packet` begins. That explains a gap which is too long for a narrow timestamp, but no step back.
    pub fn note_packet(&mut self, packet: &PacketInfo, timestamp_bits: u32) {
        self.has_packet_times = packet.begin.is_some();
        let span = packet.time_span().filter(|_| timestamp_bits < 64);
        self.packet_end = span.map(|span| *span.end());
        self.unproven_jump = None;
        if timestamp_bits < 64
            && let Some(begin) = packet.begin
            && let Some(last) = self.last_cycles
        {
            self.last_cycles = Some(last.max(begin));
        }
    }

    /// Checks a `batch` whose positions count from byte `offset` of the file `name`. Warns of the stream's first fault.
    pub fn check(
        &mut self,
        batch: &[Framed],
        timestamp_bits: u32,
        name: &str,
        offset: u64,
    ) -> Option<Warning> {
        let long_step = if timestamp_bits == 64 {
            u64::MAX / 2
        } else if timestamp_bits < MIN_RESET_BITS || self.has_packet_times {
            longest_step(timestamp_bits)
        } else {
            mask(timestamp_bits) / LONG_STEP_PARTS
        };
        self.first_cycles.get_or_insert(batch.first()?.cycles);
        let mut last = self.last_cycles.unwrap_or(batch.first()?.cycles);
        let mut warning = None;
        for event in batch {
            if event.cycles.wrapping_sub(last) > long_step
                && self.is_fault(batch, event, last, timestamp_bits)
            {
                let event_offset = offset + u64::from(event.header / 8);
                if event.cycles < last {
                    warning =
                        warning.or(
                            self.count_fault(Warning::TimeStepsBack(name.to_owned(), event_offset))
                        );
                } else if self.packet_end.is_some_and(|end| event.cycles <= end) {
                    self.unproven_jump.get_or_insert(event_offset);
                } else {
                    warning = warning
                        .or(self.count_fault(Warning::TimeJumps(name.to_owned(), event_offset)));
                }
            }
            last = event.cycles;
        }
        if let Some(jump) = self.unproven_jump
            && self.packet_end < Some(last)
        {
            self.unproven_jump = None;
            warning = warning.or(self.count_fault(Warning::TimeJumps(name.to_owned(), jump)));
        }
        self.last_cycles = Some(last);
        self.event_count += batch.len() as u64;
        warning
    }

    /// Counts a fault, and gives its `warning` back if it is the stream's first.
    #[cold]
    fn count_fault(&mut self, warning: Warning) -> Option<Warning> {
        self.faults += 1;
        (self.faults == 1).then_some(warning)
    }

    /// Whether the long step from the time `last` to `event`, which is of `batch`, is a step back.
    #[cold]
    fn is_fault(&self, batch: &[Framed], event: &Framed, last: u64, timestamp_bits: u32) -> bool {
        let range = mask(timestamp_bits);
        let step = event.cycles.wrapping_sub(last);
        // Through a narrow timestamp, a short step back reads as a jump of almost a whole period.
        if timestamp_bits == 64 || step > longest_step(timestamp_bits) {
            return true;
        }
        // A reset or an early wrap reads as an unusual step to where the timestamp started, or to about 0.
        let first = self.first_cycles.unwrap_or(0);
        let count = self.event_count + batch.partition_point(|it| it.header < event.header) as u64;
        if count < MIN_EVENTS {
            return false;
        }
        let usual_step = last.saturating_sub(first) / (count - 1);
        let (timestamp, first_timestamp) = (event.cycles & range, first & range);
        let is_at_first = timestamp.abs_diff(first_timestamp) <= usual_step + first_timestamp / 8;
        let starts_again = timestamp < last & range && (is_at_first || timestamp / 2 <= usual_step);
        starts_again && step / UNUSUAL_STEP_FACTOR > usual_step
    }

    /// The warning that counts the faults after the first, in the stream `name`.
    pub fn summary(&self, name: &str) -> Option<Warning> {
        (self.faults > 1).then(|| Warning::MoreTimeFaults(name.to_owned(), self.faults - 1))
    }
}

/// The longest step through a narrow timestamp that is not taken for a step back.
fn longest_step(timestamp_bits: u32) -> u64 {
    mask(timestamp_bits) - mask(timestamp_bits) / 64
}
