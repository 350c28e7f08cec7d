//! Recordings that `max_bytes` bounds.

use std::sync::{Barrier, Once};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;
use tsdl_runtime::{Refusal, WriteError};
use tsdl_trace::{Next, Recording, Trace};

use super::{
    assert_babeltrace2_agrees, create, job_of, jobs, jobs_in, service, size_of_folder, start,
};
use crate::fixtures::{starter, values};

#[test]
fn a_bound_drops_the_oldest_events_of_every_thread() {
    const MAX_BYTES: u64 = 400_000;
    let (_parent, recording) = create(Recording::<jobs::Schema>::options().max_bytes(MAX_BYTES));
    let work = |first: u64| {
        for job in first..first + 20_000 {
            recording.write(&start(job)).unwrap();
        }
    };
    thread::scope(|scope| {
        for first in [0, 100_000, 200_000] {
            scope.spawn(move || work(first));
        }
    });
    work(300_000);
    assert!((MAX_BYTES * 3 / 4..=MAX_BYTES).contains(&size_of_folder(recording.path())));
    let mut events = Trace::open(recording.path()).unwrap().events();
    let mut jobs = Vec::from_iter(events.by_ref().map(job_of));
    jobs.retain(|&job| job >= 300_000);
    assert!(jobs.len() > 8000 && jobs.iter().copied().eq(jobs[0]..320_000));
    assert!(events.discarded_packets() > 0);
    assert_eq!(events.warnings(), []);
}

/// A bounded folder in which writers have come and gone, with the events of the last ones.
fn bounded_with_ended_writers() -> TempDir {
    let (parent, recording) = create(Recording::<starter::Schema>::options().max_bytes(1 << 16));
    for value in 0..40 {
        let mut writer = recording.writer::<starter::Stream>(()).unwrap();
        writer.write(&starter::Sample { sensor: 0, value }).unwrap();
    }
    parent
}

#[test]
fn a_stream_that_is_dropped_whole_is_still_a_loss() {
    let parent = bounded_with_ended_writers();
    assert!(size_of_folder(&parent.path().join("trace")) <= 1 << 16);
    let mut events = Trace::open(&parent).unwrap().events();
    let values = values(events.by_ref());
    assert!(values[0] > 0 && values.contains(&39));
    let counts = Vec::from_iter(events.losses().iter().map(|loss| loss.count));
    assert_eq!(counts, [None, Some(1)]);
}

#[test]
#[ignore = "needs babeltrace2"]
fn babeltrace2_sees_a_stream_that_is_dropped_whole_as_a_loss() {
    assert_babeltrace2_agrees(bounded_with_ended_writers().path());
}

#[test]
fn a_bound_refuses_what_can_never_fit() {
    let parent = tempfile::tempdir().unwrap();
    let options = Recording::<jobs::Schema>::options().max_bytes(1000);
    let error = options.create(parent.path().join("trace")).unwrap_err();
    assert!(error.to_string().contains("at least 65536 bytes"));

    let (_parent, recording) = create(Recording::<jobs::Schema>::options().max_bytes(1 << 16));
    recording.write(&start(0)).unwrap();
    let kind = (&[b'x'; 1 << 16]).into();
    let refused = recording.write(&jobs::JobStart { job: 1, kind });
    assert!(matches!(
        refused,
        Err(WriteError::Refused(Refusal::TooLarge))
    ));
    assert_eq!(jobs_in(recording.path()), [0]);
}

#[test]
#[cfg(unix)]
fn a_follower_gets_each_event_once_while_packets_divide_and_files_go() {
    let (_parent, recording) = create(Recording::<jobs::Schema>::options().max_bytes(1 << 17));
    // A packet's context may look like console text by chance, as this one always does.
    let fields = jobs::PacketFields {
        tid: u32::from_le_bytes(*b"ok.\n"),
    };
    let mut writer = recording.writer::<jobs::Stream>(fields).unwrap();
    let trace = Trace::options()
        .follow(true)
        .open(recording.path())
        .unwrap();
    let mut events = trace.events();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut written = 0;
    while written < 8000 {
        let batch = written..written + rng.u64(1..400);
        written = batch.end;
        for job in batch.clone() {
            writer.write(&start(job)).unwrap();
            if rng.u32(..20) == 0 {
                writer.flush().unwrap();
            }
        }
        for job in batch {
            let Next::Item(event) = events.next_timeout(Duration::from_secs(60)) else {
                panic!("job {job} did not come")
            };
            assert_eq!(job_of(event), job);
        }
    }
    assert!(jobs_in(recording.path())[0] > 0);
    assert_eq!((events.losses().len(), events.warnings()), (0, &[][..]));
}

/// A bounded folder whose compiled packets have no header and no counters, and whose fields are aligned.
fn bounded_service() -> TempDir {
    let (parent, recording) = create(Recording::<service::Schema>::options().max_bytes(1 << 16));
    for job in 0..5000 {
        recording.write(&service::Tick { job }).unwrap();
    }
    parent
}

#[test]
fn a_bound_adds_the_fields_that_it_needs() {
    let parent = bounded_service();
    let mut events = Trace::open(&parent).unwrap().events();
    let jobs = Vec::from_iter(events.by_ref().map(job_of));
    assert!(jobs[0] > 0 && jobs.iter().copied().eq(jobs[0]..5000));
    assert!(events.discarded_packets() > 0);
}

#[test]
#[ignore = "needs babeltrace2"]
fn babeltrace2_reads_the_fields_that_a_bound_adds() {
    assert_babeltrace2_agrees(bounded_service().path());
}

const CROWD_THREADS: usize = 30;

/// Has more threads than the smallest bound can hold call `first`, and then `second` once all have done so.
fn crowd(first: impl Fn() + Sync, second: impl Fn() + Sync) {
    let barrier = Barrier::new(CROWD_THREADS);
    let work = || {
        first();
        barrier.wait();
        second();
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..CROWD_THREADS).map(|_| scope.spawn(work)));
        for thread in threads {
            thread.join().unwrap();
        }
    });
}

#[test]
fn a_thread_that_finds_no_room_is_a_loss() {
    let (_parent, recording) = create(Recording::<jobs::Schema>::options().max_bytes(1 << 16));
    crowd(|| drop(recording.write(&start(0))), || {});
    let mut events = Trace::open(recording.path()).unwrap().events();
    assert!((1..CROWD_THREADS).contains(&events.by_ref().map(job_of).count()));
    assert!(!events.losses().is_empty());
}

#[test]
fn a_thread_that_has_room_goes_on_however_many_others_come() {
    let (_parent, recording) = create(Recording::<jobs::Schema>::options().max_bytes(1 << 16));
    recording.write(&start(0)).unwrap();
    crowd(|| drop(recording.write(&start(0))), || {});
    for job in 1..=10_000 {
        recording.write(&start(job)).unwrap();
    }
    assert_eq!(jobs_in(recording.path()).last(), Some(&10_000));
    assert!(size_of_folder(recording.path()) <= 1 << 16);
}

#[test]
fn a_waiting_thread_gets_the_room_of_those_that_have_ended() {
    let (_parent, recording) = create(Recording::<jobs::Schema>::options().max_bytes(1 << 16));
    let barrier = Barrier::new(2);
    thread::scope(|scope| {
        scope.spawn(|| {
            let late = Once::new();
            let let_the_late_thread_try = || {
                barrier.wait();
                barrier.wait();
            };
            crowd(
                || drop(recording.write(&start(0))),
                || late.call_once(let_the_late_thread_try),
            );
        });
        barrier.wait();
        let refused = recording.write(&start(1));
        barrier.wait();
        assert!(matches!(refused, Err(WriteError::Discarded)));
    });
    let succeeds = |_| {
        thread::sleep(Duration::from_millis(10));
        recording.write(&start(2)).is_ok()
    };
    assert!((0..500).any(succeeds));
    assert_eq!(jobs_in(recording.path()).last(), Some(&2));
}
