//! Importing ftrace text, beside TRAPpy.

use std::fmt::Write;
use std::fs;

use tsdl_tests::process::Run;
use tsdl_tests::{command, repository};

use crate::inputs::kept;
use crate::timing::{Rows, program, tsdl};

const LINES: usize = 400_000;

/// Events that TRAPpy knows, so that both programs parse every line.
fn log() -> String {
    let mut text = "# tracer: nop\n".to_owned();
    let mut rng = fastrand::Rng::with_seed(1);
    let tasks = [
        "surfaceflinger",
        "kworker/u16:11",
        "RenderThread",
        "sugov:4",
    ];
    for line in 0..LINES {
        let task = tasks[rng.usize(..4)];
        let next = tasks[rng.usize(..4)];
        let pid = rng.u32(1..9000);
        let cpu = rng.u8(..8);
        let event = match rng.u8(..8) {
            0..=2 => format!(
                "sched_switch: prev_comm={task} prev_pid={pid} prev_prio=120 prev_state=S ==> next_comm={next} next_pid={} next_prio=100",
                pid + 1
            ),
            3 | 4 => format!("sched_wakeup: comm={next} pid={pid} prio=120 target_cpu=00{cpu}"),
            5 | 6 => format!("cpu_idle: state={} cpu_id={cpu}", rng.u8(..3)),
            _ => format!(
                "clock_set_rate: perfcl_clk state={} cpu_id={cpu}",
                rng.u32(3..20) * 100_000_000
            ),
        };
        writeln!(
            text,
            "{task:>16}-{pid:<5} [00{cpu}] d..3 {:12.6}: {event}",
            500.0 + line as f64 * 7e-6
        )
        .unwrap();
    }
    text
}

pub fn run() {
    let log = kept("ftrace", |folder| {
        fs::write(folder.join("trace.txt"), log()).unwrap()
    })
    .join("trace.txt");
    let python = kept("trappy", |folder| {
        command!("python3", "-m", "venv", folder).text();
        command!(
            folder.join("bin/python"),
            "-m",
            "pip",
            "install",
            "trappy",
            "pandas==1.5.3",
            "numpy<2",
            "setuptools<80",
            "ipython<8",
            "matplotlib"
        )
        .text();
    });
    let theirs = command!(
        python.join("bin/python"),
        repository("tests/bench/trappy_import.py"),
        log
    )
    .text();
    let ours = program(command!(tsdl(), "stats", log));
    Rows::per_event("ftrace text", LINES).add(
        "`tsdl stats`",
        ours,
        ("TRAPpy", theirs.trim().parse().unwrap()),
        Some(30.0),
    );
}
