//! Which event of the best reading is the first to be believed.

use super::ways::{Fork, Gap, Way};
use super::{Before, Candidate, Readings, SPAN};
use crate::framing::Framer;
use crate::packet::console::is_text;
use crate::read::scanner::habits::{is_long_step, step_between};

/// Only an event that starts within so many bytes has enough of the span after it to be judged.
const JUDGED_BYTES: usize = SPAN / 3;

/// By how much an event must lead to be believed: after a gap or at the start, after a doubtful event, and after
/// one that is believed.
const FIRST_EVENT_MARGIN: i32 = 13;
const SECOND_EVENT_MARGIN: i32 = 6;
const LATER_EVENT_MARGIN: i32 = 3;

/// The least that an event beside junk must be worth by itself, and that its step must be if its payload is new.
const MIN_SUPPORT: i32 = 3;
const MIN_STRANGER_STEP_EVIDENCE: i32 = 6;

/// A step with so much evidence is taken to be no coincidence.
const CLOSE_STEP_EVIDENCE: i32 = 8;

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
    pub fn resumption(&self, framer: &mut dyn Framer) -> Resumption {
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
            let follows_damage = trunk_way.gap == Gap::Junk || resumption.doubtful_events > 0;
            let is_in_run = self.starts_run(start);
            let is_undisturbed = start == 0 && is_in_run;
            let is_believed = lead >= self.margin(fork, way)
                && (is_in_run || !follows_damage)
                && (is_undisturbed || self.is_supported(event, resumption.clock))
                && !self.is_out_of_order(event, resumption.clock)
                && self.has_own_start(fork, way)
                && self.has_own_end(event)
                && !self.starts_within_text(start)
                && !self.may_be_a_piece(start, framer);
            if is_believed {
                // A false event among those that were dropped must not add a wrap.
                if self.follows_closely(self.question.clock, event) {
                    resumption.clock = self.question.clock;
                }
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

    /// Whether `event` has evidence of its own, and not only that of the reading which it leads to.
    fn is_supported(&self, event: Candidate, clock: u64) -> bool {
        let next = self.event_at(usize::from(event.best.next));
        if next.is_none() && !self.question.has_time {
            return true;
        }
        // Nothing ties an event to the time before a reset.
        let step_before = self.step_evidence(self.question.has_time.then_some(clock), event);
        let step_after = next.map_or(i32::MIN, |next| {
            self.step_evidence(Some(event.cycles), next)
        });
        let looks = self.question.habits.looks.evidence(event.looks);
        let step = step_before.max(step_after);
        let is_new = self.question.habits.looks.payload_evidence(event.looks) < 0;
        !self.has_wide_timestamp
            || (looks + step >= MIN_SUPPORT && (!is_new || step >= MIN_STRANGER_STEP_EVIDENCE))
    }

    /// Whether `event` lies outside the time from the stream's `clock` to the event after it, though those two fit.
    fn is_out_of_order(&self, event: Candidate, clock: u64) -> bool {
        let Some(next) = self.event_at(usize::from(event.best.next)) else {
            return false;
        };
        let step_to = |event: Candidate| step_between(clock, event.cycles, self.timestamp_bits);
        step_to(event) > step_to(next) && self.follows_closely(clock, next)
    }

    /// Whether the step from the stream's `clock` to `event` is too usual to be chance.
    fn follows_closely(&self, clock: u64, event: Candidate) -> bool {
        self.question.has_time && self.step_evidence(Some(clock), event) >= CLOSE_STEP_EVIDENCE
    }

    /// The stream's clock after `event` is dropped, and was `clock` before.
    fn clock_after_dropping(&self, event: Candidate, clock: u64) -> u64 {
        let step = step_between(clock, event.cycles, self.timestamp_bits);
        let looks = self.question.habits.looks.evidence(event.looks);
        let is_usual =
            self.question.has_time && self.step_evidence(Some(clock), event) >= 0 && looks >= 0;
        if is_usual && is_long_step(step, self.timestamp_bits) {
            clock.wrapping_add(step)
        } else {
            clock
        }
    }
}
