//! All events go in one stream, in the order of the file. Each CPU's losses go in one of their own.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;
use std::thread;

use anyhow::{anyhow, bail};
use tsdl_metadata::model::Metadata;
use tsdl_trace::{StreamWriter, Text, Value};

use super::declare::declare;
use super::document;
use super::payload::{elements, integer, quantity};
use super::schema::{Kind, Schema};
use super::survey::{Row, Survey};
use crate::import::log::Log;
use crate::threads::threads_for;

pub fn import(reader: &mut dyn std::io::Read, log: &mut Log) -> anyhow::Result<()> {
    let mut file = Vec::new();
    reader.read_to_end(&mut file)?;
    let file = &file;
    let (text, ..) = encoding_rs::UTF_8.decode(file);
    // A string of CTF cannot hold a NUL. Those at the end of the file are unused space.
    let text = if text.contains('\0') {
        text.trim_end_matches('\0').replace('\0', "\\x00").into()
    } else {
        text
    };
    let blocks = document::blocks(&text);
    if blocks.is_empty() {
        bail!("this page holds no ftrace text");
    }
    let mut survey = Survey::default();
    for block in &blocks {
        document::each_record(block, |record| survey.add(record, &mut log.warnings));
    }
    survey.finish(&mut log.warnings)?;

    let metadata = log.declare(&declare(&survey.schema))?;
    let thread_count = threads_for(file.len() as u64);
    let events = encode_in_parallel(&survey, &metadata, thread_count)?;
    log.add_stream(String::new(), |spool| Ok(spool.write_all(&events)?))?;
    add_losses(&survey, &metadata, log)
}

/// The stream of all events. Packets can simply be joined, so each thread encodes a share of the rows.
fn encode_in_parallel(
    survey: &Survey,
    metadata: &Arc<Metadata>,
    thread_count: usize,
) -> anyhow::Result<Vec<u8>> {
    let share = survey.rows.len().div_ceil(thread_count).max(1);
    thread::scope(|scope| {
        let encoders: Vec<_> = survey
            .rows
            .chunks(share)
            .map(|rows| scope.spawn(|| encode(survey, rows, metadata)))
            .collect();
        let mut stream = Vec::new();
        for encoder in encoders {
            let packets = encoder
                .join()
                .map_err(|_| anyhow!("an encoder stopped"))??;
            if stream.is_empty() {
                stream = packets;
            } else {
                stream.extend(packets);
            }
        }
        Ok(stream)
    })
}

/// Adds a stream for each CPU that has lost events.
fn add_losses(survey: &Survey, metadata: &Arc<Metadata>, log: &mut Log) -> anyhow::Result<()> {
    let mut writers = BTreeMap::new();
    for gap in &survey.gaps {
        // A loss line stands between the events that give it its times.
        let before = survey.rows[..gap.next_row].last();
        let after = survey.rows.get(gap.next_row);
        let from = before.or(after).map_or(0, |row| row.time);
        let to = after.or(before).map_or(0, |row| row.time);
        let writer = writers
            .entry(gap.cpu)
            .or_insert_with(|| StreamWriter::new(Arc::clone(metadata), 0, Vec::new()));
        writer.discard(gap.count, 0, [from, to, to])?;
    }
    for (cpu, writer) in writers {
        let suffix = match cpu {
            Some(cpu) => format!("#cpu{cpu}"),
            None => "#overwritten".to_owned(),
        };
        log.add_stream(suffix, |spool| Ok(spool.write_all(&writer.finish()?)?))?;
    }
    Ok(())
}

fn encode(survey: &Survey, rows: &[Row], metadata: &Arc<Metadata>) -> anyhow::Result<Vec<u8>> {
    let mut writer = StreamWriter::new(Arc::clone(metadata), 0, Vec::new());
    let keys_by_class: Vec<_> = survey.schema.classes().map(|(_, keys)| keys).collect();
    let mut values = Vec::new();
    for row in rows {
        let class = row.class as usize;
        let written = &survey.values[row.first_value..];
        collect_values(
            &survey.schema,
            row,
            written,
            &keys_by_class[class],
            &mut values,
        );
        writer.write(class, row.time, values.iter().cloned())?;
    }
    Ok(writer.finish()?)
}

/// Replaces `values` by those of the context and payload of `row`, whose `keys` have the `written` texts.
fn collect_values<'a>(
    schema: &Schema,
    row: &Row<'a>,
    written: &[&'a str],
    keys: &[(&str, Kind)],
    values: &mut Vec<Value<'a>>,
) {
    let text = |text: &'a str| Value::Text(Text::from(text));
    let number =
        |value: i128| i64::try_from(value).map_or(Value::Unsigned(value as u64), Value::Signed);
    values.clear();
    values.extend([
        text(row.task),
        number(row.pid.into()),
        number(row.cpu.into()),
    ]);
    if schema.has_tgid {
        values.push(number(row.tgid.map_or(-1, i128::from)));
    }
    if schema.has_flags {
        values.push(text(row.flags));
    }
    for (written, (_, kind)) in written.iter().zip(keys) {
        match kind {
            Kind::Signed | Kind::Unsigned | Kind::Hexadecimal => {
                if let Some((value, _)) = quantity(written) {
                    values.push(number(value));
                }
            }
            Kind::List(len) => {
                let elements = elements(written)
                    .filter_map(integer)
                    .map(|(value, _)| value);
                values.extend(elements.chain(std::iter::repeat(0)).take(*len).map(number));
            }
            Kind::Text => values.push(text(written)),
        }
    }
}
