//! A trace as Arrow record batches: a table for each event name, and one of losses.
//!
//! ```
//! use tsdl_formats::arrow::RecordBatches;
//! use tsdl_formats::{Notice, TextArrays, import};
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\na-1 [000] 2.5: tick: load=4\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| eprintln!("{notice}");
//!
//! let mut tables = Vec::new();
//! for batch in RecordBatches::new(&trace, TextArrays::EndAtNul, &observer)? {
//!     let batch = batch?;
//!     tables.push((batch.table.to_string(), batch.rows.num_rows()));
//! }
//! assert_eq!(tables, [("tick".to_owned(), 2), ("losses".to_owned(), 0)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod table;
mod types;

use std::sync::Arc;

pub use arrow_array::RecordBatch;
use tsdl_trace::{Message, Messages, Next, Trace};

use self::table::Arrow;
use crate::error::Error;
use crate::export::Export;
use crate::observer::{Notice, Observer, PATIENCE, report_unfinished};
use crate::render::TextArrays;
use crate::tables::Tables;

/// The next rows of one table. All batches of a table have the same schema.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableBatch {
    /// The name of the table. No other has it, and it suits a file.
    pub table: Arc<str>,
    /// The name of its events. The table of losses has none.
    pub event_name: Option<Arc<str>>,
    /// The rows, in time order. The last batch of a table may have none.
    pub rows: RecordBatch,
    /// Whether the table has no further batch.
    pub is_last: bool,
}

/// The batches of all tables, from one pass over a trace. The rows that wait for their batch take about 16 MiB.
pub struct RecordBatches<'t> {
    trace: &'t Trace,
    tables: Tables<'t, Arrow>,
    observer: &'t dyn Observer,
    /// It is `None` once the tables are closed.
    messages: Option<Messages>,
}

impl<'t> RecordBatches<'t> {
    /// Starts to read `trace`.
    ///
    /// # Errors
    /// If the table of losses cannot be made.
    pub fn new(
        trace: &'t Trace,
        text_arrays: TextArrays,
        observer: &'t dyn Observer,
    ) -> Result<Self, Error> {
        let tables = Tables::new(trace, Arrow::new(trace, text_arrays)).map_err(Error)?;
        Ok(Self {
            trace,
            tables,
            observer,
            messages: Some(trace.messages()),
        })
    }

    /// Reads until a batch is ready, and says whether the trace may go on.
    fn read(&mut self, messages: &mut Messages) -> anyhow::Result<bool> {
        while self.tables.format.ready.is_empty() {
            if self.observer.is_cancelled() {
                return Ok(false);
            }
            while let Some(event) = messages.ready_event() {
                self.tables.event(&event)?;
            }
            match messages.next_timeout(PATIENCE) {
                Next::Item(Ok(Message::Event(event))) => self.tables.event(&event)?,
                Next::Item(Ok(Message::Loss(loss))) => {
                    self.tables.message(&Message::Loss(loss.clone()))?;
                    self.observer.notice(Notice::Loss(loss));
                }
                Next::Item(Ok(Message::Warning(warning))) => {
                    self.observer.notice(Notice::Warning(warning))
                }
                Next::Item(Err(error)) => self.observer.notice(Notice::Damage(error)),
                Next::Item(Ok(_)) | Next::TimedOut => {}
                Next::End => return Ok(false),
            }
        }
        Ok(true)
    }

    fn next_batch(&mut self) -> anyhow::Result<Option<TableBatch>> {
        if let Some(mut messages) = self.messages.take() {
            if self.read(&mut messages)? {
                self.messages = Some(messages);
            } else {
                self.tables.finish()?;
                self.tables.format.report(self.observer);
                report_unfinished(self.trace, self.observer);
            }
        }
        Ok(self.tables.format.ready.pop_front())
    }
}

impl Iterator for RecordBatches<'_> {
    type Item = Result<TableBatch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().map_err(Error).transpose()
    }
}
