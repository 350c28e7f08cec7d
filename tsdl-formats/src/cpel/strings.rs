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

const MAX_HELD: usize = 1 << 20;

pub struct StringTable {
    /// The end of the table, which is not yet in the file.
    bytes: Vec<u8>,
    written: usize,
    /// Which bytes belong to a string, as far as strings have been put at given offsets.
    is_taken: Vec<bool>,
    /// By the low bits of a hash: more of its bits, and the offset of the last string that had it.
    recent: Vec<(u32, u32)>,
}

impl StringTable {
    pub fn new() -> Self {
        let bytes = [TABLE_NAME.as_bytes(), &[0]].concat();
        Self {
            is_taken: vec![true; bytes.len()],
            bytes,
            written: 0,
            recent: vec![(0, 0); REMEMBERED],
        }
    }

    /// Puts `text` at `offset`, if that is free or holds it already. All such calls come before any others.
    pub fn put_at(&mut self, text: &[u8], offset: u32) -> bool {
        let (start, end) = (offset as usize, offset as usize + text.len() + 1);
        if offset == 0 || end > MAX_KEPT_OFFSET {
            return false;
        }
        let terminated = || text.iter().chain(&[0]);
        let fits = (start..).zip(terminated()).all(|(index, byte)| {
            self.is_taken.get(index) != Some(&true) || self.bytes[index] == *byte
        });
        if fits {
            self.bytes.resize(self.bytes.len().max(end), 0);
            self.is_taken.resize(self.bytes.len(), false);
            self.bytes[start..end - 1].copy_from_slice(text);
            self.is_taken[start..end].fill(true);
        }
        fits
    }

    /// The offset of `text`, which is stored again only if it has been forgotten. It is never 0.
    pub fn add(&mut self, text: &[u8]) -> anyhow::Result<u32> {
        let hash = FixedState::default().hash_one(text);
        let (recent, check) = (
            &mut self.recent[hash as usize % REMEMBERED],
            (hash >> 32) as u32,
        );
        let is_text = |kept: &[u8]| {
            kept.strip_prefix(text)
                .is_some_and(|rest| rest.starts_with(&[0]))
        };
        let kept = (recent.1 as usize).checked_sub(self.written);
        if recent.0 == check
            && recent.1 != 0
            && kept.is_some_and(|start| is_text(&self.bytes[start..]))
        {
            return Ok(recent.1);
        }
        let offset = u32::try_from(self.written + self.bytes.len())
            .context("CPEL holds at most 4 GiB of text: select fewer events")?;
        self.bytes.extend_from_slice(text);
        self.bytes.push(0);
        *recent = (check, offset);
        Ok(offset)
    }

    /// Moves the strings so far to `file`, if they are many.
    pub fn spill(&mut self, file: &mut impl Write) -> io::Result<()> {
        if self.bytes.len() > MAX_HELD {
            file.write_all(&self.bytes)?;
            self.written += self.bytes.len();
            self.bytes.clear();
        }
        Ok(())
    }

    /// Writes the rest of the table, and gives its size.
    pub fn finish(&mut self, file: &mut impl Write) -> io::Result<usize> {
        let size = (self.written + self.bytes.len()).next_multiple_of(8);
        self.bytes.resize(size - self.written, 0);
        file.write_all(&self.bytes).map(|()| size)
    }
}
