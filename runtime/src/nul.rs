//! Finding the zero byte that ends a string.
//!
//! Strings in traces are short, and for those an inline search by words beats a call to `memchr`.

use core::hint::select_unpredictable;

use crate::bits::IS_SMALL;

/// How many bytes are searched with no branch.
pub const BLOCK_BYTES: usize = 32;

/// The index of the first zero byte. Small processors search a byte at a time, which takes the least code.
#[inline]
pub fn find_nul(bytes: &[u8]) -> Option<usize> {
    let mut passed = 0;
    if !IS_SMALL {
        let (blocks, rest) = bytes.as_chunks();
        for block in blocks {
            // With no early exit, the test of a block is a few vector instructions.
            if block
                .iter()
                .fold(false, |has_nul, &byte| has_nul | (byte == 0))
            {
                return Some(passed + before_nul(block));
            }
            passed += BLOCK_BYTES;
        }
        let (words, _) = rest.as_chunks();
        for word in words {
            let flags = zero_flags(word);
            if flags != 0 {
                return Some(passed + flags.trailing_zeros() as usize / 8);
            }
            passed += 8;
        }
    }
    let index = bytes.get(passed..)?.iter().position(|&byte| byte == 0)?;
    Some(passed + index)
}

/// The number of bytes before the first zero, or [`BLOCK_BYTES`] if there is none. It is found with no branch.
#[inline(always)]
pub fn before_nul(block: &[u8; BLOCK_BYTES]) -> usize {
    let first_half = Search::in_word(block, 0).or(Search::in_word(block, 1));
    let second_half = Search::in_word(block, 2).or(Search::in_word(block, 3));
    first_half.or(second_half).bit / 8
}

/// The result of searching some consecutive words of a block.
#[derive(Clone, Copy)]
struct Search {
    /// Not 0 if the words have a zero byte.
    flags: u64,
    /// The position in the block of a bit of the first zero byte, or else of the end of the words.
    bit: usize,
}

impl Search {
    #[inline(always)]
    fn in_word(block: &[u8; BLOCK_BYTES], index: usize) -> Self {
        let (words, _) = block.as_chunks();
        let flags = words.get(index).map_or(0, zero_flags);
        Self {
            flags,
            bit: flags.trailing_zeros() as usize + 64 * index,
        }
    }

    /// Joins this search with that of the `later` words.
    #[inline(always)]
    fn or(self, later: Self) -> Self {
        Self {
            flags: self.flags | later.flags,
            bit: select_unpredictable(self.flags != 0, self.bit, later.bit),
        }
    }
}

/// A word whose lowest bit that is set lies in the first zero byte, or 0 if there is none.
///
/// Taking 1 from each byte turns its top bit on only if the byte was 0, or if a zero before it has borrowed from it.
#[inline(always)]
fn zero_flags(bytes: &[u8; 8]) -> u64 {
    const LOW_BITS: u64 = 0x0101_0101_0101_0101;
    const TOP_BITS: u64 = LOW_BITS << 7;
    let word = u64::from_le_bytes(*bytes);
    word.wrapping_sub(LOW_BITS) & !word & TOP_BITS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_nul_is_found_at_any_place() {
        for place in 0..92 {
            let mut bytes = [0x80, 1].repeat(46);
            assert_eq!(find_nul(&bytes), None);
            bytes[place] = 0;
            bytes[91] = 0;
            assert_eq!(find_nul(&bytes), Some(place));
        }
    }
}
