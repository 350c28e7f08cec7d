//! A CPEL file as CTF: a stream for each event section, and an event class for each code.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Context;
use foldhash::HashMap;
use tsdl_metadata::declarations::{Declarations, Event, FieldType, Member, Struct};
use tsdl_metadata::model::{ClockClass, EnvValue, Metadata, Timebase};
use tsdl_trace::{StreamWriter, Text, Value};

use super::records::ENTRY_BYTES;
use super::sections::{Contents, Events};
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
        let symbol = |conversion| {
            contents
                .symbols
                .get(&id)
                .copied()
                .filter(|_| conversion == b'k')
        };
        let mut name = Vec::new();
        self.render(format.unwrap_or(b"%d"), id, symbol, &mut name)?;
        Ok(name)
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
    log.errors.append(&mut contents.errors);
    let mut codes_by_rate = BTreeMap::<_, BTreeSet<_>>::new();
    for section in &contents.events {
        let codes = section.entries.iter().map(|entry| entry.code);
        codes_by_rate.entry(section.rate).or_default().extend(codes);
    }
    let mut budget = Budget::new(file);
    let metadata = log.declare(&declare(&contents, &codes_by_rate, &mut budget)?)?;

    let mut encoder = SectionEncoder {
        contents: &contents,
        budget,
        track_names: HashMap::default(),
        bad_strings: Vec::new(),
    };
    let stream_classes: HashMap<u32, StreamClass> = codes_by_rate
        .iter()
        .enumerate()
        .map(|(index, (&rate, codes))| (rate, StreamClass::new(index, codes, &contents)))
        .collect();
    for (number, section) in (1..).zip(&contents.events) {
        let stream = encoder.encode(section, &stream_classes[&section.rate], &metadata)?;
        let suffix = if contents.events.len() > 1 {
            format!("#{number}")
        } else {
            String::new()
        };
        log.streams.push((suffix, stream));
    }
    for BadString {
        entry_offset,
        datum,
    } in encoder.bad_strings
    {
        contents.error(
            entry_offset,
            format_args!("the string offset {datum} is outside its table"),
        );
    }
    log.errors.append(&mut contents.errors);
    Ok(())
}

/// The stream class of the sections that have one rate.
struct StreamClass<'a> {
    index: usize,
    events_by_code: HashMap<u32, EventClass<'a>>,
}

struct EventClass<'a> {
    index: usize,
    datum_format: &'a [u8],
}

impl<'a> StreamClass<'a> {
    fn new(index: usize, codes: &BTreeSet<u32>, contents: &Contents<'a>) -> Self {
        let mut events_by_code = HashMap::default();
        for (index, &code) in codes.iter().enumerate() {
            let datum_format = datum_format(contents, code);
            events_by_code.insert(
                code,
                EventClass {
                    index,
                    datum_format,
                },
            );
        }
        Self {
            index,
            events_by_code,
        }
    }
}

/// An entry whose datum is to be a string, and lies outside the table of those.
struct BadString {
    entry_offset: usize,
    datum: u32,
}

struct SectionEncoder<'c, 'a> {
    contents: &'c Contents<'a>,
    budget: Budget,
    track_names: HashMap<u32, Vec<u8>>,
    bad_strings: Vec<BadString>,
}

impl SectionEncoder<'_, '_> {
    /// The entries of `section` as a stream.
    fn encode(
        &mut self,
        section: &Events,
        class: &StreamClass,
        metadata: &Arc<Metadata>,
    ) -> anyhow::Result<Vec<u8>> {
        let contents = self.contents;
        let mut writer = StreamWriter::new(Arc::clone(metadata), class.index, Vec::new());
        let mut datum_text = Vec::new();
        for (index, entry) in section.entries.iter().enumerate() {
            let track = match self.track_names.entry(entry.track) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let format = contents.tracks.get(&entry.track).copied().flatten();
                    new.insert(self.budget.name(format, entry.track, contents)?)
                }
            };
            self.budget.spend(track.len())?;
            let lookup = |conversion| {
                if conversion == b'k' {
                    return contents.symbols.get(&entry.datum).copied();
                }
                let string = section.strings.at(entry.datum);
                if string.is_none() {
                    self.bad_strings.push(BadString {
                        entry_offset: section.offset + index * ENTRY_BYTES,
                        datum: entry.datum,
                    });
                }
                string
            };
            let event = &class.events_by_code[&entry.code];
            self.budget
                .render(event.datum_format, entry.datum, lookup, &mut datum_text)?;
            let values = [
                c_string(track),
                Value::Unsigned(entry.track.into()),
                c_string(&datum_text),
                Value::Unsigned(entry.code.into()),
                Value::Unsigned(entry.datum.into()),
            ];
            let cycles = (u64::from(entry.time_high) << 32) | u64::from(entry.time_low);
            writer.write(event.index, cycles, values.iter().cloned())?;
        }
        Ok(writer.finish()?)
    }
}

/// `bytes` up to their first NUL. As in C, a `%c` of 0 ends the text.
fn c_string(bytes: &[u8]) -> Value<'_> {
    Value::Text(Text::new(Text::new(bytes).as_bytes()))
}
