//! Small traces that several tests use.

use std::cell::Cell;
use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;
use tsdl_tests::{folder_with, repository};

/// A small relative of what `tsdl init` writes, with two events and no UUID. Its clock counts microseconds.
pub mod starter {
    tsdl_macros::tsdl!("generated/samples.tsdl");
}

/// The metadata of the [`recording`].
pub mod app {
    tsdl_macros::tsdl!("../examples/recording");
}

/// 300 events of `tests/lttng/app.c`, in two streams, as LTTng recorded them.
pub fn recording() -> PathBuf {
    repository("examples/recording")
}

/// A stream of the starter metadata, with a sample at each of `times` whose value is that time, four to a packet.
pub fn samples(times: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let now = Cell::new(0);
    let mut bytes = Vec::new();
    let mut writer = starter::Writer::new([0; SAMPLE_PACKET], || now.get(), &mut bytes, ());
    for (index, time) in times.into_iter().enumerate() {
        now.set(time);
        writer
            .write(&starter::Sample {
                sensor: 1,
                value: time as i32,
            })
            .unwrap();
        if index % 4 == 3 {
            writer.flush().unwrap();
        }
    }
    writer.finish().unwrap();
    bytes
}

/// The bytes of the starter's packet header and context.
pub const PREAMBLE: usize = 36;

/// The bytes of a sample with a compact header.
pub const SAMPLE: usize = 9;

/// The offset of `events_discarded` in a packet of the starter.
pub const DISCARDED_OFFSET: usize = 32;

/// The bytes of a full packet of [`samples`].
pub const SAMPLE_PACKET: usize = PREAMBLE + 4 * SAMPLE;

/// A trace of the starter metadata.
pub fn starter_trace(streams: &[&[u8]]) -> TempDir {
    let folder = folder_with(&[("metadata", starter::METADATA.as_bytes())]);
    for (index, stream) in streams.iter().enumerate() {
        std::fs::write(folder.path().join(format!("stream_{index}")), stream).unwrap();
    }
    folder
}

/// A trace with no packets, header or clock, and one event class with these fields.
pub fn bare_trace(name: &str, fields: &str, stream: &[u8]) -> TempDir {
    let metadata = format!(
        "typealias integer {{ size = 8; }} := u8; trace {{ byte_order = le; }};
         event {{ name = \"{name}\"; fields := struct {{ {fields} }}; }};"
    );
    folder_with(&[("metadata", metadata.as_bytes()), ("stream", stream)])
}

/// A trace whose names and text would drive a terminal.
pub fn escapes() -> TempDir {
    bare_trace(
        r"a\033[2J",
        r#"string s; enum : u8 { "\033[H" } e;"#,
        "\x1b]0;x\x07\0\0".as_bytes(),
    )
}

/// The `value` of each sample among `events`.
pub fn values(
    events: impl Iterator<Item = Result<tsdl_trace::Event, tsdl_trace::Error>>,
) -> Vec<u64> {
    events
        .map(|event| {
            event
                .unwrap()
                .payload()
                .get("value")
                .unwrap()
                .as_u64()
                .unwrap()
        })
        .collect()
}

/// What `--format json` printed.
pub fn json(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The rows of a CSV file, by column name.
pub fn rows(path: PathBuf) -> Vec<std::collections::BTreeMap<String, String>> {
    csv::Reader::from_path(path)
        .unwrap()
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

/// A JSON value as a table shows it.
pub fn cell(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// `text` as editors save it: with other line ends, a byte order mark, and in UTF-16.
pub fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    vec![
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        text.replace('\n', "\r").into(),
        windows.into(),
    ]
}
