//! Damaged streams, which the interpreter and generated readers must recover from alike.

use std::fs;

use tsdl_trace::{ErrorKind, Input, Trace};

use crate::fixtures::{
    PREAMBLE, SAMPLE, SAMPLE_PACKET, app, recording, samples, starter, starter_trace,
};

/// The cycles of each event, or the offset of each fault.
type Items = Vec<Result<u64, u64>>;

fn interpret(metadata: &str, stream: &[u8], resync: bool) -> Items {
    let input = Input::Memory(
        "trace".into(),
        metadata.into(),
        vec![("stream".into(), stream.into())],
    );
    let events = Trace::options()
        .resync(resync)
        .open_all([input])
        .unwrap()
        .events();
    let offset = |error: tsdl_trace::Error| match error.kind() {
        ErrorKind::Damage(_, damage) => damage.offset,
        _ => panic!("{error}"),
    };
    events
        .map(|event| event.map(|event| event.cycles().unwrap()).map_err(offset))
        .collect()
}

fn generated<S: tsdl_runtime::ReadStream>(reader: tsdl_runtime::Reader<S>) -> Items {
    reader
        .map(|event| {
            event
                .map(|event| event.cycles().unwrap())
                .map_err(|error| error.offset)
        })
        .collect()
}

/// What the interpreter and a generated reader find in a stream of the starter, which must be the same.
fn read_both(stream: &[u8], resync: bool) -> Items {
    let reader = starter::Reader::new(stream);
    let items = generated(if resync { reader.resync() } else { reader });
    assert_eq!(interpret(starter::METADATA, stream, resync), items);
    items
}

#[test]
fn a_real_stream_that_is_cut_at_any_byte_gives_a_prefix_of_its_events() {
    let bytes = fs::read(recording().join("channel_0")).unwrap();
    let whole = generated(app::Reader::new(&bytes));
    let mut most = 0;
    for len in 0..=bytes.len() {
        let mut items = generated(app::Reader::new(&bytes[..len]));
        assert_eq!(
            interpret(app::METADATA, &bytes[..len], false),
            items,
            "{len} bytes"
        );
        let is_reported_as_cut = items.pop_if(|item| item.is_err()).is_some();
        assert_eq!(is_reported_as_cut, len % 4096 != 0, "{len} bytes");
        assert!(
            whole.starts_with(&items) && items.len() >= most,
            "{len} bytes"
        );
        most = items.len();
    }
    assert_eq!(most, 150);
}

#[test]
fn a_bad_event_costs_only_the_rest_of_its_packet() {
    let mut stream = samples(1..=10);
    let bad = SAMPLE_PACKET + PREAMBLE + SAMPLE;
    // The second event of the second packet gets an id that no class has.
    stream[bad] |= 0x10;
    assert_eq!(
        read_both(&stream, false),
        [
            Ok(1),
            Ok(2),
            Ok(3),
            Ok(4),
            Ok(5),
            Err(bad as u64),
            Ok(9),
            Ok(10)
        ]
    );
}

#[test]
fn only_resync_searches_for_the_next_packet() {
    let mut stream = samples(1..=6);
    stream.splice(SAMPLE_PACKET..SAMPLE_PACKET, *b"watchdog reset\r\n");
    let wanted = [
        Ok(1),
        Ok(2),
        Ok(3),
        Ok(4),
        Err(SAMPLE_PACKET as u64),
        Ok(5),
        Ok(6),
    ];
    assert_eq!(read_both(&stream, false), wanted[..5]);
    assert_eq!(read_both(&stream, true), wanted);
}

#[test]
fn resync_finds_the_packet_after_one_that_is_short_or_has_a_bad_size() {
    let whole = samples(1..=12);
    let mut oversized = whole.clone();
    oversized[SAMPLE_PACKET + 6] = 1;
    let short = (1..4 * SAMPLE).map(|lost| {
        [
            &whole[..2 * SAMPLE_PACKET - lost],
            &whole[2 * SAMPLE_PACKET..],
        ]
        .concat()
    });
    for stream in short.chain([oversized]) {
        let items = read_both(&stream, true);
        assert!(
            items.ends_with(&[9, 10, 11, 12].map(Ok)) && items.iter().any(Result::is_err),
            "{items:?}"
        );
    }
}

#[test]
fn a_tail_of_zeros_is_unused_buffer() {
    for len in [1, 3, 4, PREAMBLE, 100_000] {
        assert_eq!(
            read_both(&[samples([1, 2]), vec![0; len]].concat(), false),
            [Ok(1), Ok(2)]
        );
    }
}

#[test]
fn both_readers_recover_alike_from_random_damage() {
    let mut rng = fastrand::Rng::with_seed(2);
    for round in 0..1500 {
        let mut stream = samples(1..=14);
        let at = rng.usize(4..stream.len());
        // The packets' times stay, or the interpreter would take the stream for a ring buffer that has wrapped.
        if !(12..32).contains(&(at % SAMPLE_PACKET)) {
            stream[at] = rng.u8(..);
        }
        let intact = Vec::from_iter((1..=4 * (at / SAMPLE_PACKET) as u64).map(Ok));
        assert!(read_both(&stream, round % 2 == 0).starts_with(&intact));
    }
}

#[test]
fn another_recording_points_a_reader_to_binding() {
    let mut bytes = fs::read(recording().join("channel_0")).unwrap();
    bytes[4] ^= 1;
    let error = app::Reader::new(&bytes).next().unwrap().unwrap_err();
    assert!(error.to_string().contains("Trace::typed"), "{error}");
}

#[test]
fn a_file_that_shrinks_while_it_is_read_is_an_error() {
    let folder = starter_trace(&[&samples(0..100_000)]);
    let mut events = Trace::open(&folder).unwrap().events();
    events.next().unwrap().unwrap();
    let file = fs::File::options()
        .write(true)
        .open(folder.path().join("stream_0"))
        .unwrap();
    file.set_len(2000 * SAMPLE_PACKET as u64).unwrap();
    assert_eq!(events.filter(Result::is_err).count(), 1);
}

#[test]
fn zeros_in_place_of_a_packets_events_are_damage() {
    let bytes = fs::read(recording().join("channel_0")).unwrap();
    let payloads = |bytes: &[u8]| {
        let events = app::Reader::new(bytes).filter_map(Result::ok);
        Vec::from_iter(events.map(|event| format!("{:?} {:?}", event.cycles(), event.payload())))
    };
    let whole = payloads(&bytes);
    for start in (200..3000).step_by(7) {
        let mut zeroed = bytes[..4096].to_vec();
        zeroed[start..].fill(0);
        let items = generated(app::Reader::new(&zeroed));
        assert_eq!(
            interpret(app::METADATA, &zeroed, false),
            items,
            "from byte {start}"
        );
        assert!(
            items.last().unwrap().is_err() && whole.starts_with(&payloads(&zeroed)),
            "from byte {start}"
        );
    }
}

mod bare {
    tsdl_macros::tsdl!(
        text = "typealias integer { size = 8; } := u8; trace { byte_order = le; };
                stream { event.header := struct { integer { size = 32; } timestamp; u8 id; }; };
                event { name = tick; id = 0; fields := struct { u8 count; }; };"
    );
}

#[test]
fn a_tail_of_zeros_is_unused_buffer_even_if_they_spell_an_event() {
    for len in [18, 100, 200_000] {
        let stream = [&[5, 0, 0, 0, 0, 1, 9, 0, 0, 0, 0, 0][..], &vec![0; len]].concat();
        assert_eq!(generated(bare::Reader::new(&stream)), [Ok(5), Ok(9)]);
        assert_eq!(interpret(bare::METADATA, &stream, false), [Ok(5), Ok(9)]);
        let mut feed = bare::Feed::new([0; 64]);
        let mut count = 0;
        for mut chunk in stream.chunks(7) {
            while let Some(event) = feed.next(&mut chunk) {
                if event.is_ok() {
                    count += 1;
                }
            }
        }
        assert!(
            count == 2 && feed.finish().is_none(),
            "{count} events before {len} zeros"
        );
    }
    assert_eq!(generated(bare::Reader::new(&[0; 60])), []);
}

#[test]
fn zeros_at_the_start_of_a_stream_without_packets_are_no_events() {
    let ticks = [5, 9, 12, 20].map(|time| [time, 1, 0, 0, 0, 1]).concat();
    for len in [24, 25, 100, 5000] {
        let stream = [&vec![0; len], &ticks[..]].concat();
        assert_eq!(generated(bare::Reader::new(&stream)), [Err(0)]);
        assert_eq!(interpret(bare::METADATA, &stream, false), [Err(0)]);
        let resynced = [Err(0), Ok(261), Ok(265), Ok(268), Ok(276)];
        assert_eq!(generated(bare::Reader::new(&stream).resync()), resynced);
        assert_eq!(interpret(bare::METADATA, &stream, true), resynced);
    }
}
