//! babeltrace2's default text, to the byte.

mod clock;

use std::io::{self, Write};

pub use clock::TimeStyle;
use tsdl_runtime::internal::mask;
use tsdl_trace::model::{EnvValue, Field, Integer, Scope, Type};
use tsdl_trace::{Array, Class, Event, Moment, Packet, Struct, Trace, Value, WideNumber};

use self::clock::ClockText;
use crate::dense_map::DenseMap;
use crate::observer::{Observer, Summary};
use crate::render::visible::is_visible;
use crate::render::{self, Literal, Printer, SpecialBytes, Template, TextBuffer, floats};
use crate::threads::threads;
use crate::wording::harmless_name;

/// How text is printed. The default has times in seconds, deltas and no colour.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How times are shown.
    pub time_style: TimeStyle,
    /// Whether the time since the previous event is left out.
    pub omits_delta: bool,
    /// Whether it has a terminal's codes for colour.
    pub has_colour: bool,
    /// Whether every control character is escaped, also those that babeltrace2 lets through.
    pub is_for_terminal: bool,
}

/// Prints each event of `trace` to `out`, on a line of its own.
///
/// For times that equal babeltrace2's, open the trace with [`Rounding::Babeltrace`](tsdl_trace::Rounding::Babeltrace).
///
/// # Errors
/// If `out` fails.
pub fn print(
    trace: &Trace,
    options: &Options,
    out: &mut (dyn Write + Send),
    observer: &dyn Observer,
) -> io::Result<Summary> {
    let style = Style {
        is_terminal: options.is_for_terminal,
        has_colour: options.has_colour,
    };
    let new_printer = || Text::new(style, options.time_style.clone(), !options.omits_delta);
    render::print(trace, threads(trace), out, observer, new_printer)
}

const RESET: &str = "\x1b[0m";
const TIME: &str = "\x1b[1;33m";
const EVENT: &str = "\x1b[1;35m";
const NAME: &str = "\x1b[36m";
const VALUE: &str = "\x1b[1m";

/// The scopes that are shown after the packet's context.
const SCOPES: [Scope; 3] = [Scope::CommonContext, Scope::SpecificContext, Scope::Payload];

#[derive(Clone, Copy)]
struct Style {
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
    fn switch(self, colour: &str, buffer: &mut TextBuffer) {
        if self.has_colour {
            buffer.text(colour);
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
    fn write_scopes(&self, event: &Event, style: Style, buffer: &mut TextBuffer) {
        scope(|| event.scope(SCOPES[0]), &self.scopes[0], style, buffer);
        scope(|| event.scope(SCOPES[1]), &self.scopes[1], style, buffer);
        scope(|| event.scope(SCOPES[2]), &self.scopes[2], style, buffer);
    }
}

struct Text {
    style: Style,
    clock: ClockText,
    has_delta: bool,
    previous: Option<Moment>,
    lines: DenseMap<Line>,
    /// For each stream, its latest packet and the text of that one's context.
    packets: DenseMap<(Packet, Literal)>,
}

impl Text {
    fn new(style: Style, time_style: TimeStyle, has_delta: bool) -> Self {
        Self {
            style,
            clock: ClockText::new(time_style),
            has_delta,
            previous: None,
            lines: DenseMap::default(),
            packets: DenseMap::default(),
        }
    }
}

impl Printer for Text {
    fn resume(&mut self, previous: Option<Moment>) {
        self.previous = previous;
    }

    #[inline]
    fn event(&mut self, event: &Event, buffer: &mut TextBuffer) {
        let style = self.style;
        if let Some(moment) = event.moment() {
            buffer.fixed(b"[");
            style.switch(TIME, buffer);
            self.clock.time(moment, buffer);
            style.switch(RESET, buffer);
            buffer.fixed(b"] ");
            if self.has_delta {
                self.clock.delta(moment, self.previous, buffer);
            }
            self.previous = Some(moment);
        }
        let line = self
            .lines
            .get(event.class_key(), || Line::new(event.class(), style, true));
        buffer.literal(&line.name);
        if line.packet_context.prefix.is_some() {
            buffer.literal(self.packets.for_packet(event.packet(), || {
                Literal::of(|buffer| {
                    scope(
                        || event.packet().context(),
                        &line.packet_context,
                        style,
                        buffer,
                    )
                })
            }));
        }
        line.write_scopes(event, style, buffer);
        buffer.fixed(b"\n");
    }
}

/// The contexts and the payload of events, without their packet's.
#[derive(Default)]
pub(crate) struct FieldText(DenseMap<Line>);

impl FieldText {
    pub fn write(&mut self, event: &Event, buffer: &mut TextBuffer) {
        let style = Style {
            is_terminal: false,
            has_colour: false,
        };
        self.0
            .get(event.class_key(), || Line::new(event.class(), style, false))
            .write_scopes(event, style, buffer);
    }
}

/// A scope, if it is shown.
#[inline(always)]
fn scope<'a>(
    value: impl FnOnce() -> Struct<'a>,
    template: &Template,
    style: Style,
    buffer: &mut TextBuffer,
) {
    if let Some(prefix) = &template.prefix {
        buffer.literal(prefix);
        members(value(), template, style, buffer);
    }
}

/// The members of a struct, and its closing brace.
#[inline(never)]
fn members(inner: Struct, template: &Template, style: Style, buffer: &mut TextBuffer) {
    template.members(
        inner,
        buffer,
        #[inline(always)]
        |field, member, template, buffer| value(field, member, template, style, buffer),
    );
    buffer.fixed(b" }");
}

#[inline(never)]
fn elements(array: Array, template: &Template, style: Style, buffer: &mut TextBuffer) {
    buffer.fixed(b"[");
    array.iter().fold(
        0,
        #[inline(always)]
        |index, element| {
            buffer.put(
                if index == 0 { *b" [  " } else { *b", [ " },
                if index == 0 { 2 } else { 3 },
            );
            buffer.unsigned(index);
            buffer.fixed(b"] = ");
            value(array.element(), element, template, style, buffer);
            index + 1
        },
    );
    buffer.fixed(b" ]");
}

#[inline(always)]
fn value(field: &Field, value: Value, template: &Template, style: Style, buffer: &mut TextBuffer) {
    let is_scalar = matches!(
        value,
        Value::Unsigned(_) | Value::Signed(_) | Value::Text(_) | Value::Float(_)
    );
    style.switch(if is_scalar { VALUE } else { "" }, buffer);
    match (value, &field.ty) {
        (Value::Unsigned(value), Type::Integer(Integer { base: 10, .. })) => buffer.unsigned(value),
        (Value::Signed(value), Type::Integer(Integer { base: 10, .. })) => buffer.signed(value),
        (Value::Unsigned(value), Type::Integer(ty)) => integer(value, ty, buffer),
        (Value::Signed(value), Type::Integer(ty)) => integer(value.cast_unsigned(), ty, buffer),
        (Value::Text(text), _) => quoted(text.all_bytes(), style, buffer),
        (Value::Float(value), _) => floats::general(value, buffer),
        (Value::Array(array), _) => elements(array, &template.children[0], style, buffer),
        (value, _) => compound(field, value, template, style, buffer),
    }
    style.switch(if is_scalar { RESET } else { "" }, buffer);
}

#[inline(never)]
fn compound(
    field: &Field,
    compound: Value,
    template: &Template,
    style: Style,
    buffer: &mut TextBuffer,
) {
    match compound {
        Value::Struct(inner) => {
            buffer.fixed(b"{");
            members(inner, template, style, buffer);
        }
        Value::Variant(variant) => {
            buffer.fixed(b"{ ");
            value(
                variant.option(),
                variant.value(),
                &template.children[variant.index()],
                style,
                buffer,
            );
            buffer.fixed(b" }");
        }
        Value::Enumeration(value) => template.enumeration(value, buffer, |buffer| {
            buffer.fixed(b"( ");
            let start = buffer.len();
            for label in value.labels() {
                buffer.put(*b", ", if buffer.len() == start { 0 } else { 2 });
                quoted(
                    label.as_bytes(),
                    Style {
                        is_terminal: true,
                        ..style
                    },
                    buffer,
                );
            }
            buffer.text(if buffer.len() == start {
                "<unknown> : container = "
            } else {
                " : container = "
            });
            field
                .integer()
                .into_iter()
                .for_each(|ty| integer(value.value() as u64, ty, buffer));
            buffer.fixed(b" )");
        }),
        Value::Bits(bits) => match WideNumber::new(field, bits) {
            WideNumber::Float(value) => floats::general(value, buffer),
            number if field.integer().is_some_and(|integer| integer.base == 10) => {
                buffer.display(number)
            }
            _ => buffer.display(bits),
        },
        _ => {}
    }
}

/// An integer in its base. A negative one shows as many ones as fill its last digit.
#[inline(never)]
fn integer(word: u64, ty: &Integer, buffer: &mut TextBuffer) {
    let filled = |digit_bits: u32| word & mask(ty.bits.next_multiple_of(digit_bits).min(64));
    match ty.base {
        16 => {
            buffer.fixed(b"0x");
            buffer.hexadecimal(filled(4));
        }
        8 => buffer.display(format_args!("0{:o}", filled(3))),
        2 => buffer.display(format_args!("0b{:01$b}", filled(1), ty.bits as usize)),
        _ if ty.signed => buffer.signed(word.cast_signed()),
        _ => buffer.unsigned(word),
    }
}

/// Text up to its first NUL, in quotes and with C's escapes.
#[inline(never)]
fn quoted(mut bytes: &[u8], style: Style, buffer: &mut TextBuffer) {
    static SPECIALS: SpecialBytes = SpecialBytes::new(b"\"'?\\", 0xc2..=0xc2);
    buffer.fixed(b"\"");
    while let [special @ 1..=u8::MAX, rest @ ..] = buffer.plain_prefix(bytes, &SPECIALS) {
        bytes = rest;
        match (
            *special,
            b"\"'?\\\x07\x08\x1b\x0c\n\r\t\x0b"
                .iter()
                .position(|known| known == special),
            rest,
        ) {
            (_, Some(index), _) => buffer.fixed(&[b'\\', br#""'?\abefnrtv"#[index]]),
            (0xc2, _, [control @ 0x80..=0x9f, rest @ ..]) if style.is_terminal => {
                buffer.display(format_args!("\\xc2\\x{control:02x}"));
                bytes = rest;
            }
            (0xc2, ..) => buffer.fixed(b"\xc2"),
            (byte, ..) => buffer.display(format_args!("\\x{byte:02x}")),
        }
    }
    buffer.fixed(b"\"");
}
