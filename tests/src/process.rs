//! Running other programs.

use std::process::Command;

/// A [`Command`](std::process::Command) from a program and its arguments, each of any type that can be one.
#[macro_export]
macro_rules! command {
    ($program:expr $(, $argument:expr)* $(,)?) => {
        std::process::Command::new(&$program).env("TZ", "UTC")$(.arg(&$argument))*
    };
}

/// How a program ended.
#[derive(Debug)]
pub struct Outcome {
    /// `None` after a signal.
    pub code: Option<i32>,
    /// Its standard output.
    pub out: String,
    /// Its standard error.
    pub err: String,
}

/// Ways to run a command to its end.
pub trait Run {
    /// The outcome of a run, whether it succeeds or not.
    fn outcome(&mut self) -> Outcome;

    /// The standard output of a run that must succeed.
    fn text(&mut self) -> String;

    /// The outcome of a run that must exit with 1, and say each of `words`.
    fn refusal(&mut self, words: &[&str]) -> Outcome;
}

impl Run for Command {
    fn outcome(&mut self) -> Outcome {
        let output = self
            .output()
            .unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            code: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    #[track_caller]
    fn text(&mut self) -> String {
        let Outcome { code, out, err } = self.outcome();
        assert_eq!(code, Some(0), "{self:?}\n{err:.6000}");
        out
    }

    #[track_caller]
    fn refusal(&mut self, words: &[&str]) -> Outcome {
        let outcome = self.outcome();
        let is_as_wanted =
            outcome.code == Some(1) && words.iter().all(|word| outcome.err.contains(word));
        assert!(
            is_as_wanted,
            "{self:?} must fail with {words:?}, but gave {:?}\n{:.6000}",
            outcome.code, outcome.err
        );
        outcome
    }
}

/// Asserts that two texts have the same lines, and shows the first pair that differs.
#[track_caller]
pub fn assert_lines(what: &str, ours: &str, theirs: &str) {
    for (index, (ours, theirs)) in ours.lines().zip(theirs.lines()).enumerate() {
        assert!(
            ours == theirs,
            "{what}, line {}:\n{ours:.2000}\n{theirs:.2000}",
            index + 1
        );
    }
    assert_eq!(
        ours.lines().count(),
        theirs.lines().count(),
        "{what}: the number of lines"
    );
}
