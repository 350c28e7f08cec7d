//! The one axis of time that a timeline has, in nanoseconds from zero up.
//!
//! Events keep their own times where they can. A clock is shifted if Perfetto cannot hold its times, or if they lie so
//! far from those of an earlier clock that the two could not be viewed together.

use std::ops::{Range, RangeInclusive};

use crate::wording::NANOSECONDS;

/// The first times that Perfetto can hold. Its times have 63 bits, and later ones need room.
const USABLE_TIMES: Range<i128> = 0..1 << 62;

const HOUR: i128 = 3600 * NANOSECONDS;

/// How far apart events are put that have no time.
const TIMELESS_STEP: i128 = 1000;

#[derive(Default)]
pub struct Axis {
    /// What is added to the times of the present clock. Its first time decides that.
    shift: Option<i128>,
    /// The shift that was last asked for.
    told_shift: i128,
    /// The places so far.
    used: Option<RangeInclusive<i128>>,
    /// The last place.
    now: i128,
}

impl Axis {
    /// The place of the next event, which has this `time`.
    #[inline]
    pub fn place(&mut self, time: Option<i128>) -> u64 {
        let place = match time {
            Some(time) => {
                time + *self
                    .shift
                    .get_or_insert_with(|| first_place(time, self.used.as_ref()) - time)
            }
            None => self.now + TIMELESS_STEP,
        };
        self.now = place.clamp(0, i64::MAX.into());
        let used = self.used.get_or_insert(self.now..=self.now);
        *used = self.now.min(*used.start())..=self.now.max(*used.end());
        self.now as u64
    }

    /// Notes that the next time is on a clock that is unrelated to the earlier ones.
    pub fn change_clock(&mut self) {
        self.shift = None;
    }

    /// What is added to the times of the trace, if that has changed since the last call.
    #[inline]
    pub fn take_new_shift(&mut self) -> Option<i128> {
        let shift = self.shift.filter(|&shift| shift != self.told_shift)?;
        self.told_shift = shift;
        Some(shift)
    }
}

/// The place for the first `time` of a clock, when earlier clocks have `used` some places.
fn first_place(time: i128, used: Option<&RangeInclusive<i128>>) -> i128 {
    let is_near = used.is_none_or(|used| (used.start() - HOUR..used.end() + HOUR).contains(&time));
    match used {
        _ if is_near && USABLE_TIMES.contains(&time) => time,
        Some(used) => used.end() + NANOSECONDS,
        // That leaves room for a clock that steps back.
        None => HOUR,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clock_that_is_unusable_or_far_away_is_shifted() {
        let mut axis = Axis::default();
        let mut start = |time| {
            axis.change_clock();
            i128::from(axis.place(Some(time)))
        };
        assert_eq!(start(-5), HOUR);
        assert_eq!(start(HOUR - 7), HOUR - 7);
        assert_eq!(start(100 * HOUR), HOUR + NANOSECONDS);
    }
}
