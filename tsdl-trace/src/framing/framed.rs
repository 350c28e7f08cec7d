//! What framing finds out about one event: where its scopes lie, and what it says about clocks.

use tsdl_runtime::internal::{Frame, Observation};

/// A framed event. Positions are in bits, and fit 32 bits because the window of a stream is limited.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Framed {
    /// The index of the event's class in its stream class.
    pub class: u32,
    pub header: u32,
    pub common_context: u32,
    pub specific_context: u32,
    pub payload: u32,
    pub end: u32,
    /// The stream's own clock after the header.
    pub cycles: u64,
    /// The value of the clock that gives the event its time. It equals `cycles` unless sync points map the stream's
    /// clock to another.
    pub mapped_cycles: u64,
}

impl Framed {
    /// An event that ends at `end`.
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
            mapped_cycles: frame.cycles,
        }
    }
}

/// A sync point or a change of frequency, as one event reports it.
#[derive(Clone, Copy, Debug)]
pub struct Observed {
    /// The index of the link that it is about, in the clock plan of the stream class.
    pub link: usize,
    /// The stream's own clock at the event.
    pub cycles: u64,
    pub observation: Observation,
}
