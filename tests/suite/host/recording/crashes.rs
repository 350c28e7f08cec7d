//! What a recording holds after its program is killed or its disk fills.

use std::path::Path;

use tsdl_tests::command;
use tsdl_tests::process::Run;
use tsdl_trace::Trace;

use super::{assert_babeltrace2_agrees, job_of, kill_at_random, size_of_folder};

const RECORDER: &str = env!("CARGO_BIN_EXE_recorder");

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

#[test]
fn every_write_that_returned_survives_a_kill() {
    kill_at_random(RECORDER, &[], 60, |folder, confirmed| {
        assert_whole(folder, confirmed);
    });
}

#[test]
fn a_bounded_folder_has_the_latest_events_after_a_kill() {
    kill_at_random(RECORDER, &["65536"], 60, |folder, confirmed| {
        assert!(size_of_folder(folder) <= 65_536);
        let mut events = Trace::open(folder).unwrap().events();
        let jobs = Vec::from_iter(events.by_ref().map(job_of));
        let end = jobs.last().unwrap() + 1;
        assert!(jobs.iter().copied().eq(jobs[0]..end));
        assert!((confirmed..=confirmed + 1).contains(&(end as usize)));
        assert_eq!(events.discarded_packets() > 0, jobs[0] > 0);
    });
}

#[test]
#[ignore = "needs babeltrace2"]
fn babeltrace2_opens_what_a_killed_program_left() {
    for arguments in [&[][..], &["65536"]] {
        kill_at_random(RECORDER, arguments, 50, |folder, _| {
            assert_babeltrace2_agrees(folder);
        });
    }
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
