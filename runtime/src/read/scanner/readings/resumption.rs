//! Which event of the best reading is the first to be believed.
//!
//! Evidence shows where events lie, but not that they are whole: an event that has lost a byte, or that text has split,
//! leaves pieces which frame well and have nearly the right time. So an event beside a gap is only believed if the gap
//! cannot hold a piece of it, and it cannot hold a piece of the gap.

use super::{Before, Candidate, Fork, Gap, PROMPT_COST, Readings, SPAN, Way, ending_cost};
use crate::packet::console::{MIN_TEXT_BYTES, is_text, may_end_in_text};
use crate::read::scanner::habits::{is_long_step, step_between};

/// Only an event that starts within so many bytes has enough of the span after it to be judged.
const JUDGED_BYTES: usize = SPAN / 3;

/// By how much an event must lead to be believed: after a gap or at the start, after a doubtful event, and after
/// one that is believed.
const FIRST_EVENT_MARGIN: i32 = 13;
const SECOND_EVENT_MARGIN: i32 = 3;
const LATER_EVENT_MARGIN: i32 = 3;

/// By how much the event after another must lead junk in its place, for the other to be whole.
const SUCCESSOR_MARGIN: i32 = 3;

/// Where a stream goes on.
pub(in crate::read::scanner) struct Resumption {
    /// How many bytes to skip.
    pub skipped: usize,
    /// How many of those are text, from the first on.
    pub text_len: usize,
    /// How many likely events they include.
    pub doubtful_events: u8,
    /// The stream's clock after them. Where events are far apart, those that are dropped still count its wraps.
    pub clock: u64,
    /// Whether an event that is believed follows them. If not, the search goes on there.
    pub has_event: bool,
    /// Whether they end within junk, and not where an event or a text may end.
    pub ends_in_junk: bool,
}

impl Readings<'_> {
    /// The first event that is believed, and what lies before it.
    pub fn resumption(&self) -> Resumption {
        let first_fork = self.first_fork();
        if let Some(resumption) = self.resumption_by_text_alone(first_fork) {
            return resumption;
        }
        // The last of some zeros can spell an event together with the first bytes of the real one.
        let first_way = self.best_way(first_fork, |way| {
            let event = self.event_at(usize::from(way.next));
            way.gap == Gap::None
                || !self.is_all_zeros(way)
                || event.is_none_or(|event| event.best.gap != Gap::Junk)
        });
        let mut resumption = Resumption {
            skipped: 0,
            text_len: match first_way.gap {
                Gap::Text => usize::from(first_way.next),
                Gap::None | Gap::Zeros | Gap::Junk => 0,
            },
            doubtful_events: 0,
            clock: self.question.clock,
            has_event: false,
            ends_in_junk: false,
        };
        let sees_all = self.question.bytes.len() <= SPAN;
        // The ways from `trunk` are all rivals of the events up to the next junk.
        let (mut trunk, mut trunk_way) = (first_fork, first_way);
        let (mut fork, mut way) = (first_fork, first_way);
        while let Some(event) = self.event_at(usize::from(way.next))
            && (usize::from(way.next) <= JUDGED_BYTES || sees_all)
        {
            let start = usize::from(way.next);
            let lead = self
                .lead(trunk, trunk_way, start)
                .min(self.lead(fork, way, start));
            let is_believed = lead >= self.margin(fork, way)
                && self.has_own_start(fork, way)
                && self.has_own_end(event)
                && (trunk_way.gap != Gap::Junk || self.starts_run(start));
            if is_believed {
                resumption.skipped = start;
                resumption.has_event = true;
                return resumption;
            }
            resumption.doubtful_events = resumption.doubtful_events.saturating_add(1);
            resumption.clock = self.clock_after_dropping(event, resumption.clock);
            if event.best.gap == Gap::Junk {
                fork = Fork {
                    start: start + 1,
                    earlier: first_fork.earlier.map(|_| resumption.clock),
                    before: Before::Junk,
                };
                way = self.best_way(fork, |_| true);
                (trunk, trunk_way) = (fork, way);
            } else {
                fork = Fork::after(event);
                way = self.best_way(fork, |way| way.next == event.best.next);
            }
            resumption.skipped = fork.start;
        }
        let passed = if sees_all { self.len } else { JUDGED_BYTES };
        resumption.skipped = resumption.skipped.max(passed);
        resumption.ends_in_junk = way.gap == Gap::Junk;
        resumption
    }

    /// The event right after some text, if the stream has no times to go by and a run of events starts there.
    ///
    /// Without times, evidence favours a reading out of step, which takes a constant byte of each payload for the id.
    fn resumption_by_text_alone(&self, fork: Fork) -> Option<Resumption> {
        if self.has_wide_timestamp || !is_text(self.text_at(0)) {
            return None;
        }
        let way = self.best_way(fork, |way| way.gap == Gap::Text);
        let start = usize::from(way.next);
        let is_run = self.event_at(start).is_some() && self.starts_run(start);
        (is_run && start <= JUDGED_BYTES && self.has_own_start(fork, way)).then_some(Resumption {
            skipped: start,
            text_len: start,
            doubtful_events: 0,
            clock: self.question.clock,
            has_event: true,
            ends_in_junk: false,
        })
    }

    /// Whether `way`, which goes on from the first byte, passes nothing but zeros.
    fn is_all_zeros(&self, way: Way) -> bool {
        usize::from(way.next) <= self.zeros_at(0)
    }

    /// By how much `way` is better than any way from `fork` that does not lead to the event at `start`.
    fn lead(&self, fork: Fork, way: Way, start: usize) -> i32 {
        let rival = self.best_way(fork, |rival| !self.leads_to(rival, start));
        way.evidence.saturating_sub(rival.evidence)
    }

    /// The lead that it takes to believe the event to which `way` goes from `fork`.
    fn margin(&self, fork: Fork, way: Way) -> i32 {
        let is_only_clue = !self.has_wide_timestamp && way.gap != Gap::Junk;
        match way.gap {
            Gap::None if fork.start > 0 => SECOND_EVENT_MARGIN,
            Gap::None if self.question.has_time => LATER_EVENT_MARGIN,
            _ if is_only_clue => LATER_EVENT_MARGIN,
            _ => FIRST_EVENT_MARGIN,
        }
    }

    /// Whether the first bytes of the event to which `way` goes from `fork` are sure to be its own.
    fn has_own_start(&self, fork: Fork, way: Way) -> bool {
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
    fn has_own_end(&self, event: Candidate) -> bool {
        let (end, next) = (event.end as usize, usize::from(event.best.next));
        match event.best.gap {
            Gap::None if end >= self.len => true,
            Gap::None => {
                let fork = Fork::after(event);
                let way = self.best_way(fork, |way| way.gap == Gap::None);
                let rival = self.best_way(fork, |way| way.gap != Gap::None);
                way.evidence >= rival.evidence.saturating_add(SUCCESSOR_MARGIN)
            }
            Gap::Text => !may_end_in_text(&self.question.bytes[..end]),
            // Text within an event pushes its last bytes out, and those are often zeros.
            Gap::Zeros => next == self.len || next - end >= usize::from(event.len),
            Gap::Junk => false,
        }
    }

    /// The stream's clock after `event` is dropped, and was `clock` before.
    fn clock_after_dropping(&self, event: Candidate, clock: u64) -> u64 {
        let step = step_between(clock, event.cycles, self.timestamp_bits);
        let is_usual = self.question.has_time && self.step_evidence(Some(clock), event) > 0;
        if is_usual && is_long_step(step, self.timestamp_bits) {
            clock.wrapping_add(step)
        } else {
            clock
        }
    }
}

impl Fork {
    fn after(event: Candidate) -> Self {
        Self {
            start: event.end as usize,
            earlier: Some(event.cycles),
            before: Before::Boundary,
        }
    }
}
