//! An event of any trace.

use std::fmt;
use std::rc::Rc;

use tsdl_metadata::model::Scope;
use tsdl_runtime::internal::Cursor;

use crate::classes::class::Class;
use crate::classes::info::TraceInfo;
use crate::events::batch::Batch;
use crate::events::message::Moment;
use crate::events::packet::{Packet, Stream};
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
            self.batch.view.packet.0.class,
            self.framed().class as usize,
        )
    }

    /// The [key](Class::key) of the class, without looking the class up.
    #[inline]
    pub fn class_key(&self) -> usize {
        self.batch.view.first_key + self.framed().class as usize
    }

    /// The stream.
    #[inline]
    pub fn stream(&self) -> &Stream {
        self.packet().stream()
    }

    /// The trace, with its `env`.
    #[inline]
    pub fn trace(&self) -> &TraceInfo {
        self.packet().trace()
    }

    /// The packet.
    #[inline]
    pub fn packet(&self) -> &Packet {
        &self.batch.view.packet
    }

    /// The offset in its file, in bytes.
    pub fn offset(&self) -> u64 {
        self.batch.view.offset + u64::from(self.framed().header / 8)
    }

    /// The header.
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
            _ => Struct::scope(
                self.class().scope(scope),
                &self.batch.view.content,
                self.position(scope),
            ),
        }
    }

    /// Where one of the event's own scopes starts.
    #[inline(always)]
    fn position(&self, scope: Scope) -> u64 {
        u64::from(match scope {
            Scope::CommonContext => self.framed().common_context,
            Scope::SpecificContext => self.framed().specific_context,
            Scope::Payload => self.framed().payload,
            _ => self.framed().header,
        })
    }

    #[inline(always)]
    pub(crate) fn cursor(&self, scope: Scope) -> Cursor<'_> {
        self.batch.view.content.cursor(self.position(scope))
    }

    /// The bytes of the contexts and the payload, if those are whole bytes with no padding that depends on their place.
    #[inline]
    pub(crate) fn body_bytes(&self) -> Option<&[u8]> {
        let Framed {
            common_context: start,
            end,
            ..
        } = *self.framed();
        let is_movable =
            self.class().plan().format.alignment == 1 && (start | end).is_multiple_of(8);
        is_movable.then(|| {
            self.cursor(Scope::CommonContext)
                .text(u64::from(end - start) / 8)
                .all_bytes()
        })
    }

    /// The stream's clock, if it has one.
    #[inline]
    pub fn cycles(&self) -> Option<u64> {
        self.batch.view.has_clock.then_some(self.framed().cycles)
    }

    /// Nanoseconds from the origin of the stream's clock or, if that has sync points, of its first parent.
    #[inline]
    pub fn time(&self) -> Option<i128> {
        self.framed().time()
    }

    /// The reading of the clock that gives [`time`](Self::time).
    #[inline]
    pub fn moment(&self) -> Option<Moment> {
        let framed = self.framed();
        Some(Moment {
            clock: framed.clock as usize,
            cycles: framed.stamp,
            time: framed.time()?,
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
        let clock = self
            .trace()
            .metadata()
            .clocks
            .iter()
            .position(|clock| clock.name == name)?;
        let cycles = match self.class().stream_class().clock? {
            own if own == clock => self.framed().cycles,
            _ => self
                .stream()
                .0
                .timeline
                .get()?
                .lock()
                .ok()?
                .value_on(clock, self.framed().cycles)?,
        };
        Some(Moment::new(self.trace(), clock, cycles))
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut event = f.debug_struct("Event");
        event
            .field("name", &self.class().name())
            .field("time", &self.time())
            .field("payload", &self.payload())
            .finish_non_exhaustive()
    }
}
