//! Printing a trace on several threads, with the output of one.
//!
//! The first thread cuts the merged events into chunks. It hands each to the others, or formats it itself if they have
//! enough to do. Whoever finishes the chunk whose turn it is writes it, and those that wait behind it.
//!
//! With a `rayon` pool, the first thread cannot take a share of the work, and printing takes about 8% longer.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tsdl_trace::{Bundle, Event, Message, Messages, Moment, Next, Trace};

use super::TextBuffer;
use crate::observer::{Notice, Observer, PATIENCE, Summary, report_unfinished};

/// A chunk ends after so many events, or once so many bytes of input are held for it.
const CHUNK_EVENTS: usize = 1024;
const CHUNK_BYTES: u64 = 1 << 20;

/// The text of a larger event is written while it is made. It can be many times as long as the event.
const LARGE_EVENT_BYTES: u64 = 1 << 18;

/// How many chunks for each thread may be on their way before the first thread waits.
const CHUNKS_AHEAD: usize = 4;

/// A form of output. Several threads may each have one, and format different chunks of the trace.
pub trait Printer {
    /// Whether it shows messages that are no events. If not, losses go to the observer.
    const SHOWS_MESSAGES: bool = false;

    /// Notes that the next event follows one at `previous`, which another printer may have had.
    fn resume(&mut self, _previous: Option<Moment>) {}

    fn event(&mut self, event: &Event, buffer: &mut TextBuffer);

    fn message(&mut self, _message: &Message, _buffer: &mut TextBuffer) {}
}

/// Consecutive events that one thread formats.
struct Chunk {
    /// Its position in the output.
    number: usize,
    /// The time of the event before it.
    previous: Option<Moment>,
    events: Bundle,
}

/// What follows a chunk.
enum Sequel {
    MoreEvents,
    /// Events on an unrelated clock, of which the first has no delta.
    OtherClock,
    /// A message for the printer.
    Message(Message),
    Notice(Notice),
    End,
}

/// Cuts the messages of a trace into chunks.
struct Cutter<'t> {
    trace: &'t Trace,
    messages: Messages,
    shows_messages: bool,
    next_number: usize,
    /// The time of the latest event.
    latest: Option<Moment>,
}

impl Cutter<'_> {
    fn next_chunk(&mut self, observer: &dyn Observer) -> (Chunk, Sequel) {
        let mut chunk = Chunk {
            number: self.next_number,
            previous: self.latest,
            events: Bundle::default(),
        };
        self.next_number += 1;
        let sequel = self.fill(&mut chunk.events, observer);
        if matches!(sequel, Sequel::OtherClock) {
            self.latest = None;
        }
        (chunk, sequel)
    }

    fn fill(&mut self, events: &mut Bundle, observer: &dyn Observer) -> Sequel {
        let start = self.trace.bytes_read();
        while !observer.is_cancelled() {
            if events.len() == CHUNK_EVENTS || self.trace.bytes_read() - start >= CHUNK_BYTES {
                return Sequel::MoreEvents;
            }
            // What has come is printed before any waiting for more.
            let timeout = if events.is_empty() {
                PATIENCE
            } else {
                Duration::ZERO
            };
            match self.messages.next_timeout(timeout) {
                Next::Item(Ok(Message::Event(event))) => self.take_ready_events(event, events),
                Next::Item(Ok(Message::OtherClock)) => return Sequel::OtherClock,
                Next::Item(Ok(Message::Warning(warning))) => {
                    return Sequel::Notice(Notice::Warning(warning));
                }
                Next::Item(Ok(message)) if self.shows_messages => return Sequel::Message(message),
                Next::Item(Ok(Message::Loss(loss))) => return Sequel::Notice(Notice::Loss(loss)),
                Next::Item(Ok(_)) => {}
                Next::Item(Err(error)) => return Sequel::Notice(Notice::Damage(error)),
                Next::TimedOut => return Sequel::MoreEvents,
                Next::End => break,
            }
        }
        Sequel::End
    }

    /// Takes `event`, and those that are ready after it, until the chunk is full.
    #[inline]
    fn take_ready_events(&mut self, mut event: Event, events: &mut Bundle) {
        loop {
            events.push(&event);
            let next = if events.len() < CHUNK_EVENTS {
                self.messages.ready_event()
            } else {
                None
            };
            let Some(next) = next else {
                break;
            };
            // Only the latest time counts, so the others are not worked out.
            if next.time().is_none() {
                self.latest = event.moment().or(self.latest);
            }
            event = next;
        }
        self.latest = event.moment().or(self.latest);
    }
}

/// The text of the chunks, on its way to the output in their order.
struct Outbox<'w> {
    out: &'w mut (dyn Write + Send),
    /// The number of the chunk whose turn it is.
    turn: usize,
    waiting: BTreeMap<usize, TextBuffer>,
    spare_buffers: Vec<TextBuffer>,
    failure: Option<io::Error>,
    /// Whether a thread has panicked, so that the turn of its chunk will never pass.
    is_abandoned: bool,
}

impl Outbox<'_> {
    fn write(&mut self, text: &[u8]) {
        if self.failure.is_none() {
            self.failure = self.out.write_all(text).err();
        }
    }
}

struct Output<'w> {
    outbox: Mutex<Outbox<'w>>,
    turn_passed: Condvar,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'w> Output<'w> {
    fn new(out: &'w mut (dyn Write + Send)) -> Self {
        let outbox = Outbox {
            out,
            turn: 0,
            waiting: BTreeMap::new(),
            spare_buffers: Vec::new(),
            failure: None,
            is_abandoned: false,
        };
        Self {
            outbox: Mutex::new(outbox),
            turn_passed: Condvar::new(),
        }
    }

    /// Formats a chunk and the message after it, and writes all that is due.
    fn print(&self, printer: &mut impl Printer, chunk: Chunk, message: Option<&Message>) {
        let mut buffer = lock(&self.outbox).spare_buffers.pop().unwrap_or_default();
        printer.resume(chunk.previous);
        for event in chunk.events.into_events() {
            if event.size() > LARGE_EVENT_BYTES {
                self.print_large(printer, &event, chunk.number, &mut buffer);
            } else {
                printer.event(&event, &mut buffer);
            }
        }
        if let Some(message) = message {
            printer.message(message, &mut buffer);
        }

        let outbox = &mut *lock(&self.outbox);
        outbox.waiting.insert(chunk.number, buffer);
        while let Some(mut buffer) = outbox.waiting.remove(&outbox.turn) {
            outbox.write(buffer.as_bytes());
            buffer.clear();
            outbox.spare_buffers.push(buffer);
            outbox.turn += 1;
        }
        self.turn_passed.notify_all();
    }

    /// Formats an event of the chunk with this `number` in its turn, while another thread writes the text.
    #[cold]
    fn print_large(
        &self,
        printer: &mut impl Printer,
        event: &Event,
        number: usize,
        buffer: &mut TextBuffer,
    ) {
        // After a failure nothing is written, and the first thread reports it.
        if self.await_written(number).is_err() {
            return;
        }
        let (drain, texts) = mpsc::sync_channel::<Vec<u8>>(1);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for text in texts {
                    lock(&self.outbox).write(&text);
                }
            });
            // This buffer, and so the drain, is dropped if formatting panics. The other thread then ends.
            let mut draining = std::mem::take(buffer);
            draining.drain = Some(drain);
            printer.event(event, &mut draining);
            draining.drain = None;
            *buffer = draining;
        });
    }

    /// Waits until `count` chunks have been written.
    fn await_written(&self, count: usize) -> io::Result<()> {
        let must_wait = |outbox: &mut Outbox| outbox.turn < count && !outbox.is_abandoned;
        let outbox = self
            .turn_passed
            .wait_while(lock(&self.outbox), must_wait)
            .unwrap_or_else(PoisonError::into_inner);
        match &outbox.failure {
            Some(error) => Err(io::Error::new(error.kind(), error.to_string())),
            None if outbox.is_abandoned => Err(io::Error::other("a thread has panicked")),
            None => Ok(()),
        }
    }
}

/// Tells the first thread not to wait for this one, if that panics.
struct PanicGuard<'o, 'w>(&'o Output<'w>);

impl Drop for PanicGuard<'_, '_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(&self.0.outbox).is_abandoned = true;
            self.0.turn_passed.notify_all();
        }
    }
}

/// Prints `trace` to `out`, with a printer from `new_printer` on each of `threads` threads.
pub fn print<P: Printer>(
    trace: &Trace,
    threads: usize,
    out: &mut (dyn Write + Send),
    observer: &dyn Observer,
    new_printer: impl Fn() -> P + Sync,
) -> io::Result<Summary> {
    let output = Output::new(out);
    let (sender, queue) = mpsc::sync_channel(2 * (threads - 1));
    let queue = Mutex::new(queue);
    let cutter = Cutter {
        trace,
        messages: trace.messages(),
        shows_messages: P::SHOWS_MESSAGES,
        next_number: 0,
        latest: None,
    };
    let summary = std::thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|| help(&queue, &output, new_printer()));
        }
        lead(
            cutter,
            sender,
            &output,
            new_printer(),
            CHUNKS_AHEAD * threads,
            observer,
        )
    })?;
    lock(&output.outbox).out.flush()?;
    report_unfinished(trace, observer);
    Ok(summary)
}

/// The work of the first thread. The others end when it drops the `sender`.
fn lead(
    mut cutter: Cutter,
    sender: SyncSender<Chunk>,
    output: &Output,
    mut printer: impl Printer,
    most_chunks_ahead: usize,
    observer: &dyn Observer,
) -> io::Result<Summary> {
    let mut summary = Summary::default();
    loop {
        output.await_written(cutter.next_number.saturating_sub(most_chunks_ahead))?;
        let (chunk, sequel) = cutter.next_chunk(observer);
        summary.has_events |= !chunk.events.is_empty();
        match sequel {
            Sequel::MoreEvents | Sequel::OtherClock => {
                if let Err(TrySendError::Full(chunk) | TrySendError::Disconnected(chunk)) =
                    sender.try_send(chunk)
                {
                    output.print(&mut printer, chunk, None);
                }
            }
            Sequel::Message(message) => output.print(&mut printer, chunk, Some(&message)),
            Sequel::Notice(notice) => {
                // On a terminal, the notice then stands after the events before it.
                output.print(&mut printer, chunk, None);
                output.await_written(cutter.next_number)?;
                observer.notice(notice);
            }
            Sequel::End => {
                output.print(&mut printer, chunk, None);
                output.await_written(cutter.next_number)?;
                return Ok(summary);
            }
        }
    }
}

/// The work of each other thread.
fn help(queue: &Mutex<Receiver<Chunk>>, output: &Output, mut printer: impl Printer) {
    let _guard = PanicGuard(output);
    loop {
        // The lock ends with this statement, so that the chunk is formatted without it.
        let Ok(chunk) = lock(queue).recv() else {
            return;
        };
        output.print(&mut printer, chunk, None);
    }
}

#[cfg(test)]
mod tests {
    use std::thread::{self, ThreadId};

    use tsdl_trace::Input;

    use super::*;

    /// Prints nothing, and panics on any thread but the first.
    struct Faulty(ThreadId);

    impl Printer for Faulty {
        fn event(&mut self, _: &Event, _: &mut TextBuffer) {
            assert_eq!(thread::current().id(), self.0);
        }
    }

    #[test]
    #[should_panic = "a scoped thread panicked"]
    fn a_panic_on_another_thread_ends_the_printing() {
        let metadata = b"trace { byte_order = le; }; event { name = e; fields := struct { integer { size = 8; } x; }; };";
        let streams = vec![("stream".into(), vec![1; 100 * CHUNK_EVENTS])];
        let trace = Trace::options()
            .open_all([Input::Memory("trace".into(), metadata.into(), streams)])
            .unwrap();
        let first = thread::current().id();
        _ = print(&trace, 2, &mut io::sink(), &|_| {}, || Faulty(first));
    }
}
