//! Cycles and nanoseconds.

use core::time::Duration;

use crate::bits::mask;

/// Nanoseconds in a second.
pub const NANOSECONDS: u64 = 1_000_000_000;

/// How a clock's cycles become nanoseconds from its origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Timebase {
    /// Cycles per second. It is never 0.
    frequency: u64,
    /// The offset's whole seconds, in nanoseconds.
    base: i128,
    /// The rest of the offset: less than a second of cycles.
    cycles: u64,
    /// The nanoseconds of a cycle if they are whole, and else 0.
    period: u32,
}

impl Timebase {
    /// A clock of `frequency` Hz, whose zero lies `seconds` and `cycles` after the origin. 0 Hz is taken as 1 Hz.
    pub const fn new(frequency: u64, seconds: i64, cycles: i128) -> Self {
        let frequency = if frequency == 0 { 1 } else { frequency };
        let seconds = cycles
            .div_euclid(frequency as i128)
            .saturating_add(seconds as i128);
        let cycles = cycles.rem_euclid(frequency as i128) as u64;
        let period = if NANOSECONDS.is_multiple_of(frequency) {
            (NANOSECONDS / frequency) as u32
        } else {
            0
        };
        Self {
            frequency,
            base: seconds.saturating_mul(NANOSECONDS as i128),
            cycles,
            period,
        }
    }

    /// Cycles per second.
    pub const fn frequency(&self) -> u64 {
        self.frequency
    }

    /// The offset from the origin, as whole seconds and less than a second of cycles.
    pub const fn offset(&self) -> (i128, u64) {
        (self.base / NANOSECONDS as i128, self.cycles)
    }

    /// Nanoseconds from the origin when the clock reads `cycles`, exact and rounded down.
    #[inline(always)]
    pub const fn nanoseconds(&self, cycles: u64) -> i128 {
        let total = cycles as u128 + self.cycles as u128;
        let elapsed = if self.period != 0 {
            total * self.period as u128
        } else if total <= u64::MAX as u128 && self.frequency <= u64::MAX / NANOSECONDS {
            // Two 64-bit divisions cost far less than one of 128 bits.
            let seconds = total as u64 / self.frequency;
            let rest = total as u64 % self.frequency;
            seconds as u128 * NANOSECONDS as u128 + (rest * NANOSECONDS / self.frequency) as u128
        } else {
            total * NANOSECONDS as u128 / self.frequency as u128
        };
        self.base.wrapping_add(elapsed as i128)
    }
}

/// The clock after a timestamp replaces its low `bits` bits. If they went down, the clock wrapped once.
#[inline]
pub const fn extend(clock: u64, timestamp: u64, bits: u32) -> u64 {
    extend_masked(clock, timestamp, mask(bits))
}

/// [`extend`] for a timestamp whose bits are those of `mask`.
#[inline]
pub const fn extend_masked(clock: u64, timestamp: u64, mask: u64) -> u64 {
    clock.wrapping_add(timestamp.wrapping_sub(clock) & mask)
}

/// Follows a counter that returns to 0 before the timestamps that hold it are full.
#[derive(Clone, Copy, Debug)]
pub struct EarlyWrap {
    /// The cycles after which the counter wraps. It is never 0.
    period: u64,
    /// The bits of the stream's clock that are the counter. The others only count wraps that were taken for full ones.
    counter_mask: u64,
    /// The latest value of the counter, once there has been one.
    counter: Option<u64>,
    /// The cycles at that value, with all wraps.
    cycles: u64,
}

impl EarlyWrap {
    /// A step back by at most one part in so many of the period is no wrap: the tracer has swapped two events.
    const SWAP_PARTS: u64 = 64;

    /// A counter that wraps after `period`, which is rounded to the nearest cycle.
    pub fn new(period: Duration, timebase: Timebase, timestamp_bits: u32) -> Self {
        let second = u128::from(NANOSECONDS);
        let scaled = period.as_nanos().saturating_mul(timebase.frequency.into());
        let cycles = scaled.saturating_add(second / 2) / second;
        Self::with_period(u64::try_from(cycles).unwrap_or(u64::MAX), timestamp_bits)
    }

    /// A counter that wraps after `period` cycles.
    pub fn with_period(period: u64, timestamp_bits: u32) -> Self {
        let period = period.max(1);
        let fits_timestamp = period - 1 <= mask(timestamp_bits);
        Self {
            period,
            counter_mask: mask(if fits_timestamp { timestamp_bits } else { 64 }),
            counter: None,
            cycles: 0,
        }
    }

    /// The same counter, whose wraps before its first value make up `cycles`.
    #[must_use]
    pub fn after(self, cycles: u64) -> Self {
        Self { cycles, ..self }
    }

    /// The cycles after which the counter wraps.
    pub fn period(&self) -> u64 {
        self.period
    }

    /// Takes in the next value of the stream's clock, and gives it with all wraps so far.
    pub fn follow(&mut self, clock: u64) -> u64 {
        let counter = clock & self.counter_mask;
        self.cycles = match self.counter {
            None => self.cycles.saturating_add(clock),
            Some(last) if counter >= last => self.cycles.saturating_add(counter - last),
            Some(last) if last - counter <= self.period / Self::SWAP_PARTS => {
                self.cycles.saturating_sub(last - counter)
            }
            // A counter that has passed the period does not wrap there, so its step back stays one.
            Some(last) if last - counter > self.period => {
                self.cycles.saturating_sub(last - counter)
            }
            Some(last) => self.cycles.saturating_add(self.period - (last - counter)),
        };
        self.counter = Some(counter);
        self.cycles
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;

    /// A number that is as likely to be small as to be large.
    fn any_magnitude(random: &mut Rng) -> u64 {
        random.u64(..) >> random.u32(..64)
    }

    #[test]
    fn conversion_is_exact_at_the_extremes() {
        for frequency in [
            1,
            3,
            32_768,
            1_000_000,
            NANOSECONDS,
            3_293_841_647,
            40 * NANOSECONDS,
            u64::MAX,
        ] {
            for (seconds, offset) in [
                (0, 0),
                (-1000, -7),
                (i64::MAX, u64::MAX.into()),
                (i64::MIN, i64::MIN.into()),
            ] {
                for cycles in [0, 1, 30_394_570_573_834, u64::MAX] {
                    let fraction = ((offset + i128::from(cycles)) * 1_000_000_000)
                        .div_euclid(frequency.into());
                    let time = Timebase::new(frequency, seconds, offset).nanoseconds(cycles);
                    assert_eq!(time, i128::from(seconds) * 1_000_000_000 + fraction);
                }
            }
        }
    }

    #[test]
    fn a_narrow_timestamp_wraps_once_and_a_full_one_replaces() {
        assert_eq!(extend(0x1f0, 0xf0, 8), 0x1f0);
        assert_eq!(extend(0x1f0, 0xf1, 8), 0x1f1);
        assert_eq!(extend(0x1f0, 0xef, 8), 0x2ef);
        assert_eq!(extend(0x1f0, 5, 64), 5);
    }

    #[test]
    fn a_counter_that_wraps_early_is_followed_through_a_field_of_any_width() {
        let mut random = Rng::with_seed(4);
        let timebase = Timebase::new(32_768, 0, 0);
        for bits in [24, 32, 64] {
            let mut wrap = EarlyWrap::new(Duration::from_secs(512), timebase, bits);
            let (mut now, mut clock) = (0, 0);
            for _ in 0..1000 {
                now += random.u64(..15 << 20);
                clock = extend(clock, now % (1 << 24), bits);
                assert_eq!(wrap.follow(clock), now);
            }
        }
    }

    #[test]
    fn swapped_events_are_no_early_wrap() {
        let timebase = Timebase::new(1, 0, 0);
        let mut wrap = EarlyWrap::new(Duration::from_secs(1000), timebase, 64);
        let followed = [500, 499, 900, 20].map(|clock| wrap.follow(clock));
        assert_eq!(followed, [500, 499, 900, 1020]);
    }

    #[test]
    fn conversion_agrees_with_wide_arithmetic() {
        let mut random = Rng::with_seed(2);
        for _ in 0..5000 {
            let frequency = any_magnitude(&mut random).max(1);
            let seconds = random.u64(..).cast_signed() >> random.u64(..64);
            let offset = i128::from(random.u64(..).cast_signed() >> random.u64(..64));
            let cycles = any_magnitude(&mut random);
            let timebase = Timebase::new(frequency, seconds, offset);

            let total = offset + i128::from(cycles);
            let elapsed = (total * 1_000_000_000).div_euclid(frequency.into());
            let expected = i128::from(seconds) * 1_000_000_000 + elapsed;
            assert_eq!(timebase.nanoseconds(cycles), expected, "{timebase:?}");

            let (whole_seconds, rest) = timebase.offset();
            assert!(rest < frequency);
            let moved = (whole_seconds - i128::from(seconds)) * i128::from(frequency);
            assert_eq!(moved + i128::from(rest), offset);
        }
    }

    #[test]
    fn a_timestamp_tells_any_step_that_is_shorter_than_its_period() {
        let mut random = Rng::with_seed(3);
        for _ in 0..5000 {
            let bits = random.u32(1..=64);
            let clock = any_magnitude(&mut random);
            let now = clock.wrapping_add(any_magnitude(&mut random) & mask(bits));
            assert_eq!(extend(clock, now & mask(bits), bits), now);
        }
    }
}
