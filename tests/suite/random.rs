//! Random schemas and values, through the interpreter.

use std::cell::RefCell;
use std::ops::Range;
use std::path::Path;

use tsdl_metadata::Source;
use tsdl_tests::leaves::{self, Derived};
use tsdl_tests::models::assert_model_round_trips;
use tsdl_tests::process::assert_lines;
use tsdl_tests::random::RandomTrace;
use tsdl_trace::model::Scope;
use tsdl_trace::{Trace, Value, model};

/// The seeds whose schemas are also compiled.
pub const COMPILED_SEEDS: Range<u64> = 0..16;

/// The seeds of CTF 2 whose schemas are also compiled.
pub const COMPILED_CTF2_SEEDS: Range<u64> =
    RandomTrace::FIRST_OF_CTF2..RandomTrace::FIRST_OF_CTF2 + 12;

/// The first `count` seeds of each version of the format.
pub fn seeds(count: u64) -> impl Iterator<Item = u64> {
    (0..count).chain(RandomTrace::FIRST_OF_CTF2..RandomTrace::FIRST_OF_CTF2 + count)
}

/// Asserts that the interpreter finds the events of `trace` in `folder`.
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
    for seed in seeds(300) {
        let trace = RandomTrace::new(seed);
        assert_holds(trace.folder().path(), &trace, &format!("seed {seed}"));
    }
}

/// The values that hold no others, as the iterators give them.
fn add_innermost(value: Value, found: &mut Vec<String>) {
    match value {
        Value::Struct(members) => members
            .iter()
            .for_each(|(_, member)| add_innermost(member, found)),
        Value::Array(array) if !matches!(array.element().ty, model::Type::Integer(_)) => {
            array
                .iter()
                .for_each(|element| add_innermost(element, found));
        }
        Value::Variant(variant) => add_innermost(variant.value(), found),
        Value::Optional(optional) => optional
            .value()
            .into_iter()
            .for_each(|content| add_innermost(content, found)),
        _ => found.push(format!("{value:?}")),
    }
}

#[test]
fn a_search_meets_the_values_that_the_iterators_give() {
    for seed in seeds(300) {
        let folder = RandomTrace::new(seed).folder();
        for event in Trace::open(&folder).unwrap().events().map(Result::unwrap) {
            let payload = Value::Struct(event.payload());
            let mut expected = Vec::new();
            add_innermost(payload, &mut expected);
            let met = RefCell::new(Vec::new());
            payload.find_within(|value| {
                met.borrow_mut().push(format!("{value:?}"));
                None::<()>
            });
            assert_eq!(met.into_inner(), expected, "seed {seed}");
        }
    }
}

#[test]
fn a_printed_model_parses_to_an_equal_one() {
    for seed in seeds(300) {
        let source = Source::from_bytes("metadata", RandomTrace::new(seed).metadata.as_bytes());
        assert_model_round_trips(&format!("seed {seed}"), &source);
    }
}

#[test]
fn the_printed_model_prints_and_reads_the_same() {
    let print = |text: &str| {
        let parsed = Source::from_bytes("metadata", text.as_bytes())
            .parse()
            .unwrap();
        parsed.metadata.to_string()
    };
    for seed in seeds(300) {
        let what = format!("seed {seed}");
        let mut trace = RandomTrace::new(seed);
        trace.metadata = print(&trace.metadata);
        assert_lines(&what, &print(&trace.metadata), &trace.metadata);
        assert_holds(trace.folder().path(), &trace, &what);
    }
}

#[test]
fn the_seeds_that_get_generated_code_draw_every_feature() {
    let schemas = Vec::from_iter(COMPILED_SEEDS.map(|seed| RandomTrace::new(seed).metadata));
    let is_drawn = |text: &str| schemas.iter().any(|schema| schema.contains(text));
    for text in [
        "extended",
        "} id; integer",
        "} timestamp; integer",
        "[stream.packet.context.",
        "<stream.packet.context.",
        "stream.event.context.",
        "event.context.f",
        " : 0;",
    ] {
        assert!(is_drawn(text), "no schema has `{text}`");
    }
    assert!(
        schemas
            .iter()
            .any(|schema| !schema.contains("event.header"))
    );
    assert!((65..=128).any(|bits| is_drawn(&format!("size = {bits};"))));
    assert!((129..=256).any(|bits| is_drawn(&format!("size = {bits};"))));
}

#[test]
fn damage_never_panics_or_loops() {
    for seed in seeds(600) {
        let mut trace = RandomTrace::new(seed);
        let mut rng = fastrand::Rng::with_seed(seed);
        let len = trace.stream.len();
        for _ in 0..rng.u32(1..6) {
            trace.stream[rng.usize(..len)] = rng.u8(..);
        }
        let folder = trace.folder();
        let damaged = Trace::options()
            .resync(seed % 2 == 0)
            .open(&folder)
            .unwrap();
        let mut count = 0;
        for event in damaged.events().flatten() {
            // This decodes every value.
            leaves::of_event(&event, &Scope::ALL, Derived::Kept);
            count += 1;
        }
        assert!(count <= 8 * len, "seed {seed}");
    }
}
