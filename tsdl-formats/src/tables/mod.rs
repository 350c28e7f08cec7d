//! Events as rows: a table for each event name, and one of losses. A [`TableFormat`] holds the cells.

pub mod cell;
mod events;
pub mod format;
pub mod layout;
mod losses;
mod names;

use tsdl_trace::{Event, Message, Messages, Trace};

use self::events::{EventTables, Grouping};
use self::format::{Subject, TableFormat};
use self::names::Names;
use crate::export::Export;

/// How much all tables may hold in memory.
const MAX_BUFFERED_BYTES: usize = 24 << 20;

/// The memory is looked at after so many rows, or so many bytes of input.
const CHECK_ROWS: usize = 1 << 10;
const CHECK_BYTES: u64 = 4 << 20;

/// A look at the memory visits every table, so with many tables it waits for so many rows for each.
const CHECK_ROWS_PER_TABLE: usize = 16;

/// Which tables to make of a trace.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Choice {
    /// A table for each event name, and that of losses.
    All,
    /// One table of the events whose name this pattern matches, such as `sched_*`. It has the columns of all their
    /// classes.
    Events(String),
    /// The table of losses.
    Losses,
}

/// Sorts the messages of a trace into tables.
pub struct Tables<'t, F: TableFormat> {
    trace: &'t Trace,
    pub format: F,
    names: Names<F>,
    events: Option<EventTables<'t, F>>,
    losses: Option<F::Table>,
    rows_until_check: usize,
    bytes_read_at_check: u64,
}

impl<'t, F: TableFormat> Tables<'t, F> {
    pub fn new(trace: &'t Trace, mut format: F, choice: &Choice) -> anyhow::Result<Self> {
        let events = match choice {
            Choice::All => Some(EventTables::new(trace, Grouping::ByName, &[losses::NAME])),
            Choice::Events(pattern) => Some(EventTables::united(trace, &mut format, pattern)?),
            Choice::Losses => None,
        };
        let losses = matches!(choice, Choice::All | Choice::Losses)
            .then(|| format.create(losses::NAME, Subject::Losses, &losses::columns()));
        Ok(Self {
            trace,
            format,
            names: Names::new(trace),
            events,
            losses,
            rows_until_check: CHECK_ROWS,
            bytes_read_at_check: 0,
        })
    }

    /// The messages to give these tables, whose events know their threads if that is needed.
    pub fn messages(&self) -> Messages {
        match self.events {
            Some(_) => tsdl_analysis::messages_with_threads(self.trace),
            None => self.trace.messages(),
        }
    }

    /// Passes on the rows of each table whose size `is_due` accepts.
    pub fn flush(&mut self, is_due: impl Fn(usize) -> bool) -> anyhow::Result<()> {
        let of_events = self.events.iter_mut().flat_map(EventTables::rows_mut);
        for rows in of_events.chain(&mut self.losses) {
            if is_due(self.format.buffered_bytes(rows)) {
                self.format.flush(rows)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn count_row(&mut self) -> anyhow::Result<()> {
        self.rows_until_check -= 1;
        let has_read_much = self.trace.bytes_read() - self.bytes_read_at_check > CHECK_BYTES;
        if self.rows_until_check == 0 || has_read_much {
            self.limit_memory()?;
        }
        Ok(())
    }

    /// Passes on the rows of the largest tables, if all together hold too much.
    #[inline(never)]
    fn limit_memory(&mut self) -> anyhow::Result<()> {
        let mut table_count = 0;
        let mut total = 0;
        let of_events = self.events.iter_mut().flat_map(EventTables::rows_mut);
        for rows in of_events.chain(&mut self.losses) {
            table_count += 1;
            total += self.format.buffered_bytes(rows);
        }
        self.rows_until_check = CHECK_ROWS.max(CHECK_ROWS_PER_TABLE * table_count);
        self.bytes_read_at_check = self.trace.bytes_read();
        if total <= MAX_BUFFERED_BYTES {
            return Ok(());
        }
        let half_of_average = total / table_count / 2;
        self.flush(|bytes| bytes >= half_of_average)
    }
}

impl<F: TableFormat> Export for Tables<'_, F> {
    #[inline]
    fn event(&mut self, event: &Event) -> anyhow::Result<()> {
        let Some(events) = &mut self.events else {
            return Ok(());
        };
        events.add(&mut self.format, &mut self.names, event)?;
        self.count_row()
    }

    fn message(&mut self, message: &Message) -> anyhow::Result<()> {
        let (Message::Loss(loss), Some(rows)) = (message, &mut self.losses) else {
            return Ok(());
        };
        let origin = self.names.origin(&mut self.format, &loss.stream);
        losses::fill_row::<F>(rows, loss, origin);
        self.format.end_row(rows)?;
        self.count_row()
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        if let Some(events) = self.events.take() {
            events.close(&mut self.format)?;
        }
        if let Some(rows) = self.losses.take() {
            self.format.close(rows)?;
        }
        Ok(())
    }
}
