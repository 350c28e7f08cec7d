//! A CPEL file as CTF: a stream for each event section, and an event class for each code.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::sync::Arc;

use anyhow::Context;
use foldhash::HashMap;
use tsdl_metadata::declarations::{Declarations, Event, FieldType, Member, Struct};
use tsdl_metadata::model::{ClockClass, EnvValue, Metadata, Timebase};
use tsdl_runtime::Io;
use tsdl_trace::{StreamWriter, Text, Value};

use super::pages::PagedFile;
use super::records::EventEntry;
use super::sections::{Contents, Events, Faults, StringPlace};
use super::{TRACER, format_entry, printf};
use crate::framing::unsigned;
use crate::import::log::{Log, declare_stream, declare_trace};
use crate::import::spool::Spool;

/// The most names of tracks that are kept. Beyond that, they are rendered again.
const MAX_KEPT_TRACK_NAMES: usize = 1 << 16;

pub fn import(reader: &mut dyn Read, log: &mut Log) -> anyhow::Result<()> {
    // Sections refer to each other in any order, so a pipe or a compressed file must be stored first.
    let mut copy = Spool::default();
    if let Err(error) = io::copy(reader, &mut copy) {
        log.errors.push(format!("at byte {}: {error}", copy.end()));
    }
    let size = copy.end();
    let mut file = PagedFile::new(copy.into_reader()?, size);
    let mut faults = Faults::default();
    let outcome = import_sections(&mut file, &mut faults, log);
    log.errors.append(&mut faults.0);
    outcome
}

fn import_sections(file: &mut PagedFile, faults: &mut Faults, log: &mut Log) -> anyhow::Result<()> {
    let contents = Contents::read(file, faults)?;
    let mut codes_by_rate = BTreeMap::<_, BTreeSet<_>>::new();
    for section in &contents.events {
        let codes = codes_by_rate.entry(section.rate).or_default();
        let mut entries = section.entries.clone();
        while let Some(entry) = entries.take::<EventEntry>(file)? {
            codes.insert(entry.code);
        }
    }
    let mut texts = Texts::new(file, &contents);
    let mut datum_formats = BTreeMap::new();
    for &code in codes_by_rate.values().flatten() {
        datum_formats.insert(code, texts.datum_format(code)?);
    }
    let metadata = log.declare(&declare(&mut texts, &codes_by_rate, &datum_formats)?)?;

    let stream_classes: HashMap<u32, StreamClass> = codes_by_rate
        .iter()
        .enumerate()
        .map(|(index, (&rate, codes))| (rate, StreamClass::new(index, codes, &datum_formats)))
        .collect();
    let mut encoder = SectionEncoder {
        texts,
        faults,
        metadata,
        track_names: HashMap::default(),
    };
    for (number, section) in (1..).zip(&contents.events) {
        let suffix = if contents.events.len() > 1 {
            format!("#{number}")
        } else {
            String::new()
        };
        let class = &stream_classes[&section.rate];
        log.add_stream(suffix, |spool| encoder.encode(section, class, spool))?;
    }
    Ok(())
}

/// A format, and what it looks up. Only that is read from the file for each event.
struct Format {
    text: Vec<u8>,
    has_string: bool,
    has_symbol: bool,
}

impl Format {
    fn new(text: Vec<u8>) -> Self {
        Self {
            has_string: printf::has_conversion(&text, b's'),
            has_symbol: printf::has_conversion(&text, b'k'),
            text,
        }
    }
}

/// The maker of a log's texts.
struct Texts<'a> {
    file: &'a mut PagedFile,
    contents: &'a Contents,
    /// How much text the log may still expand to. Many entries can point at one long string, and a format can repeat it.
    budget: u64,
    /// The bytes of the latest `%s` and `%k`.
    string: Vec<u8>,
    symbol: Vec<u8>,
}

impl<'a> Texts<'a> {
    fn new(file: &'a mut PagedFile, contents: &'a Contents) -> Self {
        Self {
            budget: file.size().saturating_mul(128).saturating_add(64 << 20),
            file,
            contents,
            string: Vec::new(),
            symbol: Vec::new(),
        }
    }

    fn spend(&mut self, bytes: usize) -> anyhow::Result<()> {
        self.budget = self
            .budget
            .checked_sub(bytes as u64)
            .context("its texts come to more than 64 MiB and 128 times its size")?;
        Ok(())
    }

    fn format(&mut self, place: Option<StringPlace>, default: &[u8]) -> anyhow::Result<Format> {
        let mut text = default.to_vec();
        if let Some(place) = place {
            self.file.read_string(place, &mut text)?;
        }
        self.spend(text.len())?;
        Ok(Format::new(text))
    }

    fn datum_format(&mut self, code: u32) -> anyhow::Result<Format> {
        let definition = self.contents.definitions.get(&code);
        let place = definition.and_then(|definition| definition.datum_format.clone());
        self.format(place, b"0x%08x")
    }

    /// The name that an id gets from the format at `place`.
    fn name(&mut self, place: Option<StringPlace>, id: u32) -> anyhow::Result<Vec<u8>> {
        let format = self.format(place, b"%d")?;
        let mut name = Vec::new();
        self.render(&format, id, None, &mut name)?;
        Ok(name)
    }

    /// Replaces `text` by what `format` gives for `argument`, whose `%s` is the `string`.
    fn render(
        &mut self,
        format: &Format,
        argument: u32,
        string: Option<StringPlace>,
        text: &mut Vec<u8>,
    ) -> anyhow::Result<()> {
        let mut found_string = None;
        if let Some(place) = string {
            self.file.read_string(place, &mut self.string)?;
            found_string = Some(self.string.as_slice());
        }
        let mut found_symbol = None;
        if format.has_symbol
            && let Some(place) = self.contents.symbols.get(&argument)
        {
            self.file.read_string(place.clone(), &mut self.symbol)?;
            found_symbol = Some(self.symbol.as_slice());
        }
        let lookup = |conversion| match conversion {
            b'k' => found_symbol,
            _ => found_string,
        };
        text.clear();
        let limit = usize::try_from(self.budget).unwrap_or(usize::MAX);
        printf::render(&format.text, argument, lookup, text, limit);
        let found_len = found_string.map_or(0, <[u8]>::len) + found_symbol.map_or(0, <[u8]>::len);
        self.spend(text.len().max(format.text.len()).max(found_len))
    }
}

/// The declarations, with a clock and a stream class for each rate, which has the classes of these codes.
fn declare(
    texts: &mut Texts,
    codes_by_rate: &BTreeMap<u32, BTreeSet<u32>>,
    datum_formats: &BTreeMap<u32, Format>,
) -> anyhow::Result<Declarations> {
    let contents = texts.contents;
    let mut trace = declare_trace(TRACER);
    let created = EnvValue::Integer(contents.created.into());
    trace.environment.push(("created".to_owned(), created));
    for (&code, format) in datum_formats {
        let format = EnvValue::Text(Text::new(&format.text).to_string());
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
            let definition = contents.definitions.get(&code);
            let format = definition.and_then(|definition| definition.event_format.clone());
            let name = texts.name(format, code)?;
            let mut event = Event::new(code.into(), Text::new(&name).to_string());
            event.payload = Some(payload.clone());
            stream.events.push(event);
        }
    }
    Ok(trace)
}

/// The stream class of the sections that have one rate.
struct StreamClass<'a> {
    index: usize,
    events_by_code: HashMap<u32, EventClass<'a>>,
}

struct EventClass<'a> {
    index: usize,
    datum_format: &'a Format,
}

impl<'a> StreamClass<'a> {
    fn new(index: usize, codes: &BTreeSet<u32>, datum_formats: &'a BTreeMap<u32, Format>) -> Self {
        let mut events_by_code = HashMap::default();
        for (index, &code) in codes.iter().enumerate() {
            let datum_format = &datum_formats[&code];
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

struct SectionEncoder<'a> {
    texts: Texts<'a>,
    faults: &'a mut Faults,
    metadata: Arc<Metadata>,
    track_names: HashMap<u32, Vec<u8>>,
}

impl SectionEncoder<'_> {
    /// Appends the entries of `section` to `spool`, as a stream.
    fn encode(
        &mut self,
        section: &Events,
        class: &StreamClass,
        spool: &mut Spool,
    ) -> anyhow::Result<()> {
        let mut writer = StreamWriter::new(Arc::clone(&self.metadata), class.index, Io(spool));
        let mut datum_text = Vec::new();
        let mut entries = section.entries.clone();
        loop {
            let entry_offset = entries.offset();
            let Some(entry) = entries.take::<EventEntry>(self.texts.file)? else {
                break;
            };
            if self.track_names.len() > MAX_KEPT_TRACK_NAMES {
                self.track_names.clear();
            }
            let track = match self.track_names.entry(entry.track) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let format = self.texts.contents.tracks.get(&entry.track).cloned();
                    new.insert(self.texts.name(format.flatten(), entry.track)?)
                }
            };
            self.texts.spend(track.len())?;
            let event = &class.events_by_code[&entry.code];
            let string = if event.datum_format.has_string {
                self.faults
                    .find_string(&section.strings, entry.datum, entry_offset)
            } else {
                None
            };
            self.texts
                .render(event.datum_format, entry.datum, string, &mut datum_text)?;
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
        writer.finish()?;
        Ok(())
    }
}

/// `bytes` up to their first NUL. As in C, a `%c` of 0 ends the text.
fn c_string(bytes: &[u8]) -> Value<'_> {
    Value::Text(Text::new(Text::new(bytes).as_bytes()))
}
