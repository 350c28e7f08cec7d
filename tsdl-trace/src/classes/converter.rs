//! From the cycles of a clock to nanoseconds from its origin.

use tsdl_runtime::Timebase;
use tsdl_runtime::internal::NANOSECONDS;

use crate::options::Rounding;

/// Converts the readings of one clock. What they have in common is worked out once.
#[derive(Clone, Copy, Debug)]
pub enum Converter {
    /// The clock counts nanoseconds, as most do, and a time takes one addition.
    Nanoseconds { time_at_zero: i128 },
    /// Any other clock, with [`Rounding::Exact`].
    Exact(Timebase),
    /// Any other clock, with [`Rounding::Babeltrace`]: the offset and the cycles are each rounded through an `f64`.
    ThroughFloats { time_at_zero: i128, frequency: f64 },
}

impl Converter {
    pub fn new(timebase: Timebase, rounding: Rounding) -> Self {
        if timebase.frequency() == NANOSECONDS {
            let time_at_zero = timebase.nanoseconds(0);
            return Self::Nanoseconds { time_at_zero };
        }
        match rounding {
            Rounding::Exact => Self::Exact(timebase),
            Rounding::Babeltrace => {
                let frequency = timebase.frequency() as f64;
                let (seconds, cycles) = timebase.offset();
                Self::ThroughFloats {
                    time_at_zero: seconds * i128::from(NANOSECONDS)
                        + through_floats(cycles, frequency),
                    frequency,
                }
            }
        }
    }

    /// The time at which the clock reads `cycles`.
    #[inline(always)]
    pub fn nanoseconds(&self, cycles: u64) -> i128 {
        match self {
            Self::Nanoseconds { time_at_zero } => time_at_zero + i128::from(cycles),
            Self::Exact(_) | Self::ThroughFloats { .. } => self.scale(cycles),
        }
    }

    /// [`nanoseconds`](Self::nanoseconds) with a call, which keeps the loops of its callers small.
    #[cold]
    #[inline(never)]
    fn scale(&self, cycles: u64) -> i128 {
        match *self {
            Self::Nanoseconds { .. } => self.nanoseconds(cycles),
            Self::Exact(timebase) => timebase.nanoseconds(cycles),
            Self::ThroughFloats {
                time_at_zero,
                frequency,
            } => time_at_zero + through_floats(cycles, frequency),
        }
    }
}

/// The nanoseconds of so many `cycles`, as babeltrace2 computes them.
fn through_floats(cycles: u64, frequency: f64) -> i128 {
    let nanoseconds = 1e9 * cycles as f64 / frequency;
    // Both casts give the same number, but the one to 128 bits is a call to a library.
    if nanoseconds < u64::MAX as f64 {
        i128::from(nanoseconds as u64)
    } else {
        nanoseconds as i128
    }
}
