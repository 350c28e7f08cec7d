//! Guessing where a damaged stream goes on.

use super::readings::{Before, SPAN};
use super::zeros::{FramedEvent, is_unlikely_event};
use super::{Scanner, Verdict};
use crate::bits::mask;
use crate::framing::{Framer, Progress};
use crate::packet::console::{Excerpt, is_text};
use crate::packet::{Fault, ReadError};
use crate::read::Window;
use crate::value::Cursor;

/// How many consecutive events make a place plausible, unless the stream ends before.
pub(super) const TRIAL_EVENTS: usize = 8;

/// How many consecutive events are enough if the next one is cut off, or too large to see.
const MIN_EVENTS_BEFORE_CUT: usize = 3;

/// How far the events of a trial may reach. It bounds the work spent on each place.
pub(super) const TRIAL_BYTES: usize = 1 << 16;

/// How many of the last bytes of zeros, or of a packet that has lost some, may belong to what follows.
pub(super) const OVERLAP_BYTES: u64 = 64;

/// Garbage that happens to end where a real event starts is betrayed by its time: the step from it is this many times
/// longer than any between the events that follow.
const SUSPICIOUS_STEP: u64 = 64;

impl Scanner {
    /// Whether the next packet is to be found by its magic number after damage, and not by the last one's size.
    pub(super) fn can_search_for_magic(&self, framer: &dyn Framer) -> bool {
        self.resync && framer.format().has_magic
    }

    /// Moves to the next byte. Where alignment has no packet header to count from, it counts from there.
    fn move_to_next_byte(&mut self) {
        self.position = (self.position / 8 + 1) * 8;
        if !self.in_packet || self.packet.events_start == 0 {
            self.origin += self.position / 8;
            self.position = 0;
        }
    }

    /// Moves towards the next event that is believed, and adds what it passes to `error`. Fails at the stream's end.
    /// Gives `None` if the search is to go on.
    pub(super) fn search_readings(
        &mut self,
        window: &Window,
        framer: &mut dyn Framer,
        error: &mut ReadError,
    ) -> Option<Verdict<()>> {
        let content = self.content_in(window);
        let may_grow = self.may_grow(window, &content, framer);
        let mut question = self.question(&content);
        if question.bytes.is_empty() {
            return Some(match window.end {
                Some(end) if !may_grow => Verdict::Damaged(Fault::Cut(end)),
                Some(_) | None => Verdict::Unknown,
            });
        }
        let is_at_error = self.offset() == error.offset;
        if is_at_error {
            // An event that was believed, and has failed all the same, must not be found again.
            let was_believed = self.believed_offset == Some(error.offset);
            let is_guess = matches!(error.fault, Fault::Doubtful | Fault::Text);
            question.allows_first_byte = is_guess && !was_believed;
        } else if self.is_in_junk {
            question.before = Before::Junk;
        } else {
            question.before = Before::Boundary;
        }
        let may_wait = self.may_wait(window, &content, framer);
        let Some(readings) = self.weigh(question, may_wait, framer) else {
            return Some(Verdict::Unknown);
        };
        if self.has_bit_fields {
            return None;
        }
        let mut resumption = readings.resumption(framer);
        let len = question.bytes.len();
        if !resumption.has_event && may_grow && len <= SPAN {
            // What a pause leaves open is judged with the bytes after it.
            return Some(Verdict::Unknown);
        }
        if !resumption.has_event && len <= SPAN && window.end.is_none() {
            // A small buffer is full, and the start of an event may lie at its end.
            resumption.skipped = len.div_ceil(3);
            resumption.clock = self.clock;
            resumption.ends_in_junk = resumption.text_len < resumption.skipped;
        }
        // Whether zeros after an event count against it depends on how many were in view, and the fault must not.
        if is_at_error && error.fault == Fault::Zeroed && !question.bytes.starts_with(&[0; 4]) {
            error.fault = Fault::Doubtful;
        }
        if is_at_error && resumption.text_len > 0 {
            error.fault = Fault::Text;
            error.excerpt = Excerpt::new(&question.bytes[..resumption.text_len]);
        }
        error.doubtful_events = error
            .doubtful_events
            .saturating_add(resumption.doubtful_events);
        self.is_in_junk = resumption.ends_in_junk;
        self.position = (self.position / 8 + resumption.skipped as u64) * 8;
        self.clock = resumption.clock;
        if !resumption.has_event {
            return None;
        }
        self.believed_offset = Some(self.offset());
        Some(Verdict::Sound(()))
    }

    /// Moves to the next plausible packet or, within a packet that has no size, event, other than that at the
    /// `damage`. Fails at the stream's end.
    pub(super) fn search(
        &mut self,
        window: &Window,
        framer: &mut dyn Framer,
        damage: &ReadError,
    ) -> Verdict<()> {
        loop {
            if let Some(end) = window.end
                && window.ends_before(self.origin, self.position + 1)
            {
                return Verdict::Damaged(Fault::Cut(end));
            }
            if window.from(self.origin).len() as u64 <= self.position / 8 {
                return Verdict::Unknown;
            }
            let is_ruled_out =
                self.offset() == damage.offset || is_text(window.from(self.offset()));
            let verdict = if self.in_packet && is_ruled_out {
                Verdict::Damaged(Fault::Text)
            } else if self.in_packet {
                self.judge_events(window, framer, self.position, None)
            } else {
                self.judge_packet(window, framer)
            };
            match verdict {
                // A packet in the other byte order gets an error of its own, which a banner before it must not hide.
                Verdict::Damaged(fault) if fault.is_swapped_magic() && fault != damage.fault => {
                    return Verdict::Sound(());
                }
                Verdict::Damaged(_) => self.move_to_next_byte(),
                Verdict::Sound(()) | Verdict::Unknown => return verdict,
            }
        }
    }

    /// Whether a packet starts at the origin. Without a magic number, its events must vouch for it.
    fn judge_packet(&self, window: &Window, framer: &mut dyn Framer) -> Verdict<()> {
        match self.try_packet(window, framer) {
            Verdict::Sound(_) if framer.format().has_magic => Verdict::Sound(()),
            Verdict::Sound(packet) => {
                let info = packet.info;
                self.judge_events(window, framer, info.events_start, info.content_bits())
            }
            Verdict::Damaged(fault) => Verdict::Damaged(fault),
            Verdict::Unknown => Verdict::Unknown,
        }
    }

    /// Whether consecutive events with believable times start at the position `start`.
    fn judge_events(
        &self,
        window: &Window,
        framer: &mut dyn Framer,
        start: u64,
        content_end: Option<u64>,
    ) -> Verdict<()> {
        let in_window = window.from(self.origin);
        let bytes = &in_window[..in_window.len().min((start / 8) as usize + TRIAL_BYTES)];
        let mut cursor = Cursor::new(bytes, start);
        let mut clock = self.clock;
        let mut times = [0; TRIAL_EVENTS];
        let mut count = 0;
        while count < TRIAL_EVENTS && content_end != Some(cursor.position()) {
            let event_start = cursor.position();
            let fault = match try_trial_event(&mut cursor, &mut clock, content_end, framer) {
                Ok(cycles) => {
                    times[count] = cycles;
                    count += 1;
                    continue;
                }
                Err(Fault::Overrun) if bytes.len() == in_window.len() => {
                    match self.shortage(window, cursor.position()) {
                        Some(fault) => fault,
                        None => return Verdict::Unknown,
                    }
                }
                Err(fault) => fault,
            };
            let rest = bytes
                .get(event_start.div_ceil(8) as usize..)
                .unwrap_or_default();
            // Garbage can end in zeros that spell events, so one event before those is not enough.
            let min_count = if fault == Fault::Zeroed { 2 } else { 1 };
            let ends_with_data = count >= min_count && rest.iter().all(|&byte| byte == 0);
            let is_only_cut =
                count >= MIN_EVENTS_BEFORE_CUT && matches!(fault, Fault::Cut(_) | Fault::TooLarge);
            if ends_with_data || is_only_cut {
                break;
            }
            return Verdict::Damaged(fault);
        }
        if are_believable(&times[..count], framer.format().timestamp_bits) {
            Verdict::Sound(())
        } else {
            Verdict::Damaged(Fault::Overrun)
        }
    }
}

/// Moves the cursor and the clock past one event, and gives its time in cycles.
fn try_trial_event(
    cursor: &mut Cursor,
    clock: &mut u64,
    content_end: Option<u64>,
    framer: &mut dyn Framer,
) -> Result<u64, Fault> {
    let start = cursor.position();
    let mut progress = Progress::new(*clock);
    let frame = framer.event(cursor, &mut progress)?;
    cursor.try_stay()?;
    let event = FramedEvent {
        class: frame.class,
        start,
        payload: frame.payload,
        end: cursor.position(),
        clock_before: *clock,
        clock_after: progress.clock,
    };
    if event.end == start || content_end.is_some_and(|end| event.end > end) {
        return Err(Fault::EmptyEvent);
    }
    if is_unlikely_event(cursor.bytes(), event, framer) {
        return Err(Fault::Zeroed);
    }
    *clock = progress.clock;
    Ok(frame.cycles)
}

/// Whether time never steps back between these consecutive events, and the first is not far from the others.
fn are_believable(times: &[u64], timestamp_bits: u32) -> bool {
    let mut steps = times.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
    let first = steps.next().unwrap_or(0);
    let longest_later = steps.max();
    // Through a timestamp that wraps, a step back reads as a step of over half its period.
    let steps_back = longest_later.unwrap_or(0).max(first) > mask(timestamp_bits) / 2;
    let starts_apart = longest_later.is_some_and(|longest| first / SUSPICIOUS_STEP > longest);
    !steps_back && !starts_apart
}
