//! An event of any trace.

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use tsdl_metadata::model::Scope;
use tsdl_runtime::internal::Cursor;

use crate::classes::class::Class;
use crate::classes::info::TraceInfo;
use crate::events::batch::Batch;
use crate::events::message::Moment;
use crate::events::packet::{Packet, Stream};
use crate::events::thread::Thread;
use crate::events::value::Struct;
use crate::framing::Framed;

/// An event. It shares its packet, and decodes a scope when asked.
///
/// A scope that the metadata does not declare is an empty struct.
///
/// It stays on its thread, because counting references atomically would take a quarter of the time of reading it.
/// A [`Bundle`](crate::Bundle) takes events to another.
#[derive(Clone)]
pub struct Event {
    pub(crate) batch: Rc<Batch>,
    /// The index of the event in its batch.
    pub(crate) index: usize,
}

impl Event {
    #[inline]
    pub(crate) fn framed(&self) -> &Framed {
        &self.batch.events[self.index]
    }

    /// The class: name, id, log level and field types.
    #[inline]
    pub fn class(&self) -> Class<'_> {
        Class::new(
            self.trace(),
            self.packet().class_index(),
            self.framed().class as usize,
        )
    }

    /// The [key](Class::key) of the class, without looking the class up.
    #[inline]
    pub fn class_key(&self) -> usize {
        self.batch.view.first_key + self.framed().class as usize
    }

    /// The stream that the event belongs to.
    #[inline]
    pub fn stream(&self) -> &Stream {
        self.packet().stream()
    }

    /// The trace, with its `env`.
    #[inline]
    pub fn trace(&self) -> &TraceInfo {
        self.packet().trace()
    }

    /// The packet that holds the event.
    #[inline]
    pub fn packet(&self) -> &Packet {
        &self.batch.view.packet
    }

    /// The offset of the event in its file, in bytes.
    pub fn offset(&self) -> u64 {
        self.batch.view.offset + u64::from(self.framed().header / 8)
    }

    /// The size of the event with its header, in whole bytes.
    #[inline]
    pub fn size(&self) -> u64 {
        let framed = self.framed();
        (framed.end - framed.header).div_ceil(8).into()
    }

    /// Whether the content of the packet ends with this event.
    pub fn is_last_in_packet(&self) -> bool {
        let end = self.batch.view.offset * 8 + u64::from(self.framed().end);
        let packet = self.packet();
        let len = end.checked_sub(packet.offset() * 8);
        len.is_some() && len == packet.info().content_size
    }

    /// The thread that caused the event, if the trace can tell.
    ///
    /// Only the events of [`Trace::tracked_messages`](crate::Trace::tracked_messages), and of a trace whose threads are
    /// selected, have one. `tsdl-analysis` gives both.
    #[inline]
    pub fn thread(&self) -> Option<&Arc<Thread>> {
        self.batch.thread(self.index)
    }

    /// Whether the options select the event, whatever its thread. Only [`Trace::all_messages`](crate::Trace::all_messages) gives others.
    #[inline]
    pub fn is_selected(&self) -> bool {
        self.batch.selected.get(self.index) != Some(&false)
    }

    /// The event header.
    #[inline]
    pub fn header(&self) -> Struct<'_> {
        self.scope(Scope::Header)
    }

    /// The context that every event of the stream has.
    #[inline(always)]
    pub fn common_context(&self) -> Struct<'_> {
        self.scope(Scope::CommonContext)
    }

    /// The context of this event's class.
    #[inline(always)]
    pub fn specific_context(&self) -> Struct<'_> {
        self.scope(Scope::SpecificContext)
    }

    /// The payload.
    #[inline(always)]
    pub fn payload(&self) -> Struct<'_> {
        self.scope(Scope::Payload)
    }

    /// Any scope of the event or its packet.
    #[inline(always)]
    pub fn scope(&self, scope: Scope) -> Struct<'_> {
        match scope {
            Scope::PacketHeader => self.packet().header(),
            Scope::PacketContext => self.packet().context(),
            Scope::Header | Scope::CommonContext | Scope::SpecificContext | Scope::Payload => {
                Struct::scope(
                    self.class().scope(scope),
                    &self.batch.view.content,
                    self.position(scope),
                )
            }
        }
    }

    /// Where one of the event's own scopes starts. The packet's scopes lie elsewhere, and must not be asked for.
    #[inline(always)]
    fn position(&self, scope: Scope) -> u64 {
        let framed = self.framed();
        let position = match scope {
            Scope::PacketHeader | Scope::PacketContext | Scope::Header => framed.header,
            Scope::CommonContext => framed.common_context,
            Scope::SpecificContext => framed.specific_context,
            Scope::Payload => framed.payload,
        };
        position.into()
    }

    /// A cursor at the start of one of the event's own scopes.
    #[inline(always)]
    pub(crate) fn cursor(&self, scope: Scope) -> Cursor<'_> {
        self.batch.view.content.cursor(self.position(scope))
    }

    /// The bytes of the contexts and the payload, if those are whole bytes with no padding that depends on their place.
    #[inline]
    pub(crate) fn body_bytes(&self) -> Option<&[u8]> {
        let start = self.framed().common_context;
        let end = self.framed().end;
        let has_no_padding = self.class().plan().format.alignment == 1;
        let is_whole_bytes = start.is_multiple_of(8) && end.is_multiple_of(8);
        if !has_no_padding || !is_whole_bytes {
            return None;
        }
        let len = u64::from(end - start) / 8;
        Some(self.cursor(Scope::CommonContext).text(len).all_bytes())
    }

    /// The value of the stream's clock at the event, if the stream has a clock.
    #[inline]
    pub fn cycles(&self) -> Option<u64> {
        self.batch.view.has_clock.then_some(self.framed().cycles)
    }

    /// Nanoseconds from the origin of the stream's clock or, if that has sync points, of its first parent.
    #[inline]
    pub fn time(&self) -> Option<i128> {
        self.batch.view.time(self.framed())
    }

    /// The reading of the clock that gives [`time`](Self::time).
    #[inline]
    pub fn moment(&self) -> Option<Moment> {
        Some(Moment {
            clock: self.batch.view.timing.as_ref()?.clock,
            cycles: self.framed().mapped_cycles,
            time: self.time()?,
        })
    }

    /// The value of the clock called `clock`: the stream's own, or one that it is mapped to.
    pub fn cycles_on(&self, clock: &str) -> Option<u64> {
        self.moment_on(clock).map(|moment| moment.cycles)
    }

    /// Nanoseconds from the origin of the clock called `clock`: the stream's own, or one that it is mapped to.
    pub fn time_on(&self, clock: &str) -> Option<i128> {
        self.moment_on(clock).map(|moment| moment.time)
    }

    fn moment_on(&self, name: &str) -> Option<Moment> {
        let clock = self.trace().clock_index(name)?;
        let own_clock = self.packet().stream_class().clock?;
        let own_cycles = self.framed().cycles;
        let cycles = if clock == own_clock {
            own_cycles
        } else {
            self.stream().timeline()?.value_on(clock, own_cycles)?
        };
        Some(Moment::new(self.trace(), clock, cycles))
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("name", &self.class().name())
            .field("time", &self.time())
            .field("payload", &self.payload())
            .finish_non_exhaustive()
    }
}
