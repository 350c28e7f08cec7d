//! Finding console text of under four bytes, such as a lone line end or the prompt `$ `.
//!
//! So many events start with such bytes that the hot path cannot stop at each. The events are therefore framed ahead of it,
//! and only one whose time is far from the last is looked into.

use super::Scanner;
use super::doubts::has_short_step;
use super::events::Content;
use super::readings::SPAN;
use super::zeros::{FramedEvent, has_wide_timestamp};
use crate::framing::Framer;
use crate::packet::console::{MIN_TEXT_BYTES, leading_text, starts_with_console_mark};

/// How much of a stream with no packets is searched by default. The search doubles the work of framing.
const CLOSELY_WATCHED_BYTES: u64 = 1 << 20;

/// How far the search runs ahead of the events that are given.
const LOOKAHEAD_BYTES: u64 = 4096;

impl Scanner {
    /// Whether the event at the position is doubted even if it starts like text of a few bytes.
    pub(super) fn looks_for_short_text(&self, framer: &dyn Framer) -> bool {
        self.offset() < CLOSELY_WATCHED_BYTES
            && self.can_weigh_readings(framer)
            && has_wide_timestamp(framer)
    }

    /// The position up to which the events after `event` cannot be text that is too short for the hot path to see.
    pub(super) fn end_before_short_text(
        &mut self,
        mut event: FramedEvent,
        content: &Content,
        framer: &mut dyn Framer,
    ) -> u64 {
        if !self.looks_for_short_text(framer) {
            return u64::MAX;
        }
        let checked = self.checked_for_text.saturating_sub(self.origin) * 8;
        if checked >= event.end {
            return checked;
        }
        let end = event.end + LOOKAHEAD_BYTES * 8;
        while event.end < end
            && let Ok(next) = event.frame_next(content.bytes, framer)
            && next.end > next.start
        {
            let bytes = &content.bytes[(next.start / 8) as usize..];
            if !has_short_step(next, framer) && starts_like_short_text(bytes, false) {
                break;
            }
            event = next;
        }
        self.checked_for_text = self.origin + event.end / 8;
        event.end
    }
}

/// Whether `bytes` start with a prompt or a short line.
///
/// One event in 256 starts with a line feed. While the scanner `may_wait`, that counts only if it would not have to.
pub(super) fn starts_like_short_text(bytes: &[u8], may_wait: bool) -> bool {
    let text = leading_text(bytes.get(..MIN_TEXT_BYTES - 1).unwrap_or(bytes));
    match text {
        [b'\n', ..] => !may_wait || bytes.len() >= SPAN,
        _ => starts_with_console_mark(text) || text.contains(&b'\n') || text.ends_with(b"> "),
    }
}
