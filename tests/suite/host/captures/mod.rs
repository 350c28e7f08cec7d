//! Captures from a board's serial line: console text, several CPUs on one wire, and clocks or byte orders that differ
//! from what the metadata promises.

mod board;
mod console;
mod corpus;
mod mismatches;
mod mixed;

use std::io::Write;
use std::process::{Command, Stdio};

use tsdl_tests::process::Outcome;

/// The outcome of `command`, with `bytes` on its standard input.
fn outcome_with_input(command: &mut Command, bytes: &[u8]) -> Outcome {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(bytes).unwrap();
    let output = child.wait_with_output().unwrap();
    Outcome {
        code: output.status.code(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

/// The value of the field `n` in each line that `tsdl print` has printed.
fn numbers(text: &str) -> Vec<u64> {
    let number = |line: &str| {
        let (_, rest) = line.split_once("{ n = ").expect(line);
        rest.trim_end_matches(" }").parse().unwrap()
    };
    text.lines().map(number).collect()
}
