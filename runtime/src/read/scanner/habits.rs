//! What a stream's events are usually like, and so how much it says for some bytes that they frame as such an event.
//!
//! Evidence is counted in bits: an event is worth `n` of them if it is 2ⁿ times as likely to have been recorded as to
//! have been spelled by other bytes.

use crate::bits::mask;

/// The most that one step of time is worth. Other bytes are far from random, so no step is proof.
const MAX_STEP_EVIDENCE: i32 = 20;

/// The most that a step is worth if it is much shorter than any other of its stream.
const MAX_UNUSUAL_STEP_EVIDENCE: i32 = 6;

const STANDSTILL_EVIDENCE: i32 = -3;
pub(super) const STEP_BACK_EVIDENCE: i32 = -14;

/// It takes so many events to tell what is unusual.
const MIN_EXPERIENCE: u32 = 4;

/// When so many steps have been counted, all counts are halved, so that habits can change.
const MAX_EXPERIENCE: u32 = 128;

/// The classes and the steps of time that a stream has had.
#[derive(Clone, Copy, Debug)]
pub(super) struct Habits {
    /// A bit for each class, by the low byte of its index.
    classes: [u64; 4],
    /// How many steps had each number of significant bits.
    steps: [u8; 65],
    step_count: u32,
}

impl Habits {
    pub const NONE: Self = Self {
        classes: [0; 4],
        steps: [0; 65],
        step_count: 0,
    };

    pub fn note_class(&mut self, class: u8) {
        self.classes[usize::from(class / 64)] |= 1 << (class % 64);
    }

    pub fn note_step(&mut self, step: u64) {
        if self.step_count >= MAX_EXPERIENCE {
            self.steps = self.steps.map(|count| count / 2);
            self.step_count = self.steps.iter().copied().map(u32::from).sum();
        }
        self.steps[magnitude(step)] += 1;
        self.step_count += 1;
    }

    /// What it is worth that an event is of `class`: the fewer classes the stream uses, the more if it is among them.
    pub fn class_evidence(&self, class: u8) -> i32 {
        let is_familiar = self.classes[usize::from(class / 64)] >> (class % 64) & 1 == 1;
        if !is_familiar {
            return 0;
        }
        let familiar_count: u32 = self.classes.iter().map(|word| word.count_ones()).sum();
        (7 - familiar_count.ilog2().cast_signed()).max(1)
    }

    /// What it is worth that an event comes `step` cycles after another. Other bytes would give any step that a
    /// timestamp of `timestamp_bits` can tell.
    pub fn step_evidence(&self, step: u64, timestamp_bits: u32) -> i32 {
        // Values that repeat in payloads read as times that stand still, or go back as often as forward.
        if step == 0 {
            return STANDSTILL_EVIDENCE;
        }
        if step > mask(timestamp_bits) - mask(timestamp_bits) / 16 {
            return STEP_BACK_EVIDENCE;
        }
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

/// The number of significant bits in `step`.
fn magnitude(step: u64) -> usize {
    (u64::BITS - step.leading_zeros()) as usize
}
