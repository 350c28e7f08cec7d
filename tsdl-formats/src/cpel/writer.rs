//! Writing a CPEL file in the form that VPP's tools read: one string table, then definitions, then sorted events.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use anyhow::Context;
use tsdl_runtime::ByteOrder;

use super::records::{
    self, EventDefinition, EventEntry, FileHeader, Naming, Rate, Record, SectionHeader, TableHeader,
};
use super::strings::{StringTable, TABLE_NAME};

/// The strings, the event definitions, the tracks and the events.
const SECTION_COUNT: u16 = 4;

/// How many bytes are collected for one write.
const WRITE_BYTES: usize = 1 << 18;

/// An event, before its time is made relative.
pub struct Entry {
    pub time: i128,
    pub track: u32,
    pub code: u32,
    pub datum: u32,
}

/// What an event code stands for.
pub struct Definition {
    pub name: String,
    pub datum_format: String,
}

/// How the times of the entries are to be read.
pub struct Timing {
    /// The date in the file's header, in Unix seconds.
    pub created: u32,
    /// The time that is written as tick 0.
    pub zero: i128,
    pub ticks_per_second: u32,
}

/// A file whose strings are written as they come. All else waits in memory until [`Self::finish`].
pub struct LogWriter {
    file: BufWriter<File>,
    order: ByteOrder,
    pub strings: StringTable,
    /// By code.
    pub definitions: BTreeMap<u32, Definition>,
    pub track_names: BTreeMap<u32, String>,
    pub entries: Vec<Entry>,
}

impl LogWriter {
    pub fn create(path: &Path, order: ByteOrder) -> anyhow::Result<Self> {
        let mut writer = Self {
            file: BufWriter::with_capacity(WRITE_BYTES, File::create_new(path)?),
            order,
            strings: StringTable::new(),
            definitions: BTreeMap::new(),
            track_names: BTreeMap::new(),
            entries: Vec::new(),
        };
        writer.write_start(0, 0)?;
        Ok(writer)
    }

    /// Moves the strings so far to the file, if they are many.
    pub fn spill_strings(&mut self) -> io::Result<()> {
        self.strings.spill(&mut self.file)
    }

    pub fn finish(&mut self, timing: &Timing) -> anyhow::Result<()> {
        // These two still add strings, and so come before the end of the string table.
        let definitions = self.definitions_body()?;
        let tracks = self.tracks_body()?;
        let strings_len = self.strings.finish(&mut self.file)?;
        for (kind, body) in [
            (records::EVENT_DEFINITIONS, definitions),
            (records::TRACKS, tracks),
        ] {
            self.write_section_header(kind, body.len())?;
            self.file.write_all(&body)?;
        }
        self.write_events(timing)?;
        self.file.rewind()?;
        self.write_start(timing.created, strings_len)?;
        Ok(self.file.flush()?)
    }

    /// Writes what comes before the strings. It is written a second time when their size is known.
    fn write_start(&mut self, created: u32, strings_len: usize) -> anyhow::Result<()> {
        let version = match self.order {
            ByteOrder::Big => records::VERSION,
            ByteOrder::Little => records::VERSION | records::LITTLE_ENDIAN,
        };
        self.write_record(FileHeader {
            version,
            unused: 0,
            sections: SECTION_COUNT,
            created,
        })?;
        self.write_section_header(records::STRINGS, strings_len)
    }

    fn write_section_header(&mut self, kind: u32, body_len: usize) -> anyhow::Result<()> {
        let length = u32::try_from(body_len)
            .context("a CPEL section holds at most 4 GiB: select fewer events")?;
        Ok(self.write_record(SectionHeader { kind, length })?)
    }

    fn write_record<'a>(&mut self, record: impl Record<'a>) -> io::Result<()> {
        let mut bytes = Vec::new();
        record.append(&mut bytes, self.order);
        self.file.write_all(&bytes)
    }

    /// The start of the body of a section that has `count` records.
    fn table_header(&self, count: usize) -> anyhow::Result<Vec<u8>> {
        let header = TableHeader {
            strings: TABLE_NAME.into(),
            count: count.try_into()?,
        };
        let mut bytes = Vec::new();
        header.append(&mut bytes, self.order);
        Ok(bytes)
    }

    fn definitions_body(&mut self) -> anyhow::Result<Vec<u8>> {
        let mut body = self.table_header(self.definitions.len())?;
        for (&code, definition) in &self.definitions {
            let record = EventDefinition {
                code,
                event_format: self.strings.add(&format_for(&definition.name))?,
                datum_format: self.strings.add(definition.datum_format.as_bytes())?,
            };
            record.append(&mut body, self.order);
        }
        Ok(body)
    }

    fn tracks_body(&mut self) -> anyhow::Result<Vec<u8>> {
        let mut body = self.table_header(self.track_names.len())?;
        for (&id, name) in &self.track_names {
            let text = self.strings.add(&format_for(name))?;
            Naming { id, text }.append(&mut body, self.order);
        }
        Ok(body)
    }

    fn write_events(&mut self, timing: &Timing) -> anyhow::Result<()> {
        let mut bytes = self.table_header(self.entries.len())?;
        let ticks_per_second = timing.ticks_per_second;
        Rate { ticks_per_second }.append(&mut bytes, self.order);
        let body_len = bytes.len() + self.entries.len() * records::ENTRY_BYTES;
        self.write_section_header(records::EVENTS, body_len)?;
        self.file.write_all(&bytes)?;

        self.entries.sort_by_key(|entry| entry.time);
        for entry in &self.entries {
            let ticks = u64::try_from(entry.time - timing.zero)
                .context("the events span more than the 584 years that CPEL can")?;
            let record = EventEntry {
                time_high: (ticks >> 32) as u32,
                time_low: ticks as u32,
                track: entry.track,
                code: entry.code,
                datum: entry.datum,
            };
            bytes.clear();
            record.append(&mut bytes, self.order);
            self.file.write_all(&bytes)?;
        }
        Ok(())
    }
}

/// The format that prints just `name`.
fn format_for(name: &str) -> Vec<u8> {
    name.replace('%', "%%").into_bytes()
}
