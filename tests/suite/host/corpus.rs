//! Real traces and the conformance suite, beside babeltrace2. `TRACES` names another folder of traces.

use std::path::{Path, PathBuf};
use std::process::Command;

use tsdl_codegen::Builder;
use tsdl_metadata::Source;
use tsdl_tests::driver::Compiler;
use tsdl_tests::models::assert_model_round_trips;
use tsdl_tests::process::{Run, assert_lines};
use tsdl_tests::{command, corpus, entries, peers, traces_below};

fn folders(parent: &Path) -> Vec<PathBuf> {
    let folders = Vec::from_iter(entries(parent).into_iter().filter(|path| path.is_dir()));
    assert!(!folders.is_empty(), "{} has no folders", parent.display());
    folders
}

fn traces() -> PathBuf {
    std::env::var_os("TRACES").map_or_else(|| corpus("traces"), PathBuf::from)
}

/// The traces on which babeltrace2 2.1 aborts, since their packets have only one of their two times. 2.0 reads them.
const ONLY_FOR_BABELTRACE_2_0: [&str; 3] = ["dpdk-eal", "dpdk-service-cores", "zephyr"];

/// The traces in which time steps back within a stream, which babeltrace2 2.0 refuses.
const ONLY_FOR_BABELTRACE_2_1: [&str; 2] = ["hello-lost", "kernel-scp-dest"];

/// The traces that neither version of babeltrace2 reads. If they fail on any other, so does the test.
const BEYOND_BABELTRACE2: [&str; 4] = [
    // The time of an event overflows.
    "funky",
    // They refuse the metadata.
    "integer-large-size",
    "mirage-profile",
    // They abort on an option that no label selects.
    "variant-missing-enum-mappings",
];

/// The traces that have no events. Every other must have some, or comparing it would prove nothing.
const WITHOUT_EVENTS: [&str; 4] = [
    "empty-stream",
    "empty-stream-no-header",
    "in-bound-alignment-2-bit-empty-struct",
    "in-bound-empty-struct",
];

fn is_among(trace: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| trace.ends_with(name))
}

/// What `tsdl print` shows for `trace`, which is nothing only for those [`WITHOUT_EVENTS`].
fn print(trace: &Path, options: &[&str]) -> String {
    let text = tsdl!("print", trace).args(options).text();
    assert_eq!(
        text.is_empty(),
        is_among(trace, &WITHOUT_EVENTS),
        "{}",
        trace.display()
    );
    text
}

/// What babeltrace2 prints for `folder`, which is the trace `original` or a copy of it. 2.1 judges wherever it can.
///
/// This is `None` only if it fails, and `original` is among those [`BEYOND_BABELTRACE2`], and it fails on that too.
fn babeltrace2(folder: &Path, original: &Path, options: &[&str]) -> Option<String> {
    let run = |folder: &Path| {
        let mut timeout = if is_among(original, &ONLY_FOR_BABELTRACE_2_0) {
            Command::new("timeout")
        } else {
            peers::program("timeout")
        };
        timeout
            .env("TZ", "UTC")
            .args(["--signal=KILL", "120", "babeltrace2"])
            .arg(folder)
            .args(options)
            .outcome()
    };
    let outcome = run(folder);
    assert_ne!(outcome.code, Some(127), "{}", outcome.err);
    if outcome.code == Some(0) {
        return Some(outcome.out);
    }
    let what = original.display();
    assert!(
        is_among(original, &BEYOND_BABELTRACE2),
        "babeltrace2 fails on {what} or on its copy:\n{:.6000}",
        outcome.err
    );
    if folder != original {
        assert_ne!(
            run(original).code,
            Some(0),
            "babeltrace2 refuses only the copy of {what}"
        );
    }
    None
}

/// The details of a CTF 1.8 trace as babeltrace2 2.0 lays them out, if it reads the trace.
///
/// Where a text is empty, 2.0 shows what the field held in an earlier event. Those lines are therefore taken from 2.1,
/// whose oldest interface has a line for each of 2.0's, but for the origins of clocks.
fn details_of_ctf_1_8(trace: &Path) -> Option<String> {
    let old = command!("babeltrace2", trace, "-c", "sink.text.details").outcome();
    if is_among(trace, &ONLY_FOR_BABELTRACE_2_1) {
        assert_ne!(old.code, Some(0), "{}", trace.display());
        return None;
    }
    assert_eq!(old.code, Some(0), "{:.6000}", old.err);
    if is_among(trace, &ONLY_FOR_BABELTRACE_2_0) {
        return Some(old.out);
    }
    let new = peers::babeltrace2(trace)
        .args(["--allowed-mip-versions=0", "-c", "sink.text.details"])
        .text();
    let is_origin = |line: &str| line.trim_start().starts_with("Origin");
    let mut new_lines = new.lines().filter(|line| !is_origin(line));
    let mut details = String::new();
    for old_line in old.out.lines() {
        let new_line = if is_origin(old_line) {
            old_line
        } else {
            new_lines.next().unwrap()
        };
        let has_empty_text = new_line.ends_with(": ");
        details += if has_empty_text { new_line } else { old_line };
        details += "\n";
    }
    Some(details)
}

#[test]
#[ignore = "needs the corpus"]
fn conformance_cases_are_accepted_or_refused() {
    for (kind, code) in [
        ("metadata/pass", 0),
        ("metadata/fail", 1),
        ("stream/pass", 0),
        ("stream/fail", 1),
    ] {
        for case in folders(&corpus("conformance").join(kind)) {
            assert_eq!(
                tsdl!("check", case).outcome().code,
                Some(code),
                "{}",
                case.display()
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_printed_model_parses_to_an_equal_one() {
    let valid_cases = folders(&corpus("conformance/metadata/pass"));
    for trace in traces_below(&traces()).into_iter().chain(valid_cases) {
        let source = Source::from_file(trace.join("metadata"));
        assert_model_round_trips(&trace.display().to_string(), &source);
    }
}

#[test]
#[ignore = "needs the corpus, babeltrace2 and babeltrace"]
fn text_and_details_are_babeltrace2s() {
    for trace in folders(&traces()) {
        let what = trace.display().to_string();
        let ours = print(&trace, &[]);
        let Some(theirs) = babeltrace2(&trace, &trace, &[]) else {
            assert_eq!(
                ours.lines().count(),
                command!("babeltrace", trace).text().lines().count(),
                "{what}"
            );
            continue;
        };
        assert_lines(&what, &ours, &theirs);
        if let Some(details) = details_of_ctf_1_8(&trace) {
            let ours = tsdl!("print", "--format=details", trace).text();
            assert_lines(&what, &ours, &details);
        }
    }
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn options_are_babeltrace2s() {
    let trace = corpus("traces/ros2");
    for options in [
        &["--clock-cycles"][..],
        &["--clock-seconds", "--no-delta"],
        &["--clock-gmt", "--clock-date"],
        &["--begin=19:56:50.5", "--end=2022-04-07 19:56:51"],
        &["--begin=1649361415.25"],
    ] {
        let theirs = peers::babeltrace2(&trace).args(options).text();
        assert!(!theirs.is_empty(), "{options:?}");
        assert_lines(
            &options.join(" "),
            &tsdl!("print", trace).args(options).text(),
            &theirs,
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn all_valid_metadata_gives_code_with_no_warning() {
    let mut builders = Vec::new();
    for folder in [
        "conformance/metadata/pass",
        "metadata-only",
        "draft",
        "live",
    ]
    .map(corpus)
    {
        for trace in traces_below(&folder) {
            builders.push(match trace.file_name().unwrap().to_str().unwrap() {
                "arm-cmsis-eventlist" => continue,
                "zephelin-fragment" => Builder::new(corpus("traces/zephyr")).file(trace),
                _ => Builder::new(trace),
            });
        }
    }
    Compiler::debug().check(builders, "2021");
}

/// Generated readers give what the interpreter gives, and babeltrace2 finds the same in what generated writers make.
fn assert_round_trips(traces: &[PathBuf]) {
    assert!(!traces.is_empty());
    let compiler = Compiler::debug();
    let driver = compiler.driver(traces);
    for (index, trace) in traces.iter().enumerate() {
        let what = trace.display().to_string();
        let ours = print(trace, &["--no-delta"]);
        let compared = driver.assert_reads_as_interpreter(index);
        assert_eq!(compared, ours.lines().count(), "{what}");
        let copy = driver.rewrite(index);
        assert_lines(
            &what,
            &tsdl!("print", "--no-delta", copy.path()).text(),
            &ours,
        );
        if let Some(theirs) = babeltrace2(copy.path(), trace, &["--no-delta"]) {
            assert_lines(&what, &ours, &theirs);
        }
    }
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn generated_code_reads_and_rewrites_real_traces() {
    let traces = traces_below(&traces());
    assert!(!traces.is_empty());
    for group in traces.chunks(8) {
        assert_round_trips(group);
    }
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn generated_code_reads_and_rewrites_conformance_streams() {
    assert_round_trips(&traces_below(&corpus("conformance/stream/pass")));
}

/// The corpus's own CTF 2 traces, and its other traces as babeltrace2 2.1 rewrites them into `scratch`.
fn ctf2_traces(scratch: &Path) -> Vec<PathBuf> {
    let mut ctf2_traces = folders(&corpus("ctf2/traces"));
    ctf2_traces.retain(|trace| !trace.ends_with("lttng-2.16-as-1.8"));
    for trace in folders(&traces()) {
        if is_among(&trace, &ONLY_FOR_BABELTRACE_2_0) || is_among(&trace, &BEYOND_BABELTRACE2) {
            continue;
        }
        let copy = scratch.join(trace.file_name().unwrap());
        let parameters = format!("path={copy:?},ctf-version=\"2\"");
        peers::babeltrace2(&trace)
            .args(["-c", "sink.ctf.fs", "-p", &parameters])
            .text();
        ctf2_traces.push(copy);
    }
    ctf2_traces
}

/// The `details` without the messages that bear the time of a packet's end. A loss starts at such a time.
fn without_packet_ends(details: &str) -> String {
    let mut messages = Vec::from_iter(details.split("\n\n"));
    messages.retain(|message| {
        !message.ends_with("Packet end") && !message.contains("\nDiscarded events")
    });
    messages.join("\n\n")
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn text_and_details_of_ctf_2_are_babeltrace2s() {
    let scratch = tempfile::tempdir().unwrap();
    for trace in ctf2_traces(scratch.path()) {
        let what = trace.display().to_string();
        assert_lines(
            &what,
            &print(&trace, &[]),
            &peers::babeltrace2(&trace).text(),
        );
        let details = peers::babeltrace2(&trace)
            .args(["-c", "sink.text.details"])
            .text();
        let ours = print(&trace, &["--format=details"]);
        if is_among(&trace, &ONLY_FOR_BABELTRACE_2_1) {
            // Where packets overlap, ours ends when the next begins, and babeltrace2 2.1 lets time step back.
            assert_lines(
                &what,
                &without_packet_ends(&ours),
                &without_packet_ends(&details),
            );
        } else {
            assert_lines(&what, &ours, &details);
        }
    }
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn generated_code_reads_and_rewrites_ctf_2_traces() {
    let scratch = tempfile::tempdir().unwrap();
    let folders = ctf2_traces(scratch.path());
    let traces = Vec::from_iter(folders.iter().flat_map(|folder| traces_below(folder)));
    for group in traces.chunks(8) {
        assert_round_trips(group);
    }
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn every_trace_converts_to_ctf_that_babeltrace2_reads() {
    for trace in folders(&traces()) {
        let what = trace.display().to_string();
        let out = tempfile::tempdir().unwrap();
        let copy = out.path().join("copy");
        tsdl!("convert", trace, "--to=ctf", "-o", copy).text();
        let theirs = peers::babeltrace2(&copy).text();
        assert_lines(&what, &tsdl!("print", copy).text(), &theirs);
        assert_eq!(
            theirs.lines().count(),
            print(&trace, &[]).lines().count(),
            "{what}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn mishaps_give_their_whole_events_and_a_reason() {
    for (case, events, code, word) in [
        ("baseline", 3, 0, ""),
        ("no-signature", 3, 0, ""),
        ("stream-id-without-field", 3, 0, ""),
        ("zero-padded-ram-dump", 3, 0, ""),
        ("ts64-goes-back", 4, 0, "time steps back"),
        ("ts32-out-of-order", 3, 0, "swapped events"),
        ("cut-last-packet", 4, 1, "cut off at byte 65"),
        ("bad-event-in-middle-packet", 5, 1, "at byte 51"),
        ("boot-banner", 0, 1, "--resync"),
        ("duplicate-event-id", 0, 1, "first here"),
        ("empty-metadata", 0, 1, "empty"),
    ] {
        let outcome = tsdl!("print", corpus("mishaps").join(case)).outcome();
        assert_eq!(
            (outcome.out.lines().count(), outcome.code),
            (events, Some(code)),
            "{case}"
        );
        assert!(outcome.err.contains(word), "{case}: {}", outcome.err);
    }
    let resynced =
        tsdl!("print", "--resync", corpus("mishaps/boot-banner")).refusal(&["skipped 27 bytes"]);
    assert_eq!(resynced.out.lines().count(), 3);
    assert!(
        tsdl!(
            "print",
            "--format=json",
            corpus("mishaps/nul-in-text-sequence")
        )
        .text()
        .contains(r"ab\u0000cd")
    );
    assert!(
        tsdl!("print", corpus("mishaps/empty-sequence-alignment"))
            .text()
            .contains("after = 42")
    );
}

#[test]
#[ignore = "needs the corpus"]
fn invalid_metadata_gets_all_its_errors_at_once() {
    let errors = tsdl!("check", corpus("metadata-only/arm-cmsis-eventlist"))
        .refusal(&["^", "help:"])
        .err;
    assert!(errors.matches("-->").count() > 1, "{errors}");
}
