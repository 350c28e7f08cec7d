//! Field classes, with the paths to their lengths and tags.

use tsdl_trace::model::{
    Array, Enumeration, EventClass, Field, Length, Metadata, Scope, Slot, StreamClass, Type,
    ValueRange, Variant,
};

use super::numbers::Grouped;
use super::values::new_line;
use crate::render::TextBuffer;
use crate::render::visible::{self, is_visible};
use crate::wording::harmless_name;

/// The scopes of a stream class, and perhaps of one of its event classes.
pub struct Scopes<'m> {
    metadata: &'m Metadata,
    stream: &'m StreamClass,
    event: Option<&'m EventClass>,
}

impl<'m> Scopes<'m> {
    pub fn new(
        metadata: &'m Metadata,
        stream: &'m StreamClass,
        event: Option<&'m EventClass>,
    ) -> Self {
        Self {
            metadata,
            stream,
            event,
        }
    }

    fn get(&self, scope: Scope) -> Option<&'m Field> {
        match scope {
            Scope::PacketHeader => self.metadata.packet_header.as_ref(),
            Scope::PacketContext => self.stream.packet_context.as_ref(),
            Scope::Header => self.stream.header.as_ref(),
            Scope::CommonContext => self.stream.common_context.as_ref(),
            Scope::SpecificContext => self.event?.specific_context.as_ref(),
            Scope::Payload => self.event?.payload.as_ref(),
        }
    }

    /// Appends `title` and the class of `scope`, if that is shown.
    pub fn write(&self, scope: Scope, title: &str, indent: usize, buffer: &mut TextBuffer) {
        let Some(field) = self.get(scope).filter(|field| is_visible(field)) else {
            return;
        };
        buffer.display(format_args!("{:indent$}{title}: ", ""));
        let mut writer = FieldClassWriter {
            scopes: self,
            scope,
            buffer,
        };
        writer.class(field, indent + 2);
        buffer.fixed(b"\n");
    }

    /// The path to the field that fills `slot`, for an array or a variant in the scope `user`.
    fn path(&self, slot: Slot, user: Scope) -> String {
        let is_candidate = |scope: &Scope| match slot {
            Slot::Local(_) => *scope == user,
            Slot::Shared(_) => *scope < user,
        };
        for scope in Scope::ALL.into_iter().rev().filter(is_candidate) {
            if let Some(steps) = self.get(scope).and_then(|root| steps_to(root, slot)) {
                return format!("[{}: {}]", scope_name(scope), steps.join(", "));
            }
        }
        String::new()
    }
}

fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::PacketHeader => "Packet header",
        Scope::PacketContext => "Packet context",
        Scope::Header => "Event header",
        Scope::CommonContext => "Event common context",
        Scope::SpecificContext => "Event specific context",
        Scope::Payload => "Event payload",
    }
}

/// The steps from `field` down to the field that fills `slot`. An index counts only the members that are shown.
fn steps_to(field: &Field, slot: Slot) -> Option<Vec<String>> {
    if field.slots().any(|own| own == slot) {
        return Some(Vec::new());
    }
    let is_struct = matches!(field.ty, Type::Struct(_));
    let shown_children = field
        .children()
        .filter(|child| !is_struct || is_visible(child));
    for (index, child) in (0..).zip(shown_children) {
        if let Some(mut steps) = steps_to(child, slot) {
            let step = if matches!(field.ty, Type::Array(_)) {
                "<current>".to_owned()
            } else {
                Grouped(index).to_string()
            };
            steps.insert(0, step);
            return Some(steps);
        }
    }
    None
}

/// A writer of the field classes within one scope. In each method, `indent` is that of what the class holds.
struct FieldClassWriter<'a> {
    scopes: &'a Scopes<'a>,
    scope: Scope,
    buffer: &'a mut TextBuffer,
}

impl FieldClassWriter<'_> {
    fn class(&mut self, field: &Field, indent: usize) {
        match &field.ty {
            Type::Integer(integer) => self.buffer.display(format_args!(
                "{} integer ({}-bit, Base {})",
                signedness(integer.signed),
                integer.bits,
                integer.base
            )),
            Type::Float(float) if float.bits() <= 32 => self.buffer.text("Single-precision real"),
            Type::Float(_) => self.buffer.text("Double-precision real"),
            Type::String | Type::Text(_) | Type::WideText(_) => self.buffer.text("String"),
            Type::Boolean(_) => self.buffer.text("Boolean"),
            Type::BitMap(_) => self.buffer.text("Bit array"),
            Type::Blob(_) => self.buffer.text("BLOB"),
            Type::Enumeration(enumeration) => self.enumeration(enumeration, indent),
            Type::Struct(_) => self.structure(field, indent),
            Type::Array(array) => self.array(array, indent),
            Type::Variant(variant) => self.variant(variant, indent),
        }
    }

    fn child(&mut self, title: &str, child: &Field, indent: usize) {
        new_line(indent, self.buffer);
        self.buffer.display(format_args!("{title}: "));
        self.class(child, indent + 2);
    }

    fn enumeration(&mut self, enumeration: &Enumeration, indent: usize) {
        let container = enumeration.container;
        self.buffer.display(format_args!(
            "{} enumeration ({}-bit, Base {}, {}):",
            signedness(container.signed),
            container.bits,
            container.base,
            counted(enumeration.mappings.len(), "mapping")
        ));
        let mut mappings: Vec<_> = enumeration.mappings.iter().collect();
        mappings.sort_by_key(|mapping| &mapping.label);
        for mapping in mappings {
            new_line(indent, self.buffer);
            let label = harmless_name(&mapping.label);
            self.buffer
                .display(format_args!("{label}:{}", ranges(&mapping.ranges)));
        }
    }

    fn structure(&mut self, field: &Field, indent: usize) {
        let count = visible::members(field).count();
        self.buffer
            .display(format_args!("Structure ({})", counted(count, "member")));
        self.buffer.fixed_if(count > 0, b":");
        for member in visible::members(field) {
            self.child(member.name(), member, indent);
        }
    }

    fn array(&mut self, array: &Array, indent: usize) {
        match &array.length {
            Length::Fixed(count) => {
                let count = Grouped((*count).into());
                self.buffer
                    .display(format_args!("Static array (Length {count}):"));
            }
            Length::Field(length) => {
                let path = self.scopes.path(length.slot, self.scope);
                self.buffer.display(format_args!(
                    "Dynamic array (with length field) (Length field path {path}):"
                ));
            }
        }
        self.child("Element", &array.element, indent);
    }

    fn variant(&mut self, variant: &Variant, indent: usize) {
        let sign = signedness(variant.tag.signed).to_lowercase();
        let options = counted(variant.choices.len(), "option");
        let path = self.scopes.path(variant.tag.slot, self.scope);
        self.buffer.display(format_args!(
            "Variant ({sign} integer selector) ({options}, Selector field path {path}):"
        ));
        for choice in &variant.choices {
            let title = format!("{}:{}", choice.field.name(), ranges(&choice.ranges));
            self.child(&title, &choice.field, indent);
        }
    }
}

fn signedness(is_signed: bool) -> &'static str {
    if is_signed { "Signed" } else { "Unsigned" }
}

/// `count` and its noun, with the digits grouped in babeltrace2's way.
fn counted(count: usize, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", Grouped(count as i128))
}

/// The ranges in rising order, each after a space.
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
