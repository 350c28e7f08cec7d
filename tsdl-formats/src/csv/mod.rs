//! Tables as CSV. An enumeration has a second column for its label; arrays, structs and variants are JSON.
//!
//! ```
//! use tsdl_formats::{Notice, TextArrays, csv, import};
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| eprintln!("{notice}");
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//!
//! csv::write(&trace, "tables".as_ref(), TextArrays::EndAtNul, &observer)?;
//! let table = std::fs::read_to_string("tables/tick.csv")?;
//! assert!(table.lines().nth(1).unwrap().starts_with("1500000000,"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod events;

use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use tsdl_trace::model::{Field, Type};
use tsdl_trace::{Trace, Value, WideNumber};

use crate::dense_map::PacketCache;
use crate::error::Error;
use crate::export::appender::Appender;
use crate::json::values as json;
use crate::observer::{Observer, Summary};
use crate::render::{Literal, RunningNumber, Template, TextArrays, TextBuffer, hexadecimal_pair};
use crate::tables::Choice;
use crate::tables::cell::{cell_label, cell_text};
use crate::tables::format::{ColumnType, Number, Subject, TableFormat};
use crate::tables::parts::Parts;
use tsdl_metadata::UniqueNames;

/// How much text is collected for one write.
const WRITE_BYTES: usize = 200 << 10;

/// Writes `trace` as the folder `path`, with a CSV file for each event name, one of losses and one of spans.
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
    let format = || Csv {
        text_arrays,
        ready: Vec::new(),
        packet_numbers: PacketCache::default(),
    };
    let write_tables = || {
        let mut parts = Parts::new(trace, &Choice::All, format, observer)?;
        loop {
            let ready = parts.next_parts()?;
            if ready.is_empty() {
                return Ok(parts.summary());
            }
            for Part { table, text } in ready {
                Appender(path.join(&*table).with_extension("csv")).write_all(text.as_bytes())?;
            }
        }
    };
    write_tables().map_err(Error)
}

struct Csv {
    text_arrays: TextArrays,
    ready: Vec<Part>,
    /// For each stream, its latest packet and the cells from that, if they are all integers.
    packet_numbers: PacketCache<Option<Vec<Number>>>,
}

/// The next lines of the table with this name.
struct Part {
    table: Arc<str>,
    text: TextBuffer,
}

struct Column {
    /// The index of its cell. That of an enumeration's label is the next.
    cell: usize,
    /// The keys within its JSON.
    template: Template,
}

struct Table {
    name: Arc<str>,
    /// The finished rows.
    rows: TextBuffer,
    time: RunningNumber,
    columns: Vec<Column>,
    /// The cells of the current row, each after its comma, in the order in which they were given.
    cell_text: TextBuffer,
    /// Where each of those lies in `cell_text`. A cell that has not been given is empty.
    cell_ranges: Vec<Range<usize>>,
    quoter: Quoter,
}

impl Table {
    /// Gives a column that has one cell the text that `append` makes, with its comma.
    #[inline(always)]
    fn set_cell(&mut self, column: usize, append: impl FnOnce(&mut Self)) {
        let start = self.cell_text.len();
        append(self);
        self.cell_ranges[self.columns[column].cell] = start..self.cell_text.len();
    }

    #[inline(always)]
    fn set_value(&mut self, column: usize, field: &Field, value: Value) {
        // Only what is common is inlined into the loop over an event's fields.
        if let Value::Unsigned(number) = value {
            Csv::number_cell(self, column, Number::Unsigned(number));
        } else if let Value::Signed(number) = value {
            Csv::number_cell(self, column, Number::Signed(number));
        } else if let Value::Text(text) = value {
            let text = cell_text(field, text, self.columns[column].template.text_arrays);
            self.set_cell(column, |table| {
                table.quoter.append_text(&text, &mut table.cell_text)
            });
        } else {
            self.set_any_value(column, field, value);
        }
    }

    #[inline(never)]
    fn set_any_value(&mut self, column: usize, field: &Field, value: Value) {
        let Column { cell, template } = &self.columns[column];
        let buffer = &mut self.cell_text;
        let start = buffer.len();
        append_cell(field, value, template, &mut self.quoter, buffer);
        let end = buffer.len();
        self.cell_ranges[*cell] = start..end;
        if let Value::Enumeration(value) = value {
            template.enumeration(value, buffer, |buffer| {
                let label = cell_label(value.labels()).unwrap_or_default();
                self.quoter.append_text(label.as_bytes(), buffer);
            });
            self.cell_ranges[cell + 1] = end..buffer.len();
        }
    }

    /// Moves the cells of the current row to the finished rows.
    #[inline]
    fn finish_row(&mut self) {
        // Nearly always, the cells were given in order, and only some at the end are null.
        let mut end = 0;
        let mut cells_in_order = 0;
        for range in &self.cell_ranges {
            if range.start != end || range.is_empty() {
                break;
            }
            end = range.end;
            cells_in_order += 1;
        }
        // The first cell of a row goes without its comma.
        let cells = self.cell_text.as_bytes();
        self.rows.bytes(cells.get(1..end).unwrap_or_default());
        for (index, range) in self.cell_ranges.iter().enumerate().skip(cells_in_order) {
            self.rows.fixed_if(index > 0, b",");
            if let [_comma, cell @ ..] = &cells[range.clone()] {
                self.rows.bytes(cell);
            }
        }
        self.rows.fixed(b"\n");
        self.cell_text.clear();
        self.cell_ranges.fill(0..0);
    }
}

/// Puts the cells that need it in quotes.
#[derive(Default)]
struct Quoter {
    rules: csv_core::Writer,
    /// Room for the cell that is being quoted.
    unquoted: Vec<u8>,
}

impl Quoter {
    /// Takes all of `buffer` from `start` on as a cell.
    #[inline]
    fn quote(&mut self, buffer: &mut TextBuffer, start: usize) {
        let cell = &buffer.as_bytes()[start..];
        if !self.rules.should_quote(cell) {
            return;
        }
        cell.clone_into(&mut self.unquoted);
        buffer.truncate(start);
        buffer.fixed(b"\"");
        buffer.fill(2 * self.unquoted.len(), |room| {
            let (_, _, written) = csv_core::quote(&self.unquoted, room, b'"', b'"', true);
            written
        });
        buffer.fixed(b"\"");
    }

    /// Appends a comma and a cell of text.
    #[inline(never)]
    fn append_text(&mut self, text: &[u8], buffer: &mut TextBuffer) {
        buffer.fixed(b",");
        let start = buffer.len();
        if needs_apostrophe(text) {
            buffer.fixed(b"'");
        }
        buffer.bytes(text);
        self.quote(buffer, start);
    }
}

/// Whether a spreadsheet would run `text` as a formula. Text that starts with an apostrophe gets another, so that one
/// can always be taken off.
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

impl TableFormat for Csv {
    type Table = Table;
    type Part = Part;
    /// A comma and a cell.
    type Name = Rc<Literal>;

    fn create(&mut self, name: &str, _: Subject, types: &[ColumnType]) -> Table {
        let mut names = UniqueNames::ignoring_case(&[]);
        for column in types {
            names.claim(&column.name);
        }
        let mut heading = Vec::new();
        let mut columns = Vec::new();
        for ColumnType { name, cells } in types {
            let field = cells.field().unwrap_or(Field::empty());
            columns.push(Column {
                cell: heading.len(),
                template: json::template(field, "", self.text_arrays),
            });
            heading.push(name.clone());
            if matches!(field.ty, Type::Enumeration(_)) {
                heading.push(names.claim(&format!("{name}_label")));
            }
        }
        let mut table = Table {
            name: name.into(),
            rows: TextBuffer::default(),
            time: RunningNumber::default(),
            columns,
            cell_text: TextBuffer::default(),
            cell_ranges: Vec::new(),
            quoter: Quoter::default(),
        };
        for name in heading {
            let cells = &mut table.cell_text;
            let start = cells.len();
            table.quoter.append_text(name.as_bytes(), cells);
            table.cell_ranges.push(start..cells.len());
        }
        table.finish_row();
        table
    }

    fn prepare_name(&mut self, text: &str) -> Rc<Literal> {
        let append = |buffer: &mut _| Quoter::default().append_text(text.as_bytes(), buffer);
        Rc::new(Literal::of(append))
    }

    fn vary_labels(table: &mut Table, column: usize) {
        table.columns[column].template.keep_no_labels();
    }

    #[inline]
    fn time_cell(table: &mut Table, column: usize, time: i128) {
        table.set_cell(column, |table| {
            table.cell_text.fixed(b",");
            table.time.write(time, &mut table.cell_text);
        });
    }

    #[inline(always)]
    fn name_cell(table: &mut Table, column: usize, name: &Rc<Literal>) {
        table.set_cell(column, |table| table.cell_text.literal(name));
    }

    #[inline(always)]
    fn number_cell(table: &mut Table, column: usize, number: Number) {
        table.set_cell(
            column,
            #[inline(always)]
            |table| {
                table.cell_text.fixed(b",");
                match number {
                    Number::Signed(number) => table.cell_text.signed(number),
                    Number::Unsigned(number) => table.cell_text.unsigned(number),
                }
            },
        );
    }

    #[inline]
    fn text_cell(table: &mut Table, column: usize, text: &str) {
        table.set_value(column, Field::empty(), Value::Text(text.into()));
    }

    #[inline]
    fn end_row(&mut self, table: &mut Table) {
        table.finish_row();
        if table.rows.len() > WRITE_BYTES {
            self.flush(table);
        }
    }

    fn buffered_bytes(&self, table: &Table) -> usize {
        table.rows.capacity()
    }

    fn flush(&mut self, table: &mut Table) {
        self.ready.push(Part {
            table: Arc::clone(&table.name),
            text: std::mem::take(&mut table.rows),
        });
    }

    fn close(&mut self, mut table: Table) {
        self.flush(&mut table);
    }

    fn ready(&mut self) -> &mut Vec<Part> {
        &mut self.ready
    }
}

/// Appends a comma and the cell for `value`.
#[inline(always)]
fn append_cell(
    field: &Field,
    value: Value,
    template: &Template,
    quoter: &mut Quoter,
    buffer: &mut TextBuffer,
) {
    if let Value::Text(text) = value {
        return quoter.append_text(&cell_text(field, text, template.text_arrays), buffer);
    }
    if let Value::WideText(text) = value {
        return quoter.append_text(template.text_arrays.of_wide(field, text).as_bytes(), buffer);
    }
    if let Value::Optional(optional) = value
        && let Some(content) = optional.value()
    {
        return append_cell(
            optional.content(),
            content,
            &template.children[0],
            quoter,
            buffer,
        );
    }
    buffer.fixed(b",");
    let start = buffer.len();
    match value {
        // An optional field that is absent leaves its cell empty.
        Value::Optional(_) => {}
        Value::BitMap(map) => buffer.unsigned(map.bits()),
        Value::Blob(bytes) => {
            // The prefix keeps spreadsheets from taking the digits for a number, and tells no bytes from no value.
            buffer.fixed(b"0x");
            for &byte in bytes {
                buffer.fixed(&hexadecimal_pair(byte));
            }
        }
        Value::Enumeration(value) => buffer.integer(value.value()),
        Value::Float(value) if !value.is_finite() => buffer.display(value),
        Value::Bits(bits) if field.integer().is_some() => {
            buffer.display(WideNumber::new(field, bits))
        }
        Value::Unsigned(_) | Value::Signed(_) | Value::Float(_) | Value::Boolean(_) => {
            json::value(field, value, template, buffer)
        }
        Value::Bits(_)
        | Value::Text(_)
        | Value::WideText(_)
        | Value::Array(_)
        | Value::Struct(_)
        | Value::Variant(_) => {
            json::value(field, value, template, buffer);
            quoter.quote(buffer, start);
        }
    }
}
