//! What the metadata of a trace declares, prepared for reading: its event classes, their steps and its clocks.

pub mod class;
mod context;
pub mod correlation;
pub mod info;
