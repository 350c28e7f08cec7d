//! Framed events with the bytes that they lie in.

use std::cell::Cell;
use std::sync::Arc;

use crate::packet::Packet;

/// The part of a packet that is in memory.
#[derive(Clone)]
pub(crate) struct View {
    pub packet: Packet,
    pub buffer: Arc<Vec<u8>>,
    /// The index in the buffer from which positions count, and its offset in the file.
    pub start: usize,
    pub offset: u64,
    /// The key of the stream class's first event class.
    pub first_key: usize,
}

/// A framed event. Positions are in bits, and fit because windows are limited.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Framed {
    pub class: u32,
    pub header: u32,
    pub common_context: u32,
    pub specific_context: u32,
    pub payload: u32,
    /// The index of the clock that `stamp` counts, or [`Self::NO_CLOCK`].
    pub clock: u32,
    pub cycles: u64,
    /// The cycles on the clock that gives the event its time.
    pub stamp: u64,
}

impl Framed {
    pub const NO_CLOCK: u32 = u32::MAX;
}

/// Events of one view, which share it.
pub(crate) struct Batch {
    pub view: View,
    pub events: Vec<Framed>,
    /// Where the last bundle that took one of them keeps the view.
    pub place_in_bundle: Cell<usize>,
}

impl Batch {
    pub fn new(view: View, events: Vec<Framed>) -> Self {
        Self { view, events, place_in_bundle: Cell::new(0) }
    }
}
