//! Reading on a thread of its own, while Python waits without the GIL and looks out for Ctrl-C.
//!
//! A pass over a trace cannot move between threads, and Python's objects can. The worker never calls Python.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;

use pyo3::prelude::*;
use tsdl_formats::wording::counted;
use tsdl_formats::{Notice, Observer, PATIENCE};

use crate::errors::{LossWarning, TraceWarning, damage_error, error, warn};

/// How many results a worker may be ahead.
const QUEUE_LEN: usize = 4;

/// What notices mean.
#[derive(Clone, Copy)]
pub struct Policy {
    /// Whether damage ends the work with an exception. If not, it is a warning.
    pub stops_at_damage: bool,
    pub warns_of_losses: bool,
}

enum Item<T> {
    Result(T),
    Warning(Notice),
    /// The work has ended, with an exception or without.
    End(PyResult<()>),
}

/// The worker's end of the queue.
pub struct Outbox<T> {
    sender: SyncSender<Item<T>>,
    policy: Policy,
    is_abandoned: Arc<AtomicBool>,
    /// The damage that has stopped the work. It is raised after the results from before it.
    damage: OnceLock<PyErr>,
}

impl<T> Outbox<T> {
    pub fn send(&self, result: T) {
        self.send_item(Item::Result(result));
    }

    pub fn warn(&self, notice: Notice) {
        self.send_item(Item::Warning(notice));
    }

    fn send_item(&self, item: Item<T>) {
        // Sending only fails once the worker is abandoned, which `is_cancelled` tells it.
        self.sender.send(item).ok();
    }
}

impl<T> Observer for Outbox<T> {
    fn notice(&self, notice: Notice) {
        if notice.is_error() && self.policy.stops_at_damage {
            self.damage.get_or_init(|| damage_error(&notice));
        } else if self.policy.warns_of_losses || !matches!(notice, Notice::Loss(_)) {
            self.warn(notice);
        }
    }

    fn is_cancelled(&self) -> bool {
        self.is_abandoned.load(Ordering::Relaxed) || self.damage.get().is_some()
    }
}

/// Work on another thread, which stops when this is dropped.
pub struct Worker<T> {
    /// The mutex is never locked. It only lets a Python object hold the receiver.
    receiver: Mutex<Receiver<Item<T>>>,
    is_abandoned: Arc<AtomicBool>,
    has_ended: bool,
    loss_count: u64,
    process: u32,
}

impl<T: Send + 'static> Worker<T> {
    pub fn start(
        policy: Policy,
        work: impl FnOnce(&Outbox<T>) -> PyResult<()> + Send + 'static,
    ) -> PyResult<Self> {
        let (sender, receiver) = mpsc::sync_channel(QUEUE_LEN);
        let is_abandoned = Arc::<AtomicBool>::default();
        let mut outbox = Outbox {
            sender,
            policy,
            is_abandoned: Arc::clone(&is_abandoned),
            damage: OnceLock::new(),
        };
        thread::Builder::new()
            .name("tsdl".to_owned())
            .spawn(move || {
                let outcome = work(&outbox);
                let damage = outbox.damage.take();
                outbox.send_item(Item::End(damage.map_or(outcome, Err)));
            })?;
        Ok(Self {
            receiver: Mutex::new(receiver),
            is_abandoned,
            has_ended: false,
            loss_count: 0,
            process: std::process::id(),
        })
    }

    /// Does `work` that has one result, and waits for that.
    pub fn run(
        py: Python<'_>,
        policy: Policy,
        work: impl FnOnce(&Outbox<T>) -> PyResult<T> + Send + 'static,
    ) -> PyResult<T> {
        let mut worker = Self::start(policy, |outbox| {
            work(outbox).map(|result| outbox.send(result))
        })?;
        let mut only_result = None;
        while let Some(result) = worker.next(py)? {
            only_result = Some(result);
        }
        only_result.ok_or_else(|| error("reading ended without a result"))
    }

    /// Waits for the next result, and issues the warnings that come before it.
    pub fn next(&mut self, py: Python<'_>) -> PyResult<Option<T>> {
        if self.process != std::process::id() {
            return Err(error(
                "reading cannot go on after a fork: start it again in this process",
            ));
        }
        while !self.has_ended {
            py.check_signals()?;
            let receiver = self
                .receiver
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner);
            let item = match py.detach(move || { receiver }.recv_timeout(PATIENCE)) {
                Ok(item) => item,
                Err(RecvTimeoutError::Timeout) => continue,
                Err(RecvTimeoutError::Disconnected) => {
                    Item::End(Err(error("the reading thread failed")))
                }
            };
            match item {
                Item::Result(result) => return Ok(Some(result)),
                Item::Warning(notice) => self.warn(py, &notice)?,
                Item::End(outcome) => {
                    self.has_ended = true;
                    self.warn_of_further_losses(py)?;
                    outcome?;
                }
            }
        }
        Ok(None)
    }

    /// A trace can have thousands of losses, so only the first gets a warning of its own.
    fn warn(&mut self, py: Python<'_>, notice: &Notice) -> PyResult<()> {
        if !matches!(notice, Notice::Loss(_)) {
            return warn::<TraceWarning>(py, notice);
        }
        self.loss_count += 1;
        if self.loss_count > 1 {
            return Ok(());
        }
        warn::<LossWarning>(py, notice)
    }

    fn warn_of_further_losses(&self, py: Python<'_>) -> PyResult<()> {
        if self.loss_count <= 1 {
            return Ok(());
        }
        let times = counted(self.loss_count, "time");
        let message =
            format!("the tracer discarded events or packets {times} in all: see `Trace.losses`");
        warn::<LossWarning>(py, message)
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        self.is_abandoned.store(true, Ordering::Relaxed);
    }
}
