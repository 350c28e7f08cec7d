//! The sections of a CPEL file, and the definitions in them.

use std::collections::HashMap;

use tsdl_runtime::Text;

use super::records::{
    self, EventDefinition, EventEntry, FileHeader, Naming, Rate, Record, SectionHeader, TableHeader,
};
use tsdl_runtime::ByteOrder;

/// The most faults that are reported for one file.
const MAX_ERRORS: usize = 20;

fn header(bytes: &mut &[u8]) -> Option<(FileHeader, ByteOrder)> {
    let order = if bytes.first()? & records::LITTLE_ENDIAN == 0 {
        ByteOrder::Big
    } else {
        ByteOrder::Little
    };
    Some((FileHeader::take(bytes, order)?, order))
}

/// Whether the bytes start as a CPEL file does. It has no magic number: a small version and a small first type must do.
pub fn is_likely(mut bytes: &[u8]) -> bool {
    let Some((header, order)) = header(&mut bytes) else {
        return false;
    };
    let is_version_one =
        header.version & !records::LITTLE_ENDIAN == records::VERSION && header.unused == 0;
    match SectionHeader::take(&mut bytes, order) {
        Some(section) => {
            (1..=0xffff).contains(&section.kind)
                && (is_version_one
                    || (header.version & !records::LITTLE_ENDIAN < 8 && starts_with_name(bytes)))
        }
        None => is_version_one && header.sections < 256,
    }
}

/// Whether the first section also starts with a table's name, which a stream would not.
pub fn is_certain(bytes: &[u8]) -> bool {
    is_likely(bytes) && bytes.get(16..).is_some_and(starts_with_name)
}

fn starts_with_name(body: &[u8]) -> bool {
    let name = Text::new(body).as_bytes();
    (4..64).contains(&name.len()) && name.iter().all(u8::is_ascii_graphic)
}

/// A string table.
#[derive(Clone, Copy, Default)]
pub struct Strings<'a>(&'a [u8]);

impl<'a> Strings<'a> {
    pub fn at(self, offset: u32) -> Option<&'a [u8]> {
        self.0
            .get(offset as usize..)
            .filter(|rest| !rest.is_empty())
            .map(|rest| Text::new(rest).as_bytes())
    }
}

/// An event section.
pub struct Events<'a> {
    pub strings: Strings<'a>,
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
    pub fn error(&mut self, offset: usize, problem: impl std::fmt::Display) {
        self.errors.extend(
            (self.errors.len() < MAX_ERRORS).then(|| format!("at byte {offset}: {problem}")),
        );
    }

    pub fn read(file: &'a [u8]) -> Self {
        let (mut contents, mut rest) = (Self::default(), file);
        let Some((header, order)) = header(&mut rest) else {
            return contents;
        };
        if header.version & !records::LITTLE_ENDIAN != records::VERSION {
            contents.error(
                0,
                format_args!(
                    "CPEL version {} is not supported, only version 1",
                    header.version & !records::LITTLE_ENDIAN
                ),
            );
            return contents;
        }
        contents.created = header.created;
        let mut sections = Vec::new();
        for number in 1..=header.sections {
            let (offset, section) = (
                file.len() - rest.len(),
                SectionHeader::take(&mut rest, order),
            );
            let body = rest
                .split_off(..section.map_or(0, |section| rest.len().min(section.length as usize)))
                .unwrap_or_default();
            let is_cut = section.is_none_or(|section| body.len() < section.length as usize);
            sections.extend(section.map(|section| {
                (
                    section.kind,
                    file.len() - rest.len() - body.len(),
                    body,
                    is_cut,
                )
            }));
            if is_cut {
                contents.error(
                    offset,
                    format_args!(
                        "the file is cut off at byte {}, in section {number} of {}",
                        file.len(),
                        header.sections
                    ),
                );
                break;
            }
        }
        // A table may follow its users.
        let mut tables = HashMap::new();
        for (.., body, _) in sections
            .iter()
            .filter(|(kind, ..)| *kind == records::STRINGS)
        {
            tables
                .entry(Text::new(body).as_bytes())
                .or_insert(Strings(body));
        }
        for (kind, offset, body, is_cut) in sections
            .into_iter()
            .filter(|(kind, ..)| (records::SYMBOLS..=records::EVENTS).contains(kind))
        {
            if contents
                .section(kind, offset, body, order, &tables)
                .is_none()
                && !is_cut
            {
                contents.error(
                    offset,
                    "the section is shorter than its header and the entries that it counts",
                );
            }
        }
        contents
    }

    /// Takes in the whole entries of a section whose body lies at `offset`. `None` if some are missing.
    fn section(
        &mut self,
        kind: u32,
        offset: usize,
        body: &'a [u8],
        order: ByteOrder,
        tables: &HashMap<&[u8], Strings<'a>>,
    ) -> Option<()> {
        let mut rest = body;
        let table = TableHeader::take(&mut rest, order)?;
        let strings = tables
            .get(table.strings.as_bytes())
            .copied()
            .unwrap_or_else(|| {
                self.error(
                    offset,
                    format_args!("no string table is called `{}`", table.strings),
                );
                Strings::default()
            });
        if kind == records::EVENTS {
            let (rate, start) = (
                Rate::take(&mut rest, order)?.ticks_per_second,
                offset + body.len() - rest.len(),
            );
            let entries: Vec<_> = (0..table.count)
                .map_while(|_| EventEntry::take(&mut rest, order))
                .collect();
            let is_whole = entries.len() == table.count as usize;
            if rate == 0 {
                self.error(
                    start - 4,
                    "the clock has a rate of 0, so these events have no time and were left out",
                );
            } else {
                self.events.push(Events {
                    strings,
                    rate,
                    offset: start,
                    entries,
                });
            }
            return is_whole.then_some(());
        }
        for _ in 0..table.count {
            let place = offset + body.len() - rest.len();
            let mut text = |offset: u32| {
                // Offset 0 is the table's name, which no definition means.
                let text = Some(offset)
                    .filter(|&offset| offset != 0)
                    .map(|offset| strings.at(offset));
                if text == Some(None) && !strings.0.is_empty() {
                    self.error(
                        place,
                        format_args!("the string offset {offset} is outside its table"),
                    );
                }
                text.flatten()
            };
            if kind == records::EVENT_DEFINITIONS {
                let definition = EventDefinition::take(&mut rest, order)?;
                let formats = [text(definition.event_format), text(definition.datum_format)];
                self.definitions.entry(definition.code).or_insert(formats);
            } else {
                let naming = Naming::take(&mut rest, order)?;
                match text(naming.text) {
                    format if kind == records::TRACKS => {
                        _ = self.tracks.entry(naming.id).or_insert(format)
                    }
                    Some(name) => _ = self.symbols.entry(naming.id).or_insert(name),
                    None => {}
                }
            }
        }
        Some(())
    }
}
