//! Random schemas and values, written again by generated writers and by the interpreter.

use std::ops::Range;
use std::path::Path;

use tsdl_tests::driver::Compiler;
use tsdl_tests::peers;
use tsdl_tests::process::{Run, assert_lines};
use tsdl_tests::random::RandomTrace;

use crate::random::{COMPILED_SEEDS, assert_holds};

/// Reads each trace with generated code and writes it again. `judge` gets the original and the copy.
fn round_trips(seeds: Range<u64>, judge: impl Fn(&str, &Path, &Path)) {
    let traces = Vec::from_iter(seeds.clone().map(RandomTrace::new));
    let folders = Vec::from_iter(traces.iter().map(RandomTrace::folder));
    let compiler = Compiler::debug();
    let driver = compiler.driver(&Vec::from_iter(
        folders.iter().map(|folder| folder.path().to_owned()),
    ));
    for (index, seed) in seeds.enumerate() {
        let what = format!("seed {seed}");
        let count = driver.assert_reads_as_interpreter(index);
        assert_eq!(count, RandomTrace::EVENTS, "{what}");
        let copy = driver.rewrite(index);
        assert_holds(copy.path(), &traces[index], &what);
        judge(&what, folders[index].path(), copy.path());
    }
}

#[test]
fn the_interpreter_writes_what_it_read() {
    for seed in 0..40 {
        let trace = RandomTrace::new(seed);
        let out = tempfile::tempdir().unwrap();
        let copy = out.path().join("copy");
        tsdl!("convert", trace.folder().path(), "--to=ctf", "-o", copy).text();
        assert_holds(&copy, &trace, &format!("seed {seed}"));
    }
}

#[test]
fn values_survive_generated_readers_and_writers() {
    round_trips(COMPILED_SEEDS, |what, original, copy| {
        assert_lines(
            what,
            &tsdl!("print", copy).text(),
            &tsdl!("print", original).text(),
        );
    });
}

#[test]
#[ignore = "needs babeltrace2"]
fn babeltrace2_agrees() {
    round_trips(
        RandomTrace::FIRST_FOR_BABELTRACE..RandomTrace::FIRST_FOR_BABELTRACE + 64,
        |what, original, copy| {
            let ours = tsdl!("print", original).text();
            assert_lines(what, &ours, &peers::babeltrace2(original).text());
            assert_lines(what, &ours, &peers::babeltrace2(copy).text());
        },
    );
}
