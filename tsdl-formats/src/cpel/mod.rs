//! CPEL, the event log of VPP. [`import`](crate::import()) reads it.
//!
//! ```
//! use tsdl_formats::{Notice, cpel, import};
//! use tsdl_runtime::ByteOrder;
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| eprintln!("{notice}");
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//!
//! cpel::write(&trace, "log.cpel".as_ref(), ByteOrder::Big, &observer)?;
//! let copy = import("log.cpel", &std::fs::read("log.cpel")?).unwrap();
//! let copy = tsdl_trace::Trace::options().open_all([copy.input])?;
//! assert_eq!(copy.events().next().unwrap()?.class().name(), "tick");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod export;
mod import;
mod pages;
mod printf;
mod records;
mod sections;
mod strings;
mod writer;

pub use export::write;
pub(crate) use import::import;
pub(crate) use sections::{is_certain, is_likely};

use crate::import::CPEL_TRACER as TRACER;

/// The `env` entry that keeps the datum format of an event code.
fn format_entry(code: u32) -> String {
    format!("datum_format_{code}")
}
