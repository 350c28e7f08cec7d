//! The messages of many streams in time order, and the iterators that hand them out.

pub mod iter;
mod one_stream;
mod tournament;

pub(crate) use tournament::{Halt, IDLE_TIME_SHARE, Merge, Supplier};
