//! The kernel's block requests.

use super::made::Made;
use super::{spans, spans_of_log};

#[test]
fn a_request_is_found_by_its_device_and_sector() {
    let text = "dd-7 [000] @001: block_io_start: 8,0 WS 4096 () 100 + 8 [dd]
        dd-7 [000] @002: block_io_start: 8,16 WS 4096 () 100 + 8 [dd]
        kw-9 [000] @003: block_rq_issue: 8,0 WS 8192 () 100 + 16 [kw]
        kw-9 [000] @004: block_rq_issue: 8,16 WS 4096 () 100 + 8 [kw]
        <idle>-0 [001] @005: block_rq_complete: 8,0 WS () 900 + 8 [0]
        <idle>-0 [001] @010: block_rq_complete: 8,0 WS () 100 + 16 [0]
        <idle>-0 [001] @011: block_io_done: 8,0 WS 0 () 100 + 0 [swapper/1]
        cat-3 [002] @020: block_rq_complete: 8,16 WS () 100 + 8 [0]
        cat-3 [002] @022: block_io_done: 8,16 WS 0 () 100 + 0 [cat]\n";
    assert_eq!(
        spans_of_log(text, &[]),
        [
            "block_io 1+10",
            "block_io 2+20",
            "block_rq 3+7",
            "block_rq 4+16"
        ]
    );
    assert_eq!(
        spans_of_log(text, &["--events=block_io_*", "--events=block_rq_issue"]),
        ["block_io 1+10", "block_io 2+20"]
    );
}

/// The spans of these events of one device, each given as its last word, its sector and its length, at the times 1, 2...
fn requests(events: &[(&str, u32, u32)]) -> Vec<String> {
    let mut trace = Made::kernel();
    for (time, (word, sector, count)) in (1..).zip(events) {
        let text = format!("block_rq_{word} dev=8 sector={sector} nr_sector={count}");
        trace = trace.event(time, time as u32 % 2, &text);
    }
    spans(trace.folder(), &[])
}

#[test]
fn a_flush_is_no_span_and_a_partial_completion_ends_none() {
    let events = [
        ("issue", 0, 0),
        ("issue", 64, 16),
        ("complete", 0, 0),
        ("complete", 64, 8),
    ];
    assert_eq!(requests(&events), ["block_rq 2+null"]);
}

#[test]
fn a_request_that_is_queued_again_counts_from_its_last_issue() {
    let events = ["issue", "requeue", "issue", "complete"].map(|word| (word, 64, 8));
    assert_eq!(requests(&events), ["block_rq 1+null", "block_rq 3+1"]);
}

#[test]
fn two_requests_for_the_same_sectors_get_no_duration() {
    let words = [
        "issue", "issue", "complete", "complete", "issue", "complete",
    ];
    assert_eq!(
        requests(&words.map(|word| (word, 64, 8))),
        ["block_rq 1+null", "block_rq 2+null", "block_rq 5+1"]
    );
}
