//! Open files, of which the process only keeps so many.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How many files the whole process keeps open between reads. Any others are opened for each read.
const MAX_KEPT_FILES: usize = 200;

static KEPT_FILES: AtomicUsize = AtomicUsize::new(0);

/// A file that is open for reading.
pub struct Descriptor {
    file: File,
    is_kept: bool,
}

impl Descriptor {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: File::open(path)?,
            is_kept: false,
        })
    }

    /// The file, if it may stay open until the next read.
    pub fn keep(mut self) -> Option<Self> {
        let reserve = |count| (count < MAX_KEPT_FILES).then_some(count + 1);
        self.is_kept = self.is_kept
            || KEPT_FILES
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve)
                .is_ok();
        self.is_kept.then_some(self)
    }

    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        (&self.file).seek(SeekFrom::Start(offset))?;
        (&self.file).read(buffer)
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        self.file.metadata()
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        if self.is_kept {
            KEPT_FILES.fetch_sub(1, Ordering::Relaxed);
        }
    }
}
