//! Framing an event at each byte at which a reading could have one.

use super::ways::{Gap, PROMPT_COST, Way, text_gap_cost};
use super::{Candidate, Place, Readings, SPAN};
use crate::framing::Framer;
use crate::packet::Fault;
use crate::packet::console::{MIN_TEXT_BYTES, leading_text};
use crate::read::scanner::looks::Looks;
use crate::read::scanner::zeros::{FramedEvent, has_wide_timestamp, is_unlikely_event};

/// What it takes from an event that its timestamp reads as text, and what more if all of it reads as a line.
const TEXT_HEADER_COST: i32 = 7;
const TEXT_EVENT_COST: i32 = 7;

impl Readings<'_> {
    /// Frames an event at each byte that a reading can reach.
    pub(super) fn frame_places(&mut self, framer: &mut dyn Framer) {
        let mut is_reached = [self.question.looks_past_junk; SPAN];
        self.mark_reached(0, &mut is_reached);
        for start in 0..self.len {
            if !is_reached[start] {
                continue;
            }
            self.places[start] = self.frame(start, framer);
            if let Some(event) = self.event_at(start) {
                self.mark_reached(event.end as usize, &mut is_reached);
            }
        }
    }

    /// Marks the byte `start`, and those to which a gap of text or zeros leads from there.
    fn mark_reached(&self, start: usize, is_reached: &mut [bool; SPAN]) {
        let gap_len = self.text_at(start).len().max(self.zeros_at(start));
        for flag in is_reached.iter_mut().skip(start).take(gap_len + 1) {
            *flag = true;
        }
    }

    /// What lies at the byte `start`.
    pub(super) fn frame(&mut self, start: usize, framer: &mut dyn Framer) -> Place {
        let bytes = self.question.bytes;
        // Zeros would not move a clock that has not started, and so would pass for events.
        let clock = self.question.clock.max(u64::from(!self.question.has_time));
        let event = match FramedEvent::frame(bytes, start as u64 * 8, clock, framer) {
            Ok(event) => event,
            Err(Fault::Overrun) => {
                self.wants_more = true;
                return Place::Cut;
            }
            Err(_) => return Place::NoEvent,
        };
        if event.end == event.start || is_unlikely_event(bytes, event, framer) {
            return Place::NoEvent;
        }
        self.has_bit_fields |= !event.end.is_multiple_of(8);
        let end = event.end.div_ceil(8) as usize;
        // Without a wide timestamp, events may well be nothing but characters.
        let is_timed = has_wide_timestamp(framer) && event.clock_after != clock;
        self.has_wide_timestamp |= is_timed;
        Place::Event(Candidate {
            cycles: event.clock_after,
            end: end as u32,
            len: u8::try_from(end - start).unwrap_or(u8::MAX),
            looks: Looks::of(event, bytes),
            text_cost: if is_timed {
                text_cost(&bytes[start..], end - start) as u8
            } else {
                0
            },
            best: Way::new(0, Gap::None, end),
        })
    }
}

/// What it takes from the event of `len` bytes at the start of `bytes` that it looks like text.
fn text_cost(bytes: &[u8], len: usize) -> i32 {
    let seen = (len + MIN_TEXT_BYTES).min(SPAN).min(bytes.len());
    let text = leading_text(&bytes[..seen]);
    let ends_line = text.len() >= len && text_gap_cost(&text[..len]) <= PROMPT_COST;
    let is_within_text = text.len() == len + MIN_TEXT_BYTES;
    if text.len() < MIN_TEXT_BYTES && !text.starts_with(b"\r\n") {
        0
    } else if ends_line || is_within_text {
        TEXT_HEADER_COST + TEXT_EVENT_COST
    } else {
        TEXT_HEADER_COST
    }
}
