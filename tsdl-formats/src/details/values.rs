//! Values, each on a line of its own.

use tsdl_trace::model::Field;
use tsdl_trace::{Struct, Value, WideNumber};

use super::numbers;
use crate::render::TextBuffer;
use crate::render::visible::is_visible;
use crate::wording::harmless;

/// A scope, after the colon of its title. For a terminal, control characters are written out.
pub fn scope(scope: &Struct, is_terminal: bool, buffer: &mut TextBuffer) {
    members(scope, 4, is_terminal, buffer);
    buffer.fixed(b"\n");
}

pub fn new_line(indent: usize, buffer: &mut TextBuffer) {
    buffer.fixed(b"\n");
    (0..indent / 2).for_each(|_| buffer.fixed(b"  "));
}

fn members(inner: &Struct, indent: usize, is_terminal: bool, buffer: &mut TextBuffer) {
    buffer.text(if inner.fields().is_empty() {
        " Empty"
    } else {
        ""
    });
    for (field, member) in inner.iter().filter(|(field, _)| is_visible(field)) {
        new_line(indent, buffer);
        buffer.text(field.name());
        buffer.fixed(b":");
        value(field, &member, indent + 2, is_terminal, buffer);
    }
}

/// A value after its colon. What it holds goes at `indent`.
fn value(field: &Field, shown: &Value, indent: usize, is_terminal: bool, buffer: &mut TextBuffer) {
    buffer.put(
        *b" ",
        usize::from(!matches!(shown, Value::Struct(_) | Value::Variant(_))),
    );
    match shown {
        Value::Unsigned(_) | Value::Signed(_) | Value::Enumeration(_) => numbers::in_base(
            shown.as_i128().unwrap_or(0),
            field.integer().map_or(10, |ty| ty.base),
            buffer,
        ),
        Value::Float(value) => float(*value, buffer),
        Value::Bits(bits) => match WideNumber::new(field, *bits) {
            WideNumber::Float(value) => float(value, buffer),
            _ => buffer.display(bits),
        },
        Value::Text(text) if is_terminal => buffer.text(&harmless(&text.to_string())),
        Value::Text(text) => buffer.bytes(text.as_bytes()),
        Value::Struct(inner) => members(inner, indent, is_terminal, buffer),
        Value::Variant(variant) => value(
            variant.option(),
            &variant.value(),
            indent,
            is_terminal,
            buffer,
        ),
        Value::Array(array) if array.is_empty() => buffer.text("Empty"),
        Value::Array(array) => {
            buffer.text("Length ");
            numbers::decimal(array.len() as i128, buffer);
            buffer.fixed(b":");
            for (index, element) in (0..).zip(array) {
                new_line(indent, buffer);
                buffer.fixed(b"[");
                numbers::decimal(index, buffer);
                buffer.fixed(b"]:");
                value(array.element(), &element, indent + 2, is_terminal, buffer);
            }
        }
    }
}

/// As C's `%f`.
fn float(value: f64, buffer: &mut TextBuffer) {
    if value.is_nan() {
        buffer.text(if value.is_sign_negative() {
            "-nan"
        } else {
            "nan"
        })
    } else {
        buffer.display(format_args!("{value:.6}"))
    }
}
