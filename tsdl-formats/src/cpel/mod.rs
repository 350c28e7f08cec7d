//! CPEL, the event log of VPP. [`import`](crate::import()) reads it.

mod export;
mod import;
mod printf;
mod records;
mod sections;
mod strings;

pub use export::write;
pub(crate) use import::import;
pub(crate) use sections::{is_certain, is_likely};

use crate::import::CPEL_TRACER as TRACER;

/// The `env` entry that keeps the datum format of an event code.
fn format_entry(code: u32) -> String {
    format!("datum_format_{code}")
}
