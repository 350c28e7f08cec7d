//! Tests which clocks are related, how offsets move them, and what traces are called.

use std::path::Path;
use std::sync::Arc;

use super::context::Context;
use super::correlation::{ClockGroup, Provenance};
use super::fixtures::{metadata, trace};
use super::info::TraceInfo;
use crate::options::{Options, Rounding};

const PLAIN: &str = "clock { name = c; };";
const ABSOLUTE: &str = "clock { name = c; absolute = true; };";
const LTTNG: &str = r#"env { tracer_name = "lttng-ust"; }; clock { name = c; };"#;
const UUID_1: &str = r#"clock { name = c; uuid = "00000000-0000-0000-0000-000000000001"; };"#;
const UUID_2: &str = r#"clock { name = c; uuid = "00000000-0000-0000-0000-000000000002"; };"#;
const KILOHERTZ: &str = "clock { name = c; freq = 1000; offset_s = 10; offset = 999; };";

/// Whether the first clocks of two traces, which lie at `first` and `second`, are in one group.
fn are_related(options: Options, first: &str, second: &str) -> bool {
    let context = Context::new(options);
    let first = trace(&context, "first", first);
    let second = trace(&context, "second", second);
    first.clock_group(0) == second.clock_group(0)
}

/// The group of a plain clock in a further trace of the live session that is the input at position `input`.
fn live_group(context: &Arc<Context>, input: usize) -> ClockGroup {
    let provenance = Provenance {
        input,
        place: None,
        clock_offset: 0,
    };
    TraceInfo::new(context, metadata(PLAIN), provenance).clock_group(0)
}

/// The time at which the first clock of a trace at `place` reads 0.
fn time_at_zero(options: Options, place: &str, declarations: &str) -> i128 {
    trace(&Context::new(options), place, declarations).nanoseconds(0, 0)
}

#[test]
fn clocks_are_related_by_the_epoch_or_by_their_uuid() {
    assert!(are_related(Options::default(), ABSOLUTE, ABSOLUTE));
    assert!(are_related(Options::default(), ABSOLUTE, LTTNG));
    assert!(are_related(Options::default(), UUID_1, UUID_1));

    assert!(!are_related(Options::default(), PLAIN, PLAIN));
    assert!(!are_related(Options::default(), PLAIN, ABSOLUTE));
    assert!(!are_related(Options::default(), UUID_1, UUID_2));
}

#[test]
fn forcing_or_an_offset_for_one_input_relates_all_clocks() {
    assert!(are_related(
        Options::default().force_correlate(true),
        PLAIN,
        UUID_1
    ));
    assert!(are_related(
        Options::default().clock_offset_of("first", 0),
        PLAIN,
        UUID_1
    ));
    assert!(!are_related(
        Options::default().clock_offset(5),
        PLAIN,
        UUID_1
    ));
}

#[test]
fn a_clock_keeps_its_group_when_the_metadata_grows() {
    let old = trace(&Context::new(Options::default()), "", PLAIN);
    let grown = old.grown(metadata(&format!("{PLAIN} clock {{ name = d; }};")));
    assert_eq!(grown.clock_group(0), old.clock_group(0));
    assert_ne!(grown.clock_group(1), old.clock_group(0));
}

#[test]
fn each_live_session_is_one_group_and_groups_go_by_their_inputs() {
    let context = Context::new(Options::default());
    let of_second_input = live_group(&context, 1);
    let of_first_input = live_group(&context, 0);
    assert_eq!(live_group(&context, 1), of_second_input);
    assert!(of_first_input < of_second_input);
}

#[test]
fn offsets_add_up_for_the_traces_that_they_name() {
    let options = Options::default()
        .clock_offset(7)
        .clock_offset_of("first", -100);
    assert_eq!(time_at_zero(options.clone(), "first", PLAIN), -93);
    assert_eq!(time_at_zero(options, "second", PLAIN), 7);
}

#[test]
fn an_offset_moves_a_clock_by_whole_cycles_rounded_down() {
    let moved_by = |offset| time_at_zero(Options::default().clock_offset(offset), "", KILOHERTZ);
    assert_eq!(moved_by(0), 10_999_000_000);
    assert_eq!(moved_by(999_999), 10_999_000_000);
    assert_eq!(moved_by(2_500_000), 11_001_000_000);
    assert_eq!(moved_by(-1), 10_998_000_000);
}

#[test]
fn an_offset_applies_below_its_folder_and_is_unmatched_until_then() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("run");
    let below = input.join("kernel");
    let beside = folder.path().join("run2");
    std::fs::create_dir_all(&below).unwrap();
    std::fs::create_dir(&beside).unwrap();

    let context = Context::new(Options::default().clock_offset_of(&input, 5));
    let correlation = &context.correlation;
    assert_eq!(correlation.offset_for(&[&beside]), 0);
    assert_eq!(correlation.unmatched_input(), Some(&*input));
    assert_eq!(correlation.offset_for(&[Path::new("other"), &below]), 5);
    assert_eq!(correlation.unmatched_input(), None);
}

#[test]
fn only_babeltrace_rounding_loses_the_low_bits_of_a_time() {
    let time = |rounding| {
        let context = Context::new(Options::default().rounding(rounding));
        let trace = trace(&context, "", "clock { name = c; freq = 500000000; };");
        trace.nanoseconds(0, (1 << 60) + 1)
    };
    assert_eq!(time(Rounding::Exact), (1 << 61) + 2);
    assert_eq!(time(Rounding::Babeltrace), 1 << 61);
}

#[test]
fn a_trace_is_named_by_its_host_and_its_place() {
    let context = Context::new(Options::default());
    let on_host = r#"env { hostname = "box"; };"#;
    assert_eq!(trace(&context, "ust/1", on_host).name(), Some("box/ust/1"));
    assert_eq!(trace(&context, "", on_host).name(), Some("box"));
    assert_eq!(trace(&context, "ust/1", "").name(), Some("ust/1"));
}
