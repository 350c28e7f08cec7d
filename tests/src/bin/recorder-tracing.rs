//! `recorder-tracing FOLDER [--count N] [--fork]`: records numbered spans through `tracing`.
//!
//! Each span gets its `job` late, and then the number is printed. The jobs vary in their fields, so that classes keep
//! appearing. With `--fork`, a child records as many jobs after the parent's, at the same time and with other classes.

use std::error::Error;
use std::io::Write;
use std::ops::Range;

use tracing::field::Empty;
use tracing_subscriber::prelude::*;

fn record(jobs: Range<u64>) -> Result<(), Box<dyn Error>> {
    let mut out = std::io::stdout().lock();
    for job in jobs {
        let bit = |index: u32| (job >> index & 1 == 1).then_some(index);
        let span = tracing::info_span!(
            "work",
            job = Empty,
            a = bit(0),
            b = bit(1),
            c = bit(2),
            d = bit(3),
            e = bit(4),
            f = bit(5),
            g = bit(6),
            h = bit(7),
        );
        span.record("job", job);
        writeln!(out, "{job}")?;
    }
    Ok(())
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn record_in_two_processes(count: u64) -> Result<(), Box<dyn Error>> {
    record(0..1)?;
    // SAFETY: this process has only one thread.
    if unsafe { libc::fork() } == 0 {
        return record(count..2 * count);
    }
    record(1..count)?;
    // SAFETY: `wait` accepts a null pointer for the status.
    unsafe { libc::wait(std::ptr::null_mut()) };
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let folder = arguments.first().ok_or("no folder")?;
    let count = arguments.get(2).map_or(Ok(u64::MAX), |text| text.parse())?;
    let layer = tsdl_tracing::layer(folder)?;
    tracing_subscriber::registry().with(layer).init();
    #[cfg(unix)]
    if arguments.iter().any(|argument| argument == "--fork") {
        return record_in_two_processes(count);
    }
    record(0..count)
}
