//! The scanner, driven by a small framer that is written by hand.
//!
//! A packet has a magic number (32 bits), its size and its content's (32 each), and its beginning and end (64 each).
//! An event has an id (8 bits) and a timestamp. Class 0 then has one byte, and class 1 has [`BLOCK_BYTES`].

mod packets;
mod resync;
mod zeros;

use std::vec;
use std::vec::Vec;

use super::{Item, Scanner};
use crate::bits::ByteOrder::Little;
use crate::framing::{Format, Frame, Framer, Progress};
use crate::packet::{Fault, MAGIC, PacketInfo, ReadError, Role};
use crate::read::Window;
use crate::value::Cursor;

const PREAMBLE_BYTES: usize = 28;
const BLOCK_BYTES: usize = 300;

/// The size of an event of class 0 with a timestamp of 32 bits.
const EVENT_BYTES: usize = 6;

#[derive(Clone, Copy)]
struct Layout {
    has_packets: bool,
    has_class_0: bool,
    timestamp_bits: u32,
}

const PACKETS: Layout = Layout {
    has_packets: true,
    has_class_0: true,
    timestamp_bits: 32,
};

const BARE: Layout = Layout {
    has_packets: false,
    ..PACKETS
};

const NARROW: Layout = Layout {
    timestamp_bits: 16,
    ..PACKETS
};

fn take(cursor: &mut Cursor, bits: u32) -> Result<u64, Fault> {
    Ok(cursor.try_run(0, bits)?.load(0, bits, Little))
}

impl Framer for Layout {
    fn format(&self) -> Format {
        Format {
            alignment: 1,
            has_magic: self.has_packets,
            timestamp_bits: match self.timestamp_bits {
                0 => 64,
                bits => bits,
            },
        }
    }

    fn packet(
        &mut self,
        cursor: &mut Cursor,
        progress: &mut Progress,
        info: &mut PacketInfo,
    ) -> Result<(), Fault> {
        if !self.has_packets {
            return Ok(());
        }
        for (role, bits) in [
            (Role::Magic, 32),
            (Role::PacketSize, 32),
            (Role::ContentSize, 32),
            (Role::Begin, 64),
            (Role::End, 64),
        ] {
            info.record(role, take(cursor, bits)?, bits, &mut progress.clock)?;
        }
        Ok(())
    }

    fn event(&mut self, cursor: &mut Cursor, progress: &mut Progress) -> Result<Frame, Fault> {
        let id = take(cursor, 8)?;
        if self.timestamp_bits > 0 {
            progress.tick(take(cursor, self.timestamp_bits)?, self.timestamp_bits);
        }
        match id {
            0 if self.has_class_0 => cursor.skip(8),
            1 => cursor.skip(BLOCK_BYTES as u64 * 8),
            _ => return Err(Fault::EventId(id)),
        }
        Ok(Frame {
            cycles: progress.clock,
            ..Frame::default()
        })
    }
}

/// The time of an event, or damage.
type Outcome = Result<u64, ReadError>;

#[derive(Debug, PartialEq)]
struct Reading {
    outcomes: Vec<Outcome>,
    packet_offsets: Vec<u64>,
}

impl Layout {
    fn event_with(self, id: u8, time: u64, payload: &[u8]) -> Vec<u8> {
        let timestamp = &time.to_le_bytes()[..self.timestamp_bits as usize / 8];
        [&[id], timestamp, payload].concat()
    }

    /// Events of class 0, whose last byte is not 0.
    fn events(self, times: &[u64]) -> Vec<u8> {
        let event = |&time: &u64| self.event_with(0, time, &[0xaa]);
        times.iter().flat_map(event).collect()
    }

    /// A packet that lasts from its first event to its last.
    fn packet_of(self, times: &[u64], padding: usize) -> Vec<u8> {
        let last = times[times.len() - 1];
        packet(times[0], last, &self.events(times), padding)
    }

    /// Reads a stream that arrives `chunk` bytes at a time, in a window of at most `capacity` bytes.
    fn scan(mut self, stream: &[u8], resync: bool, chunk: usize, capacity: usize) -> Reading {
        let mut scanner = Scanner::new(0, 0);
        scanner.set_resync(resync);
        let mut outcomes = Vec::new();
        let mut packet_offsets = Vec::new();
        let mut is_in_packet = false;
        let mut held = 0..chunk.min(capacity).min(stream.len());
        loop {
            let window = Window {
                bytes: &stream[held.clone()],
                offset: held.start as u64,
                end: (held.end == stream.len()).then_some(stream.len() as u64),
                capacity,
            };
            match scanner.advance(&window, &mut self) {
                Item::PacketBegin => {
                    assert!(!is_in_packet);
                    is_in_packet = true;
                    packet_offsets.push(scanner.packet_offset());
                }
                Item::PacketEnd => {
                    assert!(is_in_packet);
                    is_in_packet = false;
                }
                Item::Events => {
                    let content = scanner.content(&window);
                    let count_before = outcomes.len();
                    while let Some(frame) =
                        scanner.event(content, |cursor, progress| self.event(cursor, progress))
                    {
                        outcomes.push(Ok(frame.cycles));
                    }
                    assert!(is_in_packet && outcomes.len() > count_before);
                }
                Item::Damage(error) => outcomes.push(Err(error)),
                Item::Starved => {
                    let start = held.end.min(scanner.origin() as usize);
                    let end = (held.end + chunk).min(start + capacity).min(stream.len());
                    assert!(
                        end > held.end,
                        "the scanner waits for bytes that cannot come"
                    );
                    held = start..end;
                }
                Item::End => {
                    assert!(!is_in_packet);
                    return Reading {
                        outcomes,
                        packet_offsets,
                    };
                }
            }
        }
    }

    fn scan_whole(self, stream: &[u8], resync: bool) -> Reading {
        self.scan(stream, resync, stream.len(), stream.len() + 1)
    }

    /// Reads a stream whole and in chunks, which must give the same.
    fn read_in_chunks(self, stream: &[u8]) -> Vec<Outcome> {
        let whole = self.scan_whole(stream, false);
        assert_eq!(self.scan(stream, false, 61, 4096), whole);
        assert_eq!(self.scan(stream, false, 400, 400), whole);
        whole.outcomes
    }

    /// Also reads a stream a byte at a time. Each event is then given before any byte after it has been seen.
    fn read(self, stream: &[u8]) -> Vec<Outcome> {
        let outcomes = self.read_in_chunks(stream);
        assert_eq!(self.scan(stream, false, 1, 400).outcomes, outcomes);
        outcomes
    }
}

fn packet(begin: u64, end: u64, events: &[u8], padding: usize) -> Vec<u8> {
    let content_bits = (PREAMBLE_BYTES + events.len()) as u32 * 8;
    let packet_bits = content_bits + padding as u32 * 8;
    [
        &MAGIC.to_le_bytes()[..],
        &packet_bits.to_le_bytes(),
        &content_bits.to_le_bytes(),
        &begin.to_le_bytes(),
        &end.to_le_bytes(),
        events,
        &vec![0xee; padding],
    ]
    .concat()
}

/// Times whose low 16 bits are never 0, and whose fourth byte is not either.
fn times(count: u64) -> Vec<u64> {
    (0..count).map(|index| 0x1101_0101 + index * 2).collect()
}

fn sound(times: &[u64]) -> Vec<Outcome> {
    times.iter().copied().map(Ok).collect()
}

fn damage(offset: usize, fault: Fault, skipped: usize) -> Outcome {
    Err(ReadError::new(offset as u64, fault, Some(skipped as u64)))
}

fn fatal(offset: usize, fault: Fault) -> Outcome {
    Err(ReadError::new(offset as u64, fault, None))
}
