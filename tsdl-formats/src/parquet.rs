//! Tables as Parquet. This thread collects the record batches, and another encodes them.
//!
//! ```
//! use tsdl_formats::{Notice, TextArrays, import, parquet};
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| eprintln!("{notice}");
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//!
//! parquet::write(&trace, "tables".as_ref(), TextArrays::EndAtNul, &observer)?;
//! assert!(std::fs::read("tables/tick.parquet")?.starts_with(b"PAR1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::collections::HashMap;
use std::io::{BufWriter, IntoInnerError};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{fs, thread};

use arrow_schema::Schema;
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::{Compression, Encoding, Type as Physical};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use tsdl_trace::Trace;

use crate::arrow::{RecordBatches, TableBatch};
use crate::error::Error;
use crate::export::appender::Appender;
use crate::observer::{Observer, Summary};
use crate::render::TextArrays;
use crate::tables::layout::TIME;

/// How many batches may wait for the encoder.
const QUEUED_BATCHES: usize = 2;

type FileWriter = ArrowWriter<BufWriter<Appender>>;

/// Writes `trace` as the folder `path`, with a Parquet file for each event name and one of losses.
///
/// # Errors
/// If `path` exists or cannot be written. Part of the output may then be left.
pub fn write(
    trace: &Trace,
    path: &Path,
    text_arrays: TextArrays,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    fs::create_dir(path).map_err(|error| Error(error.into()))?;
    let batches = RecordBatches::new(trace, text_arrays, observer)?;
    let (sender, queue) = mpsc::sync_channel(QUEUED_BATCHES);
    thread::scope(|scope| {
        let encoder = scope.spawn(|| encode(queue, path));
        let summary = collect(batches, sender);
        let encoded = encoder
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        encoded.map_err(Error).and(summary)
    })
}

fn collect(batches: RecordBatches, encoder: SyncSender<TableBatch>) -> Result<Summary, Error> {
    let mut summary = Summary::default();
    for batch in batches {
        let batch = batch?;
        summary.has_events |= batch.event_name.is_some();
        // The encoder only stops early for an error of its own.
        if encoder.send(batch).is_err() {
            break;
        }
    }
    Ok(summary)
}

/// Writes each batch as a row group of its table's file in `folder`.
fn encode(queue: Receiver<TableBatch>, folder: &Path) -> anyhow::Result<()> {
    let mut writers = HashMap::<Arc<str>, FileWriter>::new();
    for batch in queue {
        let mut writer = match writers.remove(&batch.table) {
            Some(writer) => writer,
            None => {
                let file = Appender(folder.join(&*batch.table).with_extension("parquet"));
                let schema = batch.rows.schema();
                let properties = properties(&schema)?;
                ArrowWriter::try_new(BufWriter::new(file), schema, Some(properties))?
            }
        };
        writer.write(&batch.rows)?;
        if batch.is_last {
            writer
                .into_inner()?
                .into_inner()
                .map_err(IntoInnerError::into_error)?;
        } else {
            writer.flush()?;
            writers.insert(batch.table, writer);
        }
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
        .set_column_statistics_enabled(TIME.into(), EnabledStatistics::Chunk)
        .set_column_compression(TIME.into(), Compression::UNCOMPRESSED)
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
