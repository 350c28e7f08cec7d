//! The resolved trace: its classes and their fields.
//!
//! Aliases, byte orders and alignments are settled. Special fields carry a [`Role`], and lengths and tags a [`Slot`],
//! so that nothing after the model looks at a field's name.

mod annotations;
mod clock;
mod describe;
mod event_classes;
mod field;
mod name;
mod range_index;
mod roles;
mod scalar;
mod schema_id;
mod types;
mod uuid;

use std::collections::HashMap;
use std::fmt;

pub use annotations::{Annotations, Identity};
pub use clock::{ClockClass, EventField, SyncMap};
pub use event_classes::EventClasses;
pub use field::{Access, Field};
pub use name::{FieldPath, Name};
pub(crate) use range_index::{RangeIndex, ValueSet};
pub(crate) use roles::RoleSet;
pub use scalar::{BitMap, Enumeration, Flag, Float, Integer, Mapping, Packing, ValueRange};
pub use tsdl_runtime::{ByteOrder, Encoding, Role, Timebase};
pub use types::{Array, Blob, Choice, Length, Reference, Slot, Struct, Type, Variant, WideText};
pub use uuid::Uuid;

/// A version of the Common Trace Format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Version {
    /// CTF 1.8, whose metadata is TSDL.
    Ctf1,
    /// CTF 2, whose metadata is JSON.
    Ctf2,
}

/// Everything that one trace's metadata declares. It displays as text of its own version, which other tools accept.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    pub(crate) version: Version,
    /// Its identity and attributes.
    pub annotations: Annotations,
    /// The byte order of fields that name none. In CTF 2 all do, and this is the order of the fields that frame.
    pub byte_order: ByteOrder,
    /// The trace's UUID.
    pub uuid: Option<Uuid>,
    /// What packets carry in place of a UUID, if the metadata asks for an identifier of its schema.
    pub(crate) schema_id: Option<Uuid>,
    /// The entries of the `env` blocks, in order.
    pub environment: Vec<(String, EnvValue)>,
    /// The clocks.
    pub clocks: Vec<ClockClass>,
    /// The header of every packet.
    pub packet_header: Option<Field>,
    /// The stream classes, at least one.
    pub streams: Vec<StreamClass>,
    /// The named top-level structs that need nothing from outside themselves.
    pub structs: Vec<Field>,
    /// The `callsite` blocks.
    pub callsites: Vec<Callsite>,
    /// The number of [`Slot::Shared`] slots.
    pub shared_slots: u32,
}

impl Metadata {
    /// The metadata of a trace that declares nothing.
    pub fn empty(byte_order: ByteOrder) -> Self {
        Self {
            version: Version::Ctf1,
            annotations: Annotations::default(),
            byte_order,
            uuid: None,
            schema_id: None,
            environment: Vec::new(),
            clocks: Vec::new(),
            packet_header: None,
            streams: vec![StreamClass::default()],
            structs: Vec::new(),
            callsites: Vec::new(),
            shared_slots: 0,
        }
    }

    /// The version of the format that it is written in.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The event classes of every stream class.
    pub fn events(&self) -> impl Iterator<Item = &EventClass> {
        self.streams.iter().flat_map(|stream| &stream.events)
    }

    /// Every scope that it declares.
    pub fn scopes(&self) -> impl Iterator<Item = &Field> {
        let of_streams = self.streams.iter().flat_map(StreamClass::scopes);
        self.packet_header
            .iter()
            .chain(of_streams.map(|(_, field)| field))
    }

    /// Whether any field but the magic number would read differently in the other byte order.
    pub fn depends_on_byte_order(&self) -> bool {
        let has_order = |field: &Field| match field.scalar() {
            Some((bits, _)) => bits != 8 && field.role != Some(Role::Magic),
            None => matches!(field.ty, Type::WideText(_)),
        };
        self.scopes().any(|scope| scope.any(&has_order))
    }

    /// Whether it has all the classes of `other`, so that it finds the same fields in the streams of that.
    pub fn reads_streams_of(&self, other: &Self) -> bool {
        // Metadata from before the first channel has only the stream class that is implied.
        let is_implied =
            |stream: &StreamClass| stream.events.is_empty() && stream.packet_context.is_none();
        let is_covered = |theirs: &StreamClass| {
            self.streams
                .iter()
                .any(|ours| ours.reads_streams_of(theirs))
        };
        self.packet_header == other.packet_header
            && other
                .streams
                .iter()
                .all(|stream| is_implied(stream) || is_covered(stream))
    }

    /// Whether packets say which stream class they belong to. If not, the trace has only one.
    pub fn has_stream_ids(&self) -> bool {
        let header = self.packet_header.as_ref();
        header.is_some_and(|header| header.holds_role(Role::StreamClass))
    }

    /// The shared slot in which binding tells a generated decoder that the recording lacks the payload's member at
    /// `index`. These slots follow those of the metadata itself.
    pub fn absence_slot(&self, index: usize) -> usize {
        self.shared_slots as usize + index
    }

    /// Whether `clock` counts from the Unix epoch. LTTng's clocks do, and do not say so.
    pub fn counts_from_epoch(&self, clock: &ClockClass) -> bool {
        let is_lttng = matches!(self.env("tracer_name"), Some(EnvValue::Text(name)) if name.starts_with("lttng"));
        is_lttng || clock.absolute
    }

    /// The value of an `env` entry.
    pub fn env(&self, name: &str) -> Option<&EnvValue> {
        self.environment
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value)
    }
}

/// The value of an `env` entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EnvValue {
    /// A number.
    Integer(i128),
    /// A string.
    Text(String),
}

impl fmt::Display for EnvValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// What the streams of one kind have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StreamClass {
    /// Its id.
    pub id: u64,
    /// Its identity and attributes.
    pub annotations: Annotations,
    /// The index of the clock that its timestamps count.
    pub clock: Option<usize>,
    /// The context of each packet.
    pub packet_context: Option<Field>,
    /// The header of each event.
    pub header: Option<Field>,
    /// The context of each event.
    pub common_context: Option<Field>,
    /// Its event classes, in the order of the metadata.
    pub events: EventClasses,
}

impl StreamClass {
    fn reads_streams_of(&self, other: &Self) -> bool {
        let by_id: HashMap<_, _> = self.events.iter().map(|class| (class.id, class)).collect();
        self.id == other.id
            && self.packet_context == other.packet_context
            && self.header == other.header
            && self.common_context == other.common_context
            && other
                .events
                .iter()
                .all(|class| by_id.get(&class.id) == Some(&class))
    }

    /// The scopes that it and its event classes declare, in the order in which they are read.
    pub fn scopes(&self) -> impl Iterator<Item = (Scope, &Field)> {
        let own = [
            (Scope::PacketContext, &self.packet_context),
            (Scope::Header, &self.header),
            (Scope::CommonContext, &self.common_context),
        ];
        let of_events = self.events.iter().flat_map(|event| {
            [
                (Scope::SpecificContext, &event.specific_context),
                (Scope::Payload, &event.payload),
            ]
        });
        let all = own.into_iter().chain(of_events);
        all.filter_map(|(scope, field)| Some((scope, field.as_ref()?)))
    }

    pub(crate) fn scopes_mut(&mut self) -> impl Iterator<Item = &mut Field> {
        let own = [
            &mut self.packet_context,
            &mut self.header,
            &mut self.common_context,
        ];
        let of_events = self
            .events
            .make_mut()
            .iter_mut()
            .flat_map(|event| [&mut event.specific_context, &mut event.payload]);
        own.into_iter().chain(of_events).flatten()
    }

    /// Whether events say which class they belong to. If not, the stream has one class at most.
    pub fn has_event_ids(&self) -> bool {
        self.header
            .as_ref()
            .is_some_and(|header| header.holds_role(Role::EventId))
    }
}

/// What the events of one kind have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventClass {
    /// Its id within the stream class.
    pub id: u64,
    /// Its name.
    pub name: String,
    /// Its identity and attributes.
    pub annotations: Annotations,
    /// Its log level.
    pub log_level: Option<i64>,
    /// The URI of its model in the Eclipse Modeling Framework.
    pub emf_uri: Option<String>,
    /// The context that only events of this class have.
    pub specific_context: Option<Field>,
    /// The payload.
    pub payload: Option<Field>,
}

/// A place in the traced program that emits an event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Callsite {
    /// The event's name.
    pub name: String,
    /// The function.
    pub function: String,
    /// The source file.
    pub file: String,
    /// The line.
    pub line: u64,
    /// The instruction pointer.
    pub address: u64,
}

/// One of the six structs that make up a packet and its events, in the order in which they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// `trace.packet.header`
    PacketHeader,
    /// `stream.packet.context`
    PacketContext,
    /// `stream.event.header`
    Header,
    /// `stream.event.context`
    CommonContext,
    /// `event.context`
    SpecificContext,
    /// `event.fields`
    Payload,
}

impl Scope {
    /// All six, in order.
    pub const ALL: [Self; 6] = [
        Self::PacketHeader,
        Self::PacketContext,
        Self::Header,
        Self::CommonContext,
        Self::SpecificContext,
        Self::Payload,
    ];

    /// The start of an absolute path into it.
    pub const fn path(self) -> &'static str {
        match self {
            Self::PacketHeader => "trace.packet.header",
            Self::PacketContext => "stream.packet.context",
            Self::Header => "stream.event.header",
            Self::CommonContext => "stream.event.context",
            Self::SpecificContext => "event.context",
            Self::Payload => "event.fields",
        }
    }
}
