//! Framed events with the bytes that they lie in.

use std::cell::Cell;

use tsdl_runtime::internal::Frame;

use crate::content::Content;
use crate::packet::Packet;

/// The part of a packet that is in memory.
#[derive(Clone)]
pub(crate) struct View {
    pub packet: Packet,
    pub content: Content,
    /// The offset in the file from which positions count.
    pub offset: u64,
    /// The key of the stream class's first event class.
    pub first_key: usize,
    pub has_clock: bool,
}

/// A framed event. Positions are in bits, and fit because windows are limited.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Framed {
    pub class: u32,
    pub header: u32,
    pub common_context: u32,
    pub specific_context: u32,
    pub payload: u32,
    pub end: u32,
    pub cycles: u64,
    /// The index of the clock that gives the event its time, or [`Self::NO_CLOCK`]; its reading; and that time.
    pub clock: u32,
    pub stamp: u64,
    pub time: i128,
}

impl Framed {
    pub const NO_CLOCK: u32 = u32::MAX;

    /// An event that ends at `end`, and has no time yet.
    #[inline(always)]
    pub fn new(frame: Frame, end: u64) -> Self {
        Self {
            class: frame.class,
            header: frame.header as u32,
            common_context: frame.common_context as u32,
            specific_context: frame.specific_context as u32,
            payload: frame.payload as u32,
            end: end as u32,
            cycles: frame.cycles,
            clock: Self::NO_CLOCK,
            stamp: 0,
            time: 0,
        }
    }

    #[inline(always)]
    pub fn time(&self) -> Option<i128> {
        (self.clock != Self::NO_CLOCK).then_some(self.time)
    }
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
        Self {
            view,
            events,
            place_in_bundle: Cell::new(0),
        }
    }
}
