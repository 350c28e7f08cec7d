//! The thread of each event.

use tempfile::TempDir;
use tsdl_analysis::messages_with_threads;
use tsdl_tests::process::Run;
use tsdl_trace::{Input, Options, Trace};

use super::made::{Made, log};

/// The thread of each event called `probe`, as `pid/tid name`, and its index.
fn probes(options: Options, folders: &[&TempDir]) -> (Vec<String>, Vec<Option<usize>>) {
    let inputs = folders
        .iter()
        .map(|folder| Input::Path(folder.path().into()));
    let trace = options.events(["probe"]).open_all(inputs).unwrap();
    let describe = |event: Result<tsdl_trace::Event, _>| {
        let event: tsdl_trace::Event = event.unwrap();
        let Some(thread) = event.thread() else {
            return ("unknown".to_owned(), None);
        };
        let [pid, tid] =
            [thread.pid, thread.tid].map(|id| id.map_or("?".to_owned(), |id| id.to_string()));
        let name = thread.name.as_deref().unwrap_or("?");
        (format!("{pid}/{tid} {name}"), Some(thread.index))
    };
    messages_with_threads(&trace).events().map(describe).unzip()
}

fn life_of_a_shell() -> TempDir {
    Made::kernel()
        .event(1, 0, "probe n=1")
        .event(2, 0, "lttng_statedump_process_state tid=11 pid=10 name=sh")
        .switch(3, 0, 0, 11)
        .event(4, 0, "probe n=2")
        .event(
            5,
            0,
            "sched_process_fork child_comm=sh child_tid=12 child_pid=12",
        )
        .switch(6, 1, 0, 12)
        .event(
            7,
            1,
            "sched_process_exec filename=/bin/a-very-long-program tid=12",
        )
        .event(8, 1, "probe n=3")
        .event(9, 0, "probe n=4")
        .folder()
}

#[test]
fn the_scheduler_tells_threads_whatever_is_selected() {
    let trace = life_of_a_shell();
    let all = ["unknown", "10/11 t11", "12/12 a-very-long-pro", "10/11 t11"];
    assert_eq!(probes(Trace::options(), &[&trace]).0, all);
    assert_eq!(probes(Trace::options().begin(8), &[&trace]).0, all[2..]);
}

#[test]
fn every_command_selects_by_process_and_by_thread() {
    let trace = life_of_a_shell();
    let numbers = |options: &[&str]| {
        let text = tsdl!("print", trace.path(), "--events=probe")
            .args(options)
            .text();
        Vec::from_iter(
            text.lines()
                .map(|line| line.split("n = ").nth(1).unwrap()[..1].to_owned()),
        )
    };
    assert_eq!(numbers(&["--pid=10"]), ["2", "4"]);
    assert_eq!(numbers(&["--tid=12"]), ["3"]);
    assert_eq!(
        numbers(&["--pid=10", "--tid=12", "--filter=n > 2"]),
        ["3", "4"]
    );
    let report = tsdl!("stats", trace.path(), "--events=probe", "--pid=10").text();
    assert!(report.contains("Events  2 "), "{report}");

    let threadless = Made::user().event(1, 0, "probe").folder();
    let outcome = tsdl!("print", threadless.path(), "--pid=1").outcome();
    assert_eq!(outcome.code, Some(2), "{outcome:?}");
}

#[test]
fn an_id_that_matches_nothing_gets_a_warning() {
    let trace = life_of_a_shell();
    for command in ["print", "stats", "spans"] {
        let outcome = tsdl!(
            command,
            trace.path(),
            "--pid=10",
            "--pid=11",
            "--tid=12",
            "--tid=99"
        )
        .outcome();
        assert!(
            outcome.code == Some(0) && outcome.err.contains("from process 11 or thread 99\n"),
            "{outcome:?}"
        );
    }
    assert_eq!(tsdl!("print", trace.path(), "--pid=10").outcome().err, "");
}

#[test]
fn the_first_switch_of_a_cpu_tells_who_ran_before() {
    let trace = Made::kernel()
        // Switches may not be recorded yet.
        .event(1, 1, "probe")
        .switch(2, 0, 0, 11)
        .event(3, 1, "probe")
        .event(4, 2, "probe")
        .loss(2)
        .event(5, 3, "probe")
        .event(6, 3, "sched_process_exec filename=/bin/ls tid=14")
        .event(7, 4, "probe")
        .switch(10, 1, 12, 0)
        .switch(11, 2, 13, 0)
        .switch(12, 3, 14, 0)
        .folder();
    let all = ["unknown", "?/12 t12", "unknown", "unknown", "unknown"];
    assert_eq!(probes(Trace::options(), &[&trace]).0, all);
    assert_eq!(probes(Trace::options().begin(3), &[&trace]).0, all[1..]);
}

#[test]
fn after_a_loss_the_thread_of_that_cpu_is_unknown() {
    let trace = Made::kernel()
        .switch(1, 0, 0, 11)
        .switch(2, 1, 0, 12)
        .loss(0)
        .event(3, 0, "probe")
        .event(4, 1, "probe")
        .switch(5, 0, 13, 14)
        .event(6, 0, "probe")
        .folder();
    assert_eq!(
        probes(Trace::options(), &[&trace]).0,
        ["unknown", "?/12 t12", "?/14 t14"]
    );
}

#[test]
fn user_space_meets_the_kernel_of_its_own_host_only() {
    let kernel = Made::kernel().switch(1, 0, 0, 11).folder();
    let here = Made::user().event(2, 0, "probe").folder();
    let there = Made::new("lttng-ust", "other")
        .event(3, 0, "probe")
        .folder();
    assert_eq!(
        probes(Trace::options(), &[&kernel, &here, &there]).0,
        ["?/11 t11", "unknown"]
    );
}

#[test]
fn containers_stay_apart_and_are_found_in_the_kernel() {
    let user = Made::user()
        .event(3, 0, "probe $vtid=1 $vpid=1 $pid_ns=77")
        .event(4, 0, "probe $vtid=1 $vpid=1 $pid_ns=88")
        .folder();
    let (_, indices) = probes(Trace::options(), &[&user]);
    assert_ne!(indices[0], indices[1]);

    let kernel = Made::kernel()
        .event(
            1,
            0,
            "lttng_statedump_process_state tid=500 pid=500 name=web",
        )
        .event(
            2,
            0,
            "lttng_statedump_process_pid_ns tid=500 vtid=1 vpid=1 ns_inum=77",
        )
        .folder();
    assert_eq!(
        probes(Trace::options(), &[&kernel, &user]).0,
        ["500/500 web", "1/1 ?"]
    );
}

#[test]
fn a_log_learns_processes_from_new_tasks() {
    let folder = log(
        "sh-10 [000] 1.0: task_newtask: pid=20 comm=sh clone_flags=1200000 oom_score_adj=0
        sh-20 [000] 2.0: task_newtask: pid=21 comm=sh clone_flags=3d0f00 oom_score_adj=0
        sh-21 [000] 3.0: probe: n=1
        sh-10 [000] 4.0: probe: n=2\n",
    );
    let text = tsdl!("print", "log", "--events=probe", "--pid=20")
        .current_dir(&folder)
        .text();
    assert!(
        text.lines().count() == 1 && text.contains("n = 1"),
        "{text}"
    );
}
