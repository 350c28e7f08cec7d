//! The string table of an export.

use anyhow::Context;
use foldhash::HashMap;

pub const TABLE_NAME: &str = "FileStrtab";

/// How far the table may grow to leave a string at the offset that it had.
const MAX_KEPT_OFFSET: usize = 1 << 28;

pub struct StringTable {
    pub bytes: Vec<u8>,
    /// Which bytes belong to a string, as far as strings have been put at given offsets.
    is_taken: Vec<bool>,
    offsets: HashMap<Vec<u8>, u32>,
}

impl StringTable {
    pub fn new() -> Self {
        let bytes = [TABLE_NAME.as_bytes(), &[0]].concat();
        Self { is_taken: vec![true; bytes.len()], bytes, offsets: HashMap::default() }
    }

    /// Puts `text` at `offset`, if that is free or holds it already. All such calls come before any to `add`.
    pub fn put_at(&mut self, text: &[u8], offset: u32) -> bool {
        let (start, end) = (offset as usize, offset as usize + text.len() + 1);
        if offset == 0 || end > MAX_KEPT_OFFSET {
            return false;
        }
        let terminated = || text.iter().chain(&[0]);
        let fits = (start..)
            .zip(terminated())
            .all(|(index, byte)| self.is_taken.get(index) != Some(&true) || self.bytes[index] == *byte);
        if fits {
            self.bytes.resize(self.bytes.len().max(end), 0);
            self.is_taken.resize(self.bytes.len(), false);
            self.bytes[start..end - 1].copy_from_slice(text);
            self.is_taken[start..end].fill(true);
        }
        fits
    }

    /// The offset of `text`, which is stored only once. It is never 0.
    pub fn add(&mut self, text: &[u8]) -> anyhow::Result<u32> {
        if let Some(&offset) = self.offsets.get(text) {
            return Ok(offset);
        }
        let offset =
            u32::try_from(self.bytes.len()).context("CPEL holds at most 4 GiB of text: select fewer events")?;
        self.bytes.extend(text.iter().chain(&[0]));
        self.offsets.insert(text.to_vec(), offset);
        Ok(offset)
    }
}
