//! Values, each on a line of its own.

use tsdl_trace::model::Field;
use tsdl_trace::{Array, Struct, Value, WideNumber};

use super::numbers;
use crate::render::visible::is_visible;
use crate::render::{TextBuffer, hexadecimal_pair};
use crate::wording::harmless;

/// Appends a scope, after the colon of its title. For a terminal, control characters are written out.
pub fn scope(members: &Struct, is_for_terminal: bool, buffer: &mut TextBuffer) {
    write_members(members, 4, is_for_terminal, buffer);
    buffer.fixed(b"\n");
}

/// Starts a line with an even `indent`.
pub fn new_line(indent: usize, buffer: &mut TextBuffer) {
    buffer.fixed(b"\n");
    for _ in 0..indent / 2 {
        buffer.fixed(b"  ");
    }
}

fn write_members(members: &Struct, indent: usize, is_for_terminal: bool, buffer: &mut TextBuffer) {
    if members.fields().is_empty() {
        buffer.text(" Empty");
    }
    for (field, member) in members.iter().filter(|(field, _)| is_visible(field)) {
        new_line(indent, buffer);
        buffer.text(field.name());
        buffer.fixed(b":");
        write_value(field, &member, indent + 2, is_for_terminal, buffer);
    }
}

/// Appends a value after its colon. What it holds goes at `indent`.
fn write_value(
    field: &Field,
    value: &Value,
    indent: usize,
    is_for_terminal: bool,
    buffer: &mut TextBuffer,
) {
    let starts_on_this_line = !matches!(
        value,
        Value::Struct(_) | Value::Variant(_) | Value::Optional(_)
    );
    buffer.fixed_if(starts_on_this_line, b" ");
    let base = || field.integer().map_or(10, |integer| integer.base);
    match value {
        Value::Unsigned(number) => numbers::in_base((*number).into(), base(), buffer),
        Value::Signed(number) => numbers::in_base((*number).into(), base(), buffer),
        Value::Enumeration(enumeration) => numbers::in_base(enumeration.value(), base(), buffer),
        Value::Float(number) => write_float(*number, buffer),
        Value::Bits(bits) => match WideNumber::new(field, *bits) {
            WideNumber::Float(number) => write_float(number, buffer),
            WideNumber::Unsigned(_) | WideNumber::Signed(_) | WideNumber::Huge(_) => {
                buffer.display(bits)
            }
        },
        Value::Text(text) if is_for_terminal => buffer.text(&harmless(&text.to_string())),
        Value::Text(text) => buffer.bytes(text.as_bytes()),
        Value::Struct(members) => write_members(members, indent, is_for_terminal, buffer),
        Value::Variant(variant) => {
            let option = variant.option();
            write_value(option, &variant.value(), indent, is_for_terminal, buffer);
        }
        Value::Boolean(truth) => buffer.text(if *truth { "Yes" } else { "No" }),
        Value::BitMap(map) => numbers::in_base(map.bits().into(), 16, buffer),
        Value::WideText(text) if is_for_terminal => buffer.text(&harmless(&text.to_string())),
        Value::WideText(text) => buffer.display(text),
        Value::Blob(bytes) => write_blob(bytes, indent, buffer),
        Value::Optional(optional) => match optional.value() {
            Some(content) => write_value(
                optional.content(),
                &content,
                indent,
                is_for_terminal,
                buffer,
            ),
            None => buffer.text(" None"),
        },
        Value::Array(array) => write_array(array, indent, is_for_terminal, buffer),
    }
}

fn write_blob(bytes: &[u8], indent: usize, buffer: &mut TextBuffer) {
    if bytes.is_empty() {
        return buffer.text("Empty");
    }
    buffer.text("Length ");
    numbers::decimal(bytes.len() as i128, buffer);
    buffer.fixed(b":");
    for line in bytes.chunks(16) {
        new_line(indent, buffer);
        for (index, &byte) in line.iter().enumerate() {
            buffer.fixed_if(index > 0, b" ");
            buffer.fixed(&hexadecimal_pair(byte));
        }
    }
}

fn write_array(array: &Array, indent: usize, is_for_terminal: bool, buffer: &mut TextBuffer) {
    if array.is_empty() {
        return buffer.text("Empty");
    }
    buffer.text("Length ");
    numbers::decimal(array.len() as i128, buffer);
    buffer.fixed(b":");
    for (index, element) in (0..).zip(array) {
        buffer.drain_if_long();
        new_line(indent, buffer);
        buffer.fixed(b"[");
        numbers::decimal(index, buffer);
        buffer.fixed(b"]:");
        write_value(
            array.element(),
            &element,
            indent + 2,
            is_for_terminal,
            buffer,
        );
    }
}

/// Appends a float as C's `%f` does.
pub fn write_float(number: f64, buffer: &mut TextBuffer) {
    if number.is_nan() {
        buffer.fixed_if(number.is_sign_negative(), b"-");
        buffer.text("nan");
    } else {
        buffer.display(format_args!("{number:.6}"));
    }
}
