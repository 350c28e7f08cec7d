//! Trace folders that servers record.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Barrier, Once};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fs, thread};

use tempfile::TempDir;
use tsdl_runtime::{Refusal, Schema, WriteError};
use tsdl_tests::process::{Outcome, Run};
use tsdl_tests::{command, peers};
use tsdl_trace::{Error, Event, Next, Recording, RecordingOptions, Trace};

use crate::fixtures::{starter, values};

mod jobs {
    tsdl_macros::tsdl!("../examples/server/metadata", readers = false);
}

mod service {
    tsdl_macros::tsdl!("suite/host/recording.tsdl", readers = false);
}

mod ctf2 {
    tsdl_macros::tsdl!("suite/host/recording.ctf2", readers = false);
}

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

/// Kills a `program` that records at random moments. `judge` gets its folder, and how many lines it had printed.
pub fn kill_at_random(
    program: &str,
    arguments: &[&str],
    rounds: u64,
    judge: impl Fn(&Path, usize),
) {
    for seed in 0..rounds {
        let parent = tempfile::tempdir().unwrap();
        let mut rng = fastrand::Rng::with_seed(seed);
        let folder = parent.path().join("trace");
        let mut child = command!(program, folder)
            .args(arguments)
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

/// Asserts that babeltrace2 2.0 and 2.1 read as many events in `folder` as tsdl does, and report a loss if it does.
pub fn assert_babeltrace2_agrees(folder: &Path) {
    let mut events = Trace::open(folder).unwrap().events();
    let count = events.by_ref().map(Result::unwrap).count();
    let has_loss = !events.losses().is_empty();
    let outcomes = [
        command!("babeltrace2", folder).outcome(),
        peers::babeltrace2(folder).outcome(),
    ];
    for Outcome { code, out, err } in outcomes {
        assert_eq!(code, Some(0), "{err}");
        assert_eq!(out.lines().count(), count);
        assert_eq!(err.contains("discarded"), has_loss, "{err}");
        assert!(err.lines().all(|line| line.contains("discarded")), "{err}");
    }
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
    assert_eq!(trace.streams().len(), 6);
}

/// Has `forker` record in a folder that holds a fraction of its events.
#[cfg(unix)]
fn fork_within(max_bytes: u64) -> TempDir {
    let parent = tempfile::tempdir().unwrap();
    command!(env!("CARGO_BIN_EXE_forker"), "trace", max_bytes.to_string())
        .current_dir(&parent)
        .text();
    parent
}

#[test]
#[cfg(unix)]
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
#[cfg(unix)]
#[ignore = "needs babeltrace2"]
fn babeltrace2_opens_what_forked_processes_left() {
    for max_bytes in [150_000, 1 << 30] {
        assert_babeltrace2_agrees(fork_within(max_bytes).path());
    }
}

/// The bytes of all files in `folder`.
pub fn size_of_folder(folder: &Path) -> u64 {
    let files = fs::read_dir(folder).unwrap();
    files
        .map(|file| file.unwrap().metadata().unwrap().len())
        .sum()
}

fn create<S: Schema>(options: RecordingOptions<S>) -> (TempDir, Recording<S>) {
    let parent = tempfile::tempdir().unwrap();
    let recording = options.create(parent.path().join("trace")).unwrap();
    (parent, recording)
}

fn start(job: u64) -> jobs::JobStart<'static> {
    jobs::JobStart {
        job,
        kind: "resize".into(),
    }
}

fn jobs_in(folder: &Path) -> Vec<u64> {
    Vec::from_iter(Trace::open(folder).unwrap().events().map(job_of))
}

#[test]
fn threads_that_follow_each_other_share_a_file_and_keep_their_own_ids_and_names() {
    let (_parent, recording) = create(Recording::<service::Schema>::options());
    for job in 0..200 {
        thread::scope(|scope| {
            let named = thread::Builder::new().name(format!("worker-{job}-éé"));
            let work = || recording.write(&service::DbQuery { job }).unwrap();
            named.spawn_scoped(scope, work).unwrap().join().unwrap();
        });
    }
    let trace = Trace::open(recording.path()).unwrap();
    assert_eq!(trace.streams().len(), 1);
    assert!(size_of_folder(recording.path()) < 40_000);
    let mut thread_ids = BTreeSet::new();
    for (job, event) in trace.events().map(Result::unwrap).enumerate() {
        let packet = event.packet().context();
        let context = event.common_context();
        let process_id = packet.get("vpid").unwrap().as_u64().unwrap();
        assert_eq!(process_id, u64::from(std::process::id()));
        let name = packet.get("thread_name").unwrap().as_str().unwrap();
        assert_eq!(name, format!("worker-{job}-éé"));
        let short_name = context.get("procname").unwrap().as_str().unwrap();
        assert!(name.starts_with(short_name) && (11..=12).contains(&short_name.len()));
        thread_ids.insert(context.get("vtid").unwrap().as_u64().unwrap());
    }
    assert_eq!(thread_ids.len(), 200);
}

#[test]
fn a_thread_can_write_while_its_locals_are_dropped() {
    struct Farewell(Arc<Recording<jobs::Schema>>);
    impl Drop for Farewell {
        fn drop(&mut self) {
            self.0.write(&start(1)).unwrap();
        }
    }
    thread_local!(static FAREWELL: Cell<Option<Farewell>> = const { Cell::new(None) });

    let (parent, recording) = create(Recording::<jobs::Schema>::options());
    let recording = Arc::new(recording);
    let work = move || {
        FAREWELL.set(Some(Farewell(Arc::clone(&recording))));
        recording.write(&start(0)).unwrap();
    };
    thread::spawn(work).join().unwrap();
    assert_eq!(jobs_in(parent.path()), [0, 1]);
}

#[test]
fn a_flush_costs_only_the_header_of_a_packet() {
    let (_parent, recording) = create(Recording::<jobs::Schema>::options());
    let fields = |tid| jobs::PacketFields { tid };
    let mut writer = recording.writer::<jobs::Stream>(fields(0)).unwrap();
    for job in 0..1000 {
        writer.set_packet_fields(fields(job as u32)).unwrap();
        writer.write(&start(job)).unwrap();
        writer.flush().unwrap();
    }
    assert!(size_of_folder(recording.path()) < 140_000);
    let events = Trace::open(recording.path()).unwrap().events();
    let tid_of = |event: Event| event.packet().context().get("tid").unwrap().as_u64();
    let tids = events.map(|event| tid_of(event.unwrap()).unwrap());
    assert!(tids.eq(0..1000));
}

#[test]
fn events_switch_by_pattern_and_by_level() {
    let (_parent, recording) = create(Recording::<service::Schema>::options());
    let write_all = |round: u64| {
        let job = 10 * round;
        recording.write(&service::DbQuery { job }).unwrap();
        recording.write(&service::DbError { job: job + 1 }).unwrap();
        recording.write(&service::Tick { job: job + 2 }).unwrap();
    };
    write_all(0);
    assert_eq!(recording.enable("db:*", false), 2);
    assert!(!recording.is_enabled::<_, service::DbError>());
    write_all(1);
    recording.set_log_level(4);
    recording.enable("db:*", true);
    write_all(2);
    recording.enable("tick", false);
    recording.set_log_level(None);
    write_all(3);
    assert_eq!(jobs_in(recording.path()), [0, 1, 2, 12, 21, 22, 30, 31]);
    assert_eq!(recording.enable("db", false), 0);
}

#[test]
fn a_switch_holds_for_writers_too() {
    let (_parent, recording) = create(Recording::<jobs::Schema>::options());
    let fields = jobs::PacketFields { tid: 1 };
    let mut writer = recording.writer::<jobs::Stream>(fields).unwrap();
    for job in 0..4 {
        recording.enable("job_start", job % 2 == 1);
        writer.write(&start(job)).unwrap();
    }
    assert_eq!(jobs_in(recording.path()), [1, 3]);
}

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

const CROWD_THREADS: usize = 30;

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
