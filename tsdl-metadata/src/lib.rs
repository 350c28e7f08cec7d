//! Parses and checks the metadata of the Common Trace Format (CTF), and plans the layout of its fields. That of CTF 1.8
//! is TSDL, and that of CTF 2 is JSON.
//!
//! A [`Source`] turns text into [`declarations`], which a program can also build by itself. Resolving those gives the
//! [`model`], and the [`plan`] works out where its fields lie. Errors accumulate, and read like rustc's.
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

// Each module uses only those that are listed before it.
pub mod limits;

mod suggest;

mod unique;

mod diagnostic;

mod report;

pub mod model;

mod select;

pub mod plan;

pub mod declarations;

mod resolve;

mod tsdl;

mod ctf2;

mod versions;

mod packetized;

mod source;

pub use report::Report;
pub use select::{Patterns, Selection};
pub use source::{Parsed, Source};
pub use suggest::closest;
pub use tsdl::Comments;
pub use unique::UniqueNames;
