//! Printing a trace on several threads, with the output of one.
//!
//! The first thread cuts the merged events into stretches. It hands each to the others, or formats it itself if they
//! have enough to do. Whoever finishes the stretch whose turn it is writes it, and those that wait behind it.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::mpsc::{self, TrySendError};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tsdl_trace::{Bundle, Error, Message, Messages, Moment, Next, Trace};

use super::{Printer, Sheet};
use crate::console::Console;
use crate::interrupt;
use crate::reading::{self, PATIENCE};

/// A stretch ends after so many events, or once so many bytes of input are held for it.
const STRETCH_EVENTS: usize = 1024;
const STRETCH_BYTES: u64 = 1 << 20;

struct Stretch {
    ticket: usize,
    /// The time of the event before it.
    previous: Option<Moment>,
    events: Bundle,
}

/// Why a stretch ends.
enum End {
    Full,
    Notice(Result<Message, Error>),
    /// The next event has no delta.
    OtherClock,
    Over,
}

/// Takes events into a bundle, and keeps the time of the last one in `previous`.
fn take(
    trace: &Trace,
    messages: &mut Messages,
    previous: &mut Option<Moment>,
    shows_messages: bool,
) -> (Bundle, End) {
    let (mut events, start) = (Bundle::default(), trace.bytes_read());
    let end = loop {
        if interrupt::is_interrupted() {
            break End::Over;
        }
        if events.len() == STRETCH_EVENTS || trace.bytes_read() - start >= STRETCH_BYTES {
            break End::Full;
        }
        // What has come is printed before any waiting for more.
        match messages.next_timeout(if events.is_empty() {
            PATIENCE
        } else {
            Duration::ZERO
        }) {
            Next::Item(Ok(Message::Event(mut event))) => loop {
                events.push(&event);
                if let Some(moment) = event.moment() {
                    *previous = Some(moment);
                }
                let Some(next) = (events.len() < STRETCH_EVENTS)
                    .then(|| messages.ready_event())
                    .flatten()
                else {
                    break;
                };
                event = next;
            },
            Next::Item(Ok(Message::OtherClock)) => break End::OtherClock,
            Next::Item(notice @ (Ok(Message::Warning(_) | Message::Loss(_)) | Err(_))) => {
                break End::Notice(notice);
            }
            Next::Item(message) if shows_messages => break End::Notice(message),
            Next::Item(_) => {}
            Next::TimedOut => break End::Full,
            Next::End => break End::Over,
        }
    };
    (events, end)
}

#[derive(Default)]
struct Outbox {
    /// The ticket whose turn it is.
    turn: usize,
    waiting: BTreeMap<usize, Sheet>,
    spare: Vec<Sheet>,
    failure: Option<io::Error>,
    /// Whether a thread has panicked, so that the turn of its stretch will never pass.
    is_abandoned: bool,
}

#[derive(Default)]
struct Output {
    outbox: Mutex<Outbox>,
    turn_passed: Condvar,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tells the first thread not to wait for this one, if that panics.
struct PanicGuard<'o>(&'o Output);

impl Drop for PanicGuard<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(&self.0.outbox).is_abandoned = true;
            self.0.turn_passed.notify_one();
        }
    }
}

impl Output {
    /// Formats a stretch and the message after it, and writes all that is due.
    fn print(&self, printer: &mut impl Printer, stretch: Stretch, message: Option<&Message>) {
        let mut sheet = lock(&self.outbox).spare.pop().unwrap_or_default();
        printer.resume(stretch.previous);
        stretch
            .events
            .into_events()
            .for_each(|event| printer.event(&event, &mut sheet));
        message
            .into_iter()
            .for_each(|message| printer.message(message, &mut sheet));

        let outbox = &mut *lock(&self.outbox);
        outbox.waiting.insert(stretch.ticket, sheet);
        while let Some(mut sheet) = outbox.waiting.remove(&outbox.turn) {
            outbox.failure = outbox
                .failure
                .take()
                .or_else(|| io::stdout().write_all(sheet.as_bytes()).err());
            sheet.clear();
            outbox.spare.push(sheet);
            outbox.turn += 1;
        }
        self.turn_passed.notify_one();
    }

    /// Waits until so many stretches have been written.
    fn await_turn(&self, turn: usize) -> io::Result<()> {
        let outbox = self.turn_passed.wait_while(lock(&self.outbox), |outbox| {
            outbox.turn < turn && !outbox.is_abandoned
        });
        let outbox = outbox.unwrap_or_else(PoisonError::into_inner);
        match &outbox.failure {
            Some(error) => Err(io::Error::new(error.kind(), error.to_string())),
            None if outbox.is_abandoned => Err(io::Error::other("a thread has panicked")),
            None => Ok(()),
        }
    }
}

/// Prints `trace` to standard output, with a printer from `make` on each of `threads` threads.
///
/// Says whether an event had a time.
pub fn print<P: Printer>(
    trace: &Trace,
    threads: usize,
    console: &Console,
    make: impl Fn() -> P + Sync,
) -> io::Result<bool> {
    let (output, (sender, queue)) = (Output::default(), mpsc::sync_channel(2 * (threads - 1)));
    let queue = Mutex::new(queue);
    std::thread::scope(|scope| {
        // The others end when this is dropped.
        let sender = sender;
        for _ in 1..threads {
            scope.spawn(|| {
                let _guard = PanicGuard(&output);
                let mut printer = make();
                std::iter::from_fn(|| lock(&queue).recv().ok())
                    .for_each(|stretch| output.print(&mut printer, stretch, None));
            });
        }
        let (mut printer, mut messages, mut previous) = (make(), trace.messages(), None);
        let mut has_times = false;
        for ticket in 0usize.. {
            output.await_turn(ticket.saturating_sub(4 * threads))?;
            let before = previous;
            let (events, end) = take(trace, &mut messages, &mut previous, P::SHOWS_MESSAGES);
            let stretch = Stretch {
                ticket,
                previous: before,
                events,
            };
            has_times |= previous.is_some();
            if matches!(end, End::OtherClock) {
                previous = None;
            }
            match end {
                End::Full | End::OtherClock => {
                    if let Err(TrySendError::Full(stretch) | TrySendError::Disconnected(stretch)) =
                        sender.try_send(stretch)
                    {
                        output.print(&mut printer, stretch, None);
                    }
                }
                End::Notice(Ok(message))
                    if P::SHOWS_MESSAGES && !matches!(message, Message::Warning(_)) =>
                {
                    output.print(&mut printer, stretch, Some(&message));
                }
                End::Notice(notice) => {
                    output.print(&mut printer, stretch, None);
                    output.await_turn(ticket + 1)?;
                    reading::announce(&notice, console);
                }
                End::Over => {
                    output.print(&mut printer, stretch, None);
                    output.await_turn(ticket + 1)?;
                    break;
                }
            }
        }
        Ok(has_times)
    })
}

#[cfg(test)]
mod tests {
    use std::thread::{self, ThreadId};

    use tsdl_trace::{Event, Input};

    use super::*;

    /// Prints nothing, and panics on any thread but the first.
    struct Faulty(ThreadId);

    impl Printer for Faulty {
        fn event(&mut self, _: &Event, _: &mut Sheet) {
            assert_eq!(thread::current().id(), self.0);
        }
    }

    #[test]
    #[should_panic = "a scoped thread panicked"]
    fn a_panic_on_another_thread_ends_the_printing() {
        let metadata =
            b"trace { byte_order = le; }; event { name = e; fields := struct { integer { size = 8; } x; }; };";
        let input = Input::Memory(
            "trace".into(),
            metadata.into(),
            vec![("stream".into(), vec![1; 100 * STRETCH_EVENTS])],
        );
        let trace = Trace::options().open_all([input]).unwrap();
        let first = thread::current().id();
        _ = print(&trace, 2, &Console::default(), || Faulty(first));
    }
}
