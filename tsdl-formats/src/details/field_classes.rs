//! Field classes, with the paths to their lengths and tags.

use tsdl_trace::model::{
    Array, BitMap, Blob, Enumeration, EventClass, Field, Integer, Length, Metadata, Packing, Scope,
    Slot, StreamClass, Type, ValueRange, Variant, Version,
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

    /// Where the field that fills `slot` lies, for a field in the scope `user`, as in `path [Event payload: 1]`.
    fn place_of(&self, slot: Slot, user: Scope) -> String {
        let is_candidate = |scope: &Scope| match slot {
            Slot::Local(_) => *scope == user,
            Slot::Shared(_) => *scope < user,
        };
        for scope in Scope::ALL.into_iter().rev().filter(is_candidate) {
            let Some(steps) = self.get(scope).and_then(|root| steps_to(root, slot)) else {
                continue;
            };
            let (kind, words) = match self.metadata.version() {
                Version::Ctf1 => ("path", Vec::from_iter(steps.iter().map(Step::as_index))),
                Version::Ctf2 => (
                    "location",
                    Vec::from_iter(steps.iter().filter_map(Step::as_name)),
                ),
            };
            return format!("{kind} [{}: {}]", scope_name(scope), words.join(", "));
        }
        String::new()
    }
}

/// A step from a field to one that it holds. An index counts only the fields that are shown.
enum Step<'m> {
    Member { index: i128, name: &'m str },
    Choice { index: i128 },
    Element,
}

impl Step<'_> {
    /// The step in a path, which is what babeltrace2 gives for CTF 1.8.
    fn as_index(&self) -> String {
        match self {
            Self::Member { index, .. } | Self::Choice { index } => Grouped(*index).to_string(),
            Self::Element => "<current>".to_owned(),
        }
    }

    /// The step in a location, which names only the members of structs.
    fn as_name(&self) -> Option<String> {
        match self {
            Self::Member { name, .. } => Some(harmless_name(name).to_string()),
            Self::Choice { .. } | Self::Element => None,
        }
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

/// The steps from `field` down to the field that fills `slot`.
fn steps_to(field: &Field, slot: Slot) -> Option<Vec<Step<'_>>> {
    if field.slots().any(|own| own == slot) {
        return Some(Vec::new());
    }
    let is_struct = matches!(field.ty, Type::Struct(_));
    let shown_children = field
        .children()
        .filter(|child| !is_struct || is_visible(child));
    for (index, child) in (0..).zip(shown_children) {
        if let Some(mut steps) = steps_to(child, slot) {
            let step = if is_struct {
                Step::Member {
                    index,
                    name: child.name(),
                }
            } else if matches!(field.ty, Type::Array(_)) {
                Step::Element
            } else {
                Step::Choice { index }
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
                "{} integer ({})",
                signedness(integer.signed),
                integer_properties(integer)
            )),
            Type::Boolean(_) => self.buffer.text("Boolean"),
            Type::BitMap(map) => self.bit_map(map, indent),
            Type::Float(float) if float.bits() <= 32 => self.buffer.text("Single-precision real"),
            Type::Float(_) => self.buffer.text("Double-precision real"),
            Type::String | Type::Text(_) | Type::WideText(_) => self.buffer.text("String"),
            Type::Blob(blob) => self.blob(blob),
            Type::Enumeration(enumeration) => self.enumeration(enumeration, indent),
            Type::Struct(_) => self.structure(field, indent),
            Type::Array(array) => self.array(array, indent),
            Type::Variant(optional) if optional.is_optional => self.optional(optional, indent),
            Type::Variant(variant) => self.variant(variant, indent),
        }
    }

    fn child(&mut self, title: &str, child: &Field, indent: usize) {
        new_line(indent, self.buffer);
        self.buffer.display(format_args!("{title}: "));
        self.class(child, indent + 2);
    }

    /// Appends a line for each name with its ranges, in the order of the names.
    fn named_ranges<'n>(
        &mut self,
        entries: impl Iterator<Item = (&'n str, String)>,
        indent: usize,
    ) {
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_key(|(name, _)| *name);
        for (name, ranges) in entries {
            new_line(indent, self.buffer);
            self.buffer
                .display(format_args!("{}:{ranges}", harmless_name(name)));
        }
    }

    fn enumeration(&mut self, enumeration: &Enumeration, indent: usize) {
        self.buffer.display(format_args!(
            "{} enumeration ({}, {}):",
            signedness(enumeration.container.signed),
            integer_properties(&enumeration.container),
            counted(enumeration.mappings.len(), "mapping")
        ));
        let mappings = enumeration.mappings.iter();
        self.named_ranges(
            mappings.map(|mapping| (&*mapping.label, ranges(&mapping.ranges))),
            indent,
        );
    }

    fn bit_map(&mut self, map: &BitMap, indent: usize) {
        // babeltrace2 never opens this parenthesis.
        let flags = counted(map.flags.len(), "flag");
        self.buffer.display(format_args!("Bit array {flags}):"));
        let flags = map.flags.iter();
        self.named_ranges(
            flags.map(|flag| (&*flag.name, ranges(&flag.index_ranges()))),
            indent,
        );
    }

    /// The start of the class of an array or a BLOB, which is its `kind`, up to the end of its length.
    fn with_length(&self, kind: &str, length: &Length) -> String {
        match length {
            Length::Fixed(count) => format!("Static {kind} (Length {}", Grouped((*count).into())),
            Length::Field(length) => {
                let place = self.scopes.place_of(length.slot, self.scope);
                format!("Dynamic {kind} (with length field) (Length field {place}")
            }
        }
    }

    fn blob(&mut self, blob: &Blob) {
        let start = self.with_length("BLOB", &blob.length);
        let media_type = harmless_name(&blob.media_type);
        self.buffer
            .display(format_args!("{start}, Media type `{media_type}`)"));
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
        let start = self.with_length("array", &array.length);
        self.buffer.display(format_args!("{start}):"));
        self.child("Element", &array.element, indent);
    }

    fn optional(&mut self, optional: &Variant, indent: usize) {
        let present = &optional.choices[Variant::PRESENT];
        let (selector, condition) = if optional.tag.is_boolean {
            ("boolean".to_owned(), "Selector is reversed: No".to_owned())
        } else {
            let sign = signedness(optional.tag.signed).to_lowercase();
            (
                format!("{sign} integer"),
                format!("Selector ranges:{}", ranges(&present.ranges)),
            )
        };
        let place = self.scopes.place_of(optional.tag.slot, self.scope);
        self.buffer.display(format_args!(
            "Option ({selector} selector) (Selector field {place}):"
        ));
        new_line(indent, self.buffer);
        self.buffer.text(&condition);
        self.child("Content", &present.field, indent);
    }

    fn variant(&mut self, variant: &Variant, indent: usize) {
        let sign = signedness(variant.tag.signed).to_lowercase();
        let options = counted(variant.choices.len(), "option");
        let place = self.scopes.place_of(variant.tag.slot, self.scope);
        self.buffer.display(format_args!(
            "Variant ({sign} integer selector) ({options}, Selector field {place}):"
        ));
        for choice in &variant.choices {
            let title = format!("{}:{}", choice.field.name(), ranges(&choice.ranges));
            self.child(&title, &choice.field, indent);
        }
    }
}

fn integer_properties(integer: &Integer) -> String {
    let hint = match integer.packing {
        Packing::Variable => ", Expect small values",
        Packing::Plain | Packing::Reversed => "",
    };
    format!("{}-bit, Base {}{hint}", integer.bits, integer.base)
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
