//! `Serialize` for the borrowed values.

use serde::{Serialize, Serializer};

use super::{Array, Bits, Float, Layout, Text};

/// A string, or the bytes where a string would lose some.
impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match core::str::from_utf8(self.unpadded_bytes()) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.serialize_bytes(self.unpadded_bytes()),
        }
    }
}

impl<'a, T: Copy + Serialize, L: Layout<'a, T>> Serialize for Array<'a, T, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self)
    }
}

impl Serialize for Bits<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<const EXPONENT: u32, const MANTISSA: u32> Serialize for Float<EXPONENT, MANTISSA> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.to_f64())
    }
}
