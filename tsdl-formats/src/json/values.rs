//! Values as JSON. Tables and timelines hold them too.

use tsdl_trace::model::{Field, Role, Type};
use tsdl_trace::{Array, BitMap, Bits, Enumeration, Optional, Struct, Value, Variant, WideNumber};

use crate::render::{SpecialBytes, Template, TextArrays, TextBuffer};

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    let mut buffer = TextBuffer::default();
    string(text.as_bytes(), &mut buffer);
    String::from_utf8_lossy(buffer.as_bytes()).into_owned()
}

/// The template that has the keys within the values of `field`, before which stands `prefix`.
pub fn template(field: &Field, prefix: &str, text_arrays: TextArrays) -> Template {
    let child_prefix = |parent: &Field, child: &Field, is_first: bool| {
        let key = quote(child.name());
        // A variant is an object with one key. The prefix of an array's element is never used.
        if !matches!(parent.ty, Type::Struct(_)) {
            return Some(format!("{{{key}:"));
        }
        if child.role == Some(Role::Padding) {
            return None;
        }
        let comma = if is_first { "" } else { "," };
        Some(format!("{comma}{key}:"))
    };
    let mut template = Template::new(field, Some(prefix.to_owned()), &child_prefix);
    template.set_text_arrays(text_arrays);
    template
}

/// Appends a struct.
#[inline(never)]
pub fn object(members: Struct, template: &Template, buffer: &mut TextBuffer) {
    buffer.fixed(b"{");
    #[expect(
        clippy::redundant_closure,
        reason = "a function's own shim would not be inlined"
    )]
    template.members(
        members,
        buffer,
        #[inline(always)]
        |field, member, template, buffer| value(field, member, template, buffer),
    );
    buffer.fixed(b"}");
}

#[inline(never)]
fn elements(array: Array, template: &Template, buffer: &mut TextBuffer) {
    buffer.fixed(b"[");
    // The iterator has a `fold` of its own, which is faster than calling `next` for each element.
    array.iter().fold(
        false,
        #[inline(always)]
        |needs_comma, element| {
            buffer.drain_if_long();
            buffer.fixed_if(needs_comma, b",");
            value(array.element(), element, template, buffer);
            true
        },
    );
    buffer.fixed(b"]");
}

/// Appends any value. This is inlined into the loops over members and elements, so an integer costs no call.
#[inline(always)]
pub fn value(field: &Field, value: Value, template: &Template, buffer: &mut TextBuffer) {
    match value {
        Value::Unsigned(value) => buffer.unsigned(value),
        Value::Signed(value) => buffer.signed(value),
        // Text of a fixed size is an array of characters.
        Value::Text(text) if field.size.is_some() => {
            string(template.text_arrays.bytes(text), buffer)
        }
        Value::Text(text) => string(text.all_bytes(), buffer),
        Value::Float(value) => float(value, buffer),
        Value::Struct(inner) => object(inner, template, buffer),
        Value::Array(array) => elements(array, &template.children[0], buffer),
        Value::Enumeration(value) => {
            template.enumeration(value, buffer, |buffer| enumeration(value, buffer))
        }
        Value::Variant(variant) => option(variant, &template.children[variant.index()], buffer),
        Value::Bits(bits) => wide_number(field, &bits, buffer),
        Value::Boolean(truth) => buffer.text(if truth { "true" } else { "false" }),
        Value::BitMap(map) => bit_map(map, buffer),
        Value::WideText(text) => {
            string(template.text_arrays.of_wide(field, text).as_bytes(), buffer)
        }
        Value::Blob(bytes) => byte_array(bytes, buffer),
        Value::Optional(field) => optional(field, &template.children[0], buffer),
    }
}

#[inline(never)]
fn optional(optional: Optional, template: &Template, buffer: &mut TextBuffer) {
    match optional.value() {
        Some(content) => value(optional.content(), content, template, buffer),
        None => buffer.text("null"),
    }
}

#[inline(never)]
fn bit_map(map: BitMap, buffer: &mut TextBuffer) {
    named_number(map.bits().into(), "flags", map.flags(), buffer);
}

#[inline(never)]
fn option(variant: Variant, template: &Template, buffer: &mut TextBuffer) {
    if let Some(prefix) = &template.prefix {
        buffer.literal(prefix);
    }
    value(variant.option(), variant.value(), template, buffer);
    buffer.fixed(b"}");
}

#[inline(never)]
fn enumeration(value: Enumeration, buffer: &mut TextBuffer) {
    named_number(value.value(), "labels", value.labels(), buffer);
}

/// Appends an object of a `number`, and of its `names` under `key`.
fn named_number<'n>(
    number: i128,
    key: &str,
    names: impl Iterator<Item = &'n str>,
    buffer: &mut TextBuffer,
) {
    buffer.text("{\"value\":");
    buffer.integer(number);
    buffer.text(",\"");
    buffer.text(key);
    buffer.text("\":[");
    for (index, name) in names.enumerate() {
        buffer.fixed_if(index > 0, b",");
        string(name.as_bytes(), buffer);
    }
    buffer.text("]}");
}

#[cold]
fn wide_number(field: &Field, bits: &Bits, buffer: &mut TextBuffer) {
    match WideNumber::new(field, *bits) {
        WideNumber::Float(value) => {
            buffer.display(format_args!("{{\"bits\":\"{bits}\",\"value\":"));
            float(value, buffer);
            buffer.fixed(b"}");
        }
        WideNumber::Huge(bits) => buffer.display(format_args!("\"{bits}\"")),
        integer @ (WideNumber::Unsigned(_) | WideNumber::Signed(_)) => buffer.display(integer),
    }
}

/// Appends the shortest number that reads back the same. JSON has none for what is not finite, so that is a string.
#[inline(never)]
pub fn float(value: f64, buffer: &mut TextBuffer) {
    match value {
        _ if value.is_finite() => buffer.text(zmij::Buffer::new().format_finite(value)),
        f64::INFINITY => buffer.text("\"Infinity\""),
        f64::NEG_INFINITY => buffer.text("\"-Infinity\""),
        _ => buffer.text("\"NaN\""),
    }
}

/// Appends a string or, for bytes that are not UTF-8, `{"bytes":[...]}`.
#[inline(never)]
pub fn string(bytes: &[u8], buffer: &mut TextBuffer) {
    static SPECIALS: SpecialBytes = SpecialBytes::new(b"\"\\", 0x80..=0xff);
    let start = buffer.len();
    buffer.fixed(b"\"");
    match buffer.plain_prefix(bytes, &SPECIALS) {
        [] => buffer.fixed(b"\""),
        rest => unusual_string(bytes, rest, start, buffer),
    }
}

/// Appends the `rest` of a string from its first special byte on. The text of `all` its bytes begins at `start`.
#[inline(never)]
fn unusual_string(all: &[u8], rest: &[u8], start: usize, buffer: &mut TextBuffer) {
    let Ok(rest) = std::str::from_utf8(rest) else {
        buffer.truncate(start);
        return byte_array(all, buffer);
    };
    for character in rest.chars() {
        match character {
            '"' | '\\' => buffer.fixed(&[b'\\', character as u8]),
            '\n' => buffer.fixed(b"\\n"),
            '\t' => buffer.fixed(b"\\t"),
            '\0' => buffer.fixed(b"\\u0000"),
            _ if character.is_control() => {
                buffer.display(format_args!("\\u{:04x}", u32::from(character)))
            }
            _ => buffer.text(character.encode_utf8(&mut [0; 4])),
        }
    }
    buffer.fixed(b"\"");
}

#[inline(never)]
fn byte_array(bytes: &[u8], buffer: &mut TextBuffer) {
    buffer.text("{\"bytes\":[");
    for (index, &byte) in bytes.iter().enumerate() {
        buffer.drain_if_long();
        buffer.fixed_if(index > 0, b",");
        buffer.unsigned(byte.into());
    }
    buffer.text("]}");
}
