//! Recordings that forked processes share.

use std::collections::BTreeSet;

use tempfile::TempDir;
use tsdl_tests::command;
use tsdl_tests::process::Run;
use tsdl_trace::Trace;

use super::{assert_babeltrace2_agrees, job_of, size_of_folder};

#[test]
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
    assert_eq!(trace.streams().len(), 6);
}

/// Has `forker` record in a folder that holds a fraction of its events.
fn fork_within(max_bytes: u64) -> TempDir {
    let parent = tempfile::tempdir().unwrap();
    command!(env!("CARGO_BIN_EXE_forker"), "trace", max_bytes.to_string())
        .current_dir(&parent)
        .text();
    parent
}

#[test]
fn forked_processes_share_one_bound() {
    let parent = fork_within(150_000);
    assert!(size_of_folder(&parent.path().join("trace")) <= 150_000);
    let mut events = Trace::open(&parent).unwrap().events();
    let jobs = Vec::from_iter(events.by_ref().map(job_of));
    assert_eq!(BTreeSet::from_iter(&jobs).len(), jobs.len());
    assert!((300..1300).contains(&jobs.len()), "{}", jobs.len());
    assert!(events.discarded_packets() > 0);
}

#[test]
#[ignore = "needs babeltrace2"]
fn babeltrace2_opens_what_forked_processes_left() {
    for max_bytes in [150_000, 1 << 30] {
        assert_babeltrace2_agrees(fork_within(max_bytes).path());
    }
}
