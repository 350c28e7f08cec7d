//! The checks that a value suits its field, since a writer never cuts one down.

use super::Refusal;
use crate::bits::{mask, sign_extend};

/// `value`, if `bits` bits can hold it.
#[inline]
pub const fn fit(value: u64, bits: u32, field: &'static str) -> Result<u64, Refusal> {
    if value <= mask(bits) {
        Ok(value)
    } else {
        Err(Refusal::OutOfRange(field))
    }
}

/// [`fit`] for the encoding of a float.
#[inline]
pub const fn fit_wide(value: u128, bits: u32, field: &'static str) -> Result<u64, Refusal> {
    if value <= mask(bits) as u128 {
        Ok(value as u64)
    } else {
        Err(Refusal::OutOfRange(field))
    }
}

/// `value` with its sign extended, if `bits` bits can hold it as two's complement.
#[inline]
pub const fn fit_signed(value: i64, bits: u32, field: &'static str) -> Result<u64, Refusal> {
    let word = value.cast_unsigned();
    if sign_extend(word, bits) == value {
        Ok(word)
    } else {
        Err(Refusal::OutOfRange(field))
    }
}

/// Fails unless an array has the length that its type or another field gives it.
#[inline]
pub const fn agree(len: usize, expected: u64, field: &'static str) -> Result<(), Refusal> {
    if len as u64 == expected {
        Ok(())
    } else {
        Err(Refusal::Disagrees(field))
    }
}
