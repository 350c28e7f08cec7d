//! Standard input, a serial device, or anything else whose reads block.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use super::{ByteSource, Nature, Supply};
use crate::report::error::{Error, ErrorKind};

const CHUNK_BYTES: usize = 1 << 16;

/// Bytes that a thread of their own waits for, so that the reader can time out.
pub struct PipeSource {
    name: String,
    /// An empty one ends the stream.
    chunks: Receiver<io::Result<Vec<u8>>>,
    is_at_end: bool,
    chunk: Vec<u8>,
    /// The stream offset of the chunk.
    offset: u64,
}

impl PipeSource {
    /// Starts to read what `open` gives.
    pub fn new(
        name: String,
        open: impl FnOnce() -> io::Result<Box<dyn Read + Send>> + Send + 'static,
    ) -> Self {
        let (sender, chunks) = mpsc::sync_channel(64);
        std::thread::spawn(move || {
            let pump = |mut reader: Box<dyn Read + Send>| {
                let mut buffer = vec![0; CHUNK_BYTES];
                loop {
                    match reader.read(&mut buffer) {
                        Ok(count)
                            if sender.send(Ok(buffer[..count].to_vec())).is_err() || count == 0 =>
                        {
                            return Ok(());
                        }
                        Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                            return Err(error);
                        }
                        _ => {}
                    }
                }
            };
            if let Err(error) = open().and_then(pump) {
                _ = sender.send(Err(error));
            }
        });
        Self {
            name,
            chunks,
            is_at_end: false,
            chunk: Vec::new(),
            offset: 0,
        }
    }
}

impl ByteSource for PipeSource {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error> {
        while self.offset + self.chunk.len() as u64 <= offset {
            if self.is_at_end {
                return Ok(Supply::End(self.offset));
            }
            // A short wait rides out the gaps of a busy pipe, for which the merge would sleep longer.
            let chunk = match self.chunks.recv_timeout(Duration::from_micros(500)) {
                Ok(chunk) => chunk.map_err(|error| ErrorKind::Io(self.name.clone(), error))?,
                Err(RecvTimeoutError::Timeout) => return Ok(Supply::Pending),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(ErrorKind::Io(
                        self.name.clone(),
                        io::Error::other("its reader panicked"),
                    )
                    .into());
                }
            };
            self.is_at_end = chunk.is_empty();
            self.offset += std::mem::replace(&mut self.chunk, chunk).len() as u64;
        }
        let rest = &self.chunk[offset.saturating_sub(self.offset) as usize..];
        let len = rest.len().min(buffer.len());
        buffer[..len].copy_from_slice(&rest[..len]);
        Ok(Supply::Bytes(len))
    }

    fn nature(&self) -> Nature {
        Nature::Arriving
    }
}
