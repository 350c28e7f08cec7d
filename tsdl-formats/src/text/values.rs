//! Values as babeltrace2 prints them.
//!
//! [`write_value`] is inlined into the loops over members and over elements, so a decimal number costs no call.
//! Everything longer is kept out of line, so that those loops stay small.

use tsdl_runtime::internal::mask;
use tsdl_trace::model::{Field, Integer, Type};
use tsdl_trace::{Array, BitMap, Bits, Enumeration, Struct, Value, WideNumber};

use super::style::{RESET, Style, VALUE};
use crate::render::{SpecialBytes, Template, TextBuffer, floats, hexadecimal_pair};

/// The first byte in UTF-8 of the control characters from U+0080 to U+009F, which some terminals obey.
const C1_LEAD: u8 = 0xc2;

/// Appends a scope, if it is shown. Only then is it looked up, by `members`.
#[inline(always)]
pub fn scope<'a>(
    members: impl FnOnce() -> Struct<'a>,
    template: &Template,
    style: Style,
    buffer: &mut TextBuffer,
) {
    if let Some(prefix) = &template.prefix {
        buffer.literal(prefix);
        write_members(members(), template, style, buffer);
    }
}

/// Appends the members of a struct, and its closing brace.
#[inline(never)]
fn write_members(members: Struct, template: &Template, style: Style, buffer: &mut TextBuffer) {
    template.members(
        members,
        buffer,
        #[inline(always)]
        |field, member, template, buffer| write_value(field, member, template, style, buffer),
    );
    buffer.fixed(b" }");
}

#[inline(never)]
fn write_array(array: Array, template: &Template, style: Style, buffer: &mut TextBuffer) {
    if !style.has_names {
        return write_bare_array(array, template, style, buffer);
    }
    buffer.fixed(b"[");
    // The iterator has a `fold` of its own, which is faster than calling `next` for each element.
    array.iter().fold(
        0,
        #[inline(always)]
        |index, element| {
            buffer.drain_if_long();
            // Both separators are padded to four bytes, so that either is one store.
            let (separator, len) = if index == 0 {
                (*b" [  ", 2)
            } else {
                (*b", [ ", 3)
            };
            buffer.put(separator, len);
            buffer.unsigned(index);
            buffer.fixed(b"] = ");
            write_value(array.element(), element, template, style, buffer);
            index + 1
        },
    );
    buffer.fixed(b" ]");
}

/// Appends the elements of an array with no indexes.
#[inline(never)]
fn write_bare_array(array: Array, template: &Template, style: Style, buffer: &mut TextBuffer) {
    buffer.fixed(b"[");
    for (index, element) in array.iter().enumerate() {
        buffer.drain_if_long();
        buffer.fixed_if(index > 0, b",");
        buffer.fixed(b" ");
        write_value(array.element(), element, template, style, buffer);
    }
    buffer.fixed(b" ]");
}

#[inline(always)]
fn write_value(
    field: &Field,
    value: Value,
    template: &Template,
    style: Style,
    buffer: &mut TextBuffer,
) {
    let is_scalar = matches!(
        value,
        Value::Unsigned(_) | Value::Signed(_) | Value::Text(_) | Value::Float(_)
    );
    if is_scalar {
        style.switch(VALUE, buffer);
    }
    match (value, &field.ty) {
        (Value::Unsigned(number), Type::Integer(Integer { base: 10, .. })) => {
            buffer.unsigned(number)
        }
        (Value::Signed(number), Type::Integer(Integer { base: 10, .. })) => buffer.signed(number),
        (Value::Unsigned(number), Type::Integer(ty)) => write_integer(number, ty, buffer),
        (Value::Signed(number), Type::Integer(ty)) => {
            write_integer(number.cast_unsigned(), ty, buffer)
        }
        (Value::Text(text), _) => write_quoted(text.all_bytes(), style, buffer),
        (Value::Float(number), _) => floats::general(number, buffer),
        (Value::Array(array), _) => write_array(array, &template.children[0], style, buffer),
        (value, _) => write_rare_value(field, value, template, style, buffer),
    }
    if is_scalar {
        style.switch(RESET, buffer);
    }
}

#[inline(never)]
fn write_rare_value(
    field: &Field,
    value: Value,
    template: &Template,
    style: Style,
    buffer: &mut TextBuffer,
) {
    match value {
        Value::Struct(members) => {
            buffer.fixed(b"{");
            write_members(members, template, style, buffer);
        }
        Value::Variant(variant) => {
            let template = &template.children[variant.index()];
            buffer.fixed(b"{ ");
            write_value(variant.option(), variant.value(), template, style, buffer);
            buffer.fixed(b" }");
        }
        Value::Enumeration(enumeration) => template.enumeration(enumeration, buffer, |buffer| {
            write_enumeration(field, enumeration, style, buffer);
        }),
        Value::Bits(bits) => write_wide_number(field, bits, buffer),
        Value::Boolean(truth) => in_value_colour(style, buffer, |buffer| buffer.display(truth)),
        Value::WideText(text) => in_value_colour(style, buffer, |buffer| {
            write_quoted(text.to_string().as_bytes(), style, buffer)
        }),
        Value::BitMap(map) => write_bit_map(map, style, buffer),
        Value::Blob(bytes) => {
            buffer.fixed(b"{ ");
            for &byte in bytes {
                buffer.drain_if_long();
                buffer.fixed(&hexadecimal_pair(byte));
                buffer.fixed(b" ");
            }
            buffer.fixed(b"}");
        }
        Value::Optional(optional) => match optional.value() {
            Some(content) => {
                buffer.fixed(b"{ ");
                write_value(
                    optional.content(),
                    content,
                    &template.children[0],
                    style,
                    buffer,
                );
                buffer.fixed(b" }");
            }
            None => buffer.fixed(b"<none>"),
        },
        // `write_value` has appended these itself.
        Value::Unsigned(_)
        | Value::Signed(_)
        | Value::Float(_)
        | Value::Text(_)
        | Value::Array(_) => {}
    }
}

fn in_value_colour(style: Style, buffer: &mut TextBuffer, write: impl FnOnce(&mut TextBuffer)) {
    style.switch(VALUE, buffer);
    write(buffer);
    style.switch(RESET, buffer);
}

fn write_label(label: &str, style: Style, buffer: &mut TextBuffer) {
    let label_style = Style {
        is_for_terminal: true,
        ..style
    };
    write_quoted(label.as_bytes(), label_style, buffer);
}

fn write_bit_map(map: BitMap, style: Style, buffer: &mut TextBuffer) {
    in_value_colour(style, buffer, |buffer| {
        buffer.fixed(b"0x");
        buffer.hexadecimal(map.bits());
    });
    let mut has_flag = false;
    for flag in map.flags() {
        buffer.text(if has_flag { ", " } else { " { " });
        write_label(flag, style, buffer);
        has_flag = true;
    }
    buffer.fixed_if(has_flag, b" }");
}

fn write_enumeration(
    field: &Field,
    enumeration: Enumeration,
    style: Style,
    buffer: &mut TextBuffer,
) {
    buffer.fixed(b"( ");
    let mut has_label = false;
    for label in enumeration.labels() {
        buffer.fixed_if(has_label, b", ");
        write_label(label, style, buffer);
        has_label = true;
    }
    buffer.fixed_if(!has_label, b"<unknown>");
    buffer.fixed(b" : container = ");
    if let Some(container) = field.integer() {
        write_integer(enumeration.value() as u64, container, buffer);
    }
    buffer.fixed(b" )");
}

fn write_wide_number(field: &Field, bits: Bits, buffer: &mut TextBuffer) {
    let is_decimal = field.integer().is_some_and(|integer| integer.base == 10);
    match WideNumber::new(field, bits) {
        WideNumber::Float(number) => floats::general(number, buffer),
        integer if is_decimal => buffer.display(integer),
        WideNumber::Unsigned(_) | WideNumber::Signed(_) | WideNumber::Huge(_) => {
            buffer.display(bits)
        }
    }
}

/// Appends an integer in its base. A negative one shows as many ones as fill its highest digit.
#[inline(never)]
fn write_integer(word: u64, ty: &Integer, buffer: &mut TextBuffer) {
    let in_whole_digits =
        |digit_bits: u32| word & mask(ty.bits.next_multiple_of(digit_bits).min(64));
    match ty.base {
        16 => {
            buffer.fixed(b"0x");
            buffer.hexadecimal(in_whole_digits(4));
        }
        8 => buffer.display(format_args!("0{:o}", in_whole_digits(3))),
        2 => {
            let width = ty.bits as usize;
            buffer.display(format_args!("0b{:0width$b}", in_whole_digits(1)));
        }
        _ if ty.signed => buffer.signed(word.cast_signed()),
        _ => buffer.unsigned(word),
    }
}

/// Appends text up to its first NUL, in quotes and with C's escapes.
#[inline(never)]
pub fn write_quoted(mut bytes: &[u8], style: Style, buffer: &mut TextBuffer) {
    static SPECIALS: SpecialBytes = SpecialBytes::new(b"\"'?\\", C1_LEAD..=C1_LEAD);
    buffer.fixed(b"\"");
    loop {
        bytes = match buffer.plain_prefix(bytes, &SPECIALS) {
            [] | [0, ..] => break,
            [C1_LEAD, control @ 0x80..=0x9f, rest @ ..] if style.is_for_terminal => {
                buffer.display(format_args!("\\x{C1_LEAD:02x}\\x{control:02x}"));
                rest
            }
            [C1_LEAD, rest @ ..] => {
                buffer.fixed(&[C1_LEAD]);
                rest
            }
            [special, rest @ ..] => {
                write_escape(*special, buffer);
                rest
            }
        };
    }
    buffer.fixed(b"\"");
}

fn write_escape(byte: u8, buffer: &mut TextBuffer) {
    let letter = match byte {
        b'"' | b'\'' | b'?' | b'\\' => byte,
        0x07 => b'a',
        0x08 => b'b',
        0x1b => b'e',
        0x0c => b'f',
        b'\n' => b'n',
        b'\r' => b'r',
        b'\t' => b't',
        0x0b => b'v',
        _ => return buffer.display(format_args!("\\x{byte:02x}")),
    };
    buffer.fixed(&[b'\\', letter]);
}
