//! What an event adds to a reading, and what the best reading adds to the stream's habits.

use super::ways::{Gap, Way};
use super::{Before, Candidate, Readings};
use crate::read::scanner::habits::{STEP_BACK_EVIDENCE, is_long_step, keeps_rhythm, step_between};
use crate::read::scanner::looks::UsualLooks;

/// What it is worth that an event has the class of the next, where the stream's habits say less.
const REPEATED_CLASS_EVIDENCE: i32 = 5;

/// What it is worth, before the stream's habits are known, that a long step is as long as the next.
const REPEATED_STEP_EVIDENCE: i32 = 9;

/// What it is worth, before the stream's habits are known, that a step leaves the lowest byte of the time as it was.
const OUT_OF_STEP_EVIDENCE: i32 = -4;

/// Before the stream's habits are known, a step counts in full only up to this evidence.
const FULL_FIRST_STEP_EVIDENCE: i32 = 6;

/// The first events of the best reading are those in question, so they say nothing about the stream's habits.
const EVENTS_IN_QUESTION: usize = 2;

impl Readings<'_> {
    /// What `event` adds to the reading that goes on from it by `way`.
    pub(super) fn own_evidence(&self, event: Candidate, way: Way) -> i32 {
        let mut class_evidence = self.question.habits.looks.class_evidence(event.looks.class);
        let next = self.event_at(usize::from(way.next));
        if way.gap != Gap::Junk && next.is_some_and(|next| next.looks.class == event.looks.class) {
            class_evidence = class_evidence.max(REPEATED_CLASS_EVIDENCE);
        }
        // To frame at all is worth little, but at first it is all there is to find a slow stream's events by.
        let framing_evidence = if self.knows_habits { 1 } else { 3 };
        let payload_evidence = self.question.habits.looks.payload_evidence(event.looks);
        framing_evidence + class_evidence + payload_evidence - i32::from(event.text_cost)
    }

    /// The evidence of the step to `event` from one at the time `earlier`, if there is one.
    pub(super) fn step_evidence(&self, earlier: Option<u64>, event: Candidate) -> i32 {
        let Some(earlier) = earlier else {
            return 0;
        };
        let step = step_between(earlier, event.cycles, self.timestamp_bits);
        let habits = &self.question.habits;
        let evidence = habits.step_evidence(step, self.timestamp_bits);
        if self.knows_habits || evidence <= STEP_BACK_EVIDENCE {
            evidence
        } else if step != 0 && step.is_multiple_of(256) {
            // Events that are read out of step have an id or a byte of a payload where the time's lowest byte belongs.
            OUT_OF_STEP_EVIDENCE
        } else if is_long_step(step, self.timestamp_bits) && self.is_repeated_after(event, step) {
            REPEATED_STEP_EVIDENCE
        } else {
            // Events of one size can also be read a byte early, and only their longer steps tell that reading apart.
            let excess = (evidence - FULL_FIRST_STEP_EVIDENCE).max(0);
            evidence.clamp(0, FULL_FIRST_STEP_EVIDENCE) + excess / 2
        }
    }

    /// Whether the best reading goes on from `event` with about the same `step`.
    fn is_repeated_after(&self, event: Candidate, step: u64) -> bool {
        self.event_at(usize::from(event.best.next))
            .map(|next| step_between(event.cycles, next.cycles, self.timestamp_bits))
            .is_some_and(|next_step| keeps_rhythm(next_step, step))
    }

    /// Adds what the best reading so far shows to the stream's habits.
    ///
    /// Junk must not vouch for itself. So events with junk on both sides do not count, nor does a class that comes once.
    pub(super) fn learn_habits(&mut self) {
        let mut way = self.best_way(self.first_fork(), |_| true);
        let mut habits = self.question.habits;
        let mut seen = UsualLooks::NONE;
        let mut is_after_junk = way.gap == Gap::Junk && self.question.before != Before::Nothing;
        let mut earlier = None;
        let mut count = 0;
        while let Some(event) = self.event_at(usize::from(way.next)) {
            count += 1;
            habits.looks.note_recurring(event.looks, &seen);
            seen.note(event.looks);
            if count > EVENTS_IN_QUESTION
                && let Some(earlier) = earlier
            {
                let step = step_between(earlier, event.cycles, self.timestamp_bits);
                habits.note_step(step, self.timestamp_bits);
            }
            earlier = Some(event.cycles);
            way = event.best;
            if way.gap == Gap::Junk {
                if is_after_junk {
                    habits = self.question.habits;
                }
                self.question.habits = habits;
                is_after_junk = true;
                earlier = None;
            }
        }
        self.question.habits = habits;
        self.knows_habits = true;
    }
}
