//! The types of single numbers.

use super::ByteOrder;

/// An integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    /// Its width.
    pub bits: u32,
    /// Whether it is two's complement.
    pub signed: bool,
    /// Its byte order.
    pub order: ByteOrder,
    /// The base to show it in: 2, 8, 10 or 16.
    pub base: u8,
    /// The index of the clock that it is mapped to.
    pub clock: Option<usize>,
}

impl Integer {
    /// An unsigned decimal integer that counts no clock.
    pub const fn unsigned(bits: u32, order: ByteOrder) -> Self {
        Self {
            bits,
            signed: false,
            order,
            base: 10,
            clock: None,
        }
    }

    /// The lowest and highest values of its first 64 bits.
    pub fn range(&self) -> ValueRange {
        let count = 1i128 << self.bits.min(64);
        if self.signed {
            ValueRange {
                low: -count / 2,
                high: count / 2 - 1,
            }
        } else {
            ValueRange {
                low: 0,
                high: count - 1,
            }
        }
    }

    /// The value of its encoding, which has the sign extended to 64 bits.
    pub fn value(&self, word: u64) -> i128 {
        if self.signed {
            word.cast_signed().into()
        } else {
            word.into()
        }
    }
}

/// A binary floating-point type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    /// The bits of its exponent.
    pub exponent: u32,
    /// The digits of its mantissa, with the implied one.
    pub mantissa: u32,
    /// Its byte order.
    pub order: ByteOrder,
}

impl Float {
    /// Its width.
    pub const fn bits(&self) -> u32 {
        self.exponent + self.mantissa
    }

    /// Whether it is Rust's `f32` or `f64`.
    pub const fn is_native(&self) -> bool {
        matches!((self.exponent, self.mantissa), (8, 24) | (11, 53))
    }
}

/// An integer type whose values have labels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Enumeration {
    /// The name that it was declared with.
    pub name: Option<String>,
    /// Its integer type, of at most 64 bits.
    pub container: Integer,
    /// Its labels, each once, in the order of the metadata. Their ranges may overlap.
    pub mappings: Vec<Mapping>,
}

impl Enumeration {
    /// The labels of `value`.
    pub fn labels(&self, value: i128) -> impl Iterator<Item = &str> {
        let matching = self
            .mappings
            .iter()
            .filter(move |mapping| mapping.ranges.iter().any(|range| range.contains(value)));
        matching.map(|mapping| mapping.label.as_str())
    }
}

/// A label and the values that have it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mapping {
    /// The label.
    pub label: String,
    /// The values.
    pub ranges: Vec<ValueRange>,
}

/// The values from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueRange {
    /// The first.
    pub low: i128,
    /// The last.
    pub high: i128,
}

impl ValueRange {
    /// Whether `value` is one of them.
    pub fn contains(&self, value: i128) -> bool {
        self.low <= value && value <= self.high
    }

    /// [`contains`](Self::contains) for a value of either signedness, with its sign extended to 64 bits.
    #[inline]
    pub fn contains_word(&self, word: u64) -> bool {
        word.wrapping_sub(self.low as u64) <= (self.high as u64).wrapping_sub(self.low as u64)
    }

    /// Whether a value is in both.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    /// The one value in `ranges`, if there is only one.
    pub fn only_value(ranges: &[Self]) -> Option<i128> {
        let value = ranges.first()?.low;
        ranges
            .iter()
            .all(|range| range.low == value && range.high == value)
            .then_some(value)
    }
}
