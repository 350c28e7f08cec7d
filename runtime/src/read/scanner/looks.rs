//! What a stream's events look like apart from their time, and how much [evidence](super::habits) it is that bytes do too.

use core::num::NonZeroU8;

use super::zeros::FramedEvent;

/// When so many payloads have been counted, the counts are halved, so that habits can change.
const MAX_EXPERIENCE: u32 = 128;

/// The most that a payload's start is worth for being familiar, and that it takes for being new.
const MAX_PAYLOAD_EVIDENCE: i32 = 5;
const MAX_PAYLOAD_COST: i32 = 3;

/// When so many starts of payloads are familiar, they are all forgotten.
const MAX_FAMILIAR_PAYLOADS: u32 = 48;

/// What an event looks like, apart from its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Looks {
    /// The low byte of its class's index.
    pub class: u8,
    /// A hash of its payload's first bytes, which often name one of a few threads or objects.
    pub payload: Option<NonZeroU8>,
}

impl Looks {
    /// The looks of an `event` that lies in `bytes`.
    pub fn of(event: FramedEvent, bytes: &[u8]) -> Self {
        let payload = bytes.get((event.payload / 8) as usize..(event.end / 8) as usize);
        let word = payload.and_then(<[u8]>::first_chunk::<4>);
        // Zeros and ones lie at so many places that they tell nothing.
        let word = word.filter(|&&word| word != [0; 4] && word != [0xff; 4]);
        let hash = word.map(|&word| u32::from_le_bytes(word).wrapping_mul(0x9e37_79b1) >> 24);
        Self {
            class: event.class as u8,
            payload: hash.and_then(|hash| NonZeroU8::new(hash as u8)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct ByteSet([u64; 4]);

impl ByteSet {
    const EMPTY: Self = Self([0; 4]);

    fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte / 64)] |= 1 << (byte % 64);
    }

    fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 == 1
    }

    fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }
}

/// The classes and the payloads that a stream has had.
#[derive(Clone, Copy, Debug)]
pub(super) struct UsualLooks {
    classes: ByteSet,
    payloads: ByteSet,
    /// How many payloads were familiar when they came, and how many were new.
    familiar_payload_count: u32,
    new_payload_count: u32,
}

impl UsualLooks {
    pub const NONE: Self = Self {
        classes: ByteSet::EMPTY,
        payloads: ByteSet::EMPTY,
        familiar_payload_count: 0,
        new_payload_count: 0,
    };

    pub fn note(&mut self, looks: Looks) {
        self.classes.insert(looks.class);
        let Some(payload) = looks.payload else {
            return;
        };
        self.count_payload(self.has_payload(looks));
        if self.payloads.len() >= MAX_FAMILIAR_PAYLOADS {
            self.payloads = ByteSet::EMPTY;
        }
        self.payloads.insert(payload.get());
    }

    /// Notes only as much of `looks` as is among these or the `recent` ones.
    pub fn note_recurring(&mut self, looks: Looks, recent: &Self) {
        if recent.has_class(looks.class) {
            self.classes.insert(looks.class);
        }
        let Some(payload) = looks.payload else {
            return;
        };
        let is_familiar = self.has_payload(looks) || recent.has_payload(looks);
        self.count_payload(is_familiar);
        if is_familiar {
            self.payloads.insert(payload.get());
        }
    }

    fn count_payload(&mut self, is_familiar: bool) {
        if self.familiar_payload_count + self.new_payload_count >= MAX_EXPERIENCE {
            self.familiar_payload_count /= 2;
            self.new_payload_count /= 2;
        }
        if is_familiar {
            self.familiar_payload_count += 1;
        } else {
            self.new_payload_count += 1;
        }
    }

    pub fn has_class(&self, class: u8) -> bool {
        self.classes.contains(class)
    }

    pub fn has_payload(&self, looks: Looks) -> bool {
        let payload = looks.payload;
        payload.is_some_and(|payload| self.payloads.contains(payload.get()))
    }

    /// What it is worth that an event is of `class`: the fewer classes the stream uses, the more if it is among them.
    pub fn class_evidence(&self, class: u8) -> i32 {
        if !self.has_class(class) {
            return 0;
        }
        (7 - self.classes.len().ilog2().cast_signed()).max(1)
    }

    /// What it is worth that an event has these `looks` in its payload. That is nothing if payloads seldom recur.
    pub fn payload_evidence(&self, looks: Looks) -> i32 {
        if looks.payload.is_none() {
            return 0;
        }
        let count = self.familiar_payload_count + self.new_payload_count + 1;
        if self.has_payload(looks) {
            // Other bytes have a familiar hash as often as the familiar ones fill the set.
            let odds = 256 * self.familiar_payload_count / (count * self.payloads.len());
            odds.max(1).ilog2().cast_signed().min(MAX_PAYLOAD_EVIDENCE)
        } else {
            let odds = count / (self.new_payload_count + 1);
            -odds.ilog2().cast_signed().min(MAX_PAYLOAD_COST)
        }
    }

    /// What it is worth that an event has these `looks`.
    pub fn evidence(&self, looks: Looks) -> i32 {
        self.class_evidence(looks.class) + self.payload_evidence(looks)
    }
}
