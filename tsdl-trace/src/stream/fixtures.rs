//! Streams in memory, for the unit tests of this layer and of those above it.

use std::sync::Arc;

use super::{Decoder, Origin, Part, Scan, StreamReader, StreamSource};
use crate::classes::info::TraceInfo;
use crate::events::packet::Stream;
use crate::report::error::Error;
use crate::source::{ByteSource, MemorySource, Nature, Supply};

/// A stream class whose events start with an id and the whole value of the clock called `own`.
pub const STREAM_CLASS: &str = "stream {
    event.header := struct { u8 id; integer { size = 64; map = clock.own.value; } timestamp; };
};";

/// The bytes of an event of [`STREAM_CLASS`] whose fields all have 64 bits.
pub fn event(id: u8, cycles: u64, fields: &[u64]) -> Vec<u8> {
    let mut bytes = vec![id];
    bytes.extend(cycles.to_le_bytes());
    for field in fields {
        bytes.extend(field.to_le_bytes());
    }
    bytes
}

/// A recorded stream of the first stream class of `trace`. It is named after its `id`.
pub fn recorded(trace: &Arc<TraceInfo>, id: u64, bytes: Vec<u8>) -> StreamSource {
    let name = format!("stream{id}");
    let index = trace.context.streams.take(1);
    let stream = Stream::new(index, id, name.clone(), Arc::clone(trace), 0);
    let part = Part {
        name,
        range: 0..bytes.len() as u64,
        origin: Origin::Memory(Arc::new(bytes)),
        first: None,
        share: None,
    };
    StreamSource {
        stream,
        parts: [part].into(),
    }
}

/// A live stream, all of whose bytes so far have arrived.
pub struct Live {
    pub bytes: Vec<u8>,
    /// Whether the stream ends after those bytes. If not, it has nothing more for ever.
    pub has_ended: bool,
    /// The trace with more metadata, for when the stream cannot go on without.
    pub grown_trace: Option<Arc<TraceInfo>>,
}

impl Live {
    /// A stream that ends after `bytes`.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self {
            bytes,
            has_ended: true,
            grown_trace: None,
        }
    }

    /// A reader that gets `read_size` bytes at a time. The stream is named after its `id`.
    pub fn reader(self, trace: &Arc<TraceInfo>, id: u64, read_size: usize) -> StreamReader {
        let scan = Scan::new(
            Box::new(self),
            Arc::clone(trace),
            &(0..u64::MAX),
            0,
            read_size,
        );
        StreamReader::new(Decoder::of_scan(scan, id, format!("stream{id}")), None)
    }
}

impl ByteSource for Live {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error> {
        if offset >= self.bytes.len() as u64 && !self.has_ended {
            return Ok(Supply::Pending);
        }
        MemorySource(Arc::new(self.bytes.clone())).read(offset, buffer)
    }

    fn nature(&self) -> Nature {
        Nature::Arriving
    }

    fn latest_trace(&mut self, insist: bool) -> Result<Option<Arc<TraceInfo>>, Error> {
        Ok(if insist {
            self.grown_trace.clone()
        } else {
            None
        })
    }
}
