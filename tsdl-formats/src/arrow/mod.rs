//! A trace as Arrow record batches: a table for each event name, one of losses and one of spans.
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
//! assert_eq!(tables, [("tick".into(), 2), ("losses".into(), 0), ("spans".into(), 0)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrays;
pub(crate) mod columns;
mod fields;
pub(crate) mod levels;
mod pieces;
mod rows;
pub(crate) mod table;
mod types;

use std::sync::Arc;
use std::vec;

pub use arrow_array::RecordBatch;
use tsdl_trace::Trace;

use self::table::{Columnar, Part, Purpose};
use crate::error::Error;
use crate::observer::Observer;
use crate::render::TextArrays;
pub use crate::tables::Choice;
pub use crate::tables::cell::{text_bytes, wide_text};
use crate::tables::format::Subject;
use crate::tables::parts::Parts;

/// The next rows of one table. All batches of a table have the same schema.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TableBatch {
    /// The name of the table. No other has it, and it suits a file.
    pub table: Arc<str>,
    /// The name of its events, or the pattern that chose them. The tables of losses and spans have none.
    pub event_name: Option<Arc<str>>,
    /// The rows, which may be none. Events and losses are in time order.
    pub rows: RecordBatch,
    /// Whether the table has no further batch.
    pub is_last: bool,
}

/// The rows of a [`TableBatch`] before they are laid out as Arrow arrays, which another thread can do.
pub struct PendingBatch(Part);

impl PendingBatch {
    /// Makes the arrays.
    ///
    /// # Errors
    /// If the texts or the lists of a column are too long for 32-bit offsets.
    pub fn finish(self) -> Result<TableBatch, Error> {
        let Self(part) = self;
        let event_name = match &part.heading.subject {
            Subject::Events(name) => Some(Arc::clone(name)),
            Subject::Losses | Subject::Spans => None,
        };
        Ok(TableBatch {
            table: Arc::clone(&part.heading.name),
            event_name,
            is_last: part.is_last,
            rows: part
                .into_record_batch()
                .map_err(|error| Error(error.into()))?,
        })
    }
}

/// The batches of some tables, from one pass over a trace. The rows that wait for their batch take about 24 MiB.
///
/// The caller's thread reads the trace, and another collects the columns of the events.
///
/// The rows of a live trace wait for no longer than [`PATIENCE`](crate::PATIENCE).
pub struct RecordBatches<'t> {
    parts: Parts<'t, Columnar>,
    ready: vec::IntoIter<Part>,
}

impl<'t> RecordBatches<'t> {
    /// Starts to read all tables of `trace`.
    ///
    /// # Errors
    /// If the tables cannot be made.
    pub fn new(
        trace: &'t Trace,
        text_arrays: TextArrays,
        observer: &'t dyn Observer,
    ) -> Result<Self, Error> {
        Self::of(trace, &Choice::All, text_arrays, observer)
    }

    /// Starts to read the tables of `choice`.
    ///
    /// If that is one table of a recorded trace, the first batch comes without any reading, and only tells the columns.
    ///
    /// # Errors
    /// If the choice names events or fields that a recorded trace does not have.
    pub fn of(
        trace: &'t Trace,
        choice: &Choice,
        text_arrays: TextArrays,
        observer: &'t dyn Observer,
    ) -> Result<Self, Error> {
        let format = || Columnar::new(trace, Purpose::RecordBatches, text_arrays);
        let parts = Parts::new(trace, choice, format, observer);
        Ok(Self {
            parts: parts.map_err(Error)?.awaited(),
            ready: vec::IntoIter::default(),
        })
    }

    /// The next batch, with part of the work left to do.
    pub fn next_pending(&mut self) -> Option<Result<PendingBatch, Error>> {
        if self.ready.len() == 0 {
            match self.parts.next_parts() {
                Ok(parts) => self.ready = parts.into_iter(),
                Err(error) => return Some(Err(Error(error))),
            }
        }
        self.ready.next().map(|part| Ok(PendingBatch(part)))
    }
}

impl Iterator for RecordBatches<'_> {
    type Item = Result<TableBatch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_pending()?.and_then(PendingBatch::finish))
    }
}
