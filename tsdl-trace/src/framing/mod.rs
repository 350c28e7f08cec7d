//! Framing without generated code: finding where each event ends by interpreting the steps of the plan.

mod fast;
mod framed;
mod program;
mod shapes;
mod steps;

pub(crate) use framed::{Framed, Observed};
pub(crate) use program::Program;
pub(crate) use steps::{Machine, SlotValue};
