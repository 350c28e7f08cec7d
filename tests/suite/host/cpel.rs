//! Importing and exporting CPEL logs.

use std::fs;
use std::path::Path;

use tsdl_tests::process::Run;
use tsdl_tests::{corpus, entries, folder_with};

use crate::fixtures::{bare_trace, cell, json, recording, rows, samples, starter_trace};

/// The time, track, name and text of each event that was printed as JSON.
fn records(printed: &str) -> Vec<[String; 4]> {
    let record = |event: serde_json::Value| {
        [
            &event["time_ns"],
            &event["common_context"]["track"],
            &event["name"],
            &event["payload"]["text"],
        ]
        .map(cell)
    };
    json(printed).into_iter().map(record).collect()
}

fn read(log: &Path) -> Vec<[String; 4]> {
    records(&tsdl!("print", "--format=json", log).text())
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
        for ([time, track, name, text], event) in records.iter().zip(&original) {
            let since_first =
                event["time_ns"].as_u64().unwrap() - original[0]["time_ns"].as_u64().unwrap();
            assert_eq!(
                [time, track, name],
                [
                    &since_first.to_string(),
                    &cell(&event["stream"]),
                    &cell(&event["name"])
                ]
            );
            assert!(
                text.contains(&format!("id = {}", event["payload"]["id"])),
                "{text}"
            );
        }
        let again = folder_with(&[("log", &export(&folder.path().join("log"), order))]);
        assert_eq!(read(&again.path().join("log")), records);
    }
}

#[test]
fn megabytes_of_text_come_back() {
    let folder = folder_with(&[(
        "log",
        &export(
            starter_trace(&[&samples(0..60_000), &samples(0..60_000)]).path(),
            "be",
        ),
    )]);
    let printed = tsdl!("print", folder.path().join("log")).text();
    assert_eq!(printed.lines().count(), 120_000);
    assert!(
        printed
            .lines()
            .enumerate()
            .all(|(index, line)| line.contains(&format!("value = {} }}\"", index / 2)))
    );
}

#[test]
fn a_long_text_is_whole_and_a_log_that_repeats_it_without_end_is_refused() {
    let text = "long ".repeat(40_000);
    let mut bytes = export(
        bare_trace("note", "string text;", format!("{text}\0").as_bytes()).path(),
        "be",
    );
    assert!(read(&folder_with(&[("log", &bytes)]).path().join("log"))[0][3].contains(&text));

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
    (0..bytes.len())
        .step_by(23)
        .flat_map(|len| tsdl_cli::import("log", &bytes[..len]))
        .for_each(|import| assert!(!import.errors.is_empty()));
}

#[test]
#[ignore = "needs the corpus"]
fn events_are_what_vpp_shows() {
    let wanted = rows(corpus("cpel/new.events.csv")).into_iter();
    let wanted = wanted.map(|row| {
        ["ticks", "track_name", "event_name", "datum_text"].map(|name| row[name].clone())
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
        let mut ours = Vec::from_iter(read(&log).iter().map(|record| words(&record.join(" "))));
        // VPP shows one section after another, and not in time order.
        [&mut ours, &mut theirs]
            .into_iter()
            .for_each(|lines| lines.sort());
        assert_eq!(ours, theirs, "{}", dump.display());
        assert_eq!(
            read(
                &folder_with(&[("log", &export(&log, "be"))])
                    .path()
                    .join("log")
            ),
            read(&log)
        );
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
        assert_eq!(read(&made(name))[0][3], text);
    }
    tsdl!("print", made("version2")).refusal(&["version 2"]);
    tsdl!("print", made("zero_clock")).refusal(&["rate of 0"]);
}
