//! Doc comments that describe the metadata. Its text only ever stands in a code span, on one line.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::Field;

pub fn doc(text: &str) -> TokenStream {
    let text = format!(" {text}");
    quote!(#[doc = #text])
}

/// The metadata's `text` as a code span that it cannot break out of.
pub fn code(text: &str) -> String {
    let escaped: String = text
        .chars()
        .take(200)
        .flat_map(char::escape_debug)
        .collect();
    format!(
        "`{}`",
        if text.is_empty() { " " } else { &escaped }.replace('`', "'")
    )
}

/// A field's name, type and place. `offset` is in bits from the start of its struct.
pub fn field(field: &Field, offset: Option<u64>) -> TokenStream {
    let place = match offset {
        Some(bits) if bits % 8 == 0 => format!(", at byte {}", bits / 8),
        Some(bits) => format!(", at bit {bits}"),
        None => String::new(),
    };
    doc(&format!("{}: {}{place}.", code(field.spelling()), field.ty))
}
