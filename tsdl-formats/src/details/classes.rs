//! Clock, stream, event and field classes.

use tsdl_trace::model::{
    ClockClass, EventClass, Field, Length, Metadata, Role, Scope, Slot, StreamClass, Type,
    ValueRange,
};

use super::numbers::Grouped;
use super::values::new_line;
use crate::render::TextBuffer;
use crate::render::visible::{self, is_visible};
use crate::wording::{harmless, harmless_name};

const LOG_LEVELS: [&str; 15] = [
    "Emergency",
    "Alert",
    "Critical",
    "Error",
    "Warning",
    "Notice",
    "Info",
    "Debug (system)",
    "Debug (program)",
    "Debug (process)",
    "Debug (module)",
    "Debug (unit)",
    "Debug (function)",
    "Debug (line)",
    "Debug",
];

fn line(indent: usize, name: &str, value: impl std::fmt::Display, buffer: &mut TextBuffer) {
    buffer.display(format_args!("{:indent$}{name}: {value}\n", ""));
}

fn flag(indent: usize, name: &str, value: bool, buffer: &mut TextBuffer) {
    line(indent, name, if value { "Yes" } else { "No" }, buffer);
}

pub fn clock(metadata: &Metadata, clock: &ClockClass, indent: usize, buffer: &mut TextBuffer) {
    line(indent, "Name", harmless_name(&clock.name), buffer);
    clock
        .description
        .iter()
        .filter(|text| !text.is_empty())
        .for_each(|text| line(indent, "Description", harmless(text), buffer));
    line(
        indent,
        "Frequency (Hz)",
        Grouped(clock.timebase.frequency().into()),
        buffer,
    );
    line(
        indent,
        "Precision (cycles)",
        Grouped(clock.precision.into()),
        buffer,
    );
    line(
        indent,
        "Offset (s)",
        Grouped(clock.timebase.offset().0),
        buffer,
    );
    line(
        indent,
        "Offset (cycles)",
        Grouped(clock.timebase.offset().1.into()),
        buffer,
    );
    flag(
        indent,
        "Origin is Unix epoch",
        metadata.counts_from_epoch(clock),
        buffer,
    );
    clock
        .uuid
        .iter()
        .for_each(|uuid| line(indent, "UUID", uuid, buffer));
}

pub fn stream(metadata: &Metadata, stream: &StreamClass, indent: usize, buffer: &mut TextBuffer) {
    let has = |role| {
        stream
            .packet_context
            .as_ref()
            .and_then(|context| context.member_with(role))
            .is_some()
    };
    buffer.display(format_args!(
        "{:indent$}Stream class (ID {}):\n",
        "",
        Grouped(stream.id.into())
    ));
    let indent = indent + 2;
    flag(indent, "Supports packets", true, buffer);
    flag(
        indent,
        "Packets have beginning default clock snapshot",
        has(Role::Begin),
        buffer,
    );
    flag(
        indent,
        "Packets have end default clock snapshot",
        has(Role::End),
        buffer,
    );
    for (role, things) in [(Role::Discarded, "events"), (Role::Sequence, "packets")] {
        flag(
            indent,
            &format!("Supports discarded {things}"),
            has(role),
            buffer,
        );
        if has(role) {
            flag(
                indent,
                &format!("Discarded {things} have default clock snapshots"),
                has(Role::Begin) && has(Role::End),
                buffer,
            );
        }
    }
    if let Some(index) = stream.clock {
        buffer.display(format_args!("{:indent$}Default clock class:\n", ""));
        clock(metadata, &metadata.clocks[index], indent + 2, buffer);
    }
    let scopes = Scopes::new(metadata, stream, None);
    scopes.root(
        Scope::PacketContext,
        "Packet context field class",
        indent,
        buffer,
    );
    scopes.root(
        Scope::CommonContext,
        "Event common context field class",
        indent,
        buffer,
    );
    let mut events: Vec<_> = stream.events.iter().collect();
    events.sort_by_key(|event| event.id);
    events
        .into_iter()
        .for_each(|class| event(metadata, stream, class, indent, buffer));
}

pub fn event(
    metadata: &Metadata,
    stream: &StreamClass,
    event: &EventClass,
    indent: usize,
    buffer: &mut TextBuffer,
) {
    buffer.display(format_args!(
        "{:indent$}Event class `{}` (ID {}):\n",
        "",
        harmless_name(&event.name),
        Grouped(event.id.into())
    ));
    let (indent, level) = (
        indent + 2,
        event
            .log_level
            .and_then(|level| LOG_LEVELS.get(usize::try_from(level).ok()?)),
    );
    level
        .into_iter()
        .for_each(|level| line(indent, "Log level", level, buffer));
    event
        .emf_uri
        .iter()
        .for_each(|uri| line(indent, "EMF URI", harmless(uri), buffer));
    let scopes = Scopes::new(metadata, stream, Some(event));
    scopes.root(
        Scope::SpecificContext,
        "Specific context field class",
        indent,
        buffer,
    );
    scopes.root(Scope::Payload, "Payload field class", indent, buffer);
}

/// The scopes of an event, in which lengths and tags are looked for.
struct Scopes<'m>([Option<&'m Field>; 6]);

impl<'m> Scopes<'m> {
    fn new(metadata: &'m Metadata, stream: &'m StreamClass, event: Option<&'m EventClass>) -> Self {
        let (specific, payload) = (
            event.and_then(|event| event.specific_context.as_ref()),
            event.and_then(|event| event.payload.as_ref()),
        );
        Self([
            metadata.packet_header.as_ref(),
            stream.packet_context.as_ref(),
            stream.header.as_ref(),
            stream.common_context.as_ref(),
            specific,
            payload,
        ])
    }

    fn root(&self, scope: Scope, title: &str, indent: usize, buffer: &mut TextBuffer) {
        if let Some(field) = self.0[scope as usize].filter(|field| is_visible(field)) {
            buffer.display(format_args!("{:indent$}{title}: ", ""));
            self.field(scope, field, indent + 2, buffer);
            buffer.fixed(b"\n");
        }
    }

    /// The path to the field that fills `slot`, for a user in `scope`.
    fn path(&self, scope: Scope, slot: Slot) -> String {
        const NAMES: [&str; 6] = [
            "Packet header",
            "Packet context",
            "Event header",
            "Event common context",
            "Event specific context",
            "Event payload",
        ];
        let mut candidates = (0..=scope as usize)
            .rev()
            .filter(|&index| matches!(slot, Slot::Local(_)) == (index == scope as usize));
        let path = candidates.find_map(|index| {
            Some(format!(
                "[{}: {}]",
                NAMES[index],
                steps_to(self.0[index]?, slot)?.join(", ")
            ))
        });
        path.unwrap_or_default()
    }

    /// The class of `field`. What it holds goes at `indent`.
    fn field(&self, scope: Scope, field: &Field, indent: usize, buffer: &mut TextBuffer) {
        let plural = |count: usize, noun: &str| {
            format!(
                "{} {noun}{}",
                Grouped(count as i128),
                if count == 1 { "" } else { "s" }
            )
        };
        let sign = if field.integer().is_some_and(|integer| integer.signed) {
            "Signed"
        } else {
            "Unsigned"
        };
        let child = |title: &str, child: &Field, buffer: &mut TextBuffer| {
            new_line(indent, buffer);
            buffer.display(format_args!("{title}: "));
            self.field(scope, child, indent + 2, buffer);
        };
        match &field.ty {
            Type::Integer(integer) => buffer.display(format_args!(
                "{sign} integer ({}-bit, Base {})",
                integer.bits, integer.base
            )),
            Type::Float(float) => buffer.text(if float.bits() <= 32 {
                "Single-precision real"
            } else {
                "Double-precision real"
            }),
            Type::String | Type::Text(_) => buffer.text("String"),
            Type::Enumeration(enumeration) => {
                let (integer, mut mappings) = (
                    enumeration.container,
                    enumeration.mappings.iter().collect::<Vec<_>>(),
                );
                buffer.display(format_args!(
                    "{sign} enumeration ({}-bit, Base {}, {}):",
                    integer.bits,
                    integer.base,
                    plural(mappings.len(), "mapping")
                ));
                mappings.sort_by_key(|mapping| &mapping.label);
                for mapping in mappings {
                    new_line(indent, buffer);
                    buffer.display(format_args!(
                        "{}:{}",
                        harmless_name(&mapping.label),
                        ranges(&mapping.ranges)
                    ));
                }
            }
            Type::Struct(_) => {
                let count = visible::members(field).count();
                buffer.display(format_args!(
                    "Structure ({}){}",
                    plural(count, "member"),
                    if count > 0 { ":" } else { "" }
                ));
                visible::members(field).for_each(|member| child(member.name(), member, buffer));
            }
            Type::Array(array) => {
                match &array.length {
                    Length::Fixed(count) => buffer.display(format_args!(
                        "Static array (Length {}):",
                        Grouped((*count).into())
                    )),
                    Length::Field(length) => buffer.display(format_args!(
                        "Dynamic array (with length field) (Length field path {}):",
                        self.path(scope, length.slot)
                    )),
                }
                child("Element", &array.element, buffer);
            }
            Type::Variant(variant) => {
                let sign = if variant.tag.signed {
                    "signed"
                } else {
                    "unsigned"
                };
                let (count, path) = (
                    plural(variant.choices.len(), "option"),
                    self.path(scope, variant.tag.slot),
                );
                buffer.display(format_args!(
                    "Variant ({sign} integer selector) ({count}, Selector field path {path}):"
                ));
                variant.choices.iter().for_each(|choice| {
                    child(
                        &format!("{}:{}", choice.field.name(), ranges(&choice.ranges)),
                        &choice.field,
                        buffer,
                    )
                });
            }
        }
    }
}

fn steps_to(field: &Field, slot: Slot) -> Option<Vec<String>> {
    if field.slots().any(|own| own == slot) {
        return Some(Vec::new());
    }
    let mut children = field
        .children()
        .filter(|child| !matches!(field.ty, Type::Struct(_)) || is_visible(child))
        .zip(0..);
    children.find_map(|(child, index)| {
        let mut steps = steps_to(child, slot)?;
        steps.insert(
            0,
            if matches!(field.ty, Type::Array(_)) {
                "<current>".to_owned()
            } else {
                Grouped(index).to_string()
            },
        );
        Some(steps)
    })
}

fn ranges(ranges: &[ValueRange]) -> String {
    let mut sorted = ranges.to_vec();
    sorted.sort();
    let show = |range: &ValueRange| {
        if range.low == range.high {
            format!(" [{}]", Grouped(range.low))
        } else {
            format!(" [{}, {}]", Grouped(range.low), Grouped(range.high))
        }
    };
    sorted.iter().map(show).collect()
}
