//! Integers as text, eight digits at a time.
//!
//! The eight digits of a number are worked out side by side in one `u64`, a byte each, with no loop and no branch.
//! The first digit is the lowest byte, so a shift to the right drops leading digits.
//!
//! Printing takes 5% to 15% longer with the `itoa` crate in its place.

use super::buffer::{Literal, TextBuffer};

/// The first number that has more than eight digits.
const EIGHT_DIGITS: u64 = 100_000_000;

/// What turns eight digits into their characters.
const ZEROS: u64 = u64::from_le_bytes(*b"00000000");

impl TextBuffer {
    /// Appends the last `width` of the eight decimal digits of `value`.
    #[inline(always)]
    pub fn digits(&mut self, value: u32, width: usize) {
        let characters = spread(value) | ZEROS;
        let dropped = 8 - width;
        self.put((characters >> (8 * dropped)).to_le_bytes(), width);
    }

    /// Appends a value of up to eight digits, without leading zeros.
    #[inline(always)]
    fn short(&mut self, value: u32) {
        let digits = spread(value);
        // A bit in the last digit's byte keeps that digit, so that zero is "0".
        let leading_zeros = (digits | (1 << 56)).trailing_zeros() / 8;
        let characters = (digits | ZEROS) >> (8 * leading_zeros);
        self.put(characters.to_le_bytes(), 8 - leading_zeros as usize);
    }

    /// Appends a value of more than eight digits.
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
    pub fn unsigned(&mut self, value: u64) {
        if value < EIGHT_DIGITS {
            self.short(value as u32)
        } else {
            self.long(value)
        }
    }

    #[inline(always)]
    pub fn signed(&mut self, value: i64) {
        self.fixed_if(value < 0, b"-");
        self.unsigned(value.unsigned_abs());
    }

    #[inline]
    pub fn integer(&mut self, value: i128) {
        match i64::try_from(value) {
            Ok(value) => self.signed(value),
            Err(_) => self.display(value),
        }
    }

    /// Appends a dot and nine decimals.
    #[inline(always)]
    pub fn nanoseconds(&mut self, value: u32) {
        let first_digit = (value / EIGHT_DIGITS as u32) as u8;
        self.fixed(&[b'.', b'0' + first_digit]);
        self.digits(value % EIGHT_DIGITS as u32, 8);
    }

    /// Appends upper-case hexadecimal, without leading zeros.
    #[inline]
    pub fn hexadecimal(&mut self, value: u64) {
        let len = (value | 1).ilog2() as usize / 4 + 1;
        // With the first digit shifted to the top, all sixteen are made with no branch, and `len` are kept.
        let bytes = (value << (64 - 4 * len)).to_be_bytes();
        let digits: [u8; 16] = std::array::from_fn(|index| {
            let byte = bytes[index / 2];
            if index % 2 == 0 {
                byte >> 4
            } else {
                byte & 0xf
            }
        });
        let characters = digits.map(|digit| digit + if digit < 10 { b'0' } else { b'A' - 10 });
        self.put(characters, len);
    }
}

/// A number that mostly differs from the previous one in its last eight digits alone, as a time does.
#[derive(Default)]
pub struct RunningNumber {
    /// The previous number without its last eight digits.
    high: u64,
    high_text: Literal,
}

impl RunningNumber {
    #[inline(always)]
    pub fn write(&mut self, value: i128, buffer: &mut TextBuffer) {
        let Ok(value @ EIGHT_DIGITS..) = u64::try_from(value) else {
            return buffer.integer(value);
        };
        let high = value / EIGHT_DIGITS;
        if high != self.high {
            self.set_high(high);
        }
        buffer.literal(&self.high_text);
        buffer.digits((value % EIGHT_DIGITS) as u32, 8);
    }

    #[inline(never)]
    fn set_high(&mut self, high: u64) {
        self.high = high;
        self.high_text = Literal::of(|buffer| buffer.unsigned(high));
    }
}

/// The eight decimal digits of `value`, one in each byte, with the first lowest.
///
/// Each step splits every lane of the word in two at once. It divides by multiplying: 10,486 / 2^20 is near enough to
/// 1 / 100 for four digits, and 103 / 2^10 to 1 / 10 for two. The masks drop what spills over from the next lane.
#[inline(always)]
fn spread(value: u32) -> u64 {
    // Two lanes of four digits.
    let halves = u64::from(value / 10_000) | (u64::from(value % 10_000) << 32);
    // Four lanes of two digits.
    let hundreds = ((halves * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let pairs = ((halves - 100 * hundreds) << 16) | hundreds;
    // Eight lanes of one digit.
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    ((pairs - 10 * tens) << 8) | tens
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
