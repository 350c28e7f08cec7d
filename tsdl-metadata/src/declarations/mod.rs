//! What metadata declares, as plain data that any program can build.
//!
//! The parsers of TSDL and of CTF 2 are two clients, and the importers of other logs are others. [`Declarations::resolve`] checks the
//! declarations and gives the [model](crate::model), in which lengths, tags, roles and sizes are settled.
//!
//! ```
//! use tsdl_metadata::declarations::{Declarations, Event, FieldType, Length, Member, Stream, Struct};
//! use tsdl_metadata::model::{ByteOrder, Integer};
//!
//! let word = FieldType::integer(Integer::unsigned(32, ByteOrder::Little));
//! let mut samples = Event::new(0, "samples");
//! samples.payload = Some(Struct::new([
//!     Member::new("count", word.clone()),
//!     Member::new("values", FieldType::array(word, Length::of_member("count"))),
//! ]));
//! let mut stream = Stream::new(0);
//! stream.events.push(samples);
//! let mut declarations = Declarations::new(ByteOrder::Little);
//! declarations.streams.push(stream);
//!
//! let metadata = declarations.resolve()?;
//! let payload = metadata.streams[0].events[0].payload.as_ref().unwrap();
//! assert_eq!(payload.members()[1].ty.to_string(), "array of `count` × unsigned 32-bit integer");
//! # Ok::<(), tsdl_metadata::Report>(())
//! ```

mod clock;
mod from_model;
mod types;

pub use clock::{Clock, PayloadField, SyncMap};
pub use types::{Array, Body, FieldType, Length, Member, Optional, Path, Struct, Visitor};

use crate::diagnostic::Span;
use crate::model::{Annotations, ByteOrder, Callsite, EnvValue, Uuid, Version};

/// Everything that one trace declares.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Declarations {
    /// The version of the format. It decides which types there may be, and how a path finds a length or a tag.
    pub version: Version,
    /// The trace's identity and attributes.
    pub annotations: Annotations,
    /// The trace's own byte order.
    pub byte_order: ByteOrder,
    /// The trace's UUID.
    pub uuid: Option<Uuid>,
    /// Facts about the recording, by name. A later entry replaces an earlier one of the same name.
    pub environment: Vec<(String, EnvValue)>,
    /// The clocks. Integers name a clock by its index here.
    pub clocks: Vec<Clock>,
    /// The header of every packet.
    pub packet_header: Option<Struct>,
    /// The stream classes. With none, the trace has one that declares nothing.
    pub streams: Vec<Stream>,
    /// Structs that stand outside any scope, for the generator. Those that need a scope around them are left out.
    pub structs: Vec<Member>,
    /// The places in the traced program that emit events.
    pub callsites: Vec<Callsite>,
    /// Whether the standard names of CTF 1.8, such as `packet_size`, give fields their roles.
    pub finds_roles_by_name: bool,
}

impl Declarations {
    /// A trace of CTF 1.8 that declares nothing yet.
    pub fn new(byte_order: ByteOrder) -> Self {
        Self {
            version: Version::Ctf1,
            annotations: Annotations::default(),
            byte_order,
            uuid: None,
            environment: Vec::new(),
            clocks: Vec::new(),
            packet_header: None,
            streams: Vec::new(),
            structs: Vec::new(),
            callsites: Vec::new(),
            finds_roles_by_name: false,
        }
    }
}

/// A stream class.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stream {
    /// Its id.
    pub id: u64,
    /// Its identity and attributes.
    pub annotations: Annotations,
    /// The index of its clock, for timestamps whose types name none.
    pub default_clock: Option<usize>,
    /// The context of each packet.
    pub packet_context: Option<Struct>,
    /// The header of each event.
    pub header: Option<Struct>,
    /// The context of each event.
    pub common_context: Option<Struct>,
    /// Its event classes.
    pub events: Vec<Event>,
    pub(crate) span: Span,
    pub(crate) id_span: Span,
}

impl Stream {
    /// A stream class with no scopes and no event classes.
    pub fn new(id: u64) -> Self {
        Self {
            id,
            ..Self::default()
        }
    }

    /// Every scope that it and its event classes declare.
    pub fn scopes_mut(&mut self) -> impl Iterator<Item = &mut Struct> {
        let own = [
            &mut self.packet_context,
            &mut self.header,
            &mut self.common_context,
        ];
        let of_events = self.events.iter_mut().flat_map(Event::scopes_mut);
        own.into_iter().flatten().chain(of_events)
    }

    /// The contexts and payloads of its events: every scope after the event header.
    pub fn body_scopes_mut(&mut self) -> impl Iterator<Item = &mut Struct> {
        let of_events = self.events.iter_mut().flat_map(Event::scopes_mut);
        self.common_context.iter_mut().chain(of_events)
    }
}

/// An event class.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Event {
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
    pub specific_context: Option<Struct>,
    /// The payload.
    pub payload: Option<Struct>,
    pub(crate) span: Span,
    pub(crate) id_span: Span,
}

impl Event {
    fn scopes_mut(&mut self) -> impl Iterator<Item = &mut Struct> {
        self.specific_context.iter_mut().chain(&mut self.payload)
    }

    /// An event class with no fields.
    pub fn new(id: u64, name: impl Into<String>) -> Self {
        Self {
            id,
            name: name.into(),
            ..Self::default()
        }
    }
}
