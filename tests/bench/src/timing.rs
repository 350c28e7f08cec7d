//! Taking times, and showing them.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use tsdl_tests::process::Run;
use tsdl_tests::{command, peers, repository};

const RUNS: usize = 7;

/// The argument with which this program times one run of the command that follows, and prints the seconds.
pub const TIME_ONE_RUN: &str = "--time-one-run";

/// The least of the seconds that `measure` gives in up to seven runs: as many as start within six seconds.
pub fn least_of(mut measure: impl FnMut() -> f64) -> f64 {
    let first = Instant::now();
    let mut least = f64::INFINITY;
    for _ in 0..RUNS {
        least = least.min(measure());
        if first.elapsed().as_secs() >= 6 {
            break;
        }
    }
    least
}

/// The [`least_of`] the seconds that `run` takes.
pub fn seconds<T>(mut run: impl FnMut() -> T) -> f64 {
    least_of(|| once(&mut run))
}

/// The seconds of one run.
pub fn once<T>(run: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(run());
    start.elapsed().as_secs_f64()
}

/// Runs a command that must succeed, and drops its output.
pub fn quietly(command: &mut Command) {
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status();
    assert!(
        status.as_ref().is_ok_and(|status| status.success()),
        "{command:?}: {status:?}"
    );
}

/// [`seconds`] for a command.
pub fn program(command: &mut Command) -> f64 {
    seconds(|| quietly(command))
}

/// The seconds of `tsdl convert` of `trace` to the format `to`. Removing the output is not timed.
pub fn conversion(trace: &Path, to: &str) -> f64 {
    least_of(|| {
        let scratch = tempfile::tempdir_in(repository("target")).unwrap();
        let output = scratch.path().join("output");
        once(|| quietly(command!(tsdl(), "convert", trace, "--to", to, "-o", output)))
    })
}

/// [`seconds`] for babeltrace2 2.1.
pub fn babeltrace2(trace: &Path, options: &[&str]) -> f64 {
    least_of(|| babeltrace2_once(trace, options))
}

/// The seconds of one run of babeltrace2 2.1. They are taken among the peers, so that getting there does not count.
pub fn babeltrace2_once(trace: &Path, options: &[&str]) -> f64 {
    let printed = peers::program(std::env::current_exe().unwrap())
        .args([TIME_ONE_RUN, "babeltrace2"])
        .arg(trace)
        .args(options)
        .text();
    printed.trim().parse().unwrap()
}

/// The least seconds of seven runs of each command. They take turns, so that a slow spell of the host meets them all.
pub fn in_turns<const N: usize>(mut commands: [&mut Command; N]) -> [f64; N] {
    let mut least = [f64::INFINITY; N];
    for _ in 0..RUNS {
        for (command, least) in commands.iter_mut().zip(&mut least) {
            *least = least.min(once(|| quietly(command)));
        }
    }
    least
}

/// The `tsdl` program, which lies beside this one.
pub fn tsdl() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("tsdl")
}

pub fn heading() {
    println!(
        "| Input | Interface | Ours | Peer | Peer's | Ratio | Target |\n|---|---|--:|---|--:|--:|--:|"
    );
}

/// Prints rows about one input.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub input: &'a str,
    /// What figures are multiplied by to be in `unit`.
    pub scale: f64,
    pub unit: &'a str,
}

impl<'a> Rows<'a> {
    pub fn in_milliseconds(input: &'a str) -> Self {
        Self {
            input,
            scale: 1e3,
            unit: "ms",
        }
    }

    pub fn per_event(input: &'a str, events: usize) -> Self {
        Self {
            input,
            scale: 1e9 / events as f64,
            unit: "ns",
        }
    }

    /// One row. Its ratio is the peer's figure over ours, so that more is always better.
    pub fn add(self, interface: &str, ours: f64, (peer, theirs): (&str, f64), target: Option<f64>) {
        let Self { input, scale, unit } = self;
        let ratio = theirs / ours;
        let verdict = match target {
            Some(target) if ratio < target => format!("{target:.2}x **missed**"),
            Some(target) => format!("{target:.2}x"),
            None => String::new(),
        };
        let [ours, theirs] = [ours, theirs]
            .map(|figure| format!("{:.1} {unit}", figure * scale).replace(".0 B", " B"));
        println!(
            "| {input} | {interface} | {ours} | {peer} | {theirs} | {ratio:.2}x | {verdict} |"
        );
    }
}
