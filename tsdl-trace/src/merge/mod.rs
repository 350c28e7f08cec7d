//! The messages of many streams in time order, and the iterators that hand them out.

pub mod iter;
mod lane;
mod one_stream;
mod rank;
mod read_ahead;
mod streams;
mod supplier;
#[cfg(test)]
mod tests;
mod tournament;
pub mod tracking;

pub(crate) use read_ahead::Pool;
pub(crate) use streams::{Halt, Merge};
pub(crate) use supplier::{IDLE_TIME_SHARE, Supplier};
