//! Tables as CSV. An enumeration has a second column for its label; arrays, structs and variants are JSON.

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use tsdl_trace::Value;
use tsdl_trace::model::{Field, Type};

use super::layout::LEADING;
use super::{Format, Origin, cell_text};
use crate::export::appender::Appender;
use crate::export::unique::Unique;
use crate::format::{Sheet, Template, json};

#[derive(Default)]
pub struct Csv;

pub struct Table {
    file: Appender,
    writer: csv::Writer<Vec<u8>>,
    /// For each column, the index of its first cell and the keys within its JSON.
    columns: Vec<(usize, Template)>,
    /// The cells of the current row, as parts of the sheet.
    cells: Vec<Range<usize>>,
    sheet: Sheet,
    record: csv::ByteRecord,
}

fn writer() -> csv::Writer<Vec<u8>> {
    csv::WriterBuilder::new().buffer_capacity(1 << 10).from_writer(Vec::new())
}

impl Table {
    #[inline]
    fn set(&mut self, cell: usize, write: impl FnOnce(&mut Sheet)) {
        let start = self.sheet.len();
        write(&mut self.sheet);
        self.cells[cell] = start..self.sheet.len();
    }

    /// Text that a spreadsheet would run as a formula gets an apostrophe before it, and so does text that has one.
    #[inline]
    fn set_text(&mut self, cell: usize, text: &[u8]) {
        let is_formula = matches!(text, [b'\t' | b'\r' | b'\n' | b'\'', ..])
            || matches!(text.trim_ascii_start(), [b'=' | b'+' | b'-' | b'@', ..]);
        self.set(cell, |sheet| {
            sheet.put(*b"'", usize::from(is_formula));
            sheet.bytes(text);
        });
    }
}

impl Format for Csv {
    const EXTENSION: &'static str = "csv";
    type Table = Table;

    fn create(&mut self, path: PathBuf, columns: &[(String, Field)]) -> anyhow::Result<Table> {
        let (mut heading, mut names) = (LEADING.map(str::to_owned).to_vec(), Unique::default());
        columns.iter().for_each(|(name, _)| _ = names.claim(name));
        let columns = columns.iter().map(|(name, field)| {
            let first = heading.len();
            heading.push(name.clone());
            heading.extend(matches!(field.ty, Type::Enumeration(_)).then(|| names.claim(&format!("{name}_label"))));
            (first, json::template(field, ""))
        });
        let (columns, mut writer) = (columns.collect(), writer());
        writer.write_record(&heading)?;
        Ok(Table {
            file: Appender(path),
            writer,
            columns,
            cells: vec![0..0; heading.len()],
            sheet: Sheet::default(),
            record: csv::ByteRecord::new(),
        })
    }

    #[inline]
    fn begin_row(table: &mut Table, time: Option<i128>, origin: &Origin) {
        table.sheet.clear();
        table.cells.fill(0..0);
        table.set(0, |sheet| time.into_iter().for_each(|time| sheet.integer(time)));
        table.set_text(1, origin.trace.as_bytes());
        table.set_text(2, origin.stream.as_bytes());
    }

    #[inline]
    fn cell(table: &mut Table, column: usize, field: &Field, value: Value) {
        let (cell, start) = (table.columns[column].0, table.sheet.len());
        match value {
            Value::Text(text) => return table.set_text(cell, &cell_text(field, text)),
            Value::Enumeration(value) => {
                table.set_text(cell + 1, value.labels().collect::<Vec<_>>().join("|").as_bytes());
                return table.set(cell, |sheet| sheet.integer(value.value()));
            }
            Value::Float(value) if !value.is_finite() => table.sheet.display(value),
            Value::Bits(bits) if field.integer().is_some_and(|integer| integer.bits > 128) => table.sheet.display(bits),
            value => json::value(field, value, &table.columns[column].1, &mut table.sheet),
        }
        table.cells[cell] = start..table.sheet.len();
    }

    #[inline]
    fn end_row(table: &mut Table) -> anyhow::Result<()> {
        table.record.clear();
        table.cells.iter().for_each(|cell| table.record.push_field(&table.sheet.as_bytes()[cell.clone()]));
        Ok(table.writer.write_byte_record(&table.record)?)
    }

    fn buffered_bytes(table: &Table) -> usize {
        table.writer.get_ref().len()
    }

    fn flush(&mut self, table: &mut Table) -> anyhow::Result<()> {
        Ok(table.file.write_all(&std::mem::replace(&mut table.writer, writer()).into_inner()?)?)
    }

    fn close(&mut self, mut table: Table) -> anyhow::Result<()> {
        self.flush(&mut table)
    }
}
