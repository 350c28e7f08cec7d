//! What every command does while it reads: progress, threads, and saying what is lost or suspicious.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tsdl_trace::{Error, Loss, Lost, Message, Messages, Next, Trace};

use crate::console::{Console, counted};
use crate::interrupt;
use crate::times::as_seconds;

/// How soon a reader that waits notices Ctrl-C.
pub const PATIENCE: Duration = Duration::from_millis(100);

/// How long work must take to get a progress bar.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);

/// Beyond so many threads besides the first, the merge cannot keep up.
const MAX_HELPERS: u64 = 7;

/// How much input is worth another thread.
const BYTES_PER_THREAD: u64 = 1 << 20;

/// The number of threads that reading `trace` can keep busy.
pub fn threads(trace: &Trace) -> usize {
    threads_for(trace.size().unwrap_or(u64::MAX))
}

/// The number of threads that so many bytes of input can keep busy.
pub fn threads_for(bytes: u64) -> usize {
    match (bytes / BYTES_PER_THREAD).min(MAX_HELPERS) {
        0 => 1,
        useful => thread::available_parallelism()
            .map_or(1, NonZero::get)
            .min(useful as usize + 1),
    }
}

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

/// Passes each message to `handle`, until the end or Ctrl-C. Errors and warnings go to the console.
#[inline]
pub fn each_message(
    mut messages: Messages,
    console: &Console,
    mut handle: impl FnMut(&Message) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    while !interrupt::is_interrupted() {
        while let Some(event) = messages.ready_event() {
            handle(&Message::Event(event))?;
        }
        match messages.next_timeout(PATIENCE) {
            Next::Item(Ok(Message::Warning(warning))) => console.warning(warning),
            Next::Item(Ok(message)) => handle(&message)?,
            Next::Item(Err(error)) => console.damage(&error),
            Next::TimedOut => {}
            Next::End => break,
        }
    }
    Ok(())
}

/// Has several threads each read whole streams, in no order, and gives what each made of them.
pub fn in_parallel<T: Default + Send>(
    trace: &Trace,
    console: &Console,
    read: impl Fn(&mut T, Messages) + Sync,
) -> Vec<T> {
    let run = |messages: &mut dyn Iterator<Item = Messages>| {
        let mut result = T::default();
        messages.for_each(|messages| read(&mut result, messages));
        result
    };
    if trace.size().is_none() {
        interrupt::catch();
        return vec![run(&mut std::iter::once(trace.messages()))];
    }
    trace.errors().for_each(|error| console.error(error));
    trace
        .warnings()
        .iter()
        .for_each(|warning| console.warning(warning));
    let (mut sources, next): (Vec<_>, _) = (trace.streams().iter().collect(), AtomicUsize::new(0));
    sources.sort_by_key(|source| std::cmp::Reverse(source.size()));
    let work = || {
        run(&mut std::iter::from_fn(|| {
            sources
                .get(next.fetch_add(1, Ordering::Relaxed))
                .map(|source| source.messages())
        }))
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

/// Says what a message that is no event has to say on standard error, if anything.
pub fn announce(notice: &Result<Message, Error>, console: &Console) {
    match notice {
        Ok(Message::Warning(warning)) => console.warning(warning),
        Ok(Message::Loss(loss)) => console.warning(describe_loss(loss)),
        Ok(_) => {}
        Err(error) => console.damage(error),
    }
}

pub fn describe_loss(loss: &Loss) -> String {
    let noun = if loss.kind == Lost::Events {
        "event"
    } else {
        "packet"
    };
    let what = loss.count.map_or_else(
        || format!("may have discarded {noun}s"),
        |count| format!("discarded {}", counted(count, noun)),
    );
    let when = loss.range.map(|[from, to]| {
        format!(
            " between {} s and {} s",
            as_seconds(from.time),
            as_seconds(to.time)
        )
    });
    format!(
        "{}: the tracer {what}{}",
        loss.stream.name(),
        when.unwrap_or_default()
    )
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
