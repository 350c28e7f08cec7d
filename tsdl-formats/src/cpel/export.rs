//! Any trace as a CPEL file in the form that VPP's tools read: one string table, then definitions, then sorted events.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::Path;

use anyhow::Context;
use foldhash::HashMap;
use tsdl_trace::model::EnvValue;
use tsdl_trace::{Event, Message, Trace};

use super::records::{
    self, EventDefinition, EventEntry, FileHeader, Naming, Rate, Record, SectionHeader, TableHeader,
};
use super::strings::{StringTable, TABLE_NAME};
use super::{TRACER, format_entry, printf};
use crate::dense_map::DenseMap;
use crate::error::Error;
use crate::export::succession::Succession;
use crate::export::{self, Export};
use crate::labels::Labels;
use crate::observer::{Observer, Summary};
use crate::render::TextBuffer;
use crate::text::FieldText;
use tsdl_runtime::ByteOrder;

/// Writes `trace` as a CPEL log in the file `path`. VPP's tools read only the big-endian `order`.
///
/// # Errors
/// If `path` exists or cannot be written, or the format cannot hold the trace. Part of the output may then be left.
pub fn write(
    trace: &Trace,
    path: &Path,
    order: ByteOrder,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    export::run(Exporter::new(trace, path, order), trace, observer)
}

struct Entry {
    time: i128,
    track: u32,
    code: u32,
    datum: u32,
}

fn section_header(order: ByteOrder, kind: u32, length: usize) -> anyhow::Result<Vec<u8>> {
    let length = length
        .try_into()
        .context("a CPEL section holds at most 4 GiB: select fewer events")?;
    let mut bytes = Vec::new();
    SectionHeader { kind, length }.append(&mut bytes, order);
    Ok(bytes)
}

/// What comes before the strings. It is written again when their size is known.
fn start(order: ByteOrder, created: u32, strings: usize) -> anyhow::Result<Vec<u8>> {
    let version = records::VERSION
        | if order == ByteOrder::Little {
            records::LITTLE_ENDIAN
        } else {
            0
        };
    let mut bytes = Vec::new();
    FileHeader {
        version,
        unused: 0,
        sections: 4,
        created,
    }
    .append(&mut bytes, order);
    bytes.extend(section_header(order, records::STRINGS, strings)?);
    Ok(bytes)
}

struct Exporter {
    file: BufWriter<File>,
    order: ByteOrder,
    labels: Labels,
    has_several_traces: bool,
    /// If the input is one imported log: its date, and its rate unless it has several.
    origin: Option<(u32, Option<u32>)>,
    strings: StringTable,
    entries: Vec<Entry>,
    /// The name and the datum format of each code.
    definitions: BTreeMap<u32, (String, String)>,
    tracks: BTreeMap<u32, String>,
    codes_by_name: HashMap<String, u32>,
    codes: DenseMap<u32>,
    /// The texts that could not keep their offsets, with the indices of their entries.
    displaced: Vec<(usize, Vec<u8>)>,
    succession: Succession,
    fields: FieldText,
    buffer: TextBuffer,
}

impl Exporter {
    pub fn new(trace: &Trace, path: &Path, order: ByteOrder) -> anyhow::Result<Self> {
        let traces: Vec<_> = trace.traces().collect();
        let is_imported = |info: &&&tsdl_trace::TraceInfo| {
            traces.len() == 1 && info.env("tracer_name") == Some(&EnvValue::Text(TRACER.to_owned()))
        };
        let origin = traces.first().filter(is_imported).map(|info| {
            let created = if let Some(&EnvValue::Integer(created)) = info.env("created") {
                created as u32
            } else {
                0
            };
            let rate = if let [clock] = &info.metadata().clocks[..] {
                u32::try_from(clock.timebase.frequency()).ok()
            } else {
                None
            };
            (created, rate)
        });
        let mut file = BufWriter::with_capacity(1 << 18, File::create_new(path)?);
        file.write_all(&start(order, 0, 0)?)?;
        Ok(Self {
            file,
            order,
            labels: Labels::new(trace),
            has_several_traces: traces.len() != 1,
            origin,
            strings: StringTable::new(),
            entries: Vec::new(),
            definitions: BTreeMap::new(),
            tracks: BTreeMap::new(),
            codes_by_name: HashMap::default(),
            codes: DenseMap::default(),
            displaced: Vec::new(),
            succession: Succession::default(),
            fields: FieldText::default(),
            buffer: TextBuffer::default(),
        })
    }

    /// The entry that an imported event came from.
    fn restore(&mut self, event: &Event, rate: Option<u32>) -> Option<Entry> {
        let (context, payload) = (event.common_context(), event.payload());
        let number = |value: Option<tsdl_trace::Value>| u32::try_from(value?.as_u64()?).ok();
        let (track, code, datum) = (
            number(context.get("track_id"))?,
            number(payload.get("code"))?,
            number(payload.get("datum"))?,
        );
        let (track_name, text) = (
            context.get("track")?.as_text()?,
            payload.get("text")?.as_text()?.as_bytes(),
        );
        self.tracks
            .entry(track)
            .or_insert_with(|| track_name.to_string());
        let (_, format) = self.definitions.entry(code).or_insert_with(|| {
            let format = event
                .trace()
                .env(&format_entry(code))
                .map(EnvValue::to_string)
                .filter(|format| printf::is_numeric(format.as_bytes()));
            (
                event.class().name().to_owned(),
                format.unwrap_or_else(|| "%s".to_owned()),
            )
        });
        if format == "%s" && !self.strings.put_at(text, datum) {
            self.displaced.push((self.entries.len(), text.to_vec()));
        }
        Some(Entry {
            time: if rate.is_some() {
                event.cycles()?.into()
            } else {
                event.time()?
            },
            track,
            code,
            datum,
        })
    }

    /// An entry whose track is the event's stream, and whose datum is the text of its fields.
    fn render(&mut self, event: &Event) -> anyhow::Result<Entry> {
        let code = *self.codes.get(event.class_key(), || {
            let (name, next) = (event.class().name(), self.codes_by_name.len() as u32);
            let code = *self.codes_by_name.entry(name.to_owned()).or_insert(next);
            self.definitions
                .insert(code, (name.to_owned(), "%s".to_owned()));
            code
        });
        let track = event.stream().index() as u32;
        self.tracks.entry(track).or_insert_with(|| {
            let name = Labels::stream(event.stream());
            if self.has_several_traces {
                format!("{}/{name}", self.labels.trace(event.trace()))
            } else {
                name.to_owned()
            }
        });
        self.strings.spill(&mut self.file)?;
        self.buffer.clear();
        self.fields.write(event, &mut self.buffer);
        // Without a clock, events are a tick apart.
        let time = match event.time() {
            Some(time) => self.succession.place(time),
            None => self.entries.last().map_or(0, |last| last.time + 1),
        };
        Ok(Entry {
            time,
            track,
            code,
            datum: self.strings.add(self.buffer.as_bytes())?,
        })
    }

    fn table(&self, count: usize) -> anyhow::Result<Vec<u8>> {
        let mut body = Vec::new();
        TableHeader {
            strings: TABLE_NAME.into(),
            count: count.try_into()?,
        }
        .append(&mut body, self.order);
        Ok(body)
    }
}

impl Export for Exporter {
    fn event(&mut self, event: &Event) -> anyhow::Result<()> {
        let entry = match self.origin {
            Some((_, rate)) => self
                .restore(event, rate)
                .context("this trace says that it is a CPEL log, and lacks the fields of one")?,
            None => self.render(event)?,
        };
        self.entries.push(entry);
        Ok(())
    }

    fn message(&mut self, message: &Message) -> anyhow::Result<()> {
        if let Message::OtherClock = message {
            self.succession.change_clock();
        }
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        for (index, text) in &self.displaced {
            self.entries[*index].datum = self.strings.add(text)?;
        }
        self.entries.sort_by_key(|entry| entry.time);
        let first = self.entries.first().map_or(0, |entry| entry.time);
        let (created, zero) = self.origin.map_or(
            (
                u32::try_from(first / crate::wording::NANOSECONDS).unwrap_or(0),
                first,
            ),
            |(created, _)| (created, 0),
        );
        let (mut definitions, mut tracks, mut events) = (
            self.table(self.definitions.len())?,
            self.table(self.tracks.len())?,
            self.table(self.entries.len())?,
        );
        for (&code, (name, format)) in &self.definitions {
            let (event_format, datum_format) = (
                self.strings.add(name.replace('%', "%%").as_bytes())?,
                self.strings.add(format.as_bytes())?,
            );
            EventDefinition {
                code,
                event_format,
                datum_format,
            }
            .append(&mut definitions, self.order);
        }
        for (&id, name) in &self.tracks {
            Naming {
                id,
                text: self.strings.add(name.replace('%', "%%").as_bytes())?,
            }
            .append(&mut tracks, self.order);
        }
        Rate {
            ticks_per_second: self
                .origin
                .and_then(|(_, rate)| rate)
                .unwrap_or(1_000_000_000),
        }
        .append(&mut events, self.order);

        let strings = self.strings.finish(&mut self.file)?;
        for (kind, body, more) in [
            (records::EVENT_DEFINITIONS, &definitions, 0),
            (records::TRACKS, &tracks, 0),
            (
                records::EVENTS,
                &events,
                self.entries.len() * records::ENTRY_BYTES,
            ),
        ] {
            self.file
                .write_all(&section_header(self.order, kind, body.len() + more)?)?;
            self.file.write_all(body)?;
        }
        for &Entry {
            time,
            track,
            code,
            datum,
        } in &self.entries
        {
            let ticks = u64::try_from(time - zero)
                .context("the events span more than the 584 years that CPEL can")?;
            events.clear();
            EventEntry {
                time_high: (ticks >> 32) as u32,
                time_low: ticks as u32,
                track,
                code,
                datum,
            }
            .append(&mut events, self.order);
            self.file.write_all(&events)?;
        }
        self.file.rewind()?;
        self.file.write_all(&start(self.order, created, strings)?)?;
        Ok(self.file.flush()?)
    }
}
