//! A stream in memory.

use std::sync::Arc;

use super::{ByteSource, Nature, Supply};
use crate::report::error::Error;

pub struct MemorySource(pub Arc<Vec<u8>>);

impl ByteSource for MemorySource {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error> {
        let stream_len = self.0.len() as u64;
        if offset >= stream_len || buffer.is_empty() {
            return Ok(Supply::End(stream_len));
        }
        let rest = &self.0[offset as usize..];
        let len = rest.len().min(buffer.len());
        buffer[..len].copy_from_slice(&rest[..len]);
        Ok(Supply::Bytes(len))
    }

    fn nature(&self) -> Nature {
        Nature::Recorded
    }
}
