//! Random schemas and values, through the interpreter, generated readers and generated writers.

use std::ops::Range;
use std::path::Path;

use tsdl_tests::command;
use tsdl_tests::driver::Compiler;
use tsdl_tests::leaves::{self, Derived};
use tsdl_tests::process::{Run, assert_babeltrace_lines, assert_lines};
use tsdl_tests::random::RandomTrace;
use tsdl_trace::Trace;
use tsdl_trace::model::Scope;

fn assert_holds(folder: &Path, trace: &RandomTrace, what: &str) {
    let scopes = [Scope::CommonContext, Scope::SpecificContext, Scope::Payload];
    let events =
        Trace::open(folder).unwrap().events().map(|event| event.unwrap_or_else(|error| panic!("{what}: {error}")));
    let read: String = events.map(|event| leaves::of_event(&event, &scopes, Derived::Kept)).collect();
    assert_lines(what, &read, &trace.events);
}

/// Reads each trace with generated code and writes it again. `judge` gets the original and the copy.
fn round_trips(seeds: Range<u64>, judge: impl Fn(&str, &Path, &Path)) {
    let traces = Vec::from_iter(seeds.clone().map(RandomTrace::new));
    let folders = Vec::from_iter(traces.iter().map(RandomTrace::folder));
    let compiler = Compiler::debug();
    let driver = compiler.driver(&Vec::from_iter(folders.iter().map(|folder| folder.path().to_owned())));
    for (index, seed) in seeds.enumerate() {
        let what = format!("seed {seed}");
        driver.assert_reads_as_interpreter(index);
        let copy = driver.rewrite(index);
        assert_holds(copy.path(), &traces[index], &what);
        judge(&what, folders[index].path(), copy.path());
    }
}

#[test]
fn the_interpreter_reads_what_was_encoded() {
    for seed in 0..300 {
        let trace = RandomTrace::new(seed);
        assert_holds(trace.folder().path(), &trace, &format!("seed {seed}"));
    }
}

#[test]
fn the_interpreter_writes_what_it_read() {
    for seed in 0..40 {
        let (trace, out) = (RandomTrace::new(seed), tempfile::tempdir().unwrap());
        tsdl!("convert", trace.folder().path(), "--to=ctf", "-o", out.path().join("copy")).text();
        assert_holds(&out.path().join("copy"), &trace, &format!("seed {seed}"));
    }
}

#[test]
fn values_survive_generated_readers_and_writers() {
    round_trips(0..16, |what, original, copy| {
        assert_lines(what, &tsdl!("print", copy).text(), &tsdl!("print", original).text());
    });
}

#[test]
#[ignore = "needs babeltrace2"]
fn babeltrace2_agrees() {
    round_trips(16..80, |what, original, copy| {
        let ours = tsdl!("print", original).text();
        assert_babeltrace_lines(what, &ours, &command!("babeltrace2", original).text());
        assert_babeltrace_lines(what, &ours, &command!("babeltrace2", copy).text());
    });
}

#[test]
fn damage_never_panics_or_loops() {
    for seed in 0..600 {
        let (mut trace, mut rng) = (RandomTrace::new(seed), fastrand::Rng::with_seed(seed));
        let len = trace.stream.len();
        (0..rng.u32(1..6)).for_each(|_| trace.stream[rng.usize(..len)] = rng.u8(..));
        let events = Trace::options().resync(seed % 2 == 0).open(trace.folder()).map(|trace| {
            trace.events().flatten().map(|event| leaves::of_event(&event, &Scope::ALL, Derived::Kept)).count()
        });
        assert!(events.unwrap() <= 8 * len, "seed {seed}");
    }
}
