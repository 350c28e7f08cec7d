//! Text and labels, as every kind of table holds them.

use std::borrow::Cow;

use tsdl_runtime::WideText;
use tsdl_trace::Text;
use tsdl_trace::model::Field;

use crate::render::TextArrays;

/// The bytes of a field of text, without the NULs that pad it.
#[inline(always)]
pub fn text_bytes<'a>(field: &Field, text: Text<'a>, text_arrays: TextArrays) -> &'a [u8] {
    let is_array = field.size.is_some();
    if is_array {
        text_arrays.bytes(text)
    } else {
        text.unpadded_bytes()
    }
}

/// The text of a field in UTF-16 or UTF-32, without the NULs that pad it.
pub fn wide_text(field: &Field, text: WideText, text_arrays: TextArrays) -> String {
    text_arrays.of_wide(field, text)
}

/// The text of a field for a table: bytes that are not UTF-8 become `\xNN`.
#[inline(always)]
pub fn cell_text<'a>(field: &Field, text: Text<'a>, text_arrays: TextArrays) -> Cow<'a, [u8]> {
    let bytes = text_bytes(field, text, text_arrays);
    if bytes.is_ascii() {
        bytes.into()
    } else {
        escape_invalid(bytes)
    }
}

/// The text in which bytes that are not UTF-8 have become `\xNN`.
#[inline(never)]
pub fn escape_invalid(bytes: &[u8]) -> Cow<'_, [u8]> {
    if std::str::from_utf8(bytes).is_ok() {
        return bytes.into();
    }
    let mut escaped = Vec::new();
    for chunk in bytes.utf8_chunks() {
        escaped.extend_from_slice(chunk.valid().as_bytes());
        escaped.extend(chunk.invalid().escape_ascii());
    }
    escaped.into()
}

/// The labels of a value, with bars between them. A single label is borrowed.
pub fn cell_label<'l>(mut labels: impl Iterator<Item = &'l str>) -> Option<Cow<'l, str>> {
    let mut joined = Cow::Borrowed(labels.next()?);
    for label in labels {
        joined += "|";
        joined += label;
    }
    Some(joined)
}
