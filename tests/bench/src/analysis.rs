//! Wakeups and system calls, beside lttng-analyses.

use std::process::Command;

use tsdl_tests::{command, copy_folder, corpus};

use crate::inputs::kept;
use crate::timing::{Rows, once, program, quietly, tsdl};

const TRACE: &str = "kernel-many-threads";

pub fn run() {
    // lttng-analyses only finds the tracer's version in a folder called `kernel`.
    let trace = kept("analysis", |folder| {
        copy_folder(&corpus("traces").join(TRACE), &folder.join("kernel"));
    });
    let rows = || Rows::in_milliseconds(TRACE);
    // A run takes seconds, so one is enough.
    let peer = |name: &'static str| {
        let mut command = Command::new(name);
        command.args(["--no-progress", "--skip-validation", "--no-intersection"]);
        (name, once(|| quietly(command.arg(&trace))))
    };

    let wakeups = program(command!(tsdl(), "spans", trace, "--wakeups", "--top=10"));
    rows().add(
        "`tsdl spans --wakeups`",
        wakeups,
        peer("lttng-schedtop"),
        Some(50.0),
    );
    let spans = program(command!(tsdl(), "spans", trace));
    rows().add("`tsdl spans`", spans, peer("lttng-syscallstats"), None);
}
