//! What the examples print.

use std::fs;
use std::path::Path;

use tsdl_tests::process::Run;
use tsdl_tests::{command, corpus, repository};

/// Runs one of the workspace's programs.
pub fn run(name: &str, arguments: &[&Path]) -> String {
    let program = Path::new(env!("CARGO_BIN_EXE_recorder")).with_file_name(name);
    let profile = if cfg!(debug_assertions) {
        "--profile=dev"
    } else {
        "--profile=release"
    };
    // With the features of the whole workspace and its tests, nothing that they were built from is built again.
    command!(
        env!("CARGO"),
        "build",
        "--workspace",
        "--test=suite",
        "--bin",
        name,
        profile
    )
    .text();
    command!(program).args(arguments).text()
}

#[test]
fn the_macro_and_the_build_script_read_the_recording() {
    assert!(run("example-requests", &[]).ends_with("15 of 107 requests failed\n"));
    assert_eq!(
        run("example-build-script", &[]),
        "41 batches held 478332 bytes\n"
    );
}

#[test]
fn two_cores_merge_on_one_clock() {
    let printed = run("example-clocks", &[]);
    let steps = Vec::from_iter(
        printed
            .lines()
            .map(|line| line.split(" at ").next().unwrap().trim()),
    );
    assert_eq!(
        steps,
        [
            "100000 ns: big",
            "250000 ns: little",
            "600000 ns: little",
            "700000 ns: big"
        ]
    );
}

#[test]
fn clock_rates_come_from_what_convert_writes() {
    let example = repository("examples/clock-rates");
    let parent = tempfile::tempdir().unwrap();
    let out = parent.path().join("trace");
    tsdl!("convert", example.join("ftrace.txt"), "--to=ctf", "-o", out).text();
    assert_eq!(
        fs::read(out.join("metadata")).unwrap(),
        fs::read(example.join("trace/metadata")).unwrap()
    );
    let wanted = "cpu_clk at 300000000 Hz: 20000000 ns\ncpu_clk at 1200000000 Hz: 40000000 ns\n\
                  gpu_clk at 180000000 Hz: 20000000 ns\ngpu_clk at 600000000 Hz: 39500000 ns\n";
    assert_eq!(
        [
            run("example-clock-rates", &[&out]),
            run("example-clock-rates", &[])
        ],
        [wanted; 2]
    );
}

#[test]
fn the_server_traces_every_job() {
    let parent = tempfile::tempdir().unwrap();
    let folder = run("example-server", &[&parent.path().join("trace")]);
    // A thread that starts after another has ended takes over its stream, so there may be fewer than four.
    let summary = tsdl!("stats", folder.trim()).text();
    assert!(summary.contains(" 2,000 in "), "{summary}");
}

#[test]
#[ignore = "needs the corpus"]
fn one_binary_finds_cpu_times_in_three_kernels_recordings() {
    for (name, busiest) in [
        (
            "kernel-many-threads",
            "128483092 ns    2673 genKernelTraces",
        ),
        ("kernel-arm64", "34543300 ns     482 lttng-sessiond"),
        ("kernel-scp-dest", "12684397 ns    4047 sshd"),
    ] {
        assert_eq!(
            run("cpu-time", &[&corpus("traces").join(name)])
                .lines()
                .next()
                .unwrap()
                .trim(),
            busiest
        );
    }
}
