//! Finding where a packet on a serial line has lost bytes or gained some.
//!
//! Such a packet is *displaced*: the next one does not start where its size says. From the damage on, its bytes may
//! still frame as events. While resynchronising, each event of a packet that may be displaced must therefore lie
//! within the packet's time, and lead to another that does.

use super::doubts::MAX_WATCHED_PACKET_BYTES;
use super::events::Content;
use super::zeros::FramedEvent;
use super::{Scanner, Verdict};
use crate::framing::Framer;
use crate::packet::console::{CERTAIN_TEXT_BYTES, is_text, may_end_in_text};
use crate::packet::{Fault, MAGIC, PacketInfo};
use crate::read::Window;

const MAGIC_BYTES: usize = size_of_val(&MAGIC);

impl Scanner {
    /// Whether each event of the packet is to be judged by [`Self::check_displacement`].
    pub(super) fn watches_for_displacement(&self, framer: &dyn Framer) -> bool {
        let size = self.packet.size_in_bytes();
        self.limit.watches_for_text()
            && self.can_search_for_magic(framer)
            && self.packet.content_size.is_some()
            && size.is_some_and(|size| size <= MAX_WATCHED_PACKET_BYTES)
    }

    /// Whether `event`, which is at the position, lies wholly before any bytes that its packet has lost or gained.
    pub(super) fn check_displacement(
        &self,
        event: FramedEvent,
        window: &Window,
        content: &Content,
        framer: &mut dyn Framer,
    ) -> Verdict<()> {
        let may_wait = self.may_wait(window, content, framer);
        match self.fits_packet(event, content, may_wait, framer) {
            Some(true) => return Verdict::Sound(()),
            Some(false) => {}
            None => return Verdict::Unknown,
        }
        // Only the next packet's place tells such damage from a changed byte, which harms no other event.
        let Some(next) = self.next_packet_offset() else {
            return Verdict::Sound(());
        };
        let window_end = window.offset + window.bytes.len() as u64;
        let has_room = !window.is_full_from(self.origin) || self.can_make_room(window, framer);
        let may_grow = has_room && window.end != Some(window_end) && !self.is_paused(window);
        if window_end < next.saturating_add(MAGIC_BYTES as u64) && may_grow {
            Verdict::Unknown
        } else if window_end == next || starts_with_magic(window.from(next)) {
            Verdict::Sound(())
        } else {
            Verdict::Damaged(Fault::Doubtful)
        }
    }

    /// Whether `event` and what follows it are as a sound packet has them. `None` until enough is in view.
    fn fits_packet(
        &self,
        event: FramedEvent,
        content: &Content,
        may_wait: bool,
        framer: &mut dyn Framer,
    ) -> Option<bool> {
        let start = (event.start / 8) as usize;
        let (own, rest) = content.bytes[start..].split_at(event.end.div_ceil(8) as usize - start);
        let mut tails = (0..own.len()).map(|index| &content.bytes[start + index..]);
        if !is_within_time(&self.packet, event) || tails.any(starts_with_magic) {
            return Some(false);
        }
        if self.content_end() == Some(event.end) || starts_with_magic(rest) {
            return Some(true);
        }
        match event.frame_next(content.bytes, framer) {
            Ok(next) if is_within_time(&self.packet, next) && !is_text(rest) => Some(true),
            Err(Fault::Overrun) if may_wait => None,
            _ if may_wait && rest.len() < CERTAIN_TEXT_BYTES => None,
            _ if is_text(rest) => Some(!may_end_in_text(own)),
            // A stream that is cut off proves nothing.
            Err(Fault::Overrun) => Some(self.content_end() != Some(content.end)),
            Ok(_) | Err(_) => Some(false),
        }
    }
}

/// Whether `event` is no earlier than the one before, and no later than the end of its `packet` if that is set.
pub(super) fn is_within_time(packet: &PacketInfo, event: FramedEvent) -> bool {
    let span = packet.time_span();
    let span = span.filter(|span| !span.is_empty() && *span.end() != 0);
    event.clock_after >= event.clock_before
        && span.is_none_or(|span| span.contains(&event.clock_after))
}

pub(super) fn starts_with_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}
