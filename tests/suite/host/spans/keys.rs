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
            let fields = format!("busy={} n={number} worker={thread}", rng.u8(..2));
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
            let fields = format!("queued={}", rng.u32(..value_count));
            comparison = comparison.add(time, thread + 1, begun, &fields);
        }
        comparison.assert_equal(seed);
    }
}
