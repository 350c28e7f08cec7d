//! Trace folders that servers record.

mod bounds;
mod crashes;
#[cfg(unix)]
mod forks;
mod in_ctf2;
mod switches;
mod threads;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tempfile::TempDir;
use tsdl_runtime::Schema;
use tsdl_tests::process::{Outcome, Run};
use tsdl_tests::{command, peers};
use tsdl_trace::{Error, Event, Recording, RecordingOptions, Trace};

use crate::fixtures::{starter, values};

mod jobs {
    tsdl_macros::tsdl!("../examples/server/metadata", readers = false);
}

mod service {
    tsdl_macros::tsdl!("suite/host/recording.tsdl", readers = false);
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

fn job_of(event: Result<Event, Error>) -> u64 {
    let event = event.unwrap();
    event.payload().get("job").unwrap().as_u64().unwrap()
}

fn jobs_in(folder: &Path) -> Vec<u64> {
    Vec::from_iter(Trace::open(folder).unwrap().events().map(job_of))
}

/// The bytes of all files in `folder`.
pub fn size_of_folder(folder: &Path) -> u64 {
    let files = fs::read_dir(folder).unwrap();
    files
        .map(|file| file.unwrap().metadata().unwrap().len())
        .sum()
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
