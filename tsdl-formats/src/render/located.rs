//! Printing events with their symbols. What an address means depends on the events before it, so one thread does that.

use std::io::{self, Write};
use std::time::Duration;

use tsdl_analysis::symbols::{self, Location, Symbols};
use tsdl_trace::{Event, Loss, Message, Next, Trace};

use super::{Printer, TextBuffer};
use crate::observer::{Notice, Observer, PATIENCE, Summary, report_unfinished};

/// How much text is gathered before it is written.
const CHUNK_BYTES: usize = 1 << 16;

/// A form of output that can show where an event happened.
pub trait LocatingPrinter: Printer {
    /// Appends an event that has an address. Its `location` is empty if nothing is known to lie there.
    fn located_event(&mut self, event: &Event, location: &Location, buffer: &mut TextBuffer);
}

/// The name and the text of each member of babeltrace2's `debug_info`.
pub fn members(location: &Location) -> [(&'static str, &str); 3] {
    [
        ("bin", location.bin()),
        ("func", location.func()),
        ("src", location.src()),
    ]
}

/// Prints `trace` to `out`, with the `symbols` of each event that has an address.
pub fn print(
    trace: &Trace,
    mut symbols: Symbols,
    mut printer: impl LocatingPrinter,
    out: &mut (dyn Write + Send),
    observer: &dyn Observer,
) -> io::Result<Summary> {
    let mut messages = trace.all_messages(symbols::reach);
    let mut buffer = TextBuffer::default();
    let mut summary = Summary::default();
    let unknown = Location::default();
    while !observer.is_cancelled() {
        // What has come is printed before any waiting for more.
        let timeout = if buffer.len() == 0 {
            PATIENCE
        } else {
            Duration::ZERO
        };
        let mut notices = Vec::new();
        let mut is_idle = false;
        match messages.next_timeout(timeout) {
            Next::Item(Ok(Message::Event(event))) => {
                symbols.observe(&event);
                if !trace.selects(&event) {
                    continue;
                }
                summary.has_events = true;
                if symbols.has_address(&event) {
                    let location = symbols.locate_event(&event).unwrap_or(&unknown);
                    printer.located_event(&event, location, &mut buffer);
                } else {
                    printer.event(&event, &mut buffer);
                }
            }
            Next::Item(Ok(Message::OtherClock)) => printer.resume(None),
            Next::Item(Ok(Message::Warning(warning))) => notices.push(Notice::Warning(warning)),
            Next::Item(Ok(Message::Loss(loss))) if is_in_range(&loss, trace) => {
                notices.push(Notice::Loss(loss))
            }
            Next::Item(Ok(_)) => {}
            Next::Item(Err(error)) => notices.push(Notice::Damage(error)),
            Next::TimedOut => is_idle = true,
            Next::End => break,
        }
        notices.extend(symbols.take_warnings().into_iter().map(Notice::Suspicion));
        // On a terminal, a notice then stands after the events before it.
        if is_idle || !notices.is_empty() || buffer.len() >= CHUNK_BYTES {
            out.write_all(buffer.as_bytes())?;
            buffer.clear();
        }
        for notice in notices {
            observer.notice(notice);
        }
    }
    out.write_all(buffer.as_bytes())?;
    out.flush()?;
    report_unfinished(trace, observer);
    Ok(summary)
}

fn is_in_range(loss: &Loss, trace: &Trace) -> bool {
    loss.range
        .is_none_or(|[_, last]| Some(last.time) >= trace.selected_from())
}
