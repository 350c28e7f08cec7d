//! Streams and packets, as events and messages refer to them.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use tsdl_metadata::model::{Field, StreamClass};
use tsdl_runtime::PacketInfo;

use crate::classes::info::TraceInfo;
use crate::events::content::Content;
use crate::events::timeline::Timeline;
use crate::events::value::Struct;

/// A stream: the events of one CPU, thread or channel, in the order in which they were written.
#[derive(Clone)]
pub struct Stream(pub(crate) Arc<StreamData>);

pub(crate) struct StreamData {
    pub index: usize,
    pub id: u64,
    pub name: String,
    /// The trace and the index of the stream class, as the first packet found them.
    pub home: (Arc<TraceInfo>, usize),
    /// The course of its clock against others, if it has sync points.
    pub timeline: OnceLock<Mutex<Timeline>>,
}

impl Stream {
    pub(crate) fn new(index: usize, id: u64, name: String, home: (Arc<TraceInfo>, usize)) -> Self {
        Self(Arc::new(StreamData {
            index,
            id,
            name,
            home,
            timeline: OnceLock::new(),
        }))
    }

    /// A number that tells the streams of one input apart, counted from 0.
    #[inline]
    pub fn index(&self) -> usize {
        self.0.index
    }

    /// The id that its packets carry. Without one, it is the stream's number in its trace.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// The path of its first file, or what stands for that.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its class.
    pub fn class(&self) -> &StreamClass {
        &self.trace().metadata().streams[self.0.home.1]
    }

    /// Its trace, with the metadata as it was when the stream began.
    pub fn trace(&self) -> &TraceInfo {
        &self.0.home.0
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream")
            .field("name", &self.name())
            .field("id", &self.id())
            .finish_non_exhaustive()
    }
}

/// The header and context of a packet.
#[derive(Clone)]
pub struct Packet(pub(crate) Arc<PacketData>);

pub(crate) struct PacketData {
    pub stream: Stream,
    pub trace: Arc<TraceInfo>,
    /// The index of the stream class.
    pub class: usize,
    pub offset: u64,
    pub info: PacketInfo,
    pub preamble: Content,
}

impl Packet {
    /// The stream.
    #[inline]
    pub fn stream(&self) -> &Stream {
        &self.0.stream
    }

    /// The trace.
    #[inline]
    pub fn trace(&self) -> &TraceInfo {
        &self.0.trace
    }

    /// The offset in its file, in bytes.
    pub fn offset(&self) -> u64 {
        self.0.offset
    }

    /// What the special fields say, whatever their names and widths.
    #[inline]
    pub fn info(&self) -> &PacketInfo {
        &self.0.info
    }

    /// The header. It is empty if the metadata declares none.
    pub fn header(&self) -> Struct<'_> {
        self.scope(&self.trace().metadata().packet_header, 0)
    }

    /// The context. It is empty if the metadata declares none.
    #[inline]
    pub fn context(&self) -> Struct<'_> {
        self.scope(
            &self.trace().metadata().streams[self.0.class].packet_context,
            self.0.info.context_start,
        )
    }

    /// Whether both stand for the same packet.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    #[inline]
    fn scope<'a>(&'a self, field: &'a Option<Field>, position: u64) -> Struct<'a> {
        Struct::scope(field.as_ref(), &self.0.preamble, position)
    }
}

impl fmt::Debug for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Packet")
            .field("offset", &self.offset())
            .field("context", &self.context())
            .finish_non_exhaustive()
    }
}
