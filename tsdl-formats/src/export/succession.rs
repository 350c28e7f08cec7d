//! Putting the events of unrelated clocks one after another, for a format that has only one axis of time.

use crate::wording::NANOSECONDS;

/// The gap that is left between the last event of one clock and the first of the next.
const GAP: i128 = NANOSECONDS;

#[derive(Default)]
pub struct Succession {
    /// What is added to the times of the present clock.
    shift: i128,
    /// The latest place on the axis so far.
    latest: Option<i128>,
    is_at_other_clock: bool,
}

impl Succession {
    /// Notes that the next time is on a clock that is unrelated to the earlier ones.
    pub fn change_clock(&mut self) {
        self.is_at_other_clock = true;
    }

    /// The place of `time` on the axis. The times of the first clock stay as they are.
    #[inline]
    pub fn place(&mut self, time: i128) -> i128 {
        if self.is_at_other_clock {
            self.is_at_other_clock = false;
            self.shift = self.latest.map_or(0, |latest| latest + GAP - time);
        }
        let place = time + self.shift;
        self.latest = self.latest.max(Some(place));
        place
    }
}
