//! Generated code and diagnostics, held against stored texts. `TSDL_BLESS=1` writes those texts again.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use tsdl_metadata::Source;
use tsdl_tests::process::{Run, assert_lines};
use tsdl_tests::{entries, repository};

#[track_caller]
fn assert_snapshot(path: &Path, text: &str) {
    if std::env::var_os("TSDL_BLESS").is_some() {
        fs::write(path, text).unwrap();
    }
    let what = format!(
        "{} (run `TSDL_BLESS=1 cargo test snapshots` to accept a change)",
        path.display()
    );
    let stored = fs::read_to_string(path).unwrap_or_else(|error| panic!("{what}: {error}"));
    assert_lines(&what, text, &stored);
    assert_eq!(text, stored, "{what}");
}

#[test]
fn a_small_schema_gives_its_code() {
    let folder = repository("tests/generated");
    let code = tsdl!("gen", "radio.tsdl").current_dir(&folder).text();
    // The snapshot should not change with every release.
    let code = code.replace(env!("CARGO_PKG_VERSION"), "VERSION");
    assert_snapshot(&folder.join("radio.rs.txt"), &code);
}

/// Each `NAME.tsdl` or `NAME.json` in `tests/invalid` has its messages in `NAME.txt`. All but `warnings.tsdl` are refused.
#[test]
fn invalid_metadata_gives_its_messages() {
    let folder = repository("tests/invalid");
    let mut cases = entries(&folder);
    cases.retain(|case| {
        case.extension()
            .is_some_and(|kind| kind == "tsdl" || kind == "json")
    });
    assert!(!cases.is_empty());
    for case in cases {
        let name = case.file_name().unwrap();
        let outcome = tsdl!("gen", name).current_dir(&folder).outcome();
        let code = if name == "warnings.tsdl" { 0 } else { 1 };
        assert_eq!(outcome.code, Some(code), "{name:?}\n{}", outcome.err);
        assert_snapshot(&case.with_extension("txt"), &outcome.err);
    }
}

/// The messages for metadata that is made in this file, which the messages call `name`.
fn messages(name: &str, metadata: impl AsRef<[u8]>) -> String {
    match Source::from_bytes(name, metadata.as_ref()).parse() {
        Ok(_) => panic!("{name} is accepted"),
        Err(report) => format!("{report}\n\n"),
    }
}

const TRACE: &str = "trace { byte_order = le; };\n";

/// A little-endian metadata packet that holds `text` (CTF 1.8, section 7.1).
fn packet(text: &str) -> Vec<u8> {
    let bits = 8 * (37 + text.len() as u32);
    let mut bytes = 0x75d1_1d57_u32.to_le_bytes().to_vec();
    bytes.extend([0; 20]); // The UUID and the checksum.
    bytes.extend(bits.to_le_bytes()); // The size of the content.
    bytes.extend(bits.to_le_bytes()); // The size of the packet.
    bytes.extend([0, 0, 0]); // The schemes of compression, encryption and checksum.
    bytes.extend([1, 8]); // The version.
    bytes.extend(text.bytes());
    bytes
}

#[test]
fn bytes_that_are_not_tsdl_give_their_messages() {
    let whole = packet(TRACE);
    let with_byte = |offset: usize, value: u8| {
        let mut bytes = whole.clone();
        bytes[offset] = value;
        bytes
    };
    let all = [
        messages("empty", " \n"),
        messages("stream", 0xc1fc_1fc1_u32.to_le_bytes()),
        messages("ctf-2", "\x1e{ \"type\": \"preamble\" }"),
        messages("json", "{ \"type\": \"preamble\" }"),
        messages("nul", "trace {\0 byte_order = le; };"),
        messages("nul-in-string", "env { name = \"a\0b\"; };"),
        messages("cut-packet", &whole[..40]),
        messages("second-packet", [whole.clone(), with_byte(0, 0)].concat()),
        messages("packet-size", with_byte(24, 1)),
        messages("compressed", with_byte(32, 1)),
        messages("encrypted", with_byte(33, 1)),
        messages("packet-version", with_byte(35, 2)),
        messages("packet-order", packet("trace { byte_order = be; };")),
    ];
    assert_snapshot(&repository("tests/invalid/made/bytes.txt"), &all.concat());
}

/// The lines that `line` gives for the numbers below `count`.
fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    let mut text = String::new();
    for number in 0..count {
        writeln!(text, "{}", line(number)).unwrap();
    }
    text
}

#[test]
fn metadata_past_a_limit_gives_its_messages() {
    let clocks = lines(257, |number| format!("clock {{ name = c{number}; }};"));
    let members = lines(16_385, |number| format!("string s{number};"));
    let aliases = lines(65, |level| format!("typedef t{level} t{}[1];", level + 1));
    // Long names reach the limit of an expansion far sooner than many fields do.
    let long_name = "x".repeat(1 << 16);
    let doublings = lines(12, |level| {
        format!(
            "typedef struct {{ t{level} a; t{level} b; }} t{};",
            level + 1
        )
    });
    let all = [
        messages("clocks", format!("{TRACE}{clocks}")),
        messages("members", format!("{TRACE}struct wide {{\n{members}}};")),
        messages("aliases", format!("{TRACE}typedef string t0;\n{aliases}")),
        messages("braces", "struct {\n".repeat(70)),
        messages(
            "expansion",
            format!("{TRACE}typedef struct {{ string {long_name}; }} t0;\n{doublings}"),
        ),
    ];
    assert_snapshot(&repository("tests/invalid/made/limits.txt"), &all.concat());
}

#[test]
fn only_the_first_hundred_errors_are_shown() {
    let unknown_types = lines(103, |number| format!("typedef unknown{number} t{number};"));
    let syntax_errors = "typedef = ;\n".repeat(200);
    let mut last_messages = String::new();
    for text in [unknown_types, syntax_errors] {
        let report = Source::from_bytes("metadata", format!("{TRACE}{text}").as_bytes())
            .parse()
            .unwrap_err();
        assert_eq!(report.messages().len(), 101);
        writeln!(last_messages, "{}", report.messages()[100]).unwrap();
    }
    assert_snapshot(
        &repository("tests/invalid/made/too-many.txt"),
        &last_messages,
    );
}

#[test]
fn a_pattern_that_matches_nothing_gives_its_message() {
    let mut all = String::new();
    for option in [
        "--events=radio:frane",
        "--events=frame",
        "--events=one,two",
        "--skip-fields=radio:frame.nothing_like_it",
    ] {
        let outcome = tsdl!("gen", repository("tests/generated/radio.tsdl"), option).outcome();
        assert_eq!(outcome.code, Some(2));
        all += &outcome.err;
    }
    assert_snapshot(&repository("tests/invalid/made/patterns.txt"), &all);
}

#[test]
fn a_file_that_cannot_be_read_gives_its_message() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("metadata");
    let report = Source::from_file(&path).parse().unwrap_err().to_string();
    let reason = fs::read(&path).unwrap_err().to_string();
    let report = report
        .replace(path.to_str().unwrap(), "PATH")
        .replace(&reason, "REASON");
    assert_snapshot(
        &repository("tests/invalid/made/unreadable.txt"),
        &(report + "\n"),
    );
}
