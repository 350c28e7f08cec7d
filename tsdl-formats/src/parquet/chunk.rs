//! The column chunks of a row group, and their pages.

use std::fs::File;
use std::io::BufWriter;
use std::sync::Arc;

use anyhow::Context;
use arrow_schema::DataType;
use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::SchemaDescPtr;

use super::levels::{PageLevels, PagedLevels};
use super::values::Values;
use crate::arrow::columns::Column;
use crate::arrow::levels::Levels;

/// A page ends with the row in which it reaches so many slots, or about so many bytes of texts.
const PAGE_SLOTS: usize = 1 << 18;
const PAGE_TEXT_BYTES: usize = 1 << 20;

/// What is being appended to a file.
pub struct Output {
    pub file: TrackedWrite<BufWriter<File>>,
    /// The length that the file had before.
    pub start: usize,
}

impl Output {
    pub fn offset(&self) -> usize {
        self.start + self.file.bytes_written()
    }
}

/// What encodes one page after another, and keeps its memory between them.
pub struct Workspace {
    compressor: snap::raw::Encoder,
    content: Vec<u8>,
}

impl Default for Workspace {
    fn default() -> Self {
        Self {
            compressor: snap::raw::Encoder::new(),
            content: Vec::new(),
        }
    }
}

pub struct RowGroup<'w> {
    pub output: &'w mut Output,
    pub workspace: &'w mut Workspace,
    pub schema: &'w SchemaDescPtr,
    pub names: &'w [Arc<str>],
    pub paged_levels: PagedLevels,
    /// The chunks that are written.
    pub chunks: Vec<ColumnChunkMetaData>,
}

impl RowGroup<'_> {
    /// Writes `columns` as the row group with this `index`.
    pub fn write(mut self, columns: &[Column], index: usize) -> anyhow::Result<RowGroupMetaData> {
        let offset = self.output.offset();
        let row_count = columns.first().map_or(0, Column::len);
        let rows = Levels::of_rows(row_count);
        for column in columns {
            self.write_within(&rows, column)?;
        }
        let sizes = self
            .chunks
            .iter()
            .map(ColumnChunkMetaData::uncompressed_size);
        let metadata = RowGroupMetaData::builder(Arc::clone(self.schema))
            .set_num_rows(row_count as i64)
            .set_total_byte_size(sizes.sum())
            .set_column_metadata(self.chunks)
            .set_ordinal(index.try_into()?)
            .set_file_offset(offset as i64);
        Ok(metadata.build()?)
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
        let leaf = self.schema.columns().get(self.chunks.len());
        let leaf = leaf.context("a column is not in the schema")?;
        // Only time, which queries filter by, has statistics.
        let is_time = leaf.path().parts() == ["time_ns"];
        let statistics = is_time.then(|| time_statistics(column)).flatten();

        let offset = self.output.offset();
        let mut pages = Pages {
            output: self.output,
            workspace: self.workspace,
            uncompressed_size: 0,
        };
        let mut values = Values::new(column, self.names)?;
        let mut encodings = vec![Encoding::RLE, values.encoding()];
        let dictionary = values.dictionary();
        if let Some(dictionary) = dictionary {
            encodings.push(Encoding::PLAIN);
            pages.workspace.content.clear();
            dictionary.encode(&mut pages.workspace.content);
            pages.write(|buf| Page::DictionaryPage {
                buf,
                num_values: dictionary.len(),
                encoding: Encoding::PLAIN,
                is_sorted: false,
            })?;
        }
        let dictionary_offset = dictionary.map(|_| offset as i64);
        let data_offset = pages.output.offset();
        let page_slots = match values {
            Values::Texts(_) => {
                let page_count = column.bytes().len().div_ceil(PAGE_TEXT_BYTES);
                (column.len() / page_count.max(1)).clamp(1, PAGE_SLOTS)
            }
            Values::Numbers { .. } | Values::Indexed(_) => PAGE_SLOTS,
        };
        let mut slot_count = 0;
        for page in self.paged_levels.of(levels, page_slots) {
            pages.write_data(page, &mut values)?;
            slot_count += page.slot_count;
        }

        let uncompressed_size = pages.uncompressed_size;
        let mut metadata = ColumnChunkMetaData::builder(Arc::clone(leaf))
            .set_compression(Compression::SNAPPY)
            .set_encodings(encodings)
            .set_num_values(slot_count as i64)
            .set_total_compressed_size((self.output.offset() - offset) as i64)
            .set_total_uncompressed_size(uncompressed_size as i64)
            .set_dictionary_page_offset(dictionary_offset)
            .set_data_page_offset(data_offset as i64);
        if let Some(statistics) = statistics {
            metadata = metadata.set_statistics(statistics);
        }
        self.chunks.push(metadata.build()?);
        Ok(())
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
    output: &'c mut Output,
    workspace: &'c mut Workspace,
    uncompressed_size: usize,
}

impl Pages<'_> {
    /// Compresses the content of the workspace, and writes the page that `describe` makes of that.
    fn write(&mut self, describe: impl FnOnce(Bytes) -> Page) -> anyhow::Result<()> {
        let Workspace {
            compressor,
            content,
        } = self.workspace;
        let compressed = compressor.compress_vec(content)?;
        let page = CompressedPage::new(describe(compressed.into()), content.len());
        let written = SerializedPageWriter::new(&mut self.output.file).write_page(page)?;
        self.uncompressed_size += written.uncompressed_size;
        Ok(())
    }

    fn write_data(&mut self, levels: &PageLevels, values: &mut Values) -> anyhow::Result<()> {
        let content = &mut self.workspace.content;
        content.clone_from(&levels.encoded);
        values.encode_next(levels.value_count, content);
        self.write(|buf| Page::DataPage {
            buf,
            num_values: levels.slot_count as u32,
            encoding: values.encoding(),
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        })
    }
}
