//! The scanner's steps after a fault: whether it is damage, what is skipped, and where reading goes on.

use super::resync::OVERLAP_BYTES;
use super::{Item, Scanner, State, Verdict};
use crate::framing::Framer;
use crate::packet::{Fault, ReadError};
use crate::read::Window;

impl Scanner {
    /// The step for [`State::Zeros`].
    pub(super) fn pass_zeros(&mut self, window: &Window, error: ReadError) -> Option<Item> {
        let bytes = window.from(self.origin);
        let content_end = self.content_end();
        let content_len = content_end.map_or(u64::MAX, |end| end / 8);
        let len = content_len.min(bytes.len() as u64);
        let rest = bytes
            .get(self.position.div_ceil(8) as usize..len as usize)
            .unwrap_or_default();

        if rest.iter().any(|&byte| byte != 0) {
            if !self.resync || content_end.is_some() {
                return Some(self.report(window, error));
            }
            self.state = State::Search(error);
            self.is_in_junk = false;
            return None;
        }
        if content_end == Some(len * 8) {
            self.state = State::Closing;
            return None;
        }
        if window.ends_before(self.origin, len * 8 + 1) {
            if content_end.is_some() {
                return Some(self.report(window, error));
            }
            self.stop();
            return None;
        }
        // An event that a search finds after the zeros may start with some of them.
        let kept = if self.resync {
            OVERLAP_BYTES.min(window.capacity as u64 / 2)
        } else {
            0
        };
        self.position = self.position.max(len.saturating_sub(kept) * 8);
        Some(Item::Starved)
    }

    /// The step for [`State::Search`].
    pub(super) fn pass_damage(
        &mut self,
        window: &Window,
        framer: &mut dyn Framer,
        mut error: ReadError,
    ) -> Option<Item> {
        let verdict = if self.can_weigh_readings(framer) {
            let verdict = self.search_readings(window, framer, &mut error);
            self.state = State::Search(error);
            verdict?
        } else {
            self.search(window, framer, &error)
        };
        match verdict {
            Verdict::Unknown => return Some(Item::Starved),
            Verdict::Sound(()) if self.in_packet => self.state = State::Events,
            Verdict::Sound(()) => self.state = State::Packet,
            Verdict::Damaged(_) => self.stop(),
        }
        self.checked_for_tail = 0;
        self.checked_for_holes = 0;
        let reached = self.offset().min(window.end.unwrap_or(u64::MAX));
        error.skipped = Some(reached.saturating_sub(error.offset));
        Some(Item::Damage(error))
    }

    /// Reports damage, and goes on at the next packet if its place is known.
    pub(super) fn report(&mut self, window: &Window, mut error: ReadError) -> Item {
        let content_end_offset = self
            .content_end()
            .map(|end| self.origin.saturating_add(end.div_ceil(8)));
        let cut = window.end.filter(|&stream_end| match content_end_offset {
            Some(content_end) => stream_end < content_end,
            None => matches!(error.fault, Fault::Cut(_)),
        });
        if let Some(stream_end) = cut {
            error.skipped = Some(stream_end.saturating_sub(error.offset));
            self.stop();
        } else if let Some(content_end) = content_end_offset {
            error.skipped = Some(content_end - error.offset);
            self.state = State::Closing;
        } else {
            self.stop();
        }
        Item::Damage(error)
    }

    /// Ends the stream, after its packet if one is open.
    fn stop(&mut self) {
        self.state = if self.in_packet {
            State::ClosingLast
        } else {
            State::Done
        };
    }
}
