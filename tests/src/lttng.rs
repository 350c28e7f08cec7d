//! Real LTTng sessions, through the scripts in `tests/lttng`.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use crate::process::Run;
use crate::{command, repository};

/// Records `app` with `arguments`, varied by the `settings` that `record` takes. Gives the nanoseconds of an event.
pub fn record(folder: &Path, arguments: &str, settings: &[(&str, &str)]) -> f64 {
    let printed =
        command!(repository("tests/lttng/record"), folder).args(arguments.split(' ')).envs(settings.to_vec()).text();
    printed.lines().map(|line| line.parse().unwrap()).fold(f64::INFINITY, f64::min)
}

/// A live session with its own session daemon and relay, which end when it is dropped.
pub struct LiveSession {
    script: Child,
    answers: BufReader<ChildStdout>,
    /// Where a viewer attaches.
    pub url: String,
}

impl LiveSession {
    /// Starts one, with `options` for its channel. The order `save` copies what the relay stored to `folder`.
    pub fn start(folder: &Path, options: &[&str]) -> Self {
        let serve = repository("tests/lttng/serve");
        let mut script =
            command!(serve, folder).args(options).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(script.stdout.take().unwrap());
        let mut session = Self { script, answers, url: String::new() };
        session.url = session.answer();
        session
    }

    /// Carries out one of the orders that `serve` takes.
    pub fn order(&mut self, order: &str) {
        writeln!(self.script.stdin.as_mut().unwrap(), "{order}").unwrap();
        assert_eq!(self.answer(), "done");
    }

    fn answer(&mut self) -> String {
        (&mut self.answers).lines().next().expect("the session's script has ended").unwrap()
    }
}

impl Drop for LiveSession {
    fn drop(&mut self) {
        // This closes its input, at which it ends its daemons.
        _ = self.script.wait();
    }
}
