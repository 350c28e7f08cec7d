//! Finding out which trace each followed folder holds, as its metadata grows, moves or is replaced.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use tsdl_metadata::model::Uuid;
use tsdl_metadata::{Parsed, Report, Source};

use super::Messages;
use crate::classes::context::Context;
use crate::input::open::Folder;
use crate::report::error::Error;
use crate::report::warning::Warning;
use crate::source::{FollowedMetadata, GrowingMetadata, MetadataFiles, UNFINISHED_GRACE, Validity};

#[derive(Default)]
struct FolderState {
    /// The metadata files as they were when they were last read.
    files: Option<MetadataFiles>,
    /// The trace of the last metadata that was valid.
    trace: Option<Arc<FollowedMetadata>>,
    validity: Validity,
    /// Whether the fault in the present metadata has been reported.
    is_reported: bool,
    has_stream_data: bool,
}

impl FolderState {
    /// Whether the metadata is empty. That is no fault, because LTTng creates the file long before it writes to it.
    fn is_empty(&self) -> bool {
        self.files.as_ref().is_none_or(MetadataFiles::is_empty)
    }

    /// The fault in the metadata, if it has not been reported and may keep streams from being read.
    fn unreported_fault(&self) -> Option<&Report> {
        let matters = self.has_stream_data && !self.is_reported && !self.is_empty();
        self.validity.fault().filter(|_| matters)
    }
}

pub struct Traces {
    context: Arc<Context>,
    /// The position of the input among all, and its paths.
    position: usize,
    input_paths: Vec<PathBuf>,
    /// The folders, by the paths of their metadata.
    folders: HashMap<Vec<PathBuf>, FolderState>,
    /// The chunks of a rotated session are folders of one trace.
    by_uuid: HashMap<Uuid, Vec<Arc<FollowedMetadata>>>,
}

impl Traces {
    pub fn new(context: &Arc<Context>, position: usize, input_paths: Vec<PathBuf>) -> Self {
        Self {
            context: Arc::clone(context),
            position,
            input_paths,
            folders: HashMap::new(),
            by_uuid: HashMap::new(),
        }
    }

    /// Takes in a listing of all `folders`, and gives the trace of each, unless its metadata is not ready.
    pub fn update(
        &mut self,
        folders: &[Folder],
        messages: &mut Messages,
    ) -> Vec<Option<Arc<FollowedMetadata>>> {
        let listed: HashSet<_> = folders.iter().map(|folder| &folder.metadata).collect();
        self.folders.retain(|paths, _| listed.contains(paths));
        let mut traces = Vec::new();
        for folder in folders {
            traces.push(self.refresh(folder, messages));
        }
        for state in self.folders.values_mut() {
            if !state.is_empty()
                && !state.is_reported
                && let Some(report) = state.validity.lasting_fault(UNFINISHED_GRACE)
            {
                messages.push(Err(report.clone().into()));
                state.is_reported = true;
            }
        }
        traces
    }

    /// Reads the metadata of `folder` if it has changed, and gives its trace, unless the metadata is not ready.
    pub fn refresh(
        &mut self,
        folder: &Folder,
        messages: &mut Messages,
    ) -> Option<Arc<FollowedMetadata>> {
        let files = MetadataFiles::look_at(&folder.metadata);
        let mut state = self.folders.remove(&folder.metadata).unwrap_or_default();
        if state.files.as_ref() != Some(&files) {
            let decoding = &self.context.options.decoding;
            let outcome = decoding.parse(Source::from_files(&files.paths));
            let parsed = state.validity.note(outcome);
            if let Some(parsed) = parsed {
                let known = self.add_to_known(state.trace.as_ref(), &parsed, &files);
                state.trace = match known {
                    Some(trace) => Some(trace),
                    None => Some(self.add_trace(folder, parsed, &files, messages)),
                };
            }
            state.files = Some(files);
            state.is_reported = false;
        }
        state.has_stream_data = folder.has_stream_data();
        let is_valid = state.validity.fault().is_none();
        let trace = state.trace.clone().filter(|_| is_valid);
        self.folders.insert(folder.metadata.clone(), state);
        trace
    }

    /// Gives the metadata to the trace that it belongs to: the folder's `earlier` one, or one with the same UUID.
    fn add_to_known(
        &self,
        earlier: Option<&Arc<FollowedMetadata>>,
        parsed: &Parsed,
        files: &MetadataFiles,
    ) -> Option<Arc<FollowedMetadata>> {
        let uuid = parsed.metadata.uuid;
        let namesakes = uuid.and_then(|uuid| self.by_uuid.get(&uuid));
        for trace in earlier.into_iter().chain(namesakes.into_iter().flatten()) {
            let is_taken = trace.take_in(&parsed.metadata, files);
            if is_taken {
                return Some(Arc::clone(trace));
            }
        }
        None
    }

    fn add_trace(
        &mut self,
        folder: &Folder,
        parsed: Parsed,
        files: &MetadataFiles,
        messages: &mut Messages,
    ) -> Arc<FollowedMetadata> {
        if !parsed.warnings.is_empty() {
            messages.push(Ok(Warning::Metadata(parsed.warnings).into()));
        }
        let names = Vec::from_iter(self.input_paths.iter().map(PathBuf::as_path));
        let provenance = folder.provenance(&self.context, self.position, &names);
        let uuid = parsed.metadata.uuid;
        let metadata = GrowingMetadata::new(&self.context, parsed.metadata, provenance);
        let trace = Arc::new(FollowedMetadata::new(metadata, files.clone()));
        if let Some(uuid) = uuid {
            let namesakes = self.by_uuid.entry(uuid).or_default();
            namesakes.push(Arc::clone(&trace));
        }
        trace
    }

    /// A warning if `folder` has streams that wait for its metadata to be written.
    pub fn warn_if_empty(folder: &Folder) -> Option<Warning> {
        if !folder.has_stream_data() || !MetadataFiles::look_at(&folder.metadata).is_empty() {
            return None;
        }
        let name = folder.metadata.first()?.display().to_string();
        Some(Warning::EmptyMetadata(name))
    }

    pub fn has_unreported_fault(&self) -> bool {
        let mut states = self.folders.values();
        states.any(|state| state.unreported_fault().is_some())
    }

    /// The errors of the metadata that is invalid and has streams beside it, in the order of their paths.
    pub fn take_unreported_faults(&mut self) -> Vec<Error> {
        let mut folders = Vec::from_iter(&mut self.folders);
        folders.sort_by_key(|(paths, _)| *paths);
        let mut errors = Vec::new();
        for (_, state) in folders {
            if let Some(report) = state.unreported_fault() {
                errors.push(report.clone().into());
                state.is_reported = true;
            }
        }
        errors
    }
}
