//! The interfaces that take any trace, on traces of several kinds.

use std::hint::black_box;
use std::path::Path;

use tsdl_tests::driver::Compiler;
use tsdl_tests::{command, corpus, repository, traces_below};
use tsdl_trace::{Event, Struct, Trace, Value};

use crate::inputs;
use crate::timing::{
    Rows, babeltrace2, babeltrace2_once, conversion, in_turns, least_of, program, seconds, tsdl,
};

pub const KERNEL: &str = "kernel-many-threads";
const ROS: &str = "ros2";

pub fn run() {
    time("large", &inputs::large());
    time("small", &repository("examples/recording"));
    time(KERNEL, &corpus("traces").join(KERNEL));
    time(ROS, &corpus("traces").join(ROS));
    time("bit-packed", &inputs::packed(1));
    time("256 streams", &inputs::packed(256));

    let metadata = corpus("metadata-only/kernel-1400-events");
    let theirs = ("babeltrace2", babeltrace2(&metadata, &[]));
    Rows::in_milliseconds("1,400 classes").add(
        "`tsdl check`",
        program(command!(tsdl(), "check", metadata)),
        theirs,
        Some(3.0),
    );
}

#[inline(always)]
fn visit_all(members: Struct) -> u64 {
    members
        .iter()
        .fold(0, |sum, (_, value)| sum.wrapping_add(visit(value)))
}

#[inline(always)]
fn visit(value: Value) -> u64 {
    match value {
        Value::Unsigned(value) => value,
        Value::Signed(value) => value as u64,
        Value::Float(value) => value.to_bits(),
        Value::Text(text) => text.all_bytes().len() as u64,
        other => visit_compound(other),
    }
}

#[inline(never)]
fn visit_compound(value: Value) -> u64 {
    match value {
        Value::Array(array) => array
            .iter()
            .fold(0, |sum, value| sum.wrapping_add(visit(value))),
        Value::Struct(members) => visit_all(members),
        Value::Variant(variant) => visit(variant.value()),
        other => other.as_u64().unwrap_or(0),
    }
}

/// The seconds that code which is generated from the metadata of `trace` takes to decode it.
pub fn generated_readers(trace: &Path) -> f64 {
    let compiler = Compiler::release();
    let folders = traces_below(trace);
    let driver = compiler.driver(&folders);
    (0..folders.len()).map(|index| driver.seconds(index)).sum()
}

fn open(trace: &Path) -> impl Iterator<Item = Event> + use<> {
    Trace::open(trace).unwrap().events().map(Result::unwrap)
}

/// The seconds that the interpreter takes to give the time of every event.
pub fn events(trace: &Path) -> f64 {
    seconds(|| open(trace).for_each(|event| _ = black_box(event.time())))
}

/// The seconds that the interpreter takes to give every field of every event.
pub fn every_field(trace: &Path) -> f64 {
    let sum = |event: Event| {
        visit_all(event.common_context())
            ^ visit_all(event.specific_context())
            ^ visit_all(event.payload())
    };
    seconds(|| open(trace).map(sum).fold(0, u64::wrapping_add))
}

pub fn time(name: &str, trace: &Path) {
    let rows = Rows::in_milliseconds(name);
    let on_large = |target| (name == "large").then_some(target);
    let dummy = ("babeltrace2 -o dummy", babeltrace2(trace, &["-o", "dummy"]));

    rows.add(
        "generated `Reader`, any metadata",
        generated_readers(trace),
        dummy,
        None,
    );
    rows.add("`Trace::events`", events(trace), dummy, None);
    rows.add(
        "`Trace::events`, every field",
        every_field(trace),
        dummy,
        Some(5.0).filter(|_| name != "small"),
    );

    let [text, json, stats, text_alone, stats_alone] = in_turns([
        command!(tsdl(), "print", trace),
        command!(tsdl(), "print", "--format=json", trace),
        command!(tsdl(), "stats", trace),
        command!("taskset", "-c", "0", tsdl(), "print", trace),
        command!("taskset", "-c", "0", tsdl(), "stats", trace),
    ]);
    let target = on_large(20.0).or((name == KERNEL).then_some(15.0));
    let their_text = ("babeltrace2", babeltrace2(trace, &[]));
    rows.add("`tsdl print`", text, their_text, target);
    rows.add(
        "`tsdl print --format json`",
        json,
        ("`tsdl print`", text),
        Some(1.0 / 1.5),
    );
    let details = (
        "sink.text.details",
        babeltrace2(trace, &["-c", "sink.text.details"]),
    );
    rows.add(
        "`tsdl print --format details`",
        program(command!(tsdl(), "print", "--format=details", trace)),
        details,
        None,
    );
    rows.add("`tsdl stats`, one core", stats_alone, dummy, on_large(16.0));
    if name == "large" {
        rows.add(
            "`tsdl stats`, two cores",
            stats,
            ("one core", stats_alone),
            Some(1.6),
        );
        rows.add(
            "`tsdl print`, two cores",
            text,
            ("one core", text_alone),
            Some(1.6),
        );
    }
    rows.add(
        "`tsdl check`",
        program(command!(tsdl(), "check", trace)),
        dummy,
        None,
    );

    let scratch = tempfile::tempdir_in(repository("target")).unwrap();
    let copy = scratch.path().join("copy");
    let their_copy = least_of(|| {
        _ = std::fs::remove_dir_all(&copy);
        babeltrace2_once(trace, &["-o", "ctf", "-w", copy.to_str().unwrap()])
    });
    // Where babeltrace2 lacks a format, its text is the nearest job.
    for (to, peer, target) in [
        (
            "parquet",
            dummy,
            [KERNEL, ROS].contains(&name).then_some(3.0),
        ),
        ("ctf", ("babeltrace2 -o ctf", their_copy), None),
        ("csv", their_text, None),
        ("cpel", their_text, None),
        ("perfetto", their_text, None),
    ] {
        let ours = conversion(trace, to);
        rows.add(&format!("`tsdl convert --to {to}`"), ours, peer, target);
    }
}
