//! Joining the folders that hold one trace, as LTTng's rotated chunks and snapshots do.

use std::collections::HashMap;
use std::path::PathBuf;

use tsdl_metadata::model::{Metadata, Uuid};
use tsdl_metadata::{Parsed, Report, Source};

use super::folders::{Folder, drop_repeated_streams};
use crate::classes::correlation::Provenance;
use crate::classes::info::TWIN_CANDIDATES;
use crate::options::Decoding;

/// A trace in one folder or several.
pub struct Joined {
    /// The fullest of the folders' metadata.
    pub parsed: Parsed,
    pub provenance: Provenance,
    pub folders: Vec<Folder>,
}

impl Joined {
    /// Whether `metadata` is an earlier or a later state of this trace's.
    fn is_related(&self, metadata: &Metadata) -> bool {
        let own = &self.parsed.metadata;
        covers(own, metadata) || covers(metadata, own)
    }

    fn add_chunk(&mut self, folder: Folder, parsed: Parsed) {
        if !covers(&self.parsed.metadata, &parsed.metadata) {
            self.parsed = parsed;
        }
        // A folder that only repeats the files of another leaves the trace its name.
        if !folder.streams.is_empty() {
            self.provenance.place = Some(String::new());
        }
        self.folders.push(folder);
    }
}

/// The traces that `folders` hold. Metadata that is invalid adds to `invalid`.
pub fn join(
    mut folders: Vec<(Folder, Provenance)>,
    decoding: &Decoding,
    invalid: &mut Vec<Report>,
) -> Vec<Joined> {
    let mut all_folders = Vec::from_iter(folders.iter_mut().map(|(folder, _)| folder));
    drop_repeated_streams(&mut all_folders);
    let mut joiner = Joiner::default();
    for (folder, provenance) in folders {
        let outcome = joiner.add(folder, provenance, decoding);
        invalid.extend(outcome.err());
    }
    joiner.traces
}

/// Folders with different clock offsets are never joined, so the offset is a part of each key.
#[derive(Default)]
struct Joiner {
    traces: Vec<Joined>,
    /// The indexes of the traces, by their UUID and by the paths of their metadata.
    by_uuid: HashMap<(Uuid, i128), Vec<usize>>,
    by_metadata: HashMap<(Vec<PathBuf>, i128), usize>,
}

impl Joiner {
    fn add(
        &mut self,
        folder: Folder,
        provenance: Provenance,
        decoding: &Decoding,
    ) -> Result<(), Report> {
        let metadata_key = (folder.metadata.clone(), provenance.clock_offset);
        if let Some(&index) = self.by_metadata.get(&metadata_key) {
            self.traces[index].folders.push(folder);
            return Ok(());
        }
        let mut parsed = decoding.parse(Source::from_files(&folder.metadata))?;
        let latest = self.traces.iter().rev().take(TWIN_CANDIDATES);
        parsed
            .metadata
            .share_classes(latest.map(|trace| &trace.parsed.metadata));
        if let Some(uuid) = parsed.metadata.uuid {
            let uuid_key = (uuid, provenance.clock_offset);
            let namesakes = self.by_uuid.entry(uuid_key).or_default();
            // Firmware keeps its UUID across builds, so that alone does not make two folders one trace.
            let is_related = |index: &usize| self.traces[*index].is_related(&parsed.metadata);
            if let Some(index) = namesakes.iter().copied().find(is_related) {
                self.by_metadata.insert(metadata_key, index);
                self.traces[index].add_chunk(folder, parsed);
                return Ok(());
            }
            namesakes.push(self.traces.len());
        }
        self.by_metadata.insert(metadata_key, self.traces.len());
        self.traces.push(Joined {
            parsed,
            provenance,
            folders: vec![folder],
        });
        Ok(())
    }
}

/// Whether `larger` reads every stream of `smaller` as `smaller` does.
fn covers(larger: &Metadata, smaller: &Metadata) -> bool {
    larger.clocks == smaller.clocks && larger.reads_streams_of(smaller)
}
