//! Types in words.

use std::fmt;

use super::{ByteOrder, Length, Type};

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(count) => count.fmt(f),
            Self::Field(reference) => write!(f, "`{}`", reference.path),
        }
    }
}

/// A noun, such as "unsigned 16-bit integer". The only text from the metadata in it is paths.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = |bits: u32, order: ByteOrder| {
            if bits > 8 && order == ByteOrder::Big {
                " big-endian"
            } else {
                ""
            }
        };
        let (integer, kind) = match self {
            Self::Integer(integer) => (integer, "integer"),
            Self::Enumeration(enumeration) => (&enumeration.container, "enumeration"),
            Self::Float(float) => {
                return write!(
                    f,
                    "{}-bit{} float",
                    float.bits(),
                    order(float.bits(), float.order)
                );
            }
            Self::String => return f.write_str("string"),
            Self::Text(length) => return write!(f, "text of {length} bytes"),
            Self::Array(array) => {
                return write!(f, "array of {} \u{d7} {}", array.length, array.element.ty);
            }
            Self::Struct(_) => return f.write_str("struct"),
            Self::Variant(variant) => {
                return write!(f, "variant selected by `{}`", variant.tag.path);
            }
        };
        let sign = if integer.signed { "signed" } else { "unsigned" };
        write!(
            f,
            "{sign} {}-bit{} {kind}",
            integer.bits,
            order(integer.bits, integer.order)
        )
    }
}
