//! The file of packets, and the names that it has numbered.
//!
//! Each host is a machine of its own to Perfetto, so that the ids of its threads and CPUs mean nothing on another.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use foldhash::HashMap;
use tsdl_analysis::threads::HostIndex;

use super::schema::{interned, interned_data, trace, trace_packet, track_event};
use super::wire::Fields;
use crate::dense_map::DenseMap;

/// How many bytes are collected for one write.
const WRITE_BYTES: usize = 1 << 18;

/// How many names, and how many texts, a host numbers. They may be as many as events, and any further are written out each time.
const MAX_NUMBERED_NAMES: usize = 1 << 16;

/// The category of the slices of spans. Perfetto keeps instants as slices too.
const SPAN_CATEGORY: &str = "span";
const SPAN_CATEGORY_IID: u64 = 1;

/// A track, which is described before or after its events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Track {
    pub host: HostIndex,
    pub uuid: u64,
}

/// The name of a slice or an instant.
#[derive(Clone, Copy)]
pub enum Name<'a> {
    Numbered(u64),
    Text(&'a str),
}

/// The numbers that one host's packets have given to names.
#[derive(Default)]
struct Sequence {
    event_names: HashMap<Box<str>, u64>,
    field_names: HashMap<Box<str>, u64>,
    texts: HashMap<Box<str>, u64>,
}

pub struct Output {
    file: File,
    pub packets: Fields,
    /// By the index of the host.
    sequences: DenseMap<Sequence>,
}

impl Output {
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut output = Self {
            file: File::create_new(path)?,
            packets: Fields::default(),
            sequences: DenseMap::default(),
        };
        // Perfetto refuses a file with no packet.
        output.start_host(HostIndex(0));
        Ok(output)
    }

    /// Starts the sequence of packets of `host`, unless that has been done.
    #[inline]
    pub fn start_host(&mut self, host: HostIndex) {
        self.sequences.get(host.0, || {
            packet(&mut self.packets, host, |fields| {
                fields.unsigned(trace_packet::SEQUENCE_FLAGS, trace_packet::STATE_CLEARED);
                intern(
                    fields,
                    interned_data::EVENT_CATEGORIES,
                    SPAN_CATEGORY_IID,
                    SPAN_CATEGORY,
                );
            });
            Sequence::default()
        });
    }

    /// How the packets of `host` refer to `name`, as that of a slice or an instant.
    pub fn event_name<'a>(&mut self, host: HostIndex, name: &'a str) -> Name<'a> {
        self.start_host(host);
        let names = &mut self.sequences.get(host.0, Sequence::default).event_names;
        if names.len() >= MAX_NUMBERED_NAMES && !names.contains_key(name) {
            return Name::Text(name);
        }
        Name::Numbered(number(
            names,
            name,
            &mut self.packets,
            host,
            interned_data::EVENT_NAMES,
        ))
    }

    /// The number by which the packets of `host` refer to `name`, as that of a field.
    pub fn field_name(&mut self, host: HostIndex, name: &str) -> u64 {
        self.start_host(host);
        let names = &mut self.sequences.get(host.0, Sequence::default).field_names;
        number(
            names,
            name,
            &mut self.packets,
            host,
            interned_data::DEBUG_ANNOTATION_NAMES,
        )
    }

    /// The number by which the packets of `host` refer to `text`, as the value of a field, unless too many have one.
    pub fn text_value(&mut self, host: HostIndex, text: &str) -> Option<u64> {
        let texts = &mut self.sequences.get(host.0, Sequence::default).texts;
        if texts.len() >= MAX_NUMBERED_NAMES {
            return texts.get(text).copied();
        }
        Some(number(
            texts,
            text,
            &mut self.packets,
            host,
            interned_data::DEBUG_ANNOTATION_STRING_VALUES,
        ))
    }

    /// Writes the packets so far, if they are many.
    #[inline]
    pub fn write_if_full(&mut self) -> io::Result<()> {
        if self.packets.len() < WRITE_BYTES {
            return Ok(());
        }
        self.write()
    }

    pub fn write(&mut self) -> io::Result<()> {
        self.file.write_all(self.packets.as_bytes())?;
        self.packets.clear();
        Ok(())
    }
}

/// The number of `name` among `names`. If it is new, a packet declares it in that `table` of `host`.
fn number(
    names: &mut HashMap<Box<str>, u64>,
    name: &str,
    packets: &mut Fields,
    host: HostIndex,
    table: u32,
) -> u64 {
    if let Some(&iid) = names.get(name) {
        return iid;
    }
    let iid = names.len() as u64 + 1;
    names.insert(name.into(), iid);
    packet(packets, host, |fields| intern(fields, table, iid, name));
    iid
}

fn intern(packet: &mut Fields, table: u32, iid: u64, name: &str) {
    packet.message(trace_packet::INTERNED_DATA, |data| {
        data.message(table, |entry| {
            entry.unsigned(interned::IID, iid);
            entry.text(interned::NAME, name);
        });
    });
}

/// Adds a packet of `host`, whose other fields `fill` writes.
#[inline]
pub fn packet(packets: &mut Fields, host: HostIndex, fill: impl FnOnce(&mut Fields)) {
    packets.message(trace::PACKET, |fields| {
        fields.unsigned(trace_packet::SEQUENCE_ID, host.0 as u64 + 1);
        if host.0 > 0 {
            fields.unsigned(trace_packet::MACHINE_ID, host.0 as u64);
        }
        fill(fields);
    });
}

/// Something that happens on a track.
#[derive(Clone, Copy)]
pub struct TrackEvent<'a> {
    pub kind: track_event::Type,
    pub track: Track,
    pub time: u64,
    pub name: Option<Name<'a>>,
}

impl TrackEvent<'_> {
    /// Adds the event to `packets`, with the further fields that `fill` writes.
    #[inline]
    pub fn write(self, packets: &mut Fields, fill: impl FnOnce(&mut Fields)) {
        packet(packets, self.track.host, |packet| {
            packet.unsigned(trace_packet::TIMESTAMP, self.time);
            packet.message(trace_packet::TRACK_EVENT, |event| {
                event.unsigned(track_event::TYPE, self.kind as u64);
                event.unsigned(track_event::TRACK_UUID, self.track.uuid);
                match self.name {
                    Some(Name::Numbered(iid)) => event.unsigned(track_event::NAME_IID, iid),
                    Some(Name::Text(name)) => event.text(track_event::NAME, name),
                    None => {}
                }
                if matches!(self.kind, track_event::Type::SliceBegin) {
                    event.unsigned(track_event::CATEGORY_IIDS, SPAN_CATEGORY_IID);
                }
                fill(event);
            });
        });
    }
}
