//! Generated writers, their stores and their sinks.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

use tsdl_runtime::{Clock, EmbeddedIo, Queue, Recorder, Refusal, Shared, Widened, WriteError};
use tsdl_tests::folder_with;
use tsdl_trace::Trace;

use crate::fixtures::starter::{self, Boot, Sample};
use crate::fixtures::{PREAMBLE, SAMPLE, SAMPLE_PACKET, samples, starter_trace, values};

mod shapes {
    tsdl_macros::tsdl!(
        text = r#"
        typealias integer { size = 8; } := u8;
        trace { byte_order = be; };
        stream { event.header := struct { u8 id; integer { size = 8; } timestamp; }; };
        struct point { u8 x; integer { size = 12; signed = true; } y; };
        event { name = bits; id = 0; fields := struct {
            integer { size = 3; } small; integer { size = 5; signed = true; } offset;
        }; };
        event { name = lists; id = 1; context := struct { u8 depth; }; fields := struct {
            u8 len; struct point points[len];
            u8 shared; u8 left[shared]; u8 right[shared];
            integer { size = 8; encoding = UTF8; } name[4];
            enum : u8 { none, some } kind; variant <kind> { struct {} none; string some; } option;
        }; };"#
    );
}

fn sample(value: u64) -> Sample {
    Sample {
        sensor: 1,
        value: value as i32,
    }
}

fn lists() -> shapes::Lists<'static> {
    shapes::Lists {
        points: (&[
            shapes::Point { x: 1, y: -2 },
            shapes::Point { x: 3, y: 2047 },
        ])
            .into(),
        shared: 1,
        left: (&[4]).into(),
        right: (&[5]).into(),
        name: "ab".into(),
        option: shapes::ListsOption::Some("c".into()),
    }
}

#[test]
fn slices_are_written_with_derived_lengths_and_zeros_for_padding() {
    let mut bytes = Vec::new();
    let mut writer = shapes::Writer::new([0xaa; 64], || 9, &mut bytes, ());
    writer
        .write_with(&(), &shapes::ListsContext { depth: 6 }, &lists())
        .unwrap();
    writer
        .write(&shapes::Bits {
            small: 5,
            offset: -1,
        })
        .unwrap();
    drop(writer);
    assert_eq!(
        bytes,
        b"\x01\x09\x06\x02\x01\xff\xe0\x03\x7f\xf0\x01\x04\x05ab\0\0\x01c\0\x00\x09\xbf"
    );
    assert_eq!(
        shapes::Reader::new(&bytes)
            .next()
            .unwrap()
            .unwrap()
            .payload(),
        shapes::Payload::Lists(lists())
    );
}

#[test]
fn what_does_not_fit_is_refused_and_leaves_no_trace() {
    let now = Cell::new(0);
    let mut bytes = Vec::new();
    let mut writer = shapes::Writer::new([0; 64], || now.get(), &mut bytes, ());
    writer
        .write(&shapes::Bits {
            small: 0,
            offset: 0,
        })
        .unwrap();
    assert_eq!(
        writer.write(&shapes::Bits {
            small: 8,
            offset: 0
        }),
        Err(Refusal::OutOfRange("small").into())
    );
    assert_eq!(
        writer.write(&shapes::Bits {
            small: 0,
            offset: -17
        }),
        Err(Refusal::OutOfRange("offset").into())
    );
    for wrong in [
        shapes::Lists {
            right: (&[5, 6]).into(),
            ..lists()
        },
        shapes::Lists {
            name: "abcde".into(),
            ..lists()
        },
        shapes::Lists {
            option: shapes::ListsOption::Some("a\0b".into()),
            ..lists()
        },
        shapes::Lists {
            points: (&[shapes::Point { x: 0, y: 0 }; 256]).into(),
            ..lists()
        },
        shapes::Lists {
            points: (&[shapes::Point { x: 0, y: 0 }; 30]).into(),
            ..lists()
        },
    ] {
        let written = writer.write_with(&(), &shapes::ListsContext { depth: 0 }, &wrong);
        assert!(matches!(written, Err(WriteError::Refused(_))), "{wrong:?}");
    }
    now.set(256);
    assert_eq!(
        writer.write(&shapes::Bits {
            small: 0,
            offset: 0
        }),
        Err(Refusal::Gap.into())
    );
    writer.finish().unwrap();
    assert_eq!(bytes, [0; 3]);
}

#[test]
fn named_structs_encode_and_decode_alone() {
    let point = shapes::Point { x: 7, y: -1 };
    let mut buffer = [0; 4];
    assert_eq!(point.encode(&mut buffer), Ok(3));
    assert_eq!(shapes::Point::decode(&buffer), Ok((point, &[0][..])));
    assert!(shapes::Point::decode(&buffer[..2]).is_err());
}

#[test]
fn headers_are_the_smallest_that_tell_the_time() {
    let times = [5, 5 + (1 << 27) - 1, 5 + (2 << 27), 1 << 50];
    let bytes = samples(times);
    assert_eq!(
        Vec::from_iter(starter::Reader::new(&bytes).map(|event| event.unwrap().cycles().unwrap())),
        times
    );
    assert_eq!(
        samples(times[..2].iter().copied()).len(),
        PREAMBLE + 2 * SAMPLE
    );
}

#[test]
fn a_narrow_counter_is_widened() {
    let now = Cell::new(0);
    let mut bytes = Vec::new();
    let mut writer = starter::Writer::new(
        [0; 256],
        Widened::<_, 8>::new(|| now.get() % 256),
        &mut bytes,
        (),
    );
    for time in [200, 400, 600] {
        now.set(time);
        writer.write(&sample(time)).unwrap();
    }
    drop(writer);
    assert_eq!(
        starter::Reader::new(&bytes)
            .last()
            .unwrap()
            .unwrap()
            .cycles(),
        Some(600)
    );
}

#[test]
fn a_writer_that_is_switched_off_does_nothing() {
    let mut bytes = Vec::new();
    let mut writer = starter::Writer::new([0; 64], || panic!("the clock was read"), &mut bytes, ());
    writer.set_enabled(false);
    writer
        .write(&Boot {
            version: "1".into(),
        })
        .unwrap();
    drop(writer);
    assert!(bytes.is_empty());
}

#[test]
fn a_sink_that_fails_loses_nothing_that_was_written() {
    let mut memory = [0; SAMPLE_PACKET + 10];
    let mut writer =
        starter::Writer::new([0; SAMPLE_PACKET], || 0, EmbeddedIo(&mut memory[..]), ());
    let mut written = 0;
    while written < 20 && writer.write(&sample(written)).is_ok() {
        written += 1;
    }
    let mut more = [0; 2 * SAMPLE_PACKET];
    writer.sink().0 = &mut more;
    writer.finish().unwrap();
    let folder = starter_trace(&[&[&memory[..], &more].concat()]);
    assert_eq!(written, 8);
    assert_eq!(
        values(Trace::open(&folder).unwrap().events()),
        Vec::from_iter(0..8)
    );
}

#[test]
fn a_dump_of_the_recorder_reads_in_order_at_any_moment() {
    let now = Cell::new(0);
    let mut writer = starter::Writer::with_store(
        Recorder::<{ SAMPLE_PACKET + 8 }, 3>::new(),
        || now.get(),
        (),
    );
    for count in 1..40 {
        now.set(count);
        writer.write(&sample(count)).unwrap();
        let folder = starter_trace(&[writer.store().as_bytes()]);
        let oldest = 1 + 4 * count.div_ceil(4).saturating_sub(3);
        assert_eq!(
            values(Trace::open(&folder).unwrap().events()),
            Vec::from_iter(oldest..=count)
        );
    }
}

#[test]
fn threads_share_a_static_queue_and_every_event_is_read_or_counted() {
    struct Counter;
    impl Clock for Counter {
        fn now(&mut self) -> u64 {
            static NOW: AtomicU64 = AtomicU64::new(0);
            NOW.fetch_add(1, Ordering::Relaxed)
        }
    }
    static TRACE: Shared<starter::Writer<Counter, Queue<128, 4>>> =
        Shared::new(starter::Writer::with_store(Queue::new(), Counter, ()));

    let mut bytes = Vec::new();
    TRACE.write(&sample(0)).unwrap();
    TRACE.flush().unwrap();
    std::thread::scope(|scope| {
        let write_samples = || {
            for value in 0..3000 {
                _ = TRACE.write(&sample(value));
            }
        };
        let threads = Vec::from_iter((0..3).map(|_| scope.spawn(write_samples)));
        while !threads.iter().all(|thread| thread.is_finished()) {
            TRACE.drain(&mut bytes).unwrap();
        }
    });
    TRACE.flush().unwrap();
    TRACE.drain(&mut bytes).unwrap();

    let folder = starter_trace(&[&bytes]);
    let mut events = Trace::open(&folder).unwrap().events();
    let times = Vec::from_iter(events.by_ref().map(|event| event.unwrap().cycles()));
    assert!(times.is_sorted());
    assert_eq!(times.len() as u64 + events.discarded_events(), 9001);
}

/// The events that a trace has, and those that it says were discarded.
fn read_and_discarded(folder: &tempfile::TempDir) -> (u64, u64) {
    let mut events = Trace::open(folder).unwrap().events();
    let read = events.by_ref().map(Result::unwrap).count() as u64;
    (read, events.discarded_events())
}

#[test]
fn one_flush_and_drain_tell_of_a_burst_and_flush_the_sink() {
    let shared = Shared::new(starter::Writer::with_store(
        Queue::<256, 4>::new(),
        || 7,
        (),
    ));
    let mut accepted = 0;
    for value in 0..1000 {
        if shared.write(&sample(value)).is_ok() {
            accepted += 1;
        }
    }
    let mut sink = tsdl_runtime::Io(std::io::BufWriter::new(Vec::new()));
    shared.flush().unwrap();
    shared.drain(&mut sink).unwrap();
    assert_eq!(
        read_and_discarded(&starter_trace(&[sink.0.get_ref()])),
        (accepted, 1000 - accepted)
    );
    assert!(accepted < 100);
}

mod length_in_packet {
    tsdl_macros::tsdl!(
        text = "typealias integer { size = 8; } := u8; trace { byte_order = le; };
                stream { packet.context := struct { u8 packet_size; u8 len; }; };
                event { name = row; fields := struct { u8 cells[stream.packet.context.len]; }; };"
    );
}

#[test]
fn the_first_event_may_take_its_length_from_the_packet() {
    let mut bytes = Vec::new();
    let fields = length_in_packet::PacketFields { len: 2 };
    let mut writer = length_in_packet::Writer::new([0; 16], || 0, &mut bytes, fields);
    let too_long = writer.write(&length_in_packet::Row {
        cells: (&[1, 2, 3]).into(),
    });
    assert!(matches!(
        too_long,
        Err(WriteError::Refused(Refusal::Disagrees("cells")))
    ));
    writer
        .write(&length_in_packet::Row {
            cells: (&[1, 2]).into(),
        })
        .unwrap();
    writer.finish().unwrap();
    assert_eq!(bytes, [32, 2, 1, 2]);
}

mod narrow_counter {
    tsdl_macros::tsdl!(
        text = "typealias integer { size = 8; } := u8; trace { byte_order = le; };
                stream { packet.context := struct { u8 packet_size; u8 events_discarded; }; };
                event { name = tick; fields := struct { u8 count; }; };"
    );
}

#[test]
fn a_loss_that_overflows_the_counter_is_spread_over_packets() {
    let mut writer = narrow_counter::Writer::with_store(Queue::<12, 1>::new(), || 0, ());
    for _ in 0..1000 {
        _ = writer.write(&narrow_counter::Tick { count: 1 });
    }
    let mut bytes = Vec::new();
    writer.drain(&mut bytes).unwrap();
    let folder = folder_with(&[
        ("metadata", narrow_counter::METADATA.as_bytes()),
        ("stream", &bytes),
    ]);
    assert_eq!(read_and_discarded(&folder), (10, 990));
}

#[test]
fn an_event_from_within_the_writer_is_counted_as_discarded() {
    let shared = Shared::new(starter::Writer::new([0; 256], || 0, Vec::new(), ()));
    shared.write(&sample(1)).unwrap();
    assert_eq!(
        shared.with(|_| shared.write(&sample(2))),
        Some(Err(WriteError::Discarded))
    );
    shared.flush().unwrap();
    let bytes = shared.with(|writer| writer.sink().clone()).unwrap();
    assert_eq!(read_and_discarded(&starter_trace(&[&bytes])), (1, 1));
}

mod namesakes {
    tsdl_macros::tsdl!(
        text = "trace { byte_order = le; };
                struct rec_hdr { integer { size = 16; byte_order = le; } len; };
                struct RecHdr { integer { size = 16; byte_order = be; } len; };
                event { name = both; fields := struct { struct RecHdr big; struct rec_hdr little; }; };"
    );
}

#[test]
fn structs_of_one_rust_name_keep_their_own_layouts() {
    let (little, _) = namesakes::RecHdr::decode(&[1, 0]).unwrap();
    let (big, _) = namesakes::RecHdr2::decode(&[1, 0]).unwrap();
    assert_eq!((little.len, big.len), (1, 256));
    let event = namesakes::Reader::new(&[1, 0, 1, 0])
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(
        event.payload(),
        namesakes::Payload::Both(namesakes::Both { big, little })
    );
}

mod serialized {
    tsdl_macros::tsdl!(
        text = "typealias integer { size = 8; encoding = UTF8; } := char; trace { byte_order = le; };
                event { name = texts; fields := struct { char array[4]; integer { size = 8; } len; char sequence[len]; }; };",
        derive = [serde::Serialize],
    );
}

#[test]
fn serde_ends_an_array_at_its_nul_and_keeps_a_sequence() {
    let texts = serialized::Texts {
        array: b"a\0zz".into(),
        sequence: b"b\0c".into(),
    };
    assert_eq!(
        serde_json::to_string(&texts).unwrap(),
        r#"{"array":"a","sequence":"b\u0000c"}"#
    );
}
