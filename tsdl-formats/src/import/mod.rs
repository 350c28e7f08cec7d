//! What the importers of logs share.

pub mod compression;
pub mod foreign;
pub mod log;
pub mod spool;

use tsdl_trace::Input;

/// How much of a file shows that it is no log.
pub const SAMPLE_BYTES: usize = 1 << 16;

/// A log as a trace.
#[non_exhaustive]
pub struct Import {
    /// What to open.
    pub input: Input,
    /// What is damaged, each with its place. The whole events are in the trace all the same.
    pub errors: Vec<String>,
    /// What was left out or guessed.
    pub warnings: Vec<String>,
}

/// The `tracer_name` of an imported CPEL log, by which exports know that its events have codes and tracks.
pub const CPEL_TRACER: &str = "cpel";
