//! Recordings whose schema is in CTF 2.

use std::time::{SystemTime, UNIX_EPOCH};

use tempfile::TempDir;
use tsdl_tests::peers;
use tsdl_tests::process::{Outcome, Run};
use tsdl_trace::{Recording, RecordingOptions, Trace};

use super::{create, job_of, jobs_in};

mod ctf2 {
    tsdl_macros::tsdl!("suite/host/recording.ctf2", readers = false);
}

/// A recording of 20,000 jobs in CTF 2, whose roles have names that mean nothing to CTF 1.8.
fn jobs_in_ctf2(options: RecordingOptions<ctf2::Schema>) -> TempDir {
    let (parent, recording) = create(options);
    for job in 0..20_000 {
        let is_even = job % 2 == 0;
        recording.write(&ctf2::Finished { job, is_even }).unwrap();
    }
    parent
}

#[test]
fn a_schema_of_ctf2_is_recorded_with_and_without_a_bound() {
    let before = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    let whole = jobs_in_ctf2(Recording::options());
    assert!(jobs_in(whole.path()).into_iter().eq(0..20_000));
    let trace = Trace::open(&whole).unwrap();
    let first = trace.events().next().unwrap().unwrap();
    let process_id = first.packet().context().get("vpid").unwrap().as_u64();
    assert_eq!(process_id, Some(std::process::id().into()));
    let after = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    let time = first.time().unwrap() as u128;
    assert!((before.as_nanos()..after.as_nanos()).contains(&time));

    let bounded = jobs_in_ctf2(Recording::options().max_bytes(1 << 16));
    let mut events = Trace::open(&bounded).unwrap().events();
    let jobs = Vec::from_iter(events.by_ref().map(job_of));
    assert!(jobs.iter().copied().eq(jobs[0]..20_000));
    assert!(events.discarded_packets() > 0);
}

#[test]
#[ignore = "needs babeltrace2"]
fn babeltrace2_reads_a_recording_of_ctf2() {
    for options in [
        Recording::options(),
        Recording::options().max_bytes(1 << 16),
    ] {
        let folder = jobs_in_ctf2(options);
        let Outcome { code, out, err } = peers::babeltrace2(folder.path()).outcome();
        assert_eq!(code, Some(0), "{err}");
        assert_eq!(out.lines().count(), jobs_in(folder.path()).len());
        assert!(err.lines().all(|line| line.contains("discarded")), "{err}");
    }
}
