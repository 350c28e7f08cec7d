//! A stream whose bytes the caller holds, in memory or elsewhere.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::{ByteSource, Nature, Supply};
use crate::report::error::Error;

/// The bytes of a whole stream, which several threads can read at any offset.
pub trait StreamBytes: Send + Sync {
    /// The number of bytes.
    fn size(&self) -> u64;

    /// Fills `buffer` with the bytes at `offset`. They all lie within the stream.
    ///
    /// # Errors
    /// If the place that holds them fails.
    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

impl StreamBytes for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        buffer.copy_from_slice(&self[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

pub struct MemorySource(pub Arc<dyn StreamBytes>);

impl ByteSource for MemorySource {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error> {
        let stream_len = self.0.size();
        if offset >= stream_len || buffer.is_empty() {
            return Ok(Supply::End(stream_len));
        }
        let len = (stream_len - offset).min(buffer.len() as u64) as usize;
        self.0
            .read_exact_at(offset, &mut buffer[..len])
            .map_err(Error::io(Path::new("a stored stream")))?;
        Ok(Supply::Bytes(len))
    }

    fn nature(&self) -> Nature {
        Nature::Recorded
    }
}
