//! The window of a stream that is in memory, which events share.

use std::collections::VecDeque;
use std::sync::Arc;

use tsdl_runtime::internal::Window;

use crate::events::content::SLACK;
use crate::report::error::Error;
use crate::source::{ByteSource, Supply};

/// The largest window, and so the largest event. Positions in it fit 32 bits.
pub const MAX_WINDOW_BYTES: usize = 256 << 20;

/// How many buffers that events still use are kept for later.
const MAX_RETIRED: usize = 8;

pub struct Buffer {
    pub bytes: Arc<Vec<u8>>,
    len: usize,
    /// The stream offset of the first byte.
    pub offset: u64,
    /// The offset at which the stream ends.
    pub end: Option<u64>,
    /// How much to read at once.
    pub read_size: usize,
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

    /// Drops the bytes before `origin`, and reads more.
    pub fn refill(&mut self, origin: u64, source: &mut dyn ByteSource) -> Result<Supply, Error> {
        let kept = self.len - self.window().from(origin).len()..self.len;
        // An event that outgrows the window doubles it, so that framing it again and again stays linear.
        let wanted = (kept.len() + self.read_size.max(kept.len())).min(MAX_WINDOW_BYTES);
        let wanted = self
            .end
            .map_or(wanted, |end| {
                end.saturating_sub(origin).min(wanted as u64) as usize
            })
            .max(kept.len());
        let suits = |bytes: &Vec<u8>| {
            (wanted + SLACK..=4 * wanted.max(self.read_size) + SLACK).contains(&bytes.len())
        };
        match Arc::get_mut(&mut self.bytes).filter(|bytes| suits(bytes)) {
            Some(bytes) => bytes.copy_within(kept.clone(), 0),
            None => {
                let free = self
                    .retired
                    .iter()
                    .position(|old| Arc::strong_count(old) == 1 && suits(old));
                let mut fresh = free
                    .and_then(|index| self.retired.remove(index))
                    .unwrap_or_else(|| Arc::new(vec![0; wanted + self.read_size / 8 + SLACK]));
                Arc::make_mut(&mut fresh)[..kept.len()].copy_from_slice(&self.bytes[kept.clone()]);
                let old = std::mem::replace(&mut self.bytes, fresh);
                self.retired.extend(
                    (Arc::strong_count(&old) > 1 && old.len() <= 2 * self.read_size).then_some(old),
                );
                self.retired
                    .drain(..self.retired.len().saturating_sub(MAX_RETIRED));
            }
        }
        (self.offset, self.len) = (origin, kept.len());
        let mut supply = source.read(
            origin + self.len as u64,
            &mut Arc::make_mut(&mut self.bytes)[self.len..wanted],
        )?;
        while let Supply::Bytes(count) = supply {
            self.len += count;
            // A large event is worth waiting for: small pieces would each have it framed again.
            if self.len == wanted || kept.len() < self.read_size {
                return Ok(supply);
            }
            supply = source.read(
                origin + self.len as u64,
                &mut Arc::make_mut(&mut self.bytes)[self.len..wanted],
            )?;
        }
        if let Supply::End(end) = supply {
            self.end = Some(end);
        }
        Ok(if self.len > kept.len() {
            Supply::Bytes(self.len - kept.len())
        } else {
            supply
        })
    }
}
