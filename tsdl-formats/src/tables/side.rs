//! The tables of losses and spans, which need every message of a trace in order.

use std::sync::Arc;

use anyhow::bail;
use tsdl_analysis::SpanOptions;
use tsdl_analysis::spans::{Change, Spans, can_have_spans};
use tsdl_analysis::threads::Threads;
use tsdl_trace::{Error, Event, Message, Messages, Thread, ThreadTracker, Trace};

use super::format::{Subject, TableFormat};
use super::memory::{MemoryLimit, flush_each};
use super::names::Names;
use super::{Choice, losses, spans};
use crate::observer::{Observer, Summary, report_unfinished};
use crate::spans::report_omissions;

/// What stands for the time of an event that has none, while it is paired. No clock reaches it.
const NO_TIME: i128 = i128::MIN / 2;

/// Follows the messages of a trace for the tables of losses and spans, and finds the thread of each event.
pub struct SideTables<'t, F: TableFormat> {
    trace: &'t Trace,
    pub format: F,
    pub summary: Summary,
    names: Names<F>,
    /// Whether tables of events are made too.
    wants_events: bool,
    losses: Option<F::Table>,
    spans: Option<F::Table>,
    /// It finds the spans. It is shown the events that are not selected too, and also tells their threads.
    pairing: Option<Spans<'t>>,
    /// It tells the threads of events if there is no pairing, and the trace has any.
    threads: Option<Threads>,
    limit: MemoryLimit,
}

impl<'t, F: TableFormat> SideTables<'t, F> {
    pub fn new(trace: &'t Trace, mut format: F, choice: &Choice) -> anyhow::Result<Self> {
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
        let wants_events = matches!(choice, Choice::All | Choice::Events(_));
        let needs_threads =
            pairing.is_none() && wants_events && tsdl_analysis::can_tell_threads(trace);
        Ok(Self {
            trace,
            format,
            summary: Summary::default(),
            names: Names::new(trace.shared_traces()),
            wants_events,
            losses,
            spans,
            pairing: pairing.transpose()?,
            threads: needs_threads.then(|| Threads::new(trace.recorded_streams())),
            limit: MemoryLimit::default(),
        })
    }

    /// The messages to follow, with no more work than these tables need.
    pub fn messages(&self) -> Messages {
        match &self.pairing {
            Some(pairing) => pairing.messages(),
            None if self.threads.is_some() => self.trace.all_messages(Threads::reach),
            None => self.trace.messages(),
        }
    }

    /// Takes a message that is no event, or an error.
    pub fn follow_message(&mut self, message: Result<&Message, &Error>) -> anyhow::Result<()> {
        if let Some(pairing) = &mut self.pairing {
            pairing.follow_message(message);
            self.add_ended_spans()?;
        }
        if let Some(threads) = &mut self.threads {
            threads.follow_message(message);
        }
        if let (Ok(Message::Loss(loss)), Some(rows)) = (message, &mut self.losses)
            && self.trace.selects_loss(loss)
        {
            let origin = self.names.origin(&mut self.format, &loss.stream);
            losses::fill_row::<F>(rows, loss, origin);
            self.format.end_row(rows);
        }
        Ok(())
    }

    /// Takes an event. If that is selected, `add_row` is called with its thread.
    #[inline(always)]
    pub fn follow_event(
        &mut self,
        event: &Event,
        add_row: impl FnOnce(Option<&Arc<Thread>>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let thread = if let Some(pairing) = &mut self.pairing {
            let step = pairing.follow_event(event, event.time().unwrap_or(NO_TIME));
            step.thread.map(|index| pairing.threads().thread(index))
        } else {
            self.threads
                .as_mut()
                .and_then(|threads| threads.thread_of(event))
        };
        if self.wants_events && self.trace.selects(event) {
            self.summary.has_events = true;
            add_row(thread)?;
        }
        self.add_ended_spans()?;

        let bytes_read = self.trace.bytes_read();
        if self.limit.is_due_after(1, bytes_read) {
            let tables = self.losses.iter_mut().chain(&mut self.spans);
            self.limit.enforce(&mut self.format, tables, bytes_read);
        }
        Ok(())
    }

    #[inline(always)]
    fn add_ended_spans(&mut self) -> anyhow::Result<()> {
        let (Some(pairing), Some(rows)) = (&mut self.pairing, &mut self.spans) else {
            return Ok(());
        };
        let (changes, _) = pairing.take_changes();
        for change in changes.as_slice() {
            let Change::Over { span, .. } = change else {
                continue;
            };
            if span.start != NO_TIME {
                spans::fill_row(&mut self.format, &mut self.names, rows, span);
                self.format.end_row(rows);
            } else if !self.wants_events {
                // Where all tables are wanted, the others must not fail for this.
                bail!("spans need a clock, and these events have no timestamps");
            }
        }
        Ok(())
    }

    /// Passes on the rows of each table that holds at least `min_bytes`.
    pub fn flush(&mut self, min_bytes: usize) {
        let tables = self.losses.iter_mut().chain(&mut self.spans);
        flush_each(&mut self.format, tables, min_bytes);
    }

    /// Closes the tables, and tells `observer` what they lack.
    pub fn finish(&mut self, observer: &dyn Observer) -> anyhow::Result<()> {
        if let Some(pairing) = &mut self.pairing {
            pairing.finish();
            report_omissions(pairing, observer);
        }
        self.add_ended_spans()?;
        for rows in self.losses.take().into_iter().chain(self.spans.take()) {
            self.format.close(rows);
        }
        report_unfinished(self.trace, observer);
        Ok(())
    }
}
