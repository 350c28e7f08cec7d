//! Collecting a log from a pipe. Its types are inferred over all of it, so nothing can be shown before its end.

use std::io::{self, IsTerminal, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use tsdl_formats::{Likeness, PATIENCE, SAMPLE_BYTES, likeness};

use crate::console::Console;
use crate::interrupt;

/// How long the program waits for a log before it says what it waits for.
const HINT_DELAY: Duration = Duration::from_secs(2);

/// How many chunks may wait to be collected.
const QUEUED_CHUNKS: usize = 16;

/// All that `reader` gives until it ends or Ctrl-C, or enough to show that it is no log.
pub fn await_log(
    reader: impl Read + Send + 'static,
    name: &str,
    console: &Console,
) -> io::Result<Vec<u8>> {
    let chunks = read_on_thread(reader);
    let mut bytes = Vec::new();
    let started = Instant::now();
    let mut owes_hint = io::stderr().is_terminal();
    let mut deadline = None;
    interrupt::catch();
    while deadline.is_none_or(|deadline| Instant::now() < deadline) {
        if deadline.is_none() && interrupt::is_interrupted() {
            // After Ctrl-C, what is already on its way is taken in too.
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
        if owes_hint && started.elapsed() > HINT_DELAY {
            owes_hint = false;
            console.note(format_args!(
                "{name}: a log is read until it ends, or until Ctrl-C"
            ));
        }
    }
    interrupt::release();
    Ok(bytes)
}

/// The result of each read. A read may block for ever, and so must not be on the thread that notices Ctrl-C.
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
