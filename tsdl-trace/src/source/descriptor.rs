//! Open files, of which the process only keeps so many.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How many files the whole process keeps open between reads. Any others are opened for each read.
const MAX_KEPT_FILES: usize = 200;

/// How much of two files is compared at once.
const BLOCK_BYTES: usize = 1 << 16;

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
        if !self.is_kept {
            let reserve = |count| (count < MAX_KEPT_FILES).then_some(count + 1);
            KEPT_FILES
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve)
                .ok()?;
            self.is_kept = true;
        }
        Some(self)
    }

    #[cfg(unix)]
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        std::os::unix::fs::FileExt::read_at(&self.file, buffer, offset)
    }

    #[cfg(not(unix))]
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        use std::io::{Read, Seek, SeekFrom};

        (&self.file).seek(SeekFrom::Start(offset))?;
        (&self.file).read(buffer)
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        self.file.metadata()
    }

    /// Whether the file is known to have no name any more.
    pub fn is_deleted(&self) -> bool {
        #[cfg(unix)]
        if let Ok(metadata) = self.metadata() {
            return std::os::unix::fs::MetadataExt::nlink(&metadata) == 0;
        }
        false
    }

    /// Whether two files have the same bytes, as far as both go.
    pub fn agrees_with(&self, other: &Self) -> io::Result<bool> {
        let mut own_block = vec![0; BLOCK_BYTES];
        let mut other_block = vec![0; BLOCK_BYTES];
        let mut offset = 0;
        loop {
            let own_len = self.read_at(offset, &mut own_block)?;
            let len = own_len.min(other.read_at(offset, &mut other_block)?);
            if len == 0 {
                return Ok(true);
            }
            if own_block[..len] != other_block[..len] {
                return Ok(false);
            }
            offset += len as u64;
        }
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        if self.is_kept {
            KEPT_FILES.fetch_sub(1, Ordering::Relaxed);
        }
    }
}
