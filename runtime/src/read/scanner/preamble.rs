//! Finding that a packet's header and context have gained console text, or lost bytes.
//!
//! Their fields may still look sound, and would then tell of a stream, a loss or a time that never was. Two signs
//! together give such a packet away: its first events do not bear it out, and the next packet is not in its place.

use super::displacement::{is_within_time, starts_with_magic};
use super::doubts::MAX_WATCHED_PACKET_BYTES;
use super::packets::FramedPacket;
use super::resync::TRIAL_EVENTS;
use super::zeros::FramedEvent;
use super::{Scanner, Verdict};
use crate::framing::Framer;
use crate::packet::Fault;
use crate::packet::console::{find_text, is_text};
use crate::read::Window;

/// How far the next packet is searched for.
const SEARCHED_BYTES: usize = 2 * MAX_WATCHED_PACKET_BYTES as usize;

impl Scanner {
    /// Whether the header and context of `packet`, which is at the origin, are as they were recorded.
    pub(super) fn check_preamble(
        &self,
        packet: &FramedPacket,
        window: &Window,
        framer: &mut dyn Framer,
    ) -> Verdict<()> {
        let Some(size) = packet.info.size_in_bytes() else {
            return Verdict::Sound(());
        };
        if !framer.format().has_magic || packet.info.unreadable.is_some() {
            return Verdict::Sound(());
        }
        let in_view = window.from(self.origin);
        let bytes = in_view.get(..SEARCHED_BYTES).unwrap_or(in_view);
        let preamble_len = packet.info.events_start.div_ceil(8) as usize;
        // A reader that has asked for no more than the context gets it.
        if bytes.len() <= preamble_len {
            return Verdict::Sound(());
        }
        let has_text = find_text(bytes, preamble_len).is_some();
        let is_whole = window.ends_before(self.origin, bytes.len() as u64 * 8 + 1);
        let may_wait = (has_text || self.resync)
            && !(is_whole || bytes.len() == SEARCHED_BYTES)
            && !(window.is_full_from(self.origin) || self.is_paused(window));
        let is_borne_out = match is_borne_out(packet, bytes, has_text, framer) {
            Some(is_borne_out) => is_borne_out,
            None if may_wait => return Verdict::Unknown,
            None => return Verdict::Sound(()),
        };
        let after_packet = usize::try_from(size)
            .ok()
            .and_then(|size| bytes.get(size..));
        let is_in_place = if after_packet.is_some_and(starts_with_magic) {
            true
        } else if is_borne_out {
            // Short text can shift the packet's times just as it shifts those of its events. The packet's size is then
            // still true, so a magic number in its padding proves nothing.
            !has_text || after_packet.is_none_or(|after| is_text(after) || !has_later_magic(after))
        } else if has_later_magic(bytes) {
            false
        } else if is_unused(after_packet.unwrap_or(&bytes[preamble_len..])) {
            true
        } else if may_wait {
            return Verdict::Unknown;
        } else {
            !(has_text && is_whole)
        };
        match (is_in_place, has_text) {
            (true, _) => Verdict::Sound(()),
            (false, true) => Verdict::Damaged(Fault::Text),
            (false, false) => Verdict::Damaged(Fault::Doubtful),
        }
    }
}

/// Whether the first events of `packet`, which starts with `bytes`, lie within its time. `None` if the bytes are too few.
///
/// Text may spell an event, so it takes several if the packet's header or context `has_text`.
fn is_borne_out(
    packet: &FramedPacket,
    bytes: &[u8],
    has_text: bool,
    framer: &mut dyn Framer,
) -> Option<bool> {
    let content_end = packet.info.content_bits()?;
    let (mut start, mut clock) = (packet.info.events_start, packet.clock);
    // Text in place of the size would not spell that of an empty packet.
    if start == content_end {
        return Some(true);
    }
    for _ in 0..if has_text { TRIAL_EVENTS } else { 1 } {
        let event = match FramedEvent::frame(bytes, start, clock, framer) {
            Ok(event) if event.end <= content_end && is_within_time(&packet.info, event) => event,
            Err(Fault::Overrun) if (bytes.len() as u64) < content_end.div_ceil(8) => return None,
            Ok(_) | Err(_) => return Some(false),
        };
        if event.end == content_end {
            break;
        }
        (start, clock) = (event.end, event.clock_after);
    }
    Some(true)
}

/// Whether a magic number starts at any but the first of `bytes`.
fn has_later_magic(bytes: &[u8]) -> bool {
    (1..bytes.len()).any(|start| starts_with_magic(&bytes[start..]))
}

/// Whether `bytes` may be padding, or space that a writer has yet to fill.
fn is_unused(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}
