//! The value of a number that no machine word holds as it is.

use std::fmt;

use tsdl_metadata::model::{Field, Type};
use tsdl_runtime::Bits;
use tsdl_runtime::internal::{float_value, sign_extend_wide};

/// What the bits of a [`Value::Bits`](super::Value::Bits) mean.
#[derive(Clone, Copy, Debug)]
pub enum WideNumber<'a> {
    /// An unsigned integer of up to 128 bits.
    Unsigned(u128),
    /// A signed integer of up to 128 bits.
    Signed(i128),
    /// The nearest `f64` to a float of another format.
    Float(f64),
    /// An integer of over 128 bits.
    Huge(Bits<'a>),
}

impl<'a> WideNumber<'a> {
    /// The value of `bits` as a number of the type of `field`.
    pub fn new(field: &Field, bits: Bits<'a>) -> Self {
        if let Type::Float(float) = &field.ty {
            return Self::Float(float_value(bits.to_u128(), float.exponent, float.mantissa));
        }
        match field.integer() {
            _ if bits.width() > 128 => Self::Huge(bits),
            Some(integer) if integer.signed => {
                Self::Signed(sign_extend_wide(bits.to_u128(), bits.width() as u32))
            }
            _ => Self::Unsigned(bits.to_u128()),
        }
    }
}

/// Decimal digits, or hexadecimal ones for an integer of over 128 bits.
impl fmt::Display for WideNumber<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(value) => value.fmt(f),
            Self::Signed(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Huge(bits) => bits.fmt(f),
        }
    }
}
