//! The sections of a CPEL file, and the definitions in them.

use std::collections::HashMap;

use tsdl_runtime::{ByteOrder, Text};

use super::records::{
    self, EventDefinition, EventEntry, FileHeader, Naming, Rate, Record, SectionHeader, TableHeader,
};

/// The most faults that are reported for one file.
const MAX_ERRORS: usize = 20;

/// The offset of the first section's body, after the file's header and the section's own.
const FIRST_BODY_OFFSET: usize = 16;

/// A place in a file, from which records are taken.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    rest: &'a [u8],
    /// The offset in the file of `rest`.
    offset: usize,
    order: ByteOrder,
}

impl<'a> Cursor<'a> {
    /// The start of `file`, whose first byte tells the byte order.
    fn new(file: &'a [u8]) -> Self {
        let is_little_endian = file
            .first()
            .is_some_and(|version| version & records::LITTLE_ENDIAN != 0);
        Self {
            rest: file,
            offset: 0,
            order: if is_little_endian {
                ByteOrder::Little
            } else {
                ByteOrder::Big
            },
        }
    }

    #[inline]
    fn take<R: Record<'a>>(&mut self) -> Option<R> {
        let len_before = self.rest.len();
        let record = R::take(&mut self.rest, self.order)?;
        self.offset += len_before - self.rest.len();
        Some(record)
    }

    /// Takes `len` bytes, or as many as are left, and gives a cursor for just those.
    fn take_up_to(&mut self, len: usize) -> Self {
        let (taken, rest) = self.rest.split_at(len.min(self.rest.len()));
        let part = Self {
            rest: taken,
            ..*self
        };
        self.rest = rest;
        self.offset += taken.len();
        part
    }
}

fn version(header: &FileHeader) -> u8 {
    header.version & !records::LITTLE_ENDIAN
}

/// Whether the bytes start as a CPEL file does. It has no magic number: a small version and a small first type must do.
pub fn is_likely(bytes: &[u8]) -> bool {
    let mut cursor = Cursor::new(bytes);
    let Some(header) = cursor.take::<FileHeader>() else {
        return false;
    };
    let is_version_one = version(&header) == records::VERSION && header.unused == 0;
    let Some(section) = cursor.take::<SectionHeader>() else {
        return is_version_one && header.sections < 256;
    };
    // Another version is recognised so that it can be refused by name, but that takes more evidence.
    let is_other_version = version(&header) < 8 && starts_with_name(cursor.rest);
    (1..=0xffff).contains(&section.kind) && (is_version_one || is_other_version)
}

/// Whether the first section also starts with a table's name, which a stream would not.
pub fn is_certain(bytes: &[u8]) -> bool {
    is_likely(bytes) && bytes.get(FIRST_BODY_OFFSET..).is_some_and(starts_with_name)
}

fn starts_with_name(body: &[u8]) -> bool {
    let name = up_to_nul(body);
    (4..64).contains(&name.len()) && name.iter().all(u8::is_ascii_graphic)
}

fn up_to_nul(bytes: &[u8]) -> &[u8] {
    Text::new(bytes).as_bytes()
}

/// A string table. Its first string is its name.
#[derive(Clone, Copy, Default)]
pub struct Strings<'a>(&'a [u8]);

impl<'a> Strings<'a> {
    /// The string at `offset`, if that lies within the table.
    pub fn at(self, offset: u32) -> Option<&'a [u8]> {
        match self.0.get(offset as usize..)? {
            [] => None,
            rest => Some(up_to_nul(rest)),
        }
    }
}

struct Section<'a> {
    kind: u32,
    body: Cursor<'a>,
    /// Whether the file ends within it.
    is_cut: bool,
}

/// An event section.
pub struct Events<'a> {
    pub strings: Strings<'a>,
    /// Ticks in a second. It is never 0.
    pub rate: u32,
    /// The offset in the file of the first entry.
    pub offset: usize,
    pub entries: Vec<EventEntry>,
}

/// What a file holds. The first definition of an id counts, and a format that is absent is `None`.
#[derive(Default)]
pub struct Contents<'a> {
    pub created: u32,
    pub symbols: HashMap<u32, &'a [u8]>,
    pub tracks: HashMap<u32, Option<&'a [u8]>>,
    /// The formats of the event and of its datum.
    pub definitions: HashMap<u32, [Option<&'a [u8]>; 2]>,
    pub events: Vec<Events<'a>>,
    pub errors: Vec<String>,
}

impl<'a> Contents<'a> {
    /// Notes a fault at `offset` in the file, unless there are too many already.
    pub fn error(&mut self, offset: usize, problem: impl std::fmt::Display) {
        if self.errors.len() < MAX_ERRORS {
            self.errors.push(format!("at byte {offset}: {problem}"));
        }
    }

    /// Reads all that is whole in `file`.
    pub fn read(file: &'a [u8]) -> Self {
        let mut contents = Self::default();
        let mut cursor = Cursor::new(file);
        let Some(header) = cursor.take::<FileHeader>() else {
            return contents;
        };
        let version = version(&header);
        if version != records::VERSION {
            contents.error(
                0,
                format_args!("CPEL version {version} is not supported, only version 1"),
            );
            return contents;
        }
        contents.created = header.created;
        let sections = contents.split_sections(cursor, header.sections);

        // A string table may follow its users, so all are found first.
        let mut tables = HashMap::new();
        for section in sections
            .iter()
            .filter(|section| section.kind == records::STRINGS)
        {
            let table = section.body.rest;
            tables.entry(up_to_nul(table)).or_insert(Strings(table));
        }
        for section in &sections {
            let is_whole = contents.read_section(section, &tables).is_some();
            if !is_whole && !section.is_cut {
                contents.error(
                    section.body.offset,
                    "the section is shorter than its header and the entries that it counts",
                );
            }
        }
        contents
    }

    /// The `count` sections at `cursor`, or those that begin before the file ends.
    fn split_sections(&mut self, mut cursor: Cursor<'a>, count: u16) -> Vec<Section<'a>> {
        let file_len = cursor.offset + cursor.rest.len();
        let mut sections = Vec::new();
        for number in 1..=count {
            let offset = cursor.offset;
            let mut is_cut = true;
            if let Some(SectionHeader { kind, length }) = cursor.take() {
                let body = cursor.take_up_to(length as usize);
                is_cut = body.rest.len() < length as usize;
                sections.push(Section { kind, body, is_cut });
            }
            if is_cut {
                self.error(
                    offset,
                    format_args!(
                        "the file is cut off at byte {file_len}, in section {number} of {count}"
                    ),
                );
                break;
            }
        }
        sections
    }

    /// Takes in the whole entries of `section`, and gives `None` if some are missing.
    fn read_section(
        &mut self,
        section: &Section<'a>,
        tables: &HashMap<&[u8], Strings<'a>>,
    ) -> Option<()> {
        let read_entries = match section.kind {
            records::SYMBOLS => Self::read_symbols,
            records::EVENT_DEFINITIONS => Self::read_definitions,
            records::TRACKS => Self::read_tracks,
            records::EVENTS => Self::read_events,
            // The string tables have been read, and the format lets a reader skip other kinds.
            _ => return Some(()),
        };
        let mut cursor = section.body;
        let header: TableHeader = cursor.take()?;
        let strings = tables.get(header.strings.as_bytes()).copied();
        if strings.is_none() {
            let name = header.strings;
            self.error(
                section.body.offset,
                format_args!("no string table is called `{name}`"),
            );
        }
        read_entries(self, cursor, header.count, strings.unwrap_or_default())
    }

    fn read_symbols(
        &mut self,
        mut cursor: Cursor<'a>,
        count: u32,
        strings: Strings<'a>,
    ) -> Option<()> {
        for _ in 0..count {
            let record_offset = cursor.offset;
            let symbol: Naming = cursor.take()?;
            if let Some(name) = self.string(strings, symbol.text, record_offset) {
                self.symbols.entry(symbol.id).or_insert(name);
            }
        }
        Some(())
    }

    fn read_definitions(
        &mut self,
        mut cursor: Cursor<'a>,
        count: u32,
        strings: Strings<'a>,
    ) -> Option<()> {
        for _ in 0..count {
            let record_offset = cursor.offset;
            let definition: EventDefinition = cursor.take()?;
            let event_format = self.string(strings, definition.event_format, record_offset);
            let datum_format = self.string(strings, definition.datum_format, record_offset);
            self.definitions
                .entry(definition.code)
                .or_insert([event_format, datum_format]);
        }
        Some(())
    }

    fn read_tracks(
        &mut self,
        mut cursor: Cursor<'a>,
        count: u32,
        strings: Strings<'a>,
    ) -> Option<()> {
        for _ in 0..count {
            let record_offset = cursor.offset;
            let track: Naming = cursor.take()?;
            let format = self.string(strings, track.text, record_offset);
            self.tracks.entry(track.id).or_insert(format);
        }
        Some(())
    }

    fn read_events(
        &mut self,
        mut cursor: Cursor<'a>,
        count: u32,
        strings: Strings<'a>,
    ) -> Option<()> {
        let rate_offset = cursor.offset;
        let rate = cursor.take::<Rate>()?.ticks_per_second;
        let offset = cursor.offset;
        let entries: Vec<EventEntry> = (0..count).map_while(|_| cursor.take()).collect();
        let is_whole = entries.len() == count as usize;
        if rate == 0 {
            self.error(
                rate_offset,
                "the clock has a rate of 0, so these events have no time and were left out",
            );
        } else {
            self.events.push(Events {
                strings,
                rate,
                offset,
                entries,
            });
        }
        is_whole.then_some(())
    }

    /// The string at `offset` in `strings`, for the record at `record_offset` in the file.
    fn string(
        &mut self,
        strings: Strings<'a>,
        offset: u32,
        record_offset: usize,
    ) -> Option<&'a [u8]> {
        // Offset 0 is the table's name, which no record means. A table that is missing has been reported.
        if offset == 0 || strings.0.is_empty() {
            return None;
        }
        let string = strings.at(offset);
        if string.is_none() {
            self.error(
                record_offset,
                format_args!("the string offset {offset} is outside its table"),
            );
        }
        string
    }
}
