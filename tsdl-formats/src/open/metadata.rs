//! The metadata of the inputs, for work that reads no event.

use std::path::{Path, PathBuf};

use tsdl_metadata::{Report, Source};
use tsdl_trace::Trace;

use super::paths::{is_beside_metadata, sample};
use super::{Error, Request};
use crate::observer::{Notice, Observer};
use crate::recognise::{Likeness, foreign_format, likeness};

/// Whether `path` is meant as a metadata file: a file in no other known format, and no stream beside other metadata.
pub fn is_metadata_file(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    if path.ends_with("metadata") {
        return true;
    }
    let Ok(start) = sample(path) else {
        return false;
    };
    let is_stream = is_beside_metadata(path) && Source::is_binary(&start);
    !is_stream && likeness(&start) == Likeness::None && foreign_format(path).is_none()
}

/// The files called `metadata` that `trace` was opened from. A rotated session has one in each chunk.
pub fn metadata_files(trace: &Trace) -> Vec<PathBuf> {
    let mut files = trace.files().to_vec();
    files.retain(|file| file.ends_with("metadata") && file.is_file());
    files.sort();
    files.dedup();
    files
}

impl Request {
    /// Opens the inputs for their classes. Unlike for [`open`](Self::open), they may be metadata files of any name,
    /// which are then joined as one. `observer` hears of the traces that are left out because they are invalid.
    ///
    /// # Errors
    /// As for `open`, and for a live input, whose classes only come as it is read.
    pub fn open_classes(&self, observer: &dyn Observer) -> Result<Trace, Error> {
        let mut request = self.clone();
        if request.metadata.is_empty() && request.inputs.iter().all(|path| is_metadata_file(path)) {
            request.metadata = std::mem::take(&mut request.inputs);
        }
        request.options = request.options.follow(false);
        let trace = request.open(observer)?;
        if trace.size().is_none() && trace.traces().next().is_none() {
            return Err(Error::wrong_call(
                "the classes of a live session are not known before it is read\n  \
                 = help: give the folder that the relay daemon writes it to",
            ));
        }
        for error in trace.errors() {
            if let tsdl_trace::ErrorKind::Metadata(_) = error.kind() {
                observer.notice(Notice::Damage(error));
            }
        }
        Ok(trace)
    }

    /// The text of the metadata of each input, taken out of its packets. Equal texts are given once.
    ///
    /// The metadata of an input that is one trace need not be valid. That of a log is made from the classes found in it.
    ///
    /// # Errors
    /// If an input cannot be read, or has no metadata.
    pub fn metadata_texts(&self, observer: &dyn Observer) -> Result<Vec<String>, Error> {
        if !self.metadata.is_empty() {
            return Ok(vec![text_of(&self.metadata)?]);
        }
        let mut texts = Vec::new();
        for input in &self.inputs {
            for text in texts_of_input(input, observer)? {
                if !texts.contains(&text) {
                    texts.push(text);
                }
            }
        }
        Ok(texts)
    }
}

fn texts_of_input(input: &Path, observer: &dyn Observer) -> Result<Vec<String>, Error> {
    if is_metadata_file(input) || input.join("metadata").is_file() {
        return Ok(vec![text_of(&[input.to_owned()])?]);
    }
    let trace = Request::new([input]).open_classes(observer)?;
    let files = metadata_files(&trace);
    if files.is_empty() {
        let traces = trace.traces();
        return Ok(traces.map(|info| info.metadata().to_string()).collect());
    }
    files.into_iter().map(|file| text_of(&[file])).collect()
}

/// The joined text of metadata files, each of which may be named by its folder.
fn text_of(paths: &[PathBuf]) -> Result<String, Error> {
    let file = |path: &PathBuf| {
        if path.is_dir() {
            path.join("metadata")
        } else {
            path.clone()
        }
    };
    let source = Source::from_files(paths.iter().map(file));
    source.text().map_err(|report: Report| Error(report.into()))
}
