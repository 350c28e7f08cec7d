//! The date that `--begin` and `--end` give a time of day, when the inputs have unrelated clocks.

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

/// A folder of ftrace logs, each of which has a clock of its own. `late` starts a day after the others.
fn logs() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, start) in [("early", 0), ("also_early", 5), ("late", 86_400)] {
        let line = |seconds| format!("a-1 [000] {}.0: {name}: at={seconds}\n", start + seconds);
        fs::write(folder.path().join(name), line(10) + &line(70)).unwrap();
    }
    folder
}

fn print(inputs: [&str; 2], begin: &str) -> Output {
    let folder = logs();
    Command::new(env!("CARGO_BIN_EXE_tsdl"))
        .args(["print", "--clock-gmt", "--begin", begin])
        .args(inputs)
        .current_dir(folder.path())
        .output()
        .unwrap()
}

/// The `at` of each event that was printed.
fn printed(output: &Output) -> Vec<&str> {
    assert_eq!(output.status.code(), Some(0), "{output:?}");
    let lines = str::from_utf8(&output.stdout).unwrap().lines();
    lines
        .map(|line| line.rsplit_once("at = ").unwrap().1.trim_end_matches(" }"))
        .collect()
}

#[test]
fn clocks_that_start_on_different_days_need_a_date() {
    for inputs in [["early", "late"], ["late", "early"]] {
        let refusal = print(inputs, "00:01");
        assert_eq!(refusal.status.code(), Some(2));
        assert_eq!(refusal.stdout, b"");
        let message = String::from_utf8(refusal.stderr).unwrap();
        for words in [
            "unrelated clocks",
            "1970-01-01",
            "1970-01-02",
            "give the date",
        ] {
            assert!(message.contains(words), "{message}");
        }
        assert_eq!(printed(&print(inputs, "1970-01-02 00:01")), ["70"]);
    }
}

#[test]
fn clocks_that_start_on_one_day_need_no_date() {
    for inputs in [["early", "also_early"], ["also_early", "early"]] {
        assert_eq!(printed(&print(inputs, "00:01")), ["70", "70"]);
    }
}
