//! Packets of several streams in one file or pipe.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use tsdl_runtime::MAGIC;
use tsdl_tests::folder_with;
use tsdl_trace::{Input, Message, Options, StreamInput, Trace, Warning};

/// Metadata whose packets tell their stream by the field `key`, which ends their header or starts their context.
fn metadata(key: &str) -> String {
    let field = format!("u32 {key};");
    let (in_header, in_context) = if key == "cpu_id" {
        ("", &*field)
    } else {
        (&*field, "")
    };
    let stream = |id: &str, event_stream: &str| {
        format!(
            "stream {{ {id} packet.context := struct {{ {in_context} u32 packet_size; u64 timestamp_begin;
                 u64 timestamp_end; u32 packet_seq_num; u32 events_discarded; }};
               event.header := struct {{ u64 timestamp; }}; }};
             event {{ name = tick; {event_stream} fields := struct {{ u32 n; }}; }};"
        )
    };
    let streams = if key == "stream_id" {
        (0..3)
            .map(|id| stream(&format!("id = {id};"), &format!("stream_id = {id};")))
            .collect()
    } else {
        stream("", "")
    };
    format!(
        "typealias integer {{ size = 32; }} := u32; typealias integer {{ size = 64; }} := u64;
         trace {{ byte_order = le; packet.header := struct {{ u32 magic; {in_header} }}; }}; {streams}"
    )
}

fn packet(key: u32, sequence: u32, discarded: u32, times: &[u64]) -> Vec<u8> {
    let bits = 8 * (36 + 12 * times.len() as u32);
    let mut bytes = [MAGIC, key, bits].map(u32::to_le_bytes).concat();
    bytes.extend(
        [times[0], times[times.len() - 1]]
            .map(u64::to_le_bytes)
            .concat(),
    );
    bytes.extend([sequence, discarded].map(u32::to_le_bytes).concat());
    for time in times {
        bytes.extend(time.to_le_bytes());
        bytes.extend(key.to_le_bytes());
    }
    bytes
}

/// The packets of three CPUs, with events at the times below `count`, in the order in which they fill up. Each CPU
/// loses as many events as its number says.
fn packets(count: u64, random: &mut Rng) -> Vec<(u32, Vec<u8>)> {
    let mut open = [const { Vec::new() }; 3];
    let mut sequences = [0; 3];
    let mut packets = Vec::new();
    for time in 0..count {
        let cpu = if count - time <= 3 {
            (time % 3) as usize
        } else {
            random.usize(..3)
        };
        open[cpu].push(time);
        if random.u8(..4) == 0 || count - time <= 3 {
            let key = cpu as u32;
            packets.push((
                key,
                packet(key, sequences[cpu], key * sequences[cpu].min(1), &open[cpu]),
            ));
            sequences[cpu] += 1;
            open[cpu].clear();
        }
    }
    packets
}

#[derive(Debug, Default, PartialEq)]
struct Reading {
    times: Vec<u64>,
    /// The events that each stream has lost, by the key in its events.
    losses: BTreeMap<u64, u64>,
    stream_count: usize,
    error_count: usize,
    warnings: Vec<Warning>,
}

fn read(metadata: &str, bytes: &[u8], is_pipe: bool, resync: bool) -> Reading {
    read_with(Trace::options().resync(resync), metadata, bytes, is_pipe)
}

fn read_with(options: Options, metadata: &str, bytes: &[u8], is_pipe: bool) -> Reading {
    let folder = folder_with(&[("metadata", metadata.as_bytes()), ("capture", bytes)]);
    let stream = if is_pipe {
        StreamInput::Reader("capture".into(), Box::new(Cursor::new(bytes.to_vec())))
    } else {
        StreamInput::Path(folder.path().join("capture"))
    };
    let input = Input::Parts(folder.path().join("metadata"), vec![stream]);
    let mut reading = Reading::default();
    let mut keys = BTreeMap::new();
    for message in options.open_all([input]).unwrap().messages() {
        match message {
            Ok(Message::Event(event)) => {
                reading.times.push(event.cycles().unwrap());
                keys.insert(
                    event.stream().index(),
                    event.payload().get("n").unwrap().as_u64().unwrap(),
                );
            }
            Ok(Message::Loss(loss)) => {
                *reading
                    .losses
                    .entry(keys.get(&loss.stream.index()).copied().unwrap_or(u64::MAX))
                    .or_default() += loss.count.unwrap()
            }
            Ok(Message::StreamBegin(_)) => reading.stream_count += 1,
            Ok(Message::Warning(warning)) => reading.warnings.push(Warning::clone(&warning)),
            Ok(_) => {}
            Err(_) => reading.error_count += 1,
        }
    }
    reading
}

fn whole_reading(count: u64) -> Reading {
    Reading {
        times: (0..count).collect(),
        losses: [(1, 1), (2, 2)].into(),
        stream_count: 3,
        ..Reading::default()
    }
}

#[test]
fn streams_in_one_file_or_pipe_are_merged_by_time_and_keep_their_losses() {
    let mut random = Rng::with_seed(1);
    for key in ["stream_instance_id", "cpu_id", "stream_id"] {
        let mut packets = packets(20_000, &mut random);
        for is_concatenated in [false, true] {
            if is_concatenated {
                packets.sort_by_key(|(key, _)| *key);
            }
            let bytes = Vec::from_iter(packets.iter().flat_map(|(_, bytes)| bytes).copied());
            for is_pipe in [false, true] {
                let reading = read(&metadata(key), &bytes, is_pipe, false);
                assert!(
                    reading == whole_reading(20_000),
                    "{key}, {is_concatenated}, {is_pipe}: {:?} {:?}",
                    reading.warnings,
                    reading.losses
                );
            }
        }
    }
}

#[test]
fn text_between_the_packets_of_several_streams_is_reported_once() {
    let mut bytes = Vec::new();
    for (index, (_, packet)) in packets(200, &mut Rng::with_seed(2)).into_iter().enumerate() {
        if index % 10 == 0 && index < 30 {
            bytes.extend(b"the watchdog was fed\r\n");
        }
        bytes.extend(packet);
    }
    let expected = Reading {
        error_count: 3,
        ..whole_reading(200)
    };
    for is_pipe in [false, true] {
        assert_eq!(
            read(&metadata("stream_instance_id"), &bytes, is_pipe, true),
            expected
        );
    }
}

#[test]
fn a_writer_that_moves_between_cpus_is_one_stream() {
    let bytes = [
        packet(0, 0, 0, &[0, 1]),
        packet(1, 1, 0, &[2]),
        packet(0, 2, 0, &[3]),
    ]
    .concat();
    let expected = Reading {
        times: vec![0, 1, 2, 3],
        stream_count: 1,
        ..Reading::default()
    };
    for is_pipe in [false, true] {
        assert_eq!(read(&metadata("cpu_id"), &bytes, is_pipe, false), expected);
    }
}

#[test]
fn a_pipe_that_outgrows_its_backlog_stays_in_order_while_one_stream_is_idle() {
    const EVENTS_IN_PACKET: u64 = 4000;
    const PACKET_COUNT: u32 = 400;
    let mut bytes = packet(1, 0, 0, &[0]);
    for sequence in 0..PACKET_COUNT {
        let first = 1 + u64::from(sequence) * EVENTS_IN_PACKET;
        bytes.extend(packet(
            0,
            sequence,
            0,
            &Vec::from_iter(first..first + EVENTS_IN_PACKET),
        ));
    }
    let count = 1 + u64::from(PACKET_COUNT) * EVENTS_IN_PACKET;
    bytes.extend(packet(1, 1, 0, &[count]));
    let reading = read(&metadata("stream_instance_id"), &bytes, true, false);
    assert!(reading.times.into_iter().eq(0..=count) && reading.error_count == 0);
}

const PERIOD: u64 = 1000;

/// Packets of four events on a counter that wraps after [`PERIOD`], in the order in which they end. Each CPU records an
/// event every `step` cycles within its range of time.
fn wrapping_packets(cpus: &[(Range<u64>, usize)]) -> (Vec<u64>, Vec<(u32, Vec<u8>)>) {
    let (mut all_times, mut packets) = (Vec::new(), Vec::new());
    for (key, (range, step)) in (0..).zip(cpus) {
        let times = Vec::from_iter(range.clone().step_by(*step));
        for (sequence, times) in (0..).zip(times.chunks(4)) {
            let counts = Vec::from_iter(times.iter().map(|time| time % PERIOD));
            packets.push((
                times[times.len() - 1],
                key,
                packet(key, sequence, 0, &counts),
            ));
        }
        all_times.extend(times);
    }
    all_times.sort_unstable();
    packets.sort();
    let packets = packets.into_iter().map(|(_, key, bytes)| (key, bytes));
    (all_times, packets.collect())
}

fn read_wrapping(packets: &[(u32, Vec<u8>)], is_pipe: bool) -> Reading {
    let bytes = Vec::from_iter(packets.iter().flat_map(|(_, bytes)| bytes).copied());
    let options = Trace::options().clock_period(Duration::from_nanos(PERIOD));
    read_with(options, &metadata("stream_instance_id"), &bytes, is_pipe)
}

#[test]
fn a_cpu_that_starts_after_a_wrap_takes_the_time_of_its_line() {
    let mut random = Rng::with_seed(3);
    for _ in 0..50 {
        // With the longest steps, one packet lasts several periods.
        let mut late_cpu = || (random.u64(..5000)..8000, random.usize(20..900));
        let (times, packets) = wrapping_packets(&[(0..9000, 50), late_cpu(), late_cpu()]);
        for is_pipe in [false, true] {
            let reading = read_wrapping(&packets, is_pipe);
            assert_eq!((&reading.times, reading.warnings), (&times, vec![]));
        }
    }
}

#[test]
fn streams_that_follow_each_other_in_a_file_start_together_with_a_warning() {
    let (times, mut packets) = wrapping_packets(&[(0..3000, 50), (10..3000, 70)]);
    packets.sort_by_key(|(key, _)| *key);
    for is_pipe in [false, true] {
        let reading = read_wrapping(&packets, is_pipe);
        assert_eq!(reading.times, times);
        assert!(matches!(reading.warnings[..], [Warning::UnknownWraps(_)]));
    }
}

#[test]
fn a_cpu_that_starts_after_a_narrow_timestamp_has_wrapped_needs_no_option() {
    const METADATA: &str = "typealias integer { size = 32; } := u32; trace { byte_order = le; };
        stream { packet.context := struct { u32 cpu_id; u32 packet_size; u32 timestamp_begin; };
                 event.header := struct { u32 timestamp; }; };
        event { name = tick; fields := struct { u32 n; }; };";
    let times = Vec::from_iter((1..20).map(|index| index << 29));
    let packet = |&time: &u64| {
        let cpu = u32::from(time == 17 << 29);
        [cpu, 20 * 8, time as u32, time as u32, cpu].map(u32::to_le_bytes)
    };
    let bytes = Vec::from_iter(times.iter().flat_map(packet).flatten());
    for is_pipe in [false, true] {
        let reading = read(METADATA, &bytes, is_pipe, false);
        assert_eq!((&reading.times, reading.warnings), (&times, vec![]));
    }
}

#[test]
fn text_within_a_packets_context_invents_no_stream_and_no_loss() {
    let packets = packets(60, &mut Rng::with_seed(4));
    let whole = Vec::from_iter(packets.iter().flat_map(|(_, bytes)| bytes).copied());
    let texts = ["the watchdog was fed\r\n", "uart:~$ ", "OK\r\n", "\r\n"];
    for (index, text) in (6..).zip(texts) {
        let start: usize = packets[..index].iter().map(|(_, bytes)| bytes.len()).sum();
        for offset in start + 4..start + 36 {
            let mut bytes = whole.clone();
            bytes.splice(offset..offset, text.bytes());
            for (is_pipe, resync) in [(false, false), (false, true), (true, true)] {
                let reading = read(&metadata("cpu_id"), &bytes, is_pipe, resync);
                // The damaged packet counts as lost, beside the two events that a CPU may have discarded.
                let is_true = reading.stream_count <= 3
                    && reading.losses.values().all(|&count| count <= 3)
                    && reading.times.iter().all(|&time| time < 60)
                    && reading.error_count > 0;
                assert!(is_true, "{offset}, {text:?}, {resync}: {reading:?}");
            }
        }
    }
}
