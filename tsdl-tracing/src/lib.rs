//! A `tracing_subscriber` layer that records a Common Trace Format trace.
//!
//! Each event is in the folder as soon as its macro returns, so there is no guard to hold and nothing to flush.
//!
//! ```
//! use tracing_subscriber::prelude::*;
//!
//! # let parent = tempfile::tempdir()?;
//! # let folder = parent.path().join("trace");
//! tracing_subscriber::registry().with(tsdl_tracing::layer(&folder)?).init();
//! tracing::info!(user = 7, "logged in");
//!
//! let trace = tsdl_trace::Trace::open(&folder)?;
//! let event = trace.events().next().unwrap()?;
//! assert_eq!(event.payload().get("user").unwrap().as_i64(), Some(7));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

// Each module uses only those that are listed before it.
mod columns;

mod payload;

mod class;

mod cache;

mod recorder;

mod layer;

pub use layer::{Layer, Options, layer, options};
