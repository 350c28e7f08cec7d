//! Following folders whose files are renamed, replaced, rewritten and deleted.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use tsdl_tests::lttng::Session;
use tsdl_tests::{copy_folder, entries, repository};
use tsdl_trace::{Events, Next, Recording, Trace};

use crate::fixtures::{SAMPLE_PACKET, samples, starter, starter_trace};

struct Follower(Events);

impl Follower {
    fn start(folder: &Path) -> Self {
        Self(Trace::options().follow(true).open(folder).unwrap().events())
    }

    /// The `field` of the next `count` events.
    #[track_caller]
    fn take(&mut self, count: usize, field: &str) -> Vec<u64> {
        let mut numbers = Vec::new();
        while numbers.len() < count {
            let Next::Item(event) = self.0.next_timeout(Duration::from_secs(60)) else {
                panic!("only {numbers:?} came")
            };
            numbers.push(
                event
                    .unwrap()
                    .payload()
                    .get(field)
                    .unwrap()
                    .as_u64()
                    .unwrap(),
            );
        }
        numbers
    }

    /// The `field` of whatever comes within a few listings of the folder.
    fn take_rest(&mut self, field: &str) -> Vec<u64> {
        let mut numbers = Vec::new();
        while let Next::Item(event) = self.0.next_timeout(Duration::from_millis(400)) {
            numbers.push(
                event
                    .unwrap()
                    .payload()
                    .get(field)
                    .unwrap()
                    .as_u64()
                    .unwrap(),
            );
        }
        numbers
    }

    #[track_caller]
    fn expect_only(&mut self, values: impl IntoIterator<Item = u64>) {
        let values = Vec::from_iter(values);
        assert_eq!(
            [self.take(values.len(), "value"), self.take_rest("value")].concat(),
            values
        );
    }
}

fn append(file: &Path, bytes: &[u8]) {
    fs::File::options()
        .append(true)
        .open(file)
        .unwrap()
        .write_all(bytes)
        .unwrap();
}

#[test]
fn a_trace_that_is_moved_goes_on_where_it_was() {
    let (parent, bytes) = (tempfile::tempdir().unwrap(), samples(1..=8));
    let (before, after) = (
        parent.path().join("current"),
        parent.path().join("archived"),
    );
    copy_folder(starter_trace(&[&bytes[..SAMPLE_PACKET]]).path(), &before);
    let mut follower = Follower::start(parent.path());
    follower.expect_only(1..=4);
    fs::rename(&before, &after).unwrap();
    append(&after.join("stream_0"), &bytes[SAMPLE_PACKET..]);
    follower.expect_only(5..=8);
}

#[test]
fn a_file_that_is_written_again_is_read_again() {
    let folder = starter_trace(&[&samples(1..=6)]);
    let file = folder.path().join("stream_0");
    let mut follower = Follower::start(folder.path());
    follower.expect_only(1..=6);
    // It becomes longer, stays as long, becomes shorter, and is a new file.
    for (times, is_new) in [
        (11..=21, false),
        (31..=41, false),
        (51..=52, false),
        (61..=69, true),
    ] {
        if is_new {
            fs::remove_file(&file).unwrap();
        }
        fs::write(&file, samples(times.clone())).unwrap();
        follower.expect_only(times);
    }
    assert!(follower.0.warnings()[0].to_string().contains("rewritten"));
}

#[test]
fn a_longer_copy_that_takes_a_files_place_repeats_nothing() {
    let folder = starter_trace(&[&samples(1..=4)]);
    let mut follower = Follower::start(folder.path());
    follower.expect_only(1..=4);
    fs::write(folder.path().join(".new"), samples(1..=8)).unwrap();
    fs::rename(folder.path().join(".new"), folder.path().join("stream_0")).unwrap();
    follower.expect_only(5..=8);
}

#[test]
fn a_program_that_is_run_again_in_a_new_folder_of_the_same_name_is_read() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("trace");
    let run = |values: &[i32]| {
        let recording = Recording::<starter::Schema>::create(&folder).unwrap();
        let mut writer = recording.writer::<starter::Stream>(()).unwrap();
        values
            .iter()
            .for_each(|&value| writer.write(&starter::Sample { sensor: 0, value }).unwrap());
    };
    run(&[1, 2]);
    let mut follower = Follower::start(&folder);
    follower.expect_only([1, 2]);
    fs::remove_dir_all(&folder).unwrap();
    follower.expect_only([]);
    run(&[3]);
    follower.expect_only([3]);
    fs::remove_dir_all(&folder).unwrap();
    run(&[4, 5]);
    follower.expect_only([4, 5]);
}

#[test]
fn chunks_join_their_streams_and_copies_add_nothing() {
    let (parent, chunks) = (
        tempfile::tempdir().unwrap(),
        entries(&repository("tests/fixtures/rotated")),
    );
    let mut follower = Follower::start(parent.path());
    for (number, chunk) in chunks.iter().enumerate() {
        copy_folder(chunk, &parent.path().join(format!("chunk-{number}")));
        assert_eq!(follower.take(300, "id").len(), 300);
        copy_folder(chunk, &parent.path().join(format!("backup-{number}")));
        assert_eq!(follower.take_rest("id"), [0u64; 0]);
    }
    assert_eq!(
        (follower.0.losses().len(), follower.0.warnings()),
        (0, &[][..])
    );
}

#[test]
fn twenty_thousand_streams_are_followed() {
    let streams = Vec::from_iter((0..20_000).map(|time| samples([time])));
    let folder = starter_trace(&Vec::from_iter(streams.iter().map(Vec::as_slice)));
    let mut follower = Follower::start(folder.path());
    assert_eq!(follower.take(20_000, "value"), Vec::from_iter(0..20_000));
    append(&folder.path().join("stream_19999"), &samples([30_000]));
    assert_eq!(follower.take(1, "value"), [30_000]);
}

/// Runs the program for `count` events, and has LTTng write them all out.
fn record(session: &mut Session, count: u64) {
    for order in [&format!("app 1 {count}"), "lttng stop", "lttng start"] {
        session.order(order);
    }
}

#[test]
#[ignore = "needs LTTng"]
fn each_event_comes_once_across_rotations_and_clears() {
    let mut session = Session::on_disk(&["--subbuf-size=4096"]);
    let mut follower = Follower::start(Path::new(&session.address));
    for order in [
        "lttng rotate",
        "lttng clear",
        "lttng regenerate metadata",
        "lttng rotate",
        "lttng clear",
        "lttng destroy",
    ] {
        record(&mut session, 500);
        assert_eq!(
            follower.take(500, "id"),
            Vec::from_iter(0..500),
            "before {order}"
        );
        session.order(order);
        assert_eq!(follower.take_rest("id"), [0u64; 0], "after {order}");
    }
}

#[test]
#[ignore = "needs LTTng"]
fn files_that_wrap_are_followed_and_an_overrun_is_a_loss() {
    let mut session = Session::on_disk(&[
        "--subbuf-size=4096",
        "--tracefile-size=16384",
        "--tracefile-count=2",
    ]);
    let mut follower = Follower::start(Path::new(&session.address));
    for round in 0..12 {
        record(&mut session, 150);
        assert_eq!(
            follower.take(150, "id"),
            Vec::from_iter(0..150),
            "round {round}"
        );
    }
    assert_eq!(follower.0.losses().len(), 0);

    record(&mut session, 5000);
    let (mut ids, deadline) = (Vec::new(), Instant::now() + Duration::from_secs(60));
    while ids.last() != Some(&4999) && Instant::now() < deadline {
        ids.extend(follower.take_rest("id"));
    }
    assert!(
        ids.last() == Some(&4999) && ids.is_sorted_by(|earlier, later| earlier < later),
        "{ids:?}"
    );
    assert!(follower.0.discarded_packets() > 0);
}
