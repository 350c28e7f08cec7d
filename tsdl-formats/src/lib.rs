//! Traces in other formats, and logs of other formats as traces. Each format is a module behind a feature of its name.
//!
//! ```
//! use tsdl_formats::{TextArrays, import, json};
//!
//! let log = b"writer-14965 [001] 85636.216529: clock_enable: uart_clk state=1 cpu_id=1\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//!
//! let mut lines = Vec::new();
//! json::print(&trace, TextArrays::EndAtNul, &mut lines, &|notice: tsdl_formats::Notice| eprintln!("{notice}"))?;
//! assert!(String::from_utf8(lines)?.contains(r#""clk_name":"uart_clk""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Damage, losses and warnings do not stop the work. They go to an [`Observer`], which decides what they mean.

#![forbid(unsafe_code)]
// The shared modules serve all formats, and a few formats use only part of them.
#![cfg_attr(not(feature = "all"), allow(dead_code, unused_imports))]

// What the formats share.
mod dense_map;
mod each_stream;
mod error;
mod export;
mod framing;
mod import;
mod labels;
mod observer;
mod render;
mod tables;
mod threads;
pub mod wording;

#[cfg(feature = "arrow")]
pub mod arrow;
#[cfg(feature = "check")]
pub mod check;
#[cfg(feature = "cpel")]
pub mod cpel;
#[cfg(feature = "csv")]
pub mod csv;
#[cfg(feature = "ctf")]
pub mod ctf;
#[cfg(feature = "details")]
pub mod details;
#[cfg(feature = "ftrace")]
mod ftrace;
#[cfg(feature = "json")]
pub mod json;
#[cfg(feature = "parquet")]
pub mod parquet;
#[cfg(feature = "perfetto")]
pub mod perfetto;
#[cfg(feature = "schema")]
pub mod schema;
pub mod spans;
#[cfg(feature = "stats")]
pub mod stats;
#[cfg(feature = "text")]
pub mod text;

// This module chooses among the formats that can be read.
mod recognise;

#[cfg(feature = "open")]
pub mod open;

pub use dense_map::DenseMap;
pub use error::Error;
pub use import::{Import, SAMPLE_BYTES};
pub use labels::Labels;
pub use observer::{LogWait, Notice, Observer, PATIENCE, Summary, each_message, report_unfinished};
pub use recognise::{
    ImportError, Likeness, foreign_format, import, import_file, import_reader, likeness,
};
pub use render::TextArrays;
pub use threads::threads;
