//! Relative times, and the time that all streams cover.

use tempfile::TempDir;
use tsdl_tests::process::Run;

use crate::fixtures::{json, samples, starter_trace};

/// The values of the samples that `options` select, which are their times in microseconds.
fn sample_values(trace: &TempDir, options: &[&str]) -> Vec<u64> {
    let events = json(
        &tsdl!("print", "--format=json", trace.path())
            .args(options)
            .text(),
    );
    events
        .iter()
        .map(|event| event["payload"]["value"].as_u64().unwrap())
        .collect()
}

#[test]
fn a_relative_time_counts_from_the_first_event_and_then_from_the_begin() {
    let trace = starter_trace(&[
        &samples([7000, 9000, 11_000]),
        &samples([6000, 8000, 10_000]),
    ]);
    assert_eq!(
        sample_values(&trace, &["--begin=+2ms", "--end=+1ms"]),
        [8000, 9000]
    );
    assert_eq!(sample_values(&trace, &["--end", "+1000us"]), [6000, 7000]);
    assert_eq!(
        sample_values(&trace, &["-b", "0.01", "-e", "+1"]),
        [10_000, 11_000]
    );
    assert_eq!(sample_values(&trace, &["-t", "[+0.004s,+0]"]), [10_000]);
    // The first event counts even if it is not selected.
    assert_eq!(
        sample_values(&trace, &["--filter=value > 7000", "--end=+2ms"]),
        [8000]
    );
}

#[test]
fn the_intersection_of_streams_is_the_time_that_all_cover() {
    let trace = starter_trace(&[&samples([1, 5, 6, 9]), &samples([4, 7, 12])]);
    assert_eq!(
        sample_values(&trace, &["--stream-intersection"]),
        [4, 5, 6, 7, 9]
    );
    assert_eq!(
        sample_values(&trace, &["--stream-intersection", "--end=+5us"]),
        [4, 5, 6]
    );

    let apart = starter_trace(&[&samples([1, 2]), &samples([3, 4])]);
    let outcome = tsdl!("print", apart.path(), "--stream-intersection").outcome();
    assert_eq!(outcome.code, Some(2));
    assert!(outcome.err.contains("no time in common"), "{}", outcome.err);
}
