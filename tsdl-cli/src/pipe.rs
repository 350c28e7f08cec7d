//! Collecting a log from a pipe. Its types are inferred over all of it, so nothing can be shown before its end.

use std::io::{self, IsTerminal, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use tsdl_formats::{Likeness, PATIENCE, SAMPLE_BYTES, likeness};

use crate::console::Console;
use crate::interrupt;

/// How long it waits before it says what for.
const HINT_DELAY: Duration = Duration::from_secs(2);

/// All that `reader` gives until it ends or Ctrl-C, or enough to show that it is no log.
pub fn await_log(
    mut reader: impl Read + Send + 'static,
    name: &str,
    console: &Console,
) -> io::Result<Vec<u8>> {
    let (sender, chunks) = mpsc::sync_channel(16);
    thread::spawn(move || {
        let mut buffer = vec![0; SAMPLE_BYTES];
        while sender
            .send(reader.read(&mut buffer).map(|len| buffer[..len].to_vec()))
            .is_ok()
        {}
    });
    let (mut bytes, mut hint_time, mut end) = (Vec::new(), Some(Instant::now() + HINT_DELAY), None);
    interrupt::catch();
    while end.is_none_or(|end| Instant::now() < end) {
        // After Ctrl-C, what is already on its way is taken in too.
        end = end.or_else(|| interrupt::is_interrupted().then(|| Instant::now() + PATIENCE));
        let is_sampled = bytes.len() >= SAMPLE_BYTES;
        match chunks.recv_timeout(PATIENCE) {
            Ok(Ok(chunk)) if !chunk.is_empty() => bytes.extend(chunk),
            Ok(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(Err(error)) => return Err(error),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(io::Error::other("its reader panicked"));
            }
            Ok(Ok(_)) => break,
        }
        if !is_sampled
            && bytes
                .get(..SAMPLE_BYTES)
                .is_some_and(|sample| likeness(sample) == Likeness::None)
        {
            break;
        }
        if hint_time.take_if(|time| *time < Instant::now()).is_some() && io::stderr().is_terminal()
        {
            console.note(format_args!(
                "{name}: a log is read until it ends, or until Ctrl-C"
            ));
        }
    }
    interrupt::release();
    Ok(bytes)
}
