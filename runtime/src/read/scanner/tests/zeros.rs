//! Zeros that are unused buffer, holes or data.

use super::*;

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
