//! A program that prints until it is interrupted.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::command;
use crate::process::Run;

/// A running program. It is killed if a test fails first.
pub struct Viewer {
    child: Child,
    /// Its standard output.
    pub out: BufReader<ChildStdout>,
}

impl Viewer {
    /// Starts `command`.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        Self {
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
        command!("sh", "-c", "kill -$0 $1", name, self.id().to_string()).text();
    }

    /// Waits for its end, and gives its further lines and its exit status.
    pub fn finish(mut self) -> (Vec<String>, Option<i32>) {
        let lines = self.lines(usize::MAX);
        let status = self.child.wait().unwrap();
        (lines, status.code())
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
