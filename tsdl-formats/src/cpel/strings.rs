//! The string table of an export.

use std::hash::BuildHasher;
use std::io::{self, Write};

use anyhow::Context;
use foldhash::fast::FixedState;

pub const TABLE_NAME: &str = "FileStrtab";

/// How far the table may grow to leave a string at the offset that it had.
const MAX_KEPT_OFFSET: usize = 1 << 28;

/// How many strings are remembered. In most traces nearly every text is new, and a full index would be all cache misses.
const REMEMBERED: usize = 1 << 14;

/// How many bytes of strings may wait in memory.
const MAX_HELD_BYTES: usize = 1 << 20;

/// A string that was added lately.
#[derive(Clone, Copy, Default)]
struct Recent {
    /// The high bits of its hash, which spare most comparisons of text.
    hash_bits: u32,
    /// It is 0 if there is no such string.
    offset: u32,
}

/// Strings that end with a NUL, of which the first is the table's name.
pub struct StringTable {
    /// The end of the table, which is not yet in the file.
    held: Vec<u8>,
    /// The length of the part that is in the file.
    written_len: usize,
    /// Which bytes belong to a string, as far as strings have been put at given offsets.
    is_taken: Vec<bool>,
    /// By the low bits of a hash, the last string that had them.
    recent: Vec<Recent>,
}

impl StringTable {
    pub fn new() -> Self {
        let held = [TABLE_NAME.as_bytes(), &[0]].concat();
        Self {
            is_taken: vec![true; held.len()],
            held,
            written_len: 0,
            recent: vec![Recent::default(); REMEMBERED],
        }
    }

    /// Puts `text` at `offset` if that is free or holds it already, and says whether it is there.
    ///
    /// All calls of this come before those of the other methods.
    pub fn put_at(&mut self, text: &[u8], offset: u32) -> bool {
        let start = offset as usize;
        let end = start.saturating_add(text.len() + 1);
        if offset == 0 || end > MAX_KEPT_OFFSET {
            return false;
        }
        let mut wanted = (start..).zip(text.iter().chain(&[0]));
        let clashes = wanted.any(|(index, &byte)| {
            self.is_taken.get(index) == Some(&true) && self.held[index] != byte
        });
        if clashes {
            return false;
        }
        if self.held.len() < end {
            self.held.resize(end, 0);
            self.is_taken.resize(end, false);
        }
        self.held[start..end - 1].copy_from_slice(text);
        self.is_taken[start..end].fill(true);
        true
    }

    /// The offset of `text`, which is stored again only if it has been forgotten. It is never 0.
    pub fn add(&mut self, text: &[u8]) -> anyhow::Result<u32> {
        let hash = FixedState::default().hash_one(text);
        let index = hash as usize % REMEMBERED;
        let hash_bits = (hash >> 32) as u32;
        let recent = self.recent[index];
        if recent.hash_bits == hash_bits && recent.offset != 0 && self.holds(text, recent.offset) {
            return Ok(recent.offset);
        }
        let offset = u32::try_from(self.written_len + self.held.len())
            .context("CPEL holds at most 4 GiB of text: select fewer events")?;
        self.held.extend_from_slice(text);
        self.held.push(0);
        self.recent[index] = Recent { hash_bits, offset };
        Ok(offset)
    }

    /// Whether the string at `offset` is still in memory, and is `text`.
    fn holds(&self, text: &[u8], offset: u32) -> bool {
        let Some(start) = (offset as usize).checked_sub(self.written_len) else {
            return false;
        };
        matches!(self.held[start..].strip_prefix(text), Some([0, ..]))
    }

    /// Moves the strings so far to `file`, if they are many.
    pub fn spill(&mut self, file: &mut impl Write) -> io::Result<()> {
        if self.held.len() > MAX_HELD_BYTES {
            file.write_all(&self.held)?;
            self.written_len += self.held.len();
            self.held.clear();
        }
        Ok(())
    }

    /// Writes the rest of the table, and gives its size.
    pub fn finish(&mut self, file: &mut impl Write) -> io::Result<usize> {
        let size = (self.written_len + self.held.len()).next_multiple_of(8);
        self.held.resize(size - self.written_len, 0);
        file.write_all(&self.held)?;
        Ok(size)
    }
}
