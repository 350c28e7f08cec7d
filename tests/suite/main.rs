//! The tests of all the crates together.
//!
//! Those that need the corpus or a peer are ignored by default: `.ci/run` runs them.

/// The `tsdl` program, with arguments.
macro_rules! tsdl {
    ($($argument:expr),* $(,)?) => { tsdl_tests::command!(env!("CARGO_BIN_EXE_tsdl-under-test"), $($argument),*) };
}

mod corpus;
mod random;
