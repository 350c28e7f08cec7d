//! A program that prints until it is interrupted.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::command;
use crate::process::Run;

/// No test needs a program for longer. One that waits for a line that never comes then fails, and does not hang.
const LIFETIME: Duration = Duration::from_secs(120);

/// A running program. It is killed if a test fails first, or takes too long.
pub struct Viewer {
    child: Child,
    /// Dropping this calls off the killing.
    _watchdog: mpsc::Sender<()>,
    /// Its standard output.
    pub out: BufReader<ChildStdout>,
}

impl Viewer {
    /// Starts `command`.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let id = child.id();
        let (watchdog, called_off) = mpsc::channel();
        thread::spawn(move || {
            if called_off.recv_timeout(LIFETIME) == Err(RecvTimeoutError::Timeout) {
                send_signal("KILL", id);
            }
        });
        Self {
            _watchdog: watchdog,
            out: BufReader::with_capacity(1 << 16, child.stdout.take().unwrap()),
            child,
        }
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits for so many lines.
    pub fn lines(&mut self, count: usize) -> Vec<String> {
        (&mut self.out)
            .lines()
            .take(count)
            .map(Result::unwrap)
            .collect()
    }

    /// Sends a signal, such as `INT`.
    pub fn signal(&self, name: &str) {
        send_signal(name, self.id());
    }

    /// Waits for its end, and gives its further lines and its exit status.
    pub fn finish(mut self) -> (Vec<String>, Option<i32>) {
        let lines = self.lines(usize::MAX);
        let status = self.child.wait().unwrap();
        (lines, status.code())
    }
}

fn send_signal(name: &str, process: u32) {
    command!("sh", "-c", "kill -$0 $1", name, process.to_string()).text();
}

impl Drop for Viewer {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
