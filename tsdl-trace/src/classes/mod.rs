//! What the metadata of a trace declares, prepared for reading: its event classes, their steps and its clocks.

pub mod class;
pub mod context;
pub mod converter;
pub mod correlation;
#[cfg(test)]
pub mod fixtures;
pub mod info;
pub mod selector;
#[cfg(test)]
mod tests;
