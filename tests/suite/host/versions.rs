//! CTF 2 beside CTF 1.8: one program that LTTng recorded in both, and what holds for a trace of either.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use tsdl_tests::lttng::Release;
use tsdl_tests::process::{Run, assert_lines};
use tsdl_tests::relay::{Relay, ScriptedTrace, Step};
use tsdl_tests::{copy_folder, folder_with, peers, repository};
use tsdl_trace::{Input, Next, Trace};

use crate::fixtures::{app, json, recording};

mod app_from_ctf2 {
    tsdl_macros::tsdl!("../examples/recording-ctf2");
}

/// The events in each of the two streams of either recording.
const STREAM_EVENTS: usize = 150;

/// The byte that starts each fragment of CTF 2 metadata.
const RECORD_SEPARATOR: u8 = 0x1e;

/// The twin of the [`recording`], as LTTng 2.16 records it by default.
fn ctf2_recording() -> PathBuf {
    repository("examples/recording-ctf2")
}

fn ctf2_file(name: &str) -> Vec<u8> {
    fs::read(ctf2_recording().join(name)).unwrap()
}

/// A trace with the metadata of the [`ctf2_recording`], and one stream.
fn ctf2_trace(stream: &[u8]) -> TempDir {
    folder_with(&[("metadata", &ctf2_file("metadata")), ("stream", stream)])
}

/// The payloads that the code of a module finds in a trace. They are sorted, since threads race.
macro_rules! payloads {
    ($module:ident, $trace:expr) => {{
        let events = $trace.typed::<$module::Schema>().unwrap();
        let mut payloads =
            Vec::from_iter(events.map(|event| format!("{:?}", event.unwrap().payload())));
        payloads.sort();
        payloads
    }};
}

/// The payloads of `app 2 150`, which are the same in every run.
fn expected_payloads() -> Vec<String> {
    let payloads = payloads!(app, Trace::open(recording()).unwrap());
    assert_eq!(payloads.len(), 2 * STREAM_EVENTS);
    payloads
}

fn attach(url: &str) -> Trace {
    let input = Input::Live(url.parse().unwrap());
    Trace::options().open_all([input]).unwrap()
}

#[test]
fn code_from_either_version_reads_a_recording_in_the_other() {
    let expected = expected_payloads();
    for folder in [recording(), ctf2_recording()] {
        let open = || Trace::open(&folder).unwrap();
        assert_eq!(payloads!(app, open()), expected);
        assert_eq!(payloads!(app_from_ctf2, open()), expected);
    }
}

#[test]
fn the_generated_readers_of_both_versions_give_the_same_payloads() {
    let old_stream = fs::read(recording().join("channel_0")).unwrap();
    let old = app::Reader::new(&old_stream).map(|event| format!("{:?}", event.unwrap().payload()));
    let new_stream = ctf2_file("channel0_0");
    let new = app_from_ctf2::Reader::new(&new_stream)
        .map(|event| format!("{:?}", event.unwrap().payload()));
    let new = Vec::from_iter(new);
    assert_eq!(new.len(), STREAM_EVENTS);
    assert_eq!(new, Vec::from_iter(old));
}

#[test]
fn a_folder_may_mix_both_versions() {
    let folder = tempfile::tempdir().unwrap();
    // The later recording has the earlier name.
    copy_folder(&ctf2_recording(), &folder.path().join("a"));
    copy_folder(&recording(), &folder.path().join("b"));
    let print = |trace: &Path| tsdl!("print", "--no-delta", trace).text();
    let in_time_order = print(&recording()) + &print(&ctf2_recording());
    assert_lines("mixed", &print(folder.path()), &in_time_order);

    let twice = expected_payloads()
        .into_iter()
        .flat_map(|payload| [payload.clone(), payload]);
    assert_eq!(
        payloads!(app, Trace::open(&folder).unwrap()),
        Vec::from_iter(twice)
    );
}

/// What `tsdl print` makes of a recording's first stream after `damage`: its payloads, its messages and its status.
fn print_damaged(
    folder: &Path,
    stream: &str,
    options: &[&str],
    damage: impl Fn(&mut Vec<u8>),
) -> (Vec<serde_json::Value>, String, Option<i32>) {
    let mut bytes = fs::read(folder.join(stream)).unwrap();
    damage(&mut bytes);
    let metadata = fs::read(folder.join("metadata")).unwrap();
    let trace = folder_with(&[("metadata", &metadata), ("stream", &bytes)]);
    let outcome = tsdl!("print", "--format=json", trace.path())
        .args(options)
        .outcome();
    let events = json(&outcome.out);
    let payloads = events.iter().map(|event| event["payload"].clone());
    let messages = outcome.err.replace(trace.path().to_str().unwrap(), "");
    (payloads.collect(), messages, outcome.code)
}

#[test]
fn damage_has_the_same_outcome_in_both_versions() {
    type Damage = fn(&mut Vec<u8>);
    let cases: [(&str, Damage); 2] = [
        ("a cut header", |bytes| bytes.truncate(30)),
        ("a banner", |bytes| _ = bytes.splice(..0, *b"Booting...\n")),
    ];
    for (what, damage) in cases {
        for options in [&[][..], &["--resync"]] {
            let old = print_damaged(&recording(), "channel_0", options, damage);
            let new = print_damaged(&ctf2_recording(), "channel0_0", options, damage);
            assert_eq!(new, old, "{what}, {options:?}");
            assert_eq!(new.2, Some(1), "{what}, {options:?}");
        }
    }
}

#[test]
fn a_cut_ctf_2_stream_gives_its_whole_events() {
    let stream = ctf2_file("channel0_0");
    let whole = tsdl!("print", ctf2_trace(&stream).path()).text();
    let cut = tsdl!("print", ctf2_trace(&stream[..6000]).path())
        .refusal(&["at byte 5972", "cut off at byte 6000"]);
    assert_eq!(cut.out.lines().count(), 119);
    assert!(whole.starts_with(&cut.out));
}

#[test]
fn resync_finds_a_ctf_2_packet_after_a_banner() {
    let trace = ctf2_trace(&[b"Booting...\n", &ctf2_file("channel0_0")[..]].concat());
    tsdl!("print", trace.path()).refusal(&["Booting", "--resync"]);
    let outcome = tsdl!("print", "--resync", trace.path()).refusal(&["skipped 11 bytes"]);
    assert_eq!(outcome.out.lines().count(), STREAM_EVENTS);
}

#[test]
fn a_packet_of_another_ctf_2_trace_is_refused() {
    let trace = ctf2_trace(&fs::read(recording().join("channel_0")).unwrap());
    assert_eq!(tsdl!("print", trace.path()).refusal(&["UUID"]).out, "");
}

/// Places at which to cut CTF 2 metadata: before each fragment, and a few bytes into it.
fn cuts(metadata: &[u8]) -> Vec<usize> {
    let starts = (0..metadata.len()).filter(|&offset| metadata[offset] == RECORD_SEPARATOR);
    starts
        .flat_map(|start| [start, start + 1, start + 40])
        .collect()
}

#[test]
fn live_ctf_2_metadata_may_be_cut_anywhere() {
    let metadata = ctf2_file("metadata");
    let stream = ctf2_file("channel0_0");
    let stored = ctf2_trace(&stream);
    let expected = payloads!(app, Trace::open(&stored).unwrap());
    assert_eq!(expected.len(), STREAM_EVENTS);
    for cut in cuts(&metadata) {
        let (first, rest) = metadata.split_at(cut);
        let steps = [Step::Metadata(rest.into()), Step::Packet(stream.clone(), 0)];
        let relay = Relay {
            is_ctf2: true,
            traces: vec![ScriptedTrace {
                metadata: first.into(),
                steps: steps.into(),
                ..ScriptedTrace::default()
            }],
            ..Relay::default()
        };
        let found = payloads!(app, attach(&relay.start()));
        assert_eq!(found, expected, "cut at {cut}");
    }
}

#[test]
#[cfg(unix)]
fn followed_ctf_2_metadata_may_grow_from_anywhere() {
    let metadata = ctf2_file("metadata");
    let follow_from = |cut: usize| {
        let folder = folder_with(&[("metadata", &metadata[..cut])]);
        let trace = Trace::options().follow(true).open(folder.path()).unwrap();
        let mut events = trace.events();
        // The packets come before the metadata that describes them.
        fs::write(folder.path().join("stream"), ctf2_file("channel0_0")).unwrap();
        let early = events.next_timeout(Duration::from_millis(300));
        let mut count = match early {
            Next::Item(event) => event.map(|_| 1).unwrap(),
            Next::TimedOut => 0,
            Next::End => panic!("cut at {cut}: following has ended"),
        };
        let path = folder.path().join("metadata");
        let mut file = fs::File::options().append(true).open(path).unwrap();
        file.write_all(&metadata[cut..]).unwrap();
        while count < STREAM_EVENTS {
            let Next::Item(event) = events.next_timeout(Duration::from_secs(60)) else {
                panic!("cut at {cut}: only {count} events came");
            };
            let id = event.unwrap().payload().get("id").unwrap().as_u64();
            assert_eq!(id, Some(count as u64), "cut at {cut}");
            count += 1;
        }
        assert!(trace.final_errors().is_empty(), "cut at {cut}");
    };
    // The cases spend their time waiting, so they run side by side.
    std::thread::scope(|scope| {
        for cut in cuts(&metadata) {
            scope.spawn(move || follow_from(cut));
        }
    });
}

/// A CTF 2 trace with the field classes, identities and attributes that details show.
fn every_class() -> PathBuf {
    repository("tests/fixtures/ctf2/every-class")
}

/// Asserts that `details` are the stored ones of [`every_class`], in which its folder is left out.
fn assert_details_of_every_class(details: &str) {
    let folder = every_class().canonicalize().unwrap();
    let details = details.replace(&format!("{}/", folder.display()), "");
    let stored = fs::read_to_string(every_class().with_extension("details")).unwrap();
    assert_lines("every class", &details, &stored);
}

#[test]
fn details_show_every_class_of_ctf_2() {
    assert_details_of_every_class(&tsdl!("print", "--format=details", every_class()).text());
}

#[test]
#[ignore = "needs babeltrace2"]
fn the_stored_details_are_babeltrace2s() {
    let mut babeltrace2 = peers::babeltrace2(every_class());
    assert_details_of_every_class(&babeltrace2.args(["-c", "sink.text.details"]).text());
}

#[test]
#[ignore = "needs LTTng and babeltrace2"]
fn a_default_recording_is_read_by_code_from_ctf_1_8() {
    let folder = tempfile::tempdir().unwrap();
    let defaults = [("CHANNEL", ""), ("CONTEXTS", "")];
    Release::New.record(folder.path(), "2 150", &defaults);
    let metadata = fs::read(folder.path().join("metadata")).unwrap();
    assert_eq!(metadata[0], RECORD_SEPARATOR);

    let found = payloads!(app, Trace::open(&folder).unwrap());
    assert_eq!(found, expected_payloads());
    let theirs = peers::babeltrace2(folder.path()).text();
    assert_lines("text", &tsdl!("print", folder.path()).text(), &theirs);
}

#[test]
#[ignore = "needs LTTng"]
fn a_default_live_session_is_read_by_code_from_ctf_1_8() {
    let stored = tempfile::tempdir().unwrap();
    let mut session = Release::New.live(stored.path(), &["--default-channel"], &[("CONTEXTS", "")]);
    let trace = attach(&session.address);
    let viewer = std::thread::spawn(move || payloads!(app, trace));
    // The pause lets the viewer learn of the streams before they end.
    session.order("app 2 150 1");
    session.order("lttng destroy");
    assert_eq!(viewer.join().unwrap(), expected_payloads());

    session.order("save");
    let folder = &tsdl_tests::traces_below(stored.path())[0];
    let metadata = fs::read(folder.join("metadata")).unwrap();
    assert_eq!(metadata[0], RECORD_SEPARATOR);
}
