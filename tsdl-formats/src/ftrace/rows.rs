//! The events between the two passes. A row has an event's context, and each value both as text and as a number.
//!
//! Rows are stored in batches, each after its length, so that several threads can encode them. Numbers and lengths
//! take seven bits to a byte, because storing costs more than packing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Read, Write};

use super::field::{Datum, Field};
use super::line::EventLine;
use crate::import::spool::Spool;

/// The size at which a batch is full.
const BATCH_BYTES: usize = 1 << 20;

/// The most rows that wait for their time. One CPU has only a few.
const MAX_HELD_ROWS: usize = 1 << 14;

/// The bit that says that a number goes on in the next byte.
const MORE: u8 = 0x80;

/// A row that lies later than the lines around it say. The order of the members is that of the rows.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct HeldRow {
    time: u64,
    number: u64,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub struct RowWriter {
    spool: Spool,
    batch: Vec<u8>,
    held: BinaryHeap<Reverse<HeldRow>>,
    pub count: u64,
}

impl RowWriter {
    /// Adds the event of `line` at `time`. If that is later than the line's own, the row waits for a line that is as late.
    #[inline]
    pub fn add(
        &mut self,
        class: u32,
        line: &EventLine<&str>,
        time: u64,
        fields: &[Field],
    ) -> io::Result<()> {
        self.release(line.time);
        self.count += 1;
        if time > line.time {
            let mut bytes = Vec::new();
            encode(class, line, time, fields, &mut bytes);
            self.held.push(Reverse(HeldRow {
                time,
                number: self.count,
                bytes,
            }));
        } else {
            encode(class, line, time, fields, &mut self.batch);
        }
        if self.batch.len() >= BATCH_BYTES {
            self.store_batch()?;
        }
        Ok(())
    }

    /// Lets the rows go that wait for a time up to `time`.
    #[inline]
    pub fn release(&mut self, time: u64) {
        while let Some(Reverse(row)) = self.held.peek()
            && (row.time <= time || self.held.len() > MAX_HELD_ROWS)
        {
            self.batch.extend_from_slice(&row.bytes);
            self.held.pop();
        }
    }

    fn store_batch(&mut self) -> io::Result<()> {
        self.spool
            .write_all(&(self.batch.len() as u64).to_le_bytes())?;
        self.spool.write_all(&self.batch)?;
        self.batch.clear();
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Batches> {
        self.release(u64::MAX);
        self.store_batch()?;
        Ok(Batches {
            bytes_left: self.spool.end(),
            reader: Box::new(self.spool.into_reader()?),
        })
    }
}

#[inline]
fn encode(class: u32, line: &EventLine<&str>, time: u64, fields: &[Field], bytes: &mut Vec<u8>) {
    // An id is stored one higher, and 0 stands for none.
    let id = |id: Option<u32>| id.map_or(0, |id| u64::from(id) + 1);
    put_number(class.into(), bytes);
    bytes.extend_from_slice(&time.to_le_bytes());
    put_number(line.cpu.into(), bytes);
    put_number(id(line.pid), bytes);
    put_number(id(line.tgid.flatten()), bytes);
    put_text(line.task, bytes);
    put_text(line.flags, bytes);
    put_text(line.instance, bytes);
    for field in fields {
        let bits = match field.datum {
            Datum::Decimal(value) | Datum::Hexadecimal(value) | Datum::Octal(value) => value,
            Datum::Negative(value) => value.cast_unsigned(),
            Datum::Float
            | Datum::Text
            | Datum::Unread
            | Datum::Integers
            | Datum::Words
            | Datum::Frames => 0,
        };
        put_number(bits, bytes);
        put_text(field.text, bytes);
    }
}

#[inline]
fn put_number(mut number: u64, bytes: &mut Vec<u8>) {
    while number >= MORE.into() {
        bytes.push(number as u8 | MORE);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
fn put_text(text: &str, bytes: &mut Vec<u8>) {
    put_number(text.len() as u64, bytes);
    if !text.is_empty() {
        bytes.extend_from_slice(text.as_bytes());
    }
}

/// The stored batches.
pub struct Batches {
    reader: Box<dyn Read>,
    pub bytes_left: u64,
}

impl Batches {
    /// Replaces `batch` by the next one, which is empty after the last.
    pub fn read(&mut self, batch: &mut Vec<u8>) -> io::Result<()> {
        let mut len = [0; 8];
        if self.bytes_left > 0 {
            self.reader.read_exact(&mut len)?;
            self.bytes_left -= len.len() as u64 + u64::from_le_bytes(len);
        }
        batch.resize(u64::from_le_bytes(len) as usize, 0);
        self.reader.read_exact(batch)
    }
}

/// A row, apart from its values.
pub struct Row<'a> {
    pub class: usize,
    pub time: u64,
    pub cpu: u32,
    /// An id that is not known is -1.
    pub pid: i64,
    pub tgid: i64,
    pub task: &'a [u8],
    pub flags: &'a [u8],
    pub instance: &'a [u8],
}

/// One value of a row.
pub struct Cell<'a> {
    /// The value as an integer, if it is one.
    pub bits: u64,
    pub text: &'a [u8],
}

/// The rest of a batch. After each row, a cell must be taken for each field of its class.
pub struct RowReader<'a>(pub &'a [u8]);

impl<'a> RowReader<'a> {
    #[inline]
    pub fn row(&mut self) -> Option<Row<'a>> {
        Some(Row {
            class: self.number()? as usize,
            time: self.time()?,
            cpu: self.number()? as u32,
            pid: self.number()?.cast_signed() - 1,
            tgid: self.number()?.cast_signed() - 1,
            task: self.text()?,
            flags: self.text()?,
            instance: self.text()?,
        })
    }

    #[inline]
    pub fn cell(&mut self) -> Option<Cell<'a>> {
        Some(Cell {
            bits: self.number()?,
            text: self.text()?,
        })
    }

    #[inline]
    fn time(&mut self) -> Option<u64> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u64::from_le_bytes(*bytes))
    }

    #[inline]
    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & !MORE) << shift;
            if byte & MORE == 0 {
                break;
            }
        }
        Some(number)
    }

    #[inline]
    fn text(&mut self) -> Option<&'a [u8]> {
        let len = self.number()?;
        self.0.split_off(..len as usize)
    }
}
