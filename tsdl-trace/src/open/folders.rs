//! Finding the trace folders at and below a path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::Error;

/// A metadata file and the files beside it.
#[derive(Clone)]
pub struct Folder {
    pub metadata: PathBuf,
    /// Where it lies below the path that was given.
    pub place: String,
    /// In the order of their names.
    pub streams: Vec<PathBuf>,
}

/// The trace folders below a folder; or that of a metadata file, or of one stream file.
pub fn find(path: &Path) -> Result<Vec<Folder>, Error> {
    // The name may be that of a pipe or a link to a file, so only its folder is resolved.
    let absolute = |folder: &Path| {
        std::fs::canonicalize(if folder.as_os_str().is_empty() { Path::new(".") } else { folder })
            .map_err(Error::io(path))
    };
    if path.metadata().map_err(Error::io(path))?.is_dir() {
        return below(&absolute(path)?, usize::MAX);
    }
    let folder = absolute(path.parent().unwrap_or(path))?;
    let mut found = below(&folder, 1)?;
    if let Some(name) = path.file_name().filter(|name| *name != "metadata") {
        found.iter_mut().for_each(|trace| trace.streams = vec![folder.join(name)]);
    }
    Ok(found)
}

fn below(root: &Path, depth: usize) -> Result<Vec<Folder>, Error> {
    let mut files = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
    let entries = WalkDir::new(root).follow_links(true).max_depth(depth).sort_by_file_name().into_iter();
    for entry in
        entries.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
    {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                files.entry(entry.path().with_file_name("")).or_default().push(entry.into_path())
            }
            Ok(_) => {}
            // A link that leads nowhere or in a circle hides no trace, and a followed folder changes as it is read.
            Err(error) if error.io_error().is_none_or(|error| error.kind() == std::io::ErrorKind::NotFound) => {}
            Err(error) => return Err(Error::io(&PathBuf::from(error.path().unwrap_or(root)))(error.into())),
        }
    }
    let folders = files.into_iter().filter_map(|(folder, mut streams)| {
        let metadata = streams.remove(streams.iter().position(|file| file.ends_with("metadata"))?);
        let place = folder.strip_prefix(root).unwrap_or(&folder).components().as_path().display().to_string();
        Some(Folder { metadata, place, streams })
    });
    Ok(folders.collect())
}
