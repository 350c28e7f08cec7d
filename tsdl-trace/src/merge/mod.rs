//! The messages of many streams in time order, and the iterators that hand them out.

pub mod iter;
mod one_stream;
mod streams;
mod supplier;
#[cfg(test)]
mod tests;
mod tournament;
pub mod tracking;

pub(crate) use streams::{Halt, Merge};
pub(crate) use supplier::{IDLE_TIME_SHARE, Supplier};
