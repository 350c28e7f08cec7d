//! Generates zero-copy Rust readers and writers for Common Trace Format traces from their TSDL metadata.
//!
//! In `build.rs`, call [`Builder::generate`]; then `include!(concat!(env!("OUT_DIR"), "/metadata.rs"))` in a module.
//! The generated code needs only `tsdl-runtime`.
//!
//! ```
//! let text = "trace { byte_order = le; };
//!             event { name = \"app:tick\"; fields := struct { integer { size = 12; } count; }; };";
//! let generated = tsdl_codegen::Builder::from_text(text).writers(false).build()?;
//! assert!(generated.code()?.contains("pub count: u16"));
//! # Ok::<(), tsdl_codegen::Report>(())
//! ```

#![forbid(unsafe_code)]

// Each module uses only those that are listed before it.
mod names;

mod renames;

mod docs;

mod tokens;

mod options;

mod typed;

mod fields;

mod types;

mod emit;

mod outline;

mod builder;

#[cfg(feature = "format")]
mod output;

#[cfg(feature = "format")]
mod build_script;

pub use builder::{Builder, Generated};
pub use outline::{Outline, outlines};
pub use tsdl_metadata::Report;
pub use tsdl_metadata::model::ByteOrder;
