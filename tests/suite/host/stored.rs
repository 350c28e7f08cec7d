//! What version 0.1.0 stored must open in every later version. The README of the fixtures says how they were made.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use tsdl_tests::process::Run;
use tsdl_tests::{entries, repository};
use tsdl_trace::Trace;

use crate::fixtures::json;

mod jobs {
    tsdl_macros::tsdl!("fixtures/version-1/recording/metadata");
}

mod firmware {
    tsdl_macros::tsdl!("fixtures/version-1/firmware/metadata");
}

mod printed_bit_fields {
    tsdl_macros::tsdl!("fixtures/version-1/bit-fields/metadata");
}

mod declared_bit_fields {
    tsdl_macros::tsdl!("fixtures/version-1/inputs/bit-fields.tsdl");
}

/// The name of each fixture, and the number of its events.
const FIXTURES: [(&str, usize); 12] = [
    ("bit-fields", 3),
    ("cpel-as-cpel", 5),
    ("cpel-as-ctf", 5),
    ("firmware", 34),
    ("ftrace-as-cpel", 8),
    ("ftrace-as-ctf", 8),
    ("lttng-as-cpel", 19),
    ("lttng-as-ctf", 19),
    ("recorder", 18),
    ("recorder-unnumbered", 22),
    ("recording", 12),
    ("recording-killed", 12),
];

fn stored(path: &str) -> PathBuf {
    repository("tests/fixtures/version-1").join(path)
}

/// The events that version 0.1.0 read from a fixture.
fn expected_events(name: &str) -> Vec<Value> {
    json(&fs::read_to_string(stored(&format!("expected/{name}.jsonl"))).unwrap())
}

#[test]
fn every_event_and_value_reads_as_it_did() {
    assert_eq!(entries(&stored("expected")).len(), FIXTURES.len());
    for (name, count) in FIXTURES {
        let events = json(&tsdl!("print", "--format=json", stored(name)).text());
        let expected = expected_events(name);
        assert_eq!(events.len(), count, "{name}");
        assert_eq!(expected.len(), count, "{name}");
        for (event, expected) in events.iter().zip(&expected) {
            assert_eq!(event, expected, "{name}");
        }
    }
}

#[test]
fn every_fixture_passes_the_check() {
    for (name, _) in FIXTURES {
        tsdl!("check", stored(name)).text();
    }
}

#[test]
fn discarded_events_are_counted() {
    for (name, discarded) in [
        ("firmware", 22),
        ("ftrace-as-ctf", 3),
        ("recording-killed", 0),
    ] {
        let mut events = Trace::open(stored(name)).unwrap().events();
        for event in &mut events {
            event.unwrap();
        }
        assert_eq!(events.discarded_events(), discarded, "{name}");
        assert_eq!(events.discarded_packets(), 0, "{name}");
    }
}

#[test]
fn recordings_bind_to_generated_code() {
    let mut written = Vec::new();
    for job in 0..6 {
        let kind = ["resize", "", "café"][job as usize % 3].into();
        let steps = u32::MAX >> (6 * job);
        written.push(jobs::Payload::JobStart(jobs::JobStart { job, kind }));
        written.push(jobs::Payload::JobEnd(jobs::JobEnd { job, steps }));
    }
    for name in ["recording", "recording-killed"] {
        let trace = Trace::open(stored(name)).unwrap();
        let events = Vec::from_iter(trace.typed::<jobs::Schema>().unwrap().map(Result::unwrap));
        let payloads = Vec::from_iter(events.iter().map(|event| event.payload()));
        assert_eq!(payloads, written, "{name}");
    }
}

#[test]
fn a_generated_reader_reads_the_firmware_stream() {
    let bytes = fs::read(stored("firmware/stream")).unwrap();
    let events = Vec::from_iter(firmware::Reader::new(&bytes).map(Result::unwrap));
    let expected = expected_events("firmware");
    assert_eq!(events.len(), expected.len());
    for (event, expected) in events.iter().zip(&expected) {
        assert_eq!(event.cycles(), expected["cycles"].as_u64());
        let payload = match event.payload() {
            firmware::Payload::Boot(boot) => {
                serde_json::json!({ "version": boot.version.to_string() })
            }
            firmware::Payload::Step(step) => serde_json::json!({ "round": step.round }),
            firmware::Payload::Tick(tick) => serde_json::json!({ "count": tick.count }),
            other => panic!("{other:?}"),
        };
        assert_eq!(payload, expected["payload"]);
    }
}

#[test]
fn bit_fields_keep_their_layout_and_their_padding_stays_hidden() {
    let stream = stored("bit-fields/stream");
    let metadata = stored("inputs/bit-fields.tsdl");
    let events = json(&tsdl!("print", "--format=json", "--metadata", metadata, stream).text());
    let payloads =
        |events: &[Value]| Vec::from_iter(events.iter().map(|event| event["payload"].clone()));
    assert_eq!(payloads(&events), payloads(&expected_events("bit-fields")));

    let bytes = fs::read(stream).unwrap();
    let printed = printed_bit_fields::Reader::new(&bytes)
        .map(|event| format!("{:?}", event.unwrap().payload()));
    let declared = declared_bit_fields::Reader::new(&bytes)
        .map(|event| format!("{:?}", event.unwrap().payload()));
    let printed = Vec::from_iter(printed);
    assert_eq!(printed.len(), events.len());
    assert_eq!(printed, Vec::from_iter(declared));
}
