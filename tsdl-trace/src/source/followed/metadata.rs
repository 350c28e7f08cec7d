//! The metadata files of a followed trace, which are read again when they change.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tsdl_metadata::Source;
use tsdl_metadata::model::Metadata;

use crate::classes::info::TraceInfo;
use crate::source::{FileState, GrowingMetadata};

/// The files that hold a trace's metadata, and their states when they were last looked at.
#[derive(Clone, PartialEq, Eq)]
pub struct MetadataFiles {
    pub paths: Vec<PathBuf>,
    states: Vec<Option<FileState>>,
}

impl MetadataFiles {
    pub fn look_at(paths: &[PathBuf]) -> Self {
        Self {
            paths: paths.to_vec(),
            states: paths.iter().map(|path| FileState::of(path)).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.states.iter().flatten().all(|state| state.len == 0)
    }
}

/// The metadata that the streams of a followed trace share.
pub struct FollowedMetadata(Mutex<State>);

struct State {
    metadata: GrowingMetadata,
    files: MetadataFiles,
}

impl FollowedMetadata {
    pub fn new(metadata: GrowingMetadata, files: MetadataFiles) -> Self {
        Self(Mutex::new(State { metadata, files }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The trace, with the fullest metadata so far.
    pub fn latest(&self) -> Arc<TraceInfo> {
        self.state().metadata.latest()
    }

    /// Takes in `metadata` from `files` if it is of this trace, and says whether it is.
    pub fn take_in(&self, metadata: &Metadata, files: &MetadataFiles) -> bool {
        let mut state = self.state();
        let known = state.metadata.written();
        // `lttng regenerate metadata` measures the offset of the clock again.
        let is_regenerated = metadata.uuid.is_some() && files.paths == state.files.paths;
        let mut clocks = metadata.clocks.iter().zip(&known.clocks);
        let keeps_clocks = clocks.all(|(new, old)| new == old);
        if metadata.uuid != known.uuid || !(keeps_clocks || is_regenerated) {
            return false;
        }
        let is_of_this_trace = state.metadata.take_in(metadata);
        if is_of_this_trace {
            state.files = files.clone();
        }
        is_of_this_trace
    }

    /// Reads the files again, if they have changed.
    pub fn refresh(&self) {
        let known = self.state().files.clone();
        let files = MetadataFiles::look_at(&known.paths);
        if files == known {
            return;
        }
        self.state().files = files.clone();
        // Metadata that is cut in mid-declaration is tried again when it grows.
        let trace = self.latest();
        let decoding = &trace.context.options.decoding;
        if let Ok(parsed) = decoding.parse(Source::from_files(&files.paths)) {
            self.take_in(&parsed.metadata, &files);
        }
    }
}
