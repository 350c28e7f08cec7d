//! Tables as Parquet. The caller's thread reads, another collects the columns, and the encoders write the files.
//!
//! The `parquet` crate writes the headers and the footer, but the pages are encoded here. Its own encoder takes the levels
//! and the widened value of every slot of a whole row: 30 times the size of an array of bytes, and time for each null.
//!
//! ```
//! use tsdl_formats::{Notice, TextArrays, import, parquet};
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\n";
//! let trace = tsdl_trace::Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| eprintln!("{notice}");
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//!
//! parquet::write(&trace, "tables".as_ref(), TextArrays::EndAtNul, &observer)?;
//! assert!(std::fs::read("tables/tick.parquet")?.starts_with(b"PAR1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chunk;
mod encoders;
mod encodings;
mod file;
mod levels;
mod spill;
mod values;

use std::path::Path;
use std::{fs, thread};

use tsdl_trace::Trace;

use self::encoders::Encoders;
use crate::arrow::table::{Columnar, Purpose};
use crate::error::Error;
use crate::observer::{Observer, Summary};
use crate::render::TextArrays;
use crate::tables::Choice;
use crate::tables::parts::Parts;

/// Writes `trace` as the folder `path`, with a Parquet file for each event name, one of losses and one of spans.
///
/// # Errors
/// If `path` exists or cannot be written. Part of the output may then be left.
pub fn write(
    trace: &Trace,
    path: &Path,
    text_arrays: TextArrays,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    fs::create_dir(path).map_err(|error| Error(error.into()))?;
    let format = || Columnar::new(trace, Purpose::Parquet, text_arrays);
    let parts = Parts::new(trace, &Choice::All, format, observer);
    let parts = parts.map_err(Error)?;
    let written = thread::scope(|scope| {
        let mut encoders = Encoders::start(scope, path);
        let summary = collect(parts, &mut encoders);
        encoders.finish().and(summary)
    });
    written.map_err(Error)
}

fn collect(mut parts: Parts<Columnar>, encoders: &mut Encoders) -> anyhow::Result<Summary> {
    loop {
        let ready = parts.next_parts()?;
        let is_at_end = ready.is_empty();
        let flow = encoders.send(ready);
        if is_at_end || flow.is_break() {
            return Ok(parts.summary());
        }
    }
}
