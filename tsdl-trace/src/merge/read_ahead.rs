//! Reads, frames and selects the events of recorded streams on other threads, while the merge hands out earlier ones.
//!
//! Streams are read in portions. Whoever reads one takes the stream's reader out of its slot, and puts it back with the
//! portion. The merge's own thread does so too when it finds no portion ready. It therefore never depends on another
//! thread being given a core, and shares the work where framing is most of it.

use std::any::Any;
use std::collections::VecDeque;
use std::num::NonZero;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use crate::stream::{Identity, Output, Reading, StreamReader};

/// A smaller portion takes about as long to hand over as to read.
const MIN_PORTION_BYTES: u64 = 1 << 15;

/// The merge cannot keep up with more threads.
const MAX_THREADS: usize = 4;

/// The input that one portion of each stream may have together, and the most that one stream gets of it. Handing a batch
/// to another core takes microseconds, so batches are far larger than on one thread.
const ALL_PORTIONS_BYTES: u64 = 4 << 20;
const MAX_PORTION_BYTES: u64 = 1 << 18;

/// A small input is still cut into so many portions for each stream. With fewer, the page faults for their memory take
/// more time than reading ahead saves.
const MIN_PORTIONS: u64 = 64;

/// How many portions of a stream may wait, and how many of those may hold input. One with no selected event holds none.
const PORTIONS_AHEAD: usize = 32;
const FULL_PORTIONS_AHEAD: usize = 2;

/// A portion with more input has a large event. The next one is not read ahead, since it may be as large.
const LARGE_PORTION_BYTES: u64 = 4 << 20;

/// Handing over a batch or a message takes about as long as framing so many bytes. A stream of small packets is
/// therefore not read ahead.
const HANDOVER_BYTES: u64 = 4 << 10;

/// The end of a packet, the beginning of the next and the batches around them, which any portion may have.
const USUAL_READINGS: usize = 4;

/// With more readings, the memory of small packets would leave the cache before it is used again.
const MAX_READINGS: usize = 24;

/// Consecutive readings of one stream.
type Portion = VecDeque<Reading>;

/// What the threads know of one stream.
struct Slot {
    /// It is absent while a thread reads the stream.
    reader: Option<Box<StreamReader>>,
    portions: VecDeque<Portion>,
    /// Whether the stream is only read when the merge asks for it.
    is_paused: bool,
}

impl Slot {
    /// Whether another portion may wait.
    fn has_room(&self) -> bool {
        let is_batch = |reading: &Reading| matches!(reading.output, Output::Events(_));
        let full_portions = self.portions.iter().filter(|it| it.iter().any(is_batch));
        self.portions.len() < PORTIONS_AHEAD && full_portions.count() < FULL_PORTIONS_AHEAD
    }
}

#[derive(Default)]
struct State {
    slots: Vec<Slot>,
    /// The indexes of the slots whose readers are idle and should read another portion, in the order of their need.
    due: VecDeque<usize>,
    is_closed: bool,
    /// How many threads wait for a change. Waking none would still take a system call.
    waiting_threads: usize,
    /// The panic of a reader, which the merge's thread goes on with.
    panic: Option<Box<dyn Any + Send>>,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    portion_bytes: u64,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'s>(&self, mut state: MutexGuard<'s, State>) -> MutexGuard<'s, State> {
        state.waiting_threads += 1;
        let woken = self.changed.wait(state);
        state = woken.unwrap_or_else(PoisonError::into_inner);
        state.waiting_threads -= 1;
        state
    }

    fn announce_change(&self, state: &State) {
        if state.waiting_threads > 0 {
            self.changed.notify_all();
        }
    }

    /// Makes the slot at `index` due if it has room, and then wakes the threads that wait for work.
    fn schedule(&self, state: &mut State, index: usize) {
        let slot = &state.slots[index];
        let may_read = slot.reader.is_some() && !slot.is_paused;
        if may_read && slot.has_room() && !state.due.contains(&index) {
            state.due.push_back(index);
            self.announce_change(state);
        }
    }

    /// The work of each other thread.
    fn serve(&self) {
        let mut state = self.lock();
        while !state.is_closed {
            if let Some(index) = state.due.pop_front() {
                state = self.read_portion(state, index);
                // The merge may be waiting for this portion.
                self.announce_change(&state);
            } else {
                state = self.wait(state);
            }
        }
    }

    /// Reads a portion of the stream at `index`, unless another thread does. The lock is free in the meantime.
    fn read_portion<'s>(
        &'s self,
        mut state: MutexGuard<'s, State>,
        index: usize,
    ) -> MutexGuard<'s, State> {
        let Some(mut reader) = state.slots[index].reader.take() else {
            return state;
        };
        drop(state);

        let start = reader.passed_bytes();
        // The events of one read take a little less than was read.
        let read = || read_until(&mut reader, start + self.portion_bytes.div_ceil(2));
        let outcome = panic::catch_unwind(AssertUnwindSafe(read));

        let mut state = self.lock();
        match outcome {
            Ok(portion) => {
                let slot = &mut state.slots[index];
                slot.is_paused = !is_worth_reading_ahead(&portion, reader.passed_bytes() - start);
                slot.reader = Some(reader);
                if !portion.is_empty() {
                    slot.portions.push_back(portion);
                }
                self.schedule(&mut state, index);
            }
            Err(panic) => state.panic = Some(panic),
        }
        state
    }

    /// The next portion of the stream at `index`.
    fn take_portion(&self, index: usize) -> Portion {
        let mut state = self.lock();
        loop {
            if let Some(panic) = state.panic.take() {
                panic::resume_unwind(panic);
            }
            if let Some(portion) = state.slots[index].portions.pop_front() {
                self.schedule(&mut state, index);
                return portion;
            }
            if state.slots[index].reader.is_some() {
                state.due.retain(|&due| due != index);
                state = self.read_portion(state, index);
            } else if let Some(other) = state.due.pop_front() {
                state = self.read_portion(state, other);
            } else {
                state = self.wait(state);
            }
        }
    }
}

/// Whether to read ahead after `portion`, for which the reader has passed so many `bytes`.
fn is_worth_reading_ahead(portion: &Portion, bytes: u64) -> bool {
    let is_last = portion.back().is_some_and(Reading::is_last);
    let further_readings = portion.len().saturating_sub(USUAL_READINGS) as u64;
    !is_last && (further_readings * HANDOVER_BYTES..=LARGE_PORTION_BYTES).contains(&bytes)
}

/// What `reader` gives until it has passed `end` bytes in all.
fn read_until(reader: &mut StreamReader, end: u64) -> Portion {
    let mut portion = Portion::new();
    while reader.passed_bytes() < end
        && portion.len() < MAX_READINGS
        && !portion.back().is_some_and(Reading::is_last)
    {
        let reading = reader.read();
        if !matches!(reading.output, Output::Unselected) {
            portion.push_back(reading);
        }
    }
    portion
}

/// The threads that read ahead for one merge. They end when it is dropped.
pub struct Pool {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

impl Pool {
    /// A pool for so many recorded `streams`, which have so many `bytes` together, if they gain from one.
    pub fn for_input(streams: usize, bytes: u64) -> Option<Rc<Self>> {
        let all_portions_bytes = ALL_PORTIONS_BYTES.min(bytes / MIN_PORTIONS);
        let portion_bytes = all_portions_bytes.checked_div(streams as u64)?;
        if portion_bytes < MIN_PORTION_BYTES {
            return None;
        }
        let other_cores = thread::available_parallelism().map_or(1, NonZero::get) - 1;
        let threads = other_cores.min(streams).min(MAX_THREADS);
        (threads > 0).then(|| Self::new(threads, portion_bytes.min(MAX_PORTION_BYTES)))
    }

    pub fn new(threads: usize, portion_bytes: u64) -> Rc<Self> {
        let shared = Arc::new(Shared {
            state: Mutex::default(),
            changed: Condvar::new(),
            portion_bytes,
        });
        // The merge does the work of a thread that the system refuses.
        let spawn = |_| {
            let shared = Arc::clone(&shared);
            let builder = thread::Builder::new().name("tsdl-read-ahead".to_owned());
            builder.spawn(move || shared.serve()).ok()
        };
        let threads = (0..threads).filter_map(spawn).collect();
        Rc::new(Self { shared, threads })
    }

    /// Starts to read the recorded stream of `reader`.
    pub fn subscribe(self: &Rc<Self>, mut reader: StreamReader) -> Subscription {
        reader.set_read_size(self.shared.portion_bytes as usize);
        let identity = reader.identity().clone();
        let mut state = self.shared.lock();
        let index = state.slots.len();
        state.slots.push(Slot {
            reader: Some(Box::new(reader)),
            portions: VecDeque::new(),
            is_paused: false,
        });
        self.shared.schedule(&mut state, index);
        Subscription {
            identity,
            pool: Rc::clone(self),
            index,
            portion: Portion::new(),
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.lock().is_closed = true;
        self.shared.changed.notify_all();
        for thread in self.threads.drain(..) {
            // The thread has caught any panic of a reader.
            thread.join().ok();
        }
    }
}

/// The readings of one stream, which a pool makes.
pub struct Subscription {
    pub identity: Identity,
    pool: Rc<Pool>,
    /// The index of the stream's slot.
    index: usize,
    portion: Portion,
}

impl Subscription {
    /// As [`StreamReader::read`].
    pub fn read(&mut self) -> Reading {
        loop {
            if let Some(reading) = self.portion.pop_front() {
                return reading;
            }
            let shared = &self.pool.shared;
            self.portion = shared.take_portion(self.index);
        }
    }
}
