//! A flight recorder: a ring of packets in memory.

use core::convert::Infallible;
use core::ops::Range;

use super::{Blank, Store};

/// `COUNT` packets of `SIZE` bytes, of which the oldest is overwritten.
///
/// Its [bytes](Self::as_bytes) are a stream file at any moment, with the open packet too. To put a ring that has
/// wrapped in order, readers need a `packet_seq_num` or a `timestamp_begin` of 64 bits.
#[derive(Debug)]
pub struct Recorder<const SIZE: usize, const COUNT: usize> {
    slots: [[u8; SIZE]; COUNT],
    /// The slot that was opened last.
    current: usize,
    /// Whether any packet has been opened. The first one takes slot 0, so a new recorder is all zeros.
    has_started: bool,
}

impl<const SIZE: usize, const COUNT: usize> Recorder<SIZE, COUNT> {
    /// An empty recorder.
    pub const fn new() -> Self {
        const { assert!(COUNT > 0, "a recorder needs room for a packet") };
        Self {
            slots: [[0; SIZE]; COUNT],
            current: 0,
            has_started: false,
        }
    }

    /// The memory to dump.
    pub const fn as_bytes(&self) -> &[u8] {
        self.slots.as_flattened()
    }
}

impl<const SIZE: usize, const COUNT: usize> Default for Recorder<SIZE, COUNT> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const SIZE: usize, const COUNT: usize> Store for Recorder<SIZE, COUNT> {
    type Error = Infallible;
    const IN_PLACE: bool = true;
    const FIXED_SIZE: usize = SIZE;

    fn open(&mut self, _: Blank) -> Result<bool, Infallible> {
        self.current = (self.current + usize::from(self.has_started)) % COUNT;
        self.has_started = true;
        self.buffer().fill(0);
        Ok(true)
    }

    #[inline]
    fn buffer(&mut self) -> &mut [u8] {
        &mut self.slots[self.current % COUNT]
    }

    fn close(&mut self, _: Range<usize>) {}
}
