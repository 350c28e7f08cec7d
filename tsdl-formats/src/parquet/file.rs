//! The file of one table: its parts become row groups of a useful size.

use std::mem;
use std::path::Path;
use std::sync::Arc;

use parquet::arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::chunk::RowGroup;
use super::output::Output;
use super::spill::{Spill, Spilled};
use crate::arrow::columns::Column;
use crate::arrow::table::{Heading, PART_ROWS, Part};

/// A row group has at least so many rows or so many bytes of values, unless it is the last or a large one follows.
const ROW_GROUP_ROWS: usize = PART_ROWS;
const ROW_GROUP_BYTES: usize = 4 << 20;

type Writer = SerializedFileWriter<Output>;

/// The rows of a table that lie in the spill.
#[derive(Default)]
struct Waiting {
    parts: Vec<Spilled>,
    row_count: usize,
    bytes: usize,
}

#[derive(Default)]
pub struct TableFile {
    /// It is made for the first row group.
    writer: Option<Box<Writer>>,
    waiting: Waiting,
}

impl TableFile {
    /// Takes the next rows. The last ones complete the file.
    pub fn add(&mut self, part: Part, folder: &Path, spill: &mut Spill) -> anyhow::Result<()> {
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

        let mut writer = match self.writer.take() {
            Some(writer) => writer,
            None => Box::new(create(&part.heading, folder)?),
        };
        let waiting = mem::take(&mut self.waiting);
        if waiting.row_count > 0 {
            let mut joined: Vec<_> = part.columns.iter().map(Column::emptied).collect();
            for spilled in &waiting.parts {
                spill.load(spilled, &mut joined)?;
            }
            write_row_group(&mut writer, &joined, &part.names)?;
        }
        if stands_alone && part.row_count > 0 {
            write_row_group(&mut writer, &part.columns, &part.names)?;
        }
        if part.is_last {
            writer.finish()?;
        } else {
            writer.flush()?;
            self.writer = Some(writer);
        }
        Ok(())
    }
}

fn create(heading: &Heading, folder: &Path) -> anyhow::Result<Writer> {
    let schema = ArrowSchemaConverter::new().convert(&heading.schema)?;
    let mut properties = WriterProperties::builder()
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .build();
    add_encoded_arrow_schema_to_metadata(&heading.schema, &mut properties);
    let file = Output::new(folder.join(&*heading.name).with_extension("parquet"));
    Ok(Writer::new(
        file,
        schema.root_schema_ptr(),
        properties.into(),
    )?)
}

fn write_row_group(
    writer: &mut Writer,
    columns: &[Column],
    names: &[Arc<str>],
) -> anyhow::Result<()> {
    let leaves = writer.schema_descr().columns().to_vec();
    RowGroup::new(writer.next_row_group()?, leaves, names).write(columns)
}
