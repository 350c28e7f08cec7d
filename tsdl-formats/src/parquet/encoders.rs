//! The threads that encode the tables. Each table belongs to one, so its parts stay in order.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{Scope, ScopedJoinHandle};

use foldhash::HashMap;

use super::chunk::Workspace;
use super::file::TableFile;
use super::spill::Spill;
use crate::arrow::table::Part;

/// One keeps up with the reading. The second halves the wait at the end, when all tables are written at once.
const ENCODER_COUNT: usize = 2;

/// Making a column of a file takes about as long as encoding so many bytes.
const BYTES_PER_COLUMN: usize = 4 << 10;

/// Reading waits until so much work is done. Several huge events would otherwise be in memory at once.
const HUGE_WORK: usize = 64 << 20;

struct Encoder<'scope> {
    queue: SyncSender<Vec<Part>>,
    thread: ScopedJoinHandle<'scope, anyhow::Result<()>>,
}

impl Encoder<'_> {
    fn send(&self, parts: Vec<Part>) -> ControlFlow<()> {
        match self.queue.send(parts) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    }

    /// Waits until the parts so far are written. The queue has one place, which the first list must leave for the second.
    fn wait(&self) -> ControlFlow<()> {
        self.send(Vec::new())?;
        self.send(Vec::new())
    }
}

pub struct Encoders<'scope> {
    encoders: [Encoder<'scope>; ENCODER_COUNT],
    /// By the name of a table, the index of its encoder.
    owners: HashMap<Arc<str>, usize>,
}

/// The parts for one encoder, and about how much work they are.
#[derive(Default)]
struct Share {
    parts: Vec<Part>,
    work: usize,
}

impl<'scope> Encoders<'scope> {
    pub fn start(scope: &'scope Scope<'scope, '_>, folder: &'scope Path) -> Self {
        let encoders = std::array::from_fn(|_| {
            let (queue, parts) = mpsc::sync_channel(1);
            let thread = scope.spawn(move || encode(parts, folder));
            Encoder { queue, thread }
        });
        Self {
            encoders,
            owners: HashMap::default(),
        }
    }

    /// Hands out `parts`. It breaks if an encoder has stopped, whose error [`finish`](Self::finish) then gives.
    pub fn send(&mut self, parts: Vec<Part>) -> ControlFlow<()> {
        let mut shares = <[Share; ENCODER_COUNT]>::default();
        for part in parts {
            let least_busy = (0..ENCODER_COUNT).min_by_key(|&index| shares[index].work);
            let owner = self.owners.entry(Arc::clone(&part.heading.name));
            let share = &mut shares[*owner.or_insert(least_busy.unwrap_or(0))];
            share.work += part.size() + part.columns.len() * BYTES_PER_COLUMN;
            share.parts.push(part);
        }
        let is_huge = shares.iter().any(|share| share.work > HUGE_WORK);
        for (encoder, Share { parts, .. }) in self.encoders.iter().zip(shares) {
            if !parts.is_empty() {
                encoder.send(parts)?;
            }
        }
        if is_huge {
            self.encoders.iter().try_for_each(Encoder::wait)?;
        }
        ControlFlow::Continue(())
    }

    /// Waits until all parts are written.
    pub fn finish(self) -> anyhow::Result<()> {
        let threads = self.encoders.map(|Encoder { thread, .. }| thread);
        threads.into_iter().try_for_each(|thread| {
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

/// Writes each part to its table's file in `folder`.
fn encode(queue: Receiver<Vec<Part>>, folder: &Path) -> anyhow::Result<()> {
    let mut spill = Spill::new(folder)?;
    let mut workspace = Workspace::default();
    let mut files = HashMap::<_, TableFile>::default();
    for part in queue.into_iter().flatten() {
        let name = part.heading.name.clone();
        let is_last = part.is_last;
        let file = files.entry(name.clone()).or_default();
        file.add(part, folder, &mut spill, &mut workspace)?;
        if is_last {
            files.remove(&name);
        }
    }
    Ok(())
}
