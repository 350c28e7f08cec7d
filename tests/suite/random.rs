//! Random schemas and values, through the interpreter.

use std::path::Path;

use tsdl_tests::leaves::{self, Derived};
use tsdl_tests::process::assert_lines;
use tsdl_tests::random::RandomTrace;
use tsdl_trace::Trace;
use tsdl_trace::model::Scope;

pub fn assert_holds(folder: &Path, trace: &RandomTrace, what: &str) {
    let scopes = [Scope::CommonContext, Scope::SpecificContext, Scope::Payload];
    let events = Trace::open(folder)
        .unwrap()
        .events()
        .map(|event| event.unwrap_or_else(|error| panic!("{what}: {error}")));
    let read: String = events
        .map(|event| leaves::of_event(&event, &scopes, Derived::Kept))
        .collect();
    assert_lines(what, &read, &trace.events);
}

#[test]
fn the_interpreter_reads_what_was_encoded() {
    for seed in 0..300 {
        let trace = RandomTrace::new(seed);
        assert_holds(trace.folder().path(), &trace, &format!("seed {seed}"));
    }
}

#[test]
fn damage_never_panics_or_loops() {
    for seed in 0..600 {
        let (mut trace, mut rng) = (RandomTrace::new(seed), fastrand::Rng::with_seed(seed));
        let len = trace.stream.len();
        (0..rng.u32(1..6)).for_each(|_| trace.stream[rng.usize(..len)] = rng.u8(..));
        let events = Trace::options()
            .resync(seed % 2 == 0)
            .open(trace.folder())
            .map(|trace| {
                trace
                    .events()
                    .flatten()
                    .filter(|event| !leaves::of_event(event, &Scope::ALL, Derived::Kept).is_empty())
                    .count()
            });
        assert!(events.unwrap() <= 8 * len, "seed {seed}");
    }
}
