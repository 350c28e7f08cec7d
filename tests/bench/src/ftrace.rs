//! Importing ftrace text, beside TRAPpy, and the memory that a large log takes.

use std::fmt::Write;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::Stdio;

use tsdl_tests::process::Run;
use tsdl_tests::{command, repository};

use crate::inputs::kept;
use crate::timing::{Rows, program, quietly, tsdl};

const LINES: usize = 400_000;

/// So many copies of the log come to 1 GB.
const COPIES: usize = 20;

const MEMORY_LIMIT_KIB: f64 = 128.0 * 1024.0;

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

/// Adds the peak memory of reading many copies of `log`, as text and as CPEL.
fn measure_memory(log: &Path) {
    let folder = tempfile::tempdir_in(repository("target")).unwrap();
    let text = folder.path().join("trace.txt");
    let mut copies = File::create(&text).unwrap();
    for _ in 0..COPIES {
        io::copy(&mut File::open(log).unwrap(), &mut copies).unwrap();
    }
    let cpel = folder.path().join("log.cpel");
    quietly(command!(tsdl(), "convert", text, "--to=cpel", "-o", cpel));

    for (input, file) in [("1 GB of ftrace text", text), ("the same as CPEL", cpel)] {
        let outcome = command!("time", "-f", "%M", tsdl(), "stats", file)
            .stdout(Stdio::null())
            .outcome();
        let peak = outcome.err.lines().last().unwrap().parse().unwrap();
        let rows = Rows {
            input,
            scale: 1.0 / 1024.0,
            unit: "MiB",
        };
        let limit = ("the limit", MEMORY_LIMIT_KIB);
        rows.add("`tsdl stats`, peak memory", peak, limit, Some(1.0));
    }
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
    measure_memory(&log);
}
