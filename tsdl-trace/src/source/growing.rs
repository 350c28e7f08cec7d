//! The metadata of a followed trace, which may get longer.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tsdl_metadata::Source;
use tsdl_metadata::model::Metadata;

use super::FileState;
use crate::classes::info::TraceInfo;

/// What the streams of a followed trace share.
pub struct GrowingMetadata(Mutex<State>);

struct State {
    trace: Arc<TraceInfo>,
    /// The metadata as it was written, before the options changed its clocks.
    written: Metadata,
    files: MetadataFiles,
}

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

impl GrowingMetadata {
    pub fn new(trace: Arc<TraceInfo>, written: Metadata, files: MetadataFiles) -> Self {
        Self(Mutex::new(State {
            trace,
            written,
            files,
        }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The fullest metadata so far.
    pub fn latest(&self) -> Arc<TraceInfo> {
        Arc::clone(&self.state().trace)
    }

    /// Takes in `metadata` from `files` if it is of this trace, and says whether it is.
    pub fn take_in(&self, metadata: &Metadata, files: &MetadataFiles) -> bool {
        let state = &mut *self.state();
        // `lttng regenerate metadata` measures the offset of the clock again.
        let is_regenerated = metadata.uuid.is_some() && files.paths == state.files.paths;
        let keeps_clocks = metadata
            .clocks
            .iter()
            .zip(&state.written.clocks)
            .all(|(new, old)| new == old);
        if metadata.uuid != state.written.uuid || !(keeps_clocks || is_regenerated) {
            return false;
        }
        if metadata.reads_streams_of(&state.written) {
            state.trace = state.trace.grown(metadata.clone());
            state.written = metadata.clone();
        } else if !state.written.reads_streams_of(metadata) {
            return false;
        }
        state.files = files.clone();
        true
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
        if let Ok(parsed) = Source::from_files(&files.paths).parse() {
            self.take_in(&parsed.metadata, &files);
        }
    }
}
