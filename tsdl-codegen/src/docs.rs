//! Doc comments that describe the metadata. Its text only ever stands in a code span, on one line.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::{ByteOrder, Field, Length, Type};

pub fn doc(text: &str) -> TokenStream {
    let text = format!(" {text}");
    quote!(#[doc = #text])
}

/// The metadata's `text` as a code span that it cannot break out of.
pub fn code(text: &str) -> String {
    let escaped: String = text.chars().take(200).flat_map(char::escape_debug).collect();
    format!("`{}`", if text.is_empty() { " " } else { &escaped }.replace('`', "'"))
}

/// A field's name, type and place. `offset` is in bits from the start of its struct.
pub fn field(field: &Field, offset: Option<u64>) -> TokenStream {
    let place = match offset {
        Some(bits) if bits % 8 == 0 => format!(", at byte {}", bits / 8),
        Some(bits) => format!(", at bit {bits}"),
        None => String::new(),
    };
    doc(&format!("{}: {}{place}.", code(field.spelling()), kind(field)))
}

fn kind(field: &Field) -> String {
    let count = |length: &Length| match length {
        Length::Fixed(count) => count.to_string(),
        Length::Field(reference) => code(&reference.path),
    };
    let number = |kind: &str| match field.scalar() {
        Some((bits, ByteOrder::Big)) if bits > 8 => format!("{bits}-bit big-endian {kind}"),
        scalar => format!("{}-bit {kind}", scalar.map_or(0, |(bits, _)| bits)),
    };
    match &field.ty {
        Type::Integer(_) => number("integer"),
        Type::Enumeration(_) => number("enumeration"),
        Type::Float(_) => number("float"),
        Type::String => "string".to_owned(),
        Type::Text(length) => format!("{} bytes of text", count(length)),
        Type::Array(array) => format!("{} × {}", count(&array.length), kind(&array.element)),
        Type::Struct(_) => "struct".to_owned(),
        Type::Variant(variant) => format!("variant, selected by {}", code(&variant.tag.path)),
    }
}
