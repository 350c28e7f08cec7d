//! Framed bytes, with the lengths and tags that decoding cannot find by itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tsdl_metadata::model::Slot;
use tsdl_runtime::internal::Cursor;

use crate::framing::SlotValue;

/// How many bytes a buffer has after the last field, so that this too can be read with loads of a fixed size.
pub(crate) const SLACK: usize = 64;

/// All that values borrow from: the header and context of a packet, or some of its events.
#[derive(Clone)]
pub(crate) struct Content {
    buffer: Arc<Vec<u8>>,
    /// The index in the buffer from which positions count. It is never past the end.
    start: usize,
    /// The lengths and tags that are far from their users, sorted by slot and position. Each content allocates its own,
    /// even if there are none, so their address identifies it.
    notes: Arc<Notes>,
}

struct Notes {
    sorted: Vec<SlotValue>,
    /// How many notes lay before the place that was asked for last. The next is mostly the same, or one further.
    hint: AtomicUsize,
}

impl Content {
    /// The content of a packet's `preamble`: its header and context.
    pub fn of_packet(preamble: &[u8], notes: Vec<SlotValue>) -> Self {
        let buffer = [preamble, &[0; SLACK]].concat();
        Self::new(Arc::new(buffer), 0, notes)
    }

    /// The content of some events in `buffer`, from `start` on. `self` is the preamble of their packet.
    pub fn of_events(&self, buffer: Arc<Vec<u8>>, start: usize, mut notes: Vec<SlotValue>) -> Self {
        // An event can use a length or a tag of the preamble, which comes before every position of the events.
        for of_one_slot in self
            .notes
            .sorted
            .chunk_by(|first, second| first.slot == second.slot)
        {
            if let Some(last) = of_one_slot.last()
                && matches!(last.slot, Slot::Shared(_))
            {
                notes.push(SlotValue { end: 0, ..*last });
            }
        }
        Self::new(buffer, start, notes)
    }

    fn new(buffer: Arc<Vec<u8>>, start: usize, mut notes: Vec<SlotValue>) -> Self {
        notes.sort_unstable();
        Self {
            buffer,
            start,
            notes: Arc::new(Notes {
                sorted: notes,
                hint: AtomicUsize::new(0),
            }),
        }
    }

    #[inline(always)]
    pub fn cursor(&self, position: u64) -> Cursor<'_> {
        Cursor::new(&self.buffer[self.start..], position)
    }

    /// What `slot` holds for a user at `position`: the value of its last note that ends by then.
    #[inline(never)]
    pub fn noted(&self, slot: Slot, position: u64) -> u64 {
        let Notes { sorted, hint } = &*self.notes;
        let is_earlier = |note: &SlotValue| (note.slot, note.end) <= (slot, position);
        let near = hint.load(Ordering::Relaxed).saturating_sub(1);
        let earlier = match &sorted[near..] {
            [first, second, third, ..] if is_earlier(first) && !is_earlier(third) => {
                near + 1 + usize::from(is_earlier(second))
            }
            _ => sorted.partition_point(is_earlier),
        };
        hint.store(earlier, Ordering::Relaxed);
        sorted[..earlier].last().map_or(0, |note| note.value)
    }

    /// Whether `self` and `other` are the same content, or clones of it.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.notes, &other.notes)
    }
}
