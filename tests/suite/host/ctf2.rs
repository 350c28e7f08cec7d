//! The types that only CTF 2 has: in copies, in generated code, in binding and in each output.

use std::fs;
use std::path::Path;

use tsdl_tests::driver::Compiler;
use tsdl_tests::process::{Run, assert_lines};
use tsdl_tests::random::RandomTrace;
use tsdl_tests::{corpus, entries, folder_with, peers, repository};
use tsdl_trace::model::{Scope, Type};
use tsdl_trace::{Trace, Value};

use crate::random::{COMPILED_CTF2_SEEDS, assert_holds, seeds};

pub fn convert(input: &Path, to: &str) -> tempfile::TempDir {
    let out = tempfile::tempdir().unwrap();
    tsdl!("convert", input, "--to", to, "-o", out.path().join("copy")).text();
    out
}

/// The leaves of `events` as CTF 1.8 has them: a bit map is a number, and all text is UTF-8.
fn in_ctf1(events: &str) -> String {
    let leaf = |leaf: &str| match leaf.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).unwrap().to_string(),
        None => leaf
            .bytes()
            .map(|byte| {
                if byte.is_ascii() {
                    char::from(byte).to_string()
                } else {
                    byte.escape_ascii().to_string()
                }
            })
            .collect(),
    };
    events
        .lines()
        .map(|line| Vec::from_iter(line.split(' ').map(leaf)).join(" ") + "\n")
        .collect()
}

#[test]
fn a_copy_in_ctf2_holds_the_same_values() {
    for seed in seeds(40) {
        let trace = RandomTrace::new(seed);
        let out = convert(trace.folder().path(), "ctf2");
        assert_holds(out.path(), &trace, &format!("seed {seed}"));
    }
}

#[test]
fn a_copy_in_ctf1_holds_the_same_values() {
    for seed in RandomTrace::FIRST_OF_CTF2..RandomTrace::FIRST_OF_CTF2 + 80 {
        let mut trace = RandomTrace::new(seed);
        let out = convert(trace.folder().path(), "ctf");
        let metadata = fs::read_to_string(out.path().join("copy/metadata")).unwrap();
        assert!(metadata.starts_with("/* CTF 1.8 */"), "seed {seed}");
        trace.events = in_ctf1(&trace.events);
        assert_holds(out.path(), &trace, &format!("seed {seed}"));
    }
}

#[test]
fn values_survive_generated_readers_and_writers() {
    let traces = Vec::from_iter(COMPILED_CTF2_SEEDS.map(RandomTrace::new));
    for text in [
        "optional",
        "variant",
        "bit-map",
        "blob",
        "utf-16",
        "utf-32",
        "variable-length-signed",
        "\"inner\"]",
    ] {
        assert!(
            traces.iter().any(|trace| trace.metadata.contains(text)),
            "no schema has `{text}`"
        );
    }
    let folders = Vec::from_iter(traces.iter().map(RandomTrace::folder));
    let compiler = Compiler::debug();
    let driver = compiler.driver(&Vec::from_iter(
        folders.iter().map(|folder| folder.path().to_owned()),
    ));
    for (index, seed) in COMPILED_CTF2_SEEDS.enumerate() {
        assert_eq!(
            driver.assert_reads_as_interpreter(index),
            RandomTrace::EVENTS,
            "seed {seed}"
        );
        assert_holds(
            driver.rewrite(index).path(),
            &traces[index],
            &format!("seed {seed}"),
        );
    }
}

#[test]
fn each_output_shows_each_type() {
    let sensor = repository("examples/sensor");
    assert_eq!(
        tsdl!("print", sensor).text(),
        "reading: { serial = 300, state = 0x3 { \"armed\", \"low battery\" }, has_place = true, place = { \"Küche\" }, len = 2, raw = { be ef } }\n\
         reading: { serial = 301, state = 0x0, has_place = false, place = <none>, len = 0, raw = { } }\n"
    );
    let json = tsdl!("print", "--format=json", sensor).text();
    for payload in [
        r#"{"serial":300,"state":{"value":3,"flags":["armed","low battery"]},"has_place":true,"place":"Küche","len":2,"raw":{"bytes":[190,239]}}"#,
        r#"{"serial":301,"state":{"value":0,"flags":[]},"has_place":false,"place":null,"len":0,"raw":{"bytes":[]}}"#,
    ] {
        assert!(json.contains(payload), "{json}");
    }
    let table =
        fs::read_to_string(convert(&sensor, "csv").path().join("copy/reading.csv")).unwrap();
    for cells in [",300,3,true,Küche,2,0xbeef,", ",301,0,false,,0,0x,"] {
        assert!(table.contains(cells), "{table}");
    }
}

#[test]
fn both_versions_of_a_recording_give_the_same_rust_items() {
    let items = |folder: &str| {
        let code = tsdl!("gen", repository(folder)).text();
        let is_item = |line: &&str| line.starts_with("pub ") && !line.contains("METADATA");
        Vec::from_iter(
            code.lines()
                .map(str::trim)
                .filter(is_item)
                .map(str::to_owned),
        )
    };
    // TSDL can also name structs outside any scope, and those are further items.
    let mut of_ctf1 = items("examples/recording").into_iter();
    let of_ctf2 = items("examples/recording-ctf2");
    assert!(of_ctf2.len() > 40);
    for item in of_ctf2 {
        assert!(of_ctf1.any(|other| other == item), "{item}");
    }
}

mod sensor {
    tsdl_macros::tsdl!("../examples/sensor/metadata");
}

#[test]
fn compiled_types_bind_to_another_layout() {
    let metadata = fs::read_to_string(repository("examples/sensor/metadata")).unwrap();
    let other_layout = metadata
        .replace(r#"{"type": "variable-length-unsigned-integer"}"#, r#"{"type": "fixed-length-unsigned-integer", "length": 16, "byte-order": "big-endian"}"#)
        .replace(r#""length": 7"#, r#""length": 4, "bit-order": "last-to-first""#)
        .replace(r#""length": 1,"#, r#""length": 4,"#)
        .replace("utf-16le", "utf-32be");
    let stream = b"\x01\x2c\x8c\0\0\0K\0\0\0\0\0\x02\xbe\xef\x01\x2d\0\0\0";
    let folder = folder_with(&[("metadata", other_layout.as_bytes()), ("stream", stream)]);
    let state = sensor::ReadingState::ARMED | sensor::ReadingState::LOW_BATTERY;
    let expected = [
        sensor::Reading {
            serial: 300,
            state,
            place: Some("K".into()),
            raw: &[0xbe, 0xef],
        },
        sensor::Reading {
            serial: 301,
            state: sensor::ReadingState(0),
            place: None,
            raw: &[],
        },
    ];
    let trace = Trace::open(&folder).unwrap();
    let events = Vec::from_iter(trace.typed::<sensor::Schema>().unwrap().map(Result::unwrap));
    let payloads = Vec::from_iter(events.iter().map(|event| event.payload()));
    assert_eq!(payloads, expected.map(sensor::Payload::Reading));

    let moved_flag = metadata.replace("[[2, 2]]", "[[3, 3]]");
    let folder = folder_with(&[("metadata", moved_flag.as_bytes()), ("stream", b"")]);
    let error = Trace::open(&folder)
        .unwrap()
        .typed::<sensor::Schema>()
        .err()
        .unwrap();
    assert!(
        error.to_string().contains("the flags have other bits"),
        "{error}"
    );
}

/// A trace of one event class, which has these `members` and these scopes of its stream class.
fn trace_of(stream_scopes: &str, members: &str, stream: &[u8]) -> tempfile::TempDir {
    let metadata = format!(
        "\x1e{{\"type\": \"preamble\", \"version\": 2}}\n\
         \x1e{{\"type\": \"field-class-alias\", \"name\": \"n\", \"field-class\": {{\"type\": \"variable-length-unsigned-integer\"}}}}\n\
         \x1e{{\"type\": \"data-stream-class\"{stream_scopes}}}\n\
         \x1e{{\"type\": \"event-record-class\", \"name\": \"e\", \"payload-field-class\": {{\"type\": \"structure\", \"member-classes\": [{members}]}}}}\n"
    );
    folder_with(&[("metadata", metadata.as_bytes()), ("stream", stream)])
}

#[test]
fn a_field_in_an_absent_option_gives_no_length_and_selects_nothing() {
    let optional = |selector: &str| {
        format!(
            r#"{{"type": "optional", "selector-field-location": {{"path": ["{selector}"]}}, "selector-field-ranges": [[1, 1]], "field-class": "n"}}"#
        )
    };
    let blob = r#"{"type": "dynamic-length-blob", "length-field-location": {"path": ["maybe"]}}"#;
    for user in [blob.to_owned(), optional("maybe")] {
        let members = format!(
            r#"{{"name": "has", "field-class": "n"}}, {{"name": "maybe", "field-class": {}}}, {{"name": "user", "field-class": {user}}}"#,
            optional("has")
        );
        // The second event must not take the value that the first has left.
        let outcome = tsdl!("print", trace_of("", &members, &[1, 1, 7, 0, 7]).path()).outcome();
        assert_eq!(
            (outcome.code, outcome.out.lines().count()),
            (Some(1), 1),
            "{}",
            outcome.out
        );
    }
}

#[test]
fn roles_may_be_several_and_lie_within_structures() {
    let context = r#", "packet-context-field-class": {"type": "structure", "member-classes": [
        {"name": "frame", "field-class": {"type": "structure", "member-classes": [
            {"name": "size", "field-class": {"type": "variable-length-unsigned-integer", "roles": ["packet-content-length", "packet-total-length"]}},
            {"name": "cpu", "field-class": "n"}]}}]}"#;
    let trace = trace_of(
        context,
        r#"{"name": "x", "field-class": "n"}"#,
        &[32, 5, 1, 2, 24, 6, 3],
    );
    let line = |cpu, x| format!("e: {{ frame = {{ cpu = {cpu} }} }}, {{ x = {x} }}\n");
    assert_eq!(
        tsdl!("print", trace.path()).text(),
        line(5, 1) + &line(5, 2) + &line(6, 3)
    );
    for to in ["ctf", "ctf2"] {
        let copy = tsdl!("print", convert(trace.path(), to).path()).text();
        assert!(copy.ends_with("cpu = 6 } }, { x = 3 }\n"), "{copy}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn conformance_cases_are_accepted_or_refused() {
    let mut count = 0;
    for (kind, code) in [
        ("metadata/pass", 0),
        ("metadata/fail", 1),
        ("stream/pass", 0),
        ("stream/fail", 1),
    ] {
        for case in entries(&corpus("ctf2/conformance").join(kind)) {
            assert_eq!(
                tsdl!("check", case).outcome().code,
                Some(code),
                "{}",
                case.display()
            );
            count += 1;
        }
    }
    assert_eq!(count, 252);
}

/// Adds the numbers and the bytes in `value` as yactfr lists them. Text is listed without its zeros.
fn add_listed(field: &tsdl_trace::model::Field, value: Value, listed: &mut Vec<String>) {
    match value {
        Value::Struct(members) => members
            .iter()
            .for_each(|(field, value)| add_listed(field, value, listed)),
        Value::Array(array) => array
            .iter()
            .for_each(|element| add_listed(array.element(), element, listed)),
        Value::Optional(optional) => optional
            .value()
            .into_iter()
            .for_each(|content| add_listed(optional.content(), content, listed)),
        Value::Boolean(truth) => listed.push(truth.to_string()),
        Value::BitMap(map) => listed.push(format!(
            "{}:{}",
            map.bits(),
            Vec::from_iter(map.flags()).join(",")
        )),
        Value::Blob([]) => {}
        Value::Blob(bytes) => listed.push(bytes.iter().map(|byte| format!("{byte:02x}")).collect()),
        _ if matches!(field.ty, Type::Integer(_)) => {
            listed.push(value.as_i128().unwrap().to_string())
        }
        text => listed.push(text.to_text().unwrap().into_owned()),
    }
}

#[test]
#[ignore = "needs the corpus"]
fn conformance_streams_have_the_values_that_yactfr_lists() {
    for case in entries(&corpus("ctf2/conformance/stream/pass")) {
        let mut ours = Vec::new();
        for event in Trace::open(&case).unwrap().events().map(Result::unwrap) {
            for scope in [
                Scope::Header,
                Scope::CommonContext,
                Scope::SpecificContext,
                Scope::Payload,
            ] {
                event
                    .scope(scope)
                    .iter()
                    .for_each(|(field, value)| add_listed(field, value, &mut ours));
            }
        }
        // A line is an offset and `KIND:NAME:VALUE`, and the events follow the packet's header and context.
        let listing = fs::read_to_string(case.join(".decoded")).unwrap();
        let mut theirs = Vec::new();
        for line in listing.lines().skip_while(|line| !line.ends_with("ER {")) {
            let item = line
                .trim_start()
                .trim_start_matches(|c: char| c.is_ascii_digit())
                .trim_start();
            if let [
                "FLUI" | "FLSI" | "FLBA" | "FLB" | "FLBM" | "VLUI" | "VLSI" | "RD",
                rest,
            ] = item.splitn(2, ':').collect::<Vec<_>>()[..]
            {
                let value = rest.split_once(':').map_or(rest, |(_, value)| value);
                theirs.push(value.replace("$00", ""));
            }
        }
        assert!(!theirs.is_empty(), "{}", case.display());
        assert_lines(
            &case.display().to_string(),
            &ours.join("\n"),
            &theirs.join("\n"),
        );
    }
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn babeltrace2_reads_our_copies_in_both_versions() {
    let inputs = [
        repository("examples/recording"),
        repository("examples/recording-ctf2"),
        corpus("ctf2/traces/lttng-2.16-blobs"),
        corpus("ctf2/traces/vl-ints"),
        corpus("ctf2/conformance/stream/pass/fl-bit-map-rev"),
        corpus("ctf2/conformance/stream/pass/nt-str-utf-32be"),
        corpus("ctf2/conformance/stream/pass/rel-data-loc-4"),
        corpus("ctf2/conformance/stream/pass/opts"),
    ];
    let random = Vec::from_iter(
        (RandomTrace::FIRST_FOR_BABELTRACE..)
            .take(16)
            .map(|seed| RandomTrace::new(seed).folder()),
    );
    for input in inputs
        .iter()
        .map(|input| input.as_path())
        .chain(random.iter().map(|folder| folder.path()))
    {
        for to in ["ctf", "ctf2"] {
            let what = format!("{} as {to}", input.display());
            let copy = convert(input, to);
            let ours = tsdl!("print", copy.path()).text();
            assert_lines(&what, &ours, &peers::babeltrace2(copy.path()).text());
            if to == "ctf2" {
                assert_lines(&what, &ours, &tsdl!("print", input).text());
            }
        }
    }
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn babeltrace2_reads_what_generated_writers_give() {
    let traces = [
        "traces/lttng-2.16-blobs",
        "traces/vl-ints",
        "conformance/stream/pass/fl-bit-map-rev",
        "conformance/stream/pass/opts",
        "conformance/stream/pass/nt-str-utf-16be",
    ];
    let traces = traces.map(|path| corpus("ctf2").join(path));
    let compiler = Compiler::debug();
    let driver = compiler.driver(&traces);
    for (index, trace) in traces.iter().enumerate() {
        let copy = driver.rewrite(index);
        assert_lines(
            &trace.display().to_string(),
            &peers::babeltrace2(copy.path()).text(),
            &tsdl!("print", trace).text(),
        );
    }
}
