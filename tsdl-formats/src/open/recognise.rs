//! Telling whether an input is a live session, a trace or a log.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::{Context, anyhow};
use tsdl_trace::Input;

use super::paths::{STANDARD_INPUT, is_beside_metadata, is_standard_input, sample, url};
use super::pipe::await_log;
use crate::observer::{Notice, Observer};
use crate::recognise::{Likeness, import, likeness};

/// How the files of gzip, Zstandard, xz and zip start.
const COMPRESSED_MAGICS: [&[u8]; 4] = [b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7z", b"PK\x03\x04"];

const TRACE_CMD_MAGIC: &[u8] = b"\x17\x08\x44";

/// What to open for `path`. A log is read and imported here.
pub fn recognise(path: &Path, observer: &dyn Observer) -> anyhow::Result<Input> {
    if let Some(url) = url(path)? {
        return Ok(Input::Live(url));
    }
    if is_standard_input(path) {
        let bytes = await_log(io::stdin(), STANDARD_INPUT, observer).context(STANDARD_INPUT)?;
        return import_log(STANDARD_INPUT, &bytes, observer);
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

    let bytes = if is_stored {
        let start = sample(path).with_context(|| name.clone())?;
        if likeness(&start) == Likeness::None {
            return Err(no_log(&name, &start));
        }
        fs::read(path)
    } else {
        File::open(path).and_then(|file| await_log(file, &name, observer))
    };
    import_log(&name, &bytes.with_context(|| name.clone())?, observer)
}

fn import_log(name: &str, bytes: &[u8], observer: &dyn Observer) -> anyhow::Result<Input> {
    let log = import(name, bytes).ok_or_else(|| no_log(name, bytes))?;
    for warning in log.warnings {
        observer.notice(Notice::LogWarning(warning));
    }
    for error in log.errors {
        observer.notice(Notice::LogDamage(error));
    }
    Ok(log.input)
}

/// The error for a file that has this `start` and is no log, with a guess at what it is.
fn no_log(name: &str, start: &[u8]) -> anyhow::Error {
    if start.is_empty() {
        return anyhow!("{name}: it is empty");
    }
    let help = if COMPRESSED_MAGICS
        .iter()
        .any(|magic| start.starts_with(magic))
    {
        "it is compressed: unpack it first"
    } else if start.starts_with(TRACE_CMD_MAGIC) {
        "it is trace-cmd's own format: give what `trace-cmd report` prints for it"
    } else {
        "give a trace's folder or, for a CTF stream, its metadata with `--metadata FILE`"
    };
    anyhow!("{name}: this is no CPEL log or ftrace text\n  = help: {help}")
}
