//! Values that a program builds itself, to write them with a [`StreamWriter`](super::StreamWriter).

use tsdl_metadata::model::Role;
use tsdl_runtime::{Bits, Text};

use crate::events::value::Value;

/// A value for a field of any type. Unlike a [`Value`], it borrows from no trace.
///
/// Numbers, text, arrays, vectors and any `Value` convert with `into`. [`structure`](Self::structure) and
/// [`variant`](Self::variant) build the rest. [`StreamWriter::write_owned`](super::StreamWriter::write_owned) has an
/// example.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum OwnedValue {
    /// A number for an integer, an enumeration or a bit map that can hold it. A truth value takes 0 or 1.
    Unsigned(u128),
    /// A number that may be negative, for the same fields as `Unsigned`.
    Signed(i128),
    /// A number for an `f64`, or for an `f32` that holds it exactly.
    Float(f64),
    /// The encoding of an integer of over 64 bits, or of a float that is neither `f32` nor `f64`.
    ///
    /// It has as many bytes as the field needs, least significant first. The spare bits of the last are zeros.
    Bits(Vec<u8>),
    /// The bytes of a string, or of an array or a sequence of characters. For UTF-16 and UTF-32 they are UTF-8.
    Text(Vec<u8>),
    /// The bytes of a BLOB.
    Blob(Vec<u8>),
    /// What an optional field holds, if it is there. Its selector must agree.
    Optional(Option<Box<OwnedValue>>),
    /// The elements of any other array or sequence.
    Array(Vec<OwnedValue>),
    /// Each member of a struct with its name, in any order. The padding between C bit fields is left out.
    Struct(Vec<(String, OwnedValue)>),
    /// One option of a variant. The variant's tag must select it.
    Variant {
        /// The option's name.
        option: String,
        /// What the option holds.
        value: Box<OwnedValue>,
    },
}

impl OwnedValue {
    /// A struct, as in `OwnedValue::structure([("x", 1.into()), ("label", "origin".into())])`.
    pub fn structure<N: Into<String>>(members: impl IntoIterator<Item = (N, Self)>) -> Self {
        let members = members
            .into_iter()
            .map(|(name, value)| (name.into(), value));
        Self::Struct(members.collect())
    }

    /// A variant that holds `value` in the option called `option`.
    pub fn variant(option: impl Into<String>, value: impl Into<Self>) -> Self {
        Self::Variant {
            option: option.into(),
            value: Box::new(value.into()),
        }
    }
}

macro_rules! from_numbers {
    ($variant:ident: $($number:ty),*) => {$(
        impl From<$number> for OwnedValue {
            fn from(number: $number) -> Self {
                Self::$variant(number.into())
            }
        }
    )*};
}

from_numbers!(Unsigned: bool, u8, u16, u32, u64, u128);
from_numbers!(Signed: i8, i16, i32, i64, i128);
from_numbers!(Float: f32, f64);

impl From<usize> for OwnedValue {
    fn from(number: usize) -> Self {
        Self::Unsigned(number as u128)
    }
}

impl From<&str> for OwnedValue {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for OwnedValue {
    fn from(text: String) -> Self {
        Self::Text(text.into_bytes())
    }
}

impl From<Text<'_>> for OwnedValue {
    fn from(text: Text) -> Self {
        Self::Text(text.all_bytes().to_vec())
    }
}

impl From<Bits<'_>> for OwnedValue {
    fn from(bits: Bits) -> Self {
        let len = bits.width().div_ceil(8) as usize;
        Self::Bits(bits.words().flat_map(u64::to_le_bytes).take(len).collect())
    }
}

impl<T: Into<Self>> From<Option<T>> for OwnedValue {
    fn from(content: Option<T>) -> Self {
        Self::Optional(content.map(|value| Box::new(value.into())))
    }
}

/// Collects the elements of an array.
impl<T: Into<Self>> FromIterator<T> for OwnedValue {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self::Array(elements.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Self>> From<Vec<T>> for OwnedValue {
    fn from(elements: Vec<T>) -> Self {
        elements.into_iter().collect()
    }
}

impl<T: Into<Self>, const N: usize> From<[T; N]> for OwnedValue {
    fn from(elements: [T; N]) -> Self {
        elements.into_iter().collect()
    }
}

/// Copies a value that was read, so that it can be changed or outlive its event.
impl From<Value<'_>> for OwnedValue {
    fn from(value: Value) -> Self {
        match value {
            Value::Unsigned(number) => number.into(),
            Value::Signed(number) => number.into(),
            Value::Float(number) => number.into(),
            Value::Bits(bits) => bits.into(),
            Value::Enumeration(enumeration) => enumeration.value().into(),
            Value::Text(text) => text.into(),
            Value::Boolean(value) => value.into(),
            Value::BitMap(map) => map.bits().into(),
            Value::WideText(text) => String::from_iter(text.all_chars()).into(),
            Value::Blob(bytes) => Self::Blob(bytes.to_vec()),
            Value::Optional(optional) => optional.value().into(),
            Value::Array(elements) => elements.iter().collect(),
            Value::Struct(members) => Self::structure(
                members
                    .iter()
                    .filter(|(member, _)| member.role != Some(Role::Padding))
                    .map(|(member, value)| (member.name(), value.into())),
            ),
            Value::Variant(variant) => Self::variant(variant.option().name(), variant.value()),
        }
    }
}
