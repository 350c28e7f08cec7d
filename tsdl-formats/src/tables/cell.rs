//! Text and labels, as every kind of table holds them.

use std::borrow::Cow;

use tsdl_trace::model::Field;
use tsdl_trace::{Enumeration, Text};

use crate::render::TextArrays;

/// The text of a field for a table: bytes that are not UTF-8 become `\xNN`.
#[inline(always)]
pub fn cell_text<'a>(field: &Field, text: Text<'a>, text_arrays: TextArrays) -> Cow<'a, [u8]> {
    let bytes = if field.size.is_some() {
        text_arrays.bytes(text)
    } else {
        text.unpadded_bytes()
    };
    if bytes.is_ascii() {
        bytes.into()
    } else {
        beyond_ascii(bytes)
    }
}

#[inline(never)]
fn beyond_ascii(bytes: &[u8]) -> Cow<'_, [u8]> {
    if std::str::from_utf8(bytes).is_ok() {
        return bytes.into();
    }
    bytes
        .utf8_chunks()
        .flat_map(|chunk| chunk.valid().bytes().chain(chunk.invalid().escape_ascii()))
        .collect()
}

/// The labels of a value, with bars between them.
pub fn cell_label(value: Enumeration<'_>) -> Option<Cow<'_, str>> {
    value
        .labels()
        .map(Cow::Borrowed)
        .reduce(|all, label| all + "|" + label)
}
