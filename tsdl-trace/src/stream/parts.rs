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
use super::{Scan, Share};
use crate::classes::info::TraceInfo;
use crate::source::{
    ByteSource, FileSource, FollowedFile, FollowedSource, MemorySource, Pipe, StreamBytes,
};

type SharedReader = Arc<Mutex<Option<Box<dyn Read + Send>>>>;

/// What holds a part's bytes.
#[derive(Clone)]
pub enum Origin {
    File(PathBuf),
    Followed(Arc<FollowedFile>),
    Memory(Arc<dyn StreamBytes>),
    Device(PathBuf),
    /// The first scan of the part takes the reader.
    Reader(SharedReader),
    /// A device or a reader that has been opened, so that several streams can share it.
    Pipe(Pipe),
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
    /// Which packets are the stream's own, if other streams have some in the same place.
    pub share: Option<Box<Share>>,
}

impl Part {
    /// All the `len` bytes of `origin`.
    pub fn whole(name: String, origin: Origin, len: u64) -> Self {
        Self {
            name,
            origin,
            range: 0..len,
            first: None,
            share: None,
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
            Origin::Device(path) => Box::new(self.open_device(path).source(0)),
            Origin::Reader(reader) => Box::new(self.open_reader(reader).source(0)),
            Origin::Pipe(pipe) => Box::new(pipe.stream_source(self.range.start)),
        }
    }

    /// Starts to read the part, if it is a device or a reader.
    pub fn open_pipe(&self) -> Option<Pipe> {
        match self.origin.clone() {
            Origin::Device(path) => Some(self.open_device(path)),
            Origin::Reader(reader) => Some(self.open_reader(reader)),
            Origin::File(_) | Origin::Followed(_) | Origin::Memory(_) | Origin::Pipe(_) => None,
        }
    }

    fn open_device(&self, path: PathBuf) -> Pipe {
        Pipe::new(self.name.clone(), || Ok(Box::new(File::open(path)?)))
    }

    fn open_reader(&self, shared: SharedReader) -> Pipe {
        Pipe::new(self.name.clone(), move || {
            let reader = shared.lock().ok().and_then(|mut reader| reader.take());
            reader.ok_or_else(|| io::Error::other("it can be read only once"))
        })
    }

    pub fn scan(&self, trace: &Arc<TraceInfo>, clock: u64, read_size: usize) -> Scan {
        let trace = Arc::clone(trace);
        let mut scan = Scan::new(self.source(), trace, &self.range, clock, read_size);
        scan.share.clone_from(&self.share);
        scan
    }
}
