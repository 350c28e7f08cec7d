//! A temporary file for the rows of tables that do not have enough for a row group yet.
//!
//! Thousands of tables cannot each wait in memory for a row group of a useful size.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use crate::arrow::columns::Column;

const BUFFER_BYTES: usize = 256 << 10;

/// Where some rows lie in the file.
pub struct Spilled {
    offset: u64,
    len: usize,
}

pub struct Spill {
    file: BufWriter<File>,
    len: u64,
    /// Whether the file's position is at its end.
    is_at_end: bool,
    /// Room for the rows that are being moved.
    buffer: Vec<u8>,
}

impl Spill {
    /// Creates a file in `folder`, which has no name and is gone when this is dropped.
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            file: BufWriter::with_capacity(BUFFER_BYTES, tempfile::tempfile_in(folder)?),
            len: 0,
            is_at_end: true,
            buffer: Vec::new(),
        })
    }

    pub fn store(&mut self, columns: &[Column]) -> io::Result<Spilled> {
        self.buffer.clear();
        for column in columns {
            column.store(&mut self.buffer);
        }
        if !self.is_at_end {
            self.file.seek(SeekFrom::End(0))?;
            self.is_at_end = true;
        }
        self.file.write_all(&self.buffer)?;
        let spilled = Spilled {
            offset: self.len,
            len: self.buffer.len(),
        };
        self.len += spilled.len as u64;
        Ok(spilled)
    }

    /// Appends the `spilled` rows to `columns`.
    pub fn load(&mut self, spilled: &Spilled, columns: &mut [Column]) -> io::Result<()> {
        self.is_at_end = false;
        // Seeking also writes out what is buffered.
        self.file.seek(SeekFrom::Start(spilled.offset))?;
        self.buffer.resize(spilled.len, 0);
        self.file.get_mut().read_exact(&mut self.buffer)?;
        let mut stored = &self.buffer[..];
        for column in columns {
            column.append_stored(&mut stored)?;
        }
        Ok(())
    }
}
