//! What `convert` and `gen` may replace, who may read what they write, and what they leave when they fail.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::Duration;

use tsdl_tests::process::Run;
use tsdl_tests::viewer::Viewer;
use tsdl_tests::{command, entries, folder_with, wait_until};

use crate::fixtures::{bare_trace, recording, samples, starter, starter_trace};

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
fn force_never_replaces_the_file_behind_standard_input() {
    let capture = [1, 2, 3];
    let log = b"a-1 [000] 1.5: tick: load=3\n";
    // Without the magic number, nothing but standard input tells that the capture is one.
    let bare = bare_trace("byte", "u8 value;", b"");
    let folder = folder_with(&[("capture", &capture), ("log", log)]);
    let convert_onto_itself = |file: &str, options: &[&Path]| {
        tsdl!("convert", "-", "--to=perfetto", "--force", "-o", file)
            .args(options)
            .stdin(File::open(folder.path().join(file)).unwrap())
            .current_dir(&folder)
            .refusal(&["holds an input"]);
        fs::read(folder.path().join(file)).unwrap()
    };
    let metadata = bare.path().join("metadata");
    let options = [Path::new("--metadata"), &metadata];
    assert_eq!(convert_onto_itself("capture", &options), capture);
    assert_eq!(convert_onto_itself("log", &[]), log);
}

#[test]
fn force_never_replaces_a_folder_that_holds_what_is_read() {
    let folder = folder_with(&[("in/metadata", starter::METADATA.as_bytes())]);
    let trace = starter_trace(&[&samples([1])]);
    let out = folder.path().join("out");
    tsdl!("convert", trace.path(), "--to=ctf", "-o", out).text();
    let files = entries(&out);
    let stream = out.join("stream_0");

    let metadata = folder.path().join("in/metadata");
    tsdl!(
        "convert",
        "--metadata",
        metadata,
        "-",
        "--to=csv",
        "--force",
        "-o",
        out
    )
    .stdin(File::open(&stream).unwrap())
    .refusal(&["holds an input"]);
    symlink(&stream, folder.path().join("in/link")).unwrap();
    tsdl!(
        "convert",
        folder.path().join("in"),
        "--to=csv",
        "--force",
        "-o",
        out
    )
    .refusal(&["holds an input"]);
    assert_eq!(entries(&out), files);
}

#[test]
fn no_command_replaces_any_file_of_a_trace() {
    let files: [(&str, &[u8]); 4] = [
        ("t/metadata", starter::METADATA.as_bytes()),
        ("t/stream", &samples([1])),
        ("t/no_magic", &[0, 1, 2, 0xff]),
        ("t/index/stream.idx", b"an index"),
    ];
    let folder = folder_with(&files);
    for (file, content) in files {
        symlink(file, folder.path().join("link")).unwrap();
        for input in [Path::new("t"), &recording()] {
            for output in [file, "link"] {
                for command in [&["gen"][..], &["convert", "--to=perfetto"]] {
                    tsdl!()
                        .args(command)
                        .arg(input)
                        .args(["--force", "-o", output])
                        .current_dir(&folder)
                        .refusal(&[output, "name another output"]);
                }
            }
        }
        assert_eq!(fs::read(folder.path().join(file)).unwrap(), content);
        fs::remove_file(folder.path().join("link")).unwrap();
    }
}

#[test]
fn force_lets_gen_replace_other_files_but_not_its_input() {
    let metadata = starter::METADATA.as_bytes();
    let folder = folder_with(&[
        ("metadata", metadata),
        ("app.tsdl", metadata),
        ("app.rs", b"mine"),
    ]);
    let read = |file| fs::read(folder.path().join(file)).unwrap();
    tsdl!("gen", "app.tsdl", "--force", "-o", "./app.tsdl")
        .current_dir(&folder)
        .refusal(&["is an input"]);
    assert_eq!(read("app.tsdl"), metadata);
    tsdl!("gen", "app.tsdl", "--force", "-o", "app.rs")
        .current_dir(&folder)
        .text();
    assert!(read("app.rs").starts_with(b"// @generated"));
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
