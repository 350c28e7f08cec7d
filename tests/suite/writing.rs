//! Generated writers, their stores and their sinks.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

use tsdl_runtime::{Clock, EmbeddedIo, Queue, Recorder, Refusal, Shared, Widened, WriteError};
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
    Sample { sensor: 1, value: value as i32 }
}

fn lists() -> shapes::Lists<'static> {
    shapes::Lists {
        points: (&[shapes::Point { x: 1, y: -2 }, shapes::Point { x: 3, y: 2047 }]).into(),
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
    writer.write_with(&(), &shapes::ListsContext { depth: 6 }, &lists()).unwrap();
    writer.write(&shapes::Bits { small: 5, offset: -1 }).unwrap();
    drop(writer);
    assert_eq!(bytes, b"\x01\x09\x06\x02\x01\xff\xe0\x03\x7f\xf0\x01\x04\x05ab\0\0\x01c\0\x00\x09\xbf");
    assert_eq!(shapes::Reader::new(&bytes).next().unwrap().unwrap().payload(), shapes::Payload::Lists(lists()));
}

#[test]
fn what_does_not_fit_is_refused_and_leaves_no_trace() {
    let (now, mut bytes) = (Cell::new(0), Vec::new());
    let mut writer = shapes::Writer::new([0; 64], || now.get(), &mut bytes, ());
    writer.write(&shapes::Bits { small: 0, offset: 0 }).unwrap();
    assert_eq!(writer.write(&shapes::Bits { small: 8, offset: 0 }), Err(Refusal::OutOfRange("small").into()));
    assert_eq!(writer.write(&shapes::Bits { small: 0, offset: -17 }), Err(Refusal::OutOfRange("offset").into()));
    for wrong in [
        shapes::Lists { right: (&[5, 6]).into(), ..lists() },
        shapes::Lists { name: "abcde".into(), ..lists() },
        shapes::Lists { option: shapes::ListsOption::Some("a\0b".into()), ..lists() },
        shapes::Lists { points: (&[shapes::Point { x: 0, y: 0 }; 256]).into(), ..lists() },
        shapes::Lists { points: (&[shapes::Point { x: 0, y: 0 }; 30]).into(), ..lists() },
    ] {
        let written = writer.write_with(&(), &shapes::ListsContext { depth: 0 }, &wrong);
        assert!(matches!(written, Err(WriteError::Refused(_))), "{wrong:?}");
    }
    now.set(256);
    assert_eq!(writer.write(&shapes::Bits { small: 0, offset: 0 }), Err(Refusal::Gap.into()));
    writer.finish().unwrap();
    assert_eq!(bytes, [0; 3]);
}

#[test]
fn named_structs_encode_and_decode_alone() {
    let (point, mut buffer) = (shapes::Point { x: 7, y: -1 }, [0; 4]);
    assert_eq!(point.encode(&mut buffer), Ok(3));
    assert_eq!(shapes::Point::decode(&buffer), Ok((point, &[0][..])));
    assert!(shapes::Point::decode(&buffer[..2]).is_err());
}

#[test]
fn headers_are_the_smallest_that_tell_the_time() {
    let times = [5, 5 + (1 << 27) - 1, 5 + (2 << 27), 1 << 50];
    let bytes = samples(times);
    assert_eq!(Vec::from_iter(starter::Reader::new(&bytes).map(|event| event.unwrap().cycles().unwrap())), times);
    assert_eq!(samples(times[..2].iter().copied()).len(), PREAMBLE + 2 * SAMPLE);
}

#[test]
fn a_narrow_counter_is_widened() {
    let (now, mut bytes) = (Cell::new(0), Vec::new());
    let mut writer = starter::Writer::new([0; 256], Widened::<_, 8>::new(|| now.get() % 256), &mut bytes, ());
    for time in [200, 400, 600] {
        now.set(time);
        writer.write(&sample(time)).unwrap();
    }
    drop(writer);
    assert_eq!(starter::Reader::new(&bytes).last().unwrap().unwrap().cycles(), Some(600));
}

#[test]
fn a_writer_that_is_switched_off_does_nothing() {
    let mut bytes = Vec::new();
    let mut writer = starter::Writer::new([0; 64], || panic!("the clock was read"), &mut bytes, ());
    writer.set_enabled(false);
    writer.write(&Boot { version: "1".into() }).unwrap();
    drop(writer);
    assert!(bytes.is_empty());
}

#[test]
fn a_sink_that_fails_loses_nothing_that_was_written() {
    let mut memory = [0; SAMPLE_PACKET + 10];
    let mut writer = starter::Writer::new([0; SAMPLE_PACKET], || 0, EmbeddedIo(&mut memory[..]), ());
    let written = (0..20).take_while(|&value| writer.write(&sample(value)).is_ok()).count();
    let mut more = [0; 2 * SAMPLE_PACKET];
    writer.sink().0 = &mut more;
    writer.finish().unwrap();
    let folder = starter_trace(&[&[&memory[..], &more].concat()]);
    assert_eq!((written, values(Trace::open(&folder).unwrap().events())), (8, Vec::from_iter(0..8)));
}

#[test]
fn a_dump_of_the_recorder_reads_in_order_at_any_moment() {
    let now = Cell::new(0);
    let mut writer = starter::Writer::with_store(Recorder::<{ SAMPLE_PACKET + 8 }, 3>::new(), || now.get(), ());
    for count in 1..40 {
        now.set(count);
        writer.write(&sample(count)).unwrap();
        let folder = starter_trace(&[writer.store().as_bytes()]);
        let oldest = 1 + 4 * count.div_ceil(4).saturating_sub(3);
        assert_eq!(values(Trace::open(&folder).unwrap().events()), Vec::from_iter(oldest..=count));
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
        let threads = [(); 3].map(|()| scope.spawn(|| (0..3000).for_each(|value| _ = TRACE.write(&sample(value)))));
        while !threads.iter().all(|thread| thread.is_finished()) {
            TRACE.drain(&mut bytes).unwrap();
        }
    });
    for _ in 0..2 {
        TRACE.drain(&mut bytes).unwrap();
        TRACE.flush().unwrap();
    }
    TRACE.drain(&mut bytes).unwrap();

    let folder = starter_trace(&[&bytes]);
    let mut events = Trace::open(&folder).unwrap().events();
    let times = Vec::from_iter(events.by_ref().map(|event| event.unwrap().cycles()));
    assert!(times.is_sorted());
    assert_eq!(times.len() as u64 + events.discarded_events(), 9001);
}
