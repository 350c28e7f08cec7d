//! Telling whether an input is a live session, a trace or a log.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::Context;
use tsdl_trace::Input;

use super::paths::{STANDARD_INPUT, is_beside_metadata, is_standard_input, sample, url};
use super::pipe::Pipe;
use crate::import::Import;
use crate::observer::{Notice, Observer};
use crate::recognise::{Likeness, import_file, import_reader, likeness};

/// What to open for `path`. A log is read and imported here.
pub fn recognise(path: &Path, observer: &dyn Observer) -> anyhow::Result<Input> {
    if let Some(url) = url(path)? {
        return Ok(Input::Live(url));
    }
    if is_standard_input(path) {
        let pipe = Pipe::new(io::stdin(), STANDARD_INPUT, observer);
        return Ok(report(import_reader(STANDARD_INPUT, pipe)?, observer));
    }

    let name = path.display().to_string();
    let status = path.metadata().with_context(|| name.clone())?;
    if status.is_dir() || path.ends_with("metadata") {
        return Ok(Input::Path(path.to_owned()));
    }
    // A pipe cannot be sampled and then opened again. The files of tracefs are like pipes, and have no size.
    let is_stored = status.is_file() && status.len() > 0;
    if is_beside_metadata(path) {
        // A stream may start with any bytes, so here only what is certainly a log is taken for one.
        let is_log = is_stored
            && likeness(&sample(path).with_context(|| name.clone())?) == Likeness::Certain;
        if !is_log {
            return Ok(Input::Path(path.to_owned()));
        }
    }

    let log = if is_stored {
        import_file(path)?
    } else {
        let file = File::open(path).with_context(|| name.clone())?;
        import_reader(&name, Pipe::new(file, &name, observer))?
    };
    Ok(report(log, observer))
}

/// Tells `observer` what is wrong with `log`, and gives its events.
fn report(log: Import, observer: &dyn Observer) -> Input {
    for warning in log.warnings {
        observer.notice(Notice::LogWarning(warning));
    }
    for error in log.errors {
        observer.notice(Notice::LogDamage(error));
    }
    log.input
}
