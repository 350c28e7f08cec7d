//! Reading a log from a pipe, so that a cancellation ends the log and what has arrived is kept.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::observer::{LogWait, Observer, PATIENCE};

/// How long a log may take before the wait counts as long.
const LONG_WAIT: Duration = Duration::from_secs(2);

const CHUNK_BYTES: usize = 1 << 16;

/// How many chunks may wait to be read.
const QUEUED_CHUNKS: usize = 16;

/// A reader that ends when its source does, or when the observer cancels.
pub struct Pipe<'a> {
    name: &'a str,
    observer: &'a dyn Observer,
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: io::Cursor<Vec<u8>>,
    started: Instant,
    stage: LogWait,
    /// When to end, after a cancellation.
    deadline: Option<Instant>,
}

impl<'a> Pipe<'a> {
    pub fn new(
        source: impl Read + Send + 'static,
        name: &'a str,
        observer: &'a dyn Observer,
    ) -> Self {
        observer.log_wait(name, LogWait::Started);
        Self {
            name,
            observer,
            chunks: read_on_thread(source),
            chunk: io::Cursor::default(),
            started: Instant::now(),
            stage: LogWait::Started,
            deadline: None,
        }
    }

    fn enter(&mut self, stage: LogWait) {
        if self.stage != stage {
            self.stage = stage;
            self.observer.log_wait(self.name, stage);
        }
    }

    /// Waits a moment for the next chunk.
    fn poll(&mut self) -> io::Result<()> {
        if self.deadline.is_none() && self.observer.is_cancelled() {
            // What is already on its way is taken in too.
            self.deadline = Some(Instant::now() + PATIENCE);
        }
        if self
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
        {
            self.enter(LogWait::Ended);
            return Ok(());
        }
        if self.started.elapsed() > LONG_WAIT {
            self.enter(LogWait::Long);
        }
        match self.chunks.recv_timeout(PATIENCE) {
            Ok(Ok(chunk)) if chunk.is_empty() => self.enter(LogWait::Ended),
            Ok(chunk) => self.chunk = io::Cursor::new(chunk?),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(io::Error::other("its reader panicked"));
            }
        }
        Ok(())
    }
}

impl Read for Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let len = self.chunk.read(buffer)?;
            if len > 0 || buffer.is_empty() || self.stage == LogWait::Ended {
                return Ok(len);
            }
            self.poll()?;
        }
    }
}

impl Drop for Pipe<'_> {
    fn drop(&mut self) {
        self.enter(LogWait::Ended);
    }
}

/// The result of each read. A read may block for ever, and so must not be on the thread that notices a cancellation.
fn read_on_thread(mut source: impl Read + Send + 'static) -> Receiver<io::Result<Vec<u8>>> {
    let (sender, chunks) = mpsc::sync_channel(QUEUED_CHUNKS);
    thread::spawn(move || {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            let chunk = match source.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result.map(|len| buffer[..len].to_vec()),
            };
            let is_end = chunk.as_ref().is_ok_and(Vec::is_empty);
            let sent = sender.send(chunk);
            if is_end || sent.is_err() {
                break;
            }
        }
    });
    chunks
}
