//! A CTF 2 recording beside its twin in CTF 1.8, through each interface.

use std::path::Path;
use std::process::Command;

use tsdl_tests::lttng::AS_CTF_1_8;
use tsdl_tests::repository;

use crate::inputs::{self, TWIN_EVENTS};
use crate::timing::{Rows, in_turns, tsdl};
use crate::{reading, traces};

/// What the table calls the peer.
pub const TWIN: &str = "its CTF 1.8 twin";

/// CTF 2 may take a tenth longer.
pub const TARGET: f64 = 1.0 / 1.1;

/// A way to read a trace in this process. It gives its seconds.
type Measure = fn(&Path) -> f64;

const LIBRARY: [(&str, Measure); 5] = [
    ("generated `Reader`", traces::generated_readers),
    (
        "`Trace::typed`, equal layouts",
        reading::typed_with_equal_layouts,
    ),
    (
        "`Trace::typed`, re-encoded",
        reading::typed_and_encoded_again,
    ),
    ("`Trace::events`", traces::events),
    ("`Trace::events`, every field", traces::every_field),
];

const COMMANDS: [&str; 10] = [
    "print",
    "print --format json",
    "print --format details",
    "stats",
    "check",
    "convert --to parquet",
    "convert --to ctf",
    "convert --to csv",
    "convert --to cpel",
    "convert --to perfetto",
];

pub fn run() {
    let recording = inputs::twin("twin-ctf-2", &[]);
    let twin = inputs::twin("twin-ctf-1.8", &[AS_CTF_1_8]);
    let rows = Rows::per_event("CTF 2", TWIN_EVENTS);
    for (interface, measure) in LIBRARY {
        let theirs = (TWIN, measure(&twin));
        rows.add(interface, measure(&recording), theirs, Some(TARGET));
    }
    for words in COMMANDS {
        let scratch = tempfile::tempdir_in(repository("target")).unwrap();
        let command = |trace: &Path| {
            let mut command = Command::new(tsdl());
            command.args(words.split(' ')).arg(trace);
            if words.starts_with("convert") {
                let output = scratch.path().join(trace.file_name().unwrap());
                command.args(["--force", "-o"]).arg(output);
            }
            command
        };
        let [ours, theirs] = in_turns([&mut command(&recording), &mut command(&twin)]);
        let interface = format!("`tsdl {words}`");
        rows.add(&interface, ours, (TWIN, theirs), Some(TARGET));
    }
}
