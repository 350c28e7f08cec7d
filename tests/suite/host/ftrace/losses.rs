//! What a log lacks: lost events, and the rest of a file that is cut off.

use tsdl_tests::folder_with;
use tsdl_tests::process::Run;

use super::print;

#[track_caller]
fn assert_says(messages: &str, wanted: &[&str]) {
    for text in wanted {
        assert!(messages.contains(text), "{text:?} is not in {messages}");
    }
}

#[test]
fn a_loss_lies_between_the_events_of_its_own_cpu_and_instance() {
    let log = "\
             a-1 [001] 1.0: e: x=1
net:         a-1 [001] 2.0: e: x=1
             a-1 [000] 3.0: e: x=1
CPU:1 [LOST 5 EVENTS]
net: CPU:1 [7 EVENTS DROPPED]
             a-1 [000] 4.0: e: x=1
             a-1 [001] 5.0: e: x=1
net:         a-1 [001] 6.0: e: x=1
";
    let printed = print(log.as_bytes());
    assert_says(
        &printed.messages,
        &[
            "log#cpu1: the tracer discarded 5 events between 1.000000000 s and 5.000000000 s",
            "log#net#cpu1: the tracer discarded 7 events between 2.000000000 s and 6.000000000 s",
        ],
    );
    assert_eq!(
        printed.events[1]["common_context"].to_string(),
        r#"{"task":"a","pid":1,"cpu":1,"instance":"net"}"#
    );
}

#[test]
fn a_wrapped_buffer_has_lost_everything_before_its_start() {
    let log = "# entries-in-buffer/entries-written: 2/100   #P:2\na-1 [000] 1.0: e: x=1\n##### CPU 1 buffer started ####\nb-2 [001] 9.0: e: x=3\n";
    assert_says(
        &print(log.as_bytes()).messages,
        &[
            "log#cpu1: the tracer may have discarded events between 1.000000000 s and 9.000000000 s",
            "log#overwritten: the tracer discarded 98 events between 1.000000000 s and 9.000000000 s",
        ],
    );
}

#[test]
fn a_number_that_is_cut_off_never_passes_as_whole() {
    let line = "a-1 [000] 1.0: clk_set_rate: pll 1200000000";
    for len in line.len() - 12..line.len() {
        let printed = print(format!("{line}\n{}", &line[..len]).as_bytes());
        assert_eq!(printed.events[1]["payload"].get("rate"), None, "{len}");
        assert_says(&printed.messages, &["line 2 lacks its end"]);
    }
    assert_eq!(
        print(format!("{line}\n{line}").as_bytes()).events[1]["payload"]["rate"],
        1_200_000_000
    );

    let log = format!(
        "# entries-in-buffer/entries-written: 50/50\n{line}\n{}",
        &line[..line.len() - 3]
    );
    let folder = folder_with(&[("log", log.as_bytes())]);
    let outcome = tsdl!("check", folder.path().join("log")).outcome();
    assert_eq!(outcome.code, Some(1));
    assert_says(
        &outcome.err,
        &["cut off in line 3", "lacks 48 of the 50 entries"],
    );
}
