//! What a way to hold tables must provide.

use std::sync::Arc;

use tsdl_trace::model::{ByteOrder, Field, Integer, Type};

/// What the rows of a table stand for.
pub enum Subject {
    /// The events with this name, or those that this pattern matches.
    Events(Arc<str>),
    /// The events and packets that the tracer discarded.
    Losses,
    /// The spans.
    Spans,
}

/// What the cells of a column hold.
pub enum Cells {
    /// Nanoseconds from the origin of a clock.
    Times,
    /// Texts that many rows share, such as the names of streams.
    Names,
    /// The values of fields like this one.
    Values(Box<Field>),
}

impl Cells {
    pub fn of(field: Field) -> Self {
        Self::Values(Box::new(field))
    }

    /// Signed integers of 64 bits.
    pub fn signed() -> Self {
        let integer = Integer {
            signed: true,
            ..Integer::unsigned(64, ByteOrder::Little)
        };
        Self::of(Field::new("", Type::Integer(integer), 8))
    }

    /// Unsigned integers of 64 bits.
    pub fn unsigned() -> Self {
        let integer = Integer::unsigned(64, ByteOrder::Little);
        Self::of(Field::new("", Type::Integer(integer), 8))
    }

    /// Texts of which there may be any number.
    pub fn texts() -> Self {
        Self::of(Field::new("", Type::String, 8))
    }

    /// The type of the values, if they are those of a field.
    pub fn field(&self) -> Option<&Field> {
        match self {
            Self::Values(field) => Some(field),
            Self::Times | Self::Names => None,
        }
    }
}

/// The name and the type of a column.
pub struct ColumnType {
    pub name: String,
    pub cells: Cells,
}

impl ColumnType {
    pub fn new(name: impl Into<String>, cells: Cells) -> Self {
        Self {
            name: name.into(),
            cells,
        }
    }
}

/// The value of a plain integer.
#[derive(Clone, Copy)]
pub enum Number {
    Signed(i64),
    Unsigned(u64),
}

/// A way to hold tables. A row is given some of its cells in any order, and is then ended. Its other cells are null.
pub trait TableFormat {
    type Table;

    /// Some rows of one table that are passed on.
    type Part: Send + 'static;

    /// A text for [`Cells::Names`], which is prepared once for all rows that have it.
    type Name: Clone;

    /// Starts a table whose `name` suits a file.
    fn create(&mut self, name: &str, subject: Subject, columns: &[ColumnType]) -> Self::Table;

    fn prepare_name(&mut self, text: &str) -> Self::Name;

    /// Notes that a column also takes enumerations with other labels than those of its own type.
    fn vary_labels(_table: &mut Self::Table, _column: usize) {}

    fn time_cell(table: &mut Self::Table, column: usize, time: i128);

    fn name_cell(table: &mut Self::Table, column: usize, name: &Self::Name);

    /// Gives a cell of a column of integers its value.
    fn number_cell(table: &mut Self::Table, column: usize, number: Number);

    /// Gives a cell of [`Cells::texts`] its value.
    fn text_cell(table: &mut Self::Table, column: usize, text: &str);

    /// Ends a row, and passes the rows on if there are enough.
    fn end_row(&mut self, table: &mut Self::Table);

    /// About how much memory the rows so far need.
    fn buffered_bytes(&self, table: &Self::Table) -> usize;

    /// Passes on the rows so far.
    fn flush(&mut self, table: &mut Self::Table);

    fn close(&mut self, table: Self::Table);

    /// The parts that nobody has taken yet.
    fn ready(&mut self) -> &mut Vec<Self::Part>;

    /// How many times of `part` are null because their columns cannot hold them.
    fn times_out_of_range(_part: &Self::Part) -> u64 {
        0
    }
}
