//! What the path of an input says about it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tsdl_trace::{Error, live};

use crate::import::SAMPLE_BYTES;

/// The name of the input `-` in messages and options.
pub(super) const STANDARD_INPUT: &str = "standard input";

/// Whether `path` is `-`.
pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether the folder that `path` lies in has a file called `metadata`.
pub fn is_beside_metadata(path: &Path) -> bool {
    path.with_file_name("metadata").is_file()
}

/// The relay or the session that `path` names, if it is a URL.
///
/// # Errors
/// If it starts as a URL, and is none of LTTng live.
pub fn url(path: &Path) -> Result<Option<live::Url>, Error> {
    match path.to_str() {
        Some(text) if text.starts_with("net") && text.contains("://") => text.parse().map(Some),
        _ => Ok(None),
    }
}

/// As much of the start of a regular file as tells its format.
///
/// # Errors
/// If the file cannot be read.
pub fn sample(path: &Path) -> io::Result<Vec<u8>> {
    let mut sample = Vec::new();
    let file = File::open(path)?;
    file.take(SAMPLE_BYTES as u64).read_to_end(&mut sample)?;
    Ok(sample)
}
