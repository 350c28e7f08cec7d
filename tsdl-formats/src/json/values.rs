//! Values as JSON. Tables and timelines hold them too.

use tsdl_trace::model::{Field, Role, Type};
use tsdl_trace::{Array, Bits, Enumeration, Struct, Value, Variant, WideNumber};

use crate::render::{SpecialBytes, Template, TextArrays, TextBuffer};

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    let mut buffer = TextBuffer::default();
    string(text.as_bytes(), &mut buffer);
    String::from_utf8_lossy(buffer.as_bytes()).into_owned()
}

/// The keys within the values of `field`. `own` stands before it.
pub fn template(field: &Field, own: &str, text_arrays: TextArrays) -> Template {
    let prefix = |parent: &Field, field: &Field, is_first: bool| match parent.ty {
        Type::Struct(_) if field.role == Some(Role::Padding) => None,
        Type::Struct(_) => Some(format!(
            "{}{}:",
            if is_first { "" } else { "," },
            quote(field.name())
        )),
        _ => Some(format!("{{{}:", quote(field.name()))),
    };
    let mut template = Template::new(field, Some(own.to_owned()), &prefix);
    template.set_text_arrays(text_arrays);
    template
}

#[inline(never)]
pub fn object(inner: Struct, template: &Template, buffer: &mut TextBuffer) {
    buffer.fixed(b"{");
    #[expect(
        clippy::redundant_closure,
        reason = "a function's own shim would not be inlined"
    )]
    template.members(
        inner,
        buffer,
        #[inline(always)]
        |field, member, template, buffer| value(field, member, template, buffer),
    );
    buffer.fixed(b"}");
}

#[inline(never)]
fn elements(array: Array, template: &Template, buffer: &mut TextBuffer) {
    buffer.fixed(b"[");
    array.iter().fold(
        0,
        #[inline(always)]
        |commas, element| {
            buffer.put(*b",", commas);
            value(array.element(), element, template, buffer);
            1
        },
    );
    buffer.fixed(b"]");
}

#[inline(always)]
pub fn value(field: &Field, value: Value, template: &Template, buffer: &mut TextBuffer) {
    match value {
        Value::Unsigned(value) => buffer.unsigned(value),
        Value::Signed(value) => buffer.signed(value),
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
    }
}

#[inline(never)]
fn option(variant: Variant, template: &Template, buffer: &mut TextBuffer) {
    template
        .prefix
        .iter()
        .for_each(|prefix| buffer.literal(prefix));
    value(variant.option(), variant.value(), template, buffer);
    buffer.fixed(b"}");
}

#[inline(never)]
fn enumeration(value: Enumeration, buffer: &mut TextBuffer) {
    buffer.text("{\"value\":");
    buffer.integer(value.value());
    buffer.text(",\"labels\":[");
    for (index, label) in value.labels().enumerate() {
        buffer.put(*b",", usize::from(index > 0));
        string(label.as_bytes(), buffer);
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

/// The shortest number that reads back the same. JSON has none for what is not finite, so that is a string.
#[inline(never)]
pub fn float(value: f64, buffer: &mut TextBuffer) {
    match value {
        _ if value.is_finite() => buffer.text(zmij::Buffer::new().format_finite(value)),
        f64::INFINITY => buffer.text("\"Infinity\""),
        f64::NEG_INFINITY => buffer.text("\"-Infinity\""),
        _ => buffer.text("\"NaN\""),
    }
}

/// A string or, for bytes that are not UTF-8, `{"bytes":[...]}`.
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

#[inline(never)]
fn unusual_string(all: &[u8], rest: &[u8], start: usize, buffer: &mut TextBuffer) {
    let Ok(rest) = std::str::from_utf8(rest) else {
        buffer.truncate(start);
        return buffer.display(format_args!(
            "{{\"bytes\":{}}}",
            format!("{all:?}").replace(' ', "")
        ));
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
