//! The window of a stream that is in memory, which events share.

use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use tsdl_runtime::internal::Window;

use crate::events::content::SLACK;
use crate::report::error::Error;
use crate::source::{ByteSource, Supply};

/// The largest window, and so the largest event. Positions in it fit 32 bits.
pub const MAX_WINDOW_BYTES: usize = 256 << 20;

/// How many allocations that events still use are kept for later.
const MAX_RETIRED: usize = 8;

/// Holds a window that moves along a stream. Bytes that an event refers to are never written again.
pub struct Buffer {
    /// The window, and after it at least [`SLACK`] bytes that mean nothing.
    pub bytes: Arc<Vec<u8>>,
    /// The length of the window.
    len: usize,
    /// The stream offset of the first byte.
    pub offset: u64,
    /// The offset at which the stream ends, if that is known.
    pub end: Option<u64>,
    /// How many bytes to read at once.
    pub read_size: usize,
    /// Earlier allocations, oldest first. Each can be used again once its events are gone.
    retired: VecDeque<Arc<Vec<u8>>>,
}

impl Buffer {
    pub fn new(offset: u64, end: Option<u64>, read_size: usize) -> Self {
        Self {
            bytes: Arc::default(),
            len: 0,
            offset,
            end,
            read_size,
            retired: VecDeque::new(),
        }
    }

    #[inline]
    pub fn window(&self) -> Window<'_> {
        Window {
            bytes: &self.bytes[..self.len],
            offset: self.offset,
            end: self.end,
            capacity: MAX_WINDOW_BYTES,
        }
    }

    /// Forgets what was read, because the source may have changed it.
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Drops the bytes before the stream offset `origin`, and reads more.
    pub fn refill(&mut self, origin: u64, source: &mut dyn ByteSource) -> Result<Supply, Error> {
        let kept_len = self.window().from(origin).len();
        let wanted_len = self.wanted_len(origin, kept_len);
        self.move_to_front(self.len - kept_len..self.len, wanted_len);
        self.offset = origin;
        self.len = kept_len;
        self.read_up_to(wanted_len, source)
    }

    /// The length to aim at for a window at `origin`, of which `kept_len` bytes have been read.
    fn wanted_len(&self, origin: u64, kept_len: usize) -> usize {
        // An event that outgrows the window doubles it, so that framing it again and again stays linear.
        let growth = self.read_size.max(kept_len);
        let mut len = (kept_len + growth).min(MAX_WINDOW_BYTES);
        if let Some(end) = self.end {
            len = end.saturating_sub(origin).min(len as u64) as usize;
        }
        len.max(kept_len)
    }

    /// Puts the `kept` bytes at the front of an allocation that nothing else uses, and that suits `wanted_len`.
    fn move_to_front(&mut self, kept: Range<usize>, wanted_len: usize) {
        // The upper bound gives back the memory that a large event took.
        let suitable = wanted_len + SLACK..=4 * wanted_len.max(self.read_size) + SLACK;
        if let Some(bytes) = Arc::get_mut(&mut self.bytes)
            && suitable.contains(&bytes.len())
        {
            bytes.copy_within(kept, 0);
            return;
        }

        // The headroom lets a later window, which keeps a few more bytes, fit the same allocation.
        let headroom = self.read_size / 8;
        let mut fresh = self
            .take_retired(&suitable)
            .unwrap_or_else(|| Arc::new(vec![0; wanted_len + headroom + SLACK]));
        Arc::make_mut(&mut fresh)[..kept.len()].copy_from_slice(&self.bytes[kept]);
        let old = std::mem::replace(&mut self.bytes, fresh);
        self.retire(old);
    }

    /// Takes a retired allocation that has a `suitable` length, and that no event uses any longer.
    fn take_retired(&mut self, suitable: &RangeInclusive<usize>) -> Option<Arc<Vec<u8>>> {
        let is_usable =
            |bytes: &Arc<Vec<u8>>| Arc::strong_count(bytes) == 1 && suitable.contains(&bytes.len());
        let index = self.retired.iter().position(is_usable)?;
        self.retired.remove(index)
    }

    /// Keeps `bytes` for later, if they were only given up because events still use them and are of the usual size.
    fn retire(&mut self, bytes: Arc<Vec<u8>>) {
        if Arc::strong_count(&bytes) > 1 && bytes.len() <= 2 * self.read_size {
            self.retired.push_back(bytes);
        }
        if self.retired.len() > MAX_RETIRED {
            self.retired.pop_front();
        }
    }

    /// Lengthens the window, to at most `wanted_len`.
    fn read_up_to(
        &mut self,
        wanted_len: usize,
        source: &mut dyn ByteSource,
    ) -> Result<Supply, Error> {
        let kept_len = self.len;
        // A large event is worth waiting for: small pieces would each have it framed again.
        let is_in_large_event = kept_len >= self.read_size;
        let last_supply = loop {
            let offset = self.offset + self.len as u64;
            let room = &mut Arc::make_mut(&mut self.bytes)[self.len..wanted_len];
            let supply = source.read(offset, room)?;
            let Supply::Bytes(count) = supply else {
                break supply;
            };
            self.len += count;
            if self.len == wanted_len || !is_in_large_event {
                return Ok(supply);
            }
        };
        if let Supply::End(end) = last_supply {
            self.end = Some(end);
        }
        if self.len > kept_len {
            Ok(Supply::Bytes(self.len - kept_len))
        } else {
            Ok(last_supply)
        }
    }
}
