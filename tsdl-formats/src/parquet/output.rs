//! A file that is only open while a row group is written to it, so that a trace can have any number of tables.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

/// A writer that appends to the file at a path. Writing opens the file, and flushing closes it.
pub struct Output {
    path: PathBuf,
    file: Option<File>,
}

impl Output {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let file = match self.file.take() {
            Some(file) => file,
            None => File::options().create(true).append(true).open(&self.path)?,
        };
        self.file.insert(file).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file = None;
        Ok(())
    }
}
