//! The tests of all the crates together.
//!
//! Those that need the corpus or a peer are ignored by default: `.ci/run` runs them.

mod binding;
mod damage;
mod dynamic_writing;
#[cfg_attr(not(feature = "host"), allow(dead_code))]
mod fixtures;
mod generated_framing;
#[cfg(feature = "host")]
mod host;
mod parallel;
mod random;
mod reading;
mod writing;
