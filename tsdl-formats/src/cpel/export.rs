//! Any trace as the entries of a CPEL file.
//!
//! A trace that was imported from CPEL gets its own entries back. For any other, each stream is a track, each event
//! name a code, and the text of an event's fields is its datum.

use std::path::Path;

use anyhow::Context;
use foldhash::HashMap;
use tsdl_runtime::ByteOrder;
use tsdl_trace::model::EnvValue;
use tsdl_trace::{Event, Message, Struct, Trace, TraceInfo};

use super::writer::{Definition, Entry, LogWriter, Timing};
use super::{TRACER, format_entry, printf};
use crate::dense_map::DenseMap;
use crate::error::Error;
use crate::export::succession::Succession;
use crate::export::{self, Export};
use crate::labels::Labels;
use crate::observer::{Observer, Summary};
use crate::render::TextBuffer;
use crate::text::FieldText;
use crate::wording::NANOSECONDS;

/// The format of a datum that is the offset of a string.
const TEXT_FORMAT: &str = "%s";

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
    let log = LogWriter::create(path, order).map_err(Error)?;
    let traces: Vec<_> = trace.traces().collect();
    match traces[..] {
        [only] if is_imported(only) => export::run(Ok(Restorer::new(log, only)), trace, observer),
        _ => export::run(Ok(Converter::new(log, trace)), trace, observer),
    }
}

fn is_imported(trace: &TraceInfo) -> bool {
    matches!(trace.env("tracer_name"), Some(EnvValue::Text(name)) if name == TRACER)
}

/// The export of an imported log, which keeps its times, codes, tracks and texts.
struct Restorer {
    log: LogWriter,
    created: u32,
    /// The rate of the log's clock. A log that has several is written in nanoseconds.
    ticks_per_second: Option<u32>,
    displaced: Vec<DisplacedText>,
}

/// A text that could not keep its offset. It gets another once all the other texts have theirs.
struct DisplacedText {
    entry_index: usize,
    text: Vec<u8>,
}

impl Restorer {
    fn new(log: LogWriter, trace: &TraceInfo) -> Self {
        let created = match trace.env("created") {
            Some(&EnvValue::Integer(created)) => created as u32,
            Some(EnvValue::Text(_)) | None => 0,
        };
        let ticks_per_second = match &trace.metadata().clocks[..] {
            [clock] => u32::try_from(clock.timebase.frequency()).ok(),
            _ => None,
        };
        Self {
            log,
            created,
            ticks_per_second,
            displaced: Vec::new(),
        }
    }

    /// The entry that `event` came from, if it has the fields that the importer gives.
    fn restore(&mut self, event: &Event) -> Option<Entry> {
        let context = event.common_context();
        let payload = event.payload();
        let entry = Entry {
            time: match self.ticks_per_second {
                Some(_) => event.cycles()?.into(),
                None => event.time()?,
            },
            track: word(&context, "track_id")?,
            code: word(&payload, "code")?,
            datum: word(&payload, "datum")?,
        };
        let track_name = context.get("track")?.as_text()?;
        let text = payload.get("text")?.as_text()?.as_bytes();

        let log = &mut self.log;
        log.track_names
            .entry(entry.track)
            .or_insert_with(|| track_name.to_string());
        let definition = log
            .definitions
            .entry(entry.code)
            .or_insert_with(|| restore_definition(event, entry.code));
        if definition.datum_format == TEXT_FORMAT {
            let is_in_place = log.strings.put_at(text, entry.datum);
            if !is_in_place {
                self.displaced.push(DisplacedText {
                    entry_index: log.entries.len(),
                    text: text.to_vec(),
                });
            }
        }
        Some(entry)
    }
}

fn word(scope: &Struct, name: &str) -> Option<u32> {
    u32::try_from(scope.get(name)?.as_u64()?).ok()
}

/// The definition of `code`. A format that looks up strings or symbols gives way to the text that it gave.
fn restore_definition(event: &Event, code: u32) -> Definition {
    let original = event
        .trace()
        .env(&format_entry(code))
        .map(EnvValue::to_string);
    let datum_format = match original {
        Some(format) if printf::is_numeric(format.as_bytes()) => format,
        _ => TEXT_FORMAT.to_owned(),
    };
    Definition {
        name: event.class().name().to_owned(),
        datum_format,
    }
}

impl Export for Restorer {
    fn event(&mut self, event: &Event) -> anyhow::Result<()> {
        let entry = self
            .restore(event)
            .context("this trace says that it is a CPEL log, and lacks the fields of one")?;
        self.log.entries.push(entry);
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        for displaced in &self.displaced {
            self.log.entries[displaced.entry_index].datum =
                self.log.strings.add(&displaced.text)?;
        }
        self.log.finish(&Timing {
            created: self.created,
            zero: 0,
            ticks_per_second: self.ticks_per_second.unwrap_or(NANOSECONDS as u32),
        })
    }
}

/// The export of any other trace. Its times are nanoseconds from the earliest event.
struct Converter {
    log: LogWriter,
    labels: Labels,
    has_several_traces: bool,
    codes_by_name: HashMap<String, u32>,
    codes_by_class: DenseMap<u32>,
    succession: Succession,
    fields: FieldText,
    buffer: TextBuffer,
}

impl Converter {
    fn new(log: LogWriter, trace: &Trace) -> Self {
        Self {
            log,
            labels: Labels::new(trace),
            has_several_traces: trace.traces().count() != 1,
            codes_by_name: HashMap::default(),
            codes_by_class: DenseMap::default(),
            succession: Succession::default(),
            fields: FieldText::default(),
            buffer: TextBuffer::default(),
        }
    }

    fn code(&mut self, event: &Event) -> u32 {
        *self.codes_by_class.get(event.class_key(), || {
            let name = event.class().name();
            let unused_code = self.codes_by_name.len() as u32;
            let code = *self
                .codes_by_name
                .entry(name.to_owned())
                .or_insert(unused_code);
            let definition = Definition {
                name: name.to_owned(),
                datum_format: TEXT_FORMAT.to_owned(),
            };
            self.log.definitions.insert(code, definition);
            code
        })
    }

    fn track(&mut self, event: &Event) -> u32 {
        let track = event.stream().index() as u32;
        self.log.track_names.entry(track).or_insert_with(|| {
            let name = Labels::stream(event.stream());
            if self.has_several_traces {
                format!("{}/{name}", self.labels.trace(event.trace()))
            } else {
                name.to_owned()
            }
        });
        track
    }

    /// Without a clock, events are a tick apart.
    fn time(&mut self, event: &Event) -> i128 {
        match event.time() {
            Some(time) => self.succession.place(time),
            None => self.log.entries.last().map_or(0, |last| last.time + 1),
        }
    }

    fn datum(&mut self, event: &Event) -> anyhow::Result<u32> {
        self.log.spill_strings()?;
        self.buffer.clear();
        self.fields.write(event, &mut self.buffer);
        self.log.strings.add(self.buffer.as_bytes())
    }
}

impl Export for Converter {
    fn event(&mut self, event: &Event) -> anyhow::Result<()> {
        let entry = Entry {
            time: self.time(event),
            track: self.track(event),
            code: self.code(event),
            datum: self.datum(event)?,
        };
        self.log.entries.push(entry);
        Ok(())
    }

    fn message(&mut self, message: &Message) -> anyhow::Result<()> {
        if let Message::OtherClock = message {
            self.succession.change_clock();
        }
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        let earliest = self
            .log
            .entries
            .iter()
            .map(|entry| entry.time)
            .min()
            .unwrap_or(0);
        self.log.finish(&Timing {
            created: u32::try_from(earliest / NANOSECONDS).unwrap_or(0),
            zero: earliest,
            ticks_per_second: NANOSECONDS as u32,
        })
    }
}
