//! Framed events with the bytes that they lie in.

use std::cell::Cell;

use crate::events::content::Content;
use crate::events::packet::Packet;
use crate::framing::Framed;

/// The part of a packet that is in memory.
#[derive(Clone)]
pub(crate) struct View {
    pub packet: Packet,
    pub content: Content,
    /// The offset in the file from which positions count.
    pub offset: u64,
    /// The key of the stream class's first event class.
    pub first_key: usize,
    /// Whether the stream class has a clock.
    pub has_clock: bool,
}

/// Consecutive events of one stream, and the view that they lie in.
pub(crate) struct Batch {
    pub view: View,
    pub events: Vec<Framed>,
    /// The index of this view among the batches of the last bundle that took one of the events. It spares the bundle
    /// a search, but is only a hint: another bundle may have set it.
    pub place_in_bundle: Cell<usize>,
}

impl Batch {
    pub fn new(view: View, events: Vec<Framed>) -> Self {
        Self {
            view,
            events,
            place_in_bundle: Cell::new(0),
        }
    }
}
