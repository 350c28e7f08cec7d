//! Clocks that are mapped through sync points.

use std::cell::Cell;

use tempfile::TempDir;
use tsdl_tests::process::Run;
use tsdl_tests::{corpus, folder_with, peers};
use tsdl_trace::Trace;

use crate::fixtures::{cell, json, rows};

mod board {
    tsdl_macros::tsdl!("../examples/clocks/metadata");
}

const SYNC_MICROSECONDS: u64 = 2000;

/// The stream of a core whose crystal is off by up to 200 ppm and wanders, and which changes its speed at times.
/// Each step holds its true time in microseconds.
fn core(seed: u64) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let counter = Cell::new(rng.f64() * 1e12);
    let mut bytes = Vec::new();
    let mut megahertz = 100;
    let mut error = 1.0 + (rng.f64() - 0.5) * 4e-4;
    let mut writer = board::Writer::new([0; 256], || counter.get() as u64, &mut bytes, ());
    writer
        .write(&board::Speed {
            hertz: megahertz * 1_000_000,
        })
        .unwrap();
    for wall in 0..=20 * SYNC_MICROSECONDS {
        if wall % SYNC_MICROSECONDS == 0 {
            writer
                .write(&board::Sync {
                    wall,
                    counter: counter.get() as u64,
                })
                .unwrap();
        } else if rng.u32(0..3000) == 0 {
            megahertz = rng.u64(20..2000);
            writer
                .write(&board::Speed {
                    hertz: megahertz * 1_000_000,
                })
                .unwrap();
        } else if rng.u32(0..50) == 0 {
            writer
                .write(&board::Step {
                    what: (&wall.to_string()).into(),
                })
                .unwrap();
        }
        error += (rng.f64() - 0.5) * 1e-7;
        counter.set(counter.get() + megahertz as f64 * error);
    }
    drop(writer);
    bytes
}

fn board() -> TempDir {
    folder_with(&[
        ("metadata", board::METADATA.as_bytes()),
        ("a", &core(1)),
        ("b", &core(2)),
        ("c", &core(3)),
    ])
}

fn true_time(payload: board::Payload) -> Option<u64> {
    if let board::Payload::Step(step) = payload {
        step.what.to_string().parse().ok()
    } else {
        None
    }
}

#[test]
fn drifting_cores_merge_on_their_true_time() {
    let folder = board();
    let events = Vec::from_iter(
        Trace::open(&folder)
            .unwrap()
            .typed::<board::Schema>()
            .unwrap()
            .map(Result::unwrap),
    );
    assert!(events.len() > 2000 && events.is_sorted_by_key(|event| event.time()));
    for event in &events {
        let mapped = event.cycles_on("wall").unwrap();
        assert_eq!(
            (event.time(), event.cycles_on("counter")),
            (Some(i128::from(mapped) * 1000), event.cycles())
        );
        assert!(
            true_time(event.payload()).is_none_or(|time| time.abs_diff(mapped) <= 1),
            "{event:?}"
        );
    }
}

#[test]
fn a_reader_that_cannot_look_ahead_stays_close_and_never_steps_back() {
    let bytes = core(4);
    let events = Vec::from_iter(board::Reader::new(&bytes).map(Result::unwrap));
    assert!(events.is_sorted_by_key(|event| event.time()));
    for event in events {
        let is_close = |time: u64| time.abs_diff(event.cycles_on("wall").unwrap()) <= 2;
        assert!(true_time(event.payload()).is_none_or(is_close), "{event:?}");
    }
}

#[test]
fn a_time_range_and_a_conversion_keep_mapped_times() {
    let folder = board();
    let out = tempfile::tempdir().unwrap();
    let times =
        |trace: Trace| Vec::from_iter(trace.events().map(|event| event.unwrap().time().unwrap()));
    let mut all = times(Trace::open(&folder).unwrap());
    tsdl!(
        "convert",
        folder.path(),
        "--to=ctf",
        "-o",
        out.path().join("clean")
    )
    .text();
    assert_eq!(times(Trace::open(&out).unwrap()), all);
    all.retain(|time| (5_000_000..=9_000_000).contains(time));
    assert_eq!(
        times(
            Trace::options()
                .begin(5_000_000)
                .end(9_000_000)
                .open(&folder)
                .unwrap()
        ),
        all
    );
}

#[test]
fn a_map_to_something_unknown_is_an_error_at_its_line() {
    let text = include_str!("../../../examples/clocks/metadata");
    let line = format!(
        "metadata:{}:",
        text.lines()
            .position(|line| line.contains("parent.clock"))
            .unwrap()
            + 1
    );
    for (right, wrong) in [
        ("= wall; parent", "= wal; parent"),
        ("sync.wall", "sink.wall"),
        ("sync.counter", "sync.count"),
    ] {
        tsdl!(
            "check",
            folder_with(&[("metadata", text.replace(right, wrong).as_bytes())]).path()
        )
        .refusal(&[&line]);
    }
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn the_draft_dialect_maps_to_both_parents() {
    let trace = corpus("draft/embedded");
    let expected = rows(corpus("draft/embedded.expected.csv"));
    for clock in ["tsc", "monotonic", "seqnum"] {
        let outcome = tsdl!("print", trace, "--format=json", "--clock", clock).outcome();
        assert!(outcome.err.contains("hides 3 field"), "{}", outcome.err);
        let times = json(&outcome.out)
            .into_iter()
            .map(|event| cell(&event["time_ns"]));
        assert!(
            times.eq(expected.iter().map(|row| row[clock].clone())),
            "{clock}"
        );
    }
    let out = tempfile::tempdir().unwrap();
    tsdl!("convert", trace, "--to=ctf", "-o", out.path().join("clean")).text();
    assert_eq!(
        peers::babeltrace2(out.path()).text(),
        tsdl!("print", trace).text()
    );

    let compiler = tsdl_tests::driver::Compiler::debug();
    let copy = compiler.driver(std::slice::from_ref(&trace)).rewrite(0);
    assert_eq!(
        tsdl!("print", copy.path()).text(),
        tsdl!("print", trace).text()
    );
}
