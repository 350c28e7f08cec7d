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

mod builder;
mod docs;
mod emit;
mod names;
#[cfg(feature = "format")]
mod output;
mod types;

pub use builder::{Builder, Generated};
pub use tsdl_metadata::Report;
pub use tsdl_metadata::model::ByteOrder;
