//! Doc comments that describe the metadata. Its text only ever stands in a code span, on one line.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::Field;

/// The most characters of the metadata's text that one code span shows.
const MAX_CODE_CHARS: usize = 200;

/// The attribute for a doc comment.
pub fn doc(text: &str) -> TokenStream {
    let text = format!(" {text}");
    quote!(#[doc = #text])
}

/// The metadata's `text` as a code span that it cannot break out of.
pub fn code(text: &str) -> String {
    // Markdown has no empty code span.
    if text.is_empty() {
        return "` `".to_owned();
    }
    let escaped: String = text
        .chars()
        .take(MAX_CODE_CHARS)
        .flat_map(char::escape_debug)
        .collect();
    format!("`{}`", escaped.replace('`', "'"))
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
