//! Following folders whose files are renamed, replaced, rewritten and deleted.

use std::fs;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tsdl_tests::lttng::Session;
use tsdl_tests::viewer::Viewer;
use tsdl_tests::{copy_folder, entries, repository};
use tsdl_trace::{Event, Events, Next, Recording, Trace, Warning};

use crate::fixtures::{PREAMBLE, SAMPLE, SAMPLE_PACKET, samples, starter, starter_trace};

struct Follower {
    trace: Trace,
    events: Events,
}

fn number(event: &Event, field: &str) -> u64 {
    event.payload().get(field).unwrap().as_u64().unwrap()
}

impl Follower {
    fn start(folder: &Path) -> Self {
        let trace = Trace::options().follow(true).open(folder).unwrap();
        let events = trace.events();
        Self { trace, events }
    }

    /// The `field` of the next `count` events.
    #[track_caller]
    fn take(&mut self, count: usize, field: &str) -> Vec<u64> {
        let mut numbers = Vec::new();
        while numbers.len() < count {
            let Next::Item(event) = self.events.next_timeout(Duration::from_secs(60)) else {
                panic!("only {numbers:?} came")
            };
            numbers.push(number(&event.unwrap(), field));
        }
        numbers
    }

    /// The `field` of whatever comes within a few listings of the folder.
    fn take_rest(&mut self, field: &str) -> Vec<u64> {
        let mut numbers = Vec::new();
        while let Next::Item(event) = self.events.next_timeout(Duration::from_millis(400)) {
            numbers.push(number(&event.unwrap(), field));
        }
        numbers
    }

    #[track_caller]
    fn expect_only(&mut self, values: impl IntoIterator<Item = u64>) {
        let expected = Vec::from_iter(values);
        let mut found = self.take(expected.len(), "value");
        found.extend(self.take_rest("value"));
        assert_eq!(found, expected);
    }

    fn final_errors(&self) -> Vec<String> {
        let errors = self.trace.final_errors();
        errors.iter().map(ToString::to_string).collect()
    }
}

/// A chunk of a session that LTTng recorded and rotated. It has 300 events in two streams, and their indexes.
fn chunk(number: u32) -> PathBuf {
    repository(&format!("tests/fixtures/rotated/chunk-{number}"))
}

fn copy_of_chunk(number: u32) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    copy_folder(&chunk(number), copy.path());
    copy
}

fn open_for_writing(file: &Path) -> fs::File {
    fs::File::options().write(true).open(file).unwrap()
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
    let parent = tempfile::tempdir().unwrap();
    let before = parent.path().join("current");
    let after = parent.path().join("archived");
    let bytes = samples(1..=8);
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
    assert!(
        follower.events.warnings()[0]
            .to_string()
            .contains("rewritten")
    );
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
        for &value in values {
            writer.write(&starter::Sample { sensor: 0, value }).unwrap();
        }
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
    let parent = tempfile::tempdir().unwrap();
    let chunks = entries(&repository("tests/fixtures/rotated"));
    let mut follower = Follower::start(parent.path());
    for (number, chunk) in chunks.iter().enumerate() {
        copy_folder(chunk, &parent.path().join(format!("chunk-{number}")));
        assert_eq!(follower.take(300, "id").len(), 300);
        copy_folder(chunk, &parent.path().join(format!("backup-{number}")));
        assert_eq!(follower.take_rest("id"), [0u64; 0]);
    }
    assert_eq!(
        (follower.events.losses().len(), follower.events.warnings()),
        (0, &[][..])
    );
}

#[test]
fn a_stream_that_appears_without_its_first_packets_has_lost_them() {
    let folder = starter_trace(&[]);
    let mut follower = Follower::start(folder.path());
    let last_packet = &samples(1..=16)[3 * SAMPLE_PACKET..];
    fs::write(folder.path().join("stream"), last_packet).unwrap();
    follower.expect_only(13..=16);
    assert_eq!(follower.events.discarded_packets(), 3);
}

#[test]
fn a_later_chunk_lacks_packets_only_if_it_appears_while_following() {
    let folder = copy_of_chunk(2);
    let mut follower = Follower::start(folder.path());
    follower.take(300, "id");
    assert_eq!(follower.events.losses().len(), 0);

    let parent = tempfile::tempdir().unwrap();
    let mut follower = Follower::start(parent.path());
    fs::rename(folder.path(), parent.path().join("chunk")).unwrap();
    follower.take(300, "id");
    let counts = Vec::from_iter(follower.events.losses().iter().map(|loss| loss.count));
    assert_eq!(counts, [Some(2), Some(2)]);
}

#[test]
fn a_stream_that_may_have_been_under_way_has_lost_an_unknown_number_of_packets() {
    let folder = starter_trace(&[&[]]);
    let mut follower = Follower::start(folder.path());
    let last_packet = &samples(1..=16)[3 * SAMPLE_PACKET..];
    fs::write(folder.path().join("later"), last_packet).unwrap();
    follower.expect_only(13..=16);
    let counts = Vec::from_iter(follower.events.losses().iter().map(|loss| loss.count));
    assert_eq!(counts, [None]);
}

#[test]
fn a_preallocated_file_is_read_as_it_is_filled() {
    let bytes = samples(1..=20);
    // The data ends after a packet, at two places in a packet's context, and in an event whose last bytes are zero.
    for written in [0, 6, 12, PREAMBLE + SAMPLE] {
        let mut first_state = bytes[..SAMPLE_PACKET + written].to_vec();
        first_state.resize(200_000, 0);
        let folder = starter_trace(&[&first_state]);
        let file = open_for_writing(&folder.path().join("stream_0"));
        let mut follower = Follower::start(folder.path());
        follower.expect_only(1..=4);
        file.write_all_at(&bytes[..3 * SAMPLE_PACKET], 0).unwrap();
        follower.expect_only(5..=12);
        // The writer gives back the room that it has not used.
        file.write_all_at(&bytes, 0).unwrap();
        file.set_len(bytes.len() as u64).unwrap();
        follower.expect_only(13..=20);
        assert_eq!(follower.events.warnings(), []);
    }
}

#[test]
fn zeros_that_data_follows_are_damage_and_not_unwritten_room() {
    let bytes = samples(1..=8);
    let (first, second) = bytes.split_at(SAMPLE_PACKET);
    // The first packet claims room for more events, as that of a writer which is still at it does.
    for padding in [0, 64] {
        let mut first = first.to_vec();
        first.resize(SAMPLE_PACKET + padding, 0);
        let packet_bits = (first.len() as u32 * 8).to_le_bytes();
        let old_bits = (SAMPLE_PACKET as u32 * 8).to_le_bytes();
        let packet_size = first.windows(4).position(|word| word == old_bits).unwrap();
        first[packet_size..][..4].copy_from_slice(&packet_bits);
        let folder = starter_trace(&[&[&first[..], &[0; 10_000], second].concat()]);
        let mut follower = Follower::start(folder.path());
        assert_eq!(follower.take(4, "value"), [1, 2, 3, 4]);
        let next = follower.events.next_timeout(Duration::from_secs(30));
        assert!(matches!(next, Next::Item(Err(_))), "{next:?}");
    }
}

#[test]
fn a_file_that_is_emptied_and_copied_again_goes_on_within_its_packet() {
    let bytes = samples(1..=12);
    let folder = starter_trace(&[&bytes[..SAMPLE_PACKET + PREAMBLE + 2 * SAMPLE + 3]]);
    let file = folder.path().join("stream_0");
    let mut follower = Follower::start(folder.path());
    follower.expect_only(1..=6);
    for len in [0, SAMPLE_PACKET] {
        fs::write(&file, &bytes[..len]).unwrap();
        follower.expect_only([]);
    }
    fs::write(&file, &bytes).unwrap();
    follower.expect_only(7..=12);
    assert_eq!(follower.events.warnings(), []);
}

#[test]
fn a_whole_copy_under_another_name_completes_a_packet_that_was_cut() {
    let mut expected = Follower::start(&chunk(1)).take(300, "id");
    let folder = copy_of_chunk(1);
    open_for_writing(&folder.path().join("channel_0_0"))
        .set_len(2000)
        .unwrap();
    let mut follower = Follower::start(folder.path());
    let mut ids = follower.take(151, "id");
    ids.extend(follower.take_rest("id"));
    fs::copy(chunk(1).join("channel_0_0"), folder.path().join(".whole")).unwrap();
    fs::rename(folder.path().join(".whole"), folder.path().join("whole")).unwrap();
    let cut = follower.events.next().unwrap().unwrap_err().to_string();
    assert!(cut.contains("channel_0_0") && cut.contains("2000"), "{cut}");
    ids.extend(follower.take(300 - ids.len(), "id"));
    ids.extend(follower.take_rest("id"));
    ids.sort();
    expected.sort();
    assert_eq!(ids, expected);
}

#[test]
fn a_copy_that_is_made_beside_a_file_and_renamed_over_it_repeats_nothing() {
    let folder = starter_trace(&[&samples(1..=4)]);
    let copy = folder.path().join("stream_0.part");
    let mut follower = Follower::start(folder.path());
    follower.expect_only(1..=4);
    let bytes = samples(1..=8);
    for len in [PREAMBLE, bytes.len()] {
        fs::write(&copy, &bytes[..len]).unwrap();
        follower.expect_only([]);
    }
    fs::rename(&copy, folder.path().join("stream_0")).unwrap();
    follower.expect_only(5..=8);
    assert_eq!(follower.events.warnings(), []);
}

#[test]
fn a_copy_that_stays_is_read_with_a_warning() {
    let folder = starter_trace(&[&samples(1..=4)]);
    let mut follower = Follower::start(folder.path());
    follower.expect_only(1..=4);
    fs::write(folder.path().join("backup"), samples(1..=4)).unwrap();
    follower.expect_only(1..=4);
    let [Warning::SameBytes(original, copy)] = follower.events.warnings() else {
        panic!("{:?}", follower.events.warnings());
    };
    assert!(original.ends_with("stream_0") && copy.ends_with("backup"));
}

#[test]
fn what_is_still_missing_when_following_ends_is_an_error() {
    type Mishap = fn(&Path);
    let mishaps: [(Mishap, &str); 4] = [
        (
            |stream| open_for_writing(stream).set_len(4096).unwrap(),
            "cut off at byte 4096",
        ),
        (|stream| fs::remove_file(stream).unwrap(), "gone"),
        (
            |stream| fs::remove_file(stream.with_file_name("metadata")).unwrap(),
            "no `metadata`",
        ),
        (
            |stream| fs::write(stream.with_file_name("metadata"), "trace {").unwrap(),
            "metadata:1",
        ),
    ];
    for (mishap, reason) in mishaps {
        let folder = copy_of_chunk(1);
        mishap(&folder.path().join("channel_0_0"));
        let follower = Follower::start(folder.path());
        let errors = follower.final_errors();
        assert!(
            errors.len() == 1 && errors[0].contains(reason),
            "{errors:?}"
        );
        assert_eq!(follower.final_errors(), [""; 0]);
    }
}

#[test]
fn the_program_reports_an_absent_stream_when_following_ends() {
    let folder = copy_of_chunk(1);
    fs::remove_file(folder.path().join("channel_1_0")).unwrap();
    let mut viewer = Viewer::start(tsdl!("print", "--follow", folder.path()));
    viewer.lines(1);
    viewer.signal("TERM");
    assert_eq!(viewer.finish().1, Some(1));
}

#[test]
fn metadata_that_is_still_empty_when_following_ends_is_only_a_warning() {
    let folder = copy_of_chunk(1);
    fs::write(folder.path().join("metadata"), "").unwrap();
    let follower = Follower::start(folder.path());
    assert_eq!(follower.final_errors(), [""; 0]);
    let warnings = follower.trace.final_warnings();
    assert!(
        matches!(warnings[..], [Warning::EmptyMetadata(_)]),
        "{warnings:?}"
    );
}

#[test]
fn a_file_that_is_ahead_of_its_index_or_deleted_after_reading_is_not_missing() {
    let folder = copy_of_chunk(1);
    let mut follower = Follower::start(folder.path());
    follower.take(300, "id");
    fs::remove_file(folder.path().join("channel_0_0")).unwrap();
    let next_packet = fs::read(chunk(2).join("channel_1_0")).unwrap();
    append(&folder.path().join("channel_1_0"), &next_packet[..100]);
    assert_eq!(follower.final_errors(), [""; 0]);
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
        assert_eq!(follower.final_errors(), [""; 0], "before {order}");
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
    assert_eq!(follower.events.losses().len(), 0);

    record(&mut session, 5000);
    let mut ids = Vec::new();
    let deadline = Instant::now() + Duration::from_secs(60);
    while ids.last() != Some(&4999) && Instant::now() < deadline {
        ids.extend(follower.take_rest("id"));
    }
    assert!(
        ids.last() == Some(&4999) && ids.is_sorted_by(|earlier, later| earlier < later),
        "{ids:?}"
    );
    assert!(follower.events.discarded_packets() > 0);
}

#[test]
#[ignore = "needs LTTng"]
fn files_that_wrap_before_the_first_look_are_a_loss() {
    let mut session = Session::on_disk(&[
        "--subbuf-size=4096",
        "--tracefile-size=16384",
        "--tracefile-count=3",
    ]);
    let mut follower = Follower::start(Path::new(&session.address));
    record(&mut session, 5000);
    let mut ids = follower.take(1, "id");
    ids.extend(follower.take_rest("id"));
    assert!(ids.len() < 5000 && follower.events.discarded_packets() > 0);
}
