//! What generated code tells the runtime about its metadata.

use crate::clock::Timebase;
use crate::framing::{Format, Frame, Progress};
use crate::mapping::{Latest, Link, Pace, Point, Track, Trigger};
use crate::packet::{Fault, PacketInfo};
use crate::value::Cursor;

/// An event class of compiled metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventClass {
    name: &'static str,
    id: u64,
    stream_class: u64,
    log_level: Option<i64>,
}

impl EventClass {
    #[doc(hidden)]
    pub const fn new(
        name: &'static str,
        id: u64,
        stream_class: u64,
        log_level: Option<i64>,
    ) -> Self {
        Self {
            name,
            id,
            stream_class,
            log_level,
        }
    }

    /// The name, as in the metadata.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The id within the stream class.
    pub const fn id(&self) -> u64 {
        self.id
    }

    /// The id of the stream class.
    pub const fn stream_class(&self) -> u64 {
        self.stream_class
    }

    /// The log level, if the metadata gives one.
    pub const fn log_level(&self) -> Option<i64> {
        self.log_level
    }
}

/// Compiled metadata. Generated code implements this for its `Schema`.
pub trait Schema: 'static {
    /// The metadata, as text to store beside the streams.
    const METADATA: &'static str;
    /// What packets carry as their UUID: that of the trace, or the identifier of the schema.
    const UUID: Option<[u8; 16]>;
    /// The lengths and tags that one scope takes from another: an array, and nearly always an empty one.
    #[doc(hidden)]
    type Shared: Copy + AsRef<[u64]> + AsMut<[u64]>;
    /// Shared slots that are all 0.
    #[doc(hidden)]
    const NO_SHARED: Self::Shared;
}

/// Compiled metadata that has readers.
pub trait ReadSchema: Schema {
    /// The payload of any event.
    type Payload<'a>: Copy;
    /// The specific context of any event.
    type SpecificContext<'a>: Copy;
    /// The common context of any stream class.
    type CommonContext<'a>: Copy;
    /// The event classes of every stream class, in the order of the metadata.
    const CLASSES: &'static [EventClass];
    /// The patterns that chose the events to generate. With no pattern, all were chosen.
    const EVENTS: &'static [&'static str];
    /// The patterns that chose the fields to leave out.
    const SKIPPED_FIELDS: &'static [&'static str];
    /// The patterns that chose the fields which a recording may lack.
    const OPTIONAL_FIELDS: &'static [&'static str];

    /// Decodes the payload of a framed event of the class at index `class`.
    #[doc(hidden)]
    fn payload<'a>(class: u32, cursor: &mut Cursor<'a>, shared: &[u64]) -> Self::Payload<'a>;
    #[doc(hidden)]
    fn specific_context<'a>(
        class: u32,
        cursor: &mut Cursor<'a>,
        shared: &[u64],
    ) -> Option<Self::SpecificContext<'a>>;
    /// Decodes the common context of the stream class at index `stream`.
    #[doc(hidden)]
    fn common_context<'a>(
        stream: u32,
        cursor: &mut Cursor<'a>,
        shared: &[u64],
    ) -> Option<Self::CommonContext<'a>>;
}

/// A compiled stream class. Generated code implements this for each `Stream`.
pub trait StreamClass: 'static {
    /// The metadata that it belongs to.
    type Schema: Schema;
    /// The context that all its events have, or `()`.
    type CommonContext<'a>: Copy;
    /// The id of the stream class.
    const ID: u64;
    /// The clock of its streams, if their events have a time.
    const TIMEBASE: Option<Timebase>;
    #[doc(hidden)]
    const FORMAT: Format;
}

/// A compiled stream class that has a reader.
pub trait ReadStream: StreamClass<Schema: ReadSchema> {
    /// The header of its packets, or `()`.
    type PacketHeader<'a>;
    /// The context of its packets, or `()`.
    type PacketContext<'a>;
    /// The header of its events, or `()`.
    type Header<'a>;
    /// The clocks that the stream's is mapped to through sync points.
    #[doc(hidden)]
    const LINKS: &'static [Link];
    /// The name of the stream's clock, and then of each link's parent.
    #[doc(hidden)]
    const CLOCK_NAMES: &'static [&'static str];
    /// The event classes that feed the links.
    #[doc(hidden)]
    const TRIGGERS: &'static [Trigger];
    /// An array with an element for each link.
    #[doc(hidden)]
    type PerLink<T: Copy>: Copy + AsRef<[T]> + AsMut<[T]>;

    #[doc(hidden)]
    fn per_link<T: Copy>(value: T) -> Self::PerLink<T>;

    #[doc(hidden)]
    fn frame_packet(
        cursor: &mut Cursor,
        progress: &mut Progress,
        shared: &mut [u64],
        info: &mut PacketInfo,
    ) -> Result<(), Fault>;
    #[doc(hidden)]
    fn frame_event(
        cursor: &mut Cursor,
        progress: &mut Progress,
        shared: &mut [u64],
    ) -> Result<Frame, Fault>;
    #[doc(hidden)]
    fn packet_header<'a>(cursor: &mut Cursor<'a>, shared: &[u64]) -> Self::PacketHeader<'a>;
    #[doc(hidden)]
    fn packet_context<'a>(cursor: &mut Cursor<'a>, shared: &[u64]) -> Self::PacketContext<'a>;
    #[doc(hidden)]
    fn header<'a>(cursor: &mut Cursor<'a>, shared: &[u64]) -> Self::Header<'a>;
    #[doc(hidden)]
    fn common_context<'a>(cursor: &mut Cursor<'a>, shared: &[u64]) -> Self::CommonContext<'a>;
}

/// The payload of any event that shares a trace with the stream class `S`.
pub type Payload<'a, S> = <<S as StreamClass>::Schema as ReadSchema>::Payload<'a>;

/// The specific context of any event that shares a trace with the stream class `S`.
pub type SpecificContext<'a, S> = <<S as StreamClass>::Schema as ReadSchema>::SpecificContext<'a>;

/// The latest sync points and frequencies of each link of the stream class `S`.
pub(crate) type Tracks<S> = <S as ReadStream>::PerLink<Track<Latest<Point>, Latest<Pace>>>;

/// The lengths and tags that one scope of the stream class `S` takes from another.
pub(crate) type SharedSlots<S> = <<S as StreamClass>::Schema as Schema>::Shared;
