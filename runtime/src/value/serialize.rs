//! `Serialize` for the borrowed values.

use serde::{Serialize, Serializer};

use super::{Array, Bits, Float, Layout, Text, WideText};

/// The text before the first NUL: a string, or bytes if it is not UTF-8.
impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        string_or_bytes(self.as_bytes(), serializer)
    }
}

/// Serializes a sequence of characters, in which what follows a NUL is data too.
pub fn serialize_text_sequence<S: Serializer>(
    text: &Text,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    string_or_bytes(text.unpadded_bytes(), serializer)
}

fn string_or_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    match core::str::from_utf8(bytes) {
        Ok(text) => serializer.serialize_str(text),
        Err(_) => serializer.serialize_bytes(bytes),
    }
}

impl<'a, T: Copy + Serialize, L: Layout<'a, T>> Serialize for Array<'a, T, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self)
    }
}

impl Serialize for WideText<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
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
