//! Joining the folders that hold one trace, as LTTng's rotated chunks and snapshots do.

use std::collections::HashMap;
use std::path::PathBuf;

use tsdl_metadata::model::Metadata;
use tsdl_metadata::{Parsed, Report, Source};

use super::folders::{Folder, drop_repeated_streams};
use crate::classes::correlation::Provenance;

/// A trace in one folder or several.
pub struct Joined {
    /// The fullest of its metadata.
    pub parsed: Parsed,
    pub provenance: Provenance,
    pub folders: Vec<Folder>,
}

/// The traces that `folders` hold. Metadata that is invalid adds to `invalid`.
pub fn join(mut folders: Vec<(Folder, Provenance)>, invalid: &mut Vec<Report>) -> Vec<Joined> {
    drop_repeated_streams(&mut Vec::from_iter(
        folders.iter_mut().map(|(folder, _)| folder),
    ));
    let mut traces = Vec::<Joined>::new();
    let mut by_uuid = HashMap::<_, Vec<usize>>::new();
    let mut by_metadata = HashMap::<(Vec<PathBuf>, i128), usize>::new();
    for (folder, provenance) in folders {
        let metadata_key = (folder.metadata.clone(), provenance.clock_offset);
        if let Some(&index) = by_metadata.get(&metadata_key) {
            traces[index].folders.push(folder);
            continue;
        }
        let parsed = match Source::from_files(&folder.metadata).parse() {
            Ok(parsed) => parsed,
            Err(report) => {
                invalid.push(report);
                continue;
            }
        };
        // Firmware keeps its UUID across builds, so that alone does not make two folders one trace.
        let is_relative = |&index: &usize| {
            let known = &traces[index].parsed.metadata;
            covers(known, &parsed.metadata) || covers(&parsed.metadata, known)
        };
        let candidates = parsed
            .metadata
            .uuid
            .map(|uuid| by_uuid.entry((uuid, provenance.clock_offset)).or_default());
        let relative = candidates
            .as_ref()
            .and_then(|candidates| candidates.iter().copied().find(is_relative));
        by_metadata.insert(metadata_key, relative.unwrap_or(traces.len()));
        if let Some(index) = relative {
            let trace = &mut traces[index];
            if !covers(&trace.parsed.metadata, &parsed.metadata) {
                trace.parsed = parsed;
            }
            // A folder that only repeats the files of another leaves the trace its name.
            if !folder.streams.is_empty() {
                trace.provenance.place = Some(String::new());
            }
            trace.folders.push(folder);
        } else {
            if let Some(candidates) = candidates {
                candidates.push(traces.len());
            }
            traces.push(Joined {
                parsed,
                provenance,
                folders: vec![folder],
            });
        }
    }
    traces
}

/// Whether `larger` reads every stream of `smaller` as `smaller` does.
fn covers(larger: &Metadata, smaller: &Metadata) -> bool {
    larger.clocks == smaller.clocks && larger.reads_streams_of(smaller)
}
