//! A file that is only open while it is written to, so that an export can have any number.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

pub struct Appender(pub PathBuf);

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        File::options()
            .create(true)
            .append(true)
            .open(&self.0)?
            .write_all(bytes)
            .map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
