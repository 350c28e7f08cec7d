//! Where a stream's bytes come from.

mod descriptor;
mod file;
mod followed;
mod growing;
mod identity;
mod memory;
mod pipe;

use std::sync::Arc;
use std::time::Duration;

pub use file::FileSource;
pub use followed::{FollowedFile, FollowedMetadata, FollowedSource, MetadataFiles};
pub use growing::{GrowingMetadata, Validity};
pub use identity::{FileId, FileState};
pub use memory::{MemorySource, StreamBytes};
pub use pipe::{Pipe, PipeSource, STREAM_PATIENCE};

use crate::classes::info::TraceInfo;
use crate::report::error::Error;

/// How long something that looks wrong in a followed folder may just be unfinished.
pub const UNFINISHED_GRACE: Duration = Duration::from_secs(2);

/// So many zeros suggest that the writer has not got any further.
pub const UNWRITTEN_ZEROS: [u8; 32] = [0; 32];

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
    /// The bytes are all there, and can be read again.
    Recorded,
    /// The bytes arrive in order, and the other streams must wait for them.
    Arriving,
    /// The bytes are in a file that is being written, whose last packet may still change. Nobody waits for them.
    Followed,
}

pub trait ByteSource: Send {
    /// Reads the bytes at `offset`. Bytes that are [`Nature::Arriving`] can be read only once, and in order.
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error>;

    fn nature(&self) -> Nature;

    /// The stream's length so far, if that can be told.
    fn len(&mut self) -> Option<u64> {
        None
    }

    /// Whether the other streams are not to wait for these arriving bytes, because they arrive in the same pipe.
    fn has_yielded(&self) -> bool {
        false
    }

    /// Notes that the reader of a followed file waits for the rest of what starts at `offset`, or that it does not.
    fn note_unfinished(&mut self, _offset: Option<u64>) {}

    /// Whether a followed file will not be written any further.
    fn is_complete(&self) -> bool {
        false
    }

    /// Notes that the reader has taken these `events` from `offset` on, and needs nothing that lies before their end.
    fn note_consumed(&mut self, _offset: u64, _events: &[u8]) {}

    /// Whether a followed file has zeros from `offset` on that data follows, so that they are not just unwritten.
    fn has_hole(&mut self, _offset: u64) -> bool {
        false
    }

    /// Whether data has replaced zeros that the reader was given, since this was last asked. It must then read again.
    fn take_filled_zeros(&mut self) -> bool {
        false
    }

    /// The trace's latest metadata, if that can grow. With `insist`, the stream cannot go on without more.
    fn latest_trace(&mut self, _insist: bool) -> Result<Option<Arc<TraceInfo>>, Error> {
        Ok(None)
    }
}
