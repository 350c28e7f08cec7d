//! The values of the lengths and tags that an encoder has appended.

use tsdl_metadata::model::{Integer, Slot};

/// Where a number lies in the output.
#[derive(Clone, Copy)]
pub struct Location {
    /// In bits.
    pub position: usize,
    pub integer: Integer,
}

/// A length or a tag in the scope that is being encoded.
#[derive(Clone, Copy, Default)]
pub struct LocalSlot {
    pub value: u64,
    /// Where it lies, while it is still a zero that waits for its user to give it a value.
    pub unsettled: Option<Location>,
}

impl LocalSlot {
    #[inline]
    pub fn settled(value: u64) -> Self {
        Self {
            value,
            unsettled: None,
        }
    }
}

/// All slots. One that was never filled holds 0.
pub struct Slots {
    /// The first local slots. Most scopes have no more, and so need no allocation.
    first_locals: [LocalSlot; 4],
    other_locals: Vec<LocalSlot>,
    pub shared: Vec<u64>,
}

impl Slots {
    #[inline]
    pub fn new(shared: &[u64]) -> Self {
        Self {
            first_locals: [LocalSlot::default(); 4],
            other_locals: Vec::new(),
            shared: shared.to_vec(),
        }
    }

    #[inline]
    pub fn local_mut(&mut self, index: u32) -> &mut LocalSlot {
        match (index as usize).checked_sub(self.first_locals.len()) {
            None => &mut self.first_locals[index as usize],
            Some(other) => grown_to(&mut self.other_locals, other),
        }
    }

    pub fn shared_mut(&mut self, index: u32) -> &mut u64 {
        grown_to(&mut self.shared, index as usize)
    }

    pub fn value(&mut self, slot: Slot) -> u64 {
        match slot {
            Slot::Local(index) => self.local_mut(index).value,
            Slot::Shared(index) => *self.shared_mut(index),
        }
    }
}

/// The item at `index`, after growing the list to have one.
fn grown_to<T: Clone + Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize(index + 1, T::default());
    }
    &mut list[index]
}
