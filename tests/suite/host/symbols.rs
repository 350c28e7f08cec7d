//! `--debug-info`, on a program that is built and recorded here.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;
use tsdl_tests::process::Run;
use tsdl_tests::{command, folder_with, peers, repository};

use crate::fixtures::{json, recording};

/// The functions that the program enters, in their order. Its two plugins are loaded at the same address.
const ENTERED: [&str; 9] = [
    "main+0",
    "take_order+0",
    "take_order+0",
    "run_plugin+0",
    "run+0",
    "pack+0",
    "run_plugin+0",
    "run+0",
    "ship+0",
];

const ENTRIES: &str = "--events=*:func_entry";

/// The binaries, and their `trace`, with the `settings` that `tests/symbols/record` takes.
fn record(settings: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let script = repository("tests/symbols/record");
    command!(script, folder.path())
        .envs(settings.to_vec())
        .text();
    folder
}

/// One `member` of the `debug_info` of each function entry below `folder`, and the warnings.
fn entries(folder: &Path, member: &str, options: &[&str]) -> (Vec<String>, String) {
    let trace = folder.join("trace");
    let outcome = tsdl!("print", trace, "--format=json", "--debug-info", ENTRIES)
        .args(options)
        .outcome();
    assert_eq!(outcome.code, Some(0), "{}", outcome.err);
    let text = |event: &Value| {
        event["debug_info"][member]
            .as_str()
            .unwrap_or("")
            .to_owned()
    };
    (json(&outcome.out).iter().map(text).collect(), outcome.err)
}

/// `line` without the source of its `debug_info`.
fn without_source(line: &str) -> String {
    let Some((before, rest)) = line.split_once(", src = \"") else {
        return line.to_owned();
    };
    format!("{before}, src = \"\"{}", rest.split_once('"').unwrap().1)
}

/// Asserts that the text is babeltrace2's, but where that knows less or is wrong.
///
/// It has no line for an address in the middle of one, and gives the second plugin the symbols of the first.
fn assert_as_babeltrace(folder: &Path, options: &[&str]) {
    let trace = folder.join("trace");
    let ours = tsdl!("print", trace).args(options).text();
    let theirs = peers::babeltrace2(&trace).args(options).text();
    assert!(theirs.contains("take_order+0x"), "{theirs}");
    assert_eq!(ours.lines().count(), theirs.lines().count());
    for (ours, theirs) in ours.lines().zip(theirs.lines()) {
        // The state dump happens in LTTng's own library, which the peers have another build of.
        if theirs.contains("lttng_ust_statedump:") {
            continue;
        }
        let as_first_plugin = ours
            .replace("ship.so+", "pack.so+")
            .replace("ship+", "pack+");
        let forms = [ours, &as_first_plugin, &without_source(&as_first_plugin)];
        assert!(forms.contains(&theirs), "{options:?}\n{ours}\n{theirs}");
    }
}

#[test]
#[ignore = "needs LTTng and babeltrace2"]
fn symbols_are_babeltraces() {
    for settings in [
        ("CFLAGS", "-g -O2"),
        ("CFLAGS", "-g -gdwarf-4 -gz -O0"),
        ("CFLAGS", "-O2"),
        ("PROGRAM_FLAGS", "-fno-pie -no-pie"),
    ] {
        let folder = record(&[settings]);
        assert_eq!(
            entries(folder.path(), "func", &[]),
            (ENTERED.map(String::from).to_vec(), String::new())
        );
        assert_as_babeltrace(folder.path(), &["--debug-info"]);
        assert_as_babeltrace(folder.path(), &["--debug-info-full-path"]);
    }
}

#[test]
#[ignore = "needs LTTng"]
fn symbols_hold_under_any_selection_and_with_no_ip() {
    let folder = record(&[("CONTEXTS", "vpid")]);
    assert_eq!(entries(folder.path(), "func", &[]).0, ENTERED);
    assert_eq!(entries(folder.path(), "src", &[]).0[1], "shop.c:7");

    let events = json(
        &tsdl!(
            "print",
            folder.path().join("trace"),
            "--format=json",
            ENTRIES
        )
        .text(),
    );
    let last = events[8]["time_ns"].as_u64().unwrap();
    let begin = format!(
        "--begin={}.{:09}",
        last / 1_000_000_000,
        last % 1_000_000_000
    );
    assert_eq!(entries(folder.path(), "func", &[&begin]).0, ["ship+0"]);
    let filter = format!("--filter=addr == {}", events[1]["payload"]["addr"]);
    assert_eq!(
        entries(folder.path(), "func", &[&filter]).0,
        ["take_order+0"; 2]
    );
}

#[test]
#[ignore = "needs LTTng 2.16"]
fn symbols_are_found_in_ctf_2() {
    let folder = tempfile::tempdir().unwrap();
    peers::program(repository("tests/symbols/record"))
        .arg(folder.path())
        .text();
    assert_eq!(
        entries(folder.path(), "func", &[]),
        (ENTERED.map(String::from).to_vec(), String::new())
    );
}

#[test]
#[ignore = "needs LTTng"]
fn a_rebuilt_or_missing_binary_gives_no_names() {
    let folder = record(&[]);
    fs::rename(folder.path().join("ship.so"), folder.path().join("pack.so")).unwrap();
    let (functions, warnings) = entries(folder.path(), "func", &[]);
    assert_eq!(
        functions[3..],
        ["run_plugin+0", "", "", "run_plugin+0", "", ""]
    );
    assert!(
        warnings.contains("pack.so: no symbols: it is another build"),
        "{warnings}"
    );
    assert_eq!(
        warnings.matches("ship.so: no symbols").count(),
        1,
        "{warnings}"
    );
}

#[test]
#[ignore = "needs LTTng"]
fn separate_debug_information_is_found_and_checked() {
    let folder = record(&[]);
    let path = |name: &str| folder.path().join(name);
    let first = |member, options: &[&str]| entries(folder.path(), member, options).0.swap_remove(0);
    let objcopy = |options: &[&str]| {
        command!("objcopy")
            .current_dir(&folder)
            .args(options)
            .text()
    };
    objcopy(&["--only-keep-debug", "shop", "shop.debug"]);
    objcopy(&["--strip-all", "--add-gnu-debuglink=shop.debug", "shop"]);
    assert_eq!(first("src", &[]), "shop.c:19");

    // A file with another checksum is not the one that the link means.
    let debug = fs::read(path("shop.debug")).unwrap();
    fs::write(path("shop.debug"), [&debug[..], b"x"].concat()).unwrap();
    assert_eq!([first("func", &[]), first("src", &[])], ["", ""]);
    assert!(first("bin", &[]).starts_with("shop+0x"));

    let notes = command!("readelf", "--notes", path("shop")).text();
    let id = notes
        .split("Build ID: ")
        .nth(1)
        .unwrap()
        .lines()
        .next()
        .unwrap();
    let store = folder_with(&[(
        &format!(".build-id/{}/{}.debug", &id[..2], &id[2..]),
        &debug,
    )]);
    let from_store = format!("--debug-info-dir={}", store.path().display());
    assert_eq!(first("src", &[&from_store]), "shop.c:19");

    // The debug information is enough without the binary.
    let moved = format!(
        "{}/shop",
        folder.path().strip_prefix("/").unwrap().display()
    );
    let root = folder_with(&[(&moved, &fs::read(path("shop")).unwrap())]);
    fs::remove_file(path("shop")).unwrap();
    assert_eq!(first("func", &[&from_store]), "main+0");
    assert_eq!(first("bin", &[]), "");
    let prefix = format!("--debug-info-target-prefix={}", root.path().display());
    assert!(first("bin", &[&prefix]).starts_with("shop+0x"));
}

#[test]
#[ignore = "needs LTTng"]
fn functions_name_their_spans_and_rows() {
    let folder = record(&[]);
    let trace = folder.path().join("trace");
    let functions = ENTERED.map(|entry| entry.trim_end_matches("+0"));
    let spans = super::spans::json(&trace, &["--debug-info", "--events=*:func_*"]);
    assert_eq!(
        Vec::from_iter(spans.iter().map(|span| &span["name"])),
        functions
    );

    let tables = folder.path().join("tables");
    tsdl!("convert", trace, "--debug-info", "--to=csv", "-o", tables).text();
    let table = fs::read_to_string(tables.join("spans.csv")).unwrap();
    assert_eq!(table.matches("take_order,").count(), 2, "{table}");
}

#[test]
fn an_output_with_no_place_for_symbols_refuses_them() {
    let folder = tempfile::tempdir().unwrap();
    for call in [
        "stats --debug-info",
        "stats --debug-info-dir=.",
        "spans --wakeups --debug-info",
        "print --format=details --debug-info-full-path",
        "convert --to=ctf -o out --debug-info",
        "convert --to=ctf2 -o out --debug-info-target-prefix=.",
        "convert --to=cpel -o out --debug-info",
    ] {
        let outcome = tsdl!()
            .args(call.split(' '))
            .arg(recording())
            .current_dir(&folder)
            .outcome();
        assert!(
            outcome.code == Some(2) && outcome.err.contains("shows no symbols"),
            "{call}: {outcome:?}"
        );
    }
}

#[test]
fn a_trace_with_no_addresses_says_what_to_record() {
    let outcome = tsdl!("print", recording(), "--debug-info").outcome();
    assert_eq!(outcome.out, tsdl!("print", recording()).text());
    assert!(
        outcome.err.contains("--type=ip --type=vpid"),
        "{}",
        outcome.err
    );
}

#[test]
fn a_binary_whose_build_id_is_lost_is_not_opened() {
    let metadata = r#"typealias integer { size = 8; } := u8; trace { byte_order = le; };
        env { domain = "ust"; };
        stream { event.header := struct { u8 id; }; event.context := struct { u8 ip; u8 vpid; }; };
        event { name = "lttng_ust_lib:load"; id = 0; fields := struct { u8 baddr; u8 memsz; string path; u8 has_build_id; }; };
        event { name = "lttng_ust_lib:build_id"; id = 1; fields := struct { u8 baddr; u8 build_id[1]; }; };
        event { name = tick; id = 2; };"#;
    let stream = b"\0\0\x01\x10\x08/gone/lib.so\0\x01\x02\x10\x01\x02\x18\x01\x02\x10\x02";
    let trace = folder_with(&[("metadata", metadata.as_bytes()), ("stream", stream)]);
    let outcome = tsdl!(
        "print",
        trace.path(),
        "--debug-info",
        "--events=tick",
        "-n",
        "none"
    )
    .outcome();
    let wanted = r#"tick: { 16, 1, { "lib.so+0", "", "" } }
tick: { 24, 1, { "", "", "" } }
tick: { 16, 2, { "", "", "" } }
"#;
    assert_eq!((outcome.out.as_str(), outcome.err.as_str()), (wanted, ""));
}
