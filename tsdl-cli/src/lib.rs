//! The `tsdl` program: it prints, checks and converts Common Trace Format traces, CPEL logs and ftrace text.
//!
//! Install it with `cargo install tsdl-cli`, and see `tsdl --help`. It only deals with arguments, the terminal and the
//! exit status: the formats are in `tsdl-formats`, and reading is in `tsdl-trace`.

#![forbid(unsafe_code)]

mod args;
mod commands;
mod console;
mod input;
mod interrupt;
mod progress;
mod protected;

pub use commands::run;
pub use tsdl_formats::{Import, import};
