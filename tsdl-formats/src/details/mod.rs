//! What babeltrace2's `sink.text.details` prints, to the byte: version 2.0's for a trace in CTF 1.8, and version 2.1's
//! for one in CTF 2.
//!
//! ```
//! use tsdl_formats::{Notice, details, import};
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| eprintln!("{notice}");
//!
//! let mut out = Vec::new();
//! details::print(&trace, false, &mut out, &observer)?;
//! assert!(String::from_utf8(out)?.contains("  Payload:\n    load: 3\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod annotations;
mod classes;
mod field_classes;
mod messages;
mod numbers;
mod values;

use std::io::{self, Write};

use tsdl_trace::Trace;

use self::messages::DetailsPrinter;
use crate::observer::{Observer, Summary};
use crate::render;

/// Prints every class and message of `trace` to `out`. If it `is_for_terminal`, control characters are escaped.
///
/// # Errors
/// If `out` fails.
pub fn print(
    trace: &Trace,
    is_for_terminal: bool,
    out: &mut (dyn Write + Send),
    observer: &dyn Observer,
) -> io::Result<Summary> {
    // What is printed of a message depends on all the earlier ones, so there is only one thread.
    render::print(trace, 1, out, observer, || {
        DetailsPrinter::new(trace, is_for_terminal)
    })
}
