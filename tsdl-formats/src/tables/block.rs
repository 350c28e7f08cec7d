//! Events with their threads, on their way from the thread that reads them to the one that fills their tables.

use std::mem;
use std::sync::Arc;

use tsdl_trace::{Event, Excerpt, Positions, Thread};

use crate::dense_map::DenseMap;

/// How many threads of a block are recognised, so that it holds them once.
const RECENT_THREADS: usize = 256;

/// What stands for the time of an event that has none. No clock reaches it.
const NO_TIME: i128 = i128::MIN;

/// An event. It is small, since each of its bytes has to cross to another core.
#[derive(Clone, Copy)]
pub struct Row {
    time: i128,
    pub positions: Positions,
    pub class_key: u32,
    /// The indices of its excerpt and of its thread.
    pub excerpt: u32,
    pub thread: u32,
}

impl Row {
    #[inline(always)]
    pub fn time(&self) -> Option<i128> {
        (self.time != NO_TIME).then_some(self.time)
    }
}

pub struct Block {
    pub rows: Vec<Row>,
    pub excerpts: Vec<Excerpt>,
    /// The first is unknown, and stands for none. The others are copies, since the reading core keeps writing to the
    /// reference counts beside the originals.
    pub threads: Vec<Thread>,
}

impl Block {
    fn new(rows: Vec<Row>) -> Self {
        Self {
            rows,
            excerpts: Vec::new(),
            threads: vec![Thread::default()],
        }
    }
}

pub struct BlockBuilder {
    block: Block,
    /// By the index of a stream, where the block may have the excerpt of its next event.
    excerpt_hints: DenseMap<usize>,
    /// What the threads of the block are copies of. Holding them keeps their addresses from being used for others.
    originals: Vec<Arc<Thread>>,
    /// By the index of a thread, where it may be among the originals.
    thread_hints: [usize; RECENT_THREADS],
}

impl Default for BlockBuilder {
    fn default() -> Self {
        Self {
            block: Block::new(Vec::new()),
            excerpt_hints: DenseMap::default(),
            originals: Vec::new(),
            thread_hints: [0; RECENT_THREADS],
        }
    }
}

impl BlockBuilder {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.block.rows.len()
    }

    #[inline(always)]
    pub fn push(&mut self, event: &Event, thread: Option<&Arc<Thread>>) {
        let excerpt = self.excerpt_index(event) as u32;
        let thread = self.thread_index(thread) as u32;
        self.block.rows.push(Row {
            time: event.time().unwrap_or(NO_TIME),
            positions: Positions::of(event),
            class_key: event.class_key() as u32,
            excerpt,
            thread,
        });
    }

    /// Gives the block, and starts another in the room of the empty `rows`.
    pub fn finish(&mut self, rows: Vec<Row>) -> Block {
        self.originals.clear();
        mem::replace(&mut self.block, Block::new(rows))
    }

    /// The index of the excerpt of `event` in the block, to which it is added if it is missing.
    #[inline(always)]
    fn excerpt_index(&mut self, event: &Event) -> usize {
        let excerpts = &mut self.block.excerpts;
        let hint = self.excerpt_hints.get(event.stream().index(), || 0);
        if !excerpts
            .get(*hint)
            .is_some_and(|excerpt| excerpt.holds(event))
        {
            *hint = excerpts.len();
            excerpts.push(Excerpt::of(event));
        }
        *hint
    }

    /// The index of `thread` in the block, to which it is added unless it is recognised.
    #[inline(always)]
    fn thread_index(&mut self, thread: Option<&Arc<Thread>>) -> usize {
        let Some(thread) = thread else {
            return 0;
        };
        let hint = &mut self.thread_hints[thread.index % RECENT_THREADS];
        let hinted = self.originals.get(*hint);
        if !hinted.is_some_and(|original| Arc::ptr_eq(original, thread)) {
            *hint = self.originals.len();
            self.originals.push(Arc::clone(thread));
            self.block.threads.push(Thread::clone(thread));
        }
        *hint + 1
    }
}
