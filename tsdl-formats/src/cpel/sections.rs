//! The sections of a CPEL file, and the definitions in them.

use std::collections::HashMap;
use std::io;
use std::ops::Range;

use tsdl_runtime::{ByteOrder, Text};

use super::pages::PagedFile;
use super::records::{
    self, ENTRY_BYTES, EventDefinition, FileHeader, Naming, Rate, Record, SectionHeader,
    TableHeader,
};

/// The most faults that are reported for one file.
const MAX_ERRORS: usize = 20;

/// The offset of the first section's body, after the file's header and the section's own.
const FIRST_BODY_OFFSET: usize = 16;

/// The longest name of a string table that a section can refer to.
const MAX_TABLE_NAME_BYTES: u64 = 64;

/// The byte order of the file that has this `start`.
fn byte_order(start: &[u8]) -> ByteOrder {
    match start.first() {
        Some(version) if version & records::LITTLE_ENDIAN != 0 => ByteOrder::Little,
        _ => ByteOrder::Big,
    }
}

/// A part of a file, off which records are taken.
#[derive(Clone)]
pub struct Cursor {
    rest: Range<u64>,
    order: ByteOrder,
    /// The bytes of the latest record.
    buffer: Vec<u8>,
}

impl Cursor {
    /// The offset in the file of the next record.
    pub fn offset(&self) -> u64 {
        self.rest.start
    }

    fn len(&self) -> u64 {
        self.rest.end - self.rest.start
    }

    /// Takes a record, if it is whole.
    #[inline]
    pub fn take<'a, R: Record<'a>>(&'a mut self, file: &mut PagedFile) -> io::Result<Option<R>> {
        let len = self.len().min(records::MAX_BYTES as u64);
        file.read(self.rest.start..self.rest.start + len, &mut self.buffer)?;
        let mut bytes = self.buffer.as_slice();
        let record = R::take(&mut bytes, self.order);
        self.rest.start += len - bytes.len() as u64;
        Ok(record)
    }

    /// Takes `len` bytes, or as many as are left, and gives a cursor for just those.
    fn take_up_to(&mut self, len: u64) -> Self {
        let start = self.rest.start;
        self.rest.start += len.min(self.len());
        Self {
            rest: start..self.rest.start,
            order: self.order,
            buffer: Vec::new(),
        }
    }
}

fn version(header: &FileHeader) -> u8 {
    header.version & !records::LITTLE_ENDIAN
}

/// Whether the bytes start as a CPEL file does. It has no magic number: a small version and a small first type must do.
pub fn is_likely(bytes: &[u8]) -> bool {
    let order = byte_order(bytes);
    let mut rest = bytes;
    let Some(header) = FileHeader::take(&mut rest, order) else {
        return false;
    };
    let is_version_one = version(&header) == records::VERSION && header.unused == 0;
    let Some(section) = SectionHeader::take(&mut rest, order) else {
        return is_version_one && header.sections < 256;
    };
    // Another version is recognised so that it can be refused by name, but that takes more evidence.
    let is_other_version = version(&header) < 8 && starts_with_name(rest);
    (1..=0xffff).contains(&section.kind) && (is_version_one || is_other_version)
}

/// Whether the first section also starts with a table's name, which a stream would not.
pub fn is_certain(bytes: &[u8]) -> bool {
    is_likely(bytes) && bytes.get(FIRST_BODY_OFFSET..).is_some_and(starts_with_name)
}

fn starts_with_name(body: &[u8]) -> bool {
    let name = Text::new(body).as_bytes();
    (4..64).contains(&name.len()) && name.iter().all(u8::is_ascii_graphic)
}

/// The offset of a string in the file, and that of its table's end. A NUL may end it earlier.
pub type StringPlace = Range<u64>;

/// The place of a string table. Its first string is its name.
#[derive(Clone, Default)]
pub struct Strings(Range<u64>);

impl Strings {
    /// The string at `offset`, if that lies within the table.
    pub fn at(&self, offset: u32) -> Option<StringPlace> {
        let start = self.0.start + u64::from(offset);
        self.0.contains(&start).then_some(start..self.0.end)
    }
}

struct Section {
    kind: u32,
    body: Cursor,
    /// Whether the file ends within it.
    is_cut: bool,
}

/// An event section.
pub struct Events {
    pub strings: Strings,
    /// Ticks in a second. It is never 0.
    pub rate: u32,
    /// Its entries, each an [`EventEntry`](records::EventEntry).
    pub entries: Cursor,
}

/// The formats of an event code. One that is absent is `None`.
#[derive(Clone, Default)]
pub struct Definition {
    pub event_format: Option<StringPlace>,
    pub datum_format: Option<StringPlace>,
}

/// The faults of a file.
#[derive(Default)]
pub struct Faults(pub Vec<String>);

impl Faults {
    /// Notes a fault at `offset` in the file, unless there are too many already.
    pub fn add(&mut self, offset: u64, problem: impl std::fmt::Display) {
        if self.0.len() < MAX_ERRORS {
            self.0.push(format!("at byte {offset}: {problem}"));
        }
    }

    /// The string at `offset` in `strings`, for the record at `record_offset` in the file. Its absence is a fault.
    pub fn find_string(
        &mut self,
        strings: &Strings,
        offset: u32,
        record_offset: u64,
    ) -> Option<StringPlace> {
        let string = strings.at(offset);
        if string.is_none() {
            self.add(
                record_offset,
                format_args!("the string offset {offset} is outside its table"),
            );
        }
        string
    }
}

/// Where a file holds what. The first definition of an id counts.
#[derive(Default)]
pub struct Contents {
    pub created: u32,
    pub symbols: HashMap<u32, StringPlace>,
    pub tracks: HashMap<u32, Option<StringPlace>>,
    pub definitions: HashMap<u32, Definition>,
    pub events: Vec<Events>,
}

impl Contents {
    /// Finds all that is whole in `file`.
    pub fn read(file: &mut PagedFile, faults: &mut Faults) -> io::Result<Self> {
        let mut reader = ContentsReader {
            file,
            faults,
            contents: Self::default(),
        };
        reader.read_file()?;
        Ok(reader.contents)
    }
}

struct ContentsReader<'a> {
    file: &'a mut PagedFile,
    faults: &'a mut Faults,
    contents: Contents,
}

impl ContentsReader<'_> {
    fn read_file(&mut self) -> io::Result<()> {
        let mut buffer = Vec::new();
        self.file.read(0..self.file.size().min(1), &mut buffer)?;
        let mut cursor = Cursor {
            rest: 0..self.file.size(),
            order: byte_order(&buffer),
            buffer,
        };
        let Some(header) = cursor.take::<FileHeader>(self.file)? else {
            return Ok(());
        };
        let version = version(&header);
        if version != records::VERSION {
            self.faults.add(
                0,
                format_args!("CPEL version {version} is not supported, only version 1"),
            );
            return Ok(());
        }
        self.contents.created = header.created;
        let sections = self.split_sections(cursor, header.sections)?;

        // A string table may follow its users, so all are found first.
        let mut tables = HashMap::new();
        for section in &sections {
            if section.kind == records::STRINGS {
                let table = section.body.rest.clone();
                let name_end = table.end.min(table.start + MAX_TABLE_NAME_BYTES + 1);
                let mut name = Vec::new();
                self.file.read_string(table.start..name_end, &mut name)?;
                tables.entry(name).or_insert(Strings(table));
            }
        }
        for section in &sections {
            let is_whole = self.read_section(section, &tables)?;
            if !is_whole && !section.is_cut {
                self.faults.add(
                    section.body.offset(),
                    "the section is shorter than its header and the entries that it counts",
                );
            }
        }
        Ok(())
    }

    /// The `count` sections at `cursor`, or those that begin before the file ends.
    fn split_sections(&mut self, mut cursor: Cursor, count: u16) -> io::Result<Vec<Section>> {
        let file_len = self.file.size();
        let mut sections = Vec::new();
        for number in 1..=count {
            let offset = cursor.offset();
            let mut is_cut = true;
            if let Some(SectionHeader { kind, length }) = cursor.take(self.file)? {
                let body = cursor.take_up_to(length.into());
                is_cut = body.len() < length.into();
                sections.push(Section { kind, body, is_cut });
            }
            if is_cut {
                self.faults.add(
                    offset,
                    format_args!(
                        "the file is cut off at byte {file_len}, in section {number} of {count}"
                    ),
                );
                break;
            }
        }
        Ok(sections)
    }

    /// Takes in the whole entries of `section`, and says whether those are all that it counts.
    fn read_section(
        &mut self,
        section: &Section,
        tables: &HashMap<Vec<u8>, Strings>,
    ) -> io::Result<bool> {
        let read_entries = match section.kind {
            records::SYMBOLS => Self::read_symbols,
            records::EVENT_DEFINITIONS => Self::read_definitions,
            records::TRACKS => Self::read_tracks,
            records::EVENTS => Self::read_events,
            // The string tables have been found, and the format lets a reader skip other kinds.
            _ => return Ok(true),
        };
        let mut cursor = section.body.clone();
        let Some(TableHeader {
            strings: name,
            count,
        }) = cursor.take(self.file)?
        else {
            return Ok(false);
        };
        let strings = tables.get(name.as_bytes()).cloned();
        if strings.is_none() {
            self.faults.add(
                section.body.offset(),
                format_args!("no string table is called `{name}`"),
            );
        }
        read_entries(self, cursor, count, strings.unwrap_or_default())
    }

    fn read_symbols(
        &mut self,
        mut cursor: Cursor,
        count: u32,
        strings: Strings,
    ) -> io::Result<bool> {
        for _ in 0..count {
            let record_offset = cursor.offset();
            let Some(Naming { id, text }) = cursor.take(self.file)? else {
                return Ok(false);
            };
            if let Some(name) = self.string(&strings, text, record_offset) {
                self.contents.symbols.entry(id).or_insert(name);
            }
        }
        Ok(true)
    }

    fn read_definitions(
        &mut self,
        mut cursor: Cursor,
        count: u32,
        strings: Strings,
    ) -> io::Result<bool> {
        for _ in 0..count {
            let record_offset = cursor.offset();
            let Some(record) = cursor.take::<EventDefinition>(self.file)? else {
                return Ok(false);
            };
            let definition = Definition {
                event_format: self.string(&strings, record.event_format, record_offset),
                datum_format: self.string(&strings, record.datum_format, record_offset),
            };
            let definitions = &mut self.contents.definitions;
            definitions.entry(record.code).or_insert(definition);
        }
        Ok(true)
    }

    fn read_tracks(
        &mut self,
        mut cursor: Cursor,
        count: u32,
        strings: Strings,
    ) -> io::Result<bool> {
        for _ in 0..count {
            let record_offset = cursor.offset();
            let Some(Naming { id, text }) = cursor.take(self.file)? else {
                return Ok(false);
            };
            let format = self.string(&strings, text, record_offset);
            self.contents.tracks.entry(id).or_insert(format);
        }
        Ok(true)
    }

    fn read_events(
        &mut self,
        mut cursor: Cursor,
        count: u32,
        strings: Strings,
    ) -> io::Result<bool> {
        let rate_offset = cursor.offset();
        let Some(Rate { ticks_per_second }) = cursor.take(self.file)? else {
            return Ok(false);
        };
        let counted_len = u64::from(count) * ENTRY_BYTES as u64;
        let entries = cursor.take_up_to(counted_len);
        let is_whole = entries.len() == counted_len;
        if ticks_per_second == 0 {
            self.faults.add(
                rate_offset,
                "the clock has a rate of 0, so these events have no time and were left out",
            );
        } else {
            self.contents.events.push(Events {
                strings,
                rate: ticks_per_second,
                entries,
            });
        }
        Ok(is_whole)
    }

    /// The string at `offset` in `strings`, for the record at `record_offset` in the file.
    fn string(
        &mut self,
        strings: &Strings,
        offset: u32,
        record_offset: u64,
    ) -> Option<StringPlace> {
        // Offset 0 is the table's name, which no record means. A table that is missing has been reported.
        if offset == 0 || strings.0.is_empty() {
            return None;
        }
        self.faults.find_string(strings, offset, record_offset)
    }
}
