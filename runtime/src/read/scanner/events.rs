//! The scanner's step within a packet: whether an event comes next, and how far the hot path may go from there.

use super::zeros::{Finding, FramedEvent, ZeroCheck};
use super::{Item, Limit, Scanner, State, Verdict};
use crate::framing::{Framer, Progress};
use crate::packet::Fault;
use crate::read::Window;
use crate::value::Cursor;

/// The part of the packet's content that is in the window.
pub(super) struct Content<'a> {
    /// The bytes, from the origin on.
    pub bytes: &'a [u8],
    /// The position at which the content or the window ends. It may lie within the last byte.
    pub end: u64,
}

impl Scanner {
    /// The step for [`State::Events`].
    pub(super) fn find_event(&mut self, window: &Window, framer: &mut dyn Framer) -> Option<Item> {
        let is_at_end = match self.content_end() {
            Some(end) => self.position >= end,
            None => window.ends_before(self.origin, self.position + 1),
        };
        if is_at_end {
            return Some(self.end_content(window, framer));
        }
        let content = self.content_in(window);
        let event = match self.try_event(window, &content, framer) {
            Verdict::Sound(event) => event,
            Verdict::Damaged(fault) => return self.fail_event(window, framer, fault),
            Verdict::Unknown => return Some(Item::Starved),
        };
        match self.check_zeros(event, window, &content, framer) {
            Verdict::Sound(()) => {}
            Verdict::Damaged(fault) => return self.fail_event(window, framer, fault),
            Verdict::Unknown => return Some(Item::Starved),
        }
        let watches_for_displacement = self.watches_for_displacement(framer);
        let verdict = match self.check_event(event, window, &content, framer) {
            Verdict::Sound(()) if watches_for_displacement => {
                self.check_displacement(event, window, &content, framer)
            }
            verdict => verdict,
        };
        match verdict {
            Verdict::Sound(()) => {}
            Verdict::Damaged(fault) => return self.fail_event(window, framer, fault),
            Verdict::Unknown => return Some(Item::Starved),
        }
        self.limit.position = self.checked_for_tail.min(content.end);
        let doubts_every_event = self.doubts_every_event(framer);
        if doubts_every_event {
            self.learn_from_event(event, &content, framer);
        }
        if doubts_every_event || watches_for_displacement {
            self.limit.position = event.end;
            self.checked_for_holes = self.checked_for_holes.max(event.end);
        } else if self.limit.watches_for_text() {
            let end = self.end_before_short_text(event, &content, framer);
            self.limit.position = self.limit.position.min(end);
            self.stop_before_text(event, window);
        }
        self.has_time = true;
        Some(Item::Events)
    }

    /// Lowers the limit, so that the hot path gives `event` and then none whose first bytes it has not looked at.
    fn stop_before_text(&mut self, event: FramedEvent, window: &Window) {
        let bytes = window.from(self.origin);
        let after_event = Cursor::new(bytes, event.end);
        if self.limit.is_before_suspect_bytes(&after_event) {
            self.checked_for_holes = self.checked_for_holes.max(event.end);
        }
        let mut end = (bytes.len() as u64).saturating_sub(Limit::LOOKAHEAD_BYTES) * 8;
        if self.checked_for_holes >= event.end {
            end = end.min(self.checked_for_holes);
        }
        self.limit.position = self.limit.position.min(end.max(event.end));
    }

    /// Judges `event` by any zeros that it reaches into, and notes how far that need not be done again.
    fn check_zeros(
        &mut self,
        event: FramedEvent,
        window: &Window,
        content: &Content,
        framer: &mut dyn Framer,
    ) -> Verdict<()> {
        let check = ZeroCheck {
            content: content.bytes,
            may_grow: self.may_grow(window, content, framer),
            packet: &self.packet,
        };
        if event.end > self.checked_for_tail {
            match check.check_tail(event, framer) {
                Finding::EventsUntil(position) => self.checked_for_tail = position,
                Finding::Zeros => return Verdict::Damaged(Fault::Zeroed),
                Finding::Undecided => return Verdict::Unknown,
            }
        }
        let is_before_zeros = Cursor::new(content.bytes, event.end).is_before_zeros();
        if is_before_zeros && event.end > self.checked_for_holes {
            match check.check_hole(event, framer) {
                Finding::EventsUntil(position) => self.checked_for_holes = position,
                Finding::Zeros => return Verdict::Damaged(Fault::Zeroed),
                Finding::Undecided => return Verdict::Unknown,
            }
        }
        Verdict::Sound(())
    }

    pub(super) fn content_in<'a>(&self, window: &Window<'a>) -> Content<'a> {
        let bytes = window.from(self.origin);
        let window_end = bytes.len() as u64 * 8;
        let end = self.content_end().unwrap_or(u64::MAX).min(window_end);
        Content {
            bytes: &bytes[..end.div_ceil(8) as usize],
            end,
        }
    }

    /// Whether a later window can show more of the packet's content, and still hold the position.
    pub(super) fn may_grow(&self, window: &Window, content: &Content, framer: &dyn Framer) -> bool {
        let is_whole = self.content_end() == Some(content.end)
            || window.ends_before(self.origin, content.end + 1);
        let has_room = !window.is_full_from(self.origin) || self.can_make_room(window, framer);
        !is_whole && has_room
    }

    /// Frames the event at the position, and changes nothing.
    fn try_event(
        &self,
        window: &Window,
        content: &Content,
        framer: &mut dyn Framer,
    ) -> Verdict<FramedEvent> {
        if self.position >= content.end {
            return self.judge_overrun(window, framer, self.position + 1);
        }
        let mut cursor = Cursor::new(content.bytes, self.position);
        let mut progress = Progress::new(self.clock);
        let framed = framer.event(&mut cursor, &mut progress);
        let end = cursor.position();
        // A fault counts only if it was found in bytes that are there.
        if end > content.end {
            return self.judge_overrun(window, framer, end);
        }
        match framed {
            Err(fault) => Verdict::Damaged(fault),
            Ok(_) if end == self.position => Verdict::Damaged(Fault::EmptyEvent),
            Ok(frame) => Verdict::Sound(FramedEvent {
                class: frame.class,
                start: self.position,
                payload: frame.payload,
                end,
                clock_before: self.clock,
                clock_after: progress.clock,
            }),
        }
    }

    /// What it means that an event reaches to the position `wanted`, past the content that is in the window.
    fn judge_overrun<T>(&self, window: &Window, framer: &dyn Framer, wanted: u64) -> Verdict<T> {
        if self.content_end().is_some_and(|end| wanted > end) {
            return Verdict::Damaged(Fault::Overrun);
        }
        if self.can_make_room(window, framer) {
            return Verdict::Unknown;
        }
        match self.shortage(window, wanted) {
            Some(fault) => Verdict::Damaged(fault),
            None => Verdict::Unknown,
        }
    }

    /// Decides what follows from there being no sound event at the position.
    fn fail_event(&mut self, window: &Window, framer: &dyn Framer, fault: Fault) -> Option<Item> {
        let Some(mut error) = self.name_damage(window, framer, fault) else {
            return Some(Item::Starved);
        };
        if self.packet.content_size.is_some() {
            error.doubtful_events = u8::from(error.fault == Fault::Doubtful);
            if self.can_search_for_magic(framer) {
                self.state = State::Leaving(error);
                return None;
            }
            return Some(self.report(window, error));
        }
        let packet_end = self.content_end();
        if packet_end.is_some() && matches!(fault, Fault::Cut(_)) {
            return Some(self.report(window, error));
        }
        // With no content size to say otherwise, the rest of the last byte is padding, and so may zeros be.
        let stream_end = window.end.map(|end| end.saturating_sub(self.origin) * 8);
        let end = packet_end.or(stream_end);
        if end.is_some_and(|end| self.position + 8 > end) {
            return Some(self.end_packet());
        }
        self.state = State::Zeros(error);
        None
    }
}
