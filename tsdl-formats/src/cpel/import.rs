//! A CPEL file as CTF: a stream for each event section, and an event class for each code.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Context;
use foldhash::HashMap;
use tsdl_metadata::declarations::{Declarations, Event, FieldType, Member, Struct};
use tsdl_metadata::model::{ClockClass, EnvValue, Timebase};
use tsdl_trace::{StreamWriter, Text, Value};

use super::sections::Contents;
use super::{TRACER, format_entry, printf};
use crate::framing::unsigned;
use crate::import::log::{Log, declare_stream, declare_trace};

/// How much text a log may still expand to. Many entries can point at one long string, and a format can repeat it.
struct Budget(usize);

impl Budget {
    fn new(file: &[u8]) -> Self {
        Self(file.len().saturating_mul(128).saturating_add(64 << 20))
    }

    fn spend(&mut self, bytes: usize) -> anyhow::Result<()> {
        self.0 = self
            .0
            .checked_sub(bytes)
            .context("its texts come to more than 64 MiB and 128 times its size")?;
        Ok(())
    }

    /// Replaces `text` by what `format` gives.
    fn render<'t>(
        &mut self,
        format: &[u8],
        argument: u32,
        lookup: impl FnMut(u8) -> Option<&'t [u8]>,
        text: &mut Vec<u8>,
    ) -> anyhow::Result<()> {
        text.clear();
        printf::render(format, argument, lookup, text, self.0);
        self.spend(text.len().max(format.len()))
    }

    /// The name that an id gets from its format.
    fn name(
        &mut self,
        format: Option<&[u8]>,
        id: u32,
        contents: &Contents,
    ) -> anyhow::Result<Vec<u8>> {
        let (mut name, lookup) = (Vec::new(), |kind| {
            contents.symbols.get(&id).copied().filter(|_| kind == b'k')
        });
        self.render(format.unwrap_or(b"%d"), id, lookup, &mut name)
            .map(|()| name)
    }
}

fn datum_format<'a>(contents: &Contents<'a>, code: u32) -> &'a [u8] {
    contents
        .definitions
        .get(&code)
        .and_then(|[_, datum]| *datum)
        .unwrap_or(b"0x%08x")
}

/// The declarations, with a clock and a stream class for each rate, which has the classes of these codes.
fn declare(
    contents: &Contents,
    codes_by_rate: &BTreeMap<u32, BTreeSet<u32>>,
    budget: &mut Budget,
) -> anyhow::Result<Declarations> {
    let mut trace = declare_trace(TRACER);
    let created = EnvValue::Integer(contents.created.into());
    trace.environment.push(("created".to_owned(), created));
    let all_codes: BTreeSet<u32> = codes_by_rate.values().flatten().copied().collect();
    for code in all_codes {
        let format = datum_format(contents, code);
        budget.spend(format.len())?;
        let format = EnvValue::Text(Text::new(format).to_string());
        trace.environment.push((format_entry(code), format));
    }
    let context = Struct::new([
        Member::new("track", FieldType::String),
        Member::new("track_id", unsigned(32)),
    ]);
    let payload = Struct::new([
        Member::new("text", FieldType::String),
        Member::new("code", unsigned(32)),
        Member::new("datum", unsigned(32)),
    ]);
    for (&rate, codes) in codes_by_rate {
        let mut clock = ClockClass::new(format!("ticks_{rate}"));
        clock.timebase = Timebase::new(rate.into(), 0, 0);
        let stream = declare_stream(&mut trace, clock);
        stream.common_context = Some(context.clone());
        for &code in codes {
            let format = contents
                .definitions
                .get(&code)
                .and_then(|[event, _]| *event);
            let name = budget.name(format, code, contents)?;
            let mut event = Event::new(code.into(), Text::new(&name).to_string());
            event.payload = Some(payload.clone());
            stream.events.push(event);
        }
    }
    Ok(trace)
}

pub fn import(file: &[u8], log: &mut Log) -> anyhow::Result<()> {
    let mut contents = Contents::read(file);
    let mut codes_by_rate = BTreeMap::<_, BTreeSet<_>>::new();
    for section in &contents.events {
        codes_by_rate
            .entry(section.rate)
            .or_default()
            .extend(section.entries.iter().map(|entry| entry.code));
    }
    log.errors.append(&mut contents.errors);
    let mut budget = Budget::new(file);
    let metadata = log.declare(&declare(&contents, &codes_by_rate, &mut budget)?)?;
    let classes = |codes: &BTreeSet<u32>| {
        codes
            .iter()
            .enumerate()
            .map(|(class, &code)| (code, (class, datum_format(&contents, code))))
            .collect()
    };
    let classes_by_rate: HashMap<_, (_, HashMap<_, _>)> = codes_by_rate
        .iter()
        .enumerate()
        .map(|(stream, (&rate, codes))| (rate, (stream, classes(codes))))
        .collect();
    let (mut tracks, mut text, mut bad_offsets) = (HashMap::default(), Vec::new(), Vec::new());
    for (number, section) in (1..).zip(&contents.events) {
        let (stream, classes) = &classes_by_rate[&section.rate];
        let mut writer = StreamWriter::new(Arc::clone(&metadata), *stream, Vec::new());
        for (index, entry) in section.entries.iter().enumerate() {
            let track = match tracks.entry(entry.track) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => place.insert(budget.name(
                    contents.tracks.get(&entry.track).copied().flatten(),
                    entry.track,
                    &contents,
                )?),
            };
            budget.spend(track.len())?;
            let lookup = |kind| match (kind, section.strings.at(entry.datum)) {
                (b'k', _) => contents.symbols.get(&entry.datum).copied(),
                (_, text) => {
                    if text.is_none() {
                        bad_offsets.push((
                            section.offset + index * super::records::ENTRY_BYTES,
                            entry.datum,
                        ));
                    }
                    text
                }
            };
            let (class, format) = classes[&entry.code];
            budget.render(format, entry.datum, lookup, &mut text)?;
            let number = |value: u32| Value::Unsigned(value.into());
            let values = [
                // As in C, a `%c` of 0 ends the text.
                Value::Text(Text::new(Text::new(track).as_bytes())),
                number(entry.track),
                Value::Text(Text::new(Text::new(&text).as_bytes())),
                number(entry.code),
                number(entry.datum),
            ];
            writer.write(
                class,
                u64::from(entry.time_high) << 32 | u64::from(entry.time_low),
                values.iter().cloned(),
            )?;
        }
        log.streams.push((
            if contents.events.len() > 1 {
                format!("#{number}")
            } else {
                String::new()
            },
            writer.finish()?,
        ));
    }
    bad_offsets.into_iter().for_each(|(offset, datum)| {
        contents.error(
            offset,
            format_args!("the string offset {datum} is outside its table"),
        )
    });
    log.errors.append(&mut contents.errors);
    Ok(())
}
