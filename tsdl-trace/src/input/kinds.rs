//! The kinds of input, and the calls that open them.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tsdl_metadata::model::Metadata;

use super::live::Url;
use super::trace::Trace;
use crate::options::Options;
use crate::report::error::Error;
use crate::source::StreamBytes;

/// Something to read.
#[non_exhaustive]
pub enum Input {
    /// A folder, with every trace at any depth below it; a metadata file, with the streams beside it; or a stream file,
    /// with the metadata beside it.
    Path(PathBuf),
    /// One trace, from its metadata file and its streams.
    Parts(PathBuf, Vec<StreamInput>),
    /// One trace, from several metadata files that are joined as one, and its streams.
    JoinedParts(Vec<PathBuf>, Vec<StreamInput>),
    /// One trace in memory: its name, its metadata, and the name and bytes of each stream.
    Memory(String, Vec<u8>, Vec<(String, Vec<u8>)>),
    /// One trace whose metadata is a model already: its name, that model, and the name and bytes of each stream.
    Model(String, Box<Metadata>, Vec<(String, Arc<dyn StreamBytes>)>),
    /// An LTTng live session.
    Live(Url),
}

/// One stream of an [`Input::Parts`].
pub enum StreamInput {
    /// A file. One that is no regular file, such as a serial device, is read as a [`Reader`](Self::Reader).
    Path(PathBuf),
    /// Bytes that are decoded as they arrive, with a name for messages. They can be read only once.
    Reader(String, Box<dyn Read + Send>),
}

impl Options {
    /// Opens an [`Input::Path`].
    ///
    /// # Errors
    /// If there is no trace with valid metadata, or an option does not suit it.
    pub fn open(self, path: impl AsRef<Path>) -> Result<Trace, Error> {
        self.open_all([Input::Path(path.as_ref().to_owned())])
    }

    /// Opens several inputs as one.
    ///
    /// # Errors
    /// As for [`open`](Self::open), and if a relay cannot be attached to.
    pub fn open_all(self, inputs: impl IntoIterator<Item = Input>) -> Result<Trace, Error> {
        super::opener::open(self, inputs)
    }
}
