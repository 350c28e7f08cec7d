//! What the spans so far show about the keys of one kind.
//!
//! In a trace that cannot be read ahead, that is all there is to judge fields of unknown meaning by.

use std::collections::VecDeque;

/// How many keys of closed spans are remembered.
const MEMORY: usize = 32;

/// How many more ends must miss than agree before their keys are taken to change within a span.
const MARGIN: u64 = 16;

#[derive(Default)]
pub struct Evidence {
    /// How many ends have had the keys of a begin.
    agreements: u64,
    /// How many have had those of none.
    misses: u64,
    /// The keys of the spans that were closed last.
    closed: VecDeque<u64>,
    has_repeated: bool,
}

impl Evidence {
    /// Notes the key of a span that begins.
    pub fn begin(&mut self, key: u64) {
        self.has_repeated = self.has_repeated || self.closed.contains(&key);
    }

    /// Notes the key with which a span began that is now closed.
    pub fn close(&mut self, key: u64) {
        if self.closed.len() == MEMORY {
            self.closed.pop_front();
        }
        self.closed.push_back(key);
    }

    /// Notes an end that has found a begin with its key.
    pub fn agree(&mut self) {
        self.agreements += 1;
    }

    /// Notes an end that has found no begin with its key.
    pub fn miss(&mut self) {
        self.misses += 1;
    }

    /// Whether an end whose keys agree with none may have lost its begin, as the first ends of a trace often have.
    pub fn may_keys_identify(&self) -> bool {
        self.misses <= self.agreements + MARGIN
    }

    /// Whether a key has been used for a second span.
    pub fn has_repeated(&self) -> bool {
        self.has_repeated
    }
}
