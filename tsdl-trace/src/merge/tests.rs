//! Tests the order in which the merge gives the events of several streams.

use std::sync::Arc;
use std::time::Duration;

use tsdl_runtime::Timebase;

use super::iter::{Messages, Next};
use super::tournament::{EARLIEST_TIME, Key, Tournament};
use super::{Merge, Pool, Supplier};
use crate::classes::context::Context;
use crate::classes::fixtures::trace;
use crate::classes::info::TraceInfo;
use crate::events::message::Message;
use crate::options::Options;
use crate::report::error::Error;
use crate::report::warning::Warning;
use crate::stream::StreamReader;
use crate::stream::fixtures::{Live, STREAM_CLASS, event, recorded};
use fastrand::Rng;

/// A trace at `place` that has one event class, and whose clock has these `attributes`.
fn trace_with_clock(context: &Arc<Context>, place: &str, attributes: &str) -> Arc<TraceInfo> {
    let declarations = format!(
        "clock {{ name = own; {attributes} }}; {STREAM_CLASS} event {{ name = tick; id = 0; }};"
    );
    trace(context, place, &declarations)
}

fn plain_trace() -> Arc<TraceInfo> {
    trace_with_clock(&Context::new(Options::default()), "", "")
}

fn ticks(cycles: &[u64]) -> Vec<u8> {
    cycles
        .iter()
        .flat_map(|&cycles| event(0, cycles, &[]))
        .collect()
}

/// A reader of a recorded stream with events at these `cycles`. As one of very many, it has the smallest batches.
fn reader(trace: &Arc<TraceInfo>, id: u64, cycles: &[u64]) -> StreamReader {
    recorded(trace, id, ticks(cycles)).reader(1 << 20)
}

/// What the merge gives without waiting: each event as `time@stream`, and what it says about clocks and timing out.
fn outline(merge: Merge) -> Vec<String> {
    let mut messages = Messages::new(merge);
    let mut lines = Vec::new();
    loop {
        let message = match messages.next_timeout(Duration::ZERO) {
            Next::Item(message) => message.unwrap(),
            Next::TimedOut => {
                lines.push("timed out".to_owned());
                return lines;
            }
            Next::End => return lines,
        };
        match message {
            Message::Event(event) => {
                lines.push(format!("{}@{}", event.time().unwrap(), event.stream().id()))
            }
            Message::OtherClock => lines.push("other clock".to_owned()),
            Message::Warning(warning) => {
                let Warning::UnrelatedClocks(first, second) = *warning else {
                    panic!("unexpected warning: {warning}");
                };
                lines.push(format!("{first} and {second} are unrelated"));
            }
            _ => {}
        }
    }
}

#[test]
fn the_winner_of_a_tournament_is_its_least_key() {
    let latest_time = Timebase::new(1, i64::MAX, u64::MAX.into()).nanoseconds(u64::MAX);
    let mut random = Rng::with_seed(1);
    for places in 1..20 {
        let mut tournament = Tournament::new(places);
        let mut keys = vec![None; places];
        for _ in 0..2000 {
            // Times tie, or lie about as far apart as a window is long, or much further.
            let era = match random.u8(..20) {
                0 => EARLIEST_TIME,
                1 => latest_time,
                2..8 => i128::from(random.i8(-4..4)) << random.u32(56..63),
                _ => 0,
            };
            let place = random.usize(..places);
            let key = Key {
                time: era + random.i128(0..10),
                is_inactivity: random.bool(),
                place,
            };
            keys[place] = (random.u8(..4) > 0).then_some(key);
            let least = keys.iter().flatten().min().copied();
            if keys[place].is_none() {
                tournament.clear(place);
            } else if key.is_inactivity {
                tournament.set(key);
            } else if let Some(winner) = tournament.advance(place, key.time) {
                assert_eq!(winner, least.unwrap().place);
            } else {
                tournament.set(key);
            }
            assert_eq!(tournament.is_empty(), least.is_none());
            assert_eq!(tournament.winner(), least);
            assert_eq!(tournament.get(place), keys[place]);
        }
    }
}

#[test]
fn events_come_in_time_order_and_ties_by_stream_id() {
    let mut random = Rng::with_seed(2);
    for stream_count in [0, 1, 2, 3, 8, 13] {
        let trace = plain_trace();
        let mut streams = Vec::new();
        let mut all_events = Vec::new();
        for id in 0..stream_count {
            let count = random.u64(..100);
            let mut cycles: Vec<u64> = (0..count).map(|_| random.u64(1..150)).collect();
            cycles.sort_unstable();
            all_events.extend(cycles.iter().map(|&time| (time, id)));
            let position = random.usize(..streams.len() + 1);
            streams.insert(position, (id, cycles));
        }
        all_events.sort_unstable();
        let expected: Vec<_> = all_events
            .iter()
            .map(|(time, id)| format!("{time}@{id}"))
            .collect();
        let merge = || {
            let readers = streams
                .iter()
                .map(|(id, cycles)| reader(&trace, *id, cycles));
            Merge::new(readers.collect(), Vec::new())
        };
        assert_eq!(outline(merge()), expected);
        for (threads, portion_bytes) in [(0, 1), (1, 1), (3, 1), (3, 300)] {
            let mut merge = merge();
            merge.read_ahead(&Pool::new(threads, portion_bytes));
            assert_eq!(outline(merge), expected, "on {threads} more threads");
        }
    }
}

#[test]
fn related_traces_merge_by_time_and_ties_by_trace_name() {
    let context = Context::new(Options::default());
    let b = trace_with_clock(&context, "b", "absolute = true;");
    let a = trace_with_clock(&context, "a", "absolute = true; offset = -10;");
    let readers = vec![reader(&b, 0, &[1, 5]), reader(&a, 1, &[2, 15, 20])];
    let expected = ["-8@1", "1@0", "5@1", "5@0", "10@1"];
    assert_eq!(outline(Merge::new(readers, Vec::new())), expected);
}

#[test]
fn unrelated_clocks_take_turns_with_one_warning() {
    let context = Context::new(Options::default());
    let traces = ["c", "b", "a"].map(|place| trace_with_clock(&context, place, ""));
    let readers = vec![
        reader(&traces[2], 3, &[0]),
        reader(&traces[1], 2, &[1, 9]),
        reader(&traces[0], 1, &[6]),
        reader(&traces[0], 0, &[5, 7]),
    ];
    let expected = [
        "5@0",
        "6@1",
        "7@0",
        "stream0 and stream2 are unrelated",
        "other clock",
        "1@2",
        "9@2",
        "other clock",
        "0@3",
    ];
    assert_eq!(outline(Merge::new(readers, Vec::new())), expected);
}

#[test]
fn no_event_overtakes_a_live_stream_that_has_nothing_yet() {
    let trace = plain_trace();
    let stalled = Live {
        has_ended: false,
        ..Live::new(ticks(&[2, 4]))
    };
    let readers = vec![reader(&trace, 0, &[1, 3, 5]), stalled.reader(&trace, 1, 64)];
    let expected = ["1@0", "2@1", "3@0", "4@1", "timed out"];
    assert_eq!(outline(Merge::new(readers, Vec::new())), expected);
}

/// Holds the merge back the first time that it is asked, and then brings one stream.
struct LateSupplier {
    trace: Arc<TraceInfo>,
    was_asked: bool,
}

impl Supplier for LateSupplier {
    fn supply(
        &mut self,
        _is_idle: bool,
        streams: &mut Vec<StreamReader>,
        _messages: &mut Vec<Result<Message, Error>>,
    ) -> bool {
        if !self.was_asked {
            self.was_asked = true;
            return true;
        }
        streams.push(reader(&self.trace, 0, &[1, 4]));
        false
    }

    fn holds_back(&self) -> bool {
        true
    }
}

#[test]
fn a_supplier_holds_the_others_back_until_its_stream_takes_its_rank() {
    let trace = plain_trace();
    let readers = vec![reader(&trace, 1, &[2, 4])];
    let supplier = Box::new(LateSupplier {
        trace,
        was_asked: false,
    });
    assert_eq!(
        outline(Merge::new(readers, vec![supplier])),
        ["1@0", "2@1", "4@0", "4@1"]
    );
}
