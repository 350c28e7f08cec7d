//! The `tsdl` program's commands and exit statuses.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::Stdio;

use tsdl_tests::process::{Run, assert_lines};
use tsdl_tests::{corpus, folder_with, peers};

use crate::fixtures::{
    SAMPLE_PACKET, bare_trace, escapes, recording, samples, saved_forms, starter_trace,
};

#[test]
fn text_has_each_form_of_time() {
    let trace = starter_trace(&[&samples([1_500_000, 61_000_000])]);
    for (option, line) in [
        (
            "--clock-gmt",
            "[00:01:01.000000000] (+59.500000000) sample: { sensor = 1, value = 61000000 }",
        ),
        ("--clock-seconds", "[61.000000000] (+59.500000000) sample"),
        (
            "--clock-cycles",
            "[00000000000061000000] (+000059500000) sample",
        ),
        ("--clock-date", "[1970-01-01 00:01:01.000000000] (+"),
        ("--no-delta", "[00:01:01.000000000] sample"),
        (
            "--begin=00:01",
            "[00:01:01.000000000] (+?.?????????) sample",
        ),
    ] {
        let printed = tsdl!("print", trace.path(), option).text();
        assert!(
            printed.lines().last().unwrap().starts_with(line),
            "{option}: {printed}"
        );
    }
}

#[test]
fn a_range_with_no_event_says_when_the_trace_starts() {
    let trace = starter_trace(&[&samples([5_000_000])]);
    assert!(
        tsdl!("print", trace.path(), "--end=2")
            .outcome()
            .err
            .contains("starts at 5.000000000 s")
    );
    assert_eq!(tsdl!("print", trace.path(), "--end=6").outcome().err, "");
}

#[test]
fn json_has_exact_values() {
    let fields = "integer { size = 64; } big; floating_point { exp_dig = 8; mant_dig = 24; } nan;
                  string invalid; integer { size = 8; encoding = UTF8; } blob[3];";
    let trace = bare_trace(
        "all",
        fields,
        b"\xff\xff\xff\xff\xff\xff\xff\xff\0\0\xc0\x7fa\xff\0a\0b",
    );
    let printed = tsdl!("print", "--format=json", "--raw-text", trace.path()).text();
    assert!(
        printed.ends_with(
            "{\"big\":18446744073709551615,\"nan\":\"NaN\",\"invalid\":{\"bytes\":[97,255]},\"blob\":\"a\\u0000b\"}}\n"
        ),
        "{printed}"
    );
}

#[test]
fn each_event_shows_its_own_context_whether_it_repeats_or_not() {
    let metadata = "trace { byte_order = le; };
        stream { event.context := struct { integer { size = 8; } tid; }; };
        event { name = e; };";
    let tids = [7, 7, 9, 7, 7];
    let folder = folder_with(&[("metadata", metadata.as_bytes()), ("stream", &tids)]);
    let text = tsdl!("print", folder.path()).text();
    let json = tsdl!("print", "--format=json", folder.path()).text();
    assert_eq!(
        text,
        tids.map(|tid| format!("e: {{ tid = {tid} }}\n")).concat()
    );
    assert_eq!(json.lines().count(), tids.len());
    for (line, tid) in json.lines().zip(tids) {
        assert!(
            line.contains(&format!(r#""common_context":{{"tid":{tid}}}"#)),
            "{line}"
        );
    }
}

#[test]
fn names_and_text_cannot_drive_a_terminal() {
    let trace = escapes();
    for arguments in [
        &["print"][..],
        &["print", "--format=json"],
        &["stats"],
        &["gen"],
    ] {
        let printed = tsdl!().args(arguments).arg(trace.path()).text();
        assert!(
            !printed.contains(['\x1b', '\x07']),
            "{arguments:?}: {printed:?}"
        );
    }
    let broken = folder_with(&[("metadata", b"trace { \x1b[2J };")]);
    assert!(
        !tsdl!("check", broken.path())
            .refusal(&[])
            .err
            .contains('\x1b')
    );
}

#[test]
fn metadata_may_be_saved_in_any_way() {
    let text = include_str!("../../generated/samples.tsdl");
    let stream = samples([1, 2]);
    let wanted = tsdl!("print", starter_trace(&[&stream]).path()).text();
    for metadata in saved_forms(text) {
        assert_eq!(
            tsdl!(
                "print",
                folder_with(&[("metadata", &metadata), ("stream", &stream)]).path()
            )
            .text(),
            wanted
        );
    }
}

#[test]
fn a_trace_with_invalid_metadata_hides_no_other() {
    let metadata = crate::fixtures::starter::METADATA.as_bytes();
    let files = [
        ("a/metadata", &b"trace {"[..]),
        ("b/metadata", metadata),
        ("b/s", &samples([1, 2])),
        ("c/metadata", b""),
    ];
    let folder = folder_with(&files);
    for (command, wanted) in [
        ("print", "value = 2"),
        ("stats", "2 in 1 stream"),
        ("check", "2 events: 2 errors"),
    ] {
        let printed = tsdl!(command, folder.path())
            .refusal(&["a/metadata", "c/metadata"])
            .out;
        assert!(printed.contains(wanted), "{printed}");
    }
}

#[test]
fn a_stream_may_come_from_standard_input() {
    let stream = fs::File::open(recording().join("channel_1")).unwrap();
    let printed = tsdl!("print", "--metadata", recording().join("metadata"), "-")
        .stdin(stream)
        .text();
    assert_eq!(
        printed,
        tsdl!("print", recording().join("channel_1")).text()
    );
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    let trace = starter_trace(&[&samples(0..100_000)]);
    let mut child = tsdl!("print", trace.path())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 10])
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
fn a_wrong_call_exits_with_2() {
    for arguments in [
        &["print"][..],
        &["print", "--begin=noon", "."],
        &["print", "--begin=2", "--end=1", "../examples/recording"],
        &["print", "--events=app:reqest", "../examples/recording"],
        &["stats", "--clock=wall", "../examples/recording"],
        &["convert", ".", "--to=xml", "-o", "x"],
    ] {
        assert_eq!(
            tsdl!().args(arguments).outcome().code,
            Some(2),
            "{arguments:?}"
        );
    }
}

#[test]
fn init_and_gen_leave_other_files_alone() {
    let folder = folder_with(&[("mine.rs", b"fn main() {}")]);
    tsdl!("init").current_dir(&folder).text();
    tsdl!("init").current_dir(&folder).refusal(&["metadata"]);
    tsdl!("gen", "metadata", "-o", "mine.rs")
        .current_dir(&folder)
        .refusal(&["--force"]);
    for _ in 0..2 {
        tsdl!("gen", "metadata", "-o", "trace.rs")
            .current_dir(&folder)
            .text();
    }
    assert!(
        fs::read_to_string(folder.path().join("trace.rs"))
            .unwrap()
            .contains("pub struct Sample")
    );
}

#[test]
fn what_is_not_supported_is_named() {
    for (start, word) in [
        (&b"\x1f\x8b\x08"[..], "cannot be decompressed"),
        (b"\x17\x08\x44tracing6", "trace-cmd report"),
    ] {
        tsdl!("print", folder_with(&[("file", start)]).path().join("file")).refusal(&[word]);
    }
    for (offset, word) in [(32, "compress"), (33, "encrypt")] {
        let mut metadata = fs::read(recording().join("metadata")).unwrap();
        metadata[offset] = 1;
        tsdl!("check", folder_with(&[("metadata", &metadata)]).path()).refusal(&[word]);
    }
}

#[test]
fn shells_get_completions() {
    assert!(tsdl!("completions", "bash").text().contains("--resync"));
}

#[test]
fn the_hint_for_an_empty_range_gives_the_first_event_and_not_its_packet() {
    let first = tsdl!("print", "--clock-seconds", recording()).text();
    let (first, _) = first[1..].split_once(']').unwrap();
    for command in ["print", "stats"] {
        let hint = tsdl!(command, recording(), "--end=1").outcome().err;
        assert!(hint.contains(&format!("starts at {first} s")), "{hint}");
    }
}

#[test]
fn another_uuid_is_shown_and_can_be_ignored() {
    let metadata = fs::read(recording().join("metadata")).unwrap();
    let mut stream = fs::read(recording().join("channel_0")).unwrap();
    let own = tsdl_trace::model::Uuid(stream[4..20].try_into().unwrap()).to_string();
    for packet in stream.chunks_mut(4096) {
        packet[4..20].fill(0x22);
    }
    let folder = folder_with(&[("metadata", &metadata), ("stream", &stream)]);
    tsdl!("print", folder.path()).refusal(&[
        &own,
        "22222222-2222-2222-2222-222222222222",
        "--ignore-uuid",
    ]);
    assert_eq!(
        tsdl!("print", "--ignore-uuid", folder.path())
            .text()
            .lines()
            .count(),
        150
    );
}

#[test]
fn metadata_in_several_files_is_joined() {
    let text = include_str!("../../generated/samples.tsdl");
    let (main, extra) = text.split_at(text.rfind("event {").unwrap());
    let files = [
        ("main", main.as_bytes()),
        ("extra", extra.as_bytes()),
        ("whole", text.as_bytes()),
        ("s", &samples([1, 2])),
    ];
    let folder = folder_with(&files);
    assert_eq!(
        tsdl!("check", "main", "extra").current_dir(&folder).text(),
        "ok: 2 event classes\n"
    );
    assert_eq!(
        tsdl!("check", "whole", "main", "extra")
            .current_dir(&folder)
            .text(),
        "ok: 2 event classes, 2 event classes\n"
    );
    let printed = tsdl!("print", "--metadata=main", "--metadata=extra", "s")
        .current_dir(&folder)
        .text();
    assert_eq!(printed.lines().count(), 2);
    tsdl!("print", "--metadata=whole", "extra")
        .current_dir(&folder)
        .refusal(&["extra", "text"]);
}

#[test]
fn a_field_that_is_named_like_padding_is_data() {
    let fields = "u8 bit_field_padding_count; u8 bit_field_padding_1; u8 low : 3; u8 : 5; u8 x;";
    let trace = bare_trace("e", fields, &[4, 5, 0xfe, 7]);
    let wanted = "e: { bit_field_padding_count = 4, bit_field_padding_1 = 5, low = 6, x = 7 }\n";
    assert_eq!(tsdl!("print", trace.path()).text(), wanted);
    let copy = tempfile::tempdir().unwrap();
    tsdl!("convert", trace.path(), "--to=ctf", "-o", copy.path()).text();
    assert_eq!(tsdl!("print", copy.path()).text(), wanted);
}

#[test]
fn a_ring_that_only_its_times_show_is_reordered_with_a_warning() {
    let metadata = "typealias integer { size = 8; } := u8; trace { byte_order = le; };
        stream { packet.context := struct { u8 packet_size; integer { size = 64; } timestamp_begin; }; };
        event { name = e; fields := struct { u8 n; }; };";
    let packet = |n: u8| [80, n, 0, 0, 0, 0, 0, 0, 0, n];
    let folder = folder_with(&[
        ("metadata", metadata.as_bytes()),
        ("s", &[3, 1, 2].map(packet).concat()),
    ]);
    let outcome = tsdl!("print", folder.path()).outcome();
    assert!(
        outcome.out.ends_with("n = 3 }\n") && outcome.err.contains("reordered"),
        "{outcome:?}"
    );

    let mut numbered = samples(1..=12);
    numbered.rotate_left(SAMPLE_PACKET);
    assert_eq!(
        tsdl!("check", starter_trace(&[&numbered]).path()).text(),
        "ok: 12 events\n"
    );
}

#[test]
fn stats_do_not_say_that_nothing_is_lost_if_packets_came_before() {
    let stats = tsdl!(
        "stats",
        starter_trace(&[&samples(1..=12)[2 * SAMPLE_PACKET..]]).path()
    )
    .text();
    assert!(stats.contains("Lost    2 packets from before"), "{stats}");
}

#[test]
fn fields_and_names_change_the_text() {
    let first_line = |options: &[&str]| {
        let printed = tsdl!("print", recording(), "--events=*:tick")
            .args(options)
            .text();
        printed.lines().next().unwrap().to_owned()
    };
    assert_eq!(
        first_line(&["-f", "trace:domain,loglevel", "-n", "none", "--no-delta"]),
        r#"[14:47:30.864208342] ust:TRACE_DEBUG_LINE (13) app:tick: { 0 }, { 28361, "app" }, { 0, 8 }"#
    );
    assert_eq!(
        first_line(&["--names=header,scope,args"]),
        "timestamp = 14:47:30.864208342, delta = +?.?????????, trace:hostname = demo, name = app:tick, \
         stream.packet.context = { 0 }, stream.event.context = { 28361, \"app\" }, event.fields = { id = 0, load = 8 }"
    );
}

#[test]
fn the_short_option_for_fields_points_to_follow() {
    let outcome = tsdl!("print", "-f", recording()).outcome();
    assert_eq!(outcome.code, Some(2));
    assert!(outcome.err.contains("give `--follow`"), "{}", outcome.err);
}

#[test]
fn text_goes_to_a_file_but_never_over_an_input() {
    let stream = samples([1, 2]);
    let trace = starter_trace(&[&stream]);
    let folder = folder_with(&[("out.txt", &[b'x'; 1000])]);
    let out = folder.path().join("out.txt");
    assert_eq!(tsdl!("print", trace.path(), "-w", out).text(), "");
    assert_eq!(
        fs::read_to_string(&out).unwrap(),
        tsdl!("print", trace.path()).text()
    );

    let link = folder.path().join("link");
    fs::hard_link(trace.path().join("stream_0"), &link).unwrap();
    for input in [link, trace.path().join("metadata")] {
        tsdl!("print", trace.path(), "-w", input).refusal(&["is an input"]);
    }
    assert_eq!(fs::read(trace.path().join("stream_0")).unwrap(), stream);
}

#[test]
fn the_dummy_output_reports_only_damage() {
    let stream = samples(1..=8);
    assert_eq!(
        tsdl!("print", starter_trace(&[&stream]).path(), "-o", "dummy").text(),
        ""
    );
    let cut = starter_trace(&[&stream[..SAMPLE_PACKET + 30]]);
    assert_eq!(
        tsdl!("print", cut.path(), "-o", "dummy")
            .refusal(&["stream_0"])
            .out,
        ""
    );
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn babeltraces_options_give_its_text() {
    let scratch = tempfile::tempdir().unwrap();
    let cases = [
        "-f all",
        "-f trace",
        "-f trace:hostname,trace:domain",
        "--fields=trace:procname,trace:vpid",
        "-f loglevel -f emf",
        "-f callsite",
        "-n all",
        "-n none",
        "-n scope",
        "-n header --no-delta",
        "-n ctx",
        "--names=payload,context",
        "-n none -n arg",
        "-f all -n all --clock-cycles",
        "-n header --clock-seconds",
        "-i ctf -o text",
        "--output-format=dummy",
        "-o ctf-metadata",
    ];
    let compare = |trace: &Path, case: &str| {
        let ours = tsdl!("print", trace).args(case.split(' ')).text();
        let theirs = peers::babeltrace2(trace).args(case.split(' ')).text();
        assert_lines(&format!("{} {case}", trace.display()), &ours, &theirs);
        ours
    };
    let without_clock = folder_with(&[
        (
            "metadata",
            br#"/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; }; typealias integer { size = 8; } := u8;
            env { hostname = "host"; procname = "app"; vpid = 7; };
            event { name = a; loglevel = 3; model.emf.uri = "uri"; context := struct { u8 c; }; fields := struct {
                enum : u8 { p, q } t; variant <t> { struct { u8 x[2]; } p; u8 q; } v; u8 none[0]; struct {} empty;
            }; };"#,
        ),
        ("stream", &[1, 0, 2, 3]),
    ]);
    for case in &cases {
        compare(without_clock.path(), case);
    }
    for trace in [recording(), corpus("traces/trace-with-index")] {
        compare(&trace, "--stream-intersection");
    }
    for trace in [
        recording(),
        corpus("traces/wk-heartbeat-u"),
        corpus("traces/trace-with-index"),
    ] {
        for case in &cases {
            compare(&trace, case);
        }
    }
    for case in ["-f all", "--stream-intersection"] {
        compare(&corpus("traces/multi-domains"), case);
    }
    for case in [
        "-b 14:47:30.864220000 -e 14:47:30.864230000",
        "--timerange=14:47:30.864220000,14:47:30.864230000 --clock-gmt",
        "--timerange [1798901250.864220000,1798901250.864230000]",
    ] {
        assert!(!compare(&recording(), case).is_empty());
    }
    let [ours, theirs] = ["ours", "theirs"].map(|name| scratch.path().join(name));
    tsdl!("print", recording(), "-w", ours).text();
    peers::babeltrace2(recording())
        .arg("-w")
        .arg(&theirs)
        .text();
    assert_eq!(fs::read(ours).unwrap(), fs::read(theirs).unwrap());
}
