//! Generated readers and typed events, on the large trace.

use std::cell::Cell;
use std::fs;
use std::path::Path;

use rayon::iter::ParallelIterator;
use tsdl_runtime::ReadSchema;
use tsdl_tests::corpus;
use tsdl_trace::{Options, Trace};

use crate::inputs::{self, LARGE_EVENTS, app, packed};
use crate::specialised;
use crate::timing::{Rows, babeltrace2, seconds};
use crate::traces::KERNEL;

/// The same events with other layouts, so that every payload is encoded again.
mod wider {
    tsdl_macros::tsdl!(
        text = r#"typealias integer { size = 64; } := u64; typealias integer { size = 64; signed = true; } := i64;
        trace { byte_order = le; }; stream { event.header := struct { u64 id; }; };
        event { name = "app:request"; id = 0; fields := struct {
            u64 status; floating_point { exp_dig = 11; mant_dig = 53; } ms; string path; u64 id;
        }; };
        event { name = "app:tick"; id = 1; fields := struct { i64 load; u64 id; }; };
        event { name = "app:batch"; id = 2; fields := struct { u64 __sizes_length; u64 sizes[__sizes_length]; u64 id; }; };"#
    );
}

mod kernel {
    tsdl_macros::tsdl!("../../examples/analysis/kernel.tsdl", writers = false);
}

mod board {
    tsdl_macros::tsdl!("../../examples/clocks/metadata");
}

/// A sum that touches every field of a payload, in either schema.
macro_rules! payload_sum {
    ($schema:ident, $payload:expr) => {
        match $payload {
            $schema::Payload::AppRequest(request) => {
                (request.id + request.path.all_bytes().len() as u64 + request.status as u64)
                    .wrapping_add(request.ms.to_bits())
            }
            $schema::Payload::AppTick(tick) => tick.id.wrapping_add(tick.load as u64),
            $schema::Payload::AppBatch(batch) => {
                batch.id + batch.sizes.iter().map(|size| size as u64).sum::<u64>()
            }
            _ => 0,
        }
    };
}

/// A sum that touches every field of an event.
#[inline]
#[allow(clippy::unnecessary_cast)]
pub fn sum_of(cycles: Option<u64>, context: app::CommonContext, payload: app::Payload) -> u64 {
    let context = context.vtid as u64 + u64::from(context.procname.all_bytes()[0]);
    (cycles.unwrap_or(0) + context).wrapping_add(payload_sum!(app, payload))
}

fn generated(stream: &[u8]) -> u64 {
    let sums = app::Reader::new(stream).map(|event| {
        let event = event.unwrap();
        sum_of(event.cycles(), event.common_context(), event.payload())
    });
    sums.fold(0, u64::wrapping_add)
}

/// A sum that touches every field of a bit-packed stream.
pub fn packed_sum(stream: &[u8]) -> u64 {
    let sums = packed::Reader::new(stream).map(|event| {
        let event = event.unwrap();
        let payload = match event.payload() {
            packed::Payload::Sample(sample) => (u64::from(sample.channel) + u64::from(sample.gain))
                .wrapping_add_signed(sample.value.into()),
            packed::Payload::Switch(switch) => {
                u64::from(switch.from + switch.to + switch.is_forced)
            }
            _ => 0,
        };
        event.cycles().unwrap_or(0).wrapping_add(payload)
    });
    sums.fold(0, u64::wrapping_add)
}

/// A stream of the large trace, with the compiled UUID in its packets.
fn load(path: &Path) -> Vec<u8> {
    let mut bytes = fs::read(path).unwrap();
    let mut start = 0;
    while let Some(packet) = bytes.get_mut(start..start + 64) {
        packet[4..20].copy_from_slice(&<app::Schema as tsdl_runtime::Schema>::UUID.unwrap());
        start += u64::from_le_bytes(packet[56..].try_into().unwrap()) as usize / 8;
    }
    bytes
}

fn typed<S: ReadSchema>(folder: &Path, sum: impl Fn(&tsdl_trace::TypedEvent<S>) -> u64) -> f64 {
    typed_with(&Trace::options(), folder, sum)
}

fn typed_with<S: ReadSchema>(
    options: &Options,
    folder: &Path,
    sum: impl Fn(&tsdl_trace::TypedEvent<S>) -> u64,
) -> f64 {
    seconds(|| {
        options
            .clone()
            .open(folder)
            .unwrap()
            .typed::<S>()
            .unwrap()
            .map(|event| sum(&event.unwrap()))
            .fold(0, u64::wrapping_add)
    })
}

/// The seconds of `Trace::typed` on a recording of the app, with code that was generated from another.
pub fn typed_with_equal_layouts(recording: &Path) -> f64 {
    typed(recording, sum_of_typed)
}

#[inline(always)]
fn sum_of_typed(event: &tsdl_trace::TypedEvent<app::Schema>) -> u64 {
    sum_of(
        event.cycles(),
        event.common_context().unwrap(),
        event.payload(),
    )
}

/// The seconds of `Trace::typed` on a recording of the app, with code for other layouts.
#[allow(clippy::unnecessary_cast)]
pub fn typed_and_encoded_again(recording: &Path) -> f64 {
    typed::<wider::Schema>(recording, |event| payload_sum!(wider, event.payload()))
}

pub fn run() {
    let large = inputs::large();
    let rows = Rows::per_event("large", LARGE_EVENTS);
    let dummy = (
        "babeltrace2 -o dummy",
        babeltrace2(&large, &["-o", "dummy"]),
    );
    let streams = ["channel_0", "channel_1"].map(|name| load(&large.join(name)));
    assert_eq!(specialised::sum(&streams[0]), Some(generated(&streams[0])));
    let ours = seconds(|| streams.each_ref().map(|stream| generated(stream)));
    let limit = seconds(|| streams.each_ref().map(|stream| specialised::sum(stream)));
    rows.add("generated `Reader`", ours, dummy, None);
    rows.add(
        "generated `Reader`",
        ours,
        ("hand-specialised", limit),
        Some(1.0 / 1.15),
    );

    let equal = typed_with_equal_layouts(&large);
    rows.add("`Trace::typed`, equal layouts", equal, dummy, Some(15.0));
    rows.add(
        "`Trace::typed`, equal layouts",
        equal,
        ("generated `Reader`", ours),
        Some(1.0 / 1.7),
    );
    let alone = typed_with(&Trace::options().read_ahead(false), &large, sum_of_typed);
    rows.add("`Trace::typed`, one thread", alone, dummy, None);
    let converted = typed_and_encoded_again(&large);
    rows.add("`Trace::typed`, re-encoded", converted, dummy, Some(6.0));
    other_recordings();
    in_parallel("large", &large);
    let one_stream = large.join("channel_0");
    in_parallel("one large stream", &one_stream);
    bit_packed();
    mapping();
}

/// Typed events of recordings that have another context, and of which little is compiled.
fn other_recordings() {
    let dummy = |trace: &Path| ("babeltrace2 -o dummy", babeltrace2(trace, &["-o", "dummy"]));
    let newer = inputs::twin("twin-ctf-2", &[]);
    Rows::per_event("LTTng 2.16", inputs::TWIN_EVENTS).add(
        "`Trace::typed`, context re-encoded",
        typed_with_equal_layouts(&newer),
        dummy(&newer),
        Some(6.0),
    );

    let recording = corpus("traces").join(KERNEL);
    let ours = typed::<kernel::Schema>(&recording, |event| match event.payload() {
        kernel::Payload::SchedSwitch(switch) => switch.prev_tid as u64,
        _ => 0,
    });
    Rows::in_milliseconds(KERNEL).add(
        "`Trace::typed`, one class re-encoded",
        ours,
        dummy(&recording),
        Some(6.0),
    );
}

fn in_parallel(name: &str, recording: &Path) {
    let sum_of_piece = |events: &mut tsdl_trace::Typed<app::Schema>| {
        events
            .map(|event| sum_of_typed(&event.unwrap()))
            .fold(0, u64::wrapping_add)
    };
    let [one, two] = [1, 2].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        seconds(|| {
            pool.install(|| {
                let trace = Trace::open(recording).unwrap();
                let sums = trace.par_typed(sum_of_piece).unwrap();
                sums.map(Result::unwrap).reduce(|| 0, u64::wrapping_add)
            })
        })
    });
    Rows::in_milliseconds(name).add(
        "`Trace::par_typed`, two threads",
        two,
        ("one thread", one),
        Some(1.7),
    );
}

fn bit_packed() {
    let stream = fs::read(inputs::packed(1).join("stream_0")).unwrap();
    assert_eq!(specialised::packed_sum(&stream), Some(packed_sum(&stream)));
    let limit = (
        "hand-specialised",
        seconds(|| specialised::packed_sum(&stream)),
    );
    let ours = seconds(|| packed_sum(&stream));
    Rows::in_milliseconds("bit-packed").add("generated `Reader`", ours, limit, Some(1.0 / 1.15));
}

/// The same streams with and without the sync points in their metadata.
fn mapping() {
    const EVENTS: usize = 4_000_000;
    let now = Cell::new(0);
    let mut bytes = Vec::new();
    let mut writer = board::Writer::new([0; 4096], || now.get(), &mut bytes, ());
    for index in 0..EVENTS as u64 / 2 {
        now.set(now.get() + fastrand::u64(1..500));
        match index % 1000 {
            0 => writer
                .write(&board::Sync {
                    wall: index,
                    counter: now.get(),
                })
                .unwrap(),
            _ => writer
                .write(&board::Step {
                    what: "work".into(),
                })
                .unwrap(),
        }
    }
    drop(writer);
    // Files of equal size would be compared, in case one is a copy of the other.
    let longer = [&bytes[..], &[0]].concat();
    let (before, after) = board::METADATA.split_once("sync_points").unwrap();
    let plain = format!("{before}{}", &after[after.find("\n};").unwrap()..]);
    let [mapped, plain] = [board::METADATA, &plain].map(|metadata| {
        let folder = tsdl_tests::folder_with(&[
            ("metadata", metadata.as_bytes()),
            ("a", &bytes),
            ("b", &longer),
        ]);
        typed::<board::Schema>(folder.path(), |event| {
            event.time().unwrap() as u64 + u64::from(event.payload() == board::Payload::Other)
        })
    });
    Rows::per_event("sync points", EVENTS).add(
        "`Trace::typed`, mapped",
        mapped,
        ("not mapped", plain),
        Some(0.75),
    );
}
