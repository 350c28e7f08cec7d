//! Shared fields whose names do not say whether they tell spans apart.

use tsdl_tests::process::Run;

use super::made::Made;
use super::{spans, spans_of_log};

#[test]
fn an_end_whose_begin_lies_before_the_trace_takes_no_other() {
    for fields in ["", "name=x"] {
        let text = format!(
            "a-1 [000] @001: work_begin: n=2 {fields}
            a-1 [000] @002: work_end: n=1 {fields}
            a-1 [000] @005: work_end: n=2 {fields}\n"
        );
        let name = if fields.is_empty() { "work" } else { "x" };
        for options in [&[][..], &["--span=work_begin..work_end"]] {
            assert_eq!(spans_of_log(&text, options), [format!("{name} 1+4")]);
        }
    }
}

#[test]
fn a_stream_that_cannot_be_read_ahead_invents_no_pair() {
    let trace = Made::user()
        .event(1, 0, "work_begin $vtid=1 n=2")
        .event(2, 0, "work_end $vtid=1 n=1")
        .event(5, 0, "work_end $vtid=1 n=2")
        .folder();
    let stream = std::fs::read(trace.path().join("cpu_0")).unwrap();
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::io::Write::write_all(&mut writer, &stream).unwrap();
    drop(writer);
    let text = tsdl!("spans", "--metadata=metadata", "-", "--format=json")
        .current_dir(&trace)
        .stdin(reader)
        .text();
    assert!(text.contains(r#""start_ns":1,"duration_ns":4,"#), "{text}");
}

#[test]
fn a_value_that_agrees_by_chance_takes_no_begin_of_another_thread() {
    let text = "a-1 [000] @001: scan_begin: pos=10
        a-1 [000] @002: scan_end: pos=20
        a-1 [000] @003: scan_begin: pos=20
        b-2 [001] @004: scan_begin: pos=5
        b-2 [001] @005: scan_end: pos=20
        a-1 [000] @009: scan_end: pos=30\n";
    assert_eq!(
        spans_of_log(text, &[]),
        ["scan 1+1", "scan 3+6", "scan 4+1"]
    );
}

#[test]
fn a_thread_that_moves_to_another_core_keeps_its_span() {
    let text = "a-1 [000] @001: step_begin: core=0
        b-2 [001] @002: step_begin: core=1
        a-1 [001] @004: step_end: core=1
        b-2 [000] @009: step_end: core=0\n";
    assert_eq!(spans_of_log(text, &[]), ["step 1+3", "step 2+7"]);
}

#[test]
fn a_rule_takes_a_context_by_its_name_in_filters() {
    let text = "a-1 [000] @001: sent: pid=7
        a-1 [000] @002: acked: pid=8\n";
    assert_eq!(
        spans_of_log(text, &["--span=sent..acked,key=pid"]),
        ["sent 1+null"]
    );
    assert_eq!(
        spans_of_log(text, &["--span=sent..acked,key=$ctx.pid,name=$ctx.task"]),
        ["a 1+1"]
    );
}

#[test]
fn a_length_tells_spans_apart_that_overlap_or_change_threads() {
    for ender in ["a-1", "b-2"] {
        let text = format!(
            "a-1 [000] @001: tx_begin: len=10
            a-1 [000] @002: tx_begin: len=20
            {ender} [000] @004: tx_end: len=10
            {ender} [000] @009: tx_end: len=20\n"
        );
        assert_eq!(spans_of_log(&text, &[]), ["tx 1+3", "tx 2+7"]);
    }
}

#[test]
fn a_length_that_agrees_by_chance_takes_no_other_begin() {
    let short_reads = "a-1 [000] @001: read_begin: len=10
        a-1 [000] @002: read_begin: len=20
        a-1 [000] @004: read_end: len=10
        a-1 [000] @009: read_end: len=5\n";
    assert_eq!(spans_of_log(short_reads, &[]), ["read 1+8", "read 2+2"]);

    let depths = "a-1 [000] @001: push_begin: count=1
        a-1 [000] @002: push_begin: count=2
        a-1 [000] @003: push_begin: count=3
        a-1 [000] @004: push_begin: count=4
        a-1 [000] @005: push_end: count=3
        a-1 [000] @006: push_end: count=2
        a-1 [000] @007: push_end: count=1
        a-1 [000] @008: push_end: count=0\n";
    assert_eq!(
        spans_of_log(depths, &[]),
        ["push 1+7", "push 2+5", "push 3+3", "push 4+1"]
    );

    let late_start = "a-1 [000] @001: read_begin: len=10
        b-2 [001] @002: read_end: len=10
        a-1 [000] @004: read_end: len=10
        a-1 [000] @005: read_begin: len=20
        a-1 [000] @009: read_end: len=20\n";
    assert_eq!(spans_of_log(late_start, &[]), ["read 1+3", "read 5+4"]);
}

#[test]
fn equal_lengths_of_unknown_threads_get_no_duration() {
    let events = [
        "begin len=1",
        "begin len=2",
        "end len=1",
        "begin len=2",
        "end len=2",
        "end len=2",
    ];
    let mut trace = Made::user();
    for (time, event) in (1..).zip(events) {
        trace = trace.event(time, 0, &format!("tx_{event}"));
    }
    assert_eq!(
        spans(trace.folder(), &[]),
        ["tx 1+2", "tx 2+null", "tx 4+null"]
    );
}

/// The spans of a made trace, and those that it was made with.
struct Comparison {
    trace: Made,
    /// The events before this time are not recorded.
    start: u64,
    /// The start and the duration of each span that has ended.
    expected: Vec<(u64, u64)>,
}

impl Comparison {
    fn starting_at(start: u64) -> Self {
        Self {
            trace: Made::user(),
            start,
            expected: Vec::new(),
        }
    }

    fn add(mut self, time: u64, thread: u32, begun: Option<u64>, fields: &str) -> Self {
        if time >= self.start {
            let side = if begun.is_some() { "end" } else { "begin" };
            self.trace =
                self.trace
                    .event(time, thread, &format!("op_{side} $vtid={thread} {fields}"));
        }
        let recorded_begin = begun.filter(|&begun| begun >= self.start);
        self.expected
            .extend(recorded_begin.map(|begun| (begun, time - begun)));
        self
    }

    fn assert_equal(mut self, seed: u64) {
        self.expected.sort_unstable();
        let expected = self
            .expected
            .iter()
            .map(|(start, duration)| format!("op {start}+{duration}"));
        let mut found = spans(self.trace.folder(), &[]);
        found.retain(|span| !span.ends_with("null"));
        assert_eq!(found, Vec::from_iter(expected), "seed {seed}");
    }
}

#[test]
fn random_requests_pair_by_their_number_wherever_the_trace_starts() {
    for seed in 0..20 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut comparison = Comparison::starting_at(rng.u64(20..60));
        let thread_count = rng.u32(1..4);
        let mut open = Vec::new();
        for time in 1..rng.u64(120..600) {
            let thread = rng.u32(1..=thread_count);
            let is_end = open.len() > 8 && rng.bool();
            let begun = is_end.then(|| open.swap_remove(rng.usize(..open.len())));
            if !is_end {
                open.push(time);
            }
            let number = begun.unwrap_or(time);
            let key = ["n", "len"][seed as usize % 2];
            let fields = format!("busy={} {key}={number} worker={thread}", rng.u8(..2));
            comparison = comparison.add(time, thread, begun, &fields);
        }
        comparison.assert_equal(seed);
    }
}

#[test]
fn random_values_that_change_within_spans_leave_them_on_their_threads() {
    for seed in 0..20 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut comparison = Comparison::starting_at(10);
        let value_count = [4, 10, 100, 100_000][seed as usize % 4];
        let mut open = [None; 3];
        for time in 1..2000 {
            let thread = rng.u32(..3);
            let begun = open[thread as usize];
            open[thread as usize] = begun.is_none().then_some(time);
            let name = ["queued", "size"][seed as usize / 4 % 2];
            let fields = format!("{name}={}", rng.u32(..value_count));
            comparison = comparison.add(time, thread + 1, begun, &fields);
        }
        comparison.assert_equal(seed);
    }
}

#[test]
fn a_length_still_tells_spans_apart_that_first_overlap_after_the_sample() {
    let mut comparison = Comparison::starting_at(0);
    for time in (2..5000).step_by(2) {
        let fields = format!("len={}", time % 100);
        comparison = comparison.add(time, 1, None, &fields);
        comparison = comparison.add(time + 1, 1, Some(time), &fields);
    }
    comparison
        .add(6000, 1, None, "len=10")
        .add(6001, 1, None, "len=20")
        .add(6004, 1, Some(6000), "len=10")
        .add(6009, 1, Some(6001), "len=20")
        .assert_equal(0);
}

#[test]
fn random_short_reads_that_nest_stay_on_their_threads() {
    for seed in 0..20 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut comparison = Comparison::starting_at(10);
        let size_count = [2, 8, 1000][seed as usize % 3];
        let mut stacks = [const { Vec::new() }; 3];
        for time in 1..1000 {
            let thread = rng.u32(..3);
            let stack = &mut stacks[thread as usize];
            let mut size = rng.u32(1..=size_count);
            let mut begun = None;
            if stack.len() > rng.usize(..3) {
                let (start, wanted) = stack.pop().unwrap();
                begun = Some(start);
                size = if rng.u8(..20) == 0 {
                    size.min(wanted)
                } else {
                    wanted
                };
            } else {
                stack.push((time, size));
            }
            comparison = comparison.add(time, thread + 1, begun, &format!("size={size}"));
        }
        comparison.assert_equal(seed);
    }
}
