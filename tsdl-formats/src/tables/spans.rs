//! The table of spans.

use tsdl_analysis::Span;

use super::format::{Cells, ColumnType, TableFormat};
use super::names::Names;
use super::threads::{ThreadCells, thread_columns};

pub const NAME: &str = "spans";

const SPAN_NAME: usize = 0;
const START: usize = 1;
const DURATION: usize = 2;

// The first of the three columns of a thread.
const THREAD: usize = 3;
const WAKER: usize = 6;

pub fn columns(has_wakers: bool) -> Vec<ColumnType> {
    let mut columns = vec![
        ColumnType::new("name", Cells::texts()),
        ColumnType::new("start_ns", Cells::Times),
        // With the type of a time, a duration can be added to one without becoming a float.
        ColumnType::new("duration_ns", Cells::Times),
    ];
    columns.extend(thread_columns(""));
    if has_wakers {
        columns.extend(thread_columns("waker_"));
    }
    columns
}

/// Gives the current row the cells for `span`.
pub fn fill_row<F: TableFormat>(
    format: &mut F,
    names: &mut Names<F>,
    rows: &mut F::Table,
    span: &Span,
) {
    F::text_cell(rows, SPAN_NAME, &span.name);
    F::time_cell(rows, START, span.start);
    if let Some(duration) = span.duration {
        F::time_cell(rows, DURATION, duration.into());
    }
    if let Some(thread) = &span.thread {
        ThreadCells::new(thread, names, format).fill::<F>(rows, THREAD);
    }
    if let Some(waker) = &span.waker {
        ThreadCells::new(waker, names, format).fill::<F>(rows, WAKER);
    }
}
