//! The table of what the tracer discarded.

use tsdl_trace::{Loss, Lost};

use super::format::{Cells, ColumnType, Number, TableFormat};
use super::layout::{STREAM, TIME, TRACE, leading_columns};
use super::names::Origin;

pub const NAME: &str = "losses";

const END: usize = 3;
const KIND: usize = 4;
const COUNT: usize = 5;

pub fn columns() -> Vec<ColumnType> {
    let mut columns = leading_columns();
    columns.extend([
        ColumnType::new("end_ns", Cells::Times),
        ColumnType::new("kind", Cells::texts()),
        ColumnType::new("count", Cells::unsigned()),
    ]);
    columns
}

/// Gives the current row the cells for `loss`.
pub fn fill_row<F: TableFormat>(rows: &mut F::Table, loss: &Loss, origin: &Origin<F::Name>) {
    if let Some([start, end]) = loss.range {
        F::time_cell(rows, TIME, start.time);
        F::time_cell(rows, END, end.time);
    }
    F::name_cell(rows, TRACE, &origin.trace);
    F::name_cell(rows, STREAM, &origin.stream);
    let kind = match loss.kind {
        Lost::Events => "events",
        Lost::Packets => "packets",
    };
    F::text_cell(rows, KIND, kind);
    if let Some(count) = loss.count {
        F::number_cell(rows, COUNT, Number::Unsigned(count));
    }
}
