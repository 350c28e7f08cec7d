//! Folders whose files have been deleted, cut, zeroed, linked or replaced.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use tsdl_tests::process::Run;
use tsdl_tests::{command, copy_folder, entries, folder_with, repository, traces_below};
use tsdl_trace::{Trace, Warning};

use crate::fixtures::{samples, starter, starter_trace, values};

/// The events and the packet size of the [`rotated`] recording.
const EVENTS: usize = 600;
const PACKET_BYTES: usize = 4096;

/// A copy of a session that LTTng recorded in two chunks, with split files and their indexes.
fn rotated() -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    copy_folder(&repository("tests/fixtures/rotated"), copy.path());
    copy
}

fn stream_files(folder: &Path) -> Vec<PathBuf> {
    let files = traces_below(folder)
        .into_iter()
        .flat_map(|trace| entries(&trace));
    files
        .filter(|file| file.is_file() && !file.ends_with("metadata"))
        .collect()
}

/// Puts a new file in the place of `file`, so that any links to the old one stay as they are.
fn edit(file: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(file).unwrap();
    change(&mut bytes);
    fs::remove_file(file).unwrap();
    fs::write(file, bytes).unwrap();
}

fn replace_by_link(file: &Path, target: &Path) {
    fs::remove_file(file).unwrap();
    symlink(target, file).unwrap();
}

#[test]
fn what_the_folder_shows_to_be_missing_is_an_error_that_names_the_file() {
    type Mishap = fn(&Path);
    let mishaps: [(Mishap, &str); 9] = [
        (
            |file| edit(file, |bytes| bytes.truncate(PACKET_BYTES)),
            "cut off at byte 4096",
        ),
        (|file| edit(file, Vec::clear), "cut off at byte 0"),
        (|file| edit(file, |bytes| bytes.fill(0)), "zeroed"),
        (
            |file| edit(file, |bytes| bytes[PACKET_BYTES..].fill(0)),
            "zeroed",
        ),
        (|file| fs::remove_file(file).unwrap(), "gone"),
        (
            |file| {
                fs::remove_file(file).unwrap();
                fs::create_dir(file).unwrap();
            },
            "gone",
        ),
        (|file| replace_by_link(file, Path::new("/dev/null")), "gone"),
        (
            |file| replace_by_link(file, Path::new("nowhere")),
            "leads nowhere",
        ),
        (
            |file| fs::remove_file(file.with_file_name("metadata")).unwrap(),
            "no `metadata`",
        ),
    ];
    for (mishap, reason) in mishaps {
        let folder = rotated();
        let file = stream_files(folder.path()).remove(0);
        mishap(&file);
        for command in ["check", "stats"] {
            tsdl!(command, folder.path()).refusal(&[file.to_str().unwrap(), reason]);
        }
        let count = tsdl!("print", folder.path())
            .refusal(&[])
            .out
            .lines()
            .count();
        assert!(
            (EVENTS / 2..EVENTS).contains(&count),
            "{reason}: {count} events"
        );
    }
}

fn two_runs() -> TempDir {
    let metadata = starter::METADATA.as_bytes();
    folder_with(&[
        ("run1/metadata", metadata),
        ("run1/s", &samples([1, 2])),
        ("run2/metadata", metadata),
        ("run2/s", &samples([3])),
    ])
}

#[test]
fn links_double_no_event() {
    let folder = two_runs();
    let path = |name: &str| folder.path().join(name);
    symlink("run1", path("latest")).unwrap();
    symlink(".", path("loop")).unwrap();
    symlink("s", path("run2/again")).unwrap();
    fs::hard_link(path("run2/s"), path("run2/t")).unwrap();
    let trace = Trace::open(&folder).unwrap();
    assert_eq!(values(trace.events()), [1, 2, 3]);
    assert_eq!(
        Vec::from_iter(trace.traces().map(|trace| trace.name().unwrap())),
        ["run1", "run2"]
    );
    assert_eq!(
        tsdl!("check", path("latest"), path("run1"), path("run1/s")).text(),
        "ok: 2 events\n"
    );
}

#[test]
fn streams_with_the_same_bytes_and_no_id_are_both_read_with_a_warning() {
    let original = samples(1..=100);
    let with_other_end = samples((1..=99).chain([101]));
    let folder = starter_trace(&[&original, &with_other_end, &original]);
    let trace = Trace::open(&folder).unwrap();
    assert_eq!(values(trace.events()).len(), 300);
    let [Warning::SameBytes(first, second)] = trace.warnings() else {
        panic!("{:?}", trace.warnings());
    };
    assert!(first.ends_with("stream_0") && second.ends_with("stream_2"));
}

#[test]
fn an_unreadable_entry_hides_no_other() {
    let folder = two_runs();
    let path = |name: &str| folder.path().join(name);
    let set_mode = |name: &str, mode| {
        fs::set_permissions(path(name), fs::Permissions::from_mode(mode)).unwrap()
    };
    fs::create_dir(path("lost+found")).unwrap();
    set_mode("lost+found", 0);
    set_mode("run2/s", 0);
    let program = env!("CARGO_BIN_EXE_tsdl-under-test");
    let reads_everything = fs::read(path("run2/s")).is_ok();
    let outcome = if reads_everything {
        command!(
            "setpriv",
            "--bounding-set=-dac_override,-dac_read_search",
            program,
            "print",
            folder.path()
        )
        .outcome()
    } else {
        command!(program, "print", folder.path()).outcome()
    };
    set_mode("lost+found", 0o700);
    assert_eq!(
        (outcome.code, outcome.out.lines().count()),
        (Some(1), 2),
        "{outcome:?}"
    );
    assert!(
        outcome.err.contains("lost+found") && outcome.err.contains("run2/s"),
        "{outcome:?}"
    );
}

#[test]
fn a_log_in_a_folder_is_skipped_with_a_word() {
    let folder = two_runs();
    let log = folder.path().join("kernel.txt");
    fs::write(&log, "a-1 [000] 1.000001: note: level=2\n").unwrap();
    fs::write(folder.path().join("README"), "Two runs.").unwrap();
    let errors = tsdl!("check", folder.path()).outcome().err;
    assert!(
        errors.contains("kernel.txt: skipped") && !errors.contains("README"),
        "{errors}"
    );
    assert!(
        !tsdl!("check", folder.path(), log)
            .outcome()
            .err
            .contains("skipped")
    );
}

#[test]
fn runs_that_only_begin_alike_are_streams_of_their_own() {
    let folder = rotated();
    let file = stream_files(folder.path()).remove(0);
    let count = || tsdl!("print", folder.path()).text().lines().count();
    let in_file = tsdl!("print", file).text().lines().count();
    let mut bytes = fs::read(&file).unwrap();
    fs::write(file.with_file_name("copy"), &bytes).unwrap();
    assert_eq!(count(), EVENTS);

    let in_second_packet = PACKET_BYTES
        + bytes[PACKET_BYTES..]
            .windows(6)
            .position(|text| text == b"/login")
            .unwrap();
    bytes[in_second_packet] = b'#';
    fs::write(file.with_file_name("copy"), &bytes).unwrap();
    assert_eq!(count(), EVENTS + in_file);
}

/// Each event in words, and whether anything was reported as wrong or lost.
fn read(folder: &Path) -> (Vec<String>, bool) {
    let Ok(trace) = Trace::open(folder) else {
        return (Vec::new(), true);
    };
    let mut events = trace.events();
    let (whole, errors): (Vec<_>, Vec<_>) = events.by_ref().partition(Result::is_ok);
    let lines = whole
        .into_iter()
        .flatten()
        .map(|event| format!("{event:?} {:?}", event.common_context()));
    (
        lines.collect(),
        !errors.is_empty() || !events.losses().is_empty(),
    )
}

/// Does something to a file of the recording in `folder`, and says what.
fn tamper(folder: &Path, files: &[PathBuf], rng: &mut fastrand::Rng) -> String {
    let (file, other) = (rng.choice(files).unwrap(), rng.choice(files).unwrap());
    let (Ok(bytes), Ok(other_bytes)) = (fs::read(file), fs::read(other)) else {
        return "nothing".to_owned();
    };
    let boundary = rng.usize(..=bytes.len() / PACKET_BYTES) * PACKET_BYTES;
    let anywhere = rng.usize(..=bytes.len());
    let fresh_name = format!("added_{}", rng.u32(..));
    let choice = rng.u8(..13);
    match choice {
        0 => fs::remove_file(file).unwrap(),
        1 => edit(file, |bytes| bytes.truncate(boundary)),
        2 => edit(file, |bytes| bytes.truncate(anywhere)),
        3 => edit(file, |bytes| bytes[boundary..].fill(0)),
        4 => edit(file, |bytes| *bytes = other_bytes),
        5 => edit(file, |bytes| {
            *bytes = b"This file was moved to the archive.\n".to_vec()
        }),
        6 => replace_by_link(file, other),
        7 => replace_by_link(file, Path::new("nowhere")),
        8 => symlink(other, file.with_file_name(fresh_name)).unwrap(),
        9 => fs::hard_link(other, file.with_file_name(fresh_name)).unwrap(),
        10 => symlink(file.parent().unwrap(), folder.join(fresh_name)).unwrap(),
        11 => fs::write(file.with_file_name(fresh_name), &bytes[..anywhere]).unwrap(),
        _ => {
            let metadata = file.with_file_name("metadata");
            if metadata.exists() {
                fs::remove_file(metadata).unwrap();
            }
        }
    }
    format!(
        "{choice} with {} and {}, at {boundary} or {anywhere}",
        file.display(),
        other.display()
    )
}

#[test]
fn whatever_happens_to_the_files_each_event_comes_at_most_once_and_a_loss_is_reported() {
    let (whole, has_loss) = read(rotated().path());
    let whole = HashSet::<String>::from_iter(whole);
    assert_eq!((whole.len(), has_loss), (EVENTS, false));
    for seed in 0..300 {
        let (folder, mut rng) = (rotated(), fastrand::Rng::with_seed(seed));
        let files = stream_files(folder.path());
        let steps =
            Vec::from_iter((0..rng.u8(1..=4)).map(|_| tamper(folder.path(), &files, &mut rng)));
        let (events, is_reported) = read(folder.path());
        let distinct = HashSet::from_iter(events.iter().cloned());
        assert!(
            distinct.is_subset(&whole),
            "seed {seed} invents events: {steps:#?}"
        );
        assert_eq!(
            distinct.len(),
            events.len(),
            "seed {seed} repeats events: {steps:#?}"
        );
        assert!(
            is_reported || events.len() == EVENTS,
            "seed {seed} hides a loss: {steps:#?}"
        );
    }
}
