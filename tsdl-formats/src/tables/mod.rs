//! A trace as rows: a table for each event name, one of losses and one of spans. A [`TableFormat`] holds the cells.

pub mod cell;
mod events;
pub mod format;
pub mod layout;
mod losses;
mod names;
mod spans;
mod threads;

use anyhow::bail;
use tsdl_analysis::SpanOptions;
use tsdl_analysis::spans::{Change, Spans, can_have_spans};
use tsdl_trace::{Error, Event, Message, Messages, Trace};

use self::events::{EventTables, Grouping};
use self::format::{Subject, TableFormat};
use self::names::Names;
use crate::observer::{Notice, Observer, Summary, report_unfinished};

/// How much one table may hold in memory, and how much all may.
const MAX_TABLE_BYTES: usize = 4 << 20;
const MAX_TOTAL_BYTES: usize = 24 << 20;

/// The memory is looked at after so many events, or so many bytes of input.
const CHECK_EVENTS: usize = 1 << 10;
const CHECK_BYTES: u64 = 4 << 20;

/// A look at the memory visits every table, so with many tables it waits for so many events for each.
const CHECK_EVENTS_PER_TABLE: usize = 16;

/// What stands for the time of an event that has none, while it is paired. No clock reaches it.
const NO_TIME: i128 = i128::MIN / 2;

/// Which tables to make of a trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Choice {
    /// A table for each event name, that of losses, and that of the spans that the default options find.
    All,
    /// One table of the events whose name this pattern matches, such as `sched_*`. It has the columns of all their
    /// classes.
    Events(String),
    /// The table of losses.
    Losses,
    /// The table of the spans that these options find.
    Spans(SpanOptions),
}

/// Sorts the messages of a trace into tables.
pub struct Tables<'t, F: TableFormat> {
    trace: &'t Trace,
    pub format: F,
    pub summary: Summary,
    names: Names<F>,
    events: Option<EventTables<'t, F>>,
    losses: Option<F::Table>,
    spans: Option<F::Table>,
    /// It finds the spans. It is shown the events that are not selected too, and also tells their threads.
    pairing: Option<Spans<'t>>,
    events_until_check: usize,
    bytes_read_at_check: u64,
}

impl<'t, F: TableFormat> Tables<'t, F> {
    pub fn new(trace: &'t Trace, mut format: F, choice: &Choice) -> anyhow::Result<Self> {
        let events = match choice {
            Choice::All => {
                let reserved = [losses::NAME, spans::NAME];
                Some(EventTables::new(trace, Grouping::ByName, &reserved))
            }
            Choice::Events(pattern) => Some(EventTables::united(trace, &mut format, pattern)?),
            Choice::Losses | Choice::Spans(_) => None,
        };
        let losses = matches!(choice, Choice::All | Choice::Losses)
            .then(|| format.create(losses::NAME, Subject::Losses, &losses::columns()));
        let span_options = match choice {
            Choice::All => Some(&SpanOptions::default()),
            Choice::Spans(options) => Some(options),
            Choice::Events(_) | Choice::Losses => None,
        };
        let spans = span_options.map(|options| {
            let columns = spans::columns(options.wants_wakeups());
            format.create(spans::NAME, Subject::Spans, &columns)
        });
        let needs_pairing = !matches!(choice, Choice::All) || can_have_spans(trace);
        let pairing = span_options
            .filter(|_| needs_pairing)
            .map(|options| Spans::new(trace, options));
        Ok(Self {
            trace,
            format,
            summary: Summary::default(),
            names: Names::new(trace),
            events,
            losses,
            spans,
            pairing: pairing.transpose()?,
            events_until_check: CHECK_EVENTS,
            bytes_read_at_check: trace.bytes_read(),
        })
    }

    /// The messages to [add](Self::add), with no more work than these tables need.
    pub fn messages(&self) -> Messages {
        match &self.pairing {
            Some(pairing) => pairing.messages(),
            None if self.events.is_some() && tsdl_analysis::can_tell_threads(self.trace) => {
                tsdl_analysis::messages_with_threads(self.trace)
            }
            None => self.trace.messages(),
        }
    }

    /// Takes the next message, or an error.
    #[inline]
    pub fn add(&mut self, message: Result<&Message, &Error>) -> anyhow::Result<()> {
        if let Ok(Message::Event(event)) = message {
            return self.add_event(event);
        }
        if let Some(pairing) = &mut self.pairing {
            pairing.follow_message(message);
            self.add_ended_spans()?;
        }
        if let (Ok(Message::Loss(loss)), Some(rows)) = (message, &mut self.losses)
            && self.trace.selects_loss(loss)
        {
            let origin = self.names.origin(&mut self.format, &loss.stream);
            losses::fill_row::<F>(rows, loss, origin);
            self.format.end_row(rows)?;
        }
        Ok(())
    }

    #[inline]
    pub fn add_event(&mut self, event: &Event) -> anyhow::Result<()> {
        let (thread, is_selected) = match &mut self.pairing {
            Some(pairing) => {
                let step = pairing.follow_event(event, event.time().unwrap_or(NO_TIME));
                let thread = step.thread.map(|index| pairing.threads().thread(index));
                (thread, self.trace.selects(event))
            }
            None => (event.thread(), true),
        };
        if is_selected && let Some(events) = &mut self.events {
            self.summary.has_events = true;
            let thread = thread.map(|thread| &**thread);
            events.add(&mut self.format, &mut self.names, event, thread)?;
        }
        self.add_ended_spans()?;

        self.events_until_check -= 1;
        let has_read_much = self.trace.bytes_read() - self.bytes_read_at_check > CHECK_BYTES;
        if self.events_until_check == 0 || has_read_much {
            self.limit_memory()?;
        }
        Ok(())
    }

    #[inline]
    fn add_ended_spans(&mut self) -> anyhow::Result<()> {
        let (Some(pairing), Some(rows)) = (&mut self.pairing, &mut self.spans) else {
            return Ok(());
        };
        let (changes, _) = pairing.take_changes();
        for change in changes {
            let Change::Over { span, .. } = change else {
                continue;
            };
            if span.start != NO_TIME {
                spans::fill_row(&mut self.format, &mut self.names, rows, &span);
                self.format.end_row(rows)?;
            } else if self.events.is_none() {
                // Where all tables are wanted, the others must not fail for this.
                bail!("spans need a clock, and these events have no timestamps");
            }
        }
        Ok(())
    }

    /// Calls `visit` for each table that is open.
    fn each_table(
        &mut self,
        mut visit: impl FnMut(&mut F, &mut F::Table) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let of_events = self.events.iter_mut().flat_map(EventTables::rows_mut);
        let mut tables = of_events.chain(&mut self.losses).chain(&mut self.spans);
        tables.try_for_each(|rows| visit(&mut self.format, rows))
    }

    /// Passes on the rows of each table that holds at least `min_bytes`.
    pub fn flush(&mut self, min_bytes: usize) -> anyhow::Result<()> {
        self.each_table(|format, rows| {
            if format.buffered_bytes(rows) >= min_bytes {
                format.flush(rows)?;
            }
            Ok(())
        })
    }

    /// Passes on the rows of the largest tables, if one or all together hold too much.
    #[inline(never)]
    fn limit_memory(&mut self) -> anyhow::Result<()> {
        let mut table_count = 0;
        let mut total = 0;
        let mut largest = 0;
        self.each_table(|format, rows| {
            let bytes = format.buffered_bytes(rows);
            table_count += 1;
            total += bytes;
            largest = largest.max(bytes);
            Ok(())
        })?;
        self.events_until_check = CHECK_EVENTS.max(CHECK_EVENTS_PER_TABLE * table_count);
        self.bytes_read_at_check = self.trace.bytes_read();
        if total > MAX_TOTAL_BYTES {
            let half_of_average = total / table_count / 2;
            self.flush(half_of_average)?;
        } else if largest >= MAX_TABLE_BYTES {
            self.flush(MAX_TABLE_BYTES)?;
        }
        Ok(())
    }

    /// Closes all tables, and tells `observer` what they lack.
    pub fn finish(&mut self, observer: &dyn Observer) -> anyhow::Result<()> {
        if let Some(pairing) = &mut self.pairing {
            pairing.finish();
            if pairing.threadless_count() > 0 {
                observer.notice(Notice::SpansWithoutThread(pairing.threadless_count()));
            }
        }
        self.add_ended_spans()?;
        if let Some(events) = self.events.take() {
            events.close(&mut self.format)?;
        }
        for rows in self.losses.take().into_iter().chain(self.spans.take()) {
            self.format.close(rows)?;
        }
        report_unfinished(self.trace, observer);
        Ok(())
    }
}
