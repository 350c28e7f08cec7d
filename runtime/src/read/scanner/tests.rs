//! The scanner, driven by a small framer that is written by hand.
//!
//! A packet has a magic number (32 bits), its size and its content's (32 each), and its beginning and end (64 each).
//! An event has an id (8 bits) and a timestamp. Class 0 then has one byte, and class 1 has [`BLOCK_BYTES`].

use std::vec;
use std::vec::Vec;

use super::{Item, Scanner};
use crate::bits::ByteOrder::Little;
use crate::framing::{Format, Frame, Framer, Progress};
use crate::packet::console::Excerpt;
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

#[test]
fn packets_follow_each_other_past_their_padding() {
    let stream = [
        PACKETS.packet_of(&[1, 2], 1000),
        packet(3, 3, &[], 0),
        PACKETS.packet_of(&[1 << 40], 3),
    ]
    .concat();
    assert_eq!(PACKETS.read(&stream), sound(&[1, 2, 1 << 40]));
    let offsets = PACKETS.scan_whole(&stream, false).packet_offsets;
    assert_eq!(offsets, [0, 1040, 1068]);
}

#[test]
fn a_stream_without_packets_is_one_packet_whose_clock_wraps() {
    let times = [5, 0xffff_fff0, 0x1_0000_0007];
    assert_eq!(BARE.read(&BARE.events(&times)), sound(&times));
    assert_eq!(BARE.read(&[]), []);
}

#[test]
fn a_cut_at_any_byte_gives_every_whole_event_and_one_error() {
    let first = PACKETS.packet_of(&[1, 2, 3], 5);
    let stream = [first.clone(), PACKETS.packet_of(&[4, 5, 6], 5)].concat();
    let event_ends = [34, 40, 46, 85, 91, 97];
    for len in 0..=stream.len() {
        let whole_events = event_ends.iter().filter(|&&end| end <= len).count();
        let mut expected: Vec<_> = (1..=whole_events as u64).map(Ok).collect();
        if len % first.len() != 0 {
            expected.push(Err(Fault::Cut(len as u64)));
        }
        let found: Vec<_> = PACKETS
            .read(&stream[..len])
            .into_iter()
            .map(|outcome| outcome.map_err(|error| error.fault))
            .collect();
        assert_eq!(found, expected, "{len} bytes");
    }
}

#[test]
fn impossible_sizes_end_the_stream() {
    // The content outgrows the packet, the header outgrows the content, the packet is not whole bytes, or it is empty.
    for (packet, content) in [(272u32, 280u32), (272, 216), (273, 272), (0, 0)] {
        let mut stream = [1, 2, 3].map(|time| PACKETS.packet_of(&[time], 0)).concat();
        stream[38..42].copy_from_slice(&packet.to_le_bytes());
        stream[42..46].copy_from_slice(&content.to_le_bytes());
        let fault = Fault::Sizes {
            content: content.into(),
            packet: packet.into(),
        };
        assert_eq!(PACKETS.read(&stream), [Ok(1), fatal(34, fault)]);
        assert_eq!(
            PACKETS.scan_whole(&stream, true).outcomes,
            [Ok(1), damage(34, fault, 34), Ok(3)]
        );
    }
}

#[test]
fn a_bad_event_costs_the_rest_of_its_packet() {
    let mut stream = [PACKETS.packet_of(&[1, 2, 3], 4), PACKETS.packet_of(&[4], 0)].concat();
    for (id, fault) in [(9, Fault::EventId(9)), (1, Fault::Overrun)] {
        stream[34] = id;
        assert_eq!(PACKETS.read(&stream), [Ok(1), damage(34, fault, 12), Ok(4)]);
    }
}

#[test]
fn an_event_that_outgrows_the_window_is_damage() {
    let block = PACKETS.event_with(1, 1, &[7; BLOCK_BYTES]);
    let stream = [packet(1, 1, &block, 0), PACKETS.packet_of(&[2], 0)].concat();
    assert_eq!(
        PACKETS.scan(&stream, false, 16, 64).outcomes,
        [damage(PREAMBLE_BYTES, Fault::TooLarge, block.len()), Ok(2)]
    );
}

#[test]
fn zeros_after_the_last_packet_or_event_are_unused_buffer() {
    for len in [18, 100, 3000] {
        let zeros = vec![0; len];
        let stream = [PACKETS.packet_of(&[1, 2], 0), zeros.clone()].concat();
        assert_eq!(PACKETS.read(&stream), sound(&[1, 2]));
        let stream = [BARE.events(&[1, 2]), zeros].concat();
        assert_eq!(BARE.read(&stream), sound(&[1, 2]));
    }
}

/// Zeroes `len` bytes of a packet of 200 events, from each byte of two events in turn.
fn check_zeroed_packet(layout: Layout, packet_end: u64, len: usize) {
    let times = times(200);
    let events = layout.events(&times);
    let event_bytes = events.len() / times.len();
    let content_bytes = PREAMBLE_BYTES + events.len();
    for start in 50 * event_bytes..52 * event_bytes {
        let mut events = events.clone();
        let end = events.len().min(start + len);
        events[start..end].fill(0);
        let stream = [
            packet(times[0], packet_end, &events, 0),
            layout.packet_of(&[1 << 50], 0),
        ]
        .concat();

        let whole_events = start / event_bytes;
        let offset = PREAMBLE_BYTES + whole_events * event_bytes;
        let mut expected = sound(&times[..whole_events]);
        expected.push(damage(offset, Fault::Zeroed, content_bytes - offset));
        expected.push(Ok(1 << 50));
        let outcomes = if start % event_bytes == 0 {
            layout.read(&stream)
        } else {
            layout.read_in_chunks(&stream)
        };
        assert_eq!(outcomes, expected, "from byte {start}");
    }
}

#[test]
fn a_hole_or_a_tail_that_takes_a_wide_timestamp_is_damage() {
    for len in [256, 512, 10_000] {
        check_zeroed_packet(PACKETS, 1 << 49, len);
    }
}

#[test]
fn a_hole_or_a_tail_that_takes_the_clock_past_the_packets_end_is_damage() {
    for len in [256, 512, 10_000] {
        check_zeroed_packet(NARROW, 0x1101_1000, len);
    }
}

#[test]
fn a_hole_of_a_few_events_is_damage() {
    let times = times(40);
    let mut events: Vec<u8> = times
        .iter()
        .flat_map(|&time| PACKETS.event_with(1, time, &[7; BLOCK_BYTES]))
        .collect();
    let event_bytes = events.len() / times.len();
    events[10 * event_bytes..][..64].fill(0);
    let outcomes = PACKETS.read(&packet(times[0], times[39], &events, 0));
    assert_eq!(outcomes[..10], sound(&times[..10]));
    assert!(matches!(outcomes[10..], [Err(_)]), "{outcomes:?}");
}

#[test]
fn a_hole_is_found_at_any_distance_from_the_start() {
    let times = times(100);
    let intact = BARE.events(&times);
    for index in 1..40 {
        let start = index * EVENT_BYTES;
        let mut stream = intact.clone();
        stream[start..start + 256].fill(0);
        let outcomes = BARE.scan_whole(&stream, false).outcomes;
        assert_eq!(outcomes[index..], [fatal(start, Fault::Zeroed)]);
    }
}

#[test]
fn an_event_that_reaches_into_zeros_which_spell_no_event_is_left_out() {
    let layout = Layout {
        has_class_0: false,
        ..PACKETS
    };
    let blocks = [1, 2, 3, 4].map(|time| layout.event_with(1, time, &[7; BLOCK_BYTES]));
    let mut stream = packet(1, 4, &blocks.concat(), 0);
    stream[512..1024].fill(0);
    assert_eq!(
        layout.read_in_chunks(&stream),
        [Ok(1), damage(333, Fault::Zeroed, 915)]
    );
}

#[test]
fn an_event_that_ends_in_zeros_does_not_wait_for_the_next() {
    let events = [1, 2].map(|time| PACKETS.event_with(0, time, &[0]));
    let stream = packet(1, 2, &events.concat(), 0);
    let window = Window {
        bytes: &stream[..PREAMBLE_BYTES + EVENT_BYTES],
        offset: 0,
        end: None,
        capacity: 4096,
    };
    let mut framer = PACKETS;
    let mut scanner = Scanner::new(0, 0);
    assert_eq!(scanner.advance(&window, &mut framer), Item::PacketBegin);
    assert_eq!(scanner.advance(&window, &mut framer), Item::Events);
}

#[test]
fn recorded_zeros_are_events() {
    // The clock has not started.
    let events = [vec![0; 100 * EVENT_BYTES], PACKETS.events(&[7])].concat();
    let expected = [vec![0; 100], vec![7]].concat();
    assert_eq!(PACKETS.read(&packet(0, 7, &events, 0)), sound(&expected));

    // A narrow timestamp wraps within the packet's time.
    let events = [NARROW.events(&[9]), vec![0; 400], NARROW.events(&[7])].concat();
    let expected = [vec![9], vec![0x1_0000; 100], vec![0x1_0007]].concat();
    let stream = packet(9, 0x1_0007, &events, 0);
    assert_eq!(NARROW.read(&stream), sound(&expected));

    // A crash has left the packet's end unset, so it proves nothing.
    assert_eq!(NARROW.read(&packet(9, 0, &events, 0)), sound(&expected));
}

#[test]
fn arrays_of_zeros_are_values_and_do_not_stop_the_hot_path() {
    let times = times(50);
    let block = |&time: &u64| PACKETS.event_with(1, time, &[0; BLOCK_BYTES]);
    let events: Vec<u8> = times.iter().flat_map(block).collect();
    let stream = packet(times[0], times[49], &events, 0);
    assert_eq!(PACKETS.read(&stream), sound(&times));

    let mut framer = PACKETS;
    let window = Window::whole(&stream);
    let mut scanner = Scanner::new(0, 0);
    assert_eq!(scanner.advance(&window, &mut framer), Item::PacketBegin);
    assert_eq!(scanner.advance(&window, &mut framer), Item::Events);
    // Only the array of the last event is also a tail.
    assert_eq!(scanner.content(&window).len(), stream.len() - BLOCK_BYTES);
}

#[test]
fn resync_finds_the_magic_number_after_foreign_bytes() {
    let stream = [b"booting\r\n".to_vec(), PACKETS.packet_of(&[1, 2], 0)].concat();
    let with_text = |outcome: Outcome| {
        outcome.map_err(|error| ReadError {
            excerpt: Excerpt::new(b"booting\r\n"),
            ..error
        })
    };
    assert_eq!(PACKETS.read(&stream), [with_text(fatal(0, Fault::Text))]);
    for chunk in [1, 7, 100] {
        assert_eq!(
            PACKETS.scan(&stream, true, chunk, 128).outcomes,
            [with_text(damage(0, Fault::Text, 9)), Ok(1), Ok(2)]
        );
    }
}

#[test]
fn resync_finds_a_packet_that_starts_early() {
    let mut first = PACKETS.packet_of(&[1], 20);
    first.truncate(first.len() - 8);
    let stream = [first, PACKETS.packet_of(&[2], 0)].concat();
    let reading = PACKETS.scan_whole(&stream, true);
    assert_eq!(reading.packet_offsets, [0, 46]);
    assert!(matches!(reading.outcomes[..], [Ok(1), Err(_), Ok(2)]));
}

#[test]
fn resync_invents_no_event_in_a_packet_that_has_lost_or_gained_bytes() {
    let times = times(30);
    let packets = Vec::from_iter(times.chunks(10).map(|times| PACKETS.packet_of(times, 4)));
    for index in 0..9 * EVENT_BYTES {
        let offset = packets[0].len() + PREAMBLE_BYTES + index;
        let changes: [(usize, &[u8]); 4] = [
            (1, b""),
            (2 * packets[0].len() - offset, b""),
            (0, b"watchdog was fed\r\n"),
            (0, b"\0"),
        ];
        for (lost, gained) in changes {
            let mut stream = packets.concat();
            stream.splice(offset..offset + lost, gained.iter().copied());
            let whole = PACKETS.scan_whole(&stream, true);
            let read = Vec::from_iter(whole.outcomes.iter().copied().flatten());
            let (first, last) = read.split_at(read.len() - 10);
            let whole_events = 10 + index / EVENT_BYTES;
            assert_eq!(last, &times[20..], "{index}: {read:x?}");
            assert!(times.starts_with(first), "{index}: {read:x?}");
            assert!(first.len() + 1 >= whole_events, "{index}: {read:x?}");
            let chunked = PACKETS.scan(&stream, true, 1, 512).outcomes;
            assert_eq!(Vec::from_iter(chunked.into_iter().flatten()), read);
        }
    }
}

#[test]
fn resync_keeps_every_event_of_a_sound_stream_that_has_no_times() {
    let layout = Layout {
        timestamp_bits: 0,
        ..BARE
    };
    let mut payload = [0; BLOCK_BYTES];
    payload[..4].fill(1);
    let stream = layout.event_with(1, 0, &payload).repeat(20);
    assert_eq!(layout.scan_whole(&stream, true).outcomes, sound(&[0; 20]));
}

#[test]
fn a_banner_does_not_hide_that_packets_have_the_other_byte_order() {
    let mut packet = PACKETS.packet_of(&[1], 0);
    packet[..4].reverse();
    let stream = [b"booting\r\n", &packet[..], &packet[..]].concat();
    let outcomes = PACKETS.scan_whole(&stream, true).outcomes;
    let swapped = damage(9, Fault::Magic(MAGIC.swap_bytes()), 2 * packet.len());
    assert_eq!(outcomes[0].unwrap_err().text(), Some("booting\r\n"));
    assert_eq!(outcomes[1..], [swapped]);
}

#[test]
fn resync_finds_events_after_garbage_or_a_hole() {
    let times = times(30);
    let with_filler = |filler: u8| {
        let before = BARE.events(&times[..10]);
        let stream = [before, vec![filler; 300], BARE.events(&times[10..])].concat();
        BARE.scan_whole(&stream, true).outcomes
    };
    let mut expected = sound(&times);
    expected.insert(10, damage(60, Fault::Zeroed, 300));
    assert_eq!(with_filler(0), expected);

    // The event before garbage may have lost bytes to it, and so may the one after it.
    let mut expected = sound(&times);
    expected[9] = Err(ReadError {
        doubtful_events: 2,
        ..ReadError::new(54, Fault::Doubtful, Some(312))
    });
    expected.drain(10..11);
    assert_eq!(with_filler(0x99), expected);
}

#[test]
fn any_damage_leaves_the_packets_before_it_intact() {
    let times = times(300);
    let packets: Vec<_> = times
        .chunks(100)
        .map(|times| PACKETS.packet_of(times, 4))
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..300 {
        let mut stream = packets.concat();
        let start = random.usize(..stream.len());
        let len = random.usize(..400);
        for byte in stream.iter_mut().skip(start).take(len) {
            *byte = if round % 3 == 0 {
                0
            } else {
                random.u64(..) as u8
            };
        }
        let chunk = 1 + random.usize(..700);
        let capacity = 32 + random.usize(..700);
        let reading = PACKETS.scan(&stream, round % 2 == 0, chunk, capacity);
        let intact = sound(&times[..start / packets[0].len() * 100]);
        assert!(reading.outcomes.starts_with(&intact), "round {round}");
    }
}

#[test]
fn resync_gets_past_any_gap_in_a_stream_without_packets_however_it_arrives() {
    let times = times(200);
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..60 {
        let mut stream = BARE.events(&times);
        let start = EVENT_BYTES * random.usize(15..70);
        let gap = (0..random.usize(1..500)).map(|_| match round % 3 {
            0 => 0,
            1 => random.u8(b' '..=b'z'),
            _ => random.u8(2..),
        });
        stream.splice(start..start, Vec::from_iter(gap));
        let outcomes = BARE
            .scan(&stream, true, random.usize(1..100), random.usize(512..2000))
            .outcomes;
        assert!(outcomes.ends_with(&sound(&times[150..])), "round {round}");
    }
}
