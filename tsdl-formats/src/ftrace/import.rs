//! All events go in one stream, in the order of the file. Each CPU's losses go in one of their own.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;

use anyhow::{anyhow, bail};
use tsdl_metadata::model::Metadata;
use tsdl_trace::{StreamWriter, Text, Value};

use super::document;
use super::payload::{elements, integer, quantity};
use super::schema::{Kind, Schema};
use super::survey::{Row, Survey};
use crate::import::log::Log;
use crate::threads::threads_for;

pub fn import(file: &[u8], log: &mut Log) -> anyhow::Result<()> {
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

    let metadata = log.declare(survey.schema.metadata())?;
    // Packets can simply be joined, so each thread encodes a share of the rows.
    let share = survey
        .rows
        .len()
        .div_ceil(threads_for(file.len() as u64))
        .max(1);
    let parts = thread::scope(|scope| {
        let threads = Vec::from_iter(
            survey
                .rows
                .chunks(share)
                .map(|rows| scope.spawn(|| encode(&survey, rows, &metadata))),
        );
        threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| anyhow!("an encoder stopped"))?)
            .collect::<anyhow::Result<Vec<_>>>()
    })?;
    let joined = parts.into_iter().reduce(|mut all, part| {
        all.extend(part);
        all
    });
    log.streams
        .push((String::new(), joined.unwrap_or_default()));

    let mut writers = BTreeMap::new();
    for gap in &survey.gaps {
        // A loss line stands between the events that give it its times.
        let time = |row: Option<usize>| survey.rows.get(row?).map(|row| row.time);
        let (from, to) = (time(gap.next_row.checked_sub(1)), time(Some(gap.next_row)));
        let writer = writers
            .entry(gap.cpu)
            .or_insert_with(|| StreamWriter::new(Arc::clone(&metadata), 0, Vec::new()));
        writer.discard(
            gap.count,
            0,
            [from.or(to), to.or(from), to.or(from)].map(|time| time.unwrap_or(0)),
        )?;
    }
    for (cpu, writer) in writers {
        log.streams.push((
            cpu.map_or("#overwritten".to_owned(), |cpu| format!("#cpu{cpu}")),
            writer.finish()?,
        ));
    }
    Ok(())
}

fn encode(survey: &Survey, rows: &[Row], metadata: &Arc<Metadata>) -> anyhow::Result<Vec<u8>> {
    let (mut writer, kinds, mut values) = (
        StreamWriter::new(Arc::clone(metadata), 0, Vec::new()),
        survey.schema.kinds(),
        Vec::new(),
    );
    for row in rows {
        collect_values(
            &survey.schema,
            row,
            &survey.values[row.first_value..],
            &kinds[row.class as usize],
            &mut values,
        );
        writer.write(row.class as usize, row.time, values.iter().cloned())?;
    }
    Ok(writer.finish()?)
}

fn collect_values<'a>(
    schema: &Schema,
    row: &Row<'a>,
    written: &[&'a str],
    kinds: &[Kind],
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
    values.extend(
        schema
            .has_tgid
            .then(|| number(row.tgid.map_or(-1, i128::from))),
    );
    values.extend(schema.has_flags.then(|| text(row.flags)));
    for (written, kind) in written.iter().zip(kinds) {
        match kind {
            Kind::Integer(_) => values.extend(quantity(written).map(|(value, _)| number(value))),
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
