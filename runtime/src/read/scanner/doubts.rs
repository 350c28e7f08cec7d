//! The scanner's steps for bytes that frame as an event, and may yet be console text or junk.
//!
//! By default, only an event that starts like text is doubted. While resynchronising, so is any that does not follow the
//! stream's habits, or whose successor does not. The bytes after it decide, so a doubted event waits for them.

use super::events::Content;
use super::habits::step_between;
use super::looks::Looks;
use super::readings::{Before, Question, Readings, SPAN};
use super::resync::{TRIAL_BYTES, TRIAL_EVENTS};
use super::short_text::starts_like_short_text;
use super::zeros::FramedEvent;
use super::{Scanner, Verdict};
use crate::bits::mask;
use crate::framing::{Framer, Progress};
use crate::packet::console::{
    Excerpt, SUSPECT_TEXT_BYTES, find_text, is_text, leading_text, may_be_text,
};
use crate::packet::{Fault, ReadError};
use crate::read::Window;
use crate::value::Cursor;

/// Text moves the clock by a random part of the timestamp's period. A step within one part in so many is not doubted.
const SHORT_STEP_PARTS: u64 = 1 << 14;

/// An event with so much evidence needs no second thought, if the next one has as much.
const ORDINARY_EVIDENCE: i32 = 9;

/// The largest packet that is searched for text by default. Serial lines carry small ones.
pub(super) const MAX_WATCHED_PACKET_BYTES: u64 = 4096;

impl Scanner {
    /// Whether to look for text among the events of the packet that has just begun, if nothing else rules that out.
    pub(super) fn is_worth_watching(&self) -> bool {
        let size = self.packet.size_in_bytes();
        self.resync || size.is_none_or(|size| size <= MAX_WATCHED_PACKET_BYTES)
    }

    /// Whether every event is to be judged, because nothing but the events themselves shows damage.
    pub(super) fn doubts_every_event(&self, framer: &dyn Framer) -> bool {
        self.resync && self.can_weigh_readings(framer)
    }

    /// Whether events follow each other byte by byte, with no packet's size to bound them.
    pub(super) fn can_weigh_readings(&self, framer: &dyn Framer) -> bool {
        let is_bytewise = framer.format().alignment == 1 && !self.has_bit_fields;
        self.in_packet && self.packet.content_bits().is_none() && is_bytewise
    }

    /// Whether `event`, which is at the position, was recorded as one.
    pub(super) fn check_event(
        &mut self,
        event: FramedEvent,
        window: &Window,
        content: &Content,
        framer: &mut dyn Framer,
    ) -> Verdict<()> {
        if !self.limit.watches_for_text() || self.believed_offset == Some(self.offset()) {
            return Verdict::Sound(());
        }
        self.has_bit_fields |= !(event.start | event.end).is_multiple_of(8);
        let may_wait = self.may_wait(window, content, framer);
        // Events with no time have nothing to be judged by, and read just as well out of step.
        if self.doubts_every_event(framer) && has_timestamp(event, content, framer) {
            return self.check_habits(event, content, may_wait, framer);
        }
        let bytes = &content.bytes[(event.start / 8) as usize..];
        if has_short_step(event, framer) || !event.start.is_multiple_of(8) {
            return Verdict::Sound(());
        }
        if may_wait && bytes.len() < SUSPECT_TEXT_BYTES && leading_text(bytes) == bytes {
            return Verdict::Unknown;
        }
        let is_first = !self.has_time && self.packet.content_bits().is_none();
        let is_like_text = may_be_text(bytes)
            || (is_first && starts_like_any_text(bytes))
            || (self.looks_for_short_text(framer) && starts_like_short_text(bytes, may_wait));
        if !is_like_text {
            return Verdict::Sound(());
        }
        if !self.can_weigh_readings(framer) {
            return self.check_by_later_events(event, content, may_wait, framer);
        }
        match self.weigh(self.question(content), may_wait, framer) {
            None => Verdict::Unknown,
            Some(readings) if readings.starts_with_text() => Verdict::Damaged(Fault::Text),
            Some(_) => Verdict::Sound(()),
        }
    }

    /// Judges an event while resynchronising.
    fn check_habits(
        &mut self,
        event: FramedEvent,
        content: &Content,
        may_wait: bool,
        framer: &mut dyn Framer,
    ) -> Verdict<()> {
        let is_ordinary = self.has_time
            && self.is_ordinary(content, event.start, self.clock, framer)
            && self.is_ordinary(content, event.end, event.clock_after, framer);
        if is_ordinary && self.has_familiar_header(event, content) {
            return Verdict::Sound(());
        }
        let Some(readings) = self.weigh(self.question(content), may_wait, framer) else {
            return Verdict::Unknown;
        };
        let is_believed = if is_ordinary {
            !readings.may_be_a_piece(0, framer)
        } else {
            let resumption = readings.resumption(framer);
            resumption.has_event && resumption.skipped == 0
        };
        if is_believed || self.has_bit_fields {
            Verdict::Sound(())
        } else {
            Verdict::Damaged(Fault::Doubtful)
        }
    }

    /// Whether the event at the position `start` is like the stream's others and unlike text.
    fn is_ordinary(
        &self,
        content: &Content,
        start: u64,
        clock: u64,
        framer: &mut dyn Framer,
    ) -> bool {
        let Ok(event) = FramedEvent::frame(content.bytes, start, clock, framer) else {
            return false;
        };
        let timestamp_bits = framer.format().timestamp_bits;
        let step = step_between(clock, event.clock_after, timestamp_bits);
        let looks = Looks::of(event, content.bytes);
        let evidence = self.habits.looks.evidence(looks).max(0)
            + self.habits.step_evidence(step, timestamp_bits);
        let bytes = &content.bytes[(start / 8) as usize..];
        let is_like_text = !has_short_step(event, framer) && starts_like_any_text(bytes);
        evidence >= ORDINARY_EVIDENCE && !is_like_text
    }

    /// Whether `event` is of a familiar class, which no text within its header is likely to have spelled.
    fn has_familiar_header(&self, event: FramedEvent, content: &Content) -> bool {
        let looks = Looks::of(event, content.bytes);
        let bytes = &content.bytes[(event.start / 8) as usize..];
        let header_len = (event.payload.saturating_sub(event.start) / 8) as usize;
        self.habits.looks.has_class(looks.class)
            && (self.habits.looks.has_payload(looks) || find_text(bytes, header_len).is_none())
    }

    /// Notes that `event`, which is at the position, is believed.
    pub(super) fn learn_from_event(
        &mut self,
        event: FramedEvent,
        content: &Content,
        framer: &dyn Framer,
    ) {
        self.habits.looks.note(Looks::of(event, content.bytes));
        if self.has_time {
            let timestamp_bits = framer.format().timestamp_bits;
            let step = step_between(event.clock_before, event.clock_after, timestamp_bits);
            self.habits.note_step(step, timestamp_bits);
        }
    }

    /// Judges an event that starts like text, where events are aligned or lie in packets: it is text if the events that
    /// it would lead to are not there.
    fn check_by_later_events(
        &self,
        mut event: FramedEvent,
        content: &Content,
        may_wait: bool,
        framer: &mut dyn Framer,
    ) -> Verdict<()> {
        for _ in 0..TRIAL_EVENTS {
            let rest = &content.bytes[event.end.div_ceil(8) as usize..];
            let is_at_end = self.content_end() == Some(event.end);
            let may_be_unused = self.packet.content_size.is_none()
                && rest.iter().take(TRIAL_BYTES).all(|&byte| byte == 0);
            if is_at_end || (may_be_unused && !may_wait) {
                break;
            }
            event = match event.frame_next(content.bytes, framer) {
                Ok(next) => next,
                Err(Fault::Overrun) if may_wait => return Verdict::Unknown,
                // A stream that is cut off proves nothing, unlike a packet that ends within an event.
                Err(Fault::Overrun) if self.content_end() != Some(content.end) => break,
                Err(_) => return Verdict::Damaged(Fault::Text),
            };
        }
        Verdict::Sound(())
    }

    /// The bytes from the position on, to be weighed.
    pub(super) fn question<'a>(&self, content: &Content<'a>) -> Question<'a> {
        let bytes = content.bytes.get((self.position / 8) as usize..);
        let bytes = bytes.unwrap_or_default();
        Question {
            bytes: bytes.get(..TRIAL_BYTES).unwrap_or(bytes),
            before: if self.has_time {
                Before::Boundary
            } else {
                Before::Nothing
            },
            clock: self.clock,
            has_time: self.has_time,
            habits: self.habits,
            allows_first_byte: true,
            looks_past_junk: self.resync,
        }
    }

    /// The readings of `question`. `None` if they need more bytes, which the scanner `may_wait` for.
    pub(super) fn weigh<'a>(
        &mut self,
        question: Question<'a>,
        may_wait: bool,
        framer: &mut dyn Framer,
    ) -> Option<Readings<'a>> {
        let len = question.bytes.len();
        if may_wait && len < SPAN.max(self.awaited_bytes) {
            return None;
        }
        let readings = Readings::weigh(question, framer);
        self.has_bit_fields |= readings.has_bit_fields;
        if may_wait && readings.wants_more && len < TRIAL_BYTES {
            // Weighing again after each further byte would take quadratic time.
            self.awaited_bytes = (2 * len).min(TRIAL_BYTES);
            return None;
        }
        self.awaited_bytes = 0;
        Some(readings)
    }

    /// Whether more bytes can come into view, and are not known to be slow in coming.
    pub(super) fn may_wait(&self, window: &Window, content: &Content, framer: &dyn Framer) -> bool {
        self.may_grow(window, content, framer) && !self.is_paused(window)
    }

    pub(super) fn is_paused(&self, window: &Window) -> bool {
        self.pause_offset == Some(window.offset + window.bytes.len() as u64)
    }

    /// The error for `fault` at the position, which says so if text lies there. `None` until enough of that is in view.
    pub(super) fn name_damage(
        &self,
        window: &Window,
        framer: &dyn Framer,
        fault: Fault,
    ) -> Option<ReadError> {
        let mut error = self.error_here(fault);
        let bytes = window.from(self.offset());
        let sample = bytes.get(..Excerpt::SOURCE_BYTES).unwrap_or(bytes);
        let may_go_on = sample.len() < Excerpt::SOURCE_BYTES && leading_text(sample) == sample;
        if may_go_on && self.may_wait(window, &self.content_in(window), framer) {
            return None;
        }
        let is_short_text = self.in_packet
            && self.packet.content_bits().is_none()
            && starts_like_short_text(sample, false);
        if fault == Fault::Text || is_text(sample) || is_short_text {
            error.fault = Fault::Text;
            // Text within a packet's context does not start at the position.
            let text = find_text(sample, sample.len()).filter(|_| !self.in_packet);
            error.excerpt = Excerpt::new(text.unwrap_or(sample));
        }
        Some(error)
    }
}

/// Whether `event` sets the clock, whatever that was before.
fn has_timestamp(event: FramedEvent, content: &Content, framer: &mut dyn Framer) -> bool {
    if event.clock_after != event.clock_before {
        return true;
    }
    let other_clock = event.clock_before.wrapping_add(1);
    let mut progress = Progress::new(other_clock);
    let framed = framer.event(&mut Cursor::new(content.bytes, event.start), &mut progress);
    framed.is_ok() && progress.clock != other_clock
}

/// Whether `event` moves the clock, and by so little that text is very unlikely to have done that.
pub(super) fn has_short_step(event: FramedEvent, framer: &dyn Framer) -> bool {
    let step = event.clock_after.wrapping_sub(event.clock_before);
    step != 0 && step <= mask(framer.format().timestamp_bits) / SHORT_STEP_PARTS
}

/// Whether `bytes` start like text, however short: with a line end, or with a prompt of one character.
fn starts_like_any_text(bytes: &[u8]) -> bool {
    let text = leading_text(bytes.get(..SUSPECT_TEXT_BYTES).unwrap_or(bytes));
    may_be_text(bytes) || text.contains(&b'\n') || text.get(1) == Some(&b' ')
}
