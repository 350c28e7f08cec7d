//! The corpus's faults of streams and captures, each with its right result.

use std::fs;
use std::path::PathBuf;

use tsdl_tests::process::{Outcome, Run};
use tsdl_trace::Trace;

use super::{numbers, outcome_with_input};

fn fault(path: &str) -> PathBuf {
    tsdl_tests::corpus("faults").join(path)
}

/// What `tsdl print` gives for a capture, which must be the same from its file and from standard input.
fn print(name: &str, options: &[&str]) -> Outcome {
    let folder = fault("captures").join(name);
    let outcome = tsdl!("print", folder).args(options).outcome();
    let stream = folder.join("stream");
    let piped = outcome_with_input(
        tsdl!("print", "-", "--metadata", folder).args(options),
        &fs::read(&stream).unwrap(),
    );
    let path = stream.canonicalize().unwrap().display().to_string();
    assert_eq!(
        (&piped.out, piped.code),
        (&outcome.out, outcome.code),
        "{name}"
    );
    assert_eq!(
        piped.err,
        outcome.err.replace(&path, "standard input"),
        "{name}"
    );
    outcome
}

#[track_caller]
fn assert_says(outcome: &Outcome, code: i32, words: &[&str]) {
    let has_words = words.iter().all(|word| outcome.err.contains(word));
    assert!(has_words && outcome.code == Some(code), "{outcome:?}");
}

#[test]
#[ignore = "needs the corpus"]
fn captures_give_their_right_results() {
    for name in ["banner-reads-as-event", "banner-swallows-silently"] {
        let refused = print(name, &[]);
        assert_says(
            &refused,
            1,
            &["at byte 0: found console text \"*** Board is", "--resync"],
        );
        assert_eq!(refused.out, "");
        let resynced = print(name, &["--resync"]);
        assert_says(&resynced, 1, &["console text \"*** Board is"]);
        assert!(numbers(&resynced.out).into_iter().eq(0..10));
        for (line, microseconds) in resynced.out.lines().zip(1..) {
            assert!(
                line.starts_with(&format!("[00:00:00.{microseconds:06}000]")),
                "{line}"
            );
        }
    }

    let interleaved = print("cpus-interleaved", &[]);
    assert!(numbers(&interleaved.out).into_iter().eq(0..12));
    assert_says(&interleaved, 0, &[" 3 events"]);
    assert_eq!(interleaved.err.lines().count(), 1, "{}", interleaved.err);

    assert_says(&print("counter-wraps-in-ts64", &[]), 0, &["--clock-period"]);
    let period = "--clock-period=67.108864s";
    let unwrapped = print("counter-wraps-in-ts64", &[period]);
    assert_eq!(
        (
            unwrapped.out.matches("(+20.000000000)").count(),
            &*unwrapped.err
        ),
        (7, "")
    );
    let out = tempfile::tempdir().unwrap();
    let copy = out.path().join("copy");
    tsdl!(
        "convert",
        fault("captures/counter-wraps-in-ts64"),
        period,
        "--to=ctf",
        "-o",
        copy
    )
    .text();
    assert_eq!(tsdl!("print", copy).text(), unwrapped.out);
    let plain_copy = out.path().join("plain");
    let wrapping = fault("captures/counter-wraps-in-ts64");
    tsdl!("convert", wrapping, "--to=ctf", "-o", plain_copy).text();
    assert_eq!(
        numbers(&tsdl!("print", plain_copy).text()),
        Vec::from_iter(0..8)
    );

    assert_says(
        &print("other-byte-order", &[]),
        1,
        &["byte-swapped", "--byte-order"],
    );
    assert_eq!(
        numbers(&print("other-byte-order", &["--byte-order=be"]).out),
        [0, 1]
    );

    let reset = print("reset-in-capture", &[]);
    assert_says(&reset, 0, &["reset of the board"]);
    assert_eq!(numbers(&reset.out), [0, 1, 2, 3, 0, 1, 2, 3]);
}

#[test]
#[ignore = "needs the corpus"]
fn faulty_streams_give_their_right_results() {
    let print = |name: &str| tsdl!("print", fault("streams").join(name)).outcome();
    let out = tempfile::tempdir().unwrap();
    for format in ["ctf", "cpel", "csv", "parquet", "perfetto"] {
        let input = fault("streams/convert-hides-losses");
        let outcome = tsdl!(
            "convert",
            input,
            "--to",
            format,
            "-o",
            out.path().join(format)
        )
        .outcome();
        assert_says(&outcome, 0, &["900 events"]);
    }

    assert_says(
        &print("clock-steps-back-between-packets"),
        0,
        &["reordered"],
    );

    assert_says(
        &print("uuid-differs"),
        1,
        &["has the UUID", "and the metadata", "--ignore-uuid"],
    );
    assert_eq!(
        tsdl!("print", fault("streams/uuid-differs"), "--ignore-uuid")
            .text()
            .lines()
            .count(),
        2
    );

    let unrelated = print("unrelated-clocks");
    assert_says(&unrelated, 0, &["unrelated"]);
    assert_eq!(
        (
            unrelated.err.lines().count(),
            unrelated.out.matches("(+?.").count()
        ),
        (1, 2)
    );

    let same_boot = Trace::open(fault("streams/same-boot")).unwrap();
    assert_eq!(
        (
            same_boot.streams().len(),
            same_boot.events().flatten().count()
        ),
        (2, 18)
    );

    let copy = out.path().join("copy");
    tsdl!(
        "convert",
        fault("streams/clock-name-with-dash"),
        "--to=ctf",
        "-o",
        copy
    )
    .text();
    assert_eq!(
        tsdl!("print", copy).text(),
        print("clock-name-with-dash").out
    );

    assert!(
        print("field-named-like-padding")
            .out
            .contains("bit_field_padding_count = 5, x = 7")
    );

    let [main, extra, stream] = ["main.tsdl", "extra.tsdl", "stream"]
        .map(|name| fault("streams/metadata-in-two-files").join(name));
    tsdl!("check", main, extra).text();
    assert_eq!(
        tsdl!("print", "--metadata", main, "--metadata", extra, stream)
            .text()
            .lines()
            .count(),
        2
    );
}
