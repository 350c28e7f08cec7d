//! The two passes. All events go in one stream, in the order of the file; each CPU's losses go in one of their own.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use anyhow::bail;
use tsdl_trace::{StreamWriter, Text, Value};

use super::document::{self, Record};
use super::line::EventLine;
use super::payload::{Datum, Field, Splitter, integer};
use super::schema::{Kind, Schema};
use crate::console::counted;
use crate::import::Log;

/// How many of the lines that were not understood are shown.
const MAX_SHOWN_LINES: u64 = 20;

pub fn import(file: &[u8], log: &mut Log) -> anyhow::Result<()> {
    let (text, ..) = encoding_rs::UTF_8.decode(file);
    let blocks = document::blocks(&text);
    if blocks.is_empty() {
        bail!("this page holds no ftrace text");
    }
    let (mut schema, mut splitter, mut unknown) = (Schema::default(), Splitter::default(), 0);
    // For each event, its class, and whether its payload is kept whole after all.
    let mut classes = Vec::<(u32, bool)>::new();
    let mut learn = |record| {
        match record {
            Record::Event(line, may_be_cut) => {
                let name = splitter.split(line.name, line.payload);
                let is_whole = !schema.accepts(name, &splitter.fields, may_be_cut);
                let name = if is_whole { splitter.whole(line.name, line.payload) } else { name };
                classes.push((schema.add(&line, name, &splitter.fields) as u32, is_whole));
            }
            Record::Unknown(number, line) => {
                unknown += 1;
                let shown = || {
                    format!(
                        "line {number} is no event, and was left out: {}",
                        line.chars().take(200).collect::<String>()
                    )
                };
                log.warnings.extend((unknown <= MAX_SHOWN_LINES).then(shown));
            }
            Record::Loss { count: None, cpu } => {
                log.warnings.push(format!("CPU {cpu} lost an unknown number of events, which counts as 1"))
            }
            Record::Loss { .. } => {}
        }
        Ok::<_, Infallible>(())
    };
    blocks.iter().try_for_each(|block| document::each_record(block, &mut learn))?;
    log.warnings
        .extend((unknown > MAX_SHOWN_LINES).then(|| format!("{} in all were left out", counted(unknown, "line"))));

    let (metadata, kinds) = (log.declare(schema.metadata())?, schema.kinds());
    let new_writer = || StreamWriter::new(Arc::clone(&metadata), 0, Vec::new());
    let (mut writer, mut losses, mut classes, mut values, mut now) =
        (new_writer(), BTreeMap::new(), classes.into_iter(), Vec::new(), None);
    // A loss line stands before the first event that follows the gap, which gives it its time.
    let mut pending = Vec::new();
    let mut report = |pending: &mut Vec<(u32, u64)>, from: Option<u64>, to: u64| {
        pending.drain(..).try_for_each(|(cpu, count)| {
            losses.entry(cpu).or_insert_with(new_writer).discard(count, 0, [from.unwrap_or(to), to])
        })
    };
    let mut write = |record| -> anyhow::Result<()> {
        match record {
            Record::Event(line, _) => {
                let (class, is_whole) = classes.next().unwrap_or_default();
                if is_whole {
                    splitter.whole(line.name, line.payload)
                } else {
                    splitter.split(line.name, line.payload)
                };
                collect_values(&schema, &line, &splitter.fields, &kinds[class as usize], &mut values);
                writer.write(class as usize, line.time, values.iter().cloned())?;
                report(&mut pending, now.replace(line.time), line.time)?;
            }
            Record::Loss { cpu, count } => pending.push((cpu, count.unwrap_or(1))),
            Record::Unknown(..) => {}
        }
        Ok(())
    };
    blocks.iter().try_for_each(|block| document::each_record(block, &mut write))?;
    report(&mut pending, now, now.unwrap_or(0))?;
    log.streams.push((String::new(), writer.finish()?));
    losses.into_iter().try_for_each(|(cpu, writer)| Ok(log.streams.push((format!("#cpu{cpu}"), writer.finish()?))))
}

fn collect_values<'a>(
    schema: &Schema,
    line: &EventLine<'a>,
    fields: &[Field<'a>],
    kinds: &[Kind],
    values: &mut Vec<Value<'a>>,
) {
    let text = |text: &'a str| Value::Text(Text::from(text));
    let number = |value: i128| i64::try_from(value).map_or(Value::Unsigned(value as u64), Value::Signed);
    values.clear();
    values.extend([text(line.task), number(line.pid.into()), number(line.cpu.into())]);
    values.extend(schema.has_tgid.then(|| number(line.tgid.flatten().map_or(-1, i128::from))));
    values.extend(schema.has_flags.then(|| text(line.flags)));
    for (field, kind) in fields.iter().zip(kinds) {
        match (kind, field.datum) {
            (Kind::Integer(_), Datum::Integer(value, _)) => values.push(number(value)),
            (Kind::List(len), _) => {
                let elements = field.elements().filter_map(integer).map(|(value, _)| value);
                values.extend(elements.chain(std::iter::repeat(0)).take(*len).map(number));
            }
            _ => values.push(text(field.text)),
        }
    }
}
