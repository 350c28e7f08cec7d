//! Framing without generated code: finding where each event ends by interpreting the steps of the plan.
//!
//! A `Program` holds the steps of one stream class, and a `Machine` takes them. A `FastFramer` gives the same result
//! sooner for the events that have a common shape.

mod class_ids;
mod fast;
mod framed;
mod program;
mod shapes;
mod steps;
#[cfg(test)]
mod tests;

pub(crate) use fast::Job;
pub(crate) use framed::{Framed, Observed};
pub(crate) use program::Program;
pub(crate) use steps::{Machine, SlotValue};
