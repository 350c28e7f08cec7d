//! Seeded numbers for the tests of properties.

/// A xorshift generator.
pub struct Random {
    state: u64,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        // The state must not be 0, and small seeds would start with small numbers.
        let state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
        Self { state }
    }

    /// Any 64 bits.
    pub fn word(&mut self) -> u64 {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        self.state
    }

    /// A number that is less than `bound`.
    pub fn below(&mut self, bound: u64) -> u64 {
        self.word() % bound
    }

    /// A width of 1 to 64 bits.
    pub fn width(&mut self) -> u32 {
        1 + self.below(64) as u32
    }

    /// A number of any magnitude, so that small ones are as likely as large ones.
    pub fn magnitude(&mut self) -> u64 {
        let width = self.width();
        self.word() >> (64 - width)
    }
}
