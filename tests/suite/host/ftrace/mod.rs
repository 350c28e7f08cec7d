//! Importing ftrace text.

mod files;
mod graphs;
mod losses;
mod references;
mod values;

use std::path::Path;

use serde_json::{Value, json as value};
use tsdl_tests::process::Run;
use tsdl_tests::{command, corpus, entries, folder_with};

use crate::fixtures::{cell, json, rows, saved_forms};

const LOG: &str = "\
# tracer: nop
     Jit thread pool-2-77    (   70) [001] d..3. 12.000001: sched_switch: prev_comm=a b prev_pid=77 prev_prio=120 prev_state=R+ ==> next_comm=c=d next_pid=9 next_prio=-1
              sh-9     [000] 12.000002500: sched_switch: in:log:9 [120] S ==> swapper/0:0 [120]
              sh-9       0d..3. 12.000003: clock_set_rate: pll state=18446744073709551615 cpu_id=0
CPU:1 [LOST 5 EVENTS]
          <idle>-0     [001] .... 12.000004: clk_set_duty_cycle: pwm 1/4
              ui-11    [001] ...1 12.000005: tracing_mark_write: C|11|frames|3
              ui-11    [001] ...1 12.000006: mine: a=1 b=2
              ui-11    [001] ...1 12.000007: mine: a=x b=-3
              ui-11    [001] ...1 12.000008: ext4_sync: dev 8,13 ino 5
";

const CLASHING_KEYS: &str =
    "a-1 [000] 1.0: e: _x=1 x=2 Bool=3 Bool_=4 v={5 6} v_length=7 struct=8\n";

/// What `tsdl print` gives for a log.
#[derive(Debug, PartialEq)]
struct Printed {
    events: Vec<Value>,
    messages: String,
}

fn print(log: &[u8]) -> Printed {
    let folder = folder_with(&[("log", log)]);
    let outcome = tsdl!("print", "--format=json", "log")
        .current_dir(&folder)
        .outcome();
    assert_eq!(outcome.code, Some(0), "{}", outcome.err);
    Printed {
        events: json(&outcome.out),
        messages: outcome.err,
    }
}

#[test]
fn each_form_of_line_becomes_a_typed_event() {
    let Printed { events, messages } = print(LOG.as_bytes());
    assert_eq!(events[1]["time_ns"], 12_000_002_500u64);
    assert_eq!(
        events[0]["common_context"],
        value!({"task": "Jit thread pool-2", "pid": 77, "cpu": 1, "tgid": 70, "flags": "d..3."})
    );
    let payloads = Vec::from_iter(events.iter().map(|event| event["payload"].to_string()));
    assert_eq!(
        payloads,
        [
            r#"{"prev_comm":"a b","prev_pid":77,"prev_prio":120,"prev_state":"R+","next_comm":"c=d","next_pid":9,"next_prio":-1}"#,
            r#"{"prev_comm":"in:log","prev_pid":9,"prev_prio":120,"prev_state":"S","next_comm":"swapper/0","next_pid":0,"next_prio":120}"#,
            r#"{"clk_name":"pll","rate":18446744073709551615,"cpu_id":0}"#,
            r#"{"clk_name":"pwm","num":1,"den":4}"#,
            r#"{"event":"C","pid":11,"func":"frames","data":3}"#,
            r#"{"a":"1","b":2}"#,
            r#"{"a":"x","b":-3}"#,
            r#"{"text":"dev 8,13 ino 5"}"#,
        ]
    );
    assert!(messages.contains("5 events"), "{messages}");
}

#[test]
fn brackets_and_system_calls_lose_nothing() {
    let log = "a-1 [000] 1.0: softirq_entry: vec=1 [action=TIMER]\na-1 [000] 2.0: e: n=1 [x=2]\na-1 [000] 3.0: sys_close -> 0x0\n";
    let events = print(log.as_bytes())
        .events
        .into_iter()
        .map(|event| format!("{}{}", event["name"], event["payload"]));
    let wanted = [
        r#""softirq_entry"{"vec":1,"action":"TIMER"}"#,
        r#""e"{"n":1,"x":2}"#,
        r#""sys_exit_close"{"ret":0}"#,
    ];
    assert_eq!(Vec::from_iter(events), wanted);
}

#[test]
fn a_task_may_start_like_a_comment_or_a_quotation() {
    let log = "#abcdefg-1 0d... 1us : e: n=1\n>abcdefg-2 0d... 2us : e: n=1\n#    old-3 0d... 3us : e: n=1\n";
    let events = print(log.as_bytes()).events;
    let tasks = events.iter().map(|event| &event["common_context"]["task"]);
    assert_eq!(Vec::from_iter(tasks), ["#abcdefg", ">abcdefg"]);
}

#[test]
fn every_key_keeps_its_name() {
    let payload = print(CLASHING_KEYS.as_bytes()).events[0]["payload"].to_string();
    assert_eq!(
        payload,
        r#"{"_x":1,"x":2,"Bool":3,"Bool_":4,"v_length_":2,"v":[5,6],"v_length":7,"struct":8}"#
    );
}

#[test]
fn overwritten_entries_are_a_loss() {
    let Printed { events, messages } =
        print(format!("# entries-in-buffer/entries-written: 8/500   #P:2\n{LOG}").as_bytes());
    assert!(
        events.len() == 8 && messages.contains("discarded 492 events"),
        "{messages}"
    );
}

#[test]
#[cfg(unix)]
fn an_interrupt_ends_a_pipe_and_loses_nothing() {
    use std::io::Write;

    let (reader, mut writer) = std::io::pipe().unwrap();
    let viewer = tsdl_tests::viewer::Viewer::start(
        tsdl!("print", "-")
            .stdin(reader)
            .stderr(std::process::Stdio::null()),
    );
    // No pipe holds this much, so the program is reading by the time that it is written.
    writer
        .write_all(format!("{}{}", LOG, "\n".repeat(4 << 20)).as_bytes())
        .unwrap();
    viewer.signal("INT");
    let (lines, status) = viewer.finish();
    assert_eq!((lines.len(), status), (8, Some(0)));
}

#[test]
fn a_file_of_lines_that_are_no_events_is_an_error() {
    let folder = folder_with(&[(
        "log",
        b"# tracer: function_graph\n 0)   0.5 us |  schedule();\n",
    )]);
    tsdl!("print", folder.path().join("log")).refusal(&["function_graph", "funcgraph-abstime"]);
}

#[test]
fn every_way_to_save_the_text_gives_the_same() {
    let html = format!(
        "<html>\n<!-- BEGIN TRACE -->\n<script class=\"trace-data\" type=\"application/text\">\n{LOG}</script>"
    );
    let quoted = String::from_iter(LOG.lines().map(|line| format!("> >> {line}\n")));
    for log in saved_forms(LOG)
        .into_iter()
        .chain([html, LOG.replace('\n', "\n\n"), quoted].map(Vec::from))
    {
        assert_eq!(print(&log), print(LOG.as_bytes()));
    }
}

#[test]
fn a_line_that_is_no_event_is_counted_and_shown() {
    let Printed { events, messages } = print(format!("reading the buffer\n{LOG}").as_bytes());
    assert_eq!(events.len(), 8);
    assert!(messages.contains("reading the buffer"), "{messages}");
}

fn events_of(log: &Path) -> Vec<Value> {
    json(&tsdl!("print", "--format=json", log).text())
}

/// Our value for one of TRAPpy's columns, with its quirks undone.
fn column(table: &str, name: &str, event: &Value) -> String {
    let payload = &event["payload"];
    cell(match (table, name) {
        (_, "__comm") => &event["common_context"]["task"],
        (_, "__pid" | "__cpu") => &event["common_context"][&name[2..]],
        ("cpu_idle", "state") if payload["state"] == u32::MAX => return "-1".to_owned(),
        ("cpu_frequency", "frequency") => &payload["state"],
        ("cpu_frequency", "cpu") => &payload["cpu_id"],
        _ => &payload[name],
    })
}

#[test]
#[ignore = "needs the corpus"]
fn values_are_trappys() {
    for expected in entries(&corpus("ftrace/expected")) {
        let log = entries(&corpus("ftrace"))
            .into_iter()
            .find(|log| log.file_stem() == expected.file_name())
            .unwrap();
        let events = events_of(&log);
        for path in entries(&expected) {
            let table = path.file_stem().unwrap().to_str().unwrap();
            let what = path.display();
            let other_name = match table {
                "tracing_mark_write" => "trace_event_clock_sync".to_owned(),
                _ => format!("sched_{table}"),
            };
            let is_in_table =
                |event: &&Value| event["name"] == table || event["name"] == other_name;
            let ours = Vec::from_iter(events.iter().filter(is_in_table));
            let theirs = rows(path.clone());
            assert_eq!(ours.len(), theirs.len(), "{what}");
            for (event, row) in ours.into_iter().zip(theirs) {
                let seconds = event["time_ns"].as_f64().unwrap() / 1e9;
                assert!(
                    (row["Time"].parse::<f64>().unwrap() - seconds).abs() < 1e-7,
                    "{what}: {event}"
                );
                for (name, wanted) in row
                    .iter()
                    .filter(|(name, _)| !["Time", "__line", "string"].contains(&name.as_str()))
                {
                    let ours = column(table, name, event);
                    let is_same_number = wanted
                        .parse::<f64>()
                        .is_ok_and(|wanted| ours.parse() == Ok(wanted));
                    let is_absent = wanted.is_empty() && ours == "null";
                    assert!(
                        ours == *wanted || is_same_number || is_absent,
                        "{what}: {name} is {wanted}: {event}"
                    );
                }
            }
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_four_report_forms_give_the_same_events() {
    let [first, others @ ..] = ["default", "latency", "noplugin", "raw"].map(|form| {
        let events = events_of(&corpus(&format!("ftrace/idle_{form}.txt")))
            .into_iter()
            .map(|mut event| {
                // The forms record different things here: a letter, a letter with a plus, or a number that kernels change.
                event["payload"]
                    .as_object_mut()
                    .unwrap()
                    .shift_remove("prev_state");
                let context = &event["common_context"];
                [
                    &event["name"],
                    &event["time_ns"],
                    &context["pid"],
                    &context["cpu"],
                    &event["payload"],
                ]
                .map(cell)
            });
        Vec::from_iter(events)
    });
    assert_eq!(first.len(), 43);
    for other in others {
        assert_eq!(other, first);
    }
}

#[test]
#[ignore = "needs the corpus and babeltrace2"]
fn babeltrace2_reads_every_imported_log() {
    let own = folder_with(&[
        ("forms.txt", LOG.as_bytes()),
        ("keys.txt", CLASHING_KEYS.as_bytes()),
    ]);
    let logs = [entries(&corpus("ftrace")), entries(own.path())].concat();
    for log in logs
        .iter()
        .filter(|log| log.extension().is_some_and(|kind| kind != "trappy"))
    {
        let out = tempfile::tempdir().unwrap();
        tsdl!("convert", log, "--to=ctf", "-o", out.path().join("trace")).text();
        assert_eq!(
            command!("babeltrace2", out.path()).text().lines().count(),
            events_of(log).len()
        );
    }
}
