//! The parts of a stream: the files, or other places, that hold its packets.

mod queue;
mod sources;

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tsdl_runtime::PacketInfo;

pub use self::queue::PartQueue;
pub use self::sources::{PacketSource, StreamSource};
use super::Scan;
use crate::classes::info::TraceInfo;
use crate::source::{
    ByteSource, FileSource, FollowedFile, FollowedSource, MemorySource, PipeSource, StreamBytes,
};

/// What holds a part's bytes.
#[derive(Clone)]
pub enum Origin {
    File(PathBuf),
    Followed(Arc<FollowedFile>),
    Memory(Arc<dyn StreamBytes>),
    Device(PathBuf),
    /// The first scan of the part takes the reader.
    Reader(Arc<Mutex<Option<Box<dyn Read + Send>>>>),
}

/// Consecutive packets in one place. A stream that was split or rotated has several.
#[derive(Clone)]
pub struct Part {
    pub name: String,
    pub origin: Origin,
    /// The offsets of its bytes. The range ends at `u64::MAX` if the end is not known.
    pub range: Range<u64>,
    /// The first packet, if that was looked at.
    pub first: Option<PacketInfo>,
}

impl Part {
    /// All the `len` bytes of `origin`.
    pub fn whole(name: String, origin: Origin, len: u64) -> Self {
        Self {
            name,
            origin,
            range: 0..len,
            first: None,
        }
    }

    /// All the bytes of `origin`, however many will come.
    pub fn endless(name: String, origin: Origin) -> Self {
        Self::whole(name, origin, u64::MAX)
    }

    /// The first `len` bytes of the regular file at `path`.
    pub fn of_file(path: &Path, len: u64) -> Self {
        let name = path.display().to_string();
        Self::whole(name, Origin::File(path.to_owned()), len)
    }

    /// The file at `path` as it is now. One that is no regular file is read until it ends.
    pub fn of_path(path: &Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        if metadata.is_file() {
            return Ok(Self::of_file(path, metadata.len()));
        }
        let name = path.display().to_string();
        Ok(Self::endless(name, Origin::Device(path.to_owned())))
    }

    /// The bytes at `range` of the same origin.
    pub fn with_range(&self, range: Range<u64>) -> Self {
        Self {
            range,
            ..self.clone()
        }
    }

    pub fn is_recorded(&self) -> bool {
        matches!(self.origin, Origin::File(_) | Origin::Memory(_))
    }

    /// The part's size in bytes, if it is recorded.
    pub fn size(&self) -> Option<u64> {
        self.is_recorded()
            .then(|| self.range.end - self.range.start)
    }

    pub fn source(&self) -> Box<dyn ByteSource> {
        match self.origin.clone() {
            Origin::File(path) => Box::new(FileSource::new(path, self.range.end)),
            Origin::Followed(file) => Box::new(FollowedSource(file)),
            Origin::Memory(bytes) => Box::new(MemorySource(bytes)),
            Origin::Device(path) => Box::new(PipeSource::new(self.name.clone(), || {
                Ok(Box::new(File::open(path)?))
            })),
            Origin::Reader(shared) => Box::new(PipeSource::new(self.name.clone(), move || {
                let reader = shared.lock().ok().and_then(|mut reader| reader.take());
                reader.ok_or_else(|| io::Error::other("it can be read only once"))
            })),
        }
    }

    pub fn scan(&self, trace: &Arc<TraceInfo>, clock: u64, read_size: usize) -> Scan {
        let trace = Arc::clone(trace);
        Scan::new(self.source(), trace, &self.range, clock, read_size)
    }
}
