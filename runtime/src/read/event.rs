//! An event that a generated reader has framed.

use core::fmt;

use super::{Cursor, Frame, Progress};
use crate::clock::Timebase;
use crate::mapping::Link;
use crate::packet::PacketInfo;
use crate::schema::{EventClass, Payload, ReadSchema, ReadStream, Schema, Shared, SpecificContext};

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
pub struct StreamId {
    /// The id of the stream class.
    pub class: u64,
    /// The stream's id within the class, if its packets have one.
    pub instance: Option<u64>,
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

    /// The stream.
    pub fn stream(&self) -> StreamId {
        StreamId {
            class: S::ID,
            instance: self.packet.info().stream_instance,
        }
    }

    /// The packet.
    #[inline]
    pub fn packet(&self) -> Packet<'a, S> {
        self.packet
    }

    /// The header.
    #[inline]
    pub fn header(&self) -> S::Header<'a> {
        S::header(&mut self.at(self.frame.header), self.packet.shared.as_ref())
    }

    /// The context that every event of the stream has.
    #[inline]
    pub fn common_context(&self) -> S::CommonContext<'a> {
        S::common_context(
            &mut self.at(self.frame.common_context),
            self.packet.shared.as_ref(),
        )
    }

    /// The context of this event's class, if it has one.
    #[inline]
    pub fn specific_context(&self) -> Option<SpecificContext<'a, S>> {
        S::Schema::specific_context(
            self.frame.class,
            &mut self.at(self.frame.specific_context),
            self.packet.shared.as_ref(),
        )
    }

    /// The payload. It is `Payload::Other` if the class was filtered out.
    #[inline(always)]
    pub fn payload(&self) -> Payload<'a, S> {
        S::Schema::payload(
            self.frame.class,
            &mut self.at(self.frame.payload),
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
        let link = Link::root(S::LINKS, |link| {
            self.mapped.as_ref().get(link).is_some_and(Option::is_some)
        })?;
        Some(
            S::LINKS
                .get(link)?
                .parent
                .nanoseconds((*self.mapped.as_ref().get(link)?)?),
        )
    }

    /// The value of the clock called `clock`: the stream's own, or one that it is mapped to.
    pub fn cycles_on(&self, clock: &str) -> Option<u64> {
        self.reading(clock).map(|(cycles, _)| cycles)
    }

    /// Nanoseconds from the origin of the clock called `clock`: the stream's own, or one that it is mapped to.
    pub fn time_on(&self, clock: &str) -> Option<i128> {
        self.reading(clock)
            .map(|(cycles, timebase)| timebase.nanoseconds(cycles))
    }

    fn reading(&self, clock: &str) -> Option<(u64, Timebase)> {
        match S::CLOCK_NAMES
            .iter()
            .position(|name| *name == clock)?
            .checked_sub(1)
        {
            Some(link) => Some((
                (*self.mapped.as_ref().get(link)?)?,
                S::LINKS.get(link)?.parent,
            )),
            None => Some((self.frame.cycles, S::TIMEBASE?)),
        }
    }

    #[inline]
    fn at(&self, position: u64) -> Cursor<'a> {
        Cursor::new(self.content, position)
    }
}

/// The header and context of a packet of the stream class `S`.
pub struct Packet<'a, S: ReadStream> {
    pub(super) preamble: &'a [u8],
    pub(super) offset: u64,
    /// The stream's clock before the packet, which a narrow `timestamp_begin` extends.
    pub(super) clock: u64,
    pub(super) shared: Shared<S>,
}

impl<'a, S: ReadStream> Packet<'a, S> {
    /// The offset in the stream, in bytes.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The header.
    pub fn header(&self) -> S::PacketHeader<'a> {
        S::packet_header(&mut Cursor::new(self.preamble, 0), self.shared.as_ref())
    }

    /// The context.
    pub fn context(&self) -> S::PacketContext<'a> {
        S::packet_context(
            &mut Cursor::new(self.preamble, self.info().context_start),
            self.shared.as_ref(),
        )
    }

    /// What the special fields say, whatever their names and widths.
    pub fn info(&self) -> PacketInfo {
        let mut cursor = Cursor::new(self.preamble, 0);
        let mut progress = Progress::new(self.clock);
        let mut shared = S::Schema::NO_SHARED;
        let mut info = PacketInfo::default();
        // The packet has been framed before, so this succeeds.
        if S::frame_packet(&mut cursor, &mut progress, shared.as_mut(), &mut info).is_ok() {
            info.complete(cursor.position(), progress.clock);
        }
        info
    }
}

impl<S: ReadStream> Clone for Event<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ReadStream> Copy for Event<'_, S> {}

impl<S: ReadStream> Clone for Packet<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ReadStream> Copy for Packet<'_, S> {}

impl<'a, S: ReadStream<Schema: ReadSchema<Payload<'a>: fmt::Debug>>> fmt::Debug for Event<'a, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("name", &self.class().name())
            .field("cycles", &self.cycles())
            .field("payload", &self.payload())
            .finish_non_exhaustive()
    }
}

impl<S: ReadStream> fmt::Debug for Packet<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Packet")
            .field("offset", &self.offset)
            .field("info", &self.info())
            .finish()
    }
}
