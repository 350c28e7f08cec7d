//! The values of fields whose types are only known at run time. They borrow from their event, and decode on demand.

mod compound;
mod search;
mod walker;
mod wide;

use std::borrow::Cow;
use std::fmt;

pub use compound::{Array, Elements, Members, Optional, Struct, Variant};
use tsdl_metadata::model;
use tsdl_runtime::{Bits, Text, WideText};
pub use walker::Walker;
pub use wide::WideNumber;

/// The value of a field.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// An unsigned integer of up to 64 bits.
    Unsigned(u64),
    /// A signed integer of up to 64 bits.
    Signed(i64),
    /// A float of up to 64 bits, exactly.
    Float(f64),
    /// The bits of any wider integer or float, or of a float that is neither `f32` nor `f64`.
    Bits(Bits<'a>),
    /// An integer with labels.
    Enumeration(Enumeration<'a>),
    /// A string, or an array or a sequence of characters.
    Text(Text<'a>),
    /// Any other array or sequence.
    Array(Array<'a>),
    /// A struct.
    Struct(Struct<'a>),
    /// A variant.
    Variant(Variant<'a>),
    /// A truth value.
    Boolean(bool),
    /// An integer whose bits are flags.
    BitMap(BitMap<'a>),
    /// A string in UTF-16 or UTF-32.
    WideText(WideText<'a>),
    /// The bytes of a BLOB.
    Blob(&'a [u8]),
    /// A field that may be absent.
    Optional(Optional<'a>),
}

impl<'a> Value<'a> {
    /// What an optional field holds, or any other value itself. The other accessors also look into optional fields.
    #[inline]
    pub fn present(self) -> Option<Self> {
        match self {
            Self::Optional(optional) => optional.innermost(),
            other => Some(other),
        }
    }

    /// The value of an integer, an enumeration or a bit map. A truth value gives 0 or 1.
    #[inline]
    pub fn as_i128(&self) -> Option<i128> {
        match self {
            Self::Unsigned(value) => Some((*value).into()),
            Self::Signed(value) => Some((*value).into()),
            Self::Enumeration(value) => Some(value.value()),
            Self::Boolean(value) => Some((*value).into()),
            Self::BitMap(map) => Some(map.bits().into()),
            Self::Optional(optional) => optional.integer(),
            _ => None,
        }
    }

    /// The value of an integer or an enumeration, unless it is negative.
    #[inline]
    pub fn as_u64(&self) -> Option<u64> {
        self.as_i128()?.try_into().ok()
    }

    /// The value of an integer or an enumeration, unless it is too large.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        self.as_i128()?.try_into().ok()
    }

    /// The value of a float, or the nearest to that of an integer or an enumeration.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        if let Self::Float(value) = self.present()? {
            Some(value)
        } else {
            self.as_i128().map(|value| value as f64)
        }
    }

    /// The truth value.
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Boolean(value) = self.present()? {
            Some(value)
        } else {
            None
        }
    }

    /// The bytes of a BLOB.
    #[inline]
    pub fn as_blob(&self) -> Option<&'a [u8]> {
        if let Self::Blob(bytes) = self.present()? {
            Some(bytes)
        } else {
            None
        }
    }

    /// The text before the first NUL as UTF-8, whatever its encoding. What is invalid in that is replaced.
    pub fn to_text(&self) -> Option<Cow<'a, str>> {
        match self.present()? {
            Self::WideText(text) => Some(text.chars().collect()),
            other => Some(String::from_utf8_lossy(other.as_text()?.as_bytes())),
        }
    }

    /// The text, unless it is in UTF-16 or UTF-32.
    #[inline]
    pub fn as_text(&self) -> Option<Text<'a>> {
        if let Self::Text(text) = self.present()? {
            Some(text)
        } else {
            None
        }
    }

    /// The text, if it is UTF-8.
    #[inline]
    pub fn as_str(&self) -> Option<&'a str> {
        self.as_text()?.to_str().ok()
    }

    /// The member of a struct, or the selected option of a variant, that is called `name`.
    pub fn get(&self, name: &str) -> Option<Self> {
        match self.present()? {
            Self::Struct(inner) => inner.get(name),
            Self::Variant(variant) => (variant.option().name() == name).then(|| variant.value()),
            _ => None,
        }
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(value) => value.fmt(f),
            Self::Signed(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Bits(value) => value.fmt(f),
            Self::Enumeration(value) => value.value().fmt(f),
            Self::Text(value) => value.fmt(f),
            Self::Array(array) => f.debug_list().entries(array.iter()).finish(),
            Self::Struct(inner) => inner.fmt(f),
            Self::Boolean(value) => value.fmt(f),
            Self::BitMap(map) => write!(f, "{:#x}", map.bits()),
            Self::WideText(text) => text.fmt(f),
            Self::Blob(bytes) => bytes.fmt(f),
            Self::Optional(optional) => optional.value().fmt(f),
            Self::Variant(variant) => f
                .debug_tuple(variant.option().name())
                .field(&variant.value())
                .finish(),
        }
    }
}

/// The value of an enumeration.
#[derive(Clone, Copy, Debug)]
pub struct Enumeration<'a> {
    ty: &'a model::Enumeration,
    /// With its sign extended.
    word: u64,
}

impl<'a> Enumeration<'a> {
    /// The integer.
    #[inline]
    pub fn value(self) -> i128 {
        self.ty.container.value(self.word)
    }

    /// Its labels, in the order of the metadata: none, one, or several.
    #[inline]
    pub fn labels(self) -> impl Iterator<Item = &'a str> {
        self.ty.labels(self.value())
    }

    /// Whether it has any label. This is faster than asking for the first.
    #[inline]
    pub fn has_label(self) -> bool {
        self.ty.has_label(self.word)
    }
}

/// The value of a bit map.
#[derive(Clone, Copy, Debug)]
pub struct BitMap<'a> {
    ty: &'a model::BitMap,
    bits: u64,
}

impl<'a> BitMap<'a> {
    /// All its bits.
    #[inline]
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The names of the flags that have a bit set, in the order of the metadata.
    pub fn flags(self) -> impl Iterator<Item = &'a str> {
        self.ty.active_flags(self.bits)
    }
}
