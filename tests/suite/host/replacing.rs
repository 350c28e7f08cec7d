//! What `convert` and `gen` may replace, who may read what they write, and what they leave when they fail.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use tsdl_tests::process::Run;
use tsdl_tests::viewer::Viewer;
use tsdl_tests::{command, entries, folder_with, wait_until};

use crate::fixtures::{recording, samples, starter, starter_trace};

const PROGRAM: &str = env!("CARGO_BIN_EXE_tsdl-under-test");

#[test]
fn force_never_replaces_a_trace_that_no_conversion_wrote() {
    let trace = starter_trace(&[&samples([1])]);
    tsdl!(
        "convert",
        recording(),
        "--to=ctf",
        "--force",
        "-o",
        trace.path()
    )
    .refusal(&["no conversion"]);
    for file in entries(trace.path()) {
        tsdl!("convert", recording(), "--to=cpel", "--force", "-o", file)
            .refusal(&["part of a trace"]);
    }
    assert_eq!(tsdl!("check", trace.path()).text(), "ok: 1 event\n");
}

#[test]
fn force_never_replaces_a_table_that_the_user_added_or_changed() {
    for name in ["mine.parquet", "app_tick.parquet"] {
        let out = tempfile::tempdir().unwrap();
        tsdl!("convert", recording(), "--to=parquet", "-o", out.path()).text();
        fs::copy(out.path().join("app_batch.parquet"), out.path().join(name)).unwrap();
        tsdl!(
            "convert",
            recording(),
            "--to=parquet",
            "--force",
            "-o",
            out.path()
        )
        .refusal(&[name]);
        assert!(out.path().join(name).exists());
    }
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn output_is_no_more_readable_than_its_input() {
    for (changed, input_mode, wanted) in [
        ("in/s", 0o644, 0o755),
        ("in/s", 0o640, 0o750),
        ("in/metadata", 0o600, 0o700),
        ("in", 0o700, 0o700),
    ] {
        let parent = folder_with(&[
            ("in/metadata", starter::METADATA.as_bytes()),
            ("in/s", &samples([1])),
        ]);
        for (path, mode) in [
            ("in", 0o755),
            ("in/s", 0o644),
            ("in/metadata", 0o644),
            (changed, input_mode),
        ] {
            fs::set_permissions(parent.path().join(path), Permissions::from_mode(mode)).unwrap();
        }
        for to in ["csv", "perfetto"] {
            let script = r#"umask 022; exec "$0" convert in --to "$1" -o "$1""#;
            command!("sh", "-c", script, PROGRAM, to)
                .current_dir(&parent)
                .text();
        }
        let modes =
            ["csv", "csv/sample.csv", "perfetto"].map(|path| mode(&parent.path().join(path)));
        assert_eq!(
            modes,
            [wanted, wanted & 0o666, wanted & 0o666],
            "{changed} with {input_mode:o}"
        );
    }
}

#[test]
fn a_failed_gen_keeps_the_old_file() {
    let folder = folder_with(&[("trace.rs", b"// @generated before")]);
    let script = r#"trap "" XFSZ; ulimit -f 1; exec "$0" gen "$1" -o trace.rs"#;
    command!("sh", "-c", script, PROGRAM, recording())
        .current_dir(&folder)
        .refusal(&["cannot write"]);
    assert_eq!(
        fs::read(folder.path().join("trace.rs")).unwrap(),
        b"// @generated before"
    );
    assert_eq!(entries(folder.path()).len(), 1);
}

/// Starts `command`, which converts a followed trace in `parent`, and waits until it has begun to write.
fn start_conversion(command: &mut std::process::Command, parent: &Path) -> Viewer {
    let viewer = Viewer::start(
        command
            .args(["convert", "--follow", "--to=csv", "-o", "out"])
            .arg(recording())
            .current_dir(parent),
    );
    wait_until("the conversion begins", || !entries(parent).is_empty());
    viewer
}

#[test]
fn every_signal_that_asks_for_an_end_finishes_a_followed_conversion() {
    for signal in ["INT", "TERM", "HUP"] {
        let parent = tempfile::tempdir().unwrap();
        // The test itself may have been started with signals ignored.
        let viewer = start_conversion(command!("env", "--default-signal", PROGRAM), parent.path());
        viewer.signal(signal);
        assert_eq!(viewer.finish().1, Some(0), "{signal}");
        assert_eq!(
            entries(parent.path()),
            [parent.path().join("out")],
            "{signal}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_hangup_stays_ignored_under_nohup() {
    let parent = tempfile::tempdir().unwrap();
    let viewer = start_conversion(command!("nohup", PROGRAM), parent.path());
    viewer.signal("HUP");
    std::thread::sleep(Duration::from_millis(300));
    assert!(!parent.path().join("out").exists());
    viewer.signal("TERM");
    assert_eq!(viewer.finish().1, Some(0));
}
