//! Where the scopes of one event lie, and when it happened.

use tsdl_runtime::internal::{Frame, Observation};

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

/// What an event says about a link of its stream's clock, and its cycles.
pub type Observed = (usize, u64, Observation);
