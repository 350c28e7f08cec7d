//! Threads, spans and wakeups.

mod block;
mod keys;
pub mod made;
mod threads;

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use tsdl_tests::process::Run;
use tsdl_tests::{command, corpus, folder_with, repository};

use self::made::{Made, log};

/// The lines of `tsdl spans --format json`, in the order of their starts.
pub fn json(input: &Path, options: &[&str]) -> Vec<Value> {
    let text = tsdl!("spans", input, "--format=json").args(options).text();
    let mut spans: Vec<Value> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    spans.sort_by_key(|span| span["start_ns"].as_i64());
    spans
}

/// Each span as `name start+duration`.
pub fn spans(input: impl AsRef<Path>, options: &[&str]) -> Vec<String> {
    let describe = |span: Value| {
        let name = span["name"].as_str().unwrap();
        format!("{name} {}+{}", span["start_ns"], span["duration_ns"])
    };
    json(input.as_ref(), options)
        .into_iter()
        .map(describe)
        .collect()
}

/// The spans of an ftrace log whose times are nanoseconds, written as `@123`.
fn spans_of_log(text: &str, options: &[&str]) -> Vec<String> {
    spans(
        log(&text.replace('@', "0.000000")).path().join("log"),
        options,
    )
}

#[test]
fn an_end_closes_the_begin_that_agrees_on_any_thread() {
    let text = "a-1 [000] @001: job_start: job=1 status=0
        a-1 [000] @002: job_start: job=2 status=0
        a-1 [000] @003: job_end: job=9 status=0
        b-2 [001] @004: job_end: job=1 status=5
        a-1 [000] @008: job_end: job=2 status=0
        a-1 [000] @009: job_start: job=3 status=0\n";
    assert_eq!(
        spans_of_log(text, &[]),
        ["job 1+3", "job 2+6", "job 9+null"]
    );
}

#[test]
fn fields_that_never_agree_leave_the_latest_on_the_thread() {
    let text = "a-1 [000] @001: gc_begin: heap=90
        b-2 [001] @002: gc_begin: heap=80
        a-1 [000] @004: gc_end: heap=10
        b-2 [001] @009: gc_end: heap=20\n";
    assert_eq!(spans_of_log(text, &[]), ["gc 1+3", "gc 2+7"]);
}

#[test]
fn random_requests_each_get_their_own_duration() {
    let mut rng = fastrand::Rng::with_seed(16);
    let mut trace = Made::user();
    let mut open = Vec::new();
    let mut expected = Vec::new();
    for time in 1..2000 {
        let thread = rng.u32(1..5);
        if open.is_empty() || rng.bool() {
            trace = trace.event(time, thread, &format!("rpc_begin $vtid={thread} n={time}"));
            open.push(time);
        } else {
            let start = open.swap_remove(rng.usize(..open.len()));
            trace = trace.event(time, thread, &format!("rpc_end $vtid={thread} n={start}"));
            expected.push((start, (time - start).to_string()));
        }
    }
    expected.extend(open.into_iter().map(|start| (start, "null".to_owned())));
    expected.sort();
    let expected = expected
        .iter()
        .map(|(start, duration)| format!("rpc {start}+{duration}"));
    assert_eq!(spans(trace.folder(), &[]), Vec::from_iter(expected));
}

fn system_calls() -> tempfile::TempDir {
    Made::kernel()
        .switch(1, 0, 0, 11)
        .event(10, 0, "syscall_entry_read fd=3")
        .switch(11, 0, 11, 12)
        .event(12, 0, "syscall_entry_execve")
        .event(14, 0, "compat_syscall_exit_execve ret=0")
        .switch(15, 1, 0, 11)
        .event(16, 1, "syscall_exit_read ret=1")
        .event(20, 1, "syscall_entry_read fd=4")
        .event(21, 1, "syscall_exit_read ret=-1")
        .event(30, 0, "syscall_entry_exit_group")
        .folder()
}

#[test]
fn a_system_call_follows_its_thread_across_cpus() {
    let all = [
        "syscall_read 10+6",
        "syscall_execve 12+2",
        "syscall_read 20+1",
        "syscall_exit_group 30+null",
    ];
    assert_eq!(spans(system_calls(), &[]), all);
}

#[test]
fn no_selection_invents_a_span() {
    let trace = system_calls();
    assert_eq!(spans(&trace, &["--events=syscall_entry_*"]), [""; 0]);
    assert_eq!(spans(&trace, &["--filter=ret < 0"]), ["syscall_read 20+1"]);
    assert_eq!(spans(&trace, &["--filter=fd == 3"]), ["syscall_read 10+6"]);
    assert_eq!(
        spans(&trace, &["--tid=11", "--begin=0.000000011"]),
        ["syscall_read 20+1"]
    );
    assert_eq!(
        spans(&trace, &["--tid=11", "--end=0.000000015"]),
        ["syscall_read 10+null"]
    );
}

#[test]
fn only_the_number_of_a_run_carries_a_span_across_a_loss() {
    let trace = Made::user()
        .event(1, 0, "job_begin $vtid=1 job=1")
        .event(2, 0, "step_begin $vtid=1")
        .loss(0)
        .event(7, 0, "step_end $vtid=1")
        .event(9, 0, "job_end $vtid=1 job=1");
    assert_eq!(spans(trace.folder(), &[]), ["job 1+8", "step 2+null"]);
}

#[test]
fn spans_of_unknown_threads_are_not_guessed() {
    let kernel = Made::kernel()
        .event(1, 0, "syscall_entry_read")
        .event(2, 0, "syscall_exit_read")
        .folder();
    let outcome = tsdl!("spans", kernel.path(), "--format=json").outcome();
    assert!(
        outcome.out.is_empty() && outcome.err.contains("1 span with no known thread"),
        "{outcome:?}"
    );

    let user = Made::user()
        .event(1, 0, "io_begin")
        .event(2, 1, "io_end")
        .event(3, 0, "io_begin")
        .event(4, 0, "io_begin")
        .event(5, 0, "io_end")
        .event(6, 0, "io_end");
    assert_eq!(
        spans(user.folder(), &[]),
        ["io 1+1", "io 3+null", "io 4+null"]
    );
}

#[test]
fn a_function_that_is_jumped_out_of_never_ends() {
    let trace = Made::user()
        .event(1, 0, "func_entry $vtid=1 addr=16")
        .event(2, 0, "func_entry $vtid=1 addr=32")
        .event(3, 1, "func_exit $vtid=2 addr=32")
        .event(5, 0, "func_exit $vtid=1 addr=16");
    assert_eq!(
        spans(trace.folder(), &[]),
        ["func 0x10 1+4", "func 0x20 2+null"]
    );
}

#[test]
fn the_exit_of_another_call_or_interrupt_gives_no_duration() {
    let text = "a-1 [000] @001: sys_enter: NR 0 (1, 2, 3, 4, 5, 6)
        a-1 [000] @002: sys_exit: NR 1 = 3
        a-1 [000] @003: sys_enter: NR 15 (1, 2, 3, 4, 5, 6)
        a-1 [000] @004: sys_exit: NR -1 = 0
        a-1 [000] @005: irq_handler_entry: irq=1 name=uart
        a-1 [000] @006: irq_handler_exit: irq=2 ret=handled
        a-1 [000] @007: softirq_entry: vec=1 [action=TIMER]
        a-1 [000] @008: softirq_exit: vec=3 [action=NET_RX]\n";
    assert_eq!(
        spans_of_log(text, &[]),
        [
            "syscall 0 1+null",
            "syscall 15 3+1",
            "irq_handler uart 5+null",
            "softirq 1 7+null"
        ]
    );
}

#[test]
fn a_process_that_the_trace_cannot_tell_gives_a_warning() {
    let warning = |trace: Made| {
        tsdl!("print", trace.folder().path(), "--pid=1")
            .outcome()
            .err
    };
    assert!(warning(Made::user().event(1, 0, "tick $vtid=1")).contains("`--tid`"));
    assert_eq!(
        warning(Made::user().event(1, 0, "tick $vtid=2 $vpid=1")),
        ""
    );
}

#[test]
fn markers_nest_on_a_thread_or_belong_to_a_process() {
    let text = "a-10 [000] @001: tracing_mark_write: S|10|fade|0
        b-20 [001] @002: tracing_mark_write: S|20|fade|0
        a-10 [000] @003: tracing_mark_write: B|10|draw
        c-11 [001] @004: tracing_mark_write: F|10|fade|0
        b-20 [001] @005: tracing_mark_write: E
        a-10 [000] @007: tracing_mark_write: E|10
        b-20 [001] @009: tracing_mark_write: F|20|fade|0\n";
    assert_eq!(
        spans_of_log(text, &[]),
        ["fade 1+3", "fade 2+7", "draw 3+4"]
    );
}

#[test]
fn a_rule_states_events_keys_and_names() {
    let text = "a-1 [000] @001: sent: to=x number=1
        a-1 [000] @002: sent: to=y number=2
        b-2 [001] @005: acked: number=1\n";
    assert_eq!(
        spans_of_log(text, &["--span=sent..acked,key=number,name=to"]),
        ["x 1+4", "y 2+null"]
    );

    let folder = log(&text.replace('@', "0.000000"));
    for (rule, help) in [
        ("sent..acked,key=numbr", "`number`"),
        ("snet..acked", "`sent`"),
        ("sent", "BEGIN..END"),
    ] {
        let outcome = tsdl!("spans", "log", "--span", rule)
            .current_dir(&folder)
            .outcome();
        assert!(
            outcome.code == Some(2) && outcome.err.contains(help),
            "{outcome:?}"
        );
    }
}

#[test]
fn an_rtos_has_threads_and_labels_name_spans() {
    let metadata = "typealias integer { size = 8; } := u8; trace { byte_order = le; };
        stream { event.header := struct { u8 timestamp; u8 id; }; }; enum step : u8 { sweep, copy };
        event { name = thread_switched_in; id = 0; fields := struct { u8 thread_id; }; };
        event { name = entry; id = 1; fields := struct { enum step phase; }; };
        event { name = exit; id = 2; fields := struct { enum step phase; }; };";
    let events = [
        [1, 0, 7],
        [2, 1, 1],
        [3, 0, 8],
        [4, 1, 1],
        [5, 0, 7],
        [6, 2, 1],
        [7, 0, 8],
        [9, 2, 1],
    ];
    let trace = folder_with(&[
        ("metadata", metadata.as_bytes()),
        ("stream", events.as_flattened()),
    ]);
    assert_eq!(spans(&trace, &[]), ["copy 2+4", "copy 4+5"]);
    assert_eq!(spans(&trace, &["--tid=8"]), ["copy 4+5"]);
}

#[test]
fn a_wakeup_lasts_from_its_first_event_until_its_thread_runs() {
    let trace = Made::kernel()
        .switch(1, 0, 0, 11)
        .event(2, 0, "sched_waking comm=t11 tid=11")
        .event(3, 0, "sched_waking comm=t12 tid=12")
        .event(4, 0, "sched_wakeup comm=t12 tid=12")
        .switch(9, 1, 0, 12)
        .switch(10, 0, 11, 0)
        .switch(50, 0, 0, 11)
        .event(60, 0, "sched_waking comm=t13 tid=13")
        .loss(0)
        .switch(900, 0, 11, 13)
        .folder();
    assert_eq!(spans(&trace, &["--wakeups"]), ["t12 3+6", "t13 60+null"]);
    assert_eq!(spans(&trace, &["--wakeups", "--tid=12"]), ["t12 3+6"]);
    assert_eq!(json(trace.path(), &["--wakeups"])[0]["waker_tid"], 11);
}

#[test]
fn reports_give_each_name_or_the_longest() {
    let trace = system_calls();
    let words = |options: &[&str]| {
        let text = tsdl!("spans", trace.path()).args(options).text();
        Vec::from_iter(
            text.lines()
                .skip(1)
                .map(|line| Vec::from_iter(line.split_whitespace()).join(" ")),
        )
    };
    let by_name = [
        "syscall_read 2 7 ns 1 ns 6 ns 6 ns 0",
        "syscall_execve 1 2 ns 2 ns 2 ns 2 ns 0",
        "syscall_exit_group 0 - - - - 1",
    ];
    assert_eq!(words(&[]), by_name);
    assert_eq!(
        words(&["--top=1"]),
        ["syscall_read 6 ns 0.000000010 t11 (11)"]
    );
}

#[test]
#[ignore = "needs the corpus and lttng-analyses"]
fn wakeups_and_system_calls_equal_those_of_lttng_analyses() {
    for name in ["kernel-arm64", "kernel-many-threads"] {
        let trace = corpus("traces").join(name);
        let script = repository("tests/suite/host/spans/analyses.py");
        let theirs = command!("/usr/bin/python3", script, trace).text();
        let mut ours = BTreeSet::new();
        for (kind, option) in [("wakeup", "--wakeups"), ("syscall", "--events=*sys*")] {
            for span in json(&trace, &[option])
                .iter()
                .filter(|span| !span["duration_ns"].is_null())
            {
                ours.insert(format!(
                    "{kind} {} {} {}",
                    span["start_ns"], span["duration_ns"], span["tid"]
                ));
            }
        }
        let theirs = BTreeSet::from_iter(theirs.lines().map(str::to_owned));
        assert!(theirs.len() > 2000, "{name}");
        assert_eq!(ours.symmetric_difference(&theirs).next(), None, "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_callbacks_of_ros_2_are_those_of_the_typed_example_and_told_apart() {
    let trace = corpus("traces/ros2");
    let ours = json(&trace, &[]);
    let times = ours
        .iter()
        .map(|span| format!("{},{}", span["start_ns"], span["duration_ns"]));
    let example = super::examples::run("callbacks", &[&trace]);
    let rows = Vec::from_iter(
        example
            .lines()
            .skip(1)
            .map(|line| Vec::from_iter(line.splitn(3, ','))),
    );
    assert_eq!(rows.len(), 6065);
    assert_eq!(
        BTreeSet::from_iter(times),
        BTreeSet::from_iter(rows.iter().map(|row| row[2].to_owned()))
    );

    let names = BTreeSet::from_iter(
        ours.iter()
            .map(|span| format!("{} {}", span["tid"], span["name"])),
    );
    assert_eq!(
        names.len(),
        BTreeSet::from_iter(rows.iter().map(|row| &row[..2])).len()
    );
}
