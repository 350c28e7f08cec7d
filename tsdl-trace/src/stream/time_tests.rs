//! Tests the times that a reader gives to events. Every clock counts nanoseconds, so times are easy to work out.

use std::sync::Arc;

use super::fixtures::{Live, STREAM_CLASS, event, recorded};
use super::{Output, StreamReader};
use crate::classes::context::Context;
use crate::classes::fixtures::{metadata, trace};
use crate::classes::info::TraceInfo;
use crate::events::stream_message::StreamMessage;
use crate::options::Options;
use crate::report::warning::Warning;

/// A trace whose clock `own` is mapped to `wall` by the events called `sync`.
fn mapped_trace(options: Options) -> Arc<TraceInfo> {
    let declarations = format!(
        "clock {{ name = wall; }};
        clock {{
            name = own;
            sync_points = {{
                map {{ parent.clock = wall; parent.value = event.sync.wall; value = event.sync.own; }};
            }};
        }};
        {STREAM_CLASS}
        event {{ name = tick; id = 0; }};
        event {{ name = sync; id = 1; fields := struct {{ u64 own; u64 wall; }}; }};"
    );
    trace(&Context::new(options), "", &declarations)
}

fn tick(cycles: u64) -> Vec<u8> {
    event(0, cycles, &[])
}

fn sync(cycles: u64, wall: u64) -> Vec<u8> {
    event(1, cycles, &[cycles, wall])
}

/// Ticks around three sync points. The wall clock runs twice as fast as the stream's own, and then half as fast.
fn drifting_stream() -> Vec<u8> {
    let events = [
        tick(50),
        sync(100, 1000),
        tick(150),
        sync(200, 1200),
        tick(280),
        sync(300, 1250),
        tick(400),
    ];
    events.concat()
}

/// The times of the ticks of [`drifting_stream`], for a reader that knows all sync points.
const EXACT_TIMES: [Option<i128>; 4] = [Some(900), Some(1100), Some(1240), Some(1300)];

/// What a reader has given.
#[derive(Default)]
struct Reading {
    tick_times: Vec<Option<i128>>,
    warnings: Vec<Warning>,
}

fn read(mut reader: StreamReader) -> Reading {
    let mut reading = Reading::default();
    loop {
        match reader.read().output {
            Output::Events(batch) => {
                let classes = &batch.view.packet.stream_class().events;
                for event in &*batch.events {
                    if classes[event.class as usize].name == "tick" {
                        reading.tick_times.push(batch.view.time(event));
                    }
                }
            }
            Output::Message(message) => {
                if let StreamMessage::Warning(warning) = message.unwrap() {
                    reading.warnings.push(*warning);
                }
            }
            Output::Unselected => {}
            Output::Pending { .. } => panic!("the whole stream is there"),
            Output::Done => break,
        }
    }
    reading
}

fn read_recorded(options: Options, bytes: Vec<u8>) -> Reading {
    read(recorded(&mapped_trace(options), 0, bytes).reader(1))
}

fn unmapped(clock: &str) -> Warning {
    Warning::Unmapped("stream0".to_owned(), clock.to_owned())
}

#[test]
fn a_recorded_stream_is_linear_between_its_sync_points() {
    let reading = read_recorded(Options::default(), drifting_stream());
    assert_eq!(reading.tick_times, EXACT_TIMES);
    assert_eq!(reading.warnings, []);
}

#[test]
fn an_event_waits_for_the_next_sync_point_however_far_away_that_is() {
    // As one of so many streams, a reader has its smallest batches. The longer gap has more of them than may wait.
    const STREAM_COUNT: usize = 1 << 20;
    for gap in [100, 10_000] {
        let mut bytes = [sync(0, 0), sync(10, 10)].concat();
        let mut expected = Vec::new();
        for elapsed in 1..gap {
            bytes.extend(tick(10 + elapsed));
            expected.push(Some(i128::from(10 + 3 * elapsed)));
        }
        bytes.extend(sync(10 + gap, 10 + 3 * gap));
        let source = recorded(&mapped_trace(Options::default()), 0, bytes);
        assert_eq!(read(source.reader(STREAM_COUNT)).tick_times, expected);
    }
}

#[test]
fn readers_that_share_a_timeline_give_the_same_times() {
    let source = recorded(&mapped_trace(Options::default()), 0, drifting_stream());
    let mut first = source.reader(1);
    assert!(matches!(first.read().output, Output::Message(_)));
    for reader in [source.reader(1), first, source.reader(1)] {
        let reading = read(reader);
        assert_eq!(reading.tick_times, EXACT_TIMES);
        assert_eq!(reading.warnings, []);
    }
}

#[test]
fn a_range_is_of_mapped_times_and_uses_the_sync_points_outside_it() {
    let reading = read_recorded(Options::default().begin(1100).end(1240), drifting_stream());
    assert_eq!(reading.tick_times, [Some(1100), Some(1240)]);
}

#[test]
fn the_options_can_choose_the_streams_own_clock() {
    let reading = read_recorded(Options::default().clock("own"), drifting_stream());
    assert_eq!(reading.tick_times, [50, 150, 280, 400].map(Some));
    assert_eq!(reading.warnings, []);
}

#[test]
fn a_clock_that_the_trace_lacks_gives_a_warning() {
    let reading = read_recorded(Options::default().clock("sundial"), drifting_stream());
    assert_eq!(reading.warnings, [unmapped("sundial")]);
}

#[test]
fn a_stream_with_no_sync_point_keeps_its_own_time_and_warns_once() {
    let bytes = (0..2000).flat_map(tick).collect();
    let reading = read_recorded(Options::default(), bytes);
    assert_eq!(reading.tick_times, Vec::from_iter((0..2000).map(Some)));
    assert_eq!(reading.warnings, [unmapped("wall")]);
}

#[test]
fn a_sync_point_that_steps_back_is_ignored_with_a_warning() {
    let bytes = [sync(100, 1000), sync(200, 900), tick(250), sync(300, 1400)].concat();
    let reading = read_recorded(Options::default(), bytes);
    assert_eq!(reading.tick_times, [Some(1300)]);
    assert_eq!(
        reading.warnings,
        [Warning::SyncPointIgnored("stream0".to_owned(), 200)]
    );
}

#[test]
fn a_live_stream_has_no_time_before_its_first_sync_point_and_never_steps_back() {
    let events = [
        tick(50),
        sync(100, 1000),
        sync(200, 1200),
        // The line through the first two points gives 1360, which the third then shows to be too late.
        tick(280),
        sync(300, 1250),
        tick(400),
        tick(600),
    ];
    // A byte at a time, so that no sync point arrives together with the tick before it.
    let reader = Live::new(events.concat()).reader(&mapped_trace(Options::default()), 0, 1);
    let reading = read(reader);
    assert_eq!(
        reading.tick_times,
        [None, Some(1360), Some(1360), Some(1400)]
    );
    assert_eq!(reading.warnings, []);
}

#[test]
fn a_packet_can_have_a_clock_that_was_declared_after_its_stream_began() {
    let stream_class = |id: u8| {
        format!(
            "clock {{ name = c{id}; offset_s = {id}; }};
            stream {{
                id = {id};
                packet.context := struct {{ u8 packet_size; }};
                event.header := struct {{ integer {{ size = 8; map = clock.c{id}.value; }} timestamp; }};
            }};
            event {{ name = tick; stream_id = {id}; }};"
        )
    };
    let old = trace(&Context::new(Options::default()), "", &stream_class(0));
    let grown = old.grown(metadata(&(stream_class(0) + &stream_class(1))));
    let live = Live {
        grown_trace: Some(grown),
        // Each packet is a stream id, a size in bits and one timestamp.
        ..Live::new(vec![0, 24, 5, 1, 24, 7])
    };
    assert_eq!(
        read(live.reader(&old, 0, 64)).tick_times,
        [Some(5), Some(1_000_000_007)]
    );
}
