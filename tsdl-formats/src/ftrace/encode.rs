//! The second pass: it turns the rows into one stream, in the order of the file.

use std::io::Write;
use std::sync::Arc;
use std::thread;

use anyhow::{Context as _, anyhow};
use foldhash::HashMap;
use tsdl_metadata::model::Metadata;
use tsdl_trace::{OwnedValue, StreamWriter, Text, Value};

use super::field::{hexadecimal, integers, split_unit, words};
use super::payload::frames;
use super::remark::Task;
use super::rows::{Batches, Cell, Row, RowReader};
use super::schema::{Class, Context, Kind};
use crate::import::spool::Spool;
use crate::threads::threads_for;

/// The most threads that encode. Each holds a batch and its packets.
const MAX_THREADS: usize = 4;

pub struct Encoder<'a> {
    pub metadata: &'a Arc<Metadata>,
    pub context: Context,
    pub classes: &'a [Class<'a>],
    /// For each CPU, the task of the rows that have none.
    pub first_tasks: &'a HashMap<u32, Task<String>>,
}

/// The memory of one thread.
#[derive(Clone, Default)]
struct Share {
    batch: Vec<u8>,
    packets: Vec<u8>,
}

impl Encoder<'_> {
    /// Appends the stream to `spool`. Packets can simply be joined, so each thread encodes batches of its own.
    pub fn encode(&self, mut batches: Batches, spool: &mut Spool) -> anyhow::Result<()> {
        let mut shares = vec![Share::default(); threads_for(batches.bytes_left).min(MAX_THREADS)];
        while batches.bytes_left > 0 {
            for share in &mut shares {
                batches.read(&mut share.batch)?;
            }
            self.encode_shares(&mut shares)?;
            for share in &shares {
                spool.write_all(&share.packets)?;
            }
        }
        Ok(())
    }

    fn encode_shares(&self, shares: &mut [Share]) -> anyhow::Result<()> {
        let (own_share, others) = shares.split_at_mut(1);
        thread::scope(|scope| {
            let helpers: Vec<_> = others
                .iter_mut()
                .map(|share| scope.spawn(|| self.encode_share(share)))
                .collect();
            self.encode_share(&mut own_share[0])?;
            for helper in helpers {
                helper.join().map_err(|_| anyhow!("an encoder stopped"))??;
            }
            Ok(())
        })
    }

    fn encode_share(&self, Share { batch, packets }: &mut Share) -> anyhow::Result<()> {
        packets.clear();
        if batch.is_empty() {
            return Ok(());
        }
        let mut writer = StreamWriter::new(Arc::clone(self.metadata), 0, packets);
        let mut rows = RowReader(batch);
        let mut values = Vec::new();
        while let Some(row) = rows.row() {
            let kinds = &self.classes[row.class].kinds;
            self.set_context(&row, &mut values);
            let mut next_cell = || rows.cell().context("a stored row is cut off");
            // Only owned values can be lists, and they cost allocations.
            if kinds.iter().any(|kind| kind.is_list()) {
                let mut owned = values.drain(..).map(OwnedValue::from).collect();
                for &kind in kinds {
                    push_owned(kind, &next_cell()?, &mut owned);
                }
                writer.write_owned(row.class, row.time, &owned)?;
            } else {
                for &kind in kinds {
                    values.push(scalar(kind, &next_cell()?));
                }
                writer.write(row.class, row.time, values.iter().cloned())?;
            }
        }
        writer.finish()?;
        Ok(())
    }

    /// Replaces `values` by those of the context of `row`.
    #[inline]
    fn set_context<'v>(&'v self, row: &Row<'v>, values: &mut Vec<Value<'v>>) {
        let (mut task, mut pid) = (row.task, row.pid);
        if pid < 0
            && let Some(first) = self.first_tasks.get(&row.cpu)
        {
            task = first.name.as_bytes();
            pid = first.pid.into();
        }
        values.clear();
        values.extend([
            text(task),
            Value::Signed(pid),
            Value::Unsigned(row.cpu.into()),
        ]);
        if self.context.has_tgid {
            values.push(Value::Signed(row.tgid));
        }
        if self.context.has_flags {
            values.push(text(row.flags));
        }
        if self.context.has_instance {
            values.push(text(row.instance));
        }
    }
}

fn text(bytes: &[u8]) -> Value<'_> {
    Value::Text(Text::new(bytes))
}

/// The value of a `cell`. The first pass has seen that it suits `kind`.
#[inline]
fn scalar<'a>(kind: Kind, cell: &Cell<'a>) -> Value<'a> {
    let number = || split_unit(str::from_utf8(cell.text).unwrap_or("")).0;
    match kind {
        Kind::Signed => Value::Signed(cell.bits.cast_signed()),
        Kind::Unsigned(_) => Value::Unsigned(cell.bits),
        Kind::BareHexadecimal => Value::Unsigned(hexadecimal(number()).unwrap_or(cell.bits)),
        Kind::Float => Value::Float(number().parse().unwrap_or(cell.bits as f64)),
        Kind::Text | Kind::Integers | Kind::Words | Kind::Frames => text(cell.text),
    }
}

/// Appends the value of a `cell`, after its length if it is a list.
fn push_owned(kind: Kind, cell: &Cell, values: &mut Vec<OwnedValue>) {
    let list = str::from_utf8(cell.text).unwrap_or("");
    let elements: Vec<OwnedValue> = match kind {
        Kind::Integers => integers(list).flatten().map(OwnedValue::from).collect(),
        Kind::Words => words(list).flatten().map(OwnedValue::from).collect(),
        Kind::Frames => frames(list).map(OwnedValue::from).collect(),
        Kind::Signed | Kind::Unsigned(_) | Kind::BareHexadecimal | Kind::Float | Kind::Text => {
            return values.push(scalar(kind, cell).into());
        }
    };
    values.push((elements.len() as u64).into());
    values.push(OwnedValue::Array(elements));
}
