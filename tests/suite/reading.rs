//! Folders, the merge, messages, filters and growing input.

use std::fs;
use std::io::Write;
use std::time::Duration;

use tsdl_tests::folder_with;
use tsdl_trace::model::Scope;
use tsdl_trace::{Bundle, Event, Events, Input, Lost, Message, Next, StreamInput, Trace};

use crate::fixtures::{
    DISCARDED_OFFSET, PREAMBLE, SAMPLE, SAMPLE_PACKET, app, recording, samples, starter,
    starter_trace, values,
};

#[test]
fn streams_merge_by_time_and_ties_by_stream() {
    let mut rng = fastrand::Rng::with_seed(1);
    let times =
        Vec::from_iter((0..13).map(|_| Vec::from_iter((0..500).filter(|_| rng.u8(..) < 40))));
    let streams = Vec::from_iter(times.iter().map(|times| samples(times.iter().copied())));
    let folder = starter_trace(&Vec::from_iter(streams.iter().map(Vec::as_slice)));
    let events = Trace::open(&folder).unwrap().events().map(Result::unwrap);
    let order = Vec::from_iter(events.map(|event| (event.time(), event.stream().id())));
    assert!(order.is_sorted());
    assert_eq!(order.len(), times.concat().len());
}

#[test]
fn a_packet_that_ends_late_holds_no_event_back() {
    let mut late = samples([1, 2, 3, 4, 10, 11]);
    // These bytes are the `timestamp_end` of the first packet.
    late[20..28].copy_from_slice(&50u64.to_le_bytes());
    let folder = starter_trace(&[&late, &samples([20])]);
    assert_eq!(
        values(Trace::open(&folder).unwrap().events()),
        [1, 2, 3, 4, 10, 11, 20]
    );
}

#[test]
fn traces_are_found_at_any_depth_and_other_files_are_left_alone() {
    let metadata = starter::METADATA.as_bytes();
    let folder = folder_with(&[
        ("kernel/metadata", metadata),
        ("kernel/channel_0", &samples([2])),
        ("kernel/index/channel_0.idx", b"\xc1\xf1\xdc\xc1"),
        ("kernel/.hidden", b"\x01"),
        ("kernel/notes.txt", b"Recorded on the second board.\n"),
        ("ust/uid/0/64-bit/metadata", metadata),
        ("ust/uid/0/64-bit/channel_0", &samples([1, 3])),
    ]);
    let trace = Trace::options()
        .force_correlate(true)
        .open(&folder)
        .unwrap();
    assert_eq!(values(trace.events()), [1, 2, 3]);
    assert!(matches!(trace.warnings(), [warning] if warning.to_string().contains("notes.txt")));
}

#[test]
fn messages_frame_events_and_tell_losses() {
    let mut stream = samples(1..=12);
    stream.drain(SAMPLE_PACKET..2 * SAMPLE_PACKET);
    stream[SAMPLE_PACKET + DISCARDED_OFFSET] = 7;
    let folder = starter_trace(&[&stream]);
    let trace = Trace::open(&folder).unwrap();
    let letters = trace.messages().map(|message| match message.unwrap() {
        Message::StreamBegin(_) => "<".to_owned(),
        Message::PacketBegin(..) => "(".to_owned(),
        Message::Event(_) => ".".to_owned(),
        Message::PacketEnd(..) => ")".to_owned(),
        Message::Loss(loss) => format!(
            "{}{}",
            loss.count.unwrap(),
            if loss.kind == Lost::Events { 'e' } else { 'p' }
        ),
        _ => ">".to_owned(),
    });
    assert_eq!(letters.collect::<String>(), "<(....)7e1p(....)>");

    let mut events = trace.events();
    assert_eq!(events.by_ref().count(), 8);
    assert_eq!(
        (events.discarded_events(), events.discarded_packets()),
        (7, 1)
    );
    assert_eq!(
        events.losses()[1]
            .range
            .unwrap()
            .map(|moment| moment.cycles),
        [4, 9]
    );
}

#[test]
fn a_time_range_is_inclusive_and_skips_packets() {
    let folder = starter_trace(&[&samples(0..40_000)]);
    let trace = Trace::options()
        .begin(39_001_000)
        .end(39_004_000)
        .open(&folder)
        .unwrap();
    assert_eq!(values(trace.events()), [39_001, 39_002, 39_003, 39_004]);
    assert!(trace.messages().count() < 20);
}

#[test]
fn a_reboot_hides_no_event_from_a_range_and_is_no_loss() {
    let folder = starter_trace(&[&[samples(100..112), samples(1..=6)].concat()]);
    assert_eq!(
        values(Trace::options().end(5000).open(&folder).unwrap().events()),
        [1, 2, 3, 4, 5]
    );
    let mut events = Trace::open(&folder).unwrap().events();
    assert_eq!((events.by_ref().count(), events.losses().len()), (18, 0));
}

#[test]
fn files_with_the_same_ids_are_one_stream_only_where_they_agree() {
    let [metadata, stream] =
        ["metadata", "channel_0"].map(|name| fs::read(recording().join(name)).unwrap());
    let count = |other: &[u8]| {
        let folder = folder_with(&[
            ("a/metadata", &metadata),
            ("a/s", &stream),
            ("b/metadata", &metadata),
            ("b/s", other),
        ]);
        Trace::open(&folder)
            .unwrap()
            .events()
            .map(Result::unwrap)
            .count()
    };
    let mut other_board = stream.clone();
    let name = stream
        .windows(4)
        .position(|bytes| bytes == b"app\0")
        .unwrap();
    other_board[name] = b'o';
    assert_eq!(
        [count(&stream), count(&stream[4096..]), count(&other_board)],
        [150, 150, 300]
    );
}

#[test]
fn filters_and_handles_agree_with_names() {
    let trace = Trace::options()
        .events(["app:re*"])
        .open(recording())
        .unwrap();
    let status = trace.handle(Scope::Payload, "status").unwrap();
    assert!(
        trace
            .handle(Scope::Payload, "staus")
            .unwrap_err()
            .to_string()
            .contains("`status`")
    );
    let is_failure = |event: &Event| {
        let status = event.get(&status).unwrap().as_u64();
        assert_eq!(status, event.payload().get("status").unwrap().as_u64());
        status == Some(500)
    };
    assert_eq!(
        trace
            .events()
            .map(Result::unwrap)
            .filter(is_failure)
            .count(),
        15
    );
    let error = Trace::options()
        .events(["app:reqest"])
        .open(recording())
        .unwrap_err();
    assert!(error.to_string().contains("app:request"), "{error}");
}

#[test]
fn streams_and_packets_go_to_threads() {
    let trace = Trace::open(recording()).unwrap();
    let packets = Vec::from_iter(
        trace
            .streams()
            .iter()
            .flat_map(|stream| stream.packets().unwrap()),
    );
    let threads = Vec::from_iter(
        packets
            .into_iter()
            .map(|packet| std::thread::spawn(move || packet.events().count())),
    );
    assert!(threads.len() > 2);
    assert_eq!(
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum::<usize>(),
        300
    );
}

#[test]
fn a_bundle_takes_events_to_a_thread() {
    let events = Vec::from_iter(
        Trace::open(recording())
            .unwrap()
            .events()
            .map(Result::unwrap),
    );
    let picked = events.iter().rev().step_by(7).chain(&events[..9]);
    let mut bundle = Bundle::default();
    for event in picked.clone() {
        bundle.push(event);
    }
    let thread = std::thread::spawn(move || format!("{:?}", Vec::from_iter(bundle.into_events())));
    assert_eq!(
        thread.join().unwrap(),
        format!("{:?}", Vec::from_iter(picked))
    );
}

#[test]
fn a_feed_gives_a_readers_events_from_chunks_of_any_size() {
    let bytes = fs::read(recording().join("channel_0")).unwrap();
    let wanted = Vec::from_iter(app::Reader::new(&bytes).map(|event| format!("{event:?}")));
    for size in (1..70).chain([4095, 4096, 4097, bytes.len()]) {
        let mut feed = app::Feed::new([0; 256]);
        let mut events = Vec::new();
        for mut chunk in bytes.chunks(size) {
            while let Some(event) = feed.next(&mut chunk) {
                events.push(format!("{event:?}"));
            }
        }
        assert!(feed.finish().is_none());
        assert_eq!(events, wanted, "chunks of {size}");
    }
}

fn await_values(events: &mut Events, count: usize) -> Vec<u64> {
    values(
        (0..count).map(|_| match events.next_timeout(Duration::from_secs(30)) {
            Next::Item(event) => event,
            other => panic!("{other:?}"),
        }),
    )
}

fn assert_idle(events: &mut Events) {
    assert!(matches!(
        events.next_timeout(Duration::from_millis(30)),
        Next::TimedOut
    ));
}

#[test]
fn a_pipe_is_decoded_as_bytes_arrive() {
    let folder = starter_trace(&[]);
    let bytes = samples(1..=6);
    let (reader, mut writer) = std::io::pipe().unwrap();
    let input = Input::Parts(
        folder.path().join("metadata"),
        vec![StreamInput::Reader("pipe".into(), Box::new(reader))],
    );
    let mut events = Trace::options().open_all([input]).unwrap().events();
    let (first, rest) = bytes.split_at(PREAMBLE + SAMPLE + 3);
    writer.write_all(first).unwrap();
    assert_eq!(await_values(&mut events, 1), [1]);
    assert_idle(&mut events);
    writer.write_all(rest).unwrap();
    drop(writer);
    assert_eq!(values(events), [2, 3, 4, 5, 6]);
}

#[test]
fn following_takes_in_more_bytes_and_files() {
    let bytes = samples(1..=6);
    let folder = starter_trace(&[&bytes[..SAMPLE_PACKET + 5]]);
    let mut events = Trace::options()
        .follow(true)
        .open(&folder)
        .unwrap()
        .events();
    assert_eq!(await_values(&mut events, 4), [1, 2, 3, 4]);
    assert_idle(&mut events);
    let mut file = fs::File::options()
        .append(true)
        .open(folder.path().join("stream_0"))
        .unwrap();
    file.write_all(&bytes[SAMPLE_PACKET + 5..]).unwrap();
    assert_eq!(await_values(&mut events, 2), [5, 6]);
    fs::write(folder.path().join("later"), samples([7])).unwrap();
    assert_eq!(await_values(&mut events, 1), [7]);
}
