//! Integers of variable length, in the LEB128 encoding: seven bits a byte, from the lowest on.

use crate::bits::sign_extend;
use crate::packet::Fault;

/// The bit of a byte which says that another byte follows.
const CONTINUES: u8 = 0x80;

/// The bits of the value that one byte holds.
const DIGIT_BITS: u32 = 7;

/// A variable-length integer that has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VariableInteger {
    /// Its value, with the sign extended.
    pub word: u64,
    /// How many bytes it takes.
    pub len: usize,
}

impl VariableInteger {
    /// The most bytes that a value of 64 bits needs.
    pub const MAX_BYTES: usize = 10;

    /// Reads the integer that starts `bytes`. It may be padded with any number of bytes that do not change its value.
    #[inline]
    pub(crate) fn read(bytes: &[u8], signed: bool) -> Result<Self, Fault> {
        let mut word = 0;
        // Nine bytes hold 63 bits, which always fit.
        for (index, &byte) in bytes.iter().take(Self::MAX_BYTES - 1).enumerate() {
            let shift = DIGIT_BITS * index as u32;
            word |= u64::from(byte & !CONTINUES) << shift;
            if byte & CONTINUES == 0 {
                if signed {
                    word = sign_extend(word, shift + DIGIT_BITS).cast_unsigned();
                }
                return Ok(Self {
                    word,
                    len: index + 1,
                });
            }
        }
        Self::read_top_bit(bytes, signed, word)
    }

    /// Reads the bytes from the tenth on. They hold the highest bit, and then only zeros or copies of the sign.
    #[cold]
    fn read_top_bit(bytes: &[u8], signed: bool, low_bits: u64) -> Result<Self, Fault> {
        let first = Self::MAX_BYTES - 1;
        let top_bit = bytes.get(first).ok_or(Fault::Overrun)? & 1;
        let filling = if signed && top_bit == 1 {
            !CONTINUES
        } else {
            0
        };
        let mut expected = filling | top_bit;
        for (index, &byte) in bytes.iter().enumerate().skip(first) {
            if byte & !CONTINUES != expected {
                return Err(Fault::WideInteger);
            }
            if byte & CONTINUES == 0 {
                let word = low_bits | (u64::from(top_bit) << 63);
                return Ok(Self {
                    word,
                    len: index + 1,
                });
            }
            expected = filling;
        }
        Err(Fault::Overrun)
    }

    /// `word` in as few bytes as will hold it.
    #[inline]
    pub const fn shortest(word: u64, signed: bool) -> Self {
        let is_negative = signed && word.cast_signed() < 0;
        let magnitude = if is_negative { !word } else { word };
        let bits = 64 - magnitude.leading_zeros() + signed as u32;
        let len = if bits == 0 {
            1
        } else {
            bits.div_ceil(DIGIT_BITS)
        };
        Self {
            word,
            len: len as usize,
        }
    }

    /// The byte at `index` of its encoding.
    #[inline]
    pub const fn byte(self, index: usize, signed: bool) -> u8 {
        let shift = DIGIT_BITS * index as u32;
        let rest = if signed {
            (self.word.cast_signed() >> shift).cast_unsigned()
        } else {
            self.word >> shift
        };
        let continues = if index + 1 < self.len { CONTINUES } else { 0 };
        (rest as u8 & !CONTINUES) | continues
    }

    /// How many low bits of a clock it replaces, if it is a timestamp.
    #[inline]
    pub const fn bits(self) -> u32 {
        if self.len < Self::MAX_BYTES {
            DIGIT_BITS * self.len as u32
        } else {
            64
        }
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    #[test]
    fn every_width_reads_back_in_its_shortest_form_and_padded() {
        let edges = (0..64).flat_map(|bit| [1u64 << bit, (1 << bit) - 1, !0 << bit]);
        for (word, signed) in edges.flat_map(|word| [(word, false), (word, true)]) {
            let shortest = VariableInteger::shortest(word, signed);
            for len in shortest.len..=VariableInteger::MAX_BYTES {
                let integer = VariableInteger { word, len };
                let bytes: Vec<u8> = (0..len).map(|index| integer.byte(index, signed)).collect();
                assert_eq!(VariableInteger::read(&bytes, signed), Ok(integer));
                assert_eq!(
                    VariableInteger::read(&bytes[..len - 1], signed),
                    Err(Fault::Overrun)
                );
            }
        }
    }

    #[test]
    fn a_value_of_over_64_bits_is_a_fault() {
        let mut bytes = [0x80; 10];
        bytes[9] = 0x02;
        assert_eq!(
            VariableInteger::read(&bytes, false),
            Err(Fault::WideInteger)
        );
        // This is two to the 63rd, which only an unsigned integer holds.
        bytes[9] = 0x01;
        assert_eq!(VariableInteger::read(&bytes, true), Err(Fault::WideInteger));
        assert_eq!(
            VariableInteger::read(&bytes, false).map(|read| read.word),
            Ok(1 << 63)
        );
    }
}
