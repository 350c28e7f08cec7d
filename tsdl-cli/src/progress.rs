//! The progress bar.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tsdl_formats::PATIENCE;
use tsdl_trace::Trace;

use crate::console::Console;

/// How long work must take to get a progress bar.
const DELAY: Duration = Duration::from_millis(500);

const TEMPLATE: &str = "{wide_bar} {bytes} of {total_bytes}, {eta} left";

/// Runs `work`, which reads `trace`, with a progress bar if it takes long and standard error is a terminal.
pub fn with_bar<R>(trace: &Trace, console: &Console, work: impl FnOnce() -> R) -> R {
    let Some(size) = trace.size() else {
        return work();
    };
    if !io::stderr().is_terminal() {
        return work();
    }
    thread::scope(|scope| {
        // Nothing is sent. Dropping the sender tells that the work has ended, even by a panic.
        let (_working, end) = mpsc::channel();
        scope.spawn(move || show_until(&end, trace, size, console));
        work()
    })
}

fn show_until(end: &Receiver<()>, trace: &Trace, size: u64, console: &Console) {
    let goes_on_after = |wait| end.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
    if !goes_on_after(DELAY) {
        return;
    }
    let style =
        ProgressStyle::with_template(TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(size).with_style(style);
    console.set_progress_bar(Some(bar.clone()));
    while goes_on_after(PATIENCE) {
        bar.set_position(trace.bytes_read());
    }
    console.set_progress_bar(None);
    bar.finish_and_clear();
}
