//! Finding a place to go on after damage.

use super::*;
use crate::packet::console::Excerpt;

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
