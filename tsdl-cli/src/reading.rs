//! Reading with a progress bar, and on several threads.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tsdl_formats::{PATIENCE, each_message, threads};
use tsdl_trace::{Message, Messages, Trace};

use crate::console::Console;
use crate::interrupt;

/// How long work must take to get a progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

/// Runs `work`, with a progress bar if it takes long and standard error is a terminal.
pub fn with_progress<R>(trace: &Trace, console: &Console, work: impl FnOnce() -> R) -> R {
    let Some(size) = trace
        .size()
        .filter(|_| std::io::IsTerminal::is_terminal(&std::io::stderr()))
    else {
        return work();
    };
    let (running, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            if done.recv_timeout(PROGRESS_DELAY) != Err(RecvTimeoutError::Timeout) {
                return;
            }
            let style =
                ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left");
            let bar = ProgressBar::new(size)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            let show = |bar| {
                console
                    .progress
                    .lock()
                    .map(|mut shown| *shown = bar)
                    .is_ok()
            };
            show(Some(bar.clone()));
            while done.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                bar.set_position(trace.bytes_read());
            }
            show(None);
            bar.finish_and_clear();
        });
        let _running = running;
        work()
    })
}

/// Has several threads each `add` the messages of whole streams to a result of its own, in no order.
pub fn in_parallel<T: Default + Send>(
    trace: &Trace,
    console: &Console,
    add: impl Fn(&mut T, &Message) + Sync,
) -> Vec<T> {
    let read = |result: &mut T, messages: Messages| {
        let Ok(()) = each_message::<Infallible>(
            messages,
            console,
            #[inline(always)]
            |message| {
                add(result, message);
                Ok(())
            },
        );
    };
    if trace.size().is_none() {
        interrupt::catch();
        let mut result = T::default();
        read(&mut result, trace.messages());
        return vec![result];
    }
    for error in trace.errors() {
        console.error(error);
    }
    for warning in trace.warnings() {
        console.warning(warning);
    }
    // With the largest streams first, the threads end at about the same time.
    let mut sources = Vec::from_iter(trace.streams());
    sources.sort_by_key(|source| std::cmp::Reverse(source.size()));
    let next_source = AtomicUsize::new(0);
    let work = || {
        let mut result = T::default();
        while let Some(source) = sources.get(next_source.fetch_add(1, Ordering::Relaxed)) {
            read(&mut result, source.messages());
        }
        result
    };
    with_progress(trace, console, || {
        on_threads(threads(trace).min(sources.len()), work)
    })
}

/// Runs `work` on so many threads, of which this is one. If it panics on any, so does this.
fn on_threads<T: Send>(count: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let others: Vec<_> = (1..count).map(|_| scope.spawn(&work)).collect();
        let mut results = vec![work()];
        for other in others {
            results.push(
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic = "a helper fails"]
    fn a_panic_on_another_thread_gives_no_partial_result() {
        let first = thread::current().id();
        on_threads(2, || {
            assert!(thread::current().id() == first, "a helper fails")
        });
    }
}
