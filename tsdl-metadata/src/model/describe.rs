//! Types in words.

use std::fmt;

use super::{ByteOrder, Encoding, FieldPath, Length, Packing, Type};

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(count) => count.fmt(f),
            Self::Field(reference) => write!(f, "`{}`", shown(&reference.path)),
        }
    }
}

/// `path` as text that cannot leave the backticks around it, or its line. A name of CTF 2 may be any text.
fn shown(path: &FieldPath) -> String {
    path.to_string()
        .replace('`', "'")
        .escape_debug()
        .to_string()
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
            Self::Boolean(_) => return f.write_str("boolean"),
            Self::BitMap(map) => return write!(f, "bit map of {} bits", map.container.bits),
            Self::WideText(text) => {
                let encoding = match text.encoding {
                    Encoding::Utf16(_) => "UTF-16",
                    Encoding::Utf32(_) => "UTF-32",
                };
                return match &text.length {
                    Some(length) => write!(f, "{encoding} text of {length} bytes"),
                    None => write!(f, "{encoding} string"),
                };
            }
            Self::Blob(blob) => return write!(f, "BLOB of {} bytes", blob.length),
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
                let tag = shown(&variant.tag.path);
                return match variant.optional_content() {
                    Some(content) => write!(f, "optional {}, selected by `{tag}`", content.ty),
                    None => write!(f, "variant selected by `{tag}`"),
                };
            }
        };
        let sign = if integer.signed { "signed" } else { "unsigned" };
        if integer.packing == Packing::Variable {
            return write!(f, "{sign} variable-length {kind}");
        }
        write!(
            f,
            "{sign} {}-bit{} {kind}",
            integer.bits,
            order(integer.bits, integer.order)
        )
    }
}
