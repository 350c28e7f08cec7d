//! Trace folders that the `tracing` layer records.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fmt, io, thread};

use tempfile::TempDir;
use tracing::field::Empty;
use tracing::{Dispatch, Level, dispatcher, info, info_span};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::prelude::*;
use tsdl_tests::command;
use tsdl_tests::process::Run;
use tsdl_trace::{Event, Trace};

use super::examples;
use super::recording::{assert_babeltrace2_agrees, kill_at_random, size_of_folder};

const RECORDER: &str = env!("CARGO_BIN_EXE_recorder-tracing");

/// The folder of a layer that has seen `work`, at the levels down to `DEBUG`.
fn record(options: tsdl_tracing::Options, work: impl FnOnce()) -> TempDir {
    let parent = tempfile::tempdir().unwrap();
    let layer = options.layer(parent.path().join("trace")).unwrap();
    let subscriber = tracing_subscriber::registry().with(layer.with_filter(LevelFilter::DEBUG));
    tracing::subscriber::with_default(subscriber, work);
    parent
}

fn events_in(folder: &Path) -> Vec<Event> {
    let events = Trace::open(folder).unwrap().events();
    events.map(Result::unwrap).collect()
}

fn number(event: &Event, field: &str) -> u64 {
    event.payload().get(field).unwrap().as_u64().unwrap()
}

/// The payload of each event, as `tsdl print` shows it.
fn payloads(folder: &Path) -> Vec<String> {
    let text = tsdl!("print", folder).text();
    let payload = |line: &str| line[line.find("{ parent_id").unwrap()..].to_owned();
    text.lines().map(payload).collect()
}

fn values_of_every_kind() {
    let error = io::Error::other("no route");
    let error: &dyn std::error::Error = &error;
    info!(
        a = -1,
        b = u64::MAX,
        c = 0.5,
        d = true,
        e = "é\"",
        "hello {}",
        7
    );
    info!(wide = u128::MAX, list = ?[1, 2], error, bytes = &[1_u8, 2][..], text = "a\0b");
    info!(
        http.path = 1,
        http_path = 2,
        r#struct = 3,
        _x = 4,
        x = 5,
        span_id = 6,
        parent_id = 7,
        "größe" = 8
    );
    let values: [&dyn tracing::Value; 4] = [&1, &"one", &None::<u8>, &2];
    for value in values {
        info!(name: "a \"name\"\nevent {\n", value);
    }
}

#[test]
fn fields_keep_their_values_whatever_their_types_and_names() {
    let folder = record(tsdl_tracing::options(), values_of_every_kind);
    assert_eq!(
        payloads(folder.path()),
        [
            r#"{ parent_id = 0, message = "hello 7", a = -1, b = 18446744073709551615, c = 0.5, d = ( "true" : container = 1 ), e = "é\"" }"#,
            r#"{ parent_id = 0, wide = "340282366920938463463374607431768211455", list = "[1, 2]", error = "no route", bytes_len = 2, bytes = [ [0] = 1, [1] = 2 ], text_len = 3, text = [ [0] = 97, [1] = 0, [2] = 98 ] }"#,
            "{ parent_id = 0, http_path = 1, http_path_2 = 2, struct = 3, _x = 4, x = 5, span_id_2 = 6, parent_id_2 = 7, gr_f6_dfe = 8 }",
            "{ parent_id = 0, value = 1 }",
            r#"{ parent_id = 0, value = "one" }"#,
            "{ parent_id = 0 }",
            "{ parent_id = 0, value = 2 }",
        ]
    );
    let events = events_in(folder.path());
    assert!(
        events[0]
            .class()
            .name()
            .starts_with(concat!(module_path!(), ":"))
    );
    assert_eq!(events[0].class().log_level(), Some(6));
    assert_eq!(events[3].class().name(), "a \"name\"\nevent {\n");
    assert_eq!(events[3].class_key(), events[6].class_key());
}

#[test]
fn a_span_keeps_its_id_its_parent_and_its_late_fields_across_threads() {
    let mut ids = [0; 2];
    let folder = record(tsdl_tracing::options(), || {
        let outer = info_span!("outer", status = Empty);
        let filtered = outer.in_scope(|| tracing::span!(Level::TRACE, "filtered"));
        let inner = outer.in_scope(|| filtered.in_scope(|| info_span!("inner")));
        drop(filtered);
        ids = [&outer, &inner].map(|span| span.id().unwrap().into_u64());
        let dispatch = dispatcher::get_default(Dispatch::clone);
        let finish = move || {
            inner.in_scope(|| info!(name: "step", "half way"));
            inner.follows_from(&outer);
            outer.record("status", 200);
        };
        let worker = thread::spawn(move || dispatcher::with_default(&dispatch, finish));
        worker.join().unwrap();
    });
    let [outer, inner] = ids;
    let events = events_in(folder.path());
    let summary = |event: &Event| {
        let fields = ["span_id", "parent_id", "follows_id", "status"];
        let values = fields
            .iter()
            .filter_map(|name| event.payload().get(name)?.as_u64());
        format!("{} {:?}", event.class().name(), Vec::from_iter(values))
    };
    assert_eq!(
        Vec::from_iter(events.iter().map(summary)),
        [
            format!("outer_begin [{outer}, 0]"),
            format!("inner_begin [{inner}, {outer}]"),
            format!("step [{inner}]"),
            format!("inner_follows [{inner}, {outer}]"),
            format!("outer_record [{outer}, 200]"),
            format!("inner_end [{inner}]"),
            format!("outer_end [{outer}]"),
        ]
    );
    let thread_of = |event: &Event| event.packet().context().get("vtid").unwrap().as_u64();
    assert_ne!(thread_of(&events[0]), thread_of(&events[6]));
}

#[test]
fn a_field_that_fails_to_format_keeps_what_it_gave() {
    struct Failing;
    impl fmt::Debug for Failing {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("half")?;
            Err(fmt::Error)
        }
    }
    let folder = record(tsdl_tracing::options(), || info!(a = ?Failing, b = 1));
    assert_eq!(
        payloads(folder.path()),
        [r#"{ parent_id = 0, a = "half", b = 1 }"#]
    );
}

/// A bounded folder that has been given two events too large for it, one before the thread had a packet.
fn with_failures() -> TempDir {
    record(tsdl_tracing::options().max_bytes(1 << 16), || {
        for len in [1 << 16, 1, 1 << 16] {
            info!(text = "x".repeat(len));
        }
    })
}

#[test]
fn what_cannot_be_recorded_is_counted_with_no_later_event() {
    let folder = with_failures();
    let mut events = Trace::open(&folder).unwrap().events();
    assert_eq!(events.by_ref().map(Result::unwrap).count(), 1);
    assert_eq!(events.discarded_events(), 2);
}

/// 3,000 spans, recorded with a limit on the size of files. That fails a write in the same places as a full disk.
#[cfg(unix)]
fn with_no_room(blocks: &str) -> TempDir {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("trace");
    let script = r#"trap "" XFSZ; ulimit -f "$0"; exec "$@""#;
    command!(
        "sh", "-c", script, blocks, RECORDER, folder, "--count", "3000"
    )
    .text();
    parent
}

#[test]
#[cfg(unix)]
fn with_no_room_every_event_is_recorded_or_counted() {
    for blocks in ["9", "40", "200"] {
        let folder = with_no_room(blocks);
        let mut events = Trace::open(&folder).unwrap().events();
        let count = events.by_ref().map(Result::unwrap).count() as u64;
        assert!(count > 0 && events.discarded_events() > 0);
        assert_eq!(count + events.discarded_events(), 3 * 3000);
    }
}

#[test]
fn a_bound_holds_while_the_metadata_grows() {
    let folder = record(tsdl_tracing::options().max_bytes(100_000), || {
        for job in 0..6000_u64 {
            let bit = |index: u64| ((job / 100) >> index & 1 == 1).then_some(index);
            info!(
                job,
                a = bit(0),
                b = bit(1),
                c = bit(2),
                d = bit(3),
                e = bit(4),
                f = bit(5)
            );
        }
    });
    assert!(size_of_folder(&folder.path().join("trace")) <= 100_000);
    let jobs = Vec::from_iter(events_in(folder.path()).iter().map(|it| number(it, "job")));
    assert!(jobs[0] > 0 && jobs.iter().copied().eq(jobs[0]..6000));
}

fn late_jobs(folder: &Path) -> Vec<u64> {
    let events = events_in(folder);
    let records = events
        .iter()
        .filter(|it| it.class().name() == "work_record");
    records.map(|event| number(event, "job")).collect()
}

#[test]
fn late_fields_and_new_classes_survive_a_kill() {
    kill_at_random(RECORDER, &[], 30, |folder, confirmed| {
        let jobs = late_jobs(folder);
        assert!(jobs.iter().copied().eq(0..jobs.len() as u64));
        assert!((confirmed..=confirmed + 1).contains(&jobs.len()));
    });
}

#[cfg(unix)]
fn forked() -> TempDir {
    let parent = tempfile::tempdir().unwrap();
    command!(
        RECORDER,
        parent.path().join("trace"),
        "--count",
        "200",
        "--fork"
    )
    .text();
    parent
}

#[test]
#[cfg(unix)]
fn forked_processes_agree_on_the_classes_that_they_add() {
    let folder = forked();
    let mut jobs = late_jobs(folder.path());
    jobs.sort_unstable();
    assert_eq!(jobs, Vec::from_iter(0..400));
    let trace = Trace::open(&folder).unwrap();
    let metadata = trace.traces().next().unwrap().metadata().clone();
    assert_eq!(metadata.events().count(), 256 + 2);
    let process_of = |event: &Event| event.packet().context().get("vpid").unwrap().as_u64();
    let processes = BTreeSet::from_iter(events_in(folder.path()).iter().map(process_of));
    assert_eq!(processes.len(), 2);
}

#[test]
#[ignore = "needs babeltrace2"]
fn babeltrace2_reads_what_the_layer_records() {
    let every_kind = record(tsdl_tracing::options(), values_of_every_kind);
    let outcome = command!("babeltrace2", every_kind.path()).outcome();
    assert_eq!((outcome.code, outcome.err.as_str()), (Some(0), ""));
    for payload in payloads(every_kind.path()) {
        assert!(outcome.out.contains(&payload), "{payload}");
    }
    assert_babeltrace2_agrees(record(tsdl_tracing::options(), || {}).path());
    assert_babeltrace2_agrees(with_failures().path());
    #[cfg(unix)]
    for folder in [forked(), with_no_room("9"), with_no_room("40")] {
        assert_babeltrace2_agrees(folder.path());
    }
    kill_at_random(RECORDER, &[], 20, |folder, _| {
        assert_babeltrace2_agrees(folder)
    });
}

#[test]
fn each_request_of_the_axum_example_is_one_span_around_its_query() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("trace");
    examples::run("example-axum", &[&folder]);
    let events = events_in(&folder);
    let named = |name: &'static str| events.iter().filter(move |it| it.class().name() == name);
    let time_of = |name, id| {
        let event = named(name).find(|event| number(event, "span_id") == id);
        event.unwrap().time().unwrap()
    };
    assert_eq!(named("request_begin").count(), 20);
    assert_eq!(named("request_record").count(), 20);
    assert_eq!(named("query_begin").count(), 20);
    for query in named("query_begin") {
        let request = number(query, "parent_id");
        assert!(time_of("request_begin", request) <= query.time().unwrap());
        assert!(time_of("query_end", number(query, "span_id")) <= time_of("request_end", request));
    }
}
