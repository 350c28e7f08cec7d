//! The thread that caused an event, and the choice of threads to read.

use std::fmt;
use std::sync::Arc;

/// A thread, as far as it was known at one event.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Thread {
    /// A small number that tells the threads of one reading apart, even those of two hosts that have the same ids.
    pub index: usize,
    /// The id of its process.
    pub pid: Option<i64>,
    /// Its own id. In an RTOS, that is usually an address.
    pub tid: Option<i64>,
    /// Its name, which Linux calls `comm`.
    pub name: Option<Arc<str>>,
}

impl Thread {
    /// A thread of which nothing is known yet.
    pub fn new(index: usize) -> Self {
        Self {
            index,
            ..Self::default()
        }
    }
}

/// Shows the name and the id, as in `postgres (4711)`.
impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, self.tid.or(self.pid)) {
            (Some(name), Some(id)) => write!(f, "{name} ({id})"),
            (Some(name), None) => f.write_str(name),
            (None, Some(id)) => id.fmt(f),
            (None, None) => f.write_str("?"),
        }
    }
}

/// Some processes and threads. An empty selection stands for everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct ThreadSelection {
    pids: Vec<i64>,
    tids: Vec<i64>,
}

impl ThreadSelection {
    /// Adds all threads of these processes.
    pub fn pids(mut self, pids: impl IntoIterator<Item = i64>) -> Self {
        self.pids.extend(pids);
        self
    }

    /// Adds these threads.
    pub fn tids(mut self, tids: impl IntoIterator<Item = i64>) -> Self {
        self.tids.extend(tids);
        self
    }

    /// Whether no process and no thread has been added.
    pub fn is_empty(&self) -> bool {
        self.pids.is_empty() && self.tids.is_empty()
    }

    /// Takes out the ids that select `thread`.
    pub(crate) fn remove(&mut self, thread: &Thread) {
        self.pids
            .retain(|&pid| Some(pid) != thread.pid.or(thread.tid));
        self.tids.retain(|&tid| Some(tid) != thread.tid);
    }

    /// Whether what `thread` does is selected. `None` is a thread that is not known.
    #[inline]
    pub fn includes(&self, thread: Option<&Thread>) -> bool {
        let Some(thread) = thread else {
            return self.is_empty();
        };
        // The first thread of a process has the id of the process, so that one is found even if no process is known.
        let process = thread.pid.or(thread.tid);
        self.is_empty()
            || process.is_some_and(|pid| self.pids.contains(&pid))
            || thread.tid.is_some_and(|tid| self.tids.contains(&tid))
    }
}

/// Lists the ids, as in `process 10 or thread 12`.
impl fmt::Display for ThreadSelection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let processes = self.pids.iter().map(|pid| format!("process {pid}"));
        let threads = self.tids.iter().map(|tid| format!("thread {tid}"));
        f.write_str(&Vec::from_iter(processes.chain(threads)).join(" or "))
    }
}
