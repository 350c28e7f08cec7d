//! The column chunks of a row group, and their pages.

use std::sync::Arc;
use std::vec;

use anyhow::Context;
use arrow_schema::DataType;
use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::encodings::RunEncoder;
use super::output::Output;
use super::values::Values;
use crate::arrow::columns::Column;
use crate::arrow::levels::{Levels, Run};

/// A page ends with the row in which it reaches so many slots.
const PAGE_SLOTS: usize = 1 << 18;

/// A page ends within a row when it has so many slots, which the first version of data pages allows.
const MAX_PAGE_SLOTS: usize = 1 << 22;

pub struct RowGroup<'w> {
    writer: SerializedRowGroupWriter<'w, Output>,
    /// The columns of the file that have no chunk yet.
    leaves: vec::IntoIter<ColumnDescPtr>,
    names: &'w [Arc<str>],
    row_count: usize,
    compressor: snap::raw::Encoder,
}

impl<'w> RowGroup<'w> {
    pub fn new(
        writer: SerializedRowGroupWriter<'w, Output>,
        leaves: Vec<ColumnDescPtr>,
        names: &'w [Arc<str>],
    ) -> Self {
        Self {
            writer,
            leaves: leaves.into_iter(),
            names,
            row_count: 0,
            compressor: snap::raw::Encoder::new(),
        }
    }

    pub fn write(mut self, columns: &[Column]) -> anyhow::Result<()> {
        for column in columns {
            self.row_count = column.len();
            self.write_within(&Levels::of_rows(column.len()), column)?;
        }
        self.writer.close()?;
        Ok(())
    }

    /// Writes a chunk for `column`, or for each leaf within it.
    fn write_within(&mut self, outer: &Levels, column: &Column) -> anyhow::Result<()> {
        let mut levels = outer.of_column(column);
        if column.children.is_empty() {
            return self.write_chunk(&levels, column);
        }
        if matches!(column.ty, DataType::List(_)) {
            levels = levels.of_elements(column);
        }
        for child in &column.children {
            self.write_within(&levels, child)?;
        }
        Ok(())
    }

    fn write_chunk(&mut self, levels: &Levels, column: &Column) -> anyhow::Result<()> {
        let leaf = self
            .leaves
            .next()
            .context("a column is not in the schema")?;
        // Only time, which queries filter by, has statistics.
        let is_time = leaf.path().parts() == ["time_ns"];
        let statistics = is_time.then(|| time_statistics(column)).flatten();

        let mut pages = Pages {
            bytes: TrackedWrite::new(Vec::new()),
            uncompressed_size: 0,
            compressor: &mut self.compressor,
        };
        let mut values = Values::new(column, self.names)?;
        let mut encodings = vec![Encoding::RLE, values.encoding()];
        let dictionary = values.dictionary();
        if let Some(dictionary) = dictionary {
            encodings.push(Encoding::PLAIN);
            pages.write(&dictionary.bytes, |buf| Page::DictionaryPage {
                buf,
                num_values: dictionary.len,
                encoding: Encoding::PLAIN,
                is_sorted: false,
            })?;
        }
        let dictionary_offset = dictionary.map(|_| 0);
        let data_offset = pages.bytes.bytes_written();
        let slot_count = pages.write_data(levels, &mut values)?;

        let uncompressed_size = pages.uncompressed_size;
        let bytes = Bytes::from(pages.bytes.into_inner()?);
        let mut metadata = ColumnChunkMetaData::builder(leaf)
            .set_compression(Compression::SNAPPY)
            .set_encodings(encodings)
            .set_num_values(slot_count as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(uncompressed_size as i64)
            .set_dictionary_page_offset(dictionary_offset)
            .set_data_page_offset(data_offset as i64);
        if let Some(statistics) = statistics {
            metadata = metadata.set_statistics(statistics);
        }
        let chunk = ColumnCloseResult {
            bytes_written: bytes.len() as u64,
            rows_written: self.row_count as u64,
            metadata: metadata.build()?,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        Ok(self.writer.append_column(&bytes, chunk)?)
    }
}

/// The range of a column of times, if they are 64-bit integers.
fn time_statistics(column: &Column) -> Option<Statistics> {
    let (numbers, _) = column.bytes().as_chunks();
    let times = || numbers.iter().map(|&bytes| i64::from_le_bytes(bytes));
    let nulls = Some(column.null_count() as u64);
    (column.ty == DataType::Int64)
        .then(|| Statistics::int64(times().min(), times().max(), None, nulls, false))
}

/// The pages of a chunk so far.
struct Pages<'c> {
    bytes: TrackedWrite<Vec<u8>>,
    uncompressed_size: usize,
    compressor: &'c mut snap::raw::Encoder,
}

/// The levels of the data page that is being filled.
struct OpenPage {
    repetitions: RunEncoder,
    definitions: RunEncoder,
    slot_count: usize,
    value_count: usize,
}

impl OpenPage {
    fn new(levels: &Levels) -> Self {
        Self {
            repetitions: RunEncoder::new(levels.max_repetition.into()),
            definitions: RunEncoder::new(levels.max_definition.into()),
            slot_count: 0,
            value_count: 0,
        }
    }

    #[inline]
    fn add(&mut self, run: Run, levels: &Levels) {
        if levels.max_repetition > 0 {
            self.repetitions.push(run.repetition.into(), run.len);
        }
        self.definitions.push(run.definition.into(), run.len);
        self.slot_count += run.len;
        if levels.has_values(&run) {
            self.value_count += run.len;
        }
    }
}

impl Pages<'_> {
    /// Compresses `content`, and writes the page that `describe` makes of that.
    fn write(
        &mut self,
        content: &[u8],
        describe: impl FnOnce(Bytes) -> Page,
    ) -> anyhow::Result<()> {
        let compressed = self.compressor.compress_vec(content)?;
        let page = CompressedPage::new(describe(compressed.into()), content.len());
        let written = SerializedPageWriter::new(&mut self.bytes).write_page(page)?;
        self.uncompressed_size += written.uncompressed_size;
        Ok(())
    }

    /// Writes all data pages, and gives the number of their slots.
    fn write_data(&mut self, levels: &Levels, values: &mut Values) -> anyhow::Result<usize> {
        let mut slot_count = 0;
        let mut page = OpenPage::new(levels);
        for mut run in levels.runs() {
            slot_count += run.len;
            while run.len > 0 {
                let starts_rows = run.repetition == 0;
                let limit = if starts_rows {
                    PAGE_SLOTS
                } else {
                    MAX_PAGE_SLOTS
                };
                if page.slot_count >= limit {
                    self.write_data_page(page, levels, values)?;
                    page = OpenPage::new(levels);
                }
                let len = run.len.min(MAX_PAGE_SLOTS - page.slot_count);
                page.add(Run { len, ..run }, levels);
                run.len -= len;
            }
        }
        self.write_data_page(page, levels, values)?;
        Ok(slot_count)
    }

    fn write_data_page(
        &mut self,
        page: OpenPage,
        levels: &Levels,
        values: &mut Values,
    ) -> anyhow::Result<()> {
        let mut content = Vec::new();
        let repetitions = (levels.max_repetition > 0).then_some(page.repetitions);
        for encoder in repetitions.into_iter().chain([page.definitions]) {
            let encoded = encoder.finish();
            content.extend((encoded.len() as u32).to_le_bytes());
            content.extend(encoded);
        }
        values.encode_next(page.value_count, &mut content);
        self.write(&content, |buf| Page::DataPage {
            buf,
            num_values: page.slot_count as u32,
            encoding: values.encoding(),
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        })
    }
}
