//! Sound packets, and those that are cut off or invalid.

use super::*;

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
fn a_context_that_only_looks_like_text_is_sound() {
    let time = u64::from_le_bytes(*b"\0text \r\n");
    let empty = packet(time, time, &[], 40);
    let stream = [PACKETS.packet_of(&[time], 3), empty, vec![0; 100]].concat();
    assert_eq!(PACKETS.read(&stream), sound(&[time]));
}

#[test]
fn sound_packets_are_read_though_their_times_look_like_text_and_their_padding_like_packets() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut time = u64::from_le_bytes(*b"a word\n\0");
        let (mut stream, mut all_times) = (Vec::new(), Vec::new());
        for _ in 0..random.usize(1..6) {
            let begin = time;
            let times = Vec::from_iter((0..random.u8(..4)).map(|_| {
                time += random.u64(1..8);
                time
            }));
            // A buffer that is used again keeps older packets in its padding.
            let stale = packet(begin, begin, &[], random.usize(..40));
            let padding = stale.repeat(*random.choice(&[0, 1, 3, 400]).unwrap());
            let mut bytes = packet(begin, time, &PACKETS.events(&times), padding.len());
            bytes.truncate(bytes.len() - padding.len());
            stream.extend(bytes.into_iter().chain(padding));
            all_times.extend(times);
        }
        for resync in [false, true] {
            for (chunk, capacity) in [(1, 400), (61, 4096), (400, 400), (9000, 9000)] {
                let outcomes = PACKETS.scan(&stream, resync, chunk, capacity).outcomes;
                assert_eq!(outcomes, sound(&all_times), "{seed}, {resync}, {chunk}");
            }
        }
    }
}
