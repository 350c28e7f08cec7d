//! Streams and packets, as events and messages refer to them.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tsdl_metadata::model::{Field, StreamClass};
use tsdl_metadata::plan::ClockPlan;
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
    /// The trace, as the first packet found it.
    trace: Arc<TraceInfo>,
    /// The index of the stream class in that trace's metadata.
    class_index: usize,
    /// It is made when first needed, and only if the stream's clock has sync points.
    timeline: OnceLock<Mutex<Timeline>>,
}

impl Stream {
    pub(crate) fn new(
        index: usize,
        id: u64,
        name: String,
        trace: Arc<TraceInfo>,
        class_index: usize,
    ) -> Self {
        Self(Arc::new(StreamData {
            index,
            id,
            name,
            trace,
            class_index,
            timeline: OnceLock::new(),
        }))
    }

    /// A number that tells the streams of one input apart, counted from 0.
    #[inline]
    pub fn index(&self) -> usize {
        self.0.index
    }

    /// The id that the stream's packets carry. Without one, it is the stream's number in its trace.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// The path of the stream's first file, or what stands for that.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The class of the stream.
    pub fn class(&self) -> &StreamClass {
        &self.trace().metadata().streams[self.class_index()]
    }

    /// The trace of the stream, with the metadata as it was when the stream began.
    pub fn trace(&self) -> &TraceInfo {
        self.shared_trace()
    }

    /// [`Self::trace`], for a caller that keeps it.
    pub(crate) fn shared_trace(&self) -> &Arc<TraceInfo> {
        &self.0.trace
    }

    /// The index of the stream class in the metadata of [`Self::trace`].
    pub(crate) fn class_index(&self) -> usize {
        self.0.class_index
    }

    /// How the stream's clock is mapped to others.
    pub(crate) fn clock_plan(&self) -> &ClockPlan {
        &self.trace().programs[self.class_index()].clocks
    }

    /// Whether the metadata gives the stream's clock sync points.
    pub(crate) fn has_sync_points(&self) -> bool {
        !self.clock_plan().links.is_empty()
    }

    /// Locks the stream's timeline, if its clock has sync points.
    pub(crate) fn timeline(&self) -> Option<MutexGuard<'_, Timeline>> {
        if !self.has_sync_points() {
            return None;
        }
        let new_timeline = || Mutex::new(Timeline::new(self.clock_plan()));
        let timeline = self.0.timeline.get_or_init(new_timeline);
        Some(timeline.lock().unwrap_or_else(PoisonError::into_inner))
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
    /// The trace with the metadata that framed the packet, which may have grown since the stream began.
    pub trace: Arc<TraceInfo>,
    /// The index of the stream class in that metadata.
    pub class: usize,
    pub offset: u64,
    pub info: PacketInfo,
    /// The bytes of the header and the context.
    pub preamble: Content,
}

impl Packet {
    /// The stream that the packet belongs to.
    #[inline]
    pub fn stream(&self) -> &Stream {
        &self.0.stream
    }

    /// The trace that the packet belongs to.
    #[inline]
    pub fn trace(&self) -> &TraceInfo {
        &self.0.trace
    }

    /// The offset of the packet in its file, in bytes.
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
            &self.stream_class().packet_context,
            self.0.info.context_start,
        )
    }

    /// Whether `self` and `other` stand for the same packet.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The index of the packet's stream class in the metadata of [`Self::trace`].
    #[inline]
    pub(crate) fn class_index(&self) -> usize {
        self.0.class
    }

    /// The stream class that the packet's header names.
    #[inline]
    pub(crate) fn stream_class(&self) -> &StreamClass {
        &self.trace().metadata().streams[self.class_index()]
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
