//! Parses and checks TSDL, the metadata of the Common Trace Format (CTF) 1.8, and plans the layout of its fields.
//!
//! Bytes become tokens, a syntax tree, a [`model`] and then a [`plan`]. Errors accumulate, and read like rustc's.
//!
//! ```
//! let text = "trace { byte_order = le; };
//!             event { name = tick; fields := struct { integer { size = 12; } _count; }; };";
//! let parsed = tsdl_metadata::Source::from_bytes("metadata", text.as_bytes()).parse()?;
//! let event = &parsed.metadata.streams[0].events[0];
//! let count = &event.payload.as_ref().unwrap().members()[0];
//! assert_eq!((event.name.as_str(), count.name(), count.size), ("tick", "count", Some(12)));
//! # Ok::<(), tsdl_metadata::Report>(())
//! ```

#![forbid(unsafe_code)]

mod diagnostic;
pub mod limits;
mod lower;
pub mod model;
mod packetized;
pub mod plan;
mod print;
mod report;
mod select;
mod source;
mod suggest;
mod syntax;

pub use lower::is_keyword;
pub use print::quote;
pub use report::Report;
pub use select::{Patterns, Selection};
pub use source::{Parsed, Source};
pub use suggest::closest;
