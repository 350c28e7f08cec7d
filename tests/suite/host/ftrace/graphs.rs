//! Function graphs and system calls, which give spans.

use tsdl_tests::folder_with;
use tsdl_tests::process::Run;

use super::print;
use crate::fixtures::{cell, json};

/// The name, the thread, the start and the duration of each span, in the order of their starts.
fn spans(log: &str) -> Vec<String> {
    let folder = folder_with(&[("log", log.as_bytes())]);
    let mut spans = json(&tsdl!("spans", "--format=json", folder.path().join("log")).text());
    spans.sort_by_key(|span| {
        (
            span["start_ns"].as_u64(),
            std::cmp::Reverse(span["duration_ns"].as_u64()),
        )
    });
    let show = |span: &serde_json::Value| {
        ["name", "tid", "start_ns", "duration_ns"]
            .map(|key| cell(&span[key]))
            .join(" ")
    };
    spans.iter().map(show).collect()
}

#[test]
fn calls_within_one_microsecond_keep_their_order_and_durations() {
    let log = "\
    0.000100 |   0)    demo-41    |               |  outer() {
    0.000100 |   0)    demo-41    |   0.300 us    |    first();
    0.000100 |   1)    other-7    | + 20.500 us   |  long();
    0.000100 |   0)    demo-41    |   0.200 us    |    second(); /* = -22 */
    0.000100 |   0)    demo-41    |               |    /* sched_waking: comm=a pid=4 prio=120 target_cpu=000 */
    0.000100 |   0)    demo-41    |   0.900 us    |  }
    0.000101 |   0)    demo-41    |   0.100 us    |  last();
";
    assert_eq!(
        spans(log),
        [
            "long 7 100000 20500",
            "outer 41 100000 900",
            "first 41 100000 300",
            "second 41 100300 200",
            "last 41 101000 100"
        ]
    );
    let printed = print(log.as_bytes());
    assert_eq!(printed.messages, "");
    assert!(
        printed
            .events
            .is_sorted_by_key(|event| event["time_ns"].as_u64())
    );
    assert_eq!(printed.events[5]["payload"]["ret"], -22);
    assert_eq!(printed.events[6]["name"], "sched_waking");
}

#[test]
fn without_a_column_of_tasks_the_switches_tell_them() {
    let log = "\
    0.000001 |   0)   5.000 us    |    }
    0.000002 |   0)               |  schedule() {
 ------------------------------------------
 0)    bash-12     =>    sshd-34
 ------------------------------------------

    0.000003 |   0)   1.000 us    |  work();
 0)    sshd-34     =>    bash-12
    0.000009 |   0)   7.000 us    |  }
";
    assert_eq!(spans(log), ["schedule 12 2000 7000", "work 34 3000 1000"]);
    let lone = print(b"1.0 |   3)   1.000 us    |  work();\n");
    assert_eq!(
        lone.events[0]["common_context"].to_string(),
        r#"{"task":"<...>","pid":-1,"cpu":3}"#
    );
}

#[test]
fn trace_cmds_graph_and_both_forms_of_system_call_give_spans() {
    let log = "\
a-1 [000] 0.000001: funcgraph_entry:                   |  outer() {
a-1 [000] 0.000002: funcgraph_entry:        0.300 us   |    leaf();
a-1 [000] 0.000021: funcgraph_exit:       + 20.000 us  |  }
a-1 [000] 0.000030: sys_read(fd: 3, count: 40)
a-1 [000] 0.000031: sys_read -> 0x10
a-1 [000] 0.000040: sys_enter_close: fd: 0x00000003
a-1 [000] 0.000042: sys_exit_close: 0x0
";
    assert_eq!(
        spans(log),
        [
            "outer 1 1000 20000",
            "leaf 1 2000 300",
            "sys_read 1 30000 1000",
            "sys_close 1 40000 2000"
        ]
    );
}

#[test]
fn an_entry_keeps_its_arguments_and_its_caller() {
    let log = "\
    1.000001 |   0)  a-1  |               |  outer(n=0x1, m=2) { /* <-main+0x1/0x9 */
    1.000002 |   0)  a-1  |   0.300 us    |    leaf(n=3); /* <-outer+0x2/0x9 ret=0x4 */
";
    let events = print(log.as_bytes()).events;
    assert_eq!(
        Vec::from_iter(events.iter().map(|event| event["payload"].to_string())),
        [
            r#"{"func":"outer","depth":0,"args":"n=0x1, m=2","caller":"main+0x1/0x9"}"#,
            r#"{"func":"leaf","depth":1,"args":"n=3","caller":"outer+0x2/0x9"}"#,
            r#"{"func":"leaf","depth":1,"duration_ns":300,"ret":4}"#,
        ]
    );
}
