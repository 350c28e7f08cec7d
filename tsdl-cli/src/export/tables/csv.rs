//! Tables as CSV. An enumeration has a second column for its label; arrays, structs and variants are JSON.

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use tsdl_trace::Value;
use tsdl_trace::model::{Field, Type};

use super::cell::{cell_label, cell_text};
use super::layout::LEADING;
use super::{Format, Origin};
use crate::export::appender::Appender;
use crate::export::unique::Unique;
use crate::format::{Literal, Running, Sheet, Template, TextArrays, json};
use crate::lazy::Lazy;

/// How much text is collected for one write.
const WRITE_BYTES: usize = 200 << 10;

#[derive(Default)]
pub struct Csv;

pub struct Table {
    file: Appender,
    /// The rows so far, and the leading cells of the current one.
    rows: Sheet,
    time: Running,
    /// For each stream, the cells that name it and its trace.
    origins: Lazy<Literal>,
    /// For each column, the index of its first cell and the keys within its JSON.
    columns: Vec<(usize, Template)>,
    /// The other cells of the current row, each with its comma, as parts of `loose`.
    cells: Vec<Range<usize>>,
    loose: Sheet,
    quoter: Quoter,
}

/// Puts the cells that need it in quotes.
#[derive(Default)]
struct Quoter {
    rules: csv_core::Writer,
    plain: Vec<u8>,
}

impl Quoter {
    /// Takes all of `sheet` from `start` on as a cell.
    #[inline]
    fn quote(&mut self, sheet: &mut Sheet, start: usize) {
        if self.rules.should_quote(&sheet.as_bytes()[start..]) {
            sheet.as_bytes()[start..].clone_into(&mut self.plain);
            sheet.truncate(start);
            sheet.fixed(b"\"");
            sheet.fill(2 * self.plain.len(), |room| {
                csv_core::quote(&self.plain, room, b'"', b'"', true).2
            });
            sheet.fixed(b"\"");
        }
    }

    /// Appends a comma and a cell. Text that a spreadsheet would run as a formula gets an apostrophe before it, and so
    /// does text that has one.
    #[inline(never)]
    fn text(&mut self, text: &[u8], sheet: &mut Sheet) {
        let start = sheet.len() + 1;
        sheet.put(*b",'", 1 + usize::from(needs_apostrophe(text)));
        sheet.bytes(text);
        self.quote(sheet, start);
    }
}

fn needs_apostrophe(text: &[u8]) -> bool {
    match (text, text.trim_ascii_start()) {
        ([b'\t' | b'\r' | b'\n' | b'\'', ..], _) | (_, [b'=' | b'@', ..]) => true,
        (_, signed @ [b'+' | b'-', ..]) => !is_number(signed),
        _ => false,
    }
}

/// Whether a spreadsheet takes `text` as a number, and so runs nothing. It knows no `inf` or `nan`.
fn is_number(text: &[u8]) -> bool {
    let has_no_word = text
        .iter()
        .all(|byte| !byte.is_ascii_alphabetic() || byte.eq_ignore_ascii_case(&b'e'));
    has_no_word && std::str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok())
}

impl Format for Csv {
    const EXTENSION: &'static str = "csv";
    const HAS_WIDE_TIMES: bool = true;
    type Table = Table;

    fn create(
        &mut self,
        path: PathBuf,
        columns: &[(String, Field)],
        text_arrays: TextArrays,
    ) -> anyhow::Result<Table> {
        let (mut heading, mut names) = (Vec::new(), Unique::default());
        columns.iter().for_each(|(name, _)| _ = names.claim(name));
        let columns = columns.iter().map(|(name, field)| {
            let first = heading.len();
            heading.push(name.clone());
            heading.extend(
                matches!(field.ty, Type::Enumeration(_))
                    .then(|| names.claim(&format!("{name}_label"))),
            );
            (first, json::template(field, "", text_arrays))
        });
        let (columns, (mut rows, time, origins, loose, mut quoter)): (_, (Sheet, _, _, _, Quoter)) =
            (columns.collect(), Default::default());
        rows.text(&LEADING.join(","));
        heading
            .iter()
            .for_each(|name| quoter.text(name.as_bytes(), &mut rows));
        rows.fixed(b"\n");
        Ok(Table {
            file: Appender(path),
            rows,
            time,
            origins,
            columns,
            cells: vec![0..0; heading.len()],
            loose,
            quoter,
        })
    }

    fn vary_labels(table: &mut Table, column: usize) {
        table.columns[column].1.keep_no_labels();
    }

    #[inline]
    fn begin_row(table: &mut Table, time: Option<i128>, origin: &Origin) {
        time.into_iter()
            .for_each(|time| table.time.write(time, &mut table.rows));
        table.rows.literal(table.origins.get(origin.index, || {
            Literal::of(|sheet| {
                [&origin.trace, &origin.stream]
                    .iter()
                    .for_each(|name| table.quoter.text(name.as_bytes(), sheet))
            })
        }));
    }

    #[inline(always)]
    fn cell(table: &mut Table, column: usize, field: &Field, value: Value) {
        let Table {
            loose,
            quoter,
            cells,
            columns,
            ..
        } = table;
        let (start, (cell, template)) = (loose.len(), &columns[column]);
        match value {
            Value::Text(text) => quoter.text(&cell_text(field, text, template.text_arrays), loose),
            value => {
                loose.fixed(b",");
                match value {
                    Value::Enumeration(value) => loose.integer(value.value()),
                    Value::Float(value) if !value.is_finite() => loose.display(value),
                    Value::Bits(bits)
                        if field.integer().is_some_and(|integer| integer.bits > 128) =>
                    {
                        loose.display(bits)
                    }
                    Value::Unsigned(_) | Value::Signed(_) | Value::Float(_) => {
                        json::value(field, value, template, loose)
                    }
                    _ => {
                        json::value(field, value, template, loose);
                        quoter.quote(loose, start + 1);
                    }
                }
            }
        }
        cells[*cell] = start..loose.len();
        if let Value::Enumeration(value) = value {
            template.enumeration(value, loose, |sheet| {
                quoter.text(cell_label(value).unwrap_or_default().as_bytes(), sheet)
            });
            cells[cell + 1] = cells[*cell].end..loose.len();
        }
    }

    #[inline]
    fn end_row(table: &mut Table) -> anyhow::Result<()> {
        // Nearly always, every cell has been given, and in order.
        let end = table.cells.iter().try_fold(0, |end, cell| {
            (cell.start == end && cell.end > end).then_some(cell.end)
        });
        if end.is_some() {
            table.rows.bytes(table.loose.as_bytes());
        } else {
            for cell in &table.cells {
                table.rows.bytes(if cell.is_empty() {
                    b","
                } else {
                    &table.loose.as_bytes()[cell.clone()]
                });
            }
        }
        table.rows.fixed(b"\n");
        table.loose.clear();
        table.cells.fill(0..0);
        if table.rows.len() > WRITE_BYTES {
            table.file.write_all(table.rows.as_bytes())?;
            table.rows.clear();
        }
        Ok(())
    }

    fn buffered_bytes(table: &Table) -> usize {
        table.rows.capacity()
    }

    fn flush(&mut self, table: &mut Table) -> anyhow::Result<()> {
        Ok(table
            .file
            .write_all(std::mem::take(&mut table.rows).as_bytes())?)
    }

    fn close(&mut self, mut table: Table) -> anyhow::Result<()> {
        self.flush(&mut table)
    }
}
