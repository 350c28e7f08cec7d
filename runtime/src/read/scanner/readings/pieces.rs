//! Noticing that what frames as an event may be a piece of one, filled up with text or with the next event's bytes.
//!
//! Evidence shows where events lie, but not that they are whole: an event that has lost a byte, or that text has split,
//! leaves pieces which frame well and have nearly the right time. So an event beside a gap is only believed if the gap
//! cannot hold a piece of it, and it cannot hold a piece of the gap.

use super::ways::{Fork, Gap, JUNK_COST, PROMPT_COST, Way, ending_cost};
use super::{Before, Candidate, Readings};
use crate::bits::copy;
use crate::framing::Framer;
use crate::packet::console::{MIN_TEXT_BYTES, is_text, may_end_in_text};
use crate::read::scanner::habits::step_between;
use crate::read::scanner::looks::Looks;
use crate::read::scanner::zeros::FramedEvent;

/// By how much the event after another must lead junk in its place, for the other to be whole.
const SUCCESSOR_MARGIN: i32 = 3;

/// The largest event that is put together again.
const MAX_MENDED_BYTES: usize = 128;

/// By how much the event without the text must lead, for the one with it to be doubted. It may even lag a little.
const MENDED_MARGIN: i32 = -2;

/// By how much an event within another must lead it, for the other to be doubted.
const INNER_MARGIN: i32 = 4;

impl Readings<'_> {
    /// Whether the first bytes of the event to which `way` goes from `fork` are sure to be its own.
    pub(super) fn has_own_start(&self, fork: Fork, way: Way) -> bool {
        match way.gap {
            Gap::None | Gap::Zeros => true,
            // The end of junk can stand in for the low bytes of a timestamp. A capture that joins a stream has lost none there.
            Gap::Junk => !self.question.has_time && fork.before != Before::Junk,
            Gap::Text => {
                let text = self.text_at(fork.start);
                let len = usize::from(way.next) - fork.start;
                let cost = ending_cost(&text[..len]);
                let mut later_ends = len + 1..=text.len().min(len + MIN_TEXT_BYTES);
                let may_end_later =
                    later_ends.any(|end| ending_cost(&text[..end]) <= cost.min(PROMPT_COST));
                !may_end_later && (cost <= PROMPT_COST || !self.question.has_time)
            }
        }
    }

    /// Whether the last bytes of `event` are sure to be its own.
    pub(super) fn has_own_end(&self, event: Candidate) -> bool {
        let (end, next) = (event.end as usize, usize::from(event.best.next));
        match event.best.gap {
            Gap::None if end >= self.len => true,
            Gap::None => {
                let fork = Fork::after(event);
                let way = self.best_way(fork, |way| way.gap == Gap::None);
                let rival = self.best_way(fork, |way| way.gap != Gap::None);
                way.evidence >= rival.evidence.saturating_add(SUCCESSOR_MARGIN)
            }
            Gap::Text => {
                let is_certain = ending_cost(&self.question.bytes[end..next]) <= PROMPT_COST
                    || is_text(self.text_at(end));
                is_certain && !may_end_in_text(&self.question.bytes[..end])
            }
            // Text within an event pushes its last bytes out, and those are often zeros.
            Gap::Zeros => next == self.len || next - end >= usize::from(event.len),
            Gap::Junk => false,
        }
    }

    /// Whether a text among the bytes that are skipped may end in the timestamp of the event at the byte `start`.
    pub(super) fn starts_within_text(&self, start: usize) -> bool {
        if start == 0 {
            return false;
        }
        let last_end = start + MIN_TEXT_BYTES;
        (start.saturating_sub(MIN_TEXT_BYTES)..last_end).any(|text_start| {
            let text = self.text_at(text_start);
            let ends = start.max(text_start) + 1..=last_end.min(text_start + text.len());
            let mut texts = ends.map(|end| &text[..end - text_start]);
            texts.any(|text| is_text(text) && ending_cost(text) <= PROMPT_COST)
        })
    }

    /// Whether the event at the byte `start` may be only a piece of one, filled up with the bytes after that.
    pub fn may_be_a_piece(&self, start: usize, framer: &mut dyn Framer) -> bool {
        self.event_at(start).is_some_and(|event| {
            self.may_have_lost_bytes(start, event) || self.may_be_split(start, event, framer)
        })
    }

    /// Whether the `event` at the byte `start` is of a new class, and familiar events from within it end where it does.
    fn may_have_lost_bytes(&self, start: usize, event: Candidate) -> bool {
        let habits = &self.question.habits;
        if habits.looks.has_class(event.looks.class) {
            return false;
        }
        let end = event.end as usize;
        let step_to =
            |later: Candidate| step_between(event.cycles, later.cycles, self.timestamp_bits);
        let longest_step = self.event_at(end).map_or(u64::MAX, step_to);
        let least_evidence = habits.looks.evidence(event.looks).max(0) + INNER_MARGIN;
        (start + 1..self.len.min(end)).any(|inner| {
            let next = |event: &Candidate| self.event_at(event.end as usize);
            let run = core::iter::successors(self.event_at(inner), next);
            let mut fitting =
                run.take_while(|&it| it.end <= event.end && step_to(it) <= longest_step);
            self.event_at(inner)
                .is_some_and(|it| habits.looks.has_class(it.looks.class))
                && self.sequel_evidence(event.cycles, inner) >= least_evidence
                && fitting.any(|it| it.end == event.end)
        })
    }

    /// Whether taking some text out of the `event` at the byte `start` leaves a likelier one.
    fn may_be_split(&self, start: usize, event: Candidate, framer: &mut dyn Framer) -> bool {
        let habits = &self.question.habits;
        let end = event.end as usize;
        for text_start in start + 1..end.min(start + MAX_MENDED_BYTES).min(self.len) {
            let text = self.text_at(text_start);
            // The bytes of the event itself may look like a few more characters on either side.
            let earlier = text_start.saturating_sub(2 * MIN_TEXT_BYTES).max(start);
            if !is_text(text) || (earlier > start && self.text_at(earlier).len() > text.len()) {
                continue;
            }
            let lens = (1..=text.len()).filter(|&len| ending_cost(&text[..len]) <= PROMPT_COST);
            for len in lens {
                let Some(mended) = self.mend(start, text_start, len, framer) else {
                    continue;
                };
                // Text that is a string of the event leaves the same event.
                let differs = mended.end != end || mended.looks.class != event.looks.class;
                let Some(later_evidence) = self.evidence_at(mended.end, Some(mended.cycles)) else {
                    continue;
                };
                let evidence = habits.looks.evidence(mended.looks) + later_evidence;
                if differs && evidence >= event.best.evidence + MENDED_MARGIN {
                    return true;
                }
            }
        }
        false
    }

    /// The event at the byte `start` if `len` bytes from `text_start` on are left out, and it has bytes after them.
    fn mend(
        &self,
        start: usize,
        text_start: usize,
        len: usize,
        framer: &mut dyn Framer,
    ) -> Option<Mended> {
        let head = &self.question.bytes[start..text_start];
        let tail = &self.question.bytes[text_start + len..];
        let tail = tail.get(..MAX_MENDED_BYTES - head.len()).unwrap_or(tail);
        let mut buffer = [0; MAX_MENDED_BYTES];
        copy(&mut buffer, head);
        copy(&mut buffer[head.len()..], tail);
        let bytes = &buffer[..head.len() + tail.len()];

        let event = FramedEvent::frame(bytes, 0, self.question.clock, framer).ok()?;
        let mended_len = event.end.div_ceil(8) as usize;
        (mended_len > head.len()).then(|| Mended {
            cycles: event.clock_after,
            end: start + len + mended_len,
            looks: Looks::of(event, bytes),
        })
    }

    /// What the event at the byte `start` alone says for one at the time `cycles` that ends there.
    fn sequel_evidence(&self, cycles: u64, start: usize) -> i32 {
        match self.event_at(start) {
            Some(next) => {
                self.step_evidence(Some(cycles), next)
                    + self.question.habits.looks.evidence(next.looks)
            }
            None if start >= self.len => 0,
            None => -JUNK_COST,
        }
    }
}

/// An event with text taken out of it.
struct Mended {
    cycles: u64,
    /// The byte after it, among those that still have the text.
    end: usize,
    looks: Looks,
}
