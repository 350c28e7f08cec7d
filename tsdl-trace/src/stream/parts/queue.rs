//! The way from the follower of a folder to the reader of a stream that goes on in further files.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Part;

/// The further files of a followed stream, as they appear.
#[derive(Default)]
pub struct PartQueue(Mutex<QueuedParts>);

#[derive(Default)]
struct QueuedParts {
    parts: VecDeque<Part>,
    is_closed: bool,
}

impl PartQueue {
    fn lock(&self) -> MutexGuard<'_, QueuedParts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn push(&self, part: Part) {
        self.lock().parts.push_back(part);
    }

    pub fn pop(&self) -> Option<Part> {
        self.lock().parts.pop_front()
    }

    /// Says that no more files will come.
    pub fn close(&self) {
        self.lock().is_closed = true;
    }

    pub fn is_exhausted(&self) -> bool {
        let queued = self.lock();
        queued.is_closed && queued.parts.is_empty()
    }
}
