//! An event class, in the trace that declares it.

use std::fmt;

use tsdl_metadata::model::{EventClass, Field, Scope, StreamClass};
use tsdl_metadata::plan::StreamPlan;

use crate::classes::info::TraceInfo;
use crate::filter::{self, FilterField, Scopes};
use crate::framing::Program;

/// An event class: its name, id, log level and field types.
#[derive(Clone, Copy)]
pub struct Class<'a> {
    trace: &'a TraceInfo,
    /// The index of the stream class in the trace.
    stream: usize,
    /// The index of the event class in the stream class.
    event: usize,
}

impl<'a> Class<'a> {
    #[inline]
    pub(crate) fn new(trace: &'a TraceInfo, stream: usize, event: usize) -> Self {
        Self {
            trace,
            stream,
            event,
        }
    }

    /// The name of the class.
    #[inline]
    pub fn name(self) -> &'a str {
        &self.model().name
    }

    /// The id within the stream class.
    #[inline]
    pub fn id(self) -> u64 {
        self.model().id
    }

    /// The log level, if the metadata gives one.
    pub fn log_level(self) -> Option<i64> {
        self.model().log_level
    }

    /// The index of the class among the event classes of its stream class.
    pub fn index(self) -> usize {
        self.event
    }

    /// A small number that no other class of the same input has, to index a table with.
    #[inline]
    pub fn key(self) -> usize {
        self.program().first_key + self.event
    }

    /// A number like the [`key`](Self::key), but one that it may share with equal classes of other traces, as those of one
    /// program's processes are.
    pub fn shared_key(self) -> usize {
        self.program().first_shared_key + self.event
    }

    /// The type of one of the scopes of its events, if they have it.
    #[inline(always)]
    pub fn scope(self, scope: Scope) -> Option<&'a Field> {
        let field = match scope {
            Scope::PacketHeader => &self.trace.metadata().packet_header,
            Scope::PacketContext => &self.stream_class().packet_context,
            Scope::Header => &self.stream_class().header,
            Scope::CommonContext => &self.stream_class().common_context,
            Scope::SpecificContext => &self.model().specific_context,
            Scope::Payload => &self.model().payload,
        };
        field.as_ref()
    }

    /// Everything that the metadata says of the class.
    #[inline]
    pub fn model(self) -> &'a EventClass {
        &self.stream_class().events[self.event]
    }

    /// The stream class that the class belongs to.
    #[inline]
    pub fn stream_class(self) -> &'a StreamClass {
        &self.trace.metadata().streams[self.stream]
    }

    /// The trace that declares the class.
    pub fn trace(self) -> &'a TraceInfo {
        self.trace
    }

    #[inline]
    fn program(self) -> &'a Program {
        &self.trace.programs[self.stream]
    }

    /// The layout of the stream class.
    pub(crate) fn plan(self) -> &'a StreamPlan {
        &self.program().plan
    }

    /// The fields that a [filter](crate::Options::filter) can name in the events of the class.
    pub fn filter_fields(self) -> Vec<FilterField<'a>> {
        filter::list(&self.filter_scopes())
    }

    pub(crate) fn filter_scopes(self) -> Scopes<'a> {
        Scopes {
            stream: self.stream_class(),
            event: self.model(),
        }
    }

    /// Whether the options select the name of the class. A filter may still leave out some of its events.
    pub fn is_selected(self) -> bool {
        self.trace.choices[self.stream][self.event].is_selected
    }
}

impl fmt::Debug for Class<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Class")
            .field("name", &self.name())
            .field("id", &self.id())
            .finish_non_exhaustive()
    }
}
