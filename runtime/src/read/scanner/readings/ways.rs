//! Finding the best reading from each event on, and what its gaps cost.

use super::{Before, Candidate, Place, Readings, SPAN};
use crate::framing::Framer;
use crate::packet::console::{MIN_TEXT_BYTES, is_text};
use crate::value::Cursor;

/// What it takes from a reading, in bits, that it has a gap of each kind.
const LINE_COST: i32 = 6;
pub(super) const PROMPT_COST: i32 = 8;
const UNFINISHED_TEXT_COST: i32 = 12;
const ZEROS_COST: i32 = 8;
const CUT_COST: i32 = 6;
pub(super) const JUNK_COST: i32 = 16;
/// Junk is to be expected at the start, where a capture may have joined the stream within an event.
const JOIN_COST: i32 = 5;

/// What is left of a joined event is short, so junk at the start costs a bit more for each so many bytes.
const JOINED_BYTES_PER_BIT: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gap {
    None,
    Text,
    Zeros,
    Junk,
}

/// A gap, and the best reading after it.
#[derive(Clone, Copy)]
pub(super) struct Way {
    pub evidence: i32,
    pub gap: Gap,
    /// The byte after the gap, which is at most [`SPAN`].
    pub next: u16,
}

impl Way {
    pub fn new(evidence: i32, gap: Gap, next: usize) -> Self {
        Self {
            evidence,
            gap,
            next: next.min(SPAN) as u16,
        }
    }

    fn or_better(self, other: Self) -> Self {
        if other.evidence > self.evidence {
            other
        } else {
            self
        }
    }
}

/// A byte from which several ways go on.
#[derive(Clone, Copy)]
pub(super) struct Fork {
    pub start: usize,
    /// The time of the last event before it, if there is one.
    pub earlier: Option<u64>,
    pub before: Before,
}

impl Fork {
    /// The byte after `event`.
    pub fn after(event: Candidate) -> Self {
        Self {
            start: event.end as usize,
            earlier: Some(event.cycles),
            before: Before::Boundary,
        }
    }
}

impl Readings<'_> {
    /// Finds the best way on from each event, from the last one back.
    pub(super) fn find_best_ways(&mut self, framer: &mut dyn Framer) {
        // For each byte, the start of the best reading among all that start there or later.
        let mut best_from = [SPAN as u16; SPAN + 2];
        for start in (0..self.len).rev() {
            best_from[start] = best_from[start + 1];
            let Some(mut event) = self.event_at(start) else {
                continue;
            };
            let end = event.end as usize;
            // If the event has lost bytes, the next one starts within it.
            let after_junk = usize::from(best_from[start + 1]);
            let evidence = self.evidence_at(after_junk, Some(event.cycles));
            let mut best = Way::new(evidence.unwrap_or(0) - JUNK_COST, Gap::Junk, after_junk);
            if end < self.len {
                let split_cost = self.split_text_cost(start, end);
                self.each_clean_way(end, Some(event.cycles), |mut way| {
                    if way.gap == Gap::Text {
                        way.evidence -= split_cost;
                    }
                    best = best.or_better(way);
                });
            } else if let Some(evidence) = self.evidence_past_span(event, framer) {
                best = best.or_better(Way::new(evidence, Gap::None, end));
            }
            best.evidence += self.own_evidence(event, best);
            event.best = best;
            self.places[start] = Place::Event(event);
            if best.evidence > self.worth(usize::from(best_from[start])) {
                best_from[start] = start as u16;
            }
        }
    }

    /// What it takes from text after the event from `start` to `end` that the event itself ends with characters.
    fn split_text_cost(&self, start: usize, end: usize) -> i32 {
        let last_bytes = self.question.bytes[start..end].iter().rev();
        let characters = last_bytes
            .take(MIN_TEXT_BYTES)
            .take_while(|byte| (b' '..=b'~').contains(byte));
        2 * characters.count() as i32
    }

    /// The evidence of the best reading from the event at `start`, or 0 past the last event.
    fn worth(&self, start: usize) -> i32 {
        self.event_at(start).map_or(0, |event| event.best.evidence)
    }

    /// The evidence of what follows an event that ends with the span or after it. `None` if that is junk.
    fn evidence_past_span(&mut self, event: Candidate, framer: &mut dyn Framer) -> Option<i32> {
        let end = event.end as usize;
        match self.frame(end, framer) {
            Place::Event(next) => Some(self.step_evidence(Some(event.cycles), next)),
            Place::Cut if end == self.question.bytes.len() => Some(0),
            Place::Cut => Some(-CUT_COST),
            Place::Untried | Place::NoEvent => {
                let rest = &self.question.bytes[end..];
                (is_text(rest) || rest.starts_with(&[0; 4])).then_some(-LINE_COST)
            }
        }
    }

    /// The evidence of going on at the byte `start`, after an event at the time `earlier`. `None` if nothing can.
    pub(super) fn evidence_at(&self, start: usize, earlier: Option<u64>) -> Option<i32> {
        if start >= self.len {
            return Some(0);
        }
        match self.places[start] {
            Place::Event(event) => Some(self.step_evidence(earlier, event) + event.best.evidence),
            Place::Cut => Some(-CUT_COST),
            Place::Untried | Place::NoEvent => None,
        }
    }

    /// Calls `visit` with each way on from the byte `start` that has no junk.
    fn each_clean_way(&self, start: usize, earlier: Option<u64>, mut visit: impl FnMut(Way)) {
        let mut visit_gap = |gap: Gap, len: usize, cost: i32| {
            if let Some(evidence) = self.evidence_at(start + len, earlier) {
                visit(Way::new(evidence - cost, gap, start + len));
            }
        };
        visit_gap(Gap::None, 0, 0);
        // The next event's timestamp may start with characters or zeros, so the gap may end at any of them.
        let text = self.text_at(start);
        for len in 1..=text.len() {
            let cost = if start + len == SPAN {
                LINE_COST
            } else {
                text_gap_cost(&text[..len])
            };
            visit_gap(Gap::Text, len, cost);
        }
        for len in 1..=self.zeros_at(start) {
            let is_unused_buffer = start + len == self.len;
            visit_gap(
                Gap::Zeros,
                len,
                if is_unused_buffer { 0 } else { ZEROS_COST },
            );
        }
    }

    /// The first byte, as a place from which ways go on.
    pub(super) fn first_fork(&self) -> Fork {
        let question = &self.question;
        let starts_with_gap =
            is_text(self.text_at(0)) || self.zeros_at(0) >= 2 * Cursor::ZERO_BYTES;
        Fork {
            start: 0,
            earlier: question.has_time.then_some(question.clock),
            before: match question.before {
                Before::Nothing if starts_with_gap => Before::Boundary,
                before => before,
            },
        }
    }

    /// The best of the ways on from `fork` that are `allowed`.
    pub(super) fn best_way(&self, fork: Fork, allowed: impl Fn(Way) -> bool) -> Way {
        let mut best = Way::new(i32::MIN, Gap::Junk, SPAN);
        let mut visit = |way: Way| {
            let is_possible = way.next > 0 || self.question.allows_first_byte;
            if is_possible && way.evidence > best.evidence && allowed(way) {
                best = way;
            }
        };
        let mut first_after_junk = fork.start;
        if fork.before != Before::Junk {
            self.each_clean_way(fork.start, fork.earlier, &mut visit);
            first_after_junk += 1;
        }
        for next in first_after_junk.min(self.len)..=self.len {
            if let Some(evidence) = self.evidence_at(next, fork.earlier) {
                let cost = match fork.before {
                    Before::Nothing => JOIN_COST + (next / JOINED_BYTES_PER_BIT) as i32,
                    Before::Boundary => JUNK_COST,
                    Before::Junk => 0,
                };
                visit(Way::new(evidence - cost, Gap::Junk, next));
            }
        }
        best
    }
}

/// What it takes from a reading that `text` is a gap in it.
pub(super) fn text_gap_cost(text: &[u8]) -> i32 {
    // Each character of a short text makes it less likely to be chance.
    let missing_characters = MIN_TEXT_BYTES.saturating_sub(text.len());
    ending_cost(text) + missing_characters as i32
}

/// What it takes from a reading that a gap of `text` ends as it does.
pub(super) fn ending_cost(text: &[u8]) -> i32 {
    match text {
        [.., b'\n'] => LINE_COST,
        [.., b' ' | b'\r'] | [.., b'[' | b'0'..=b'9', b'm' | b'J' | b'K'] => PROMPT_COST,
        _ => UNFINISHED_TEXT_COST,
    }
}
