//! The scanner's steps into and out of a packet.

use super::resync::OVERLAP_BYTES;
use super::{Item, Scanner, State, Verdict};
use crate::framing::{Framer, Progress};
use crate::packet::{Fault, PacketInfo, ReadError};
use crate::read::Window;
use crate::value::Cursor;

/// A packet whose header and context have been framed.
pub(super) struct FramedPacket {
    pub info: PacketInfo,
    /// The stream's clock after the context.
    pub clock: u64,
    /// Whether the next packet or the stream's end is in view, and lies where the packet's size says.
    is_followed_in_place: bool,
}

impl Scanner {
    /// Frames and checks the packet at the origin, and changes nothing.
    pub(super) fn try_packet(
        &self,
        window: &Window,
        framer: &mut dyn Framer,
    ) -> Verdict<FramedPacket> {
        let packet = match self.frame_packet(window, framer) {
            Verdict::Sound(packet) if !packet.is_followed_in_place => packet,
            verdict => return verdict,
        };
        match self.check_preamble(&packet, window, framer) {
            // The framer keeps the lengths and tags of what it has framed last, and the check frames events.
            Verdict::Sound(()) => self.frame_packet(window, framer),
            Verdict::Damaged(fault) => Verdict::Damaged(fault),
            Verdict::Unknown => Verdict::Unknown,
        }
    }

    fn frame_packet(&self, window: &Window, framer: &mut dyn Framer) -> Verdict<FramedPacket> {
        let mut cursor = Cursor::new(window.from(self.origin), 0);
        let mut progress = Progress::new(self.clock);
        let mut info = PacketInfo::default();
        let framed = framer
            .packet(&mut cursor, &mut progress, &mut info)
            .and_then(|()| cursor.try_stay())
            .and_then(|()| {
                info.complete(cursor.position(), progress.clock);
                info.check_sizes()
            });
        match framed {
            Ok(()) => Verdict::Sound(FramedPacket {
                info,
                clock: progress.clock,
                is_followed_in_place: self.is_followed_in_place(&info, window, framer),
            }),
            Err(Fault::Overrun) => match self.shortage(window, cursor.position()) {
                Some(fault) => Verdict::Damaged(fault),
                None => Verdict::Unknown,
            },
            Err(fault) => Verdict::Damaged(fault),
        }
    }

    /// Whether the packet at the origin is seen to end where its `info` says. Text within it would push the next away.
    fn is_followed_in_place(
        &self,
        info: &PacketInfo,
        window: &Window,
        framer: &dyn Framer,
    ) -> bool {
        let Some(size) = info.size_in_bytes() else {
            return false;
        };
        let next = self.origin.saturating_add(size);
        let starts_alike =
            window.from(next).first_chunk::<4>() == window.from(self.origin).first_chunk::<4>();
        window.end == Some(next) || (starts_alike && framer.format().has_magic)
    }

    /// The step for [`State::Packet`].
    pub(super) fn begin_packet(
        &mut self,
        window: &Window,
        framer: &mut dyn Framer,
    ) -> Option<Item> {
        if let Some(end) = window.end.filter(|&end| end <= self.origin) {
            return self.end_stream(end);
        }
        let bytes = window.from(self.origin);
        if bytes.is_empty() {
            return Some(Item::Starved);
        }
        let slack = core::mem::take(&mut self.slack);
        let error = match self.try_packet(window, framer) {
            Verdict::Sound(packet) => return Some(self.enter_packet(packet)),
            Verdict::Unknown => None,
            Verdict::Damaged(fault) => self.name_damage(window, framer, fault),
        };
        let Some(error) = error else {
            // The slack is given up where it takes the room that the header needs.
            if !window.is_full_from(self.origin - slack) {
                self.slack = slack;
            }
            return Some(Item::Starved);
        };
        if slack > 0 && bytes.iter().any(|&byte| byte != 0) {
            self.state = State::Search(error);
            self.origin -= slack;
        } else {
            self.state = State::Zeros(error);
        }
        None
    }

    /// Ends a stream of `len` bytes, which has none left for another packet.
    fn end_stream(&mut self, len: u64) -> Option<Item> {
        self.state = State::Done;
        if len == self.origin {
            return None;
        }
        // The last packet has lost some of its padding.
        let error = ReadError::new(self.packet_offset, Fault::Cut(len), Some(0));
        Some(Item::Damage(error))
    }

    fn enter_packet(&mut self, packet: FramedPacket) -> Item {
        self.packet = packet.info;
        self.clock = packet.clock;
        self.packet_offset = self.origin;
        if let Some(fault) = self.packet.unreadable {
            self.end_packet();
            let skipped = self.packet.size_in_bytes();
            return Item::Damage(ReadError::new(self.packet_offset, fault, skipped));
        }
        self.state = State::Events;
        self.in_packet = true;
        self.position = self.packet.events_start;
        self.checked_for_tail = 0;
        self.checked_for_holes = 0;
        let may_hold_text = !packet.is_followed_in_place && self.is_worth_watching();
        self.limit.set_watches_for_text(may_hold_text);
        Item::PacketBegin
    }

    /// The position at which the current packet says that its content ends.
    pub(super) fn content_end(&self) -> Option<u64> {
        if !self.in_packet {
            return None;
        }
        let released_bits = (self.origin - self.packet_offset) * 8;
        Some(self.packet.content_bits()?.saturating_sub(released_bits))
    }

    /// The stream offset at which the latest packet says that the next one starts.
    pub(super) fn next_packet_offset(&self) -> Option<u64> {
        let size = self.packet.size_in_bytes()?;
        Some(self.packet_offset.saturating_add(size))
    }

    /// Ends a packet whose events were all sound.
    pub(super) fn end_content(&mut self, window: &Window, framer: &dyn Framer) -> Item {
        // If the packet has lost padding, a search can find the next one before the place that the size gives.
        if self.can_search_for_magic(framer)
            && let Some(next) = self.next_packet_offset()
        {
            if let Some(end) = window.end.filter(|&end| end < next) {
                return self.leave_packet(self.error_here(Fault::Cut(end)));
            }
            let available = next.saturating_sub(self.origin.max(self.packet_offset + 1));
            self.slack = available.min(OVERLAP_BYTES).min(window.capacity as u64 / 4);
        }
        self.end_packet()
    }

    /// Ends the packet, and goes on at the next one if its place is known.
    pub(super) fn end_packet(&mut self) -> Item {
        let Some(next) = self.next_packet_offset() else {
            return self.end_last_packet();
        };
        self.origin = next;
        self.exit_packet(State::Packet)
    }

    /// Ends the packet, and the stream with it.
    pub(super) fn end_last_packet(&mut self) -> Item {
        self.exit_packet(State::Done)
    }

    /// Ends the packet, and searches for the next one from a little before the position.
    pub(super) fn leave_packet(&mut self, error: ReadError) -> Item {
        let search_start = self.origin + (self.position / 8).saturating_sub(OVERLAP_BYTES);
        self.origin = search_start.max(self.packet_offset + 1);
        self.exit_packet(State::Search(error))
    }

    fn exit_packet(&mut self, next_state: State) -> Item {
        self.state = next_state;
        self.in_packet = false;
        self.position = 0;
        Item::PacketEnd
    }
}
