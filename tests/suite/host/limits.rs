//! Input past a limit is refused, and large input below one works.

use std::fmt::Write as _;
use std::fs;
use std::io::{Seek, SeekFrom, Write as _};

use tsdl_tests::process::Run;
use tsdl_tests::{command, folder_with};

use crate::fixtures::{bare_trace, samples, starter_trace};

/// `tsdl`, with 1 GiB of memory and 1,024 descriptors.
macro_rules! capped {
    ($($argument:expr),*) => {
        command!("sh", "-c", r#"ulimit -d 1048576; ulimit -n 1024; exec "$0" "$@""#, env!("CARGO_BIN_EXE_tsdl-under-test"), $($argument),*)
    };
}

#[test]
fn nesting_and_expansion_are_refused() {
    let nested = format!(
        "{}u8 x;{}",
        "struct { ".repeat(100_000),
        " } x;".repeat(100_000)
    );
    let doubling = |level| {
        format!(
            "typedef struct {{ t{level} a; t{level} b; }} t{};",
            level + 1
        )
    };
    let doubled = format!(
        "typedef u8 t0; {} t50 x;",
        String::from_iter((0..50).map(doubling))
    );
    for fields in [nested, doubled, format!("u8 x{};", "[1]".repeat(100_000))] {
        let trace = bare_trace("deep", &fields, b"");
        let outcome = capped!("check", trace.path()).refusal(&["more than"]);
        assert!(outcome.err.len() < 20_000);
    }
}

#[test]
fn traces_with_equal_classes_keep_their_own_names_and_clocks() {
    let folder = tempfile::tempdir().unwrap();
    for (second, host, label) in [(1, "a", "on"), (2, "b", "on"), (3, "c", "off")] {
        let metadata = format!(
            "/* CTF 1.8 */ trace {{ byte_order = le; }}; env {{ hostname = {host:?}; }};
            clock {{ name = c; absolute = true; offset_s = {second}; }};
            stream {{ event.header := struct {{ integer {{ size = 8; map = clock.c.value; }} timestamp; }}; }};
            event {{ name = e; fields := struct {{ enum : integer {{ size = 8; }} {{ {label} = 1 }} x; }}; }};"
        );
        let trace = folder.path().join(host);
        fs::create_dir(&trace).unwrap();
        fs::write(trace.join("metadata"), metadata).unwrap();
        fs::write(trace.join("stream"), [5, 1]).unwrap();
    }
    assert_eq!(
        capped!("print", "--clock-seconds", "--no-delta", folder.path()).text(),
        "[1.000000005] a e: { x = ( \"on\" : container = 1 ) }\n\
         [2.000000005] b e: { x = ( \"on\" : container = 1 ) }\n\
         [3.000000005] c e: { x = ( \"off\" : container = 1 ) }\n"
    );
}

#[test]
fn the_text_of_large_events_is_whole_and_in_order() {
    let lens = [3, 400_000, 1, 300_000, 2];
    let mut stream = Vec::new();
    let mut expected = String::new();
    for len in lens {
        let elements = (0..len).map(|index: u32| (index % 251) as u8);
        stream.extend(len.to_le_bytes().into_iter().chain(elements.clone()));
        let texts = elements
            .enumerate()
            .map(|(index, value)| format!("[{index}] = {value}"));
        let texts = Vec::from_iter(texts).join(", ");
        writeln!(expected, "big: {{ len = {len}, bytes = [ {texts} ] }}").unwrap();
    }
    let trace = bare_trace("big", "integer { size = 32; } len; u8 bytes[len];", &stream);
    assert!(capped!("print", trace.path()).text() == expected);
}

#[test]
#[ignore = "is slow without optimisation"]
fn millions_of_declarations_are_refused() {
    for declaration in ["u8 x;", "u8 : 1;", "integer { size = 8; } x;"] {
        capped!(
            "check",
            bare_trace("wide", &declaration.repeat(4_200_000), b"").path()
        )
        .refusal(&["more than"]);
    }
    let events = "event { name = a; };".repeat(2_000_000);
    capped!(
        "check",
        folder_with(&[("metadata", events.as_bytes())]).path()
    )
    .refusal(&["more than 500000 blocks"]);
}

#[test]
fn lengths_are_held_against_the_bytes_that_remain() {
    for element in ["u8", "string", "struct {}", "struct { u8 none[0]; }"] {
        let trace = bare_trace(
            "long",
            &format!("integer {{ size = 64; }} len; {element} list[len];"),
            &[0x7f; 20],
        );
        capped!("print", trace.path()).refusal(&["at byte 0"]);
    }
}

#[test]
fn millions_of_lengths_far_from_their_sequences_are_refused() {
    let fields = "struct { u8 len; struct { u8 list[len]; } inner; } rows[4194305];";
    capped!(
        "stats",
        bare_trace("rows", fields, &vec![1; 2 * 4_194_305]).path()
    )
    .refusal(&["at byte 0", "large"]);
}

#[test]
fn a_hundred_thousand_classes_work() {
    let mut metadata = "typealias integer { size = 32; } := u32; trace { byte_order = le; };
                        stream { event.header := struct { u32 id; }; };"
        .to_owned();
    for id in 0..100_000 {
        writeln!(
            metadata,
            "event {{ name = e{id}; id = {id}; fields := struct {{ u32 f{id}; }}; }};"
        )
        .unwrap();
    }
    let folder = folder_with(&[
        ("metadata", metadata.as_bytes()),
        ("stream", &[99_999u32, 5].map(u32::to_le_bytes).concat()),
    ]);
    assert_eq!(
        capped!("print", folder.path()).text(),
        "e99999: { f99999 = 5 }\n"
    );
}

#[test]
fn ten_thousand_streams_work() {
    let streams = Vec::from_iter((0..10_000).map(|index| samples([index, index + 5000])));
    let folder = starter_trace(&Vec::from_iter(streams.iter().map(Vec::as_slice)));
    assert_eq!(
        capped!("print", folder.path()).text().lines().count(),
        20_000
    );
    assert!(
        capped!("stats", folder.path())
            .text()
            .contains("20,000 in 10,000 streams")
    );
}

#[test]
fn a_packet_of_a_gigabyte_works() {
    let metadata = b"typealias integer { size = 64; } := u64; trace { byte_order = le; };
        stream { packet.context := struct { u64 packet_size; }; };
        event { name = block; fields := struct { u64 words[12500]; }; };";
    let size = 8 + 1_000_000_000u64;
    let folder = folder_with(&[("metadata", metadata)]);
    fs::write(folder.path().join("stream"), (8 * size).to_le_bytes()).unwrap();
    let mut file = fs::File::options()
        .write(true)
        .open(folder.path().join("stream"))
        .unwrap();
    file.seek(SeekFrom::Start(size - 1)).unwrap();
    file.write_all(&[1]).unwrap();
    assert!(
        capped!("stats", folder.path())
            .text()
            .contains("10,000 in 1 stream")
    );
}
