//! A file that is only open while it is written to, so that an export can have any number.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

/// A writer that opens the file at this path for each write, and appends to it.
pub struct Appender(pub PathBuf);

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut file = File::options().create(true).append(true).open(&self.0)?;
        file.write_all(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
