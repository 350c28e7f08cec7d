//! A queue of finished packets, for a writer that must never wait.

use core::convert::Infallible;
use core::ops::Range;

use super::{Blank, Store};

/// Room for `COUNT` packets of up to `SIZE` bytes, which wait there until they are drained.
///
/// When all are taken, events are discarded and counted. The next packet reports them, and a drain makes one if need be.
// Each index is taken modulo `COUNT` where it is used, which keeps the code of a panic out of firmware.
#[derive(Debug)]
pub struct Queue<const SIZE: usize, const COUNT: usize> {
    slots: [[u8; SIZE]; COUNT],
    /// The bytes of each slot that are still to be sent.
    unsent: [Range<usize>; COUNT],
    /// The slot of the oldest closed packet.
    oldest: usize,
    /// The number of closed packets.
    len: usize,
    /// The slot that was opened last.
    current: usize,
}

impl<const SIZE: usize, const COUNT: usize> Queue<SIZE, COUNT> {
    /// An empty queue.
    pub const fn new() -> Self {
        const { assert!(COUNT > 0, "a queue needs room for a packet") };
        Self {
            slots: [[0; SIZE]; COUNT],
            unsent: [const { 0..0 }; COUNT],
            oldest: 0,
            len: 0,
            current: 0,
        }
    }

    /// The next bytes of the stream: what is left of the oldest closed packet. Empty if there is none.
    pub fn peek(&self) -> &[u8] {
        let oldest = self.oldest % COUNT;
        let bytes = self.slots[oldest].get(self.unsent[oldest].clone());
        bytes.filter(|_| self.len > 0).unwrap_or_default()
    }

    /// Drops the first `count` bytes that [`peek`](Self::peek) gave.
    pub fn consume(&mut self, count: usize) {
        let unsent = &mut self.unsent[self.oldest % COUNT];
        unsent.start = unsent.start.saturating_add(count);
        if self.len > 0 && unsent.start >= unsent.end {
            self.oldest = (self.oldest + 1) % COUNT;
            self.len -= 1;
        }
    }
}

impl<const SIZE: usize, const COUNT: usize> Default for Queue<SIZE, COUNT> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const SIZE: usize, const COUNT: usize> Store for Queue<SIZE, COUNT> {
    type Error = Infallible;
    const IS_DRAINED: bool = true;

    fn open(&mut self, _: Blank) -> Result<bool, Infallible> {
        if self.len < COUNT {
            self.current = (self.oldest + self.len) % COUNT;
        }
        Ok(self.len < COUNT)
    }

    #[inline]
    fn buffer(&mut self) -> &mut [u8] {
        &mut self.slots[self.current % COUNT]
    }

    fn close(&mut self, bytes: Range<usize>) {
        // The last byte of a stream without sizes may follow the packet that it belongs to.
        let unsent = &mut self.unsent[self.current % COUNT];
        if self.len > 0 && (self.oldest + self.len - 1) % COUNT == self.current {
            unsent.end = bytes.end;
        } else if !bytes.is_empty() {
            if self.len == 0 {
                self.oldest = self.current;
            }
            *unsent = bytes;
            self.len += 1;
        }
    }
}
