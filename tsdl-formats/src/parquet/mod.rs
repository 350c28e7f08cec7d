//! Tables as Parquet. This thread collects the columns, and another encodes them.
//!
//! The `parquet` crate lays out the files, but the pages are encoded here. Its own encoder takes the levels and the
//! widened value of every slot of a whole row: 30 times the size of an array of bytes, and time for each null.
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
mod encodings;
mod file;
mod output;
mod spill;
mod values;

use std::collections::HashMap;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::{fs, thread};

use tsdl_trace::Trace;

use self::file::TableFile;
use self::spill::Spill;
use crate::arrow::parts::Parts;
use crate::arrow::table::{Part, Purpose};
use crate::error::Error;
use crate::observer::{Observer, Summary};
use crate::render::TextArrays;
use crate::tables::Choice;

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
    let parts = Parts::new(trace, &Choice::All, Purpose::Parquet, text_arrays, observer);
    let parts = parts.map_err(Error)?;
    let (sender, queue) = mpsc::sync_channel(1);
    let written = thread::scope(|scope| {
        let encoder = scope.spawn(|| encode(queue, path));
        let summary = collect(parts, sender);
        let encoded = encoder
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        encoded.and(summary)
    });
    written.map_err(Error)
}

fn collect(mut parts: Parts, encoder: SyncSender<Vec<Part>>) -> anyhow::Result<Summary> {
    loop {
        let ready = parts.next_parts()?;
        if ready.is_empty() {
            return Ok(parts.summary());
        }
        // The encoder only stops early for an error of its own.
        let has_stopped = encoder.send(ready).is_err();
        if has_stopped {
            return Ok(parts.summary());
        }
    }
}

/// Writes each part to its table's file in `folder`.
fn encode(queue: Receiver<Vec<Part>>, folder: &Path) -> anyhow::Result<()> {
    let mut spill = Spill::new(folder)?;
    let mut files = HashMap::<_, TableFile>::new();
    for part in queue.into_iter().flatten() {
        let name = part.heading.name.clone();
        let is_last = part.is_last;
        let file = files.entry(name.clone()).or_default();
        file.add(part, folder, &mut spill)?;
        if is_last {
            files.remove(&name);
        }
    }
    Ok(())
}
