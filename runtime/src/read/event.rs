//! An event that a generated reader has framed.

use core::fmt;

use super::Packet;
use crate::clock::Timebase;
use crate::framing::Frame;
use crate::mapping::Link;
use crate::schema::{EventClass, Payload, ReadSchema, ReadStream, SpecificContext};
use crate::value::Cursor;

/// An event of the stream class `S`. It borrows the stream's bytes, and decodes a scope when asked.
pub struct Event<'a, S: ReadStream> {
    pub(super) packet: Packet<'a, S>,
    pub(super) content: &'a [u8],
    pub(super) frame: Frame,
    /// The value of each link's parent clock.
    pub(super) mapped: S::PerLink<Option<u64>>,
}

/// Which stream an event belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct StreamId {
    /// The id of the stream class.
    pub class: u64,
    /// The stream's id within the class, if its packets have one.
    pub instance: Option<u64>,
}

/// What one clock read at an event.
struct Reading {
    cycles: u64,
    timebase: Timebase,
}

impl<'a, S: ReadStream> Event<'a, S> {
    /// The class: name, id and log level.
    #[inline]
    pub fn class(&self) -> &'static EventClass {
        const UNKNOWN: &EventClass = &EventClass::new("", 0, 0, None);
        S::Schema::CLASSES
            .get(self.frame.class as usize)
            .unwrap_or(UNKNOWN)
    }

    /// The stream that the event belongs to.
    pub fn stream(&self) -> StreamId {
        StreamId {
            class: S::ID,
            instance: self.packet.info().stream_instance,
        }
    }

    /// The packet that holds the event.
    #[inline]
    pub fn packet(&self) -> Packet<'a, S> {
        self.packet
    }

    /// The event's header.
    #[inline]
    pub fn header(&self) -> S::Header<'a> {
        S::header(
            &mut self.cursor_at(self.frame.header),
            self.packet.shared.as_ref(),
        )
    }

    /// The context that every event of the stream has.
    #[inline]
    pub fn common_context(&self) -> S::CommonContext<'a> {
        S::common_context(
            &mut self.cursor_at(self.frame.common_context),
            self.packet.shared.as_ref(),
        )
    }

    /// The context of this event's class, if it has one.
    #[inline]
    pub fn specific_context(&self) -> Option<SpecificContext<'a, S>> {
        S::Schema::specific_context(
            self.frame.class,
            &mut self.cursor_at(self.frame.specific_context),
            self.packet.shared.as_ref(),
        )
    }

    /// The payload. It is `Payload::Other` if the class was filtered out.
    #[inline(always)]
    pub fn payload(&self) -> Payload<'a, S> {
        S::Schema::payload(
            self.frame.class,
            &mut self.cursor_at(self.frame.payload),
            self.packet.shared.as_ref(),
        )
    }

    /// The stream's clock, if it has one.
    #[inline]
    pub fn cycles(&self) -> Option<u64> {
        S::TIMEBASE.map(|_| self.frame.cycles)
    }

    /// Nanoseconds from the origin of the stream's clock, if it has one.
    ///
    /// A clock with sync points gives the time of its first parent, or of that one's. This reader cannot look ahead:
    /// it has no time before the first sync point, and continues the last segment that it knows.
    #[inline]
    pub fn time(&self) -> Option<i128> {
        if S::LINKS.is_empty() {
            return S::TIMEBASE.map(|timebase| timebase.nanoseconds(self.frame.cycles));
        }
        let link = Link::root(S::LINKS, |link| self.parent_cycles(link).is_some())?;
        let cycles = self.parent_cycles(link)?;
        Some(S::LINKS.get(link)?.parent.nanoseconds(cycles))
    }

    /// The value of the clock called `clock`: the stream's own, or one that it is mapped to.
    pub fn cycles_on(&self, clock: &str) -> Option<u64> {
        Some(self.reading(clock)?.cycles)
    }

    /// Nanoseconds from the origin of the clock called `clock`: the stream's own, or one that it is mapped to.
    pub fn time_on(&self, clock: &str) -> Option<i128> {
        let reading = self.reading(clock)?;
        Some(reading.timebase.nanoseconds(reading.cycles))
    }

    fn reading(&self, clock: &str) -> Option<Reading> {
        let (own_name, parent_names) = S::CLOCK_NAMES.split_first()?;
        if *own_name == clock {
            return Some(Reading {
                cycles: self.frame.cycles,
                timebase: S::TIMEBASE?,
            });
        }
        let link = parent_names.iter().position(|name| *name == clock)?;
        Some(Reading {
            cycles: self.parent_cycles(link)?,
            timebase: S::LINKS.get(link)?.parent,
        })
    }

    /// The value of the parent clock of the link at index `link`, if it has had a sync point.
    #[inline]
    fn parent_cycles(&self, link: usize) -> Option<u64> {
        *self.mapped.as_ref().get(link)?
    }

    #[inline]
    fn cursor_at(&self, position: u64) -> Cursor<'a> {
        Cursor::new(self.content, position)
    }
}

impl<S: ReadStream> Clone for Event<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ReadStream> Copy for Event<'_, S> {}

impl<'a, S: ReadStream<Schema: ReadSchema<Payload<'a>: fmt::Debug>>> fmt::Debug for Event<'a, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("name", &self.class().name())
            .field("cycles", &self.cycles())
            .field("payload", &self.payload())
            .finish_non_exhaustive()
    }
}
