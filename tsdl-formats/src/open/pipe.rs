//! Collecting a log from a pipe. Its types are inferred over all of it, so nothing can be shown before its end.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::import::SAMPLE_BYTES;
use crate::observer::{LogWait, Observer, PATIENCE};
use crate::recognise::{Likeness, likeness};

/// How long a log may take before the wait counts as long.
const LONG_WAIT: Duration = Duration::from_secs(2);

/// How many chunks may wait to be collected.
const QUEUED_CHUNKS: usize = 16;

/// All that `reader` gives until it ends or `observer` cancels, or enough to show that it is no log.
pub fn await_log(
    reader: impl Read + Send + 'static,
    name: &str,
    observer: &dyn Observer,
) -> io::Result<Vec<u8>> {
    observer.log_wait(name, LogWait::Started);
    let bytes = collect(&read_on_thread(reader), name, observer);
    observer.log_wait(name, LogWait::Ended);
    bytes
}

fn collect(
    chunks: &Receiver<io::Result<Vec<u8>>>,
    name: &str,
    observer: &dyn Observer,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let started = Instant::now();
    let mut is_long = false;
    let mut deadline = None;
    while deadline.is_none_or(|deadline| Instant::now() < deadline) {
        if deadline.is_none() && observer.is_cancelled() {
            // What is already on its way is taken in too.
            deadline = Some(Instant::now() + PATIENCE);
        }
        let was_sampled = bytes.len() >= SAMPLE_BYTES;
        match chunks.recv_timeout(PATIENCE) {
            Ok(Ok(chunk)) if chunk.is_empty() => break,
            Ok(Ok(chunk)) => bytes.extend(chunk),
            Ok(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(Err(error)) => return Err(error),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(io::Error::other("its reader panicked"));
            }
        }
        if !was_sampled
            && let Some(sample) = bytes.get(..SAMPLE_BYTES)
            && likeness(sample) == Likeness::None
        {
            break;
        }
        if !is_long && started.elapsed() > LONG_WAIT {
            is_long = true;
            observer.log_wait(name, LogWait::Long);
        }
    }
    Ok(bytes)
}

/// The result of each read. A read may block for ever, and so must not be on the thread that notices a cancellation.
fn read_on_thread(mut reader: impl Read + Send + 'static) -> Receiver<io::Result<Vec<u8>>> {
    let (sender, chunks) = mpsc::sync_channel(QUEUED_CHUNKS);
    thread::spawn(move || {
        let mut buffer = vec![0; SAMPLE_BYTES];
        loop {
            let chunk = reader.read(&mut buffer).map(|len| buffer[..len].to_vec());
            let Ok(()) = sender.send(chunk) else {
                break;
            };
        }
    });
    chunks
}
