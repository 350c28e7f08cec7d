//! Importing and exporting CPEL logs.

use std::fs;
use std::path::Path;

use tsdl_tests::process::Run;
use tsdl_tests::{corpus, entries, folder_with};

use crate::fixtures::{bare_trace, cell, json, recording, rows, samples, starter_trace};

/// An event of a log, as text.
#[derive(Debug, PartialEq)]
struct Record {
    time: String,
    track: String,
    name: String,
    text: String,
}

fn read(log: &Path) -> Vec<Record> {
    let record = |event: serde_json::Value| Record {
        time: cell(&event["time_ns"]),
        track: cell(&event["common_context"]["track"]),
        name: cell(&event["name"]),
        text: cell(&event["payload"]["text"]),
    };
    let printed = tsdl!("print", "--format=json", log).text();
    json(&printed).into_iter().map(record).collect()
}

fn read_bytes(log: &[u8]) -> Vec<Record> {
    let folder = folder_with(&[("log", log)]);
    read(&folder.path().join("log"))
}

fn export(input: &Path, order: &str) -> Vec<u8> {
    let out = tempfile::tempdir().unwrap();
    tsdl!(
        "convert",
        input,
        "--to=cpel",
        "--byte-order",
        order,
        "-o",
        out.path().join("log")
    )
    .text();
    fs::read(out.path().join("log")).unwrap()
}

#[test]
fn a_trace_goes_out_and_comes_back_in_both_byte_orders() {
    let original = json(&tsdl!("print", "--format=json", recording()).text());
    for (order, first_byte) in [("be", 0x01), ("le", 0x81)] {
        let bytes = export(&recording(), order);
        assert_eq!(bytes[0], first_byte);
        let folder = folder_with(&[("log", &bytes)]);
        let records = read(&folder.path().join("log"));
        assert_eq!(records.len(), original.len());
        for (record, event) in records.iter().zip(&original) {
            let since_first =
                event["time_ns"].as_u64().unwrap() - original[0]["time_ns"].as_u64().unwrap();
            assert_eq!(record.time, since_first.to_string());
            assert_eq!(record.track, cell(&event["stream"]));
            assert_eq!(record.name, cell(&event["name"]));
            let id = format!("id = {}", event["payload"]["id"]);
            assert!(record.text.contains(&id), "{record:?}");
        }
        let again = export(&folder.path().join("log"), order);
        assert_eq!(read_bytes(&again), records);
    }
}

#[test]
fn megabytes_of_text_come_back() {
    let stream = samples(0..60_000);
    let trace = starter_trace(&[&stream, &stream]);
    let folder = folder_with(&[("log", &export(trace.path(), "be"))]);
    let printed = tsdl!("print", folder.path().join("log")).text();
    assert_eq!(printed.lines().count(), 120_000);
    for (index, line) in printed.lines().enumerate() {
        assert!(
            line.contains(&format!("value = {} }}\"", index / 2)),
            "{line}"
        );
    }
}

#[test]
fn a_long_text_is_whole_and_a_log_that_repeats_it_without_end_is_refused() {
    let text = "long ".repeat(40_000);
    let mut bytes = export(
        bare_trace("note", "string text;", format!("{text}\0").as_bytes()).path(),
        "be",
    );
    assert!(read_bytes(&bytes)[0].text.contains(&text));

    // The last section has its length, the name of a table, a count, a rate and one entry.
    let end = bytes.len();
    bytes.extend(bytes[end - 20..].repeat(999));
    bytes[end - 96..][..4].copy_from_slice(&(72 + 20_000u32).to_be_bytes());
    bytes[end - 28..][..4].copy_from_slice(&1000u32.to_be_bytes());
    tsdl!("stats", folder_with(&[("log", &bytes)]).path().join("log")).refusal(&["128 times"]);
}

#[test]
fn a_cut_log_gives_its_whole_events_and_the_offset() {
    let bytes = export(&recording(), "be");
    let folder = folder_with(&[("log", &bytes[..bytes.len() - 30])]);
    let outcome = tsdl!("print", folder.path().join("log")).refusal(&["at byte"]);
    assert_eq!(outcome.out.lines().count(), 298);
    for len in (0..bytes.len()).step_by(23) {
        if let Some(import) = tsdl_cli::import("log", &bytes[..len]) {
            assert!(!import.errors.is_empty(), "{len} bytes");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn events_are_what_vpp_shows() {
    let wanted = rows(corpus("cpel/new.events.csv")).into_iter();
    let wanted = wanted.map(|row| Record {
        time: row["ticks"].clone(),
        track: row["track_name"].clone(),
        name: row["event_name"].clone(),
        text: row["datum_text"].clone(),
    });
    assert_eq!(read(&corpus("cpel/new.cpel")), Vec::from_iter(wanted));

    let logs = [entries(&corpus("cpel")), entries(&corpus("cpel/made"))].concat();
    for dump in logs
        .iter()
        .filter(|path| path.extension().is_some_and(|kind| kind == "txt"))
    {
        let words = |line: &str| Vec::from_iter(line.split_whitespace().skip(1)).join(" ");
        let mut theirs = Vec::from_iter(fs::read_to_string(dump).unwrap().lines().map(words));
        let log = dump.with_extension("").with_extension("cpel");
        let line = |Record {
                        time,
                        track,
                        name,
                        text,
                    }| words(&format!("{time} {track} {name} {text}"));
        let mut ours = Vec::from_iter(read(&log).into_iter().map(line));
        // VPP shows one section after another, and not in time order.
        ours.sort();
        theirs.sort();
        assert_eq!(ours, theirs, "{}", dump.display());
        assert_eq!(read_bytes(&export(&log, "be")), read(&log));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn made_cases_follow_the_format() {
    let made = |name: &str| corpus(&format!("cpel/made/{name}.cpel"));
    assert_eq!(read(&made("formats_le")), read(&made("formats")));
    for (name, text) in [
        ("number_then_s", "3 pkts"),
        ("symtab", "main"),
        ("unknown_section", "1"),
    ] {
        assert_eq!(read(&made(name))[0].text, text);
    }
    tsdl!("print", made("version2")).refusal(&["version 2"]);
    tsdl!("print", made("zero_clock")).refusal(&["rate of 0"]);
}
