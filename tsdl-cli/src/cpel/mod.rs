//! CPEL, the event log of VPP.

mod export;
mod import;
mod printf;
mod records;
mod sections;
mod strings;

pub use export::Exporter;
pub use import::import;
pub use sections::{is_certain, is_likely};

/// The `tracer_name` of an imported log, by which an export knows to restore its codes, tracks and data.
pub const TRACER: &str = "cpel";

/// The `env` entry that keeps the datum format of an event code.
fn format_entry(code: u32) -> String {
    format!("datum_format_{code}")
}
