//! Real traces and the conformance suite, beside babeltrace2. `TRACES` names another folder of traces.

use std::path::{Path, PathBuf};

use tsdl_codegen::Builder;
use tsdl_tests::driver::Compiler;
use tsdl_tests::process::{Run, assert_babeltrace_lines, assert_lines};
use tsdl_tests::{command, corpus, entries, traces_below};

fn folders(parent: &Path) -> Vec<PathBuf> {
    let folders = Vec::from_iter(entries(parent).into_iter().filter(|path| path.is_dir()));
    assert!(!folders.is_empty(), "{} has no folders", parent.display());
    folders
}

fn traces() -> PathBuf {
    std::env::var_os("TRACES").map_or_else(|| corpus("traces"), PathBuf::from)
}

/// What a peer prints, unless it fails or hangs.
fn peer(program: &str, trace: &Path, options: &[&str]) -> Option<String> {
    let outcome = command!("timeout", "--signal=KILL", "10", program, trace)
        .args(options)
        .outcome();
    assert_ne!(outcome.code, Some(127), "{program} is not installed");
    (outcome.code == Some(0)).then_some(outcome.out)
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
#[ignore = "needs the corpus, babeltrace2 and babeltrace"]
fn text_and_details_are_babeltrace2s() {
    for trace in folders(&traces()) {
        let (what, ours) = (trace.display().to_string(), tsdl!("print", trace).text());
        let Some(theirs) = peer("babeltrace2", &trace, &[]) else {
            assert_eq!(
                ours.lines().count(),
                command!("babeltrace", trace).text().lines().count(),
                "{what}"
            );
            continue;
        };
        assert_babeltrace_lines(&what, &ours, &theirs);
        let details = command!("babeltrace2", trace, "-c", "sink.text.details").text();
        assert_babeltrace_lines(
            &what,
            &tsdl!("print", "--format=details", trace).text(),
            &details,
        );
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
        let theirs = command!("babeltrace2", trace).args(options).text();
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
    let compiler = Compiler::debug();
    let driver = compiler.driver(traces);
    for (index, trace) in traces.iter().enumerate() {
        driver.assert_reads_as_interpreter(index);
        let (what, copy) = (trace.display().to_string(), driver.rewrite(index));
        let ours = tsdl!("print", "--no-delta", trace).text();
        assert_lines(
            &what,
            &tsdl!("print", "--no-delta", copy.path()).text(),
            &ours,
        );
        match peer("babeltrace2", copy.path(), &["--no-delta"]) {
            Some(theirs) => assert_babeltrace_lines(&what, &ours, &theirs),
            None => assert!(
                peer("babeltrace2", trace, &[]).is_none(),
                "babeltrace2 refuses the copy of {what}"
            ),
        }
    }
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn generated_code_reads_and_rewrites_real_traces() {
    traces_below(&traces())
        .chunks(8)
        .for_each(assert_round_trips);
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn generated_code_reads_and_rewrites_conformance_streams() {
    assert_round_trips(&traces_below(&corpus("conformance/stream/pass")));
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn every_trace_converts_to_ctf_that_babeltrace2_reads() {
    for trace in folders(&traces()) {
        let (what, out) = (trace.display().to_string(), tempfile::tempdir().unwrap());
        let copy = out.path().join("copy");
        tsdl!("convert", trace, "--to=ctf", "-o", copy).text();
        let theirs = command!("babeltrace2", copy).text();
        assert_babeltrace_lines(&what, &tsdl!("print", copy).text(), &theirs);
        assert_eq!(
            theirs.lines().count(),
            tsdl!("print", trace).text().lines().count(),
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
