//! Filling the tables of events on a thread of its own, while the caller reads on and pairs spans.

use std::mem;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::Context;
use tsdl_trace::{Bundle, Event, Thread, Trace};

use super::backlog::Backlog;
use super::table::{Columnar, Part};
use crate::dense_map::DenseMap;
use crate::tables::events::EventTables;
use crate::tables::grouping::Grouping;

/// A block is sent when it has so many events, or when so much input has been read for it.
const BLOCK_EVENTS: usize = 4096;
const BLOCK_BYTES: u64 = 512 << 10;

/// After a block of so much input, reading waits for it. Several huge events would otherwise be in memory at once.
const HUGE_BLOCK_BYTES: u64 = 16 << 20;

/// How many jobs the caller may be ahead.
const MAX_PENDING_JOBS: usize = 8;

/// How many threads of a block are recognised, so that it holds them once.
const RECENT_THREADS: usize = 256;

/// What stands for the index of the thread of an event that has none.
const NO_THREAD: u16 = u16::MAX;

const HAS_FAILED: &str = "the thread that fills the tables has failed";

/// Events with their threads.
#[derive(Default)]
struct Block {
    events: Bundle,
    /// For each event, the index of its thread.
    thread_indices: Vec<u16>,
    /// These are copies, since the reading core keeps writing to the reference counts beside the originals.
    threads: Vec<Thread>,
}

enum Job {
    Add { block: Block, bytes_read: u64 },
    Flush { min_bytes: usize },
    Close,
}

/// The caller's end. Each job is answered with the parts that it has made ready. Dropping this ends the thread.
pub struct Filler<'t> {
    trace: &'t Trace,
    grouping: Grouping,
    /// By the key of a class, whether it gets a table. The events of the others are not sent.
    has_table: DenseMap<bool>,
    jobs: Sender<Job>,
    answers: Receiver<anyhow::Result<Vec<Part>>>,
    pending_jobs: usize,
    /// The parts that nobody has taken yet.
    pub ready: Vec<Part>,
    block: Block,
    bytes_read_before_block: u64,
    /// What the threads of the block are copies of. Holding them keeps their addresses from being used for others.
    originals: Vec<Arc<Thread>>,
    /// By the index of a thread, where the block may have it.
    thread_hints: [u16; RECENT_THREADS],
}

impl<'t> Filler<'t> {
    pub fn start(trace: &'t Trace, format: Columnar, grouping: Grouping) -> anyhow::Result<Self> {
        let (jobs, job_queue) = mpsc::channel();
        let (answer_sender, answers) = mpsc::channel();
        let traces = trace.shared_traces().to_vec();
        let thread_grouping = grouping.clone();
        thread::Builder::new().spawn(move || {
            let mut tables = EventTables::new(&traces, format, thread_grouping);
            let mut backlog = Backlog::default();
            for job in job_queue {
                let answer = run(&mut tables, &mut backlog, job)
                    .map(|()| mem::take(&mut tables.format.ready));
                if answer_sender.send(answer).is_err() {
                    return;
                }
            }
        })?;
        Ok(Self {
            trace,
            grouping,
            has_table: DenseMap::default(),
            jobs,
            answers,
            pending_jobs: 0,
            ready: Vec::new(),
            block: Block::default(),
            bytes_read_before_block: trace.bytes_read(),
            originals: Vec::new(),
            thread_hints: [0; RECENT_THREADS],
        })
    }

    #[inline(always)]
    pub fn add(&mut self, event: &Event, thread: Option<&Arc<Thread>>) -> anyhow::Result<()> {
        let is_included = || self.grouping.includes(event.class());
        if !*self.has_table.get(event.class_key(), is_included) {
            return Ok(());
        }
        self.block.events.push_without_thread(event);
        let index = thread.map_or(NO_THREAD, |thread| self.thread_index(thread));
        self.block.thread_indices.push(index);
        let block_bytes = self.trace.bytes_read() - self.bytes_read_before_block;
        if self.block.events.len() == BLOCK_EVENTS || block_bytes > BLOCK_BYTES {
            self.send_block()?;
            if block_bytes > HUGE_BLOCK_BYTES {
                self.wait()?;
            }
        }
        Ok(())
    }

    /// The index of `thread` in the block, to which it is added unless it is recognised.
    #[inline(always)]
    fn thread_index(&mut self, thread: &Arc<Thread>) -> u16 {
        let hint = &mut self.thread_hints[thread.index % RECENT_THREADS];
        let hinted = self.originals.get(usize::from(*hint));
        if !hinted.is_some_and(|original| Arc::ptr_eq(original, thread)) {
            *hint = self.originals.len() as u16;
            self.originals.push(Arc::clone(thread));
            self.block.threads.push(Thread::clone(thread));
        }
        *hint
    }

    /// Starts to pass on the rows of each table that holds at least `min_bytes`.
    pub fn flush(&mut self, min_bytes: usize) -> anyhow::Result<()> {
        self.send_block()?;
        self.send(Job::Flush { min_bytes })
    }

    /// Starts to close the tables.
    pub fn close(&mut self) -> anyhow::Result<()> {
        self.send_block()?;
        self.send(Job::Close)
    }

    /// Waits until all jobs are done, and their parts are [`ready`](Self::ready).
    pub fn wait(&mut self) -> anyhow::Result<()> {
        self.take_answers(0)
    }

    #[inline(never)]
    fn send_block(&mut self) -> anyhow::Result<()> {
        let block = mem::take(&mut self.block);
        self.block.thread_indices.reserve(BLOCK_EVENTS);
        self.originals.clear();
        let bytes_read = self.trace.bytes_read();
        self.bytes_read_before_block = bytes_read;
        self.send(Job::Add { block, bytes_read })
    }

    fn send(&mut self, job: Job) -> anyhow::Result<()> {
        self.jobs.send(job).ok().context(HAS_FAILED)?;
        self.pending_jobs += 1;
        self.take_answers(MAX_PENDING_JOBS)
    }

    /// Takes the answers that have come, and waits for more until at most `max_pending` jobs are left.
    fn take_answers(&mut self, max_pending: usize) -> anyhow::Result<()> {
        loop {
            let answer = match self.answers.try_recv() {
                Ok(answer) => answer,
                Err(_) if self.pending_jobs <= max_pending => return Ok(()),
                Err(_) => self.answers.recv().context(HAS_FAILED)?,
            };
            self.pending_jobs -= 1;
            self.ready.extend(answer?);
        }
    }
}

fn run(tables: &mut EventTables<Columnar>, backlog: &mut Backlog, job: Job) -> anyhow::Result<()> {
    match job {
        Job::Add { block, bytes_read } => {
            let indices = block.thread_indices.into_iter().map(usize::from);
            let events = block.events.into_events().zip(indices);
            backlog.add(tables, events, &block.threads, bytes_read)
        }
        Job::Flush { min_bytes } => {
            backlog.clear(tables)?;
            tables.flush(min_bytes)
        }
        Job::Close => {
            backlog.clear(tables)?;
            tables.close()
        }
    }
}
