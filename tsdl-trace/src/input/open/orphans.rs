//! Recognising the files of a trace that has lost its metadata.
//!
//! A stream that has no magic number, no index and a name of its own cannot be told from any other binary file.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tsdl_metadata::Source;
use tsdl_runtime::MAGIC;

use super::{Folder, FoundFile};
use crate::report::missing::Missing;

/// How much of a file is read to tell text from binary data.
const SAMPLE_BYTES: u64 = 512;

/// Takes the orphans out of the `other_files` that lie outside the trace `folders`, and names one for each folder.
pub fn take(other_files: &mut Vec<FoundFile>, folders: &[Folder]) -> Vec<Missing> {
    let streams = || folders.iter().flat_map(|folder| &folder.streams);
    let stream_ids: HashSet<_> = streams().map(|file| &file.state.id).collect();
    let stream_names: HashSet<_> = streams().map(|file| file.path.file_name()).collect();
    // A trace's folder may consist of links to files that lie elsewhere.
    other_files.retain(|file| !stream_ids.contains(&file.state.id));
    let is_orphan = |file: &mut FoundFile| {
        let has_stream_name = stream_names.contains(&file.path.file_name());
        // A file that cannot be read is not known to be a stream.
        file.is_index() || looks_like_stream(&file.path, has_stream_name).unwrap_or(false)
    };
    let mut by_folder = BTreeMap::new();
    for file in other_files.extract_if(.., is_orphan) {
        let depth = if file.is_index() { 2 } else { 1 };
        let folder = file.path.ancestors().nth(depth).map(Path::to_owned);
        by_folder.entry(folder).or_insert(file.path);
    }
    by_folder.into_values().map(Missing::Metadata).collect()
}

/// Whether a file starts with a packet's magic number, or is binary and named as another trace's stream is.
fn looks_like_stream(path: &Path, has_stream_name: bool) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?
        .take(SAMPLE_BYTES)
        .read_to_end(&mut start)?;
    let has_magic =
        start.starts_with(&MAGIC.to_le_bytes()) || start.starts_with(&MAGIC.to_be_bytes());
    Ok(has_magic || (has_stream_name && !start.is_empty() && Source::is_binary(&start)))
}
