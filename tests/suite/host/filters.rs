//! The options that select events.

mod language;
mod schema;
mod times;

use std::path::Path;

use tempfile::TempDir;
use tsdl_tests::folder_with;
use tsdl_tests::process::Run;
use tsdl_trace::{Error, Trace};

use crate::fixtures::{json, recording};

const METADATA: &str = r#"
typealias integer { size = 8; } := u8;
trace { byte_order = le; };
stream {
    event.header := struct { u8 id; };
    event.context := struct {
        u8 number;
        enum : u8 { none, number, text } __app_db_user_tag;
        variant <__app_db_user_tag> { struct {} none; u8 number; string text; } __app_db_user;
    };
};
event { name = numbers; id = 0; context := struct { u8 own; }; fields := struct {
    integer { size = 8; signed = true; } small;
    integer { size = 64; } large;
    integer { size = 3; align = 1; } low;
    integer { size = 5; align = 1; signed = true; } high;
    integer { size = 16; byte_order = be; } port;
    floating_point { exp_dig = 8; mant_dig = 24; align = 8; } ratio;
    enum : u8 { idle, busy = 1 ... 5, late = 5 } state;
}; };
event { name = texts; id = 1; fields := struct {
    integer { size = 8; encoding = UTF8; } comm[4];
    string path;
    string other;
    u8 small;
    u8 len;
    struct { u8 id; u8 pair[2]; } users[len];
}; };
"#;

/// Two events of each class, numbered from 0 by their context.
fn mixed_trace() -> TempDir {
    let stream: [&[u8]; _] = [
        b"\0\x00\0\x07",
        b"\xff",
        &u64::MAX.to_le_bytes(),
        b"\xfd\x00\x50",
        &0.5f32.to_le_bytes(),
        b"\0",
        b"\0\x01\x01\x09\x08",
        b"\x05",
        &(1u64 << 40).to_le_bytes(),
        b"\x0a\x01\xbb",
        &f32::NAN.to_le_bytes(),
        b"\x05",
        b"\x01\x02\x02ann\0",
        b"ab\0x/a*b.log\0/a*b.log\0\x05\x02\x01\x02\x03\x04\x05\x06",
        b"\x01\x03\0",
        b"abcd/axb.txt\0\xff\"\\\0\x00\x00",
    ];
    folder_with(&[
        ("metadata", METADATA.as_bytes()),
        ("stream", &stream.concat()),
    ])
}

/// The numbers of the events that any of `filters` selects.
fn selected(trace: &Path, filters: &[&str]) -> Result<Vec<u64>, Error> {
    let options = filters
        .iter()
        .fold(Trace::options(), |options, filter| options.filter(*filter));
    let events = options.open(trace)?.events().map(Result::unwrap);
    let numbers = events.map(|event| {
        event
            .common_context()
            .get("number")
            .unwrap()
            .as_u64()
            .unwrap()
    });
    Ok(numbers.collect())
}

#[test]
fn every_command_takes_a_filter() {
    let filter = r#"--filter=status == 500 && $ctx.cpu_id == 1 && $ctx.procname == "a*""#;
    let mut wanted = json(&tsdl!("print", "--format=json", recording()).text());
    wanted.retain(|event| {
        event["payload"]["status"] == 500 && event["packet_context"]["cpu_id"] == 1
    });
    assert!(!wanted.is_empty());
    assert_eq!(
        json(&tsdl!("print", "--format=json", recording(), filter).text()),
        wanted
    );
    assert!(
        tsdl!("stats", recording(), filter)
            .text()
            .starts_with(&format!("Events  {} in", wanted.len()))
    );

    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy");
    tsdl!("convert", recording(), filter, "--to=ctf", "-o", copy).text();
    assert_eq!(tsdl!("print", copy).text().lines().count(), wanted.len());
}

#[test]
fn a_selection_that_names_nothing_is_a_wrong_call() {
    for (options, words) in [
        (&["--filter=stats == 500"][..], "did you mean `status`?"),
        (
            &["--filter=status == 500", "--events=app:tick"],
            "`app:request` has it, and is not selected",
        ),
        (&["--exclude=app:tock"], "did you mean `app:tick`?"),
        (&["--exclude=app:*"], "every event is excluded"),
    ] {
        let outcome = tsdl!("print", recording()).args(options).outcome();
        assert_eq!((outcome.code, outcome.out.as_str()), (Some(2), ""));
        assert!(outcome.err.contains(words), "{}", outcome.err);
    }
}

#[test]
fn an_exclusion_wins() {
    let printed = tsdl!(
        "print",
        recording(),
        "--events=app:*t*",
        "--exclude=*:tick",
        "--exclude=*:b*"
    )
    .text();
    assert_eq!(printed.lines().count(), 107);
    assert!(printed.lines().all(|line| line.contains(" app:request: ")));
}

#[test]
fn a_thread_is_selected_beside_a_filter() {
    let by_context = tsdl!(
        "print",
        recording(),
        "--filter=$ctx.vtid == 28362 && status == 500"
    )
    .text();
    assert!(!by_context.is_empty());
    for tid in ["--tid=28362", "--tid=1,0x6eca"] {
        assert_eq!(
            tsdl!("print", recording(), tid, "--filter=status == 500").text(),
            by_context
        );
    }
}
