//! Integers wider than 128 bits.

use core::fmt;
use core::hash::{Hash, Hasher};

use crate::bits::{ByteOrder, load, reverse};

/// An integer of any width, as a view of its bits.
///
/// ```
/// use tsdl_runtime::{Bits, ByteOrder};
/// let key = Bits::new(&[0x01, 0x80], ByteOrder::Little);
/// assert_eq!((key.width(), key.bit(15), key.to_string().as_str()), (16, true, "0x8001"));
/// ```
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    start: u64,
    width: u64,
    order: ByteOrder,
    is_reversed: bool,
}

impl<'a> Bits<'a> {
    /// The integer that fills `bytes`.
    pub const fn new(bytes: &'a [u8], order: ByteOrder) -> Self {
        Self::within(bytes, 0, bytes.len() as u64 * 8, order)
    }

    /// The integer of `width` bits that starts at bit `start` of `bytes`.
    pub const fn within(bytes: &'a [u8], start: u64, width: u64, order: ByteOrder) -> Self {
        Self {
            bytes,
            start,
            width,
            order,
            is_reversed: false,
        }
    }

    /// The integer whose bits are these in the opposite order.
    #[must_use]
    pub const fn reversed(self) -> Self {
        Self {
            is_reversed: !self.is_reversed,
            ..self
        }
    }

    /// The number of bits.
    pub const fn width(&self) -> u64 {
        self.width
    }

    /// The bit worth 2<sup>`index`</sup>.
    pub fn bit(&self, index: u64) -> bool {
        self.digits(index, 1) == 1
    }

    /// The low 128 bits of the integer.
    pub fn to_u128(&self) -> u128 {
        (u128::from(self.digits(64, 64)) << 64) | u128::from(self.digits(0, 64))
    }

    /// The value in words of 64 bits, least significant first.
    pub fn words(&self) -> impl DoubleEndedIterator<Item = u64> + use<'a> {
        let bits = *self;
        (0..self.width.div_ceil(64)).map(move |index| bits.digits(index * 64, 64))
    }

    /// Up to 64 bits, from the one worth 2<sup>`low`</sup> upwards. Those past the width are zero.
    pub(crate) fn digits(&self, low: u64, count: u32) -> u64 {
        let count = self.width.saturating_sub(low).min(count.into());
        if count == 0 {
            return 0;
        }
        let offset = if (self.order == ByteOrder::Little) != self.is_reversed {
            low
        } else {
            self.width - low - count
        };
        let count = count as u32;
        let word = load(
            self.bytes,
            self.start.saturating_add(offset),
            count,
            self.order,
        );
        if self.is_reversed {
            reverse(word, count)
        } else {
            word
        }
    }
}

impl Default for Bits<'_> {
    fn default() -> Self {
        Self::new(&[], ByteOrder::Little)
    }
}

/// Writes the integer in hexadecimal, with `0x`.
impl fmt::Display for Bits<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = self.words().rev().skip_while(|&word| word == 0);
        write!(f, "{:#X}", words.next().unwrap_or(0))?;
        words.try_for_each(|word| write!(f, "{word:016X}"))
    }
}

impl fmt::Debug for Bits<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for Bits<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.width == other.width && self.words().eq(other.words())
    }
}

impl Eq for Bits<'_> {}

impl Hash for Bits<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.words().for_each(|word| word.hash(state));
    }
}
