//! One straight piece of the line that maps a clock to its parent.

/// One unit of the parent, in fixed point with 64 bits of fraction.
pub const UNIT: u128 = 1 << 64;

/// A range of cycles with no sync point or update of the frequency inside, on which the parent is linear.
///
/// Most events lie on the piece of the one before, and then cost one multiplication. The default piece is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Piece {
    /// The first value of the clock that is on the piece.
    pub start: u64,
    /// The number of cycles.
    pub len: u64,
    /// The parent at the start, where [`UNIT`] is 1.
    pub base: u128,
    /// What the parent gains in a cycle, where [`UNIT`] is 1.
    pub slope: u128,
}

impl Piece {
    #[inline]
    pub fn contains(&self, cycles: u64) -> bool {
        cycles.wrapping_sub(self.start) < self.len
    }

    /// The parent's value at `cycles`, rounded down. They must not be before the start.
    #[inline]
    pub fn value(&self, cycles: u64) -> u64 {
        let gained = self.slope.saturating_mul((cycles - self.start).into());
        (self.base.saturating_add(gained) / UNIT) as u64
    }
}
