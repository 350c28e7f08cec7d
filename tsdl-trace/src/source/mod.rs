//! Where a stream's bytes come from.

mod descriptor;
mod file;
mod followed;
mod growing;
mod identity;
mod pipe;

use std::sync::Arc;

pub use file::FileSource;
pub use followed::{FollowedFile, FollowedSource};
pub use growing::{GrowingMetadata, MetadataFiles};
pub use identity::{FileId, FileState};
pub use pipe::PipeSource;

use crate::classes::info::TraceInfo;
use crate::report::error::Error;

/// The answer to a read.
pub enum Supply {
    /// So many bytes, at least one.
    Bytes(usize),
    /// The stream ends at this offset.
    End(u64),
    /// Nothing yet.
    Pending,
    /// Nothing yet, and no event will come before these cycles of the stream class with this id.
    Idle { class: u64, cycles: u64 },
}

/// How a source's bytes come to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// They are all there, and can be read again.
    Recorded,
    /// They arrive in order, and the other streams must wait for them.
    Arriving,
    /// They are in a file that is being written, whose last packet may still change. Nobody waits for them.
    Followed,
}

pub trait ByteSource: Send {
    /// Reads the bytes at `offset`. Unless they are [`Nature::Arriving`], any offset will do; else none that was read.
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error>;

    fn nature(&self) -> Nature;

    /// The stream's length so far, if that can be told.
    fn len(&mut self) -> Option<u64> {
        None
    }

    /// Whether a followed file will not be written any further.
    fn is_complete(&self) -> bool {
        false
    }

    /// Notes that the reader has taken these `events` from `offset` on, and needs nothing that lies before their end.
    fn note_consumed(&mut self, _offset: u64, _events: &[u8]) {}

    /// The trace's latest metadata, if that can grow. With `insist`, the stream cannot go on without more.
    fn latest_trace(&mut self, _insist: bool) -> Result<Option<Arc<TraceInfo>>, Error> {
        Ok(None)
    }
}

/// A stream in memory.
pub struct MemorySource(pub Arc<Vec<u8>>);

impl ByteSource for MemorySource {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error> {
        let rest = usize::try_from(offset)
            .ok()
            .and_then(|offset| self.0.get(offset..))
            .unwrap_or_default();
        let len = rest.len().min(buffer.len());
        buffer[..len].copy_from_slice(&rest[..len]);
        Ok(if len == 0 {
            Supply::End(self.0.len() as u64)
        } else {
            Supply::Bytes(len)
        })
    }

    fn nature(&self) -> Nature {
        Nature::Recorded
    }
}
