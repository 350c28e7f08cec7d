//! What the generated readers of slices and of chunks share.

use core::time::Duration;

use super::{Event, Item, Packet, Scanner, Window};
use crate::clock::EarlyWrap;
use crate::framing::{Format, Frame, Framer, Progress};
use crate::mapping::{Mapper, Track};
use crate::packet::{Fault, PacketInfo};
use crate::schema::{ReadStream, Schema, SharedSlots, Tracks};
use crate::value::Cursor;

/// Generated framing, with the lengths and tags that it keeps between scopes.
struct CompiledFramer<S: ReadStream> {
    shared: SharedSlots<S>,
}

impl<S: ReadStream> Framer for CompiledFramer<S> {
    fn format(&self) -> Format {
        S::FORMAT
    }

    fn packet(
        &mut self,
        cursor: &mut Cursor,
        progress: &mut Progress,
        info: &mut PacketInfo,
    ) -> Result<(), Fault> {
        S::frame_packet(cursor, progress, self.shared.as_mut(), info)
    }

    #[inline(always)]
    fn event(&mut self, cursor: &mut Cursor, progress: &mut Progress) -> Result<Frame, Fault> {
        S::frame_event(cursor, progress, self.shared.as_mut())
    }
}

/// A scanner with generated framing, and the clocks that its events feed.
pub(super) struct Walk<S: ReadStream> {
    pub scanner: Scanner,
    framer: CompiledFramer<S>,
    /// The stream's clock before the latest packet.
    packet_clock: u64,
    tracks: Tracks<S>,
    /// The value of each link's parent clock at the latest event.
    mapped: S::PerLink<Option<u64>>,
}

impl<S: ReadStream> Walk<S> {
    pub fn new() -> Self {
        Self {
            scanner: Scanner::new(0, 0),
            framer: CompiledFramer {
                shared: S::Schema::NO_SHARED,
            },
            packet_clock: 0,
            tracks: S::per_link(Track::default()),
            mapped: S::per_link(None),
        }
    }

    /// Follows the stream's clock, if it has one, as a counter that wraps after `period`.
    pub fn early_wrap(period: Duration) -> Option<EarlyWrap> {
        Some(EarlyWrap::new(
            period,
            S::TIMEBASE?,
            S::FORMAT.timestamp_bits,
        ))
    }

    pub fn advance(&mut self, window: &Window) -> Item {
        let clock = self.scanner.clock();
        let item = self.scanner.advance(window, &mut self.framer);
        if item == Item::PacketBegin {
            self.packet_clock = clock;
        }
        item
    }

    /// Frames the next event in `content`, if nothing else comes first.
    #[inline(always)]
    pub fn frame(&mut self, content: &[u8]) -> Option<Frame> {
        let frame = self.scanner.event(
            content,
            #[inline(always)]
            |cursor, progress| self.framer.event(cursor, progress),
        )?;
        if !S::LINKS.is_empty() {
            self.map_clocks(frame.class, frame.cycles);
        }
        Some(frame)
    }

    #[inline]
    fn map_clocks(&mut self, class: u32, cycles: u64) {
        let mut mapper = Mapper {
            links: S::LINKS,
            tracks: self.tracks.as_mut(),
        };
        for trigger in S::TRIGGERS.iter().filter(|trigger| trigger.class == class) {
            let observation = trigger.read(self.framer.shared.as_ref());
            // This reader has nobody to tell of an observation that is ignored.
            mapper.observe(trigger.link, cycles, observation).ok();
        }
        for (link, mapped) in self.mapped.as_mut().iter_mut().enumerate() {
            // A new sync point may show that earlier values ran ahead. Time then waits, and does not step back.
            *mapped = mapper.value(link, cycles).max(*mapped);
        }
    }

    /// The event that was framed last.
    #[inline(always)]
    pub fn event<'a>(&self, preamble: &'a [u8], content: &'a [u8], frame: Frame) -> Event<'a, S> {
        let packet = Packet {
            preamble,
            offset: self.scanner.packet_offset(),
            clock: self.packet_clock,
            shared: self.framer.shared,
        };
        Event {
            packet,
            content,
            frame,
            mapped: self.mapped,
        }
    }
}
