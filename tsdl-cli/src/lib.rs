//! The `tsdl` program: it prints, checks and converts Common Trace Format traces, CPEL logs and ftrace text.
//!
//! Install it with `cargo install tsdl-cli`, and see `tsdl --help`. As a library, it also offers its two importers:
//!
//! ```
//! let log = b"writer-14965 [001] 85636.216529: clock_enable: uart_clk state=1 cpu_id=1\n";
//! let import = tsdl_cli::import("trace.txt", log).unwrap();
//! let trace = tsdl_trace::Trace::options().open_all([import.input])?;
//! let event = trace.events().next().unwrap()?;
//! assert_eq!(event.time(), Some(85_636_216_529_000));
//! assert_eq!(event.payload().get("clk_name").and_then(|name| name.as_text()).unwrap(), "uart_clk");
//! # Ok::<(), tsdl_trace::Error>(())
//! ```

#![forbid(unsafe_code)]

mod args;
mod commands;
mod console;
mod cpel;
mod export;
mod format;
mod ftrace;
mod import;
mod input;
mod interrupt;
mod labels;
mod lazy;
mod pipe;
mod reading;
mod times;

pub use commands::run;
pub use import::{Import, import};
