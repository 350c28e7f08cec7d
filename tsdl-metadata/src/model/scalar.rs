//! The types of single numbers.

use super::{ByteOrder, RangeIndex, ValueSet};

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
    /// How its bits lie in the stream.
    pub packing: Packing,
}

/// How the bits of an integer lie in a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// All its bits, in the order that goes with its byte order: the lowest first if it is little-endian.
    Plain,
    /// All its bits, at most 64, in the opposite order.
    Reversed,
    /// As many bytes of LEB128 as its value needs. Its width is 64 bits.
    Variable,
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
            packing: Packing::Plain,
        }
    }

    /// An integer of variable length.
    pub const fn variable(signed: bool) -> Self {
        Self {
            signed,
            packing: Packing::Variable,
            ..Self::unsigned(64, ByteOrder::Little)
        }
    }

    /// Its size in bits, unless that depends on its value.
    pub fn size(&self) -> Option<u64> {
        (self.packing != Packing::Variable).then_some(self.bits.into())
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
    #[inline]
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
    /// Whether its bits, at most 64, lie in the opposite order to the one that goes with its byte order.
    pub is_reversed: bool,
}

impl Float {
    /// The float of IEEE 754 that has 16, 32, 64 or 128 `bits`.
    pub const fn standard(bits: u32, order: ByteOrder) -> Option<Self> {
        let exponent = match bits {
            16 => 5,
            32 => 8,
            64 => 11,
            128 => 15,
            _ => return None,
        };
        Some(Self {
            exponent,
            mantissa: bits - exponent,
            order,
            is_reversed: false,
        })
    }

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
    index: RangeIndex,
}

impl Enumeration {
    /// An enumeration that gives values of `container` the labels of `mappings`.
    pub fn new(name: Option<String>, container: Integer, mappings: Vec<Mapping>) -> Self {
        Self {
            name,
            container,
            mappings,
            index: RangeIndex::default(),
        }
    }

    /// The labels of `value`.
    #[inline]
    pub fn labels(&self, value: i128) -> impl Iterator<Item = &str> {
        let matching = self.index.holders(&self.mappings, value);
        matching.map(|mapping| mapping.label.as_str())
    }

    /// Whether any label has the value of `word`, whose sign is extended to 64 bits.
    #[inline]
    pub fn has_label(&self, word: u64) -> bool {
        self.index.first_holder(&self.mappings, word).is_some()
    }
}

/// An unsigned integer type whose bits have names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BitMap {
    /// Its integer type, of at most 64 bits.
    pub container: Integer,
    /// Its flags, in the order of the metadata. Their bits may overlap.
    pub flags: Vec<Flag>,
}

impl BitMap {
    /// The names of the flags that have any bit set in `word`.
    pub fn active_flags(&self, word: u64) -> impl Iterator<Item = &str> {
        let active = self.flags.iter().filter(move |flag| flag.bits & word != 0);
        active.map(|flag| flag.name.as_str())
    }
}

/// A name for some bits of a [`BitMap`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Flag {
    /// The name.
    pub name: String,
    /// The value in which just those bits are set.
    pub bits: u64,
}

impl Flag {
    /// The indices of its bits, from the lowest on.
    pub fn index_ranges(&self) -> Vec<ValueRange> {
        let mut ranges: Vec<ValueRange> = Vec::new();
        for index in (0..64).filter(|index| (self.bits >> index) & 1 == 1) {
            match ranges.last_mut() {
                Some(last) if last.high + 1 == index => last.high = index,
                _ => ranges.push(ValueRange::single(index)),
            }
        }
        ranges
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

impl ValueSet for Mapping {
    #[inline]
    fn ranges(&self) -> &[ValueRange] {
        &self.ranges
    }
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
    /// The range that has only `value`.
    pub const fn single(value: i128) -> Self {
        Self {
            low: value,
            high: value,
        }
    }

    /// The values that are in `other` too, if there are any.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        self.overlaps(other).then(|| Self {
            low: self.low.max(other.low),
            high: self.high.min(other.high),
        })
    }

    /// The values that are in none of the `excluded` ranges, from the lowest on.
    pub fn without(&self, excluded: &[Self]) -> Vec<Self> {
        let mut excluded: Vec<_> = excluded
            .iter()
            .filter_map(|range| range.intersection(self))
            .collect();
        excluded.sort();
        let mut rest = Vec::new();
        let mut low = self.low;
        for range in excluded {
            if low < range.low {
                rest.push(Self {
                    low,
                    high: range.low - 1,
                });
            }
            low = low.max(range.high + 1);
        }
        if low <= self.high {
            rest.push(Self {
                low,
                high: self.high,
            });
        }
        rest
    }

    /// Whether `value` is one of them.
    #[inline]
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
