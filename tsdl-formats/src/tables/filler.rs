//! Filling the tables of events on a thread of its own, while the caller reads on and pairs spans.

use std::hint::black_box;
use std::mem;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::Context;
use tsdl_trace::{Event, Excerpt, Thread, Trace};

use super::backlog::{Backlog, EventFormat};
use super::block::{Block, BlockBuilder, Row};
use super::events::EventTables;
use super::grouping::Grouping;
use crate::dense_map::DenseMap;

/// A block is sent when it has so many events, or when so much input has been read for it.
const BLOCK_EVENTS: usize = 4096;
const BLOCK_BYTES: u64 = 512 << 10;

/// After a block of so much input, reading waits for it. Several huge events would otherwise be in memory at once.
const HUGE_BLOCK_BYTES: u64 = 16 << 20;

/// How many jobs the caller may be ahead.
const MAX_PENDING_JOBS: usize = 8;

const HAS_FAILED: &str = "the thread that fills the tables has failed";

enum Job {
    Add { block: Block, bytes_read: u64 },
    Flush { min_bytes: usize },
    Close,
}

/// What a job has given.
struct Answer<P> {
    parts: Vec<P>,
    /// The room of a block that is done with, for another.
    room: Vec<Row>,
    /// The excerpts that are done with. Freeing them on the filling thread would contend for the lock of the reading thread's heap.
    spent: Vec<Excerpt>,
}

/// The caller's end. Each job is answered with the parts that it has made ready. Dropping this ends the thread.
pub struct Filler<'t, F: EventFormat> {
    trace: &'t Trace,
    grouping: Grouping,
    /// By the key of a class, whether it gets a table. The events of the others are not sent.
    has_table: DenseMap<bool>,
    jobs: Sender<Job>,
    answers: Receiver<anyhow::Result<Answer<F::Part>>>,
    pending_jobs: usize,
    /// The parts that nobody has taken yet.
    pub ready: Vec<F::Part>,
    block: BlockBuilder,
    spare_rooms: Vec<Vec<Row>>,
    bytes_read_before_block: u64,
    /// The size of the block's events. The trace only counts one as read when it reads on.
    event_bytes: u64,
    /// The [input](Self::block_bytes) of all blocks before.
    bytes_sent: u64,
}

impl<'t, F: EventFormat> Filler<'t, F> {
    pub fn start(trace: &'t Trace, format: F, grouping: Grouping) -> anyhow::Result<Self> {
        let (jobs, job_queue) = mpsc::channel();
        let (answer_sender, answers) = mpsc::channel();
        let traces = trace.shared_traces().to_vec();
        let thread_grouping = grouping.clone();
        thread::Builder::new().spawn(move || {
            if format.frees_its_parts() {
                widen_heap();
            }
            let mut tables = EventTables::new(&traces, format, thread_grouping);
            let mut backlog = Backlog::new();
            for job in job_queue {
                let answer = run(&mut tables, &mut backlog, job);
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
            block: BlockBuilder::default(),
            spare_rooms: Vec::new(),
            bytes_read_before_block: trace.bytes_read(),
            event_bytes: 0,
            bytes_sent: 0,
        })
    }

    #[inline(always)]
    pub fn add(&mut self, event: &Event, thread: Option<&Arc<Thread>>) -> anyhow::Result<()> {
        let is_included = || self.grouping.includes(event.class());
        if !*self.has_table.get(event.class_key(), is_included) {
            return Ok(());
        }
        self.block.push(event, thread);
        self.event_bytes += event.size();
        let block_bytes = self.block_bytes();
        if self.block.len() == BLOCK_EVENTS || block_bytes > BLOCK_BYTES {
            self.send_block()?;
            if block_bytes > HUGE_BLOCK_BYTES {
                self.wait()?;
            }
        }
        Ok(())
    }

    /// About how much input the block keeps in memory.
    #[inline(always)]
    fn block_bytes(&self) -> u64 {
        let passed = self.trace.bytes_read() - self.bytes_read_before_block;
        passed.max(self.event_bytes)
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
        let new_room = || Vec::with_capacity(BLOCK_EVENTS);
        let room = self.spare_rooms.pop().unwrap_or_else(new_room);
        let block = self.block.finish(room);
        self.bytes_sent += self.block_bytes();
        self.bytes_read_before_block = self.trace.bytes_read();
        self.event_bytes = 0;
        let bytes_read = self.bytes_sent;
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
            let Answer { parts, room, spent } = answer?;
            drop(spent);
            self.ready.extend(parts);
            if room.capacity() > 0 {
                self.spare_rooms.push(room);
            }
        }
    }
}

/// Has the allocator keep the memory of parts that are done with, which would otherwise be faulted in again for the next.
///
/// glibc keeps twice the largest allocation that was freed, up to 32 MiB. It takes a second one from this thread's heap,
/// which it would otherwise lengthen with a system call for every few pages. Neither is touched, and so they take no memory.
fn widen_heap() {
    for _ in 0..2 {
        drop(black_box(Vec::<u8>::with_capacity(30 << 20)));
    }
}

fn run<F: EventFormat>(
    tables: &mut EventTables<F>,
    backlog: &mut Backlog<F>,
    job: Job,
) -> anyhow::Result<Answer<F::Part>> {
    let mut room = Vec::new();
    match job {
        Job::Add {
            mut block,
            bytes_read,
        } => {
            backlog.add(tables, &mut block, bytes_read)?;
            room = block.rows;
        }
        Job::Flush { min_bytes } => {
            backlog.clear(tables);
            tables.flush(min_bytes);
        }
        Job::Close => {
            backlog.clear(tables);
            tables.close();
        }
    }
    Ok(Answer {
        parts: mem::take(tables.format.ready()),
        room,
        spent: mem::take(&mut backlog.spent),
    })
}
