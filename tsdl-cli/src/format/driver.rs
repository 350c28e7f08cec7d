//! Printing a trace on several threads, with the output of one.
//!
//! Each thread takes a stretch of messages from the merge, formats it while the next thread takes another, and writes
//! it when its turn comes.

use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tsdl_trace::{Error, Event, Message, Messages, Moment, Next, Trace};

use super::{Printer, Sheet};
use crate::console::Console;
use crate::reading::{self, PATIENCE};

/// A stretch ends after so many events, or once so many bytes of input are held for it.
const STRETCH_EVENTS: usize = 2048;
const STRETCH_BYTES: u64 = 1 << 20;

struct Supply<'t> {
    trace: &'t Trace,
    /// `None` once it is over.
    messages: Option<Messages>,
    tickets: u64,
    previous: Option<Moment>,
}

#[derive(Default)]
struct Stretch {
    ticket: u64,
    previous: Option<Moment>,
    events: Vec<Event>,
    /// What ended it, if that was a message to show.
    notice: Option<Result<Message, Error>>,
}

impl Supply<'_> {
    /// Fills `stretch`, and says whether there was anything left to.
    fn take(&mut self, stretch: &mut Stretch, shows_messages: bool) -> bool {
        let (Some(messages), start) = (&mut self.messages, self.trace.bytes_read()) else { return false };
        let mut is_over = reading::is_interrupted();
        while !is_over
            && stretch.events.len() < STRETCH_EVENTS
            && stretch.notice.is_none()
            && self.trace.bytes_read() - start < STRETCH_BYTES
        {
            // What has come is printed before any waiting for more.
            match messages.next_timeout(if stretch.events.is_empty() { PATIENCE } else { Duration::ZERO }) {
                Next::Item(Ok(Message::Event(event))) => stretch.events.push(event),
                Next::Item(notice @ (Ok(Message::Warning(_) | Message::Loss(_)) | Err(_))) => {
                    stretch.notice = Some(notice)
                }
                Next::Item(Ok(message)) if shows_messages => stretch.notice = Some(Ok(message)),
                Next::Item(Ok(_)) => is_over = reading::is_interrupted(),
                Next::TimedOut => break,
                Next::End => is_over = true,
            }
        }
        if is_over {
            self.messages = None;
        }
        (stretch.ticket, stretch.previous) = (self.tickets, self.previous);
        (self.tickets, self.previous) =
            (self.tickets + 1, stretch.events.iter().rev().find_map(Event::moment).or(self.previous));
        true
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints `trace` to standard output, with a printer from `make` on each of `threads` threads.
pub fn print<P: Printer>(
    trace: &Trace,
    threads: usize,
    console: &Console,
    make: impl Fn() -> P + Sync,
) -> io::Result<()> {
    let supply = Mutex::new(Supply { trace, messages: Some(trace.messages()), tickets: 0, previous: None });
    // The ticket whose turn it is, and how writing has gone.
    let (turn, turn_passed) = (Mutex::new((0, Ok(()))), Condvar::new());
    let work = || {
        let (mut printer, mut stretch, mut sheet) = (make(), Stretch::default(), Sheet::default());
        while lock(&supply).take(&mut stretch, P::SHOWS_MESSAGES) {
            printer.resume(stretch.previous);
            stretch.events.iter().for_each(|event| printer.event(event, &mut sheet));
            stretch.events.clear();
            let mut notice = stretch.notice.take();
            if let Some(Ok(message)) =
                notice.take_if(|notice| P::SHOWS_MESSAGES && !matches!(notice, Ok(Message::Warning(_)) | Err(_)))
            {
                printer.message(&message, &mut sheet);
            }
            let mut turn = turn_passed
                .wait_while(lock(&turn), |(ticket, _)| *ticket != stretch.ticket)
                .unwrap_or_else(PoisonError::into_inner);
            if turn.1.is_ok() {
                turn.1 = io::stdout().write_all(sheet.as_bytes());
                notice.iter().for_each(|notice| reading::announce(notice, console));
            }
            turn.0 += 1;
            let has_failed = turn.1.is_err();
            drop(turn);
            turn_passed.notify_all();
            if has_failed {
                lock(&supply).messages = None;
            }
            sheet.clear();
        }
    };
    std::thread::scope(|scope| {
        (1..threads).for_each(|_| _ = scope.spawn(work));
        work();
    });
    turn.into_inner().unwrap_or_else(PoisonError::into_inner).1
}
