//! Values, each on a line of its own.

use tsdl_trace::model::Field;
use tsdl_trace::{Struct, Value};

use super::numbers;
use crate::console::harmless;
use crate::format::visible::is_visible;
use crate::format::{Sheet, floats};

/// A scope, after the colon of its title. For a terminal, control characters are written out.
pub fn scope(scope: &Struct, is_terminal: bool, sheet: &mut Sheet) {
    members(scope, 4, is_terminal, sheet);
    sheet.fixed(b"\n");
}

pub fn new_line(indent: usize, sheet: &mut Sheet) {
    sheet.fixed(b"\n");
    (0..indent / 2).for_each(|_| sheet.fixed(b"  "));
}

fn members(inner: &Struct, indent: usize, is_terminal: bool, sheet: &mut Sheet) {
    sheet.text(if inner.fields().is_empty() {
        " Empty"
    } else {
        ""
    });
    for (field, member) in inner.iter().filter(|(field, _)| is_visible(field)) {
        new_line(indent, sheet);
        sheet.text(field.name());
        sheet.fixed(b":");
        value(field, &member, indent + 2, is_terminal, sheet);
    }
}

/// A value after its colon. What it holds goes at `indent`.
fn value(field: &Field, shown: &Value, indent: usize, is_terminal: bool, sheet: &mut Sheet) {
    sheet.put(
        *b" ",
        usize::from(!matches!(shown, Value::Struct(_) | Value::Variant(_))),
    );
    match shown {
        Value::Unsigned(_) | Value::Signed(_) | Value::Enumeration(_) => numbers::in_base(
            shown.as_i128().unwrap_or(0),
            field.integer().map_or(10, |ty| ty.base),
            sheet,
        ),
        Value::Float(value) => float(*value, sheet),
        Value::Bits(bits) => match floats::of_bits(field, bits) {
            Some(value) => float(value, sheet),
            None => sheet.display(bits),
        },
        Value::Text(text) if is_terminal => sheet.text(&harmless(&text.to_string())),
        Value::Text(text) => sheet.bytes(text.as_bytes()),
        Value::Struct(inner) => members(inner, indent, is_terminal, sheet),
        Value::Variant(variant) => value(
            variant.option(),
            &variant.value(),
            indent,
            is_terminal,
            sheet,
        ),
        Value::Array(array) if array.is_empty() => sheet.text("Empty"),
        Value::Array(array) => {
            sheet.text("Length ");
            numbers::decimal(array.len() as i128, sheet);
            sheet.fixed(b":");
            for (index, element) in (0..).zip(array) {
                new_line(indent, sheet);
                sheet.fixed(b"[");
                numbers::decimal(index, sheet);
                sheet.fixed(b"]:");
                value(array.element(), &element, indent + 2, is_terminal, sheet);
            }
        }
    }
}

/// As C's `%f`.
fn float(value: f64, sheet: &mut Sheet) {
    if value.is_nan() {
        sheet.text(if value.is_sign_negative() {
            "-nan"
        } else {
            "nan"
        })
    } else {
        sheet.display(format_args!("{value:.6}"))
    }
}
