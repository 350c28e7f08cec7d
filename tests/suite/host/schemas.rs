//! Metadata that changes between versions: identifiers, `check --against`, optional fields, and generated documentation.

use std::fs;

use fastrand::Rng;
use tempfile::TempDir;
use tsdl_codegen::Builder;
use tsdl_metadata::Source;
use tsdl_metadata::model::Metadata;
use tsdl_tests::models::assert_model_round_trips;
use tsdl_tests::process::{Outcome, Run};
use tsdl_tests::{command, folder_with, peers};
use tsdl_trace::{ErrorKind, Recording, SchemaChange, Trace};

use crate::fixtures::bare_trace;

const STARTER: &str = include_str!("../../../tsdl-cli/src/commands/starter.tsdl");

mod starter {
    tsdl_macros::tsdl!("../tsdl-cli/src/commands/starter.tsdl");
}

const STATUS_LINE: &str = r#"status: { state = ( "running" : container = 1 ), charging = ( "true" : container = 1 ), cells = [ [0] = 3700, [1] = 3710, [2] = 3690 ], acceleration = { x = 0, y = 0.5, z = -9.75 } }"#;

/// Edits of the starter that change what its streams mean.
const EDITS: [(&str, &str); 11] = [
    ("running = 1, fault = 2", "fault = 1, running = 2"),
    ("float x;\n\tfloat y;", "float y;\n\tfloat x;"),
    ("int32_t value", "uint32_t value"),
    ("int32_t value", "float value"),
    ("cells[3]", "cells[2]"),
    ("\"boot\"", "\"reset\""),
    ("id = 0;", "id = 7;"),
    ("freq = 1000000", "freq = 32768"),
    ("string version;", "string version; uint8_t board;"),
    ("uint32_t packet_seq_num;", "uint16_t packet_seq_num;"),
    ("packet_uuid = \"from_schema\";", ""),
];

fn status() -> starter::Status<'static> {
    starter::Status {
        state: starter::State::RUNNING,
        charging: true.into(),
        cells: (&[3700, 3710, 3690]).into(),
        acceleration: starter::Vec3 {
            x: 0.0,
            y: 0.5,
            z: -9.75,
        },
    }
}

/// A stream of the starter, with one event in each of two packets.
fn stream() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = starter::Writer::new([0; 128], || 5, &mut bytes, ());
    for _ in 0..2 {
        writer.write(&status()).unwrap();
        writer.flush().unwrap();
    }
    writer.finish().unwrap();
    bytes
}

fn trace_with(metadata: &str) -> TempDir {
    folder_with(&[("metadata", metadata.as_bytes()), ("stream", &stream())])
}

#[track_caller]
fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{old}");
    text.replace(old, new)
}

fn model(text: &str) -> Metadata {
    let source = Source::from_bytes("metadata", text.as_bytes());
    source.parse().unwrap().metadata
}

#[test]
fn the_starter_reads_its_streams_in_every_form_that_means_the_same() {
    assert_eq!(tsdl!("init", "-").text(), STARTER);
    let forms = [
        STARTER.to_owned(),
        starter::METADATA.to_owned(),
        model(STARTER).to_ctf2_text().unwrap(),
        STARTER.replace('\n', "\r\n\r\n"),
        edited(STARTER, "vec3", "vector"),
        edited(STARTER, "// One reading", "// A reading"),
        edited(STARTER, "id = 1;", "id = 1; loglevel = 4;"),
        edited(STARTER, "name = cycles;", "name = cycles; offset_s = 60;"),
    ];
    for metadata in forms {
        let printed = tsdl!("print", trace_with(&metadata).path()).text();
        assert_eq!(printed.matches(STATUS_LINE).count(), 2, "{printed}");
    }
    assert_model_round_trips(
        "starter",
        &Source::from_bytes("starter", STARTER.as_bytes()),
    );
}

#[test]
fn a_stream_gives_no_value_with_other_metadata() {
    let mut others = Vec::from_iter(EDITS.map(|(old, new)| edited(STARTER, old, new)));
    others.push(edited(starter::METADATA, "\"running\"", "\"busy\""));
    others.push(model(&others[0]).to_ctf2_text().unwrap());
    for metadata in others {
        let folder = trace_with(&metadata);
        let printed = tsdl!("print", folder.path()).refusal(&["UUID"]);
        let resynced = tsdl!("print", folder.path(), "--resync").refusal(&["UUID"]);
        assert_eq!([printed.out, resynced.out], ["", ""]);
        tsdl!("check", folder.path()).refusal(&["UUID"]);
    }
    let without_uuid = trace_with(&edited(STARTER, "uint8_t uuid[16];", ""));
    assert_eq!(tsdl!("print", without_uuid.path()).refusal(&[]).out, "");
}

#[test]
fn a_slip_does_not_switch_the_identifier_off() {
    let slips = [
        ("\"from_schema\"", "\"from-schema\"", "misspelled"),
        ("packet_uuid =", "packet_uid =", "misspelled"),
        ("uint8_t uuid[16];", "", "packets have no field for it"),
    ];
    for (old, new, message) in slips {
        let outcome = tsdl!("print", trace_with(&edited(STARTER, old, new)).path()).outcome();
        assert_eq!((outcome.code, &*outcome.out), (Some(1), ""), "{new}");
        assert!(outcome.err.contains(message), "{}", outcome.err);
    }
    let anonymous = edited(STARTER, "packet_uuid = \"from_schema\";", "");
    let outcome = check(&anonymous, STARTER, &[]);
    assert_eq!(outcome.code, Some(1));
    assert!(
        outcome.out.contains("no longer carry a UUID"),
        "{}",
        outcome.out
    );
}

#[test]
fn any_one_missing_semicolon_is_shown_once_on_its_line() {
    for (index, line) in STARTER.lines().enumerate() {
        let code = line.split("//").next().unwrap().trim_end();
        let Some(without) = code.strip_suffix(';') else {
            continue;
        };
        let mut lines = Vec::from_iter(STARTER.lines());
        let broken = format!("{without}{}", &line[code.len()..]);
        lines[index] = &broken;
        let report = match Source::from_bytes("metadata", lines.join("\n").as_bytes()).parse() {
            Ok(parsed) => parsed.warnings.to_string(),
            Err(report) => report.to_string(),
        };
        let place = format!("metadata:{}:{}", index + 1, without.len() + 1);
        assert!(
            report.contains(&place) && report.contains("add `;`"),
            "{place}: {report}"
        );
        assert_eq!(
            report.matches("error:").count().max(1),
            1,
            "{place}: {report}"
        );
    }
}

#[test]
fn a_generated_reader_refuses_another_schema() {
    let mut bytes = stream();
    let other = model(&edited(STARTER, EDITS[0].0, EDITS[0].1));
    bytes[4..20].copy_from_slice(&other.packet_uuid().unwrap().0);
    let error = starter::Reader::new(&bytes).next().unwrap().unwrap_err();
    assert!(error.to_string().contains("UUID"), "{error}");
}

/// Stored streams carry this identifier, so no release may compute another.
#[test]
fn the_identifier_of_a_schema_never_changes() {
    let metadata = model(STARTER);
    assert_eq!(
        metadata.packet_uuid().unwrap().to_string(),
        "5453444c-488d-8ad3-8ee5-6f78565dff37"
    );
    // Two boards with one firmware are still two traces.
    assert_eq!(metadata.uuid, None);
}

#[test]
fn recordings_and_copies_of_the_starter_are_read() {
    let parent = tempfile::tempdir().unwrap();
    let recorded = parent.path().join("recorded");
    let recording = Recording::<starter::Schema>::create(&recorded).unwrap();
    recording.write(&status()).unwrap();
    drop(recording);
    assert!(tsdl!("print", recorded).text().contains(STATUS_LINE));

    for format in ["ctf", "ctf2"] {
        let copy = parent.path().join(format);
        tsdl!(
            "convert",
            trace_with(STARTER).path(),
            "--to",
            format,
            "-o",
            copy
        )
        .text();
        assert!(tsdl!("print", copy).text().contains(STATUS_LINE));
    }
}

#[test]
#[ignore = "needs babeltrace2 2.0 and 2.1"]
fn babeltrace2_reads_the_starter_as_it_is_stored() {
    for metadata in [STARTER, starter::METADATA] {
        let folder = trace_with(metadata);
        let ours = tsdl!("print", folder.path()).text();
        for theirs in [
            command!("babeltrace2", folder.path()).outcome(),
            peers::babeltrace2(folder.path()).outcome(),
        ] {
            assert_eq!((theirs.code, &*theirs.err), (Some(0), ""));
            assert_eq!(theirs.out, ours);
        }
    }
}

fn check(new: &str, old: &str, options: &[&str]) -> Outcome {
    let folder = folder_with(&[("new", new.as_bytes()), ("old/metadata", old.as_bytes())]);
    tsdl!("check", "new", "--against", "old")
        .args(options)
        .current_dir(&folder)
        .outcome()
}

#[test]
fn check_says_what_each_change_breaks() {
    let cases = [
        (
            "int32_t value;",
            "int32_t value; string unit;",
            "breaks old traces: `sample`: `unit` is new (string)",
        ),
        (
            "string version;",
            "",
            "breaks old readers: `boot`: `version` is gone (string)",
        ),
        (
            "uint8_t sensor",
            "uint16_t sensor",
            "breaks old readers: `sample`: `sensor` was unsigned 8-bit integer, and is now unsigned 16-bit integer",
        ),
        (
            "int32_t value",
            "int8_t value",
            "breaks old traces: `sample`: `value` was signed 32-bit integer, and is now signed 8-bit integer",
        ),
        (
            "float z;",
            "string z;",
            "breaks old traces and old readers: `status`: `acceleration.z` was 32-bit float, and is now string",
        ),
        (
            "running = 1, fault = 2",
            "fault = 1, running = 2",
            "in which `fault` is 2, and is now unsigned 8-bit enumeration in which `fault` is 1",
        ),
        (
            "\"boot\"",
            "\"reset\"",
            "breaks old traces and old readers: `boot`: the event is gone",
        ),
        (
            "} align(8);",
            "} align(8); event.context := struct { uint8_t core; };",
            "breaks old traces: `core` in `stream.event.context` is new",
        ),
    ];
    for (old, new, line) in cases {
        let new = edited(STARTER, old, new);
        for new in [model(&new).to_ctf2_text().unwrap(), new] {
            let outcome = check(&new, STARTER, &[]);
            assert!(outcome.out.contains(line), "{outcome:?}");
            assert_eq!(outcome.out.matches("breaks ").count(), 1, "{outcome:?}");
            assert_eq!(outcome.code, Some(1));
        }
    }
}

#[test]
fn check_passes_what_binding_bridges() {
    let same = check(starter::METADATA, STARTER, &[]);
    assert_eq!(same.out, "ok: nothing breaks old traces or old readers\n");
    for new in [
        format!("{STARTER} event {{ name = added; id = 9; }};"),
        edited(STARTER, "fault = 2", "fault = 2, asleep = 3"),
    ] {
        assert_eq!(check(&new, STARTER, &[]).code, Some(0));
    }

    let with_unit = edited(STARTER, "int32_t value;", "int32_t value; string unit;");
    let optional = ["--optional-fields", "sample.unit"];
    assert_eq!(check(&with_unit, STARTER, &optional).code, Some(0));
    assert_eq!(check(STARTER, &with_unit, &optional).code, Some(0));
    assert_eq!(check(STARTER, STARTER, &optional).code, Some(2));
}

#[test]
fn a_new_layout_breaks_only_what_packets_do_not_identify() {
    let anonymous = edited(STARTER, "packet_uuid = \"from_schema\";", "");
    for (old, new, line) in [
        (
            EDITS[1].0,
            EDITS[1].1,
            "`status`: `event.fields` has another layout",
        ),
        ("id = 0;", "id = 7;", "`boot`: its id was 0, and is now 7"),
        (
            "freq = 1000000",
            "freq = 32768",
            "the clock ran at 1000000 Hz, and now runs at 32768 Hz",
        ),
        (
            "byte_order = le",
            "byte_order = be",
            "`stream.packet.context` has another layout",
        ),
    ] {
        for (text, code, verdict) in [
            (STARTER, 0, "compatible"),
            (&anonymous, 1, "breaks old traces and old readers"),
        ] {
            let outcome = check(&edited(text, old, new), text, &[]);
            assert!(
                outcome.out.contains(&format!("{verdict}: {line}")),
                "{outcome:?}"
            );
            assert_eq!(outcome.code, Some(code));
        }
    }
}

/// An event with a number, text, a sequence and a struct that a recording may lack.
mod tolerant {
    tsdl_macros::tsdl!(
        text = r#"
        typealias integer { size = 8; } := u8; trace { byte_order = le; };
        event { name = job; fields := struct {
            u8 id; u8 retries; string label; u8 len; u8 sizes[len]; struct { u8 x; } place;
        }; };"#,
        optional_fields = ["job.retries", "job.l*", "job.sizes", "job.place"]
    );
}

#[test]
fn one_program_reads_every_version() {
    let parts: [(&str, &[u8]); 5] = [
        ("u8 id;", &[7]),
        ("u8 retries;", &[0]),
        ("string label;", b"up\0"),
        ("u8 len; u8 sizes[len];", &[2, 8, 9]),
        ("struct { u8 x; } place;", &[4]),
    ];
    let mut rng = Rng::with_seed(19);
    for subset in 0..16 {
        let has = |index: usize| index == 0 || (subset >> (index - 1)) & 1 == 1;
        let mut recorded = Vec::from_iter((0..parts.len()).filter(|&index| has(index)));
        for _ in 0..2 {
            let fields: String = recorded.iter().map(|&index| parts[index].0).collect();
            let event = recorded.iter().flat_map(|&index| parts[index].1).copied();
            let folder = bare_trace("job", &fields, &Vec::from_iter(event).repeat(3));
            let wanted = tolerant::Job {
                id: 7,
                retries: has(1).then_some(0),
                label: has(2).then_some("up".into()),
                sizes: has(3).then_some((&[8, 9]).into()),
                place: has(4).then_some(tolerant::JobPlace { x: 4 }),
            };
            let events = Trace::open(&folder)
                .unwrap()
                .typed::<tolerant::Schema>()
                .unwrap();
            let mut count = 0;
            for event in events {
                assert_eq!(
                    event.unwrap().payload(),
                    tolerant::Payload::Job(wanted),
                    "{fields}"
                );
                count += 1;
            }
            assert_eq!(count, 3);
            rng.shuffle(&mut recorded);
        }
    }
    let own = tolerant::Reader::new(b"\x07\x01\0\0\x04")
        .next()
        .unwrap()
        .unwrap();
    assert!(matches!(own.payload(), tolerant::Payload::Job(job) if job.retries == Some(1)));
}

#[test]
fn an_optional_field_of_another_type_is_still_an_error() {
    let folder = bare_trace("job", "u8 id; string retries;", b"\x07\0");
    let error = Trace::open(&folder)
        .unwrap()
        .typed::<tolerant::Schema>()
        .err()
        .unwrap();
    assert!(matches!(error.kind(), ErrorKind::Mismatches(all) if all[0].field == "retries"));

    let recorded = model(&fs::read_to_string(folder.path().join("metadata")).unwrap());
    let changes = SchemaChange::between(&recorded, &model(tolerant::METADATA), &["job.*"]).unwrap();
    let is_about_it =
        |change: &SchemaChange| change.description.starts_with("`retries` was string");
    assert!(
        changes
            .iter()
            .any(|change| is_about_it(change) && change.breaks_old_traces)
    );
}

#[test]
fn debug_shows_labels() {
    let states = [starter::State::FAULT, starter::State(9)];
    assert_eq!(format!("{states:?}"), "[2 (fault), 9]");
    assert!(bool::from(status().charging));
}

/// The lines of documentation right above the line of `code` that holds `item`.
fn documentation<'c>(code: &'c str, item: &str) -> Vec<&'c str> {
    let (before, _) = code.split_once(item).unwrap();
    let lines = before
        .lines()
        .rev()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut lines = Vec::from_iter(
        lines
            .map_while(|line| line.strip_prefix("///"))
            .map(str::trim),
    );
    lines.reverse();
    lines
}

#[test]
fn comments_become_documentation() {
    let text = r#"/* CTF 1.8 */
        struct first { string a; };
        typealias integer { size = 8; } := u8; // Not about the trace.
        trace { byte_order = le; };
        /**
         * A mode.
         */
        typedef enum : u8 {
            // Dark.
            off,
            on = 5, /* Lit. */
            blinking // Both.
        } mode;
        // A heading.

        // A lamp,
        // in two lines.
        event { name = lamp; fields := struct { // About nothing.
            u8 plain; u8 second; ///< The second.
                                 // It goes on.
            u8 third;
            /* Above. */
            mode mode; // Beside.
            u8 sizes[2] /* ``` */;
        }; };"#;
    let code = Builder::from_text(text).build().unwrap().code().unwrap();
    let cases: [(&str, &[&str]); 11] = [
        ("pub struct First", &[]),
        ("pub struct Mode", &["A mode.", ""]),
        ("pub const OFF", &["Dark.", ""]),
        ("pub const ON", &["Lit.", ""]),
        ("pub const BLINKING", &["Both.", ""]),
        ("pub struct Lamp", &["A lamp,", "in two lines.", ""]),
        ("pub plain", &[]),
        ("pub second", &["The second.", "It goes on.", ""]),
        ("pub third", &[]),
        ("pub mode:", &["Above.", "", "Beside.", ""]),
        ("pub sizes", &[r"\`\`\`", ""]),
    ];
    for (item, wanted) in cases {
        // The last line is the generator's own.
        let lines = documentation(&code, item);
        assert_eq!(lines[..lines.len() - 1], *wanted, "{item}");
    }
}

#[test]
fn a_name_that_had_to_change_draws_a_note() {
    let text = "trace { byte_order = le; }; struct reader { string s; };
                event { name = event; fields := struct { string aB; string a_b; string type; }; };";
    let notes = [
        "note: the event `event` is `Event2` in Rust, because `Event` is taken\n",
        "note: the field `a_b` is `a_b_2` in Rust, because `a_b` is taken\n",
        "note: the type `reader` is `Reader2` in Rust, because `Reader` is taken\n",
    ];
    let folder = folder_with(&[
        ("clashes", text.as_bytes()),
        ("starter", STARTER.as_bytes()),
    ]);
    let messages = |name| tsdl!("gen", name).current_dir(&folder).outcome().err;
    assert_eq!(messages("clashes"), notes.concat());
    assert_eq!(messages("starter"), "");
}
