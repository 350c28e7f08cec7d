//! Joining the folders that hold one trace, as LTTng's rotated chunks and snapshots do.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use tsdl_metadata::model::{Metadata, StreamClass};
use tsdl_metadata::{Parsed, Report, Source};

use super::Folder;

/// Each trace's fullest metadata, its place, and its stream files. Metadata that is invalid adds to `invalid`.
pub fn join(mut folders: Vec<Folder>, invalid: &mut Vec<Report>) -> Vec<(Parsed, String, Vec<PathBuf>)> {
    let (mut traces, mut by_uuid) = (Vec::<(Parsed, String, Vec<PathBuf>)>::new(), HashMap::<_, Vec<usize>>::new());
    let (mut seen, mut by_metadata) = (HashSet::new(), HashMap::<_, usize>::new());
    for folder in &mut folders {
        folder.streams.retain(|path| seen.insert(path.clone()));
    }
    for Folder { metadata: path, place, streams } in folders {
        if let Some(&index) = by_metadata.get(&path) {
            traces[index].2.extend(streams);
            continue;
        }
        let Ok(parsed) = Source::from_file(&path).parse().map_err(|report| invalid.push(report)) else { continue };
        // Firmware keeps its UUID across builds, so that alone does not make two folders one trace.
        let candidates = by_uuid.entry(parsed.metadata.uuid).or_default();
        let relative = candidates.iter().copied().filter(|_| parsed.metadata.uuid.is_some()).find(|&index| {
            covers(&traces[index].0.metadata, &parsed.metadata) || covers(&parsed.metadata, &traces[index].0.metadata)
        });
        by_metadata.insert(path, relative.unwrap_or(traces.len()));
        match relative {
            Some(index) => {
                let (fullest, joint_place, files) = &mut traces[index];
                if !covers(&fullest.metadata, &parsed.metadata) {
                    *fullest = parsed;
                }
                joint_place.clear();
                files.extend(streams);
            }
            None => {
                candidates.push(traces.len());
                traces.push((parsed, place, streams));
            }
        }
    }
    traces
}

/// Whether `larger` reads every stream of `smaller` as `smaller` does.
fn covers(larger: &Metadata, smaller: &Metadata) -> bool {
    let covers_stream = |larger: &StreamClass, smaller: &StreamClass| {
        let by_id: HashMap<_, _> = larger.events.iter().map(|class| (class.id, class)).collect();
        (larger.id, &larger.packet_context, &larger.header, &larger.common_context)
            == (smaller.id, &smaller.packet_context, &smaller.header, &smaller.common_context)
            && smaller.events.iter().all(|class| by_id.get(&class.id) == Some(&class))
    };
    // Metadata from before the first channel has only the stream class that is implied.
    let is_implied = |stream: &StreamClass| stream.events.is_empty() && stream.packet_context.is_none();
    (&larger.packet_header, &larger.clocks) == (&smaller.packet_header, &smaller.clocks)
        && smaller
            .streams
            .iter()
            .all(|stream| is_implied(stream) || larger.streams.iter().any(|other| covers_stream(other, stream)))
}
