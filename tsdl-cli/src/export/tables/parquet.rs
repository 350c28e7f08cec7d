//! Tables as Parquet. Rows are collected here, and encoded by another thread.

use std::collections::HashMap;
use std::io::BufWriter;
use std::iter::once;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use anyhow::anyhow;
use arrow_array::{ArrayRef, RecordBatch, StringArray};
use arrow_schema::{ArrowError, DataType, Field as ArrowField, Schema, SchemaRef};
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::{Compression, Encoding, Type as Physical};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use tsdl_trace::Value;
use tsdl_trace::model::Field;

use super::columns::{Column, data_type};
use super::layout::LEADING;
use super::{Format, Origin};
use crate::export::appender::Appender;
use crate::format::TextArrays;

/// A row group, or the last one, of the file at a path.
struct Job {
    path: PathBuf,
    rows: RecordBatch,
    is_last: bool,
}

pub struct Parquet {
    jobs: Option<SyncSender<Job>>,
    encoder: Option<JoinHandle<anyhow::Result<()>>>,
}

impl Default for Parquet {
    fn default() -> Self {
        let (jobs, queue) = mpsc::sync_channel(2);
        let mut writers = HashMap::new();
        Self {
            jobs: Some(jobs),
            encoder: Some(thread::spawn(move || {
                queue
                    .into_iter()
                    .try_for_each(|job| encode(job, &mut writers))
            })),
        }
    }
}

fn encode(
    job: Job,
    writers: &mut HashMap<PathBuf, ArrowWriter<BufWriter<Appender>>>,
) -> anyhow::Result<()> {
    let mut writer = match writers.remove(&job.path) {
        Some(writer) => writer,
        None => ArrowWriter::try_new(
            BufWriter::new(Appender(job.path.clone())),
            job.rows.schema(),
            Some(properties(job.rows.schema_ref())?),
        )?,
    };
    writer.write(&job.rows)?;
    if job.is_last {
        writer
            .into_inner()?
            .into_inner()
            .map_err(std::io::IntoInnerError::into_error)?;
    } else {
        writer.flush()?;
        writers.insert(job.path, writer);
    }
    Ok(())
}

/// Text repeats and gets a dictionary, and integers are stored as differences. Only time, which queries filter by, has
/// statistics. Its differences are noise, which would not compress.
fn properties(schema: &Schema) -> anyhow::Result<WriterProperties> {
    let base = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_column_statistics_enabled(LEADING[0].into(), EnabledStatistics::Chunk)
        .set_column_compression(LEADING[0].into(), Compression::UNCOMPRESSED)
        .set_write_batch_size(1 << 13);
    let leaves = ArrowSchemaConverter::new().convert(schema)?;
    let properties =
        leaves
            .columns()
            .iter()
            .fold(base, |properties, leaf| match leaf.physical_type() {
                Physical::BYTE_ARRAY => {
                    properties.set_column_dictionary_enabled(leaf.path().clone(), true)
                }
                Physical::INT32 | Physical::INT64 => properties
                    .set_column_encoding(leaf.path().clone(), Encoding::DELTA_BINARY_PACKED),
                _ => properties,
            });
    Ok(properties.build())
}

pub struct Table {
    path: PathBuf,
    schema: SchemaRef,
    time: Column,
    /// For each row, the index of its trace's and stream's names.
    origins: Vec<u32>,
    /// The names of each trace and stream that the table has had, and their index by that of the stream.
    names: Vec<[String; 2]>,
    indices: crate::lazy::Lazy<u32>,
    columns: Vec<Column>,
    cells: usize,
}

impl Table {
    fn take_rows(&mut self) -> Result<RecordBatch, ArrowError> {
        let origins = [0, 1].map(|which| {
            let names = self
                .origins
                .iter()
                .map(|&row| &self.names[row as usize][which]);
            Ok(Arc::new(StringArray::from_iter_values(names)) as ArrayRef)
        });
        self.origins = Vec::new();
        let arrays = once(self.time.take())
            .chain(origins)
            .chain(self.columns.iter_mut().map(Column::take));
        RecordBatch::try_new(Arc::clone(&self.schema), arrays.collect::<Result<_, _>>()?)
    }
}

impl Parquet {
    fn send(&mut self, table: &mut Table, is_last: bool) -> anyhow::Result<()> {
        let job = Job {
            path: table.path.clone(),
            rows: table.take_rows()?,
            is_last,
        };
        // The encoder only stops early for an error.
        if self
            .jobs
            .as_ref()
            .is_some_and(|jobs| jobs.send(job).is_ok())
        {
            Ok(())
        } else {
            self.finish()
        }
    }
}

impl Format for Parquet {
    const EXTENSION: &'static str = "parquet";
    const HAS_WIDE_TIMES: bool = false;
    type Table = Table;

    fn create(
        &mut self,
        path: PathBuf,
        columns: &[(String, Field)],
        text_arrays: TextArrays,
    ) -> anyhow::Result<Table> {
        let leading = LEADING
            .into_iter()
            .zip([DataType::Int64, DataType::Utf8, DataType::Utf8])
            .map(|(name, ty)| ArrowField::new(name, ty, name == LEADING[0]));
        let schema = Arc::new(Schema::new(
            leading
                .chain(
                    columns
                        .iter()
                        .map(|(name, field)| ArrowField::new(name, data_type(field), true)),
                )
                .collect::<Vec<_>>(),
        ));
        let (columns, (origins, names, indices)) = (
            columns
                .iter()
                .map(|(_, field)| Column::new(data_type(field), text_arrays))
                .collect(),
            Default::default(),
        );
        Ok(Table {
            path,
            schema,
            time: Column::new(DataType::Int64, text_arrays),
            origins,
            names,
            indices,
            columns,
            cells: 0,
        })
    }

    #[inline(always)]
    fn begin_row(table: &mut Table, time: Option<i128>, origin: &Origin) {
        match time.and_then(|time| i64::try_from(time).ok()) {
            Some(time) => table.time.push_word(time.cast_unsigned()),
            None => table.time.push_null(),
        }
        table.origins.push(*table.indices.get(origin.index, || {
            table
                .names
                .push([origin.trace.clone(), origin.stream.clone()]);
            table.names.len() as u32 - 1
        }));
    }

    #[inline(always)]
    fn cell(table: &mut Table, column: usize, field: &Field, value: Value) {
        table.columns[column].push(field, value);
        table.cells += 1;
    }

    #[inline]
    fn end_row(table: &mut Table) -> anyhow::Result<()> {
        if std::mem::take(&mut table.cells) < table.columns.len() {
            table
                .columns
                .iter_mut()
                .filter(|column| column.len < table.time.len)
                .for_each(Column::push_null);
        }
        Ok(())
    }

    fn buffered_bytes(table: &Table) -> usize {
        // The names of trace and stream are spelt out for the encoder.
        table.time.len * 48 + table.columns.iter().map(Column::size).sum::<usize>()
    }

    fn shrink(table: &mut Table) {
        table
            .columns
            .iter_mut()
            .chain([&mut table.time])
            .for_each(Column::shrink);
    }

    fn flush(&mut self, table: &mut Table) -> anyhow::Result<()> {
        self.send(table, false)
    }

    fn close(&mut self, mut table: Table) -> anyhow::Result<()> {
        self.send(&mut table, true)
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        self.jobs = None;
        self.encoder.take().map_or(Ok(()), |encoder| {
            encoder
                .join()
                .unwrap_or_else(|_| Err(anyhow!("the Parquet encoder stopped")))
        })
    }
}

/// The encoder must not go on writing in a folder that a failed run is removing.
impl Drop for Parquet {
    fn drop(&mut self) {
        _ = self.finish();
    }
}
