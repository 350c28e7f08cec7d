//! The tests that start other programs, which cannot be done under emulation.

/// The `tsdl` program, with arguments.
macro_rules! tsdl {
    ($($argument:expr),* $(,)?) => { tsdl_tests::command!(env!("CARGO_BIN_EXE_tsdl-under-test"), $($argument),*) };
}

mod captures;
mod clocks;
mod corpus;
mod correlation;
mod cpel;
mod ctf2;
mod ctf2_copies;
mod ctf2_lttng;
mod examples;
mod export;
mod filters;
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
mod schemas;
mod snapshots;
mod spans;
mod stored;
mod symbols;
mod tables;
#[cfg(target_os = "linux")]
mod terminal;
mod timelines;
mod tracing_layer;
mod versions;
