//! babeltrace2's default text, to the byte.

use tsdl_runtime::internal::mask;
use tsdl_trace::model::{EnvValue, Field, Integer, Scope, Type};
use tsdl_trace::{Array, Class, Event, Moment, Packet, Struct, Value};

use super::clock::ClockText;
use super::template::Template;
use super::visible::is_visible;
use super::{Literal, Printer, Sheet, Specials, TimeStyle, floats};
use crate::console::harmless_name;
use crate::lazy::Lazy;

const RESET: &str = "\x1b[0m";
const TIME: &str = "\x1b[1;33m";
const EVENT: &str = "\x1b[1;35m";
const NAME: &str = "\x1b[36m";
const VALUE: &str = "\x1b[1m";

/// The scopes that are shown after the packet's context.
const SCOPES: [Scope; 3] = [Scope::CommonContext, Scope::SpecificContext, Scope::Payload];

#[derive(Clone, Copy)]
pub struct Style {
    /// Whether the controls that babeltrace2 lets through must be escaped too.
    pub is_terminal: bool,
    pub has_colour: bool,
}

impl Style {
    fn paint(self, colour: &str, text: &str) -> String {
        if self.has_colour {
            format!("{colour}{text}{RESET}")
        } else {
            text.to_owned()
        }
    }

    #[inline(always)]
    fn switch(self, colour: &str, sheet: &mut Sheet) {
        if self.has_colour {
            sheet.text(colour);
        }
    }
}

/// The text of one event class.
struct Line {
    name: Literal,
    packet_context: Template,
    /// The [`SCOPES`].
    scopes: [Template; 3],
}

impl Line {
    #[cold]
    fn new(class: Class, style: Style, has_packet: bool) -> Self {
        let env = |name| class.trace().env(name);
        let texts = ["hostname", "procname"]
            .into_iter()
            .filter_map(|name| env(name).map(EnvValue::to_string));
        let origin = texts
            .chain(env("vpid").map(|pid| format!("({pid})")))
            .reduce(|origin, part| origin + ":" + &part);
        let origin = origin
            .map(|origin| harmless_name(&origin) + " ")
            .unwrap_or_default();
        let prefix = |parent: &Field, field: &Field, is_first: bool| match parent.ty {
            Type::Struct(_) => is_visible(field).then(|| {
                format!(
                    "{} {} = ",
                    if is_first { "" } else { "," },
                    style.paint(NAME, field.name())
                )
            }),
            _ => Some(String::new()),
        };
        let mut is_first = true;
        let mut template = |scope| {
            let field = class.scope(scope).filter(|field| is_visible(field));
            let mut opening = || {
                Some(
                    if std::mem::take(&mut is_first) {
                        "{"
                    } else {
                        ", {"
                    }
                    .to_owned(),
                )
            };
            field
                .map(|field| Template::new(field, opening(), &prefix))
                .unwrap_or_default()
        };
        Self {
            name: Literal::new(format!(
                "{origin}{}: ",
                style.paint(EVENT, &harmless_name(class.name()))
            )),
            packet_context: if has_packet {
                template(Scope::PacketContext)
            } else {
                Template::default()
            },
            scopes: SCOPES.map(template),
        }
    }

    #[inline(always)]
    fn write_scopes(&self, event: &Event, style: Style, sheet: &mut Sheet) {
        scope(|| event.scope(SCOPES[0]), &self.scopes[0], style, sheet);
        scope(|| event.scope(SCOPES[1]), &self.scopes[1], style, sheet);
        scope(|| event.scope(SCOPES[2]), &self.scopes[2], style, sheet);
    }
}

pub struct Text {
    style: Style,
    clock: ClockText,
    has_delta: bool,
    previous: Option<Moment>,
    lines: Lazy<Line>,
    /// For each stream, its latest packet and the text of that one's context.
    packets: Lazy<(Packet, Literal)>,
}

impl Text {
    pub fn new(style: Style, time_style: TimeStyle, has_delta: bool) -> Self {
        Self {
            style,
            clock: ClockText::new(time_style),
            has_delta,
            previous: None,
            lines: Lazy::default(),
            packets: Lazy::default(),
        }
    }
}

impl Printer for Text {
    fn resume(&mut self, previous: Option<Moment>) {
        self.previous = previous;
    }

    #[inline]
    fn event(&mut self, event: &Event, sheet: &mut Sheet) {
        let style = self.style;
        if let Some(moment) = event.moment() {
            sheet.fixed(b"[");
            style.switch(TIME, sheet);
            self.clock.time(moment, sheet);
            style.switch(RESET, sheet);
            sheet.fixed(b"] ");
            if self.has_delta {
                self.clock.delta(moment, self.previous, sheet);
            }
            self.previous = Some(moment);
        }
        let line = self
            .lines
            .get(event.class_key(), || Line::new(event.class(), style, true));
        sheet.literal(&line.name);
        if line.packet_context.prefix.is_some() {
            sheet.literal(self.packets.for_packet(event.packet(), || {
                Literal::of(|sheet| {
                    scope(
                        || event.packet().context(),
                        &line.packet_context,
                        style,
                        sheet,
                    )
                })
            }));
        }
        line.write_scopes(event, style, sheet);
        sheet.fixed(b"\n");
    }
}

/// The contexts and the payload of events, without their packet's.
#[derive(Default)]
pub struct FieldText(Lazy<Line>);

impl FieldText {
    pub fn write(&mut self, event: &Event, sheet: &mut Sheet) {
        let style = Style {
            is_terminal: false,
            has_colour: false,
        };
        self.0
            .get(event.class_key(), || Line::new(event.class(), style, false))
            .write_scopes(event, style, sheet);
    }
}

/// A scope, if it is shown.
#[inline(always)]
fn scope<'a>(
    value: impl FnOnce() -> Struct<'a>,
    template: &Template,
    style: Style,
    sheet: &mut Sheet,
) {
    if let Some(prefix) = &template.prefix {
        sheet.literal(prefix);
        members(value(), template, style, sheet);
    }
}

/// The members of a struct, and its closing brace.
#[inline(never)]
fn members(inner: Struct, template: &Template, style: Style, sheet: &mut Sheet) {
    template.members(
        inner,
        sheet,
        #[inline(always)]
        |field, member, template, sheet| value(field, member, template, style, sheet),
    );
    sheet.fixed(b" }");
}

#[inline(never)]
fn elements(array: Array, template: &Template, style: Style, sheet: &mut Sheet) {
    sheet.fixed(b"[");
    array.iter().fold(
        0,
        #[inline(always)]
        |index, element| {
            sheet.put(
                if index == 0 { *b" [  " } else { *b", [ " },
                if index == 0 { 2 } else { 3 },
            );
            sheet.unsigned(index);
            sheet.fixed(b"] = ");
            value(array.element(), element, template, style, sheet);
            index + 1
        },
    );
    sheet.fixed(b" ]");
}

#[inline(always)]
fn value(field: &Field, value: Value, template: &Template, style: Style, sheet: &mut Sheet) {
    let is_scalar = matches!(
        value,
        Value::Unsigned(_) | Value::Signed(_) | Value::Text(_) | Value::Float(_)
    );
    style.switch(if is_scalar { VALUE } else { "" }, sheet);
    match (value, &field.ty) {
        (Value::Unsigned(value), Type::Integer(Integer { base: 10, .. })) => sheet.unsigned(value),
        (Value::Signed(value), Type::Integer(Integer { base: 10, .. })) => sheet.signed(value),
        (Value::Unsigned(value), Type::Integer(ty)) => integer(value, ty, sheet),
        (Value::Signed(value), Type::Integer(ty)) => integer(value.cast_unsigned(), ty, sheet),
        (Value::Text(text), _) => quoted(text.all_bytes(), style, sheet),
        (Value::Float(value), _) => floats::general(value, sheet),
        (Value::Array(array), _) => elements(array, &template.children[0], style, sheet),
        (value, _) => compound(field, value, template, style, sheet),
    }
    style.switch(if is_scalar { RESET } else { "" }, sheet);
}

#[inline(never)]
fn compound(field: &Field, compound: Value, template: &Template, style: Style, sheet: &mut Sheet) {
    match compound {
        Value::Struct(inner) => {
            sheet.fixed(b"{");
            members(inner, template, style, sheet);
        }
        Value::Variant(variant) => {
            sheet.fixed(b"{ ");
            value(
                variant.option(),
                variant.value(),
                &template.children[variant.index()],
                style,
                sheet,
            );
            sheet.fixed(b" }");
        }
        Value::Enumeration(value) => template.enumeration(value, sheet, |sheet| {
            sheet.fixed(b"( ");
            let start = sheet.len();
            for label in value.labels() {
                sheet.put(*b", ", if sheet.len() == start { 0 } else { 2 });
                quoted(
                    label.as_bytes(),
                    Style {
                        is_terminal: true,
                        ..style
                    },
                    sheet,
                );
            }
            sheet.text(if sheet.len() == start {
                "<unknown> : container = "
            } else {
                " : container = "
            });
            field
                .integer()
                .into_iter()
                .for_each(|ty| integer(value.value() as u64, ty, sheet));
            sheet.fixed(b" )");
        }),
        Value::Bits(bits) => match (floats::of_bits(field, &bits), field.integer()) {
            (Some(value), _) => floats::general(value, sheet),
            (
                _,
                Some(
                    ty @ Integer {
                        base: 10,
                        bits: ..=128,
                        ..
                    },
                ),
            ) => super::json::wide(&bits, ty, sheet),
            _ => sheet.display(bits),
        },
        _ => {}
    }
}

/// An integer in its base. A negative one shows as many ones as fill its last digit.
#[inline(never)]
fn integer(word: u64, ty: &Integer, sheet: &mut Sheet) {
    let filled = |digit_bits: u32| word & mask(ty.bits.next_multiple_of(digit_bits).min(64));
    match ty.base {
        16 => {
            sheet.fixed(b"0x");
            sheet.hexadecimal(filled(4));
        }
        8 => sheet.display(format_args!("0{:o}", filled(3))),
        2 => sheet.display(format_args!("0b{:01$b}", filled(1), ty.bits as usize)),
        _ if ty.signed => sheet.signed(word.cast_signed()),
        _ => sheet.unsigned(word),
    }
}

/// Text up to its first NUL, in quotes and with C's escapes.
#[inline(never)]
fn quoted(mut bytes: &[u8], style: Style, sheet: &mut Sheet) {
    static SPECIALS: Specials = Specials::new(b"\"'?\\", 0xc2..=0xc2);
    sheet.fixed(b"\"");
    while let [special @ 1..=u8::MAX, rest @ ..] = sheet.plain_prefix(bytes, &SPECIALS) {
        bytes = rest;
        match (
            *special,
            b"\"'?\\\x07\x08\x1b\x0c\n\r\t\x0b"
                .iter()
                .position(|known| known == special),
            rest,
        ) {
            (_, Some(index), _) => sheet.fixed(&[b'\\', br#""'?\abefnrtv"#[index]]),
            (0xc2, _, [control @ 0x80..=0x9f, rest @ ..]) if style.is_terminal => {
                sheet.display(format_args!("\\xc2\\x{control:02x}"));
                bytes = rest;
            }
            (0xc2, ..) => sheet.fixed(b"\xc2"),
            (byte, ..) => sheet.display(format_args!("\\x{byte:02x}")),
        }
    }
    sheet.fixed(b"\"");
}
