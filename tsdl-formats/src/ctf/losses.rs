//! Adding up the losses that one packet of the copy reports.

use tsdl_trace::{Loss, Lost};

/// What a stream has lost since its last packet. Times are in cycles of `clock`.
pub struct LossTotal {
    pub events: u64,
    pub packets: u64,
    pub clock: Option<usize>,
    pub start: u64,
    pub end_of_lost_packets: u64,
    pub end_of_lost_events: u64,
}

impl LossTotal {
    /// No loss yet, in a stream whose latest time is `cycles`.
    pub fn new(clock: Option<usize>, cycles: u64) -> Self {
        Self {
            events: 0,
            packets: 0,
            clock,
            start: cycles,
            end_of_lost_packets: cycles,
            end_of_lost_events: cycles,
        }
    }

    pub fn add(&mut self, loss: &Loss) {
        let Some(count) = loss.count else { return };
        let (total, end) = if loss.kind == Lost::Packets {
            (&mut self.packets, &mut self.end_of_lost_packets)
        } else {
            (&mut self.events, &mut self.end_of_lost_events)
        };
        *total = total.saturating_add(count);
        let Some([first, last]) = loss.range else {
            return;
        };
        self.clock = Some(first.clock);
        self.start = self.start.max(first.cycles);
        // Other tools refuse a time beyond 64 bits, as that of a packet which was never closed may be.
        let is_plausible = i64::try_from(last.time).is_ok();
        *end = if is_plausible {
            last.cycles
        } else {
            self.start
        };
    }
}
