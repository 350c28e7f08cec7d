//! Trace folders that servers record.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tsdl_tests::command;
use tsdl_tests::process::Run;
use tsdl_trace::{Error, Event, Recording, Trace};

use crate::fixtures::{starter, values};

const RECORDER: &str = env!("CARGO_BIN_EXE_recorder");

#[test]
fn each_run_gets_its_own_folder_uuid_and_the_wall_clock() {
    let parent = tempfile::tempdir().unwrap();
    let wall_clock = || {
        SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_nanos() as i128
    };
    let mut uuids = Vec::new();
    for (value, name) in [(1, "run"), (2, "run-2")] {
        let before = wall_clock();
        let recording = Recording::<starter::Schema>::create(parent.path().join("run")).unwrap();
        assert_eq!(recording.path().file_name().unwrap(), name);
        let mut writer = recording.writer::<starter::Stream>(()).unwrap();
        writer.write(&starter::Sample { sensor: 0, value }).unwrap();
        drop(writer);

        let trace = Trace::open(recording.path()).unwrap();
        let time = trace.events().next().unwrap().unwrap().time().unwrap();
        assert!((before..=wall_clock() + 1_000_000_000).contains(&time));
        assert_eq!(values(trace.events()), [value as u64]);
        uuids.push(trace.traces().next().unwrap().metadata().uuid.unwrap());
    }
    assert_ne!(uuids[0], uuids[1]);
}

fn job_of(event: Result<Event, Error>) -> u64 {
    let event = event.unwrap();
    event.payload().get("job").unwrap().as_u64().unwrap()
}

/// Asserts that the folder has jobs from 0 on, the `confirmed` ones and at most one more. Gives their number.
fn assert_whole(folder: &Path, confirmed: usize) -> usize {
    let events = Trace::open(folder).unwrap().events();
    let jobs = Vec::from_iter(events.map(job_of));
    assert!(jobs.iter().copied().eq(0..jobs.len() as u64));
    assert!(
        (confirmed..=confirmed + 1).contains(&jobs.len()),
        "{} events of {confirmed}",
        jobs.len()
    );
    jobs.len()
}

/// Kills the recorder at random moments. `judge` gets its folder, and the number of writes that had returned.
fn kill_at_random(rounds: u64, judge: impl Fn(&Path, usize)) {
    for seed in 0..rounds {
        let parent = tempfile::tempdir().unwrap();
        let mut rng = fastrand::Rng::with_seed(seed);
        let folder = parent.path().join("trace");
        let mut child = command!(RECORDER, folder)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        lines.next().unwrap().unwrap();
        std::thread::sleep(Duration::from_micros(rng.u64(0..20_000) >> rng.u32(0..6)));
        child.kill().unwrap();
        child.wait().unwrap();
        judge(&folder, 1 + lines.count());
    }
}

#[test]
fn every_write_that_returned_survives_a_kill() {
    kill_at_random(60, |folder, confirmed| _ = assert_whole(folder, confirmed));
}

#[test]
#[ignore = "needs babeltrace2"]
fn babeltrace2_opens_what_a_killed_program_left() {
    kill_at_random(150, |folder, confirmed| {
        assert_eq!(
            command!("babeltrace2", folder).text().lines().count(),
            assert_whole(folder, confirmed)
        );
    });
}

/// A limit on the size of files fails a write in the same places as a full disk.
#[test]
#[cfg(unix)]
fn no_room_is_an_error_and_the_trace_stays_whole() {
    for blocks in ["9", "100", "1001"] {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join("trace");
        let script = r#"trap "" XFSZ; ulimit -f "$0"; exec "$@""#;
        let confirmed = command!("sh", "-c", script, blocks, RECORDER, folder)
            .refusal(&["too large"])
            .out
            .lines()
            .count();
        assert_eq!(assert_whole(&folder, confirmed), confirmed);
    }
}

#[test]
#[ignore = "needs user namespaces, to mount a small disk"]
fn a_full_disk_is_an_error_and_the_trace_stays_whole() {
    for size in ["12k", "100k", "3001k"] {
        let disk = tempfile::tempdir().unwrap();
        let copy = tempfile::tempdir().unwrap();
        let script = r#"mount -t tmpfs -o size="$0" none "$2" && { "$1" "$2/trace" || ! cp -r "$2/trace" "$3"; }"#;
        let full = command!(
            "unshare",
            "-rm",
            "sh",
            "-c",
            script,
            size,
            RECORDER,
            disk.path(),
            copy.path()
        )
        .refusal(&["No space"]);
        let confirmed = full.out.lines().count();
        assert_eq!(assert_whole(copy.path(), confirmed), confirmed);
    }
}

#[test]
#[cfg(unix)]
fn each_process_of_a_fork_keeps_its_events_in_files_of_its_own() {
    let parent = tempfile::tempdir().unwrap();
    command!(env!("CARGO_BIN_EXE_forker"), "trace")
        .current_dir(&parent)
        .text();
    let trace = Trace::open(&parent).unwrap();
    let mut events = trace.events();
    let mut jobs = Vec::from_iter(events.by_ref().map(job_of));
    jobs.sort_unstable();
    assert_eq!(jobs, Vec::from_iter(0..3000));
    assert_eq!((events.losses().len(), events.warnings()), (0, &[][..]));
    assert_eq!(trace.streams().len(), 5);
}
