//! Console text among events, and captures that start within an event.

use std::fs;
use std::io::Write;
use std::time::Duration;

use fastrand::Rng;
use tsdl_metadata::Source;
use tsdl_runtime::{Fault, ReadError};
use tsdl_tests::corpus;
use tsdl_tests::process::Run;
use tsdl_trace::model::Metadata;
use tsdl_trace::{ErrorKind, Input, Next, StreamInput, Trace};

use super::board::{CONSOLE_TEXTS, Capture, Mishap, Pace, ReadEvent, Recorded, record};
use crate::fixtures::{PREAMBLE, SAMPLE, samples, starter};

mod board {
    tsdl_macros::tsdl!("fixtures/captures/board.tsdl");
}

/// The paces at which time tells events from other bytes.
const PACES: [Pace; 5] = [
    Pace::Busy,
    Pace::Bursty,
    Pace::Slow,
    Pace::Sleepy,
    Pace::Coarse,
];

const MISHAPS: [Mishap; 3] = [Mishap::TextWithin, Mishap::LostBytes, Mishap::NoiseBefore];

/// Texts that are too short for the hot path to see.
const SHORT_TEXTS: [&str; 4] = ["$ ", "> ", "ok\n", "\n"];

type Items = Vec<Result<ReadEvent, ReadError>>;

/// What the interpreter finds in each of the `captures`.
fn interpret(metadata: &str, captures: &[Capture], resync: bool) -> Vec<Items> {
    let streams = captures.iter().enumerate();
    let streams = streams.map(|(index, capture)| (index.to_string(), capture.bytes.clone()));
    let input = Input::Memory("board".into(), metadata.into(), streams.collect());
    let trace = Trace::options().resync(resync).open_all([input]).unwrap();
    assert_eq!(trace.streams().len(), captures.len());
    let item = |event: Result<tsdl_trace::Event, tsdl_trace::Error>| match event {
        Ok(event) => Ok(ReadEvent {
            offset: event.offset(),
            cycles: event.cycles().unwrap(),
        }),
        Err(error) => match error.kind() {
            ErrorKind::Damage(_, damage) => Err(*damage),
            _ => panic!("{error}"),
        },
    };
    let streams = trace.streams().iter();
    streams
        .map(|stream| stream.messages().events().map(item).collect())
        .collect()
}

fn parse(metadata: &str) -> Metadata {
    let parsed = Source::from_bytes("metadata", metadata.as_bytes()).parse();
    parsed.unwrap().metadata
}

fn recording(metadata: &str, pace: Pace, count: usize, random: &mut Rng) -> Vec<Recorded> {
    record(&parse(metadata), pace, count, random)
}

/// The `events` from their byte `join` on, with console text before one in ten.
fn disturbed_capture(events: &[Recorded], join: usize, random: &mut Rng) -> Capture {
    Capture::new(events, join, |_| {
        let text = CONSOLE_TEXTS[random.usize(..CONSOLE_TEXTS.len())];
        (random.u8(..10) == 0).then_some(text)
    })
}

/// One disturbed capture for each byte of the first events.
fn disturbed_captures(metadata: &str, pace: Pace, random: &mut Rng) -> Vec<Capture> {
    let events = recording(metadata, pace, 50, random);
    let capture = |join: usize| disturbed_capture(&events, join, random);
    (0..60).map(capture).collect()
}

/// For each of `paces` and each seed below `seeds`, what `disturb` makes of a recording.
fn seeded_captures(
    metadata: &str,
    paces: &[Pace],
    seeds: u64,
    disturb: impl Fn(&[Recorded], &mut Rng) -> Capture,
) -> Vec<Capture> {
    let metadata = parse(metadata);
    let mut captures = Vec::new();
    for seed in 0..seeds {
        let mut random = Rng::with_seed(seed);
        for &pace in paces {
            let events = record(&metadata, pace, 40, &mut random);
            captures.push(disturb(&events, &mut random));
        }
    }
    captures
}

fn join_anywhere(events: &[Recorded], random: &mut Rng) -> Capture {
    disturbed_capture(events, random.usize(..100), random)
}

/// What resynchronising gets wrong in some captures.
#[derive(Debug, Default)]
struct Faults {
    /// A false event or a wrong time.
    inventions: Vec<String>,
    /// The loss of an event that is beside no disturbance.
    losses: Vec<String>,
}

fn resync_faults(metadata: &str, captures: &[Capture]) -> Faults {
    let mut faults = Faults::default();
    let all_items = interpret(metadata, captures, true);
    for (index, (capture, items)) in captures.iter().zip(all_items).enumerate() {
        let events = Vec::from_iter(items.into_iter().flatten());
        let locate = |fault: String| format!("capture {index}: {fault}");
        faults
            .inventions
            .extend(capture.invention_in(&events).map(locate));
        faults.losses.extend(capture.loss_in(&events).map(locate));
    }
    println!(
        "{} inventions and {} losses in {} captures",
        faults.inventions.len(),
        faults.losses.len(),
        captures.len()
    );
    faults
}

/// Asserts that nothing is invented. A sound event can look like a piece of a damaged one and is then dropped, so one
/// capture in `captures_per_loss` may lose a further event.
fn assert_resync_invents_nothing(metadata: &str, captures: &[Capture], captures_per_loss: usize) {
    let faults = resync_faults(metadata, captures);
    let loses_few = faults.losses.len() <= captures.len() / captures_per_loss;
    assert!(faults.inventions.is_empty() && loses_few, "{faults:#?}");
}

fn assert_resync_gets_past_joins_and_text(metadata: &str, seeds: u64) {
    let mut captures = seeded_captures(metadata, &PACES, seeds, join_anywhere);
    let mut random = Rng::with_seed(0);
    for pace in PACES {
        captures.extend(disturbed_captures(metadata, pace, &mut random));
    }
    assert_resync_invents_nothing(metadata, &captures, 250);

    // Where any time is as likely as another, other bytes can spell events that nothing tells from true ones.
    let captures = seeded_captures(metadata, &[Pace::Erratic], seeds, join_anywhere);
    let faults = resync_faults(metadata, &captures);
    assert!(
        faults.inventions.len() <= captures.len() / 30,
        "{faults:#?}"
    );
}

fn assert_resync_gets_past_mishaps(metadata: &str, seeds: u64) {
    for mishap in MISHAPS {
        let captures = seeded_captures(metadata, &PACES, seeds, |events, random| {
            Capture::with_mishap(events, mishap, random)
        });
        assert_resync_invents_nothing(metadata, &captures, 50);
    }
}

/// In how many of 1,000 captures text may pass for an event by default, as it can just before the stream's end.
const MISSED_TEXTS: usize = 2;

fn assert_text_is_an_error(metadata: &str, seeds: u64) {
    let mut count = 0;
    let mut misses = Vec::new();
    for seed in 0..seeds {
        let mut random = Rng::with_seed(seed);
        for pace in PACES {
            let events = recording(metadata, pace, 30, &mut random);
            let mut captures = Vec::new();
            for text in CONSOLE_TEXTS.into_iter().chain(SHORT_TEXTS) {
                for place in [0, random.usize(1..events.len())] {
                    captures.push(Capture::new(&events, 0, |index| {
                        (index == place).then_some(text)
                    }));
                }
            }
            for (capture, mut items) in captures.iter().zip(interpret(metadata, &captures, false)) {
                count += 1;
                let last = items.pop().unwrap();
                let Some(error) = last.err().filter(|error| error.fault == Fault::Text) else {
                    misses.push(format!("seed {seed}, {pace:?}: {last:?}"));
                    continue;
                };
                let events = Vec::from_iter(items.into_iter().flatten());
                let expected = capture.events_before_text();
                assert!(expected.starts_with(&events), "seed {seed}, {pace:?}");
                // An event that is nothing but characters cannot be told from the text right after it.
                let text_offset = capture.text_offsets[0];
                let taken_for_text = &capture.bytes[error.offset as usize..text_offset as usize];
                assert!(taken_for_text.is_ascii() && events.len() + 1 >= expected.len());
            }
        }
    }
    println!("{} texts of {count} were missed", misses.len());
    assert!(misses.len() * 1000 <= count * MISSED_TEXTS, "{misses:#?}");
}

fn assert_no_event_is_taken_for_text(metadata: &str, seeds: u64) {
    for seed in 0..seeds {
        let mut random = Rng::with_seed(seed);
        let captures = PACES
            .map(|pace| Capture::new(&recording(metadata, pace, 1000, &mut random), 0, |_| None));
        for resync in [false, true] {
            for (capture, items) in captures.iter().zip(interpret(metadata, &captures, resync)) {
                let events = Vec::from_iter(items.into_iter().flatten());
                assert_eq!(capture.fault_in(&events), None, "seed {seed}");
                assert!(
                    resync || events == capture.events_before_text(),
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn resync_invents_no_event_and_no_time() {
    assert_resync_gets_past_joins_and_text(board::METADATA, 100);
}

#[test]
fn resync_drops_the_pieces_of_a_damaged_event() {
    assert_resync_gets_past_mishaps(board::METADATA, 60);
}

#[test]
fn text_is_an_error_by_default() {
    assert_text_is_an_error(board::METADATA, 10);
}

#[test]
fn no_event_is_taken_for_text() {
    assert_no_event_is_taken_for_text(board::METADATA, 3);
}

fn zephyr() -> String {
    fs::read_to_string(corpus("traces/zephyr/metadata")).unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn resync_invents_nothing_with_zephyrs_metadata() {
    assert_resync_gets_past_joins_and_text(&zephyr(), 300);
}

#[test]
#[ignore = "needs the corpus"]
fn resync_drops_the_pieces_of_a_damaged_event_with_zephyrs_metadata() {
    assert_resync_gets_past_mishaps(&zephyr(), 150);
}

#[test]
#[ignore = "needs the corpus"]
fn text_is_told_from_events_with_zephyrs_metadata() {
    assert_text_is_an_error(&zephyr(), 30);
    assert_no_event_is_taken_for_text(&zephyr(), 10);
}

#[test]
#[ignore = "needs the corpus"]
fn zephyrs_own_stream_is_joined_at_every_byte_and_takes_any_text() {
    const EVENT_BYTES: usize = 33;
    let stream = fs::read(corpus("traces/zephyr/channel0_0")).unwrap();
    let trace = Trace::open(corpus("traces/zephyr")).unwrap();
    let recorded = |(event, bytes): (Result<tsdl_trace::Event, _>, &[u8])| Recorded {
        cycles: event.ok().unwrap().cycles().unwrap(),
        bytes: bytes.to_vec(),
    };
    let events = Vec::from_iter(trace.events().zip(stream.chunks(EVENT_BYTES)).map(recorded));
    let joins = 0..stream.len() - EVENT_BYTES;
    let mut captures = Vec::from_iter(joins.map(|join| Capture::new(&events, join, |_| None)));
    for text in CONSOLE_TEXTS {
        for place in 0..events.len() {
            captures.push(Capture::new(&events, 0, |index| {
                (index == place).then_some(text)
            }));
        }
    }
    assert_resync_invents_nothing(&zephyr(), &captures, usize::MAX);
}

/// What a `Feed` finds in `bytes`, which come in chunks of `chunk_len`.
fn feed(bytes: &[u8], resync: bool, chunk_len: usize) -> Vec<Result<u64, ReadError>> {
    let mut feed = board::Feed::new(vec![0; 2048]);
    if resync {
        feed = feed.resync();
    }
    let mut items = Vec::new();
    for mut chunk in bytes.chunks(chunk_len) {
        while let Some(item) = feed.next(&mut chunk) {
            items.push(item.map(|event| event.cycles().unwrap()));
        }
    }
    while let Some(item) = feed.finish() {
        items.push(item.map(|event| event.cycles().unwrap()));
    }
    items
}

#[test]
fn generated_readers_and_feeds_agree_with_the_interpreter() {
    let mut random = Rng::with_seed(7);
    for pace in PACES {
        let mut captures = disturbed_captures(board::METADATA, pace, &mut random);
        captures.truncate(12);
        for resync in [true, false] {
            if !resync {
                // By default, only a capture that starts with an event can be read.
                captures.truncate(1);
            }
            for (capture, items) in
                captures
                    .iter()
                    .zip(interpret(board::METADATA, &captures, resync))
            {
                let expected =
                    Vec::from_iter(items.into_iter().map(|item| item.map(|it| it.cycles)));
                let mut reader = board::Reader::new(&capture.bytes);
                if resync {
                    reader = reader.resync();
                }
                let read = reader.map(|item| item.map(|event| event.cycles().unwrap()));
                assert_eq!(Vec::from_iter(read), expected);
                assert_eq!(feed(&capture.bytes, resync, random.usize(1..100)), expected);
            }
        }
    }
}

#[test]
fn generated_readers_and_feeds_find_a_lone_line_end_or_prompt() {
    let events = recording(board::METADATA, Pace::Busy, 600, &mut Rng::with_seed(5));
    for text in ["\r\n", "$ "] {
        for place in (1..events.len()).step_by(23) {
            let capture = Capture::new(&events, 0, |index| (index == place).then_some(text));
            let reader = board::Reader::new(&capture.bytes);
            let read = Vec::from_iter(reader.map(|item| item.map(|it| it.cycles().unwrap())));
            let error = read[place].unwrap_err();
            assert_eq!(
                (error.fault, error.offset),
                (Fault::Text, capture.text_offsets[0])
            );
            for chunk_len in [1, 100, 5000] {
                assert_eq!(feed(&capture.bytes, false, chunk_len), read, "{place}");
            }
        }
    }
}

#[test]
fn an_error_shows_the_text_and_counts_the_doubtful_events() {
    let events = recording(board::METADATA, Pace::Busy, 20, &mut Rng::with_seed(1));
    let capture = Capture::new(&events, 0, |index| (index == 5).then_some(CONSOLE_TEXTS[2]));
    let mut errors = board::Reader::new(&capture.bytes)
        .resync()
        .filter_map(Result::err);
    let offset = capture.text_offsets[0];
    let message = format!("at byte {offset}: found console text \"uart:~$ \"; skipped 18 bytes");
    assert_eq!(errors.next().unwrap().to_string(), message);

    // The line loses a byte of an event.
    let mut bytes = Capture::new(&events, 0, |_| None).bytes;
    bytes.remove(offset as usize + 1);
    let items = feed(&bytes, true, 64);
    let times = Vec::from_iter(items.iter().copied().flatten());
    assert!(
        times
            .iter()
            .all(|&time| events.iter().any(|event| event.cycles == time))
    );
    let dropped: usize = items
        .iter()
        .filter_map(|item| Some(item.err()?.doubtful_events()))
        .sum();
    assert!(dropped > 0 && times.len() >= events.len() - 3, "{items:?}");
}

#[test]
fn a_long_boot_log_is_skipped_whole() {
    let events = recording(board::METADATA, Pace::Busy, 20, &mut Rng::with_seed(2));
    let log = CONSOLE_TEXTS.concat().repeat(20);
    let bytes = [log.as_bytes(), &Capture::new(&events, 0, |_| None).bytes].concat();
    let items = feed(&bytes, true, 50);
    assert_eq!(items[0].unwrap_err().skipped, Some(log.len() as u64));
    assert_eq!(
        items[1..],
        Vec::from_iter(events.iter().map(|event| Ok(event.cycles)))
    );
}

#[test]
fn a_reset_gets_its_warning_after_the_banner() {
    let events = recording(board::METADATA, Pace::Busy, 20, &mut Rng::with_seed(4));
    let boot = Capture::new(&events, 0, |index| (index == 0).then_some(CONSOLE_TEXTS[0]));
    let folder = tsdl_tests::folder_with(&[
        ("metadata", board::METADATA.as_bytes()),
        ("line", &boot.bytes.repeat(2)),
    ]);
    let outcome = tsdl!("check", folder.path(), "--resync").outcome();
    assert!(
        outcome.err.contains("reset of the board"),
        "{}",
        outcome.err
    );
}

#[test]
fn text_within_a_packet_is_no_event() {
    let mut stream = samples((1..=8).map(|time| time << 20));
    let offset = PREAMBLE + SAMPLE;
    stream.splice(offset..offset, *b"watchdog was fed\r\n");
    let items = Vec::from_iter(
        starter::Reader::new(&stream)
            .resync()
            .map(|item| item.map(|it| it.cycles())),
    );
    let error = items[1].unwrap_err();
    assert_eq!(
        (error.offset, error.text()),
        (offset as u64, Some("watchdog was fed\r\n"))
    );
    assert_eq!(items[2..], [5, 6, 7, 8].map(|time| Ok(Some(time << 20))));
}

#[test]
fn events_that_wait_for_later_ones_are_given_when_the_line_falls_silent() {
    let events = recording(board::METADATA, Pace::Busy, 6, &mut Rng::with_seed(3));
    let bytes = Capture::new(&events, 0, |_| None).bytes;

    let mut feed = board::Feed::new([0; 1024]).resync();
    assert!(feed.next(&mut &bytes[..]).is_none());
    for event in &events {
        assert_eq!(feed.pause().unwrap().unwrap().cycles(), Some(event.cycles));
    }

    let folder = tsdl_tests::folder_with(&[("metadata", board::METADATA.as_bytes())]);
    let (reader, mut writer) = std::io::pipe().unwrap();
    let stream = StreamInput::Reader("line".into(), Box::new(reader));
    let input = Input::Parts(folder.path().join("metadata"), vec![stream]);
    let mut read = Trace::options()
        .resync(true)
        .open_all([input])
        .unwrap()
        .events();
    writer.write_all(&bytes).unwrap();
    for event in &events {
        let Next::Item(Ok(next)) = read.next_timeout(Duration::from_secs(60)) else {
            panic!("the event at {} does not come", event.cycles);
        };
        assert_eq!(next.cycles(), Some(event.cycles));
    }
}
