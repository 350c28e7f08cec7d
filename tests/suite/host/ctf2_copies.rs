//! Copies of CTF 2 traces whose names and paths mean something else in TSDL.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use tsdl_tests::driver::Compiler;
use tsdl_tests::process::{Run, assert_lines};
use tsdl_tests::{folder_with, peers};

use super::ctf2::convert;

fn byte() -> Value {
    json!({"type": "fixed-length-unsigned-integer", "length": 8, "byte-order": "little-endian"})
}

fn byte_with(property: &str, value: Value) -> Value {
    let mut class = byte();
    class[property] = value;
    class
}

fn structure(members: &[(&str, Value)]) -> Value {
    let member = |(name, class): &(&str, Value)| json!({"name": name, "field-class": class});
    json!({"type": "structure", "member-classes": Vec::from_iter(members.iter().map(member))})
}

fn array(length_path: Value, element: Value) -> Value {
    json!({"type": "dynamic-length-array", "length-field-location": {"path": length_path}, "element-field-class": element})
}

/// A variant whose one option, which has this `name`, is selected by 1.
fn variant(tag_path: Value, name: &str, option: Value) -> Value {
    let option = json!({"name": name, "selector-field-ranges": [[1, 1]], "field-class": option});
    json!({"type": "variant", "selector-field-location": {"path": tag_path}, "options": [option]})
}

fn tag(label: &str) -> Value {
    byte_with("mappings", json!({label: [[1, 1]]}))
}

fn event(members: &[(&str, Value)]) -> Value {
    json!({"type": "event-record-class", "name": "e", "payload-field-class": structure(members)})
}

fn trace(fragments: &[Value], stream: &[u8]) -> TempDir {
    let preamble = [json!({"type": "preamble", "version": 2})];
    let records = preamble.iter().chain(fragments);
    let metadata = String::from_iter(records.map(|fragment| format!("\x1e{fragment}\n")));
    folder_with(&[("metadata", metadata.as_bytes()), ("stream", stream)])
}

/// A trace of one event, and how its copy in CTF 1.8 prints.
struct Case {
    trace: TempDir,
    printed: &'static str,
}

impl Case {
    fn of_payload(members: &[(&str, Value)], stream: &[u8], printed: &'static str) -> Self {
        let fragments = [json!({"type": "data-stream-class"}), event(members)];
        Self {
            trace: trace(&fragments, stream),
            printed,
        }
    }
}

fn payload_cases() -> Vec<Case> {
    vec![
        Case::of_payload(
            &[
                ("a b", byte()),
                ("a_20b", byte()),
                ("x", array(json!(["a b"]), byte())),
            ],
            &[1, 2, 3],
            "e: { a_20b_2 = 1, a_20b = 2, x = [ [0] = 3 ] }",
        ),
        Case::of_payload(
            &[
                ("uint8_t2", byte()),
                ("x", array(json!(["uint8_t2"]), byte())),
            ],
            &[1, 2],
            "e: { uint8_t2 = 1, x = [ [0] = 2 ] }",
        ),
        Case::of_payload(
            &[("on", byte_with("type", json!("fixed-length-boolean")))],
            &[2],
            r#"e: { on = ( "true" : container = 2 ) }"#,
        ),
        // An option has the name of its length.
        Case::of_payload(
            &[
                ("n", byte()),
                ("t", tag("n")),
                ("v", variant(json!(["t"]), "n", array(json!(["n"]), byte()))),
            ],
            &[1, 1, 5],
            r#"e: { n = 1, t = ( "n" : container = 1 ), v = { { element_count = 1, value = [ [0] = 5 ] } } }"#,
        ),
        Case::of_payload(
            &[
                ("t", tag("a")),
                (
                    "s",
                    structure(&[("v", variant(json!([null, "t"]), "a", byte()))]),
                ),
            ],
            &[1, 5],
            r#"e: { t = ( "a" : container = 1 ), s = { v = { selected_option = ( "a" : container = 0 ), value = { 5 } } } }"#,
        ),
        Case::of_payload(
            &[
                ("t", tag("a b")),
                ("v", variant(json!(["t"]), "a b", byte())),
            ],
            &[1, 5],
            r#"e: { t = ( "a b" : container = 1 ), v = { selected_option = ( "a_20b" : container = 0 ), value = { 5 } } }"#,
        ),
    ]
}

/// A length that has the name of the tag which the copy adds.
fn length_named_like_a_tag() -> Case {
    Case::of_payload(
        &[
            ("selected_option", byte()),
            ("t", byte()),
            (
                "v",
                variant(json!(["t"]), "a", array(json!(["selected_option"]), byte())),
            ),
        ],
        &[1, 1, 5],
        r#"e: { selected_option = 1, t = 1, v = { selected_option = ( "a" : container = 0 ), value = { { element_count = 1, value = [ [0] = 5 ] } } } }"#,
    )
}

/// Two clocks whose names are no identifiers, and would be spelled alike.
fn two_clocks() -> Case {
    let clock = |id: &str| json!({"type": "clock-class", "id": id, "frequency": 1});
    let time = byte_with("roles", json!(["default-clock-timestamp"]));
    let stream_class = json!({
        "type": "data-stream-class",
        "default-clock-class-id": "a b",
        "event-record-header-field-class": structure(&[("time", time)]),
    });
    let fragments = [
        clock("a b"),
        clock("a_20b"),
        stream_class,
        event(&[("x", byte())]),
    ];
    Case {
        trace: trace(&fragments, &[3, 4]),
        printed: "[3.000000000] (+?.?????????) e: { x = 4 }",
    }
}

fn cases() -> impl Iterator<Item = Case> {
    payload_cases()
        .into_iter()
        .chain([length_named_like_a_tag(), two_clocks()])
}

#[test]
fn names_and_paths_keep_their_meaning_in_ctf1() {
    for case in cases() {
        let copy = convert(case.trace.path(), "ctf");
        let printed = tsdl!("print", "--clock-seconds", copy.path()).text();
        assert_eq!(printed.trim_end(), case.printed);
    }
}

#[test]
#[ignore = "needs babeltrace2"]
fn babeltrace2_finds_the_same_fields_in_ctf1() {
    for case in cases() {
        let copy = convert(case.trace.path(), "ctf");
        let printed = peers::babeltrace2(copy.path())
            .arg("--clock-seconds")
            .text();
        assert_eq!(printed.trim_end(), case.printed);
    }
}

#[test]
fn generated_code_reads_and_writes_the_same_fields() {
    let cases = payload_cases();
    let folders = Vec::from_iter(cases.iter().map(|case| case.trace.path().to_owned()));
    let compiler = Compiler::debug();
    let driver = compiler.driver(&folders);
    for (index, folder) in folders.iter().enumerate() {
        assert_eq!(driver.assert_reads_as_interpreter(index), 1);
        assert_lines(
            cases[index].printed,
            &tsdl!("print", driver.rewrite(index).path()).text(),
            &tsdl!("print", folder).text(),
        );
    }
}

#[test]
fn data_that_is_named_like_framing_keeps_its_value() {
    let context = structure(&[
        ("compression_scheme", byte()),
        ("packet_size", byte()),
        ("original_packet_size", byte()),
    ]);
    let stream_class = json!({"type": "data-stream-class", "packet-context-field-class": context});
    let original = trace(&[stream_class, event(&[("x", byte())])], &[1, 2, 3, 4]);
    for to in ["ctf", "ctf2"] {
        assert_eq!(
            tsdl!("print", convert(original.path(), to).path()).text(),
            "e: { original_compression_scheme = 1, original_packet_size_2 = 2, original_packet_size = 3 }, { x = 4 }\n"
        );
    }
}

#[test]
fn entries_of_the_environment_stay_apart_in_ctf1() {
    let fragments = [
        json!({"type": "trace-class", "environment": {"a b": 1, "a_20b": 2}}),
        json!({"type": "data-stream-class"}),
        event(&[("x", byte())]),
    ];
    let copy = convert(trace(&fragments, &[1]).path(), "ctf");
    let metadata = fs::read_to_string(copy.path().join("copy/metadata")).unwrap();
    assert!(
        metadata.contains("a_20b_2 = 1;\n\ta_20b = 2;"),
        "{metadata}"
    );
}

#[test]
fn many_locations_through_many_options_are_refused() {
    let option =
        |value: u32| json!({"selector-field-ranges": [[value, value]], "field-class": byte()});
    let options = Vec::from_iter((0..4000).map(option));
    let variant =
        json!({"type": "variant", "selector-field-location": {"path": ["t"]}, "options": options});
    let names = Vec::from_iter((0..2000).map(|number| format!("user_{number}")));
    let mut members = vec![("t", byte_with("length", json!(16))), ("v", variant)];
    members.extend(
        names
            .iter()
            .map(|name| (name.as_str(), array(json!(["v"]), byte()))),
    );
    let folder = trace(
        &[json!({"type": "data-stream-class"}), event(&members)],
        &[],
    );
    let outcome = tsdl!("check", folder.path()).outcome();
    assert_eq!(outcome.code, Some(1));
    assert!(
        outcome.err.contains("the types expand to more than"),
        "{}",
        outcome.err
    );
}
