//! Clocks, byte orders and events that differ from what the metadata promises.

use std::time::Duration;

use tempfile::TempDir;
use tsdl_runtime::MAGIC;
use tsdl_tests::folder_with;
use tsdl_tests::process::Run;
use tsdl_trace::{Next, Trace};

use super::{numbers, outcome_with_input};

mod ticks {
    tsdl_macros::tsdl!(
        text = "typealias integer { size = 32; } := u32; trace { byte_order = le; };
                stream { event.header := struct { u32 timestamp; integer { size = 16; } id; }; };
                event { name = tick; id = 16; fields := struct { u32 n; }; };"
    );
}

const TICK_BYTES: usize = 10;

fn ticks(timestamps: impl IntoIterator<Item = u32>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (n, timestamp) in (0u32..).zip(timestamps) {
        bytes.extend([&timestamp.to_le_bytes()[..], &[16, 0], &n.to_le_bytes()].concat());
    }
    bytes
}

fn trace(stream: &[u8]) -> TempDir {
    folder_with(&[("metadata", ticks::METADATA.as_bytes()), ("stream", stream)])
}

#[test]
fn a_counter_that_wraps_early_is_named_and_unwrapped_by_every_reader() {
    let times = Vec::from_iter((0..200).map(|index| index * 30_000_000));
    let stream = ticks(times.iter().map(|time| (time % 1_000_000_000) as u32));
    let folder = trace(&stream);
    assert!(
        tsdl!("check", folder.path())
            .outcome()
            .err
            .contains("--clock-period")
    );
    let unwrapped = tsdl!("print", folder.path(), "--clock-period=1s").outcome();
    assert_eq!(
        (
            unwrapped.out.matches("(+0.030000000)").count(),
            &*unwrapped.err
        ),
        (199, "")
    );

    let period = Duration::from_secs(1);
    let events = Trace::options()
        .clock_period(period)
        .open(&folder)
        .unwrap()
        .events();
    assert!(
        events
            .map(|event| event.unwrap().cycles().unwrap())
            .eq(times.clone())
    );
    let reader = ticks::Reader::new(&stream).clock_period(period);
    assert!(
        reader
            .map(|event| event.unwrap().cycles().unwrap())
            .eq(times.clone())
    );
    let mut feed = ticks::Feed::new([0; 4096]).clock_period(period);
    let mut chunk = &stream[..];
    for time in times {
        assert_eq!(feed.next(&mut chunk).unwrap().unwrap().cycles(), Some(time));
    }
}

const PACKETS: &str =
    "typealias integer { size = 32; } := u32; typealias integer { size = 64; } := u64;
    trace { byte_order = le; packet.header := struct { u32 magic; }; };
    stream { packet.context := struct { u32 packet_size; u64 timestamp_begin; u64 timestamp_end; };
             event.header := struct { u64 timestamp; }; };
    event { name = tick; fields := struct { u32 n; }; };";

/// Big-endian packets of two events, which come each 20 s on a counter that wraps after 50 s.
fn big_endian_packets() -> Vec<u8> {
    let timestamp = |n: u32| (u64::from(n) * 20 % 50 * 1_000_000_000).to_be_bytes();
    let mut bytes = Vec::new();
    for first in [0, 2, 4, 6] {
        bytes.extend([MAGIC, 48 * 8].map(u32::to_be_bytes).concat());
        bytes.extend([first, first + 1].map(timestamp).concat());
        for n in [first, first + 1] {
            bytes.extend([&timestamp(n)[..], &n.to_be_bytes()].concat());
        }
    }
    bytes
}

#[test]
fn packets_are_read_in_the_other_byte_order_and_past_early_wraps() {
    let stream = big_endian_packets();
    let folder = folder_with(&[("metadata", PACKETS.as_bytes()), ("stream", &stream)]);
    tsdl!("print", folder.path()).refusal(&["byte-swapped", "--byte-order be"]);

    let options = ["--byte-order=be", "--clock-period=50"];
    let late = tsdl!("print", folder.path(), "--begin=90")
        .args(options)
        .text();
    assert_eq!(numbers(&late), [5, 6, 7]);
    assert_eq!(
        tsdl!("check", folder.path())
            .args(options)
            .outcome()
            .err
            .matches("warning:")
            .count(),
        0
    );
    let piped = outcome_with_input(
        tsdl!("print", "-", "--metadata", folder.path()).args(options),
        &stream,
    );
    assert_eq!(piped.out.matches("(+20.000000000)").count(), 7);

    let out = tempfile::tempdir().unwrap();
    let copy = out.path().join("copy");
    tsdl!("convert", folder.path(), "--to=ctf", "-o", copy)
        .args(options)
        .text();
    assert_eq!(tsdl!("print", copy).text(), piped.out);
    let log = out.path().join("log");
    tsdl!(
        "convert",
        folder.path(),
        "--to=cpel",
        "--cpel-byte-order=le",
        "-o",
        log
    )
    .args(options)
    .text();
    assert_eq!(tsdl!("print", log).text().lines().count(), 8);
}

/// The field `n` of the events in a CTF copy of a stream with these 64-bit `times`, and the warnings of reading it.
fn copied_order(times: &[u64]) -> (Vec<u64>, String) {
    let mut stream = [MAGIC, 8 * (24 + 12 * times.len() as u32)]
        .map(u32::to_le_bytes)
        .concat();
    stream.extend(
        [times[0], times[times.len() - 1]]
            .map(u64::to_le_bytes)
            .concat(),
    );
    for (n, time) in (0u32..).zip(times) {
        stream.extend([&time.to_le_bytes()[..], &n.to_le_bytes()].concat());
    }
    let folder = folder_with(&[("metadata", PACKETS.as_bytes()), ("stream", &stream)]);
    let out = tempfile::tempdir().unwrap();
    let copy = out.path().join("copy");
    tsdl!("convert", folder.path(), "--to=ctf", "-o", copy).text();
    let outcome = tsdl!("print", copy).outcome();
    (numbers(&outcome.out), outcome.err)
}

#[test]
fn a_copy_keeps_the_order_where_the_clock_starts_again_and_sorts_swapped_events() {
    let swapped = copied_order(&[100, 300, 200, 400]);
    assert_eq!(swapped, (vec![0, 2, 1, 3], String::new()));

    let mut random = fastrand::Rng::with_seed(1);
    for period in [65_536, 67_108_864_000] {
        for count in [8, 20_000] {
            let mut time = 0;
            let times = Vec::from_iter((0..count).map(|_| {
                time += random.u64(period / 8..period / 3);
                time % period
            }));
            assert!(copied_order(&times).0.into_iter().eq(0..count));
        }
    }
    // Two boots with the same times, and a swap in the second.
    let boots = [1, 2, 90, 1, 2, 90, 89].map(|seconds| seconds * 1_000_000_000);
    assert!(copied_order(&boots).0.into_iter().eq(0..7));
}

#[test]
fn a_byte_swapped_id_names_the_other_byte_order() {
    let folder = trace(&[0, 0, 0, 1, 0, 16, 0, 0, 0, 7]);
    tsdl!("print", folder.path()).refusal(&["--byte-order be"]);
    assert_eq!(
        numbers(&tsdl!("print", folder.path(), "--byte-order=be").text()),
        [7]
    );
}

#[test]
fn a_reset_at_any_time_gets_a_warning_and_a_long_idle_time_none() {
    for count in [4, 100, 300] {
        let run = (1..=count).map(|index| index * 10_000_000);
        let outcome = tsdl!("print", trace(&ticks(run.clone().chain(run))).path()).outcome();
        assert_eq!(
            (outcome.out.lines().count(), outcome.code),
            (2 * count as usize, Some(0))
        );
        assert!(outcome.err.contains("reset of the board"), "{count}");
    }
    let idle = ticks([10, 20, 30, 40, 3_000_000_000, 3_000_000_010, 1_500_000_000]);
    assert_eq!(tsdl!("print", trace(&idle).path()).outcome().err, "");
}

#[test]
fn a_packets_end_tells_a_gap_of_almost_a_period_from_swapped_events() {
    const METADATA: &str = "/* CTF 1.8 */
        typealias integer { size = 32; } := u32; typealias integer { size = 64; } := u64;
        trace { major = 1; minor = 8; byte_order = le; };
        stream {
            packet.context := struct { u64 timestamp_begin; u64 timestamp_end; };
            event.header := struct { u32 timestamp; };
        };
        event { name = tick; };";
    let warnings = |end: u64| {
        let context = [1000, end].map(u64::to_le_bytes).concat();
        let events = [1000, 990, 5000].map(u32::to_le_bytes).concat();
        let stream = [context, events].concat();
        let folder = folder_with(&[("metadata", METADATA.as_bytes()), ("stream", &stream)]);
        tsdl!("print", folder.path()).outcome().err
    };
    assert_eq!(warnings((1 << 32) + 5000), "");
    for end in [5000, (1 << 32) + 1000] {
        assert!(warnings(end).contains("at byte 20: the timestamp steps back"));
    }
}

#[test]
fn the_error_points_at_an_event_that_is_longer_than_declared() {
    let mut stream = ticks((1..20).map(|index| index * 1000));
    let end = 10 * TICK_BYTES;
    stream.splice(end..end, [1, 2, 3]);
    tsdl!("print", trace(&stream).path())
        .refusal(&["at byte 100", "`tick` at byte 90, which may be longer"]);

    // These extra bytes frame as an event, so the fault shows later.
    stream.splice(end..end + 3, [1, 2, 3, 200, 16, 0]);
    tsdl!("print", trace(&stream).path())
        .refusal(&["at byte 110", "`tick` at byte 90, which may be longer"]);
}

#[test]
fn a_half_written_event_is_an_error_when_following_ends() {
    let stream = ticks([1000, 2000, 3000]);
    for (len, error_count) in [(2 * TICK_BYTES, 0), (2 * TICK_BYTES + 5, 1)] {
        let folder = trace(&stream[..len]);
        let trace = Trace::options().follow(true).open(&folder).unwrap();
        let mut events = trace.events();
        for _ in 0..2 {
            assert!(matches!(
                events.next_timeout(Duration::from_secs(60)),
                Next::Item(Ok(_))
            ));
        }
        assert!(matches!(
            events.next_timeout(Duration::from_millis(100)),
            Next::TimedOut
        ));
        let errors = trace.final_errors();
        assert_eq!(errors.len(), error_count);
        assert!(
            errors
                .iter()
                .all(|error| error.to_string().contains("at byte 20"))
        );
    }
}
