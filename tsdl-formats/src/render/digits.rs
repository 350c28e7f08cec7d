//! Integers as text, eight digits at a time.

use super::buffer::{Literal, TextBuffer};

const EIGHT_DIGITS: u64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes(*b"00000000");

impl TextBuffer {
    /// The last `width` of the 8 decimal digits of `value`.
    #[inline(always)]
    pub fn digits(&mut self, value: u32, width: usize) {
        self.put(
            ((spread(value) | ZEROS) >> (8 * (8 - width))).to_le_bytes(),
            width,
        );
    }

    /// A value below 10^8, without leading zeros.
    #[inline(always)]
    fn short(&mut self, value: u32) {
        let digits = spread(value);
        let zeros = (digits | 1 << 56).trailing_zeros() / 8;
        self.put(
            ((digits | ZEROS) >> (8 * zeros)).to_le_bytes(),
            8 - zeros as usize,
        );
    }

    #[inline(always)]
    pub fn unsigned(&mut self, value: u64) {
        if value < EIGHT_DIGITS {
            self.short(value as u32)
        } else {
            self.long(value)
        }
    }

    #[inline]
    fn long(&mut self, value: u64) {
        let high = value / EIGHT_DIGITS;
        if high < EIGHT_DIGITS {
            self.short(high as u32);
        } else {
            self.short((high / EIGHT_DIGITS) as u32);
            self.digits((high % EIGHT_DIGITS) as u32, 8);
        }
        self.digits((value % EIGHT_DIGITS) as u32, 8);
    }

    #[inline(always)]
    pub fn signed(&mut self, value: i64) {
        self.put(*b"-", usize::from(value < 0));
        self.unsigned(value.unsigned_abs());
    }

    #[inline]
    pub fn integer(&mut self, value: i128) {
        match i64::try_from(value) {
            Ok(value) => self.signed(value),
            Err(_) => self.display(value),
        }
    }

    /// A dot and nine decimals.
    #[inline(always)]
    pub fn nanoseconds(&mut self, value: u32) {
        self.put([b'.', b'0' + (value / EIGHT_DIGITS as u32) as u8], 2);
        self.digits(value % EIGHT_DIGITS as u32, 8);
    }

    /// Upper-case hexadecimal, without leading zeros.
    #[inline]
    pub fn hexadecimal(&mut self, value: u64) {
        let len = (value | 1).ilog2() as usize / 4 + 1;
        let top = (value << (64 - 4 * len)).to_be_bytes();
        let nibbles: [u8; 16] = std::array::from_fn(|index| {
            if index % 2 == 0 {
                top[index / 2] >> 4
            } else {
                top[index / 2] & 15
            }
        });
        self.put(
            nibbles.map(|nibble| nibble + if nibble < 10 { b'0' } else { b'A' - 10 }),
            len,
        );
    }
}

/// A number that mostly differs from the last one in its low digits alone, as a time does.
#[derive(Default)]
pub struct RunningNumber {
    high: u64,
    text: Literal,
}

impl RunningNumber {
    #[inline(always)]
    pub fn write(&mut self, value: i128, buffer: &mut TextBuffer) {
        let Ok(value @ EIGHT_DIGITS..) = u64::try_from(value) else {
            return buffer.integer(value);
        };
        let high = value / EIGHT_DIGITS;
        if high != self.high {
            self.start(high);
        }
        buffer.literal(&self.text);
        buffer.digits((value % EIGHT_DIGITS) as u32, 8);
    }

    #[inline(never)]
    fn start(&mut self, high: u64) {
        *self = Self {
            high,
            text: Literal::of(|buffer| buffer.unsigned(high)),
        };
    }
}

/// The 8 decimal digits of `value`, one in each byte with the first lowest: halves, then pairs, then single digits.
#[inline(always)]
fn spread(value: u32) -> u64 {
    let halves = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    let hundreds = (halves * 10_486) >> 20 & 0x7f_0000_007f;
    let pairs = (halves - 100 * hundreds) << 16 | hundreds;
    let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
    (pairs - 10 * tens) << 8 | tens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_agree_with_the_standard_library() {
        let edges = (0..64)
            .flat_map(|power| [1u64 << power, 10u64.saturating_pow(power / 3)])
            .flat_map(|edge| {
                [
                    edge - 1,
                    edge,
                    edge.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (edge % 60),
                ]
            });
        let mut running = RunningNumber::default();
        for value in edges.chain(0..20_000).chain([u64::MAX]) {
            let mut buffer = TextBuffer::default();
            buffer.unsigned(value);
            buffer.signed(value.cast_signed());
            buffer.hexadecimal(value);
            buffer.nanoseconds((value % 1_000_000_000) as u32);
            running.write(value.into(), &mut buffer);
            assert_eq!(
                buffer.as_bytes(),
                format!(
                    "{value}{}{value:X}.{:09}{value}",
                    value.cast_signed(),
                    value % 1_000_000_000
                )
                .as_bytes()
            );
        }
    }
}
