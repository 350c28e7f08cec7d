//! The tests that start other programs, which cannot be done under emulation.

/// The `tsdl` program, with arguments.
macro_rules! tsdl {
    ($($argument:expr),* $(,)?) => { tsdl_tests::command!(env!("CARGO_BIN_EXE_tsdl-under-test"), $($argument),*) };
}

mod clocks;
mod corpus;
mod correlation;
mod cpel;
mod examples;
mod export;
#[cfg(unix)]
mod folders;
#[cfg(unix)]
mod following;
mod ftrace;
mod generating;
mod layers;
#[cfg(target_os = "linux")]
mod limits;
mod live;
mod program;
mod recording;
#[cfg(unix)]
mod replacing;
mod round_trips;
mod snapshots;
mod stored;
#[cfg(target_os = "linux")]
mod terminal;
