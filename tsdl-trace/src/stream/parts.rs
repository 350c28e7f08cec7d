//! Streams and packets that are ready to be read, on any thread.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tsdl_runtime::PacketInfo;

use super::seek::Headers;
use super::{Decoder, Identity, Scan, StreamReader};
use crate::classes::info::TraceInfo;
use crate::events::packet::Stream;
use crate::report::error::Error;
use crate::source::{
    ByteSource, FileSource, FollowedFile, FollowedSource, MemorySource, PipeSource,
};

/// What holds a part's bytes.
#[derive(Clone)]
pub enum Origin {
    File(PathBuf),
    Followed(Arc<FollowedFile>),
    Memory(Arc<Vec<u8>>),
    Device(PathBuf),
    /// Whoever reads it first takes it.
    Reader(Arc<Mutex<Option<Box<dyn Read + Send>>>>),
}

/// Consecutive packets in one place. A stream that was split or rotated has several.
#[derive(Clone)]
pub struct Part {
    pub name: String,
    pub origin: Origin,
    /// It ends at `u64::MAX` if its end is not known.
    pub range: Range<u64>,
    /// The first packet, if that was looked at.
    pub first: Option<PacketInfo>,
}

/// The further files of a followed stream, as they appear.
#[derive(Default)]
pub struct PartQueue(Mutex<QueuedParts>);

#[derive(Default)]
struct QueuedParts {
    parts: VecDeque<Part>,
    is_closed: bool,
}

impl PartQueue {
    fn lock(&self) -> MutexGuard<'_, QueuedParts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn push(&self, part: Part) {
        self.lock().parts.push_back(part);
    }

    pub fn pop(&self) -> Option<Part> {
        self.lock().parts.pop_front()
    }

    /// Says that no more files will come.
    pub fn close(&self) {
        self.lock().is_closed = true;
    }

    pub fn is_exhausted(&self) -> bool {
        let queued = self.lock();
        queued.is_closed && queued.parts.is_empty()
    }
}

impl Part {
    /// The file at `path` as it is now. One that is no regular file is read until it ends.
    pub fn of_path(path: &std::path::Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        let (origin, end) = if metadata.is_file() {
            (Origin::File(path.to_owned()), metadata.len())
        } else {
            (Origin::Device(path.to_owned()), u64::MAX)
        };
        Ok(Self {
            name: path.display().to_string(),
            origin,
            range: 0..end,
            first: None,
        })
    }

    pub fn is_recorded(&self) -> bool {
        matches!(self.origin, Origin::File(_) | Origin::Memory(_))
    }

    pub fn scan(&self, trace: &Arc<TraceInfo>, clock: u64, read_size: usize) -> Scan {
        let source: Box<dyn ByteSource> = match self.origin.clone() {
            Origin::File(path) => Box::new(FileSource::new(path, self.range.end)),
            Origin::Followed(file) => Box::new(FollowedSource(file)),
            Origin::Memory(bytes) => Box::new(MemorySource(bytes)),
            Origin::Device(path) => Box::new(PipeSource::new(self.name.clone(), || {
                Ok(Box::new(File::open(path)?))
            })),
            Origin::Reader(reader) => Box::new(PipeSource::new(self.name.clone(), move || {
                reader
                    .lock()
                    .ok()
                    .and_then(|mut reader| reader.take())
                    .ok_or_else(|| io::Error::other("it can be read only once"))
            })),
        };
        Scan::new(source, Arc::clone(trace), &self.range, clock, read_size)
    }
}

/// One stream of a trace, to be read by itself. It can be sent to another thread.
#[derive(Clone)]
pub struct StreamSource {
    pub(crate) stream: Stream,
    pub(crate) parts: Arc<[Part]>,
}

impl StreamSource {
    /// The stream.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Its size in bytes, if it is recorded.
    pub fn size(&self) -> Option<u64> {
        self.parts
            .iter()
            .map(|part| {
                part.is_recorded()
                    .then(|| part.range.end - part.range.start)
            })
            .sum()
    }

    /// What the first packet says, if it is recorded and that packet is sound.
    pub fn first_packet(&self) -> Option<&PacketInfo> {
        self.parts.first()?.first.as_ref()
    }

    /// Its packets, if it is recorded, to be read by themselves. Finding them reads little more than their headers.
    ///
    /// Bytes that are no packet stay with the one before, and give their error when that is read.
    ///
    /// # Errors
    /// If a file cannot be read.
    pub fn packets(&self) -> Result<Vec<PacketSource>, Error> {
        let (mut packets, mut clock) = (Vec::<PacketSource>::new(), 0);
        for part in self.parts.iter() {
            let source = |part, clock| PacketSource {
                source: self.clone(),
                part,
                clock,
            };
            packets.push(source(part.clone(), clock));
            let mut headers = Headers::new(part, &self.stream, clock);
            while let Some(header) = if part.is_recorded() {
                headers.next()?
            } else {
                None
            } {
                if let Some(last) = packets
                    .last_mut()
                    .filter(|last| last.part.range.start < header.offset)
                {
                    last.part.range.end = header.offset;
                    packets.push(source(
                        Part {
                            range: header.offset..part.range.end,
                            ..part.clone()
                        },
                        header.clock,
                    ));
                }
            }
            clock = headers.clock();
        }
        Ok(packets)
    }

    /// A reader for one of `count` streams that are read together.
    pub(crate) fn reader(&self, count: usize) -> StreamReader {
        StreamReader::new(
            Decoder::new(
                Identity::Known(self.stream.clone()),
                self.parts.to_vec(),
                0,
                count,
            ),
            Some(self.clone()),
        )
    }
}

/// One packet of a stream, to be read by itself. It can be sent to another thread.
#[derive(Clone)]
pub struct PacketSource {
    source: StreamSource,
    part: Part,
    /// The stream's clock before it.
    clock: u64,
}

impl PacketSource {
    /// The offset in its file, in bytes.
    pub fn offset(&self) -> u64 {
        self.part.range.start
    }

    /// A reader for this packet alone.
    pub(crate) fn reader(&self) -> StreamReader {
        let stream = Identity::Known(self.source.stream.clone());
        let decoder = Decoder::new(stream, vec![self.part.clone()], self.clock, 1);
        StreamReader::new(decoder, Some(self.source.clone())).excerpt()
    }
}
