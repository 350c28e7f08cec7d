//! Standard input, a serial device, or anything else whose reads block.
//!
//! A pipe may carry the packets of several streams. Each of them then has a [`PipeSource`] of its own, and bytes are
//! kept until all have passed them.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{ByteSource, Nature, Supply};
use crate::report::error::{Error, ErrorKind};

const CHUNK_BYTES: usize = 1 << 16;

/// How many chunks may wait for the reader.
const MAX_QUEUED_CHUNKS: usize = 64;

/// A short wait rides out the gaps of a busy pipe, for which the merge would sleep longer.
const CHUNK_WAIT: Duration = Duration::from_micros(500);

/// How many bytes of a pipe, and for how long, its streams wait for one that may have earlier events.
const MAX_BACKLOG_BYTES: u64 = 16 << 20;
pub const STREAM_PATIENCE: Duration = Duration::from_secs(1);

/// Bytes that a thread of their own waits for, so that a reader can time out.
#[derive(Clone)]
pub struct Pipe(Arc<Mutex<State>>);

struct State {
    name: String,
    /// An empty chunk ends the stream.
    receiver: Receiver<io::Result<Vec<u8>>>,
    is_at_end: bool,
    /// The chunks that a reader still needs.
    chunks: VecDeque<Chunk>,
    received_len: u64,
    /// Where each reader is, or `None` once it has ended.
    readers: Vec<Option<ReaderPlace>>,
    /// The index of the place that is held for the first stream, until its reader starts.
    first_reader: Option<usize>,
    /// Whether the first bytes are kept for a reader that may still come.
    keeps_start: bool,
    is_split: bool,
    has_several_streams: bool,
}

struct Chunk {
    offset: u64,
    bytes: Vec<u8>,
}

impl Chunk {
    fn end(&self) -> u64 {
        self.offset + self.bytes.len() as u64
    }
}

#[derive(Clone, Copy)]
struct ReaderPlace {
    offset: u64,
    /// Whether the reader has let the other streams go on without it, until it is asked again.
    has_yielded: bool,
}

impl Pipe {
    /// Starts to read what `open` gives.
    pub fn new(
        name: String,
        open: impl FnOnce() -> io::Result<Box<dyn Read + Send>> + Send + 'static,
    ) -> Self {
        let (sender, receiver) = mpsc::sync_channel(MAX_QUEUED_CHUNKS);
        std::thread::spawn(move || {
            let outcome = open().and_then(|reader| send_chunks(reader, &sender));
            let last_chunk = outcome.map(|()| Vec::new());
            // Sending only fails if nobody reads the stream any more.
            sender.send(last_chunk).ok();
        });
        Self(Arc::new(Mutex::new(State {
            name,
            receiver,
            is_at_end: false,
            chunks: VecDeque::new(),
            received_len: 0,
            readers: Vec::new(),
            first_reader: None,
            keeps_start: false,
            is_split: false,
            has_several_streams: false,
        })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A reader of the bytes from `offset` on, which another reader must still need.
    pub fn source(&self, offset: u64) -> PipeSource {
        let index = self.state().add_reader(offset);
        self.source_at(index)
    }

    /// The reader of the stream that starts at `offset`.
    pub fn stream_source(&self, offset: u64) -> PipeSource {
        let reserved = self.state().first_reader.take_if(|_| offset == 0);
        match reserved {
            Some(index) => self.source_at(index),
            None => self.source(offset),
        }
    }

    fn source_at(&self, index: usize) -> PipeSource {
        PipeSource {
            pipe: self.clone(),
            index,
            chunk_wait: CHUNK_WAIT,
            starved_since: None,
        }
    }

    /// Keeps the first bytes for the first stream, and for [`split`](Self::split) as long as they are few.
    pub fn keep_start(&self) {
        let mut state = self.state();
        state.keeps_start = true;
        state.first_reader = Some(state.add_reader(0));
    }

    /// Notes that each stream in the pipe gets a reader. Gives the source in which to look for them, which never
    /// waits, unless the first bytes are gone.
    pub fn split(&self) -> Option<PipeSource> {
        let mut source = self.source(0);
        source.chunk_wait = Duration::ZERO;
        let mut state = self.state();
        state.is_split = state.keeps_start;
        state.keeps_start = false;
        let is_split = state.is_split;
        // Dropping the source takes the lock.
        drop(state);
        is_split.then_some(source)
    }

    pub fn note_further_stream(&self) {
        self.state().has_several_streams = true;
    }

    pub fn is_split(&self) -> bool {
        self.state().is_split
    }

    /// Whether the pipe takes in no more bytes until its slowest reader has gone on.
    pub fn is_full(&self) -> bool {
        self.state().is_full()
    }
}

impl State {
    fn add_reader(&mut self, offset: u64) -> usize {
        self.readers.push(Some(ReaderPlace {
            offset,
            has_yielded: false,
        }));
        self.readers.len() - 1
    }

    fn is_full(&self) -> bool {
        let first_kept = self.chunks.front().map_or(self.received_len, Chunk::end);
        self.received_len - first_kept >= MAX_BACKLOG_BYTES
    }

    fn release_passed_chunks(&mut self) {
        if self.keeps_start && !self.is_full() {
            return;
        }
        self.keeps_start = false;
        let offsets = self.readers.iter().flatten().map(|place| place.offset);
        let first_needed = offsets.min().unwrap_or(u64::MAX);
        let passed = self.chunks.partition_point(|it| it.end() <= first_needed);
        self.chunks.drain(..passed);
    }

    /// Takes in the next chunk or the end, and says whether either came within `wait`.
    fn receive(&mut self, wait: Duration) -> io::Result<bool> {
        let outcome = match self.receiver.recv_timeout(wait) {
            Ok(outcome) => outcome,
            Err(RecvTimeoutError::Timeout) => return Ok(false),
            Err(RecvTimeoutError::Disconnected) => Err(io::Error::other("its reader panicked")),
        };
        self.is_at_end = !outcome.as_ref().is_ok_and(|bytes| !bytes.is_empty());
        let chunk = Chunk {
            offset: self.received_len,
            bytes: outcome?,
        };
        self.received_len = chunk.end();
        self.chunks.push_back(chunk);
        Ok(true)
    }

    /// Copies bytes from `offset` on into `buffer`, if any come within `wait`.
    fn read(&mut self, offset: u64, buffer: &mut [u8], wait: Duration) -> io::Result<Supply> {
        while self.received_len <= offset {
            self.release_passed_chunks();
            if self.is_at_end {
                return Ok(Supply::End(self.received_len));
            }
            let has_received = !self.is_full() && self.receive(wait)?;
            if !has_received {
                return Ok(Supply::Pending);
            }
        }
        let index = self.chunks.partition_point(|chunk| chunk.end() <= offset);
        let Some(chunk) = self.chunks.get(index).filter(|it| it.offset <= offset) else {
            return Err(io::Error::other("it can be read only once"));
        };
        let rest = &chunk.bytes[(offset - chunk.offset) as usize..];
        let len = rest.len().min(buffer.len());
        buffer[..len].copy_from_slice(&rest[..len]);
        Ok(Supply::Bytes(len))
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

/// One reader of a pipe.
pub struct PipeSource {
    pipe: Pipe,
    /// The index of its place among the pipe's readers.
    index: usize,
    chunk_wait: Duration,
    /// Since when it has been waiting for events of its own stream.
    starved_since: Option<Instant>,
}

impl PipeSource {
    /// Lets go of the bytes before `offset`, without reading any.
    pub fn move_to(&mut self, offset: u64) {
        self.pipe.state().readers[self.index] = Some(ReaderPlace {
            offset,
            has_yielded: false,
        });
    }
}

impl ByteSource for PipeSource {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error> {
        let mut state = self.pipe.state();
        let had_yielded = state.readers[self.index].is_some_and(|place| place.has_yielded);
        let mut place = ReaderPlace {
            offset,
            has_yielded: false,
        };
        state.readers[self.index] = Some(place);

        // A stream that has yielded may have earlier events in the bytes that it has not seen, so it is asked first.
        let is_behind = |other: &ReaderPlace| other.has_yielded && other.offset <= offset;
        let is_stream = !self.chunk_wait.is_zero();
        if is_stream && !had_yielded && state.readers.iter().flatten().any(is_behind) {
            place.has_yielded = true;
            state.readers[self.index] = Some(place);
            return Ok(Supply::Pending);
        }

        let supply = state.read(offset, buffer, self.chunk_wait);
        if is_stream && matches!(supply, Ok(Supply::Pending)) {
            let starved_since = self.starved_since.get_or_insert_with(Instant::now);
            let is_overdue =
                state.has_several_streams && starved_since.elapsed() >= STREAM_PATIENCE;
            place.has_yielded = state.is_full() || is_overdue;
            state.readers[self.index] = Some(place);
        }
        supply.map_err(|error| ErrorKind::Io(state.name.clone(), error).into())
    }

    fn nature(&self) -> Nature {
        Nature::Arriving
    }

    fn has_yielded(&self) -> bool {
        let state = self.pipe.state();
        state.readers[self.index].is_some_and(|place| place.has_yielded)
    }

    fn note_consumed(&mut self, _offset: u64, _events: &[u8]) {
        self.starved_since = None;
    }
}

impl Drop for PipeSource {
    fn drop(&mut self) {
        self.pipe.state().readers[self.index] = None;
    }
}
