//! The iterator over events. A worker frames and merges them, and Python decodes those that it looks at.

use std::iter::Enumerate;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{mem, vec};

use pyo3::prelude::*;
use tsdl_formats::{DenseMap, Notice, Observer, PATIENCE, TextArrays, report_unfinished};
use tsdl_trace::{Bundle, Error, Message, Next, Trace};

use crate::class::EventClass;
use crate::event::{Event, local_event};
use crate::locator::{Findings, Locator};
use crate::source::Source;
use crate::worker::{Outbox, Worker};

/// A chunk ends after so many events, or so many bytes of input. An event that is kept also keeps its chunk in memory.
const CHUNK_EVENTS: usize = 1 << 10;
const CHUNK_BYTES: u64 = 1 << 20;

/// What is known of an event without asking its bundle.
struct Outline {
    class_key: usize,
    time: Option<i128>,
    findings: Option<Box<Findings>>,
}

/// Consecutive events.
#[derive(Default)]
struct Chunk {
    bundle: Bundle,
    outlines: Vec<Outline>,
}

/// Collects events, and sends them as chunks.
struct Chunker<'a> {
    trace: &'a Trace,
    outbox: &'a Outbox<Chunk>,
    chunk: Chunk,
    bytes_read_at_start: u64,
    locator: Option<Locator>,
}

impl Chunker<'_> {
    fn add(&mut self, event: &tsdl_trace::Event) {
        let mut findings = None;
        if let Some(locator) = &mut self.locator {
            findings = Some(Box::new(locator.follow_event(event)));
            for warning in locator.take_warnings() {
                self.notice(warning);
            }
            if !self.trace.selects(event) {
                return;
            }
        }
        self.chunk.bundle.push(event);
        self.chunk.outlines.push(Outline {
            class_key: event.class_key(),
            time: event.time(),
            findings,
        });
        let bytes = self.trace.bytes_read() - self.bytes_read_at_start;
        if self.chunk.bundle.len() >= CHUNK_EVENTS || bytes >= CHUNK_BYTES {
            self.send();
        }
    }

    fn send(&mut self) {
        if !self.chunk.bundle.is_empty() {
            self.outbox.send(mem::take(&mut self.chunk));
        }
        self.bytes_read_at_start = self.trace.bytes_read();
    }

    /// Passes on a notice, after the events that come before it.
    fn notice(&mut self, notice: Notice) {
        self.send();
        self.outbox.notice(notice);
    }

    /// Takes a message that is no event, or an error.
    fn add_other(&mut self, message: Result<Message, Error>) {
        if let Some(locator) = &mut self.locator {
            locator.follow_message(message.as_ref());
        }
        match message {
            Ok(Message::Loss(loss)) if self.trace.selects_loss(&loss) => {
                self.notice(Notice::Loss(loss))
            }
            Ok(Message::Warning(warning)) => self.notice(Notice::Warning(warning)),
            Ok(Message::Inactivity(_)) => self.send(),
            Ok(_) => {}
            Err(error) => self.notice(Notice::Damage(error)),
        }
    }

    fn read_all(&mut self) {
        let mut messages = match self.locator {
            Some(_) => Locator::messages(self.trace),
            None => tsdl_analysis::messages_with_threads(self.trace),
        };
        while !self.outbox.is_cancelled() {
            // The events of a live trace do not wait for those that have yet to happen.
            let has_events = !self.chunk.bundle.is_empty();
            match messages.next_timeout(if has_events { Duration::ZERO } else { PATIENCE }) {
                Next::Item(Ok(Message::Event(event))) => self.add(&event),
                Next::Item(other) => self.add_other(other),
                Next::TimedOut => self.send(),
                Next::End => break,
            }
        }
        self.send();
        report_unfinished(self.trace, self.outbox);
    }
}

/// An iterator over the events of a trace, in time order.
#[pyclass(module = "tsdl")]
pub struct Events {
    worker: Worker<Chunk>,
    text_arrays: TextArrays,
    /// By their keys.
    classes: DenseMap<Py<EventClass>>,
    /// The events of the current chunk, and the outlines of those that are left.
    bundle: Arc<Mutex<Bundle>>,
    outlines: Enumerate<vec::IntoIter<Outline>>,
}

impl Events {
    pub fn start(source: &Arc<Source>) -> PyResult<Self> {
        let pass = source.begin_pass()?;
        let worker = Worker::start(source.policy, move |outbox| {
            let mut chunker = Chunker {
                trace: &pass.trace,
                outbox,
                chunk: Chunk::default(),
                bytes_read_at_start: pass.trace.bytes_read(),
                locator: Locator::for_trace(&pass.trace),
            };
            chunker.read_all();
            Ok(())
        })?;
        Ok(Self {
            worker,
            text_arrays: source.text_arrays,
            classes: DenseMap::default(),
            bundle: Arc::default(),
            outlines: Enumerate::default(),
        })
    }
}

#[pymethods]
impl Events {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Event>> {
        if self.outlines.len() == 0
            && let Some(chunk) = self.worker.next(py)?
        {
            self.bundle = Arc::new(Mutex::new(chunk.bundle));
            self.outlines = chunk.outlines.into_iter().enumerate();
        }
        let Some((index, outline)) = self.outlines.next() else {
            return Ok(None);
        };
        let class = match self.classes.slot(outline.class_key) {
            Some(class) => class,
            slot @ None => {
                let event = local_event(&self.bundle, index);
                slot.insert(Py::new(
                    py,
                    EventClass::new(py, event.class(), self.text_arrays),
                )?)
            }
        };
        Ok(Some(Event {
            bundle: Arc::clone(&self.bundle),
            index,
            time: outline.time,
            findings: outline.findings,
            cls: class.clone_ref(py),
        }))
    }
}
