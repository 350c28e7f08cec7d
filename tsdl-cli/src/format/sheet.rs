//! The buffer that text is built in.
//!
//! Output is mostly short pieces, and a call to copy each costs more than the piece. So the buffer always has spare
//! bytes at its end: a piece is stored with one move of a fixed size, and the length only grows by what counts.

use std::fmt;

/// The size of one move.
const MOVE: usize = 32;

/// Text that is appended often.
#[derive(Clone, Debug, Default)]
pub struct Literal {
    head: [u8; MOVE],
    len: usize,
    /// What does not fit the head.
    tail: Box<[u8]>,
}

impl Literal {
    pub fn new(text: impl AsRef<[u8]>) -> Self {
        let (start, tail) = text.as_ref().split_at(text.as_ref().len().min(MOVE));
        let mut head = [0; MOVE];
        head[..start.len()].copy_from_slice(start);
        Self { head, len: start.len(), tail: tail.into() }
    }
}

#[derive(Default)]
pub struct Sheet {
    bytes: Vec<u8>,
    len: usize,
}

impl Sheet {
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, more: usize) {
        self.bytes.resize((self.len + more).max(2 * self.bytes.len()).max(256), 0);
    }

    /// Stores all of `bytes`, and keeps the first `len`.
    #[inline(always)]
    pub fn put<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        loop {
            if let Some(target) = self.bytes.get_mut(self.len..).and_then(|free| free.first_chunk_mut()) {
                *target = bytes;
                self.len += len;
                return;
            }
            self.grow(N);
        }
    }

    #[inline(always)]
    pub fn fixed<const N: usize>(&mut self, bytes: &[u8; N]) {
        self.put(*bytes, N);
    }

    #[inline(always)]
    pub fn literal(&mut self, literal: &Literal) {
        self.put(literal.head, literal.len);
        if !literal.tail.is_empty() {
            self.bytes(&literal.tail);
        }
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        if self.bytes.len() - self.len < bytes.len() {
            self.grow(bytes.len());
        }
        self.bytes[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    #[inline]
    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    /// Appends `bytes` up to the first that `is_special` says so of, and gives that one and the rest.
    #[inline(always)]
    pub fn plain_prefix<'a>(&mut self, mut bytes: &'a [u8], is_special: impl Fn(u8) -> bool) -> &'a [u8] {
        while let Some(chunk) = bytes.first_chunk::<16>() {
            // Without an early exit, this is a few vector instructions.
            let flags = u128::from_le_bytes(chunk.map(|byte| if is_special(byte) { 0xff } else { 0 }));
            let plain = flags.trailing_zeros() as usize / 8;
            self.put(*chunk, plain);
            bytes = &bytes[plain..];
            if flags != 0 {
                return bytes;
            }
        }
        let plain = bytes.iter().position(|&byte| is_special(byte)).unwrap_or(bytes.len());
        self.bytes(&bytes[..plain]);
        &bytes[plain..]
    }

    /// The last `width` of the 8 decimal digits of `value`.
    #[inline(always)]
    pub fn digits(&mut self, value: u32, width: usize) {
        self.put(((spread(value) | ZEROS) >> (8 * (8 - width))).to_le_bytes(), width);
    }

    /// A value below 10^8, without leading zeros.
    #[inline(always)]
    fn short(&mut self, value: u32) {
        let digits = spread(value);
        let zeros = (digits | 1 << 56).trailing_zeros() / 8;
        self.put(((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize);
    }

    #[inline(always)]
    pub fn unsigned(&mut self, value: u64) {
        if value < EIGHT_DIGITS { self.short(value as u32) } else { self.long(value) }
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
        let nibbles: [u8; 16] =
            std::array::from_fn(|index| if index % 2 == 0 { top[index / 2] >> 4 } else { top[index / 2] & 15 });
        self.put(nibbles.map(|nibble| nibble + if nibble < 10 { b'0' } else { b'A' - 10 }), len);
    }

    /// For what is too rare to need speed.
    pub fn display(&mut self, value: impl fmt::Display) {
        _ = fmt::Write::write_fmt(self, format_args!("{value}"));
    }
}

impl fmt::Write for Sheet {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text(text);
        Ok(())
    }
}

const EIGHT_DIGITS: u64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes(*b"00000000");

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
            .flat_map(|edge| [edge - 1, edge, edge.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (edge % 60)]);
        for value in edges.chain(0..20_000).chain([u64::MAX]) {
            let mut sheet = Sheet::default();
            sheet.unsigned(value);
            sheet.signed(value.cast_signed());
            sheet.hexadecimal(value);
            sheet.nanoseconds((value % 1_000_000_000) as u32);
            assert_eq!(
                sheet.as_bytes(),
                format!("{value}{}{value:X}.{:09}", value.cast_signed(), value % 1_000_000_000).as_bytes()
            );
        }
    }
}
