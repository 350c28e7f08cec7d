//! Real LTTng sessions, through the scripts in `tests/lttng`.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::process::Run;
use crate::{peers, repository};

/// A release of LTTng.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    /// The machine's own, which is older than 2.15: it writes only CTF 1.8, and its relay speaks the protocol of 2.4.
    Old,
    /// LTTng 2.16, among the [`peers`]. It writes CTF 2 by default.
    New,
}

/// The setting with which [`Release::New`] writes CTF 1.8.
pub const AS_CTF_1_8: (&str, &str) = ("SESSION", "--trace-format=ctf-1.8");

impl Release {
    /// Both releases.
    pub const ALL: [Self; 2] = [Self::Old, Self::New];

    /// The script called `name` in `tests/lttng`.
    fn script(self, name: &str) -> Command {
        let script = repository("tests/lttng").join(name);
        match self {
            Self::Old => Command::new(script),
            Self::New => peers::program(script),
        }
    }

    /// Records `app` with `arguments`, varied by the `settings` that `record` takes. Gives the nanoseconds of an event.
    pub fn record(self, folder: &Path, arguments: &str, settings: &[(&str, &str)]) -> f64 {
        let printed = self
            .script("record")
            .arg(folder)
            .args(arguments.split(' '))
            .envs(settings.to_vec())
            .text();
        printed
            .lines()
            .map(|line| line.parse().unwrap())
            .fold(f64::INFINITY, f64::min)
    }

    /// Starts a live session, with `options` for its channel and the `settings` that `serve` takes. The order `save`
    /// copies what the relay stored to `folder`.
    pub fn live(self, folder: &Path, options: &[&str], settings: &[(&str, &str)]) -> Session {
        let mut serve = self.script("serve");
        Session::start(serve.arg(folder).args(options).envs(settings.to_vec()))
    }

    /// Starts a session that is recorded in a folder, with `options` for its channel.
    pub fn on_disk(self, options: &[&str]) -> Session {
        Session::start(self.script("serve").arg("--on-disk").args(options))
    }
}

/// [`Release::record`] with the machine's own LTTng.
pub fn record(folder: &Path, arguments: &str, settings: &[(&str, &str)]) -> f64 {
    Release::Old.record(folder, arguments, settings)
}

/// A running session with its own daemons, which end when it is dropped.
pub struct Session {
    script: Child,
    answers: BufReader<ChildStdout>,
    /// Where a reader finds it: a URL, or a folder.
    pub address: String,
}

impl Session {
    /// [`Release::on_disk`] with the machine's own LTTng.
    pub fn on_disk(options: &[&str]) -> Self {
        Release::Old.on_disk(options)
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
