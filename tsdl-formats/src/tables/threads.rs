//! The three columns of a thread: the id of its process, its own id, and its name.

use tsdl_trace::Thread;

use super::format::{Cells, ColumnType, Number, TableFormat};
use super::names::Names;

pub fn thread_columns(prefix: &str) -> [ColumnType; 3] {
    [
        ColumnType::new(format!("{prefix}pid"), Cells::signed()),
        ColumnType::new(format!("{prefix}tid"), Cells::signed()),
        ColumnType::new(format!("{prefix}comm"), Cells::Names),
    ]
}

/// Gives the current row the cells for `thread`, from the column `first` on.
#[inline(always)]
pub fn fill_thread<F: TableFormat>(
    format: &mut F,
    names: &mut Names<F>,
    rows: &mut F::Table,
    first: usize,
    thread: &Thread,
) {
    if let Some(pid) = thread.pid {
        F::number_cell(rows, first, Number::Signed(pid));
    }
    if let Some(tid) = thread.tid {
        F::number_cell(rows, first + 1, Number::Signed(tid));
    }
    if let Some(text) = &thread.name {
        F::name_cell(rows, first + 2, names.shared(format, text));
    }
}
