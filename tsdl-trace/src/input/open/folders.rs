//! Finding the trace folders at and below a path, each once, however many links lead to it.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::orphans;
use super::walk::{Contents, FoundFile, Walk};
use crate::classes::context::Context;
use crate::classes::correlation::Provenance;
use crate::report::error::Error;
use crate::report::missing::Missing;

/// A trace's metadata and the files beside it.
#[derive(Clone)]
pub struct Folder {
    /// The metadata files. Several are joined as one.
    pub metadata: Vec<PathBuf>,
    /// Where the folder lies below the path that was given.
    pub place: String,
    /// The other files, in the order of their names.
    pub streams: Vec<FoundFile>,
    /// The files in LTTng's `index` folder.
    pub indexes: Vec<PathBuf>,
}

impl Folder {
    pub fn has_stream_data(&self) -> bool {
        self.streams.iter().any(|file| file.state.len > 0)
    }

    /// Where the folder's trace comes from, if the input at `position` has these `names`.
    pub fn provenance(&self, context: &Context, position: usize, names: &[&Path]) -> Provenance {
        // The metadata's own path is no name of the trace, because several traces may share it through links.
        let mut names = names.to_vec();
        names.extend(self.metadata.first().and_then(|metadata| metadata.parent()));
        Provenance {
            input: position,
            place: Some(self.place.clone()),
            clock_offset: context.correlation.offset_for(&names),
        }
    }
}

/// All that lies at and below a path.
#[derive(Default)]
pub struct Listing {
    pub folders: Vec<Folder>,
    pub missing: Vec<Missing>,
    /// The links outside any trace's folder that lead nowhere.
    pub dangling_links: Vec<PathBuf>,
    /// The files outside any trace's folder.
    pub other_files: Vec<FoundFile>,
}

/// Lists the trace folders below a folder; or that of a metadata file, or of one stream file.
pub fn list(path: &Path) -> Result<Listing, Error> {
    if path.metadata().map_err(Error::io(path))?.is_dir() {
        fs::read_dir(path).map_err(Error::io(path))?;
        let root = fs::canonicalize(path).map_err(Error::io(path))?;
        return Ok(Listing::new(Walk::through(&root, |_| true), &root));
    }
    // The name may be that of a pipe or a link to a file, so only its folder is resolved.
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let root = fs::canonicalize(parent).map_err(Error::io(path))?;
    let index = root.join("index");
    let walk = Walk::through(&root, |folder| folder == root || folder == index);
    let mut listing = Listing::new(walk, &root);
    listing.other_files.clear();
    if let Some(name) = path.file_name().filter(|name| *name != "metadata") {
        listing.missing.clear();
        for folder in &mut listing.folders {
            folder.streams = Vec::from_iter(FoundFile::at(&root.join(name)));
            folder
                .indexes
                .retain(|index| index.file_stem() == Some(name));
        }
    }
    Ok(listing)
}

impl Listing {
    /// Sorts what a `walk` has found below `root` into trace folders and other files.
    fn new(mut walk: Walk, root: &Path) -> Self {
        let mut listing = Self {
            missing: walk.unreadable,
            ..Self::default()
        };
        // A folder comes before those within it, so a trace takes its indexes before they count as other files.
        while let Some((path, mut contents)) = walk.contents.pop_first() {
            let Some(metadata) = contents.take_metadata() else {
                listing.add_other_folder(contents);
                continue;
            };
            let links = contents.dangling_links.into_iter();
            listing.missing.extend(links.map(Missing::LinkTarget));
            let index_folder = walk.contents.get_mut(&path.join("index"));
            let place = path.strip_prefix(root).unwrap_or(&path);
            listing.folders.push(Folder {
                metadata: vec![metadata],
                place: place.display().to_string(),
                streams: contents.files,
                indexes: index_folder.map(Contents::take_indexes).unwrap_or_default(),
            });
        }
        listing
    }

    /// Adds a folder that has no metadata.
    fn add_other_folder(&mut self, contents: Contents) {
        for link in contents.dangling_links {
            if link.ends_with("metadata") {
                self.missing.push(Missing::LinkTarget(link));
            } else {
                self.dangling_links.push(link);
            }
        }
        self.other_files.extend(contents.files);
    }

    /// Takes out all that is missing. The files of traces that have lost their metadata are then no other files.
    pub fn take_missing(&mut self) -> Vec<Missing> {
        let mut missing = std::mem::take(&mut self.missing);
        missing.extend(orphans::take(&mut self.other_files, &self.folders));
        missing
    }
}

/// Leaves each stream file in only one of the `folders`, under its own name if it has one among them.
pub fn drop_repeated_streams(folders: &mut [&mut Folder]) {
    let mut seen = HashSet::new();
    for are_links in [false, true] {
        for folder in folders.iter_mut() {
            folder.streams.retain(|file| {
                if file.is_link == are_links {
                    seen.insert(file.state.id.clone())
                } else {
                    true
                }
            });
        }
    }
}
