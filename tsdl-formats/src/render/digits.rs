//! Integers as text, eight digits at a time.
//!
//! The eight digits of a number are put side by side in one `u64`, a byte each, with no loop and no branch. The first
//! digit is the lowest byte, so a shift to the right drops leading digits.
//!
//! Printing takes 5% to 15% longer with the `itoa` crate in its place.

use super::buffer::{Literal, TextBuffer};

/// The first number that has more than eight digits.
const EIGHT_DIGITS: u64 = 100_000_000;

/// The three digits of each number below 1,000, with the first in the lowest byte. A mask can keep an index in bounds.
static TRIPLES: [u32; 1024] = {
    let mut triples = [0; 1024];
    let mut number = 0;
    while number < 1000 {
        let digits = [
            (number / 100) as u8,
            (number / 10 % 10) as u8,
            (number % 10) as u8,
        ];
        triples[number] =
            u32::from_le_bytes([b'0' + digits[0], b'0' + digits[1], b'0' + digits[2], 0]);
        number += 1;
    }
    triples
};

/// By the index of a number's highest bit, what to add to it to find the number of its digits in the upper 32 bits.
///
/// Numbers with the same highest bit have at most one power of ten among them, and from that on the addition carries.
static DIGIT_COUNTERS: [u64; 32] = {
    let mut counters = [0; 32];
    let mut bit = 0;
    while bit < 32 {
        let fewest_digits = (1u64 << bit).ilog10() + 1;
        let next_power = 10u64.pow(fewest_digits);
        counters[bit] = ((fewest_digits as u64) << 32) + (1u64 << 32).saturating_sub(next_power);
        bit += 1;
    }
    counters
};

impl TextBuffer {
    /// Appends the last `width` of the eight decimal digits of `value`.
    #[inline(always)]
    pub fn digits(&mut self, value: u32, width: usize) {
        let characters = eight_digits(value);
        let dropped = 8 - width;
        self.put((characters >> (8 * dropped)).to_le_bytes(), width);
    }

    /// Appends a value of up to eight digits, without leading zeros.
    #[inline(always)]
    fn short(&mut self, value: u32) {
        // The count does not wait for the digits, and so neither does the text that follows.
        let counter = DIGIT_COUNTERS[(value | 1).ilog2() as usize];
        let digit_count = (u64::from(value) + counter) >> 32;
        self.digits(value, digit_count as usize);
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
        let [high, middle, low] = triples(value).map(u128::from);
        let text = u128::from(b'.') | (high << 8) | (middle << 32) | (low << 56);
        self.put(text.to_le_bytes(), 10);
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

/// The nine decimal digits of `value`, in threes.
#[inline(always)]
fn triples(value: u32) -> [u32; 3] {
    let thousands = value / 1000;
    let millions = value / 1_000_000;
    [
        millions,
        thousands - 1000 * millions,
        value - 1000 * thousands,
    ]
    .map(|number| TRIPLES[number as usize % TRIPLES.len()])
}

/// The eight decimal digits of `value`, one in each byte, with the first lowest.
#[inline(always)]
fn eight_digits(value: u32) -> u64 {
    let [high, middle, low] = triples(value).map(u64::from);
    (high >> 8) | (middle << 16) | (low << 40)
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
