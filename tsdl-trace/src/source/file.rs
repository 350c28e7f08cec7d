//! A regular file. It is read and not mapped, so one that shrinks gives an error and not a signal.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Nature, Source, Supply};
use crate::error::Error;
use crate::follow::GrowingMetadata;
use crate::info::TraceInfo;

/// How many files the whole process keeps open between reads. Any others are opened for each read.
const MAX_OPEN_FILES: usize = 200;

static OPEN_FILES: AtomicUsize = AtomicUsize::new(0);

pub struct FileSource {
    path: PathBuf,
    file: Option<File>,
    /// The length that it is known to have had.
    len: u64,
    /// The metadata, if the file is followed.
    growing: Option<GrowingMetadata>,
}

impl FileSource {
    pub fn new(path: PathBuf, len: u64, growing: Option<GrowingMetadata>) -> Self {
        Self { path, file: None, len, growing }
    }

    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut read = |mut file: &File| file.seek(SeekFrom::Start(offset)).and_then(|_| file.read(buffer));
        match &self.file {
            Some(file) => read(file),
            None => {
                let file = File::open(&self.path)?;
                let count = read(&file);
                let reserve = |open| (open < MAX_OPEN_FILES).then_some(open + 1);
                self.file = OPEN_FILES.fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve).ok().map(|_| file);
                count
            }
        }
    }
}

impl Source for FileSource {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error> {
        let count = self.read_at(offset, buffer).map_err(Error::io(&self.path))?;
        if count > 0 {
            self.len = self.len.max(offset + count as u64);
            return Ok(Supply::Bytes(count));
        }
        if offset < self.len || self.len().is_some_and(|len| len < self.len) {
            return Err(Error::io(&self.path)(io::Error::other("the file shrank while it was being read")));
        }
        Ok(if self.growing.is_some() { Supply::Pending } else { Supply::End(self.len) })
    }

    fn nature(&self) -> Nature {
        if self.growing.is_some() { Nature::Followed } else { Nature::Recorded }
    }

    fn len(&mut self) -> Option<u64> {
        self.file.as_ref().map_or_else(|| self.path.metadata(), File::metadata).ok().map(|metadata| metadata.len())
    }

    fn latest_trace(&mut self, _: bool) -> Result<Option<Arc<TraceInfo>>, Error> {
        Ok(self.growing.as_ref().map(GrowingMetadata::latest))
    }
}

impl Drop for FileSource {
    fn drop(&mut self) {
        OPEN_FILES.fetch_sub(usize::from(self.file.is_some()), Ordering::Relaxed);
    }
}
