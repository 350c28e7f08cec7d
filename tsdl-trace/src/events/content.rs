//! Framed bytes, with the lengths and tags that decoding cannot find by itself.

use std::sync::Arc;

use tsdl_metadata::model::Slot;
use tsdl_runtime::internal::Cursor;

use crate::framing::SlotValue;

/// Bytes after the last field, so that it too can be read with loads of a fixed size.
pub(crate) const SLACK: usize = 64;

/// All that values borrow from: the header and context of a packet, or some of its events.
#[derive(Clone)]
pub(crate) struct Content {
    buffer: Arc<Vec<u8>>,
    /// The index in the buffer from which positions count. It is never past the end.
    start: usize,
    /// In order. Only copies of one content share them, even if there are none.
    notes: Arc<[SlotValue]>,
}

impl Content {
    /// The header and context of a packet.
    pub fn of_packet(preamble: &[u8], notes: Vec<SlotValue>) -> Self {
        Self::new(Arc::new([preamble, &[0; SLACK]].concat()), 0, notes)
    }

    /// Events of the packet that this belongs to, in `buffer` from `start` on.
    pub fn of_events(&self, buffer: Arc<Vec<u8>>, start: usize, mut notes: Vec<SlotValue>) -> Self {
        let shared = self
            .notes
            .iter()
            .filter(|noted| matches!(noted.slot, Slot::Shared(_)));
        notes.extend(shared.map(|&noted| SlotValue { end: 0, ..noted }));
        Self::new(buffer, start, notes)
    }

    fn new(buffer: Arc<Vec<u8>>, start: usize, mut notes: Vec<SlotValue>) -> Self {
        notes.sort_unstable();
        Self {
            buffer,
            start,
            notes: notes.into(),
        }
    }

    #[inline(always)]
    pub fn cursor(&self, position: u64) -> Cursor<'_> {
        Cursor::new(&self.buffer[self.start..], position)
    }

    /// What `slot` holds for a user at `position`.
    #[inline(never)]
    pub fn noted(&self, slot: Slot, position: u64) -> u64 {
        let earlier = self
            .notes
            .partition_point(|noted| (noted.slot, noted.end) <= (slot, position));
        self.notes[..earlier].last().map_or(0, |noted| noted.value)
    }

    /// Whether both are one, or copies of one.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.notes, &other.notes)
    }
}
