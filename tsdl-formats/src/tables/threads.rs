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

/// What the columns of a thread hold.
pub struct ThreadCells<N> {
    pub pid: Option<i64>,
    pub tid: Option<i64>,
    pub name: Option<N>,
}

impl<N: Clone> ThreadCells<N> {
    #[inline]
    pub fn new<F: TableFormat<Name = N>>(
        thread: &Thread,
        names: &mut Names<F>,
        format: &mut F,
    ) -> Self {
        let name_of = |text| names.shared(format, text).clone();
        Self {
            pid: thread.pid,
            tid: thread.tid,
            name: thread.name.as_ref().map(name_of),
        }
    }

    /// Gives the current row these cells, from the column `first` on.
    #[inline(always)]
    pub fn fill<F: TableFormat<Name = N>>(&self, rows: &mut F::Table, first: usize) {
        if let Some(pid) = self.pid {
            F::number_cell(rows, first, Number::Signed(pid));
        }
        if let Some(tid) = self.tid {
            F::number_cell(rows, first + 1, Number::Signed(tid));
        }
        if let Some(name) = &self.name {
            F::name_cell(rows, first + 2, name);
        }
    }
}
