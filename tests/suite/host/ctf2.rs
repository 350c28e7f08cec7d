//! The types that only CTF 2 has: in copies, in generated code, in binding and in each output.

use std::path::Path;

use tsdl_tests::driver::Compiler;
use tsdl_tests::process::Run;
use tsdl_tests::random::RandomTrace;

use crate::random::{COMPILED_CTF2_SEEDS, assert_holds, seeds};

fn convert(input: &Path, to: &str) -> tempfile::TempDir {
    let out = tempfile::tempdir().unwrap();
    tsdl!("convert", input, "--to", to, "-o", out.path().join("copy")).text();
    out
}

/// The leaves of `events` as CTF 1.8 has them: a bit map is a number, and all text is UTF-8.
fn in_ctf1(events: &str) -> String {
    let leaf = |leaf: &str| match leaf.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).unwrap().to_string(),
        None => leaf
            .bytes()
            .map(|byte| {
                if byte.is_ascii() {
                    char::from(byte).to_string()
                } else {
                    byte.escape_ascii().to_string()
                }
            })
            .collect(),
    };
    events
        .lines()
        .map(|line| Vec::from_iter(line.split(' ').map(leaf)).join(" ") + "\n")
        .collect()
}

#[test]
fn a_copy_in_ctf2_holds_the_same_values() {
    for seed in seeds(40) {
        let trace = RandomTrace::new(seed);
        let out = convert(trace.folder().path(), "ctf2");
        assert_holds(out.path(), &trace, &format!("seed {seed}"));
    }
}

#[test]
fn a_copy_in_ctf1_holds_the_same_values() {
    for seed in RandomTrace::FIRST_OF_CTF2..RandomTrace::FIRST_OF_CTF2 + 80 {
        let mut trace = RandomTrace::new(seed);
        let out = convert(trace.folder().path(), "ctf");
        let metadata = std::fs::read_to_string(out.path().join("copy/metadata")).unwrap();
        assert!(metadata.starts_with("/* CTF 1.8 */"), "seed {seed}");
        trace.events = in_ctf1(&trace.events);
        assert_holds(out.path(), &trace, &format!("seed {seed}"));
    }
}

#[test]
fn values_survive_generated_readers_and_writers() {
    let traces = Vec::from_iter(COMPILED_CTF2_SEEDS.map(RandomTrace::new));
    for text in [
        "optional",
        "variant",
        "bit-map",
        "blob",
        "utf-16",
        "utf-32",
        "variable-length-signed",
        
        "\"inner\"]",
    ] {
        assert!(
            traces.iter().any(|trace| trace.metadata.contains(text)),
            "no schema has `{text}`"
        );
    }
    let folders = Vec::from_iter(traces.iter().map(RandomTrace::folder));
    let compiler = Compiler::debug();
    let driver = compiler.driver(&Vec::from_iter(
        folders.iter().map(|folder| folder.path().to_owned()),
    ));
    for (index, seed) in COMPILED_CTF2_SEEDS.enumerate() {
        assert_eq!(
            driver.assert_reads_as_interpreter(index),
            RandomTrace::EVENTS,
            "seed {seed}"
        );
        assert_holds(
            driver.rewrite(index).path(),
            &traces[index],
            &format!("seed {seed}"),
        );
    }
}
