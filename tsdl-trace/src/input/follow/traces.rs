//! Finding out which trace each followed folder holds, as its metadata grows, moves or is replaced.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use tsdl_metadata::model::Uuid;
use tsdl_metadata::{Parsed, Report, Source};

use super::{Messages, UNFINISHED_GRACE};
use crate::classes::info::{Context, TraceInfo};
use crate::input::open::Folder;
use crate::report::warning::Warning;
use crate::source::{GrowingMetadata, MetadataFiles};

struct FolderState {
    files: MetadataFiles,
    /// The trace of the last metadata that was valid.
    trace: Option<Arc<GrowingMetadata>>,
    /// Why the present metadata is invalid, and since when, until that is reported.
    invalid: Option<(Report, Instant)>,
}

pub struct Traces {
    context: Arc<Context>,
    /// The position of the input among all, and its paths.
    position: usize,
    input_paths: Vec<PathBuf>,
    /// By the paths of their metadata.
    folders: HashMap<Vec<PathBuf>, FolderState>,
    /// The chunks of a rotated session are folders of one trace.
    by_uuid: HashMap<Uuid, Vec<Arc<GrowingMetadata>>>,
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

    /// The trace of each of the `folders`, unless its metadata is not ready.
    pub fn update(
        &mut self,
        folders: &[Folder],
        messages: &mut Messages,
    ) -> Vec<Option<Arc<GrowingMetadata>>> {
        let mut earlier_states = std::mem::take(&mut self.folders);
        let mut traces = Vec::new();
        for folder in folders {
            let files = MetadataFiles::look_at(&folder.metadata);
            let mut state = match earlier_states.remove(&folder.metadata) {
                Some(state) if state.files == files => state,
                earlier => self.read(
                    folder,
                    files,
                    earlier.and_then(|state| state.trace),
                    messages,
                ),
            };
            let is_lasting = |(_, since): &mut (Report, Instant)| {
                since.elapsed() > UNFINISHED_GRACE && !state.files.is_empty()
            };
            if let Some((report, _)) = state.invalid.take_if(is_lasting) {
                messages.push(Err(report.into()));
            }
            traces.push(state.trace.clone().filter(|_| state.invalid.is_none()));
            self.folders.insert(folder.metadata.clone(), state);
        }
        traces
    }

    /// Reads the metadata of a folder that had the trace `earlier`.
    fn read(
        &mut self,
        folder: &Folder,
        files: MetadataFiles,
        earlier: Option<Arc<GrowingMetadata>>,
        messages: &mut Messages,
    ) -> FolderState {
        let Parsed { metadata, warnings } = match Source::from_files(&files.paths).parse() {
            Ok(parsed) => parsed,
            Err(report) => {
                return FolderState {
                    files,
                    trace: earlier,
                    invalid: Some((report, Instant::now())),
                };
            }
        };
        let namesakes = metadata
            .uuid
            .and_then(|uuid| self.by_uuid.get(&uuid))
            .into_iter()
            .flatten();
        let known = earlier
            .iter()
            .chain(namesakes)
            .find(|trace| trace.take_in(&metadata, &files))
            .cloned();
        let trace = known.unwrap_or_else(|| {
            if !warnings.is_empty() {
                messages.push(Ok(Warning::Metadata(warnings).into()));
            }
            let names = Vec::from_iter(self.input_paths.iter().map(PathBuf::as_path));
            let provenance = folder.provenance(&self.context, self.position, &names);
            let info = TraceInfo::new(&self.context, metadata.clone(), provenance);
            let uuid = metadata.uuid;
            let trace = Arc::new(GrowingMetadata::new(info, metadata, files.clone()));
            if let Some(uuid) = uuid {
                self.by_uuid
                    .entry(uuid)
                    .or_default()
                    .push(Arc::clone(&trace));
            }
            trace
        });
        FolderState {
            files,
            trace: Some(trace),
            invalid: None,
        }
    }
}
