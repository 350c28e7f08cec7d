//! What a stream's events are usually like, and so how much it says for some bytes that they frame as such an event.
//!
//! Evidence is counted in bits: an event is worth `n` of them if it is 2ⁿ times as likely to have been recorded as to
//! have been spelled by other bytes.

use super::looks::UsualLooks;
use crate::bits::mask;

/// The most that one step of time is worth. Other bytes are far from random, so no step is proof.
const MAX_STEP_EVIDENCE: i32 = 20;

/// The most that a step is worth if it is much shorter than any other of its stream.
const MAX_UNUSUAL_STEP_EVIDENCE: i32 = 6;

const STANDSTILL_EVIDENCE: i32 = 2;
const COARSE_STANDSTILL_EVIDENCE: i32 = 12;
pub(super) const STEP_BACK_EVIDENCE: i32 = -22;

/// It takes so many events to tell what is unusual.
const MIN_EXPERIENCE: u32 = 4;

/// When so many steps have been counted, all counts are halved, so that habits can change.
const MAX_EXPERIENCE: u32 = 128;

/// A step is long if it is more than one part in so many of the timestamp's period. Its size alone then says little.
const LONG_STEP_PARTS: u64 = 64;

/// A step keeps a rhythm if it is off by less than one part in so many.
const RHYTHM_PARTS: u64 = 256;

/// A step may span so many beats of a rhythm, if the events in between are lost.
const MAX_BEATS: u64 = 4;

/// What it takes from a step that keeps a rhythm, in bits, that it might not have, and what more if it skips a beat.
const RHYTHM_COST: i32 = 3;
const SKIPPED_BEAT_COST: i32 = 3;

/// The most that it is worth to keep a rhythm. Events that are read a byte early or late keep one too.
const MAX_RHYTHM_EVIDENCE: i32 = 12;

/// The most that it takes from a long step that it breaks a rhythm.
const MAX_RHYTHM_STRENGTH: u8 = 6;

/// The classes, the payloads and the steps of time that a stream has had.
#[derive(Clone, Copy, Debug)]
pub(super) struct Habits {
    pub looks: UsualLooks,
    /// How many steps had each number of significant bits.
    steps: [u8; 65],
    step_count: u32,
    /// The long step that recurs, as in firmware that sleeps for a fixed time, or else the latest long step.
    rhythm: u64,
    /// By how many the long steps that have kept the rhythm outnumber the others.
    rhythm_strength: u8,
}

impl Habits {
    pub const NONE: Self = Self {
        looks: UsualLooks::NONE,
        steps: [0; 65],
        step_count: 0,
        rhythm: 0,
        rhythm_strength: 0,
    };

    pub fn note_step(&mut self, step: u64, timestamp_bits: u32) {
        if is_long_step(step, timestamp_bits) {
            self.note_long_step(step);
        }
        if self.step_count >= MAX_EXPERIENCE {
            self.steps = self.steps.map(|count| count / 2);
            self.step_count = self.steps.iter().copied().map(u32::from).sum();
        }
        self.steps[magnitude(step)] += 1;
        self.step_count += 1;
    }

    fn note_long_step(&mut self, step: u64) {
        if keeps_rhythm(step, self.rhythm) {
            self.rhythm = step;
            self.rhythm_strength = MAX_RHYTHM_STRENGTH.min(self.rhythm_strength + 1);
        } else if self.rhythm_strength > 0 {
            self.rhythm_strength -= 1;
        } else {
            self.rhythm = step;
        }
    }

    /// What it is worth that an event comes `step` cycles after another. Other bytes would give any step that a
    /// timestamp of `timestamp_bits` can tell.
    pub fn step_evidence(&self, step: u64, timestamp_bits: u32) -> i32 {
        // Values that repeat in payloads read as times that stand still, or go back as often as forward.
        if step == 0 {
            return self.standstill_evidence();
        }
        if step > mask(timestamp_bits) - mask(timestamp_bits) / 16 {
            return STEP_BACK_EVIDENCE;
        }
        let by_size = self.size_evidence(step, timestamp_bits);
        if !is_long_step(step, timestamp_bits) {
            return by_size;
        }
        match self.rhythm_evidence(step, timestamp_bits) {
            Some(by_rhythm) => by_rhythm.max(by_size),
            None => by_size - i32::from(self.rhythm_strength),
        }
    }

    /// What it is worth that an event has the time of the one before. A coarse clock often stands still, but not always.
    fn standstill_evidence(&self) -> i32 {
        let standstills = u32::from(self.steps[0]);
        let is_coarse = standstills > 0 && standstills < self.step_count;
        if is_coarse {
            COARSE_STANDSTILL_EVIDENCE
        } else {
            STANDSTILL_EVIDENCE
        }
    }

    /// What it is worth that `step` keeps the stream's rhythm, if it has one and the step does.
    fn rhythm_evidence(&self, step: u64, timestamp_bits: u32) -> Option<i32> {
        if self.rhythm_strength == 0 {
            return None;
        }
        let error = |beats: u64| step.abs_diff(self.rhythm.saturating_mul(beats));
        let beats = (1..=MAX_BEATS).find(|&beats| error(beats) < self.rhythm / RHYTHM_PARTS)?;
        let spare_bits = timestamp_bits.cast_signed() - magnitude(error(beats)) as i32;
        let cost = if beats == 1 { 0 } else { SKIPPED_BEAT_COST };
        Some((spare_bits - RHYTHM_COST).min(MAX_RHYTHM_EVIDENCE) - cost)
    }

    /// What it is worth that the stream has had steps of about the size of `step`.
    fn size_evidence(&self, step: u64, timestamp_bits: u32) -> i32 {
        let magnitude = magnitude(step);
        let count = |magnitude: usize| self.steps.get(magnitude).copied().map_or(0, u32::from);
        let weight = count(magnitude - 1) + 2 * count(magnitude) + count(magnitude + 1);
        // The constants give a stream with no history one chance in 32 for each magnitude.
        let rarity = ((16 * self.step_count + 32) / (4 * weight + 1)).ilog2();
        let spare_bits = timestamp_bits + 1 - magnitude as u32;
        let is_unusual = weight == 0 && self.step_count >= MIN_EXPERIENCE;
        let most = if is_unusual {
            MAX_UNUSUAL_STEP_EVIDENCE
        } else {
            MAX_STEP_EVIDENCE
        };
        (spare_bits.cast_signed() - rarity.cast_signed()).min(most)
    }
}

/// The cycles from the time `earlier` to `later`, as far as a timestamp of `timestamp_bits` tells them.
pub(super) fn step_between(earlier: u64, later: u64, timestamp_bits: u32) -> u64 {
    later.wrapping_sub(earlier) & mask(timestamp_bits)
}

pub(super) fn keeps_rhythm(step: u64, rhythm: u64) -> bool {
    step.abs_diff(rhythm) < rhythm / RHYTHM_PARTS
}

pub(super) fn is_long_step(step: u64, timestamp_bits: u32) -> bool {
    step > mask(timestamp_bits) / LONG_STEP_PARTS
}

/// The number of significant bits in `step`.
fn magnitude(step: u64) -> usize {
    (u64::BITS - step.leading_zeros()) as usize
}
