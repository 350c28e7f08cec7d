//! An event on each line, as a JSON object with exact values.

use tsdl_runtime::internal::sign_extend_wide;
use tsdl_trace::model::{Field, Integer, Role, Scope, Type};
use tsdl_trace::{Array, Bits, Class, Enumeration, Event, Packet, Struct, Value, Variant};

use super::template::Template;
use super::{Literal, Printer, Running, Sheet, Specials, TextArrays};
use crate::labels::Labels;
use crate::lazy::Lazy;

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    let mut sheet = Sheet::default();
    string(text.as_bytes(), &mut sheet);
    String::from_utf8_lossy(sheet.as_bytes()).into_owned()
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

const SCOPES: [(Scope, &str); 4] = [
    (Scope::Header, "header"),
    (Scope::CommonContext, "common_context"),
    (Scope::SpecificContext, "specific_context"),
    (Scope::Payload, "payload"),
];

/// The text of one event class.
struct Line {
    start: Literal,
    packet_context: Option<Template>,
    /// The [`SCOPES`]. One that it has starts with the keys of the absent ones before it.
    scopes: [Template; 4],
    end: Literal,
}

impl Line {
    #[cold]
    fn new(class: Class, labels: &Labels, text_arrays: TextArrays) -> Self {
        let mut pending = String::new();
        let scopes = SCOPES.map(|(scope, key)| {
            pending += &format!(",\"{key}\":");
            match class.scope(scope) {
                Some(field) => template(field, &std::mem::take(&mut pending), text_arrays),
                None => {
                    pending += "null";
                    Template::default()
                }
            }
        });
        let (name, trace) = (quote(class.name()), quote(&labels.trace(class.trace())));
        Self {
            start: Literal::new(format!(
                "{{\"name\":{name},\"id\":{},\"trace\":{trace},\"stream\":",
                class.id()
            )),
            packet_context: class
                .scope(Scope::PacketContext)
                .map(|field| template(field, "", text_arrays)),
            scopes,
            end: Literal::new(pending + "}\n"),
        }
    }

    #[inline(always)]
    fn write_scope<const INDEX: usize>(&self, event: &Event, sheet: &mut Sheet) {
        if let Some(prefix) = &self.scopes[INDEX].prefix {
            sheet.literal(prefix);
            object(event.scope(SCOPES[INDEX].0), &self.scopes[INDEX], sheet);
        }
    }
}

pub struct Json<'l> {
    labels: &'l Labels,
    text_arrays: TextArrays,
    lines: Lazy<Line>,
    streams: Lazy<Literal>,
    packets: Lazy<(Packet, Literal)>,
    cycles: Running,
    time: Running,
}

impl<'l> Json<'l> {
    pub fn new(labels: &'l Labels, text_arrays: TextArrays) -> Self {
        let (lines, streams, packets, cycles, time) = Default::default();
        Self {
            labels,
            text_arrays,
            lines,
            streams,
            packets,
            cycles,
            time,
        }
    }
}

impl Printer for Json<'_> {
    #[inline]
    fn event(&mut self, event: &Event, sheet: &mut Sheet) {
        let line = self.lines.get(event.class_key(), || {
            Line::new(event.class(), self.labels, self.text_arrays)
        });
        sheet.literal(&line.start);
        sheet.literal(self.streams.get(event.stream().index(), || {
            Literal::new(quote(Labels::stream(event.stream())) + ",\"cycles\":")
        }));
        match event.cycles() {
            Some(cycles) => self.cycles.write(cycles.into(), sheet),
            None => sheet.fixed(b"null"),
        }
        sheet.fixed(b",\"time_ns\":");
        match event.time() {
            Some(time) => self.time.write(time, sheet),
            None => sheet.fixed(b"null"),
        }
        sheet.literal(self.packets.for_packet(event.packet(), || {
            Literal::of(|sheet| {
                sheet.text(",\"packet_context\":");
                match &line.packet_context {
                    Some(template) => object(event.packet().context(), template, sheet),
                    None => sheet.text("null"),
                }
            })
        }));
        line.write_scope::<0>(event, sheet);
        line.write_scope::<1>(event, sheet);
        line.write_scope::<2>(event, sheet);
        line.write_scope::<3>(event, sheet);
        sheet.literal(&line.end);
    }
}

#[inline(never)]
pub fn object(inner: Struct, template: &Template, sheet: &mut Sheet) {
    sheet.fixed(b"{");
    #[expect(
        clippy::redundant_closure,
        reason = "a function's own shim would not be inlined"
    )]
    template.members(
        inner,
        sheet,
        #[inline(always)]
        |field, member, template, sheet| value(field, member, template, sheet),
    );
    sheet.fixed(b"}");
}

#[inline(never)]
fn elements(array: Array, template: &Template, sheet: &mut Sheet) {
    sheet.fixed(b"[");
    array.iter().fold(
        0,
        #[inline(always)]
        |commas, element| {
            sheet.put(*b",", commas);
            value(array.element(), element, template, sheet);
            1
        },
    );
    sheet.fixed(b"]");
}

#[inline(always)]
pub fn value(field: &Field, value: Value, template: &Template, sheet: &mut Sheet) {
    match value {
        Value::Unsigned(value) => sheet.unsigned(value),
        Value::Signed(value) => sheet.signed(value),
        Value::Text(text) if field.size.is_some() => {
            string(template.text_arrays.bytes(text), sheet)
        }
        Value::Text(text) => string(text.all_bytes(), sheet),
        Value::Float(value) => float(value, sheet),
        Value::Struct(inner) => object(inner, template, sheet),
        Value::Array(array) => elements(array, &template.children[0], sheet),
        Value::Enumeration(value) => {
            template.enumeration(value, sheet, |sheet| enumeration(value, sheet))
        }
        Value::Variant(variant) => option(variant, &template.children[variant.index()], sheet),
        Value::Bits(bits) => wide_number(field, &bits, sheet),
    }
}

#[inline(never)]
fn option(variant: Variant, template: &Template, sheet: &mut Sheet) {
    template
        .prefix
        .iter()
        .for_each(|prefix| sheet.literal(prefix));
    value(variant.option(), variant.value(), template, sheet);
    sheet.fixed(b"}");
}

#[inline(never)]
fn enumeration(value: Enumeration, sheet: &mut Sheet) {
    sheet.text("{\"value\":");
    sheet.integer(value.value());
    sheet.text(",\"labels\":[");
    for (index, label) in value.labels().enumerate() {
        sheet.put(*b",", usize::from(index > 0));
        string(label.as_bytes(), sheet);
    }
    sheet.text("]}");
}

#[cold]
fn wide_number(field: &Field, bits: &Bits, sheet: &mut Sheet) {
    match (field.integer(), super::floats::of_bits(field, bits)) {
        (Some(ty @ Integer { bits: ..=128, .. }), _) => wide(bits, ty, sheet),
        (_, Some(value)) => {
            sheet.display(format_args!("{{\"bits\":\"{bits}\",\"value\":"));
            float(value, sheet);
            sheet.fixed(b"}");
        }
        _ => sheet.display(format_args!("\"{bits}\"")),
    }
}

/// An integer of up to 128 bits, in decimal.
pub fn wide(bits: &Bits, ty: &Integer, sheet: &mut Sheet) {
    if ty.signed {
        sheet.display(sign_extend_wide(bits.to_u128(), ty.bits))
    } else {
        sheet.display(bits.to_u128())
    }
}

/// The shortest number that reads back the same. JSON has none for what is not finite, so that is a string.
#[inline(never)]
pub fn float(value: f64, sheet: &mut Sheet) {
    match value {
        _ if value.is_finite() => sheet.text(zmij::Buffer::new().format_finite(value)),
        f64::INFINITY => sheet.text("\"Infinity\""),
        f64::NEG_INFINITY => sheet.text("\"-Infinity\""),
        _ => sheet.text("\"NaN\""),
    }
}

/// A string or, for bytes that are not UTF-8, `{"bytes":[...]}`.
#[inline(never)]
pub fn string(bytes: &[u8], sheet: &mut Sheet) {
    static SPECIALS: Specials = Specials::new(b"\"\\", 0x80..=0xff);
    let start = sheet.len();
    sheet.fixed(b"\"");
    match sheet.plain_prefix(bytes, &SPECIALS) {
        [] => sheet.fixed(b"\""),
        rest => unusual_string(bytes, rest, start, sheet),
    }
}

#[inline(never)]
fn unusual_string(all: &[u8], rest: &[u8], start: usize, sheet: &mut Sheet) {
    let Ok(rest) = std::str::from_utf8(rest) else {
        sheet.truncate(start);
        return sheet.display(format_args!(
            "{{\"bytes\":{}}}",
            format!("{all:?}").replace(' ', "")
        ));
    };
    for character in rest.chars() {
        match character {
            '"' | '\\' => sheet.fixed(&[b'\\', character as u8]),
            '\n' => sheet.fixed(b"\\n"),
            '\t' => sheet.fixed(b"\\t"),
            '\0' => sheet.fixed(b"\\u0000"),
            _ if character.is_control() => {
                sheet.display(format_args!("\\u{:04x}", u32::from(character)))
            }
            _ => sheet.text(character.encode_utf8(&mut [0; 4])),
        }
    }
    sheet.fixed(b"\"");
}
