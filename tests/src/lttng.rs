//! Real LTTng sessions, through the scripts in `tests/lttng`.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::process::Run;
use crate::{command, repository};

/// Records `app` with `arguments`, varied by the `settings` that `record` takes. Gives the nanoseconds of an event.
pub fn record(folder: &Path, arguments: &str, settings: &[(&str, &str)]) -> f64 {
    let printed = command!(repository("tests/lttng/record"), folder)
        .args(arguments.split(' '))
        .envs(settings.to_vec())
        .text();
    printed
        .lines()
        .map(|line| line.parse().unwrap())
        .fold(f64::INFINITY, f64::min)
}

/// A running session with its own daemons, which end when it is dropped.
pub struct Session {
    script: Child,
    answers: BufReader<ChildStdout>,
    /// Where a reader finds it: a URL, or a folder.
    pub address: String,
}

impl Session {
    /// Starts a live one, with `options` for its channel. The order `save` copies what the relay stored to `folder`.
    pub fn live(folder: &Path, options: &[&str]) -> Self {
        Self::start(command!(repository("tests/lttng/serve"), folder).args(options))
    }

    /// Starts one that is recorded in a folder, with `options` for its channel.
    pub fn on_disk(options: &[&str]) -> Self {
        Self::start(command!(repository("tests/lttng/serve"), "--on-disk").args(options))
    }

    fn start(serve: &mut Command) -> Self {
        let mut script = serve
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let answers = BufReader::new(script.stdout.take().unwrap());
        let mut session = Self {
            script,
            answers,
            address: String::new(),
        };
        session.address = session.answer();
        session
    }

    /// Carries out one of the orders that `serve` takes.
    pub fn order(&mut self, order: &str) {
        writeln!(self.script.stdin.as_mut().unwrap(), "{order}").unwrap();
        assert_eq!(self.answer(), "done");
    }

    fn answer(&mut self) -> String {
        (&mut self.answers)
            .lines()
            .next()
            .expect("the session's script has ended")
            .unwrap()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // This closes its input, at which it ends its daemons.
        _ = self.script.wait();
    }
}
