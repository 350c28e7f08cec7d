//! Rows collected as columns, and handed on as record batches.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::builder::{Decimal128Builder, Int64Builder};
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_schema::{ArrowError, DataType, Field as ArrowField, Schema, SchemaRef};
use tsdl_trace::model::Field;
use tsdl_trace::{Trace, Value};

use super::TableBatch;
use super::columns::Column;
use super::types::data_type;
use crate::dense_map::DenseMap;
use crate::observer::{Notice, Observer};
use crate::render::TextArrays;
use crate::tables::layout::{ColumnType, LEADING};
use crate::tables::{Origin, TableFormat};

/// The type of times that 64 bits cannot hold: whole numbers of up to 38 digits.
const WIDE_TIME: DataType = DataType::Decimal128(38, 0);

/// About what the leading cells of a row take in a batch, where the names of its trace and stream are spelled out.
const LEADING_BYTES: usize = 56;

pub struct Arrow {
    text_arrays: TextArrays,
    has_wide_times: bool,
    /// The batches that nobody has taken yet.
    pub ready: VecDeque<TableBatch>,
    /// How many rows of the closed tables have a time that their column cannot hold.
    times_out_of_range: u64,
}

impl Arrow {
    pub fn new(trace: &Trace, text_arrays: TextArrays) -> Self {
        let mut clocks = trace.traces().flat_map(|trace| &trace.metadata().clocks);
        let has_wide_times =
            clocks.any(|clock| i64::try_from(clock.timebase.nanoseconds(0)).is_err());
        Self {
            text_arrays,
            has_wide_times,
            ready: VecDeque::new(),
            times_out_of_range: 0,
        }
    }

    /// Says what the tables lack, once all are closed.
    pub fn report(&self, observer: &dyn Observer) {
        if self.times_out_of_range > 0 {
            observer.notice(Notice::TimesOutOfRange(self.times_out_of_range));
        }
    }

    fn hand_on(&mut self, table: &mut Table, is_last: bool) -> anyhow::Result<()> {
        let rows = table.take_rows()?;
        self.ready.push_back(TableBatch {
            table: Arc::clone(&table.name),
            event_name: table.event_name.clone(),
            rows,
            is_last,
        });
        Ok(())
    }
}

enum Times {
    Narrow(Int64Builder),
    Wide(Decimal128Builder),
}

/// The names of a trace and of one of its streams.
struct OriginNames {
    trace: String,
    stream: String,
}

pub struct Table {
    name: Arc<str>,
    event_name: Option<Arc<str>>,
    schema: SchemaRef,
    times: Times,
    times_out_of_range: u64,
    /// For each row, the index of its names in `origins`.
    row_origins: Vec<u32>,
    origins: Vec<OriginNames>,
    /// The same index, by that of the stream.
    origin_of_stream: DenseMap<u32>,
    columns: Vec<Column>,
    /// How many cells the current row has been given.
    cell_count: usize,
}

impl Table {
    fn take_rows(&mut self) -> Result<RecordBatch, ArrowError> {
        let times: ArrayRef = match &mut self.times {
            Times::Narrow(times) => Arc::new(times.finish()),
            Times::Wide(times) => Arc::new(times.finish()),
        };
        let row_origins = std::mem::take(&mut self.row_origins);
        let origins = || {
            row_origins
                .iter()
                .map(|&index| &self.origins[index as usize])
        };
        let traces = StringArray::from_iter_values(origins().map(|names| &names.trace));
        let streams = StringArray::from_iter_values(origins().map(|names| &names.stream));
        let mut arrays = vec![times, Arc::new(traces), Arc::new(streams)];
        for column in &mut self.columns {
            arrays.push(column.take()?);
        }
        RecordBatch::try_new(Arc::clone(&self.schema), arrays)
    }
}

impl TableFormat for Arrow {
    type Table = Table;

    fn create(
        &mut self,
        name: &str,
        event_name: Option<&str>,
        types: &[ColumnType],
    ) -> anyhow::Result<Table> {
        let (time_type, times) = if self.has_wide_times {
            (
                WIDE_TIME,
                Times::Wide(Decimal128Builder::with_capacity(0).with_data_type(WIDE_TIME)),
            )
        } else {
            (
                DataType::Int64,
                Times::Narrow(Int64Builder::with_capacity(0)),
            )
        };
        let [time, trace, stream] = LEADING;
        let mut fields = vec![
            ArrowField::new(time, time_type, true),
            ArrowField::new(trace, DataType::Utf8, false),
            ArrowField::new(stream, DataType::Utf8, false),
        ];
        let mut columns = Vec::new();
        for ColumnType { name, field } in types {
            let ty = data_type(field);
            fields.push(ArrowField::new(name, ty.clone(), true));
            columns.push(Column::new(ty, self.text_arrays));
        }
        Ok(Table {
            name: name.into(),
            event_name: event_name.map(Arc::from),
            schema: Arc::new(Schema::new(fields)),
            times,
            times_out_of_range: 0,
            row_origins: Vec::new(),
            origins: Vec::new(),
            origin_of_stream: DenseMap::default(),
            columns,
            cell_count: 0,
        })
    }

    #[inline(always)]
    fn begin_row(table: &mut Table, time: Option<i128>, origin: &Origin) {
        match &mut table.times {
            Times::Wide(times) => times.append_option(time),
            Times::Narrow(times) => match time.map(i64::try_from) {
                Some(Ok(time)) => times.append_value(time),
                Some(Err(_)) => {
                    table.times_out_of_range += 1;
                    times.append_null();
                }
                None => times.append_null(),
            },
        }
        let index = table.origin_of_stream.get(origin.stream_index, || {
            table.origins.push(OriginNames {
                trace: origin.trace.clone(),
                stream: origin.stream.clone(),
            });
            table.origins.len() as u32 - 1
        });
        table.row_origins.push(*index);
    }

    #[inline(always)]
    fn cell(table: &mut Table, column: usize, field: &Field, value: Value) {
        table.columns[column].push(field, value);
        table.cell_count += 1;
    }

    #[inline]
    fn end_row(table: &mut Table) -> anyhow::Result<()> {
        if table.cell_count < table.columns.len() {
            let row_count = table.row_origins.len();
            for column in table
                .columns
                .iter_mut()
                .filter(|column| column.len < row_count)
            {
                column.push_null();
            }
        }
        table.cell_count = 0;
        Ok(())
    }

    fn buffered_bytes(table: &Table) -> usize {
        table.row_origins.len() * LEADING_BYTES
            + table.columns.iter().map(Column::size).sum::<usize>()
    }

    fn shrink(table: &mut Table) {
        table.columns.iter_mut().for_each(Column::shrink);
    }

    fn flush(&mut self, table: &mut Table) -> anyhow::Result<()> {
        self.hand_on(table, false)
    }

    fn close(&mut self, mut table: Table) -> anyhow::Result<()> {
        self.times_out_of_range += table.times_out_of_range;
        self.hand_on(&mut table, true)
    }
}
