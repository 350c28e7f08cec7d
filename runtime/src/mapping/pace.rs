//! A clock's frequency, and the nominal time that it gives.

/// A second of nominal time. The unit is so fine that rounding a cycle's length is lost far below a parent's unit.
pub(super) const SECOND: u128 = 1 << 96;

/// The nominal time of a cycle at `frequency` Hz.
pub(super) fn period_of(frequency: u64) -> u128 {
    SECOND / u128::from(frequency.max(1))
}

/// A frequency, from some value of the clock on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// The value of the clock at which the pace starts.
    pub(super) cycles: u64,
    /// The nominal time of a cycle.
    pub(super) period: u128,
    /// The nominal time at the start, counted from the first update of the frequency.
    pub(super) nominal: i128,
}

impl Pace {
    /// The nominal time when the clock reads `cycles`, which may be before the pace starts.
    pub(super) fn nominal_at(&self, cycles: u64) -> i128 {
        let elapsed_cycles = i128::from(cycles) - i128::from(self.cycles);
        let elapsed = elapsed_cycles.saturating_mul(self.period as i128);
        self.nominal.saturating_add(elapsed)
    }
}
