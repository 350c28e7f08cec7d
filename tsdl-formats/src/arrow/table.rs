//! Rows collected as columns, and handed on in parts.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, DataType, Field as ArrowField, Schema, SchemaRef};
use tsdl_trace::Trace;

use super::arrays::ArrayMaker;
use super::columns::Column;
use super::types::data_type;
use crate::render::TextArrays;
use crate::tables::format::{Cells, ColumnType, Number, Subject, TableFormat};

/// The type of times that 64 bits cannot hold: whole numbers of up to 38 digits.
const WIDE_TIME: DataType = DataType::Decimal128(38, 0);

/// The most rows of a part.
pub const PART_ROWS: usize = 1 << 16;

/// What the parts become, which decides how much memory their rows are taken to need.
#[derive(Clone, Copy)]
pub enum Purpose {
    RecordBatches,
    Parquet,
}

/// What all parts of a table have in common.
pub struct Heading {
    /// The name of the table. No other has it, and it suits a file.
    pub name: Arc<str>,
    pub subject: Subject,
    pub schema: SchemaRef,
    /// One for each column.
    makers: Vec<ArrayMaker>,
}

/// The next rows of one table.
pub struct Part {
    pub heading: Arc<Heading>,
    pub row_count: usize,
    pub columns: Vec<Column>,
    /// The texts that the columns of names refer to. Those of a later part start with these.
    pub names: Arc<Vec<Arc<str>>>,
    pub is_last: bool,
    /// How many times are null because their columns cannot hold them.
    pub times_out_of_range: u64,
}

impl Part {
    /// How many bytes the values take.
    pub fn size(&self) -> usize {
        self.columns.iter().map(Column::size).sum()
    }

    pub fn into_record_batch(self) -> Result<RecordBatch, ArrowError> {
        let columns = self.heading.makers.iter().zip(self.columns);
        let arrays = columns.map(|(maker, column)| maker.make(column, &self.names));
        let schema = Arc::clone(&self.heading.schema);
        RecordBatch::try_new(schema, arrays.collect::<Result<_, _>>()?)
    }
}

pub struct Columnar {
    pub purpose: Purpose,
    pub text_arrays: TextArrays,
    has_wide_times: bool,
    names: Arc<Vec<Arc<str>>>,
    /// The parts that nobody has taken yet.
    ready: Vec<Part>,
}

impl Columnar {
    pub fn new(trace: &Trace, purpose: Purpose, text_arrays: TextArrays) -> Self {
        let mut clocks = trace.traces().flat_map(|trace| &trace.metadata().clocks);
        let has_wide_times =
            clocks.any(|clock| i64::try_from(clock.timebase.nanoseconds(0)).is_err());
        Self {
            purpose,
            text_arrays,
            has_wide_times,
            names: Arc::default(),
            ready: Vec::new(),
        }
    }

    fn column(&self, cells: &Cells) -> Column {
        match cells {
            Cells::Names => Column::of_names(),
            Cells::Times if self.has_wide_times => Column::new(WIDE_TIME),
            Cells::Times => Column::new(DataType::Int64),
            Cells::Values(field) => Column::of_field(field, &data_type(field)),
        }
    }

    /// Ends so many rows, which must fit the part, and hands that on if it is full.
    #[inline(always)]
    pub fn end_rows(&mut self, table: &mut Table, count: usize) {
        table.row_count += count;
        if table.row_count == PART_ROWS {
            self.hand_on(table, false);
        }
    }

    #[inline(never)]
    fn hand_on(&mut self, table: &mut Table, is_last: bool) {
        let row_count = std::mem::take(&mut table.row_count);
        let columns = table.columns.iter_mut();
        self.ready.push(Part {
            heading: Arc::clone(&table.heading),
            row_count,
            columns: columns.map(|column| column.take(row_count)).collect(),
            names: Arc::clone(&self.names),
            is_last,
            times_out_of_range: std::mem::take(&mut table.times_out_of_range),
        });
    }
}

pub struct Table {
    heading: Arc<Heading>,
    pub columns: Vec<Column>,
    /// The number of finished rows, and so the index of the current one.
    pub row_count: usize,
    pub has_wide_times: bool,
    times_out_of_range: u64,
}

impl Table {
    #[inline(always)]
    pub fn push_time(&mut self, row: usize, column: usize, time: i128) {
        let column = &mut self.columns[column];
        if self.has_wide_times {
            column.push_decimal(row, time);
        } else if let Ok(time) = i64::try_from(time) {
            column.push_word(row, time.cast_unsigned());
        } else {
            self.times_out_of_range += 1;
        }
    }
}

impl TableFormat for Columnar {
    type Table = Table;
    type Part = Part;
    /// The index in the list of names.
    type Name = u32;

    fn create(&mut self, name: &str, subject: Subject, types: &[ColumnType]) -> Table {
        let mut fields = Vec::new();
        let mut columns = Vec::with_capacity(types.len());
        for ColumnType { name, cells } in types {
            let column = self.column(cells);
            fields.push(ArrowField::new(name, column.ty.clone(), true));
            columns.push(column);
        }
        let heading = Heading {
            name: name.into(),
            subject,
            schema: Arc::new(Schema::new(fields)),
            makers: types.iter().map(|_| ArrayMaker::default()).collect(),
        };
        Table {
            heading: Arc::new(heading),
            columns,
            row_count: 0,
            has_wide_times: self.has_wide_times,
            times_out_of_range: 0,
        }
    }

    fn prepare_name(&mut self, text: &str) -> u32 {
        let index = self.names.len() as u32;
        Arc::make_mut(&mut self.names).push(text.into());
        index
    }

    #[inline(always)]
    fn time_cell(table: &mut Table, column: usize, time: i128) {
        table.push_time(table.row_count, column, time);
    }

    #[inline(always)]
    fn name_cell(table: &mut Table, column: usize, &index: &u32) {
        table.columns[column].push_names(table.row_count, index, 1);
    }

    #[inline(always)]
    fn text_cell(table: &mut Table, column: usize, text: &str) {
        table.columns[column].push_text(table.row_count, text.as_bytes());
    }

    #[inline(always)]
    fn number_cell(table: &mut Table, column: usize, number: Number) {
        let word = match number {
            Number::Signed(number) => number.cast_unsigned(),
            Number::Unsigned(number) => number,
        };
        table.columns[column].push_word(table.row_count, word);
    }

    #[inline(always)]
    fn end_row(&mut self, table: &mut Table) {
        self.end_rows(table, 1);
    }

    fn buffered_bytes(&self, table: &Table) -> usize {
        let size = |column: &Column| match self.purpose {
            Purpose::RecordBatches => column.array_size(table.row_count),
            Purpose::Parquet => column.size(),
        };
        table.columns.iter().map(size).sum()
    }

    fn flush(&mut self, table: &mut Table) {
        self.hand_on(table, false);
    }

    fn close(&mut self, mut table: Table) {
        self.hand_on(&mut table, true);
    }

    fn ready(&mut self) -> &mut Vec<Part> {
        &mut self.ready
    }

    fn times_out_of_range(part: &Part) -> u64 {
        part.times_out_of_range
    }
}
