//! Standard input, a serial device, or anything else whose reads block.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

use super::{ByteSource, Nature, Supply};
use crate::report::error::{Error, ErrorKind};

const CHUNK_BYTES: usize = 1 << 16;

/// How many chunks may wait for the reader.
const MAX_QUEUED_CHUNKS: usize = 64;

/// A short wait rides out the gaps of a busy pipe, for which the merge would sleep longer.
const CHUNK_WAIT: Duration = Duration::from_micros(500);

/// Bytes that a thread of their own waits for, so that the reader can time out.
pub struct PipeSource {
    name: String,
    /// An empty chunk ends the stream.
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
        let (sender, chunks) = mpsc::sync_channel(MAX_QUEUED_CHUNKS);
        std::thread::spawn(move || {
            let outcome = open().and_then(|reader| send_chunks(reader, &sender));
            let last_chunk = outcome.map(|()| Vec::new());
            // Sending only fails if nobody reads the stream any more.
            sender.send(last_chunk).ok();
        });
        Self {
            name,
            chunks,
            is_at_end: false,
            chunk: Vec::new(),
            offset: 0,
        }
    }

    fn error(&self, error: io::Error) -> Error {
        ErrorKind::Io(self.name.clone(), error).into()
    }
}

/// Sends what `reader` gives, until it ends or nobody receives any more.
fn send_chunks(mut reader: impl Read, sender: &SyncSender<io::Result<Vec<u8>>>) -> io::Result<()> {
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        let count = match reader.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };
        let sent = sender.send(Ok(buffer[..count].to_vec()));
        if sent.is_err() {
            return Ok(());
        }
    }
}

impl ByteSource for PipeSource {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error> {
        while self.offset + self.chunk.len() as u64 <= offset {
            if self.is_at_end {
                return Ok(Supply::End(self.offset));
            }
            let chunk = match self.chunks.recv_timeout(CHUNK_WAIT) {
                Ok(chunk) => chunk.map_err(|error| self.error(error))?,
                Err(RecvTimeoutError::Timeout) => return Ok(Supply::Pending),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(self.error(io::Error::other("its reader panicked")));
                }
            };
            self.is_at_end = chunk.is_empty();
            self.offset += self.chunk.len() as u64;
            self.chunk = chunk;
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
