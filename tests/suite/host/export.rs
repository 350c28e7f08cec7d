//! `tsdl convert` to CTF, tables and timelines.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parquet::file::reader::{FileReader, SerializedFileReader};
use tempfile::TempDir;
use tsdl_tests::process::Run;
use tsdl_tests::{command, corpus, entries, folder_with, repository};
use tsdl_trace::{Lost, Trace};

use crate::fixtures::{
    DISCARDED_OFFSET, SAMPLE_PACKET, bare_trace, json, recording, rows, samples, starter_trace,
    values,
};

/// The output of a conversion, which is deleted when this is dropped.
struct Converted {
    path: PathBuf,
    _parent: TempDir,
}

fn convert(input: &Path, to: &str) -> Converted {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("out");
    tsdl!("convert", input, "--to", to, "-o", path).text();
    Converted {
        path,
        _parent: parent,
    }
}

#[test]
fn ctf_is_filtered_trimmed_and_cleaned() {
    let parent = tempfile::tempdir().unwrap();
    let stream = samples(1..=12);
    let trace = starter_trace(&[&stream[..3 * SAMPLE_PACKET - 2]]);
    let out = parent.path().join("out");
    tsdl!(
        "convert",
        trace.path(),
        "--begin=0.000003",
        "--events=sample",
        "--to=ctf",
        "-o",
        out
    )
    .refusal(&["cut off"]);
    assert_eq!(
        values(Trace::open(out).unwrap().events()),
        Vec::from_iter(3..=11)
    );
}

/// A trace with a clock of nanoseconds, these declarations, and these streams.
fn trace_of(declarations: &str, streams: &[(&str, &[u8])]) -> TempDir {
    let metadata = format!(
        "typealias integer {{ size = 8; }} := u8; clock {{ name = c; offset_s = 1700000000; }};
         typealias integer {{ size = 8; map = clock.c.value; }} := time; {declarations}"
    );
    folder_with(&[streams, &[("metadata", metadata.as_bytes())]].concat())
}

/// The kind, the count and the range of times of each loss.
fn losses(trace: &Path) -> Vec<(Lost, Option<u64>, Option<[i128; 2]>)> {
    let mut events = Trace::open(trace).unwrap().events();
    for event in &mut events {
        event.unwrap();
    }
    Vec::from_iter(events.losses().iter().map(|loss| {
        (
            loss.kind,
            loss.count,
            loss.range.map(|range| range.map(|at| at.time)),
        )
    }))
}

#[test]
fn losses_keep_their_counts_and_times() {
    let declarations = "trace { byte_order = le; }; event { name = tick; };
        stream { event.header := struct { time timestamp; }; packet.context := struct {
            integer { size = 32; } packet_size; time timestamp_begin; time timestamp_end; u8 packet_seq_num; u8 events_discarded;
        }; };";
    // The fields are the first and the last time, the sequence number and the count of discarded events.
    let packet = |fields: [u8; 4], times: &[u8]| {
        [
            &(8 * (8 + times.len() as u32)).to_le_bytes()[..],
            &fields,
            times,
        ]
        .concat()
    };
    let stream = [
        packet([1, 5, 0, 0], &[2]),
        packet([7, 20, 1, 3], &[9; 20_000]),
        packet([30, 40, 4, 4], &[31, 40]),
        packet([50, 55, 6, 4], &[51]),
        packet([60, 70, 7, 9], &[]),
    ];
    let trace = trace_of(declarations, &[("stream", &stream.concat())]);
    let original = losses(trace.path());
    assert_eq!(original.len(), 5);
    assert_eq!(losses(&convert(trace.path(), "ctf").path), original);
}

#[test]
fn ctf_keeps_the_order_of_equal_times() {
    let declarations = "trace { byte_order = le; packet.header := struct { u8 stream_instance_id; }; };
        stream { packet.context := struct { time timestamp_begin; }; event.header := struct { time timestamp; }; };
        event { name = e; fields := struct { u8 value; }; };";
    let trace = trace_of(
        declarations,
        &[("cpu_2", &[2, 0, 1, 2]), ("cpu_10", &[10, 0, 1, 10])],
    );
    assert_eq!(
        values(
            Trace::open(&convert(trace.path(), "ctf").path)
                .unwrap()
                .events()
        ),
        [2, 10]
    );
}

#[test]
fn data_among_a_headers_ids_and_times_is_kept() {
    let declarations = "trace { byte_order = le; }; event { name = e; id = 1; };
        stream {
            event.header := struct { enum : u8 { a, b } id; variant <id> { u8 a; struct { time timestamp; u8 cpu; } b; } v; };
            event.context := struct { u8 list[stream.event.header.id]; };
        };";
    let trace = trace_of(declarations, &[("stream", &[1, 5, 77, 88])]);
    let copy =
        json(&tsdl!("print", "--format=json", convert(trace.path(), "ctf").path).text()).remove(0);
    assert_eq!(
        copy["header"]["v"].to_string(),
        r#"{"b":{"original_timestamp":5,"cpu":77}}"#
    );
    assert_eq!(
        (copy["common_context"].to_string(), copy["cycles"].as_u64()),
        (r#"{"list":[88]}"#.to_owned(), Some(5))
    );
    assert!(
        rows(convert(trace.path(), "csv").path.join("e.csv"))[0]["header_v"]
            .contains(r#""cpu":77"#)
    );
}

#[test]
fn classes_that_share_a_table_keep_their_own_labels() {
    let declarations = "trace { byte_order = le; }; stream { event.header := struct { u8 id; }; };
        event { name = e; id = 0; fields := struct { enum : u8 { off } state; enum : u8 { red } list[1]; }; };
        event { name = e; id = 1; fields := struct { enum : u8 { on } state; enum : u8 { blue } list[1]; }; };";
    let converted = convert(
        trace_of(declarations, &[("stream", &[0, 0, 0, 1, 0, 0])]).path(),
        "csv",
    );
    let out = &converted.path;
    let rows = rows(out.join("e.csv"));
    assert_eq!(
        [&rows[0]["state_label"], &rows[1]["state_label"]],
        ["off", "on"]
    );
    assert!(rows[1]["list"].contains("blue"));
}

#[test]
fn nothing_is_overwritten_unasked_or_left_half_written() {
    let parent = folder_with(&[("out", b"mine")]);
    let out = parent.path().join("out");
    assert_ne!(
        tsdl!("convert", recording(), "--to=perfetto", "-o", out)
            .outcome()
            .code,
        Some(0)
    );
    tsdl!(
        "convert",
        parent.path().join("absent"),
        "--to=perfetto",
        "--force",
        "-o",
        out
    )
    .refusal(&["absent"]);
    assert_eq!(
        (fs::read(&out).unwrap(), entries(parent.path()).len()),
        (b"mine".to_vec(), 1)
    );
    tsdl!(
        "convert",
        recording(),
        "--to=perfetto",
        "--force",
        "-o",
        out
    )
    .text();
    assert!(fs::metadata(out).unwrap().len() > 1000);
}

#[test]
fn force_never_replaces_what_is_read_or_a_folder_with_a_file() {
    let metadata = crate::fixtures::starter::METADATA.as_bytes();
    let stream = samples([1]);
    let parent = folder_with(&[
        ("top/run/metadata", metadata),
        ("top/run/stream", &stream),
        ("notes/todo", b""),
    ]);
    for (to, out) in [
        ("csv", "top/run"),
        ("ctf", "top"),
        ("cpel", "top/run/metadata"),
        ("cpel", "top/run/stream"),
        ("cpel", "notes"),
    ] {
        tsdl!("convert", "top", "--force", "--to", to, "-o", out)
            .current_dir(&parent)
            .refusal(&[out]);
    }
    assert_eq!(values(Trace::open(&parent).unwrap().events()), [1]);
}

#[test]
fn force_replaces_a_folder_only_with_events_and_if_it_holds_nothing_else() {
    let damaged = starter_trace(&[&samples([1])[..10]]);
    for to in ["ctf", "csv", "parquet"] {
        let converted = convert(&recording(), to);
        let out = &converted.path;
        tsdl!("convert", recording(), "--force", "--to", to, "-o", out).text();
        let files = entries(out);
        tsdl!("convert", damaged.path(), "--force", "--to", to, "-o", out)
            .refusal(&["not written"]);
        assert_eq!(entries(out), files);
        fs::write(out.join("mine.csv"), "a,b").unwrap();
        tsdl!("convert", recording(), "--force", "--to", to, "-o", out).refusal(&["mine.csv"]);
        assert_eq!(entries(out).len(), files.len() + 1);
    }
}

#[test]
fn csv_keeps_names_apart_and_text_from_running() {
    let trace = bare_trace("../../Escape", "string _stream; u8 time_ns;", b"=1+1\0\x07");
    let converted = convert(trace.path(), "csv");
    let out = &converted.path;
    let table = entries(out)
        .into_iter()
        .find(|path| path.to_string_lossy().contains("Escape"))
        .unwrap();
    let row = rows(table).remove(0);
    assert_eq!(
        [
            &row["stream"],
            &row["stream_2"],
            &row["time_ns"],
            &row["time_ns_2"]
        ],
        ["stream", "'=1+1", "", "7"]
    );
}

#[test]
fn losses_get_a_table() {
    let mut stream = samples(1..=8);
    stream[SAMPLE_PACKET + DISCARDED_OFFSET] = 3;
    let converted = convert(starter_trace(&[&stream]).path(), "csv");
    let out = &converted.path;
    assert_eq!(rows(out.join("sample.csv")).len(), 8);
    assert_eq!(rows(out.join("losses.csv"))[0]["count"], "3");
}

#[test]
fn parquet_keeps_types() {
    let fields = "integer { size = 64; } big; enum : u8 { on, off } state; u8 n; integer { size = 16; } list[n]; struct { string s; } inner;";
    let trace = bare_trace(
        "all",
        fields,
        b"\xff\xff\xff\xff\xff\xff\xff\xff\x01\x02\x03\0\x04\0x\0",
    );
    let converted = convert(trace.path(), "parquet");
    let out = &converted.path;
    let reader = SerializedFileReader::new(File::open(out.join("all.parquet")).unwrap()).unwrap();
    let row = reader
        .get_row_iter(None)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .to_string();
    for part in [
        "big: 18446744073709551615",
        "\"off\"",
        "list: [3, 4]",
        "inner: {s: \"x\"}",
    ] {
        assert!(row.contains(part), "{row}");
    }
}

#[test]
#[ignore = "needs the corpus, and Python with DuckDB"]
fn duckdb_finds_the_callback_durations_of_the_typed_example() {
    let converted = convert(&corpus("traces/ros2"), "parquet");
    let out = &converted.path;
    let script = "import duckdb, sys
for row in duckdb.sql(open(sys.argv[1]).read()).fetchall(): print(*row, sep=',')";
    let query = repository("examples/analysis/callbacks.sql");
    let theirs = command!("python3", "-c", script, query)
        .current_dir(out)
        .text();
    let ours = super::examples::run("callbacks", &[&corpus("traces/ros2")]);
    let mut ours = Vec::from_iter(ours.lines().skip(1));
    let mut theirs = Vec::from_iter(theirs.lines());
    ours.sort_unstable();
    theirs.sort_unstable();
    assert_eq!(ours.len(), 6065);
    assert_eq!(ours, theirs);
}

const FORMATS: [&str; 5] = ["ctf", "cpel", "csv", "parquet", "perfetto"];

#[test]
fn every_conversion_says_what_the_tracer_lost() {
    let mut stream = samples(1..=8);
    stream[SAMPLE_PACKET + DISCARDED_OFFSET] = 90;
    let trace = starter_trace(&[&stream]);
    for to in FORMATS {
        let outcome = tsdl!(
            "convert",
            trace.path(),
            "--to",
            to,
            "-o",
            tempfile::tempdir().unwrap().path().join("out")
        )
        .outcome();
        assert!(
            outcome.code == Some(0) && outcome.err.contains("discarded 90 events"),
            "{to}: {outcome:?}"
        );
    }
}

#[test]
fn old_memory_after_a_nul_stays_out_of_every_output_unless_it_is_asked_for() {
    let text = "integer { size = 8; encoding = UTF8; }";
    for fields in [
        format!("u8 n; {text} comm[8];"),
        format!("u8 n; struct {{ {text} comm[8]; }} tasks[n];"),
    ] {
        let trace = bare_trace("switch", &fields, b"\x01sh\0QXZJV");
        let has_old_memory = |bytes: &[u8]| bytes.windows(5).any(|window| window == b"QXZJV");
        for (to, raw) in FORMATS
            .into_iter()
            .flat_map(|to| [(to, None), (to, Some("--raw-text"))])
        {
            let parent = tempfile::tempdir().unwrap();
            let out = parent.path().join("out");
            tsdl!("convert", trace.path(), "--to", to, "-o", out)
                .args(raw)
                .text();
            let files = if out.is_dir() {
                entries(&out)
            } else {
                vec![out]
            };
            let is_kept = files
                .iter()
                .any(|file| has_old_memory(&fs::read(file).unwrap()));
            assert_eq!(
                is_kept,
                raw.is_some() && to != "cpel",
                "{to} {raw:?}: {fields}"
            );
        }
        assert!(
            tsdl!("print", "--format=json", trace.path())
                .text()
                .contains(r#""comm":"sh""#)
        );
    }
}

#[test]
fn csv_leaves_text_that_is_a_number_alone() {
    let trace = bare_trace("e", "string s;", b"-1\0+2.5e-3\0-1+1\0-inf\0-\0");
    let texts = Vec::from_iter(
        rows(convert(trace.path(), "csv").path.join("e.csv"))
            .into_iter()
            .map(|row| row["s"].clone()),
    );
    assert_eq!(texts, ["-1", "+2.5e-3", "'-1+1", "'-inf", "'-"]);
}

#[test]
fn a_time_that_parquet_cannot_hold_is_an_error() {
    let trace = starter_trace(&[&samples([1, 1 << 60])]);
    let parent = tempfile::tempdir().unwrap();
    tsdl!("convert", trace.path(), "--to=parquet", "-o", parent.path())
        .refusal(&["null for 1 event"]);
}

mod dashed {
    tsdl_macros::tsdl!(
        text = r#"typealias integer { size = 64; } := u64; trace { byte_order = le; }; clock { name = "cpu-clock"; };
            stream {
                packet.context := struct { u64 packet_size; u64 content_size; u64 timestamp_begin; };
                event.header := struct { u64 timestamp; };
            };
            event { name = e; fields := struct { u64 value; }; };"#
    );
}

#[test]
fn a_clock_may_have_any_name() {
    let parent = tempfile::tempdir().unwrap();
    let recording =
        tsdl_trace::Recording::<dashed::Schema>::create(parent.path().join("trace")).unwrap();
    recording
        .writer::<dashed::Stream>(())
        .unwrap()
        .write(&dashed::E { value: 7 })
        .unwrap();
    let converted = convert(recording.path(), "ctf");
    let copy = &converted.path;
    let event = Trace::open(copy)
        .unwrap()
        .typed::<dashed::Schema>()
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(event.payload(), dashed::Payload::E(dashed::E { value: 7 }));
    assert!(event.dynamic().time_on("cpu-clock").is_some());
}

#[test]
fn a_clean_copy_keeps_a_packet_counter_that_is_a_length() {
    let metadata = "typealias integer { size = 8; } := u8; trace { byte_order = le; };
        stream { packet.context := struct { u8 packet_size; u8 packet_seq_num; }; };
        event { name = e; fields := struct { u8 data[stream.packet.context.packet_seq_num]; }; };";
    let stream = [24, 1, 7, 32, 2, 8, 9];
    let trace = folder_with(&[("in/metadata", metadata.as_bytes()), ("in/stream", &stream)]);
    let copy = trace.path().join("copy");
    tsdl!("convert", trace.path().join("in"), "--to=ctf", "-o", copy).text();
    assert_eq!(
        tsdl!("print", copy).text(),
        "e: { original_packet_seq_num = 1 }, { data = [ [0] = 7 ] }\n\
         e: { original_packet_seq_num = 2 }, { data = [ [0] = 8, [1] = 9 ] }\n"
    );
}
