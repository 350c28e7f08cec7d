//! The file of one table: its parts become row groups of a useful size.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::mem;
use std::path::Path;
use std::sync::Arc;

use parquet::arrow::{ARROW_SCHEMA_META_KEY, ArrowSchemaConverter, encode_arrow_schema};
use parquet::file::metadata::{
    FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::properties::DEFAULT_CREATED_BY;
use parquet::file::writer::TrackedWrite;
use parquet::schema::types::SchemaDescPtr;

use super::chunk::{Output, RowGroup, Workspace};
use super::levels::PagedLevels;
use super::spill::{Spill, Spilled};
use crate::arrow::columns::Column;
use crate::arrow::table::{Heading, PART_ROWS, Part};

/// A row group has at least so many rows or so many bytes of values, unless it is the last or a large one follows.
const ROW_GROUP_ROWS: usize = PART_ROWS;
const ROW_GROUP_BYTES: usize = 4 << 20;

/// What a file starts with.
const MAGIC: &[u8] = b"PAR1";
const FORMAT_VERSION: i32 = 1;

/// How much is collected for one write.
const WRITE_BYTES: usize = 128 << 10;

/// The rows of a table that lie in the spill.
#[derive(Default)]
struct Waiting {
    parts: Vec<Spilled>,
    row_count: usize,
    bytes: usize,
}

/// The file is only open while row groups are written to it, so that a trace can have any number of tables.
#[derive(Default)]
pub struct TableFile {
    /// It is made for the first row group.
    schema: Option<SchemaDescPtr>,
    row_groups: Vec<RowGroupMetaData>,
    len: usize,
    waiting: Waiting,
}

impl TableFile {
    /// Takes the next rows. The last ones complete the file.
    pub fn add(
        &mut self,
        part: Part,
        folder: &Path,
        spill: &mut Spill,
        workspace: &mut Workspace,
    ) -> anyhow::Result<()> {
        let bytes = part.size();
        // A part that is large enough is not copied to join the rows before it.
        let stands_alone = self.waiting.parts.is_empty() && part.is_last
            || part.row_count >= ROW_GROUP_ROWS
            || bytes >= ROW_GROUP_BYTES;
        if !stands_alone {
            self.waiting.parts.push(spill.store(&part.columns)?);
            self.waiting.row_count += part.row_count;
            self.waiting.bytes += bytes;
            let has_enough =
                self.waiting.row_count >= ROW_GROUP_ROWS || self.waiting.bytes >= ROW_GROUP_BYTES;
            if !has_enough && !part.is_last {
                return Ok(());
            }
        }

        let schema = match self.schema.take() {
            Some(schema) => schema,
            None => Arc::new(ArrowSchemaConverter::new().convert(&part.heading.schema)?),
        };
        let mut output = self.open(&folder.join(&*part.heading.name).with_extension("parquet"))?;
        let mut write_row_group = |columns: &[Column]| {
            let row_group = RowGroup {
                output: &mut output,
                workspace,
                schema: &schema,
                names: &part.names,
                paged_levels: PagedLevels::default(),
                chunks: Vec::with_capacity(schema.num_columns()),
            };
            let metadata = row_group.write(columns, self.row_groups.len());
            metadata.map(|metadata| self.row_groups.push(metadata))
        };
        let waiting = mem::take(&mut self.waiting);
        if waiting.row_count > 0 {
            let mut joined: Vec<_> = part.columns.iter().map(Column::emptied).collect();
            for spilled in &waiting.parts {
                spill.load(spilled, &mut joined)?;
            }
            write_row_group(&joined)?;
        }
        if stands_alone && part.row_count > 0 {
            write_row_group(&part.columns)?;
        }
        if part.is_last {
            let footer = footer(&part.heading, schema, mem::take(&mut self.row_groups));
            ParquetMetaDataWriter::new(&mut output.file, &footer).finish()?;
        } else {
            self.schema = Some(schema);
        }
        self.len = output.offset();
        Ok(output.file.flush()?)
    }

    fn open(&self, path: &Path) -> anyhow::Result<Output> {
        let file = File::options().create(true).append(true).open(path)?;
        let mut file = TrackedWrite::new(BufWriter::with_capacity(WRITE_BYTES, file));
        if self.len == 0 {
            file.write_all(MAGIC)?;
        }
        Ok(Output {
            file,
            start: self.len,
        })
    }
}

fn footer(
    heading: &Heading,
    schema: SchemaDescPtr,
    row_groups: Vec<RowGroupMetaData>,
) -> ParquetMetaData {
    let arrow_schema = KeyValue::new(
        ARROW_SCHEMA_META_KEY.to_owned(),
        encode_arrow_schema(&heading.schema),
    );
    let file = FileMetaData::new(
        FORMAT_VERSION,
        row_groups.iter().map(RowGroupMetaData::num_rows).sum(),
        Some(DEFAULT_CREATED_BY.to_owned()),
        Some(vec![arrow_schema]),
        schema,
        None,
    );
    ParquetMetaData::new(file, row_groups)
}
