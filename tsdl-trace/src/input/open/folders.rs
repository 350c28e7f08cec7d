//! Finding the trace folders at and below a path, each once, however many links lead to it.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tsdl_metadata::Source;
use tsdl_runtime::MAGIC;
use walkdir::{DirEntry, WalkDir};

use crate::report::error::Error;
use crate::report::missing::Missing;
use crate::source::{FileId, FileState};

/// The hidden folders in which LTTng keeps a chunk while it rotates a session.
const ROTATING_CHUNKS: [&str; 2] = [".tmp_old_chunk", ".tmp_new_chunk"];

/// A regular file.
#[derive(Clone)]
pub struct FoundFile {
    pub path: PathBuf,
    pub state: FileState,
    pub is_link: bool,
}

impl FoundFile {
    pub fn at(path: &Path) -> Option<Self> {
        Some(Self {
            path: path.to_owned(),
            state: FileState::of(path)?,
            is_link: path.is_symlink(),
        })
    }
}

/// A trace's metadata and the files beside it.
#[derive(Clone)]
pub struct Folder {
    /// Several files are joined as one.
    pub metadata: Vec<PathBuf>,
    /// Where it lies below the path that was given.
    pub place: String,
    /// In the order of their names.
    pub streams: Vec<FoundFile>,
    /// The files in LTTng's `index` folder.
    pub indexes: Vec<PathBuf>,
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
        return Ok(Walk::through(&root, |_| true).into_listing(&root));
    }
    // The name may be that of a pipe or a link to a file, so only its folder is resolved.
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let root = fs::canonicalize(parent).map_err(Error::io(path))?;
    let index = root.join("index");
    let mut listing =
        Walk::through(&root, |folder| folder == root || folder == index).into_listing(&root);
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

/// What lies directly in one folder.
#[derive(Default)]
struct Contents {
    files: Vec<FoundFile>,
    dangling_links: Vec<PathBuf>,
}

#[derive(Default)]
struct Walk {
    contents: BTreeMap<PathBuf, Contents>,
    unreadable: Vec<Missing>,
    visited: HashSet<FileId>,
    /// Links to folders wait for the end, so that a folder goes by its own name if it has one here.
    pending_roots: VecDeque<PathBuf>,
}

impl Walk {
    /// Walks through `root` and the folders below it that it `may_enter`.
    fn through(root: &Path, may_enter: impl Fn(&Path) -> bool) -> Self {
        let mut walk = Self::default();
        walk.pending_roots.push_back(root.to_owned());
        while let Some(root) = walk.pending_roots.pop_front() {
            if !may_enter(&root) {
                continue;
            }
            let mut entries = WalkDir::new(&root).sort_by_file_name().into_iter();
            while let Some(entry) = entries.next() {
                match entry {
                    Ok(entry) if entry.depth() == 0 || entry.file_type().is_dir() => {
                        if is_hidden(&entry)
                            || !may_enter(entry.path())
                            || !walk.visit(entry.path())
                        {
                            entries.skip_current_dir();
                        }
                    }
                    Ok(entry) if is_hidden(&entry) => {}
                    Ok(entry) => walk.add(entry),
                    Err(error) => walk.note_unreadable(
                        &PathBuf::from(error.path().unwrap_or(&root)),
                        &error.into(),
                    ),
                }
            }
        }
        walk
    }

    /// Says whether the folder at `path` is new.
    fn visit(&mut self, path: &Path) -> bool {
        match path.metadata() {
            Ok(metadata) => self.visited.insert(FileId::new(path, &metadata)),
            Err(error) => {
                self.note_unreadable(path, &error);
                false
            }
        }
    }

    fn add(&mut self, entry: DirEntry) {
        let is_link = entry.path_is_symlink();
        let path = entry.into_path();
        let folder = path.parent().unwrap_or(&path).to_owned();
        match path.metadata() {
            Ok(metadata) if metadata.is_dir() => self.pending_roots.push_back(path),
            Ok(metadata) if metadata.is_file() => {
                let state = FileState::new(&path, &metadata);
                self.contents
                    .entry(folder)
                    .or_default()
                    .files
                    .push(FoundFile {
                        path,
                        state,
                        is_link,
                    });
            }
            Ok(_) => {}
            Err(error) if is_link && error.kind() != io::ErrorKind::PermissionDenied => {
                self.contents
                    .entry(folder)
                    .or_default()
                    .dangling_links
                    .push(path);
            }
            Err(error) => self.note_unreadable(&path, &error),
        }
    }

    fn note_unreadable(&mut self, path: &Path, error: &io::Error) {
        // A folder that is being recorded changes as it is listed.
        if error.kind() != io::ErrorKind::NotFound {
            self.unreadable.push(Missing::Unreadable {
                path: path.to_owned(),
                reason: error.kind().to_string(),
            });
        }
    }

    fn into_listing(mut self, root: &Path) -> Listing {
        let mut listing = Listing {
            missing: self.unreadable,
            ..Listing::default()
        };
        // A folder comes before those within it.
        while let Some((
            path,
            Contents {
                mut files,
                dangling_links,
            },
        )) = self.contents.pop_first()
        {
            let Some(position) = files
                .iter()
                .position(|file| file.path.ends_with("metadata"))
            else {
                for link in dangling_links {
                    if link.ends_with("metadata") {
                        listing.missing.push(Missing::LinkTarget(link));
                    } else {
                        listing.dangling_links.push(link);
                    }
                }
                listing.other_files.extend(files);
                continue;
            };
            let metadata = files.remove(position);
            files.retain(|file| file.state.id != metadata.state.id);
            listing
                .missing
                .extend(dangling_links.into_iter().map(Missing::LinkTarget));
            let mut indexes = Vec::new();
            if let Some(index_folder) = self.contents.get_mut(&path.join("index")) {
                let found = index_folder
                    .files
                    .extract_if(.., |file| is_index(&file.path));
                indexes.extend(found.map(|file| file.path));
            }
            let place = path
                .strip_prefix(root)
                .unwrap_or(&path)
                .display()
                .to_string();
            listing.folders.push(Folder {
                metadata: vec![metadata.path],
                place,
                streams: files,
                indexes,
            });
        }
        listing
    }
}

fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    entry.depth() > 0
        && name.as_encoded_bytes().starts_with(b".")
        && !ROTATING_CHUNKS.iter().any(|chunk| name == *chunk)
}

fn is_index(path: &Path) -> bool {
    path.extension() == Some(OsStr::new("idx"))
        && path
            .parent()
            .is_some_and(|folder| folder.ends_with("index"))
}

impl Listing {
    /// Takes the files of traces that have lost their metadata out of the other files, and names one for each folder.
    pub fn take_orphans(&mut self) -> Vec<Missing> {
        let streams = || self.folders.iter().flat_map(|folder| &folder.streams);
        let stream_ids: HashSet<_> = streams().map(|file| &file.state.id).collect();
        let stream_names: HashSet<_> = streams().filter_map(|file| file.path.file_name()).collect();
        // A trace's folder may consist of links to files that lie elsewhere.
        self.other_files
            .retain(|file| !stream_ids.contains(&file.state.id));
        let is_orphan = |file: &mut FoundFile| {
            let has_stream_name = file
                .path
                .file_name()
                .is_some_and(|name| stream_names.contains(name));
            is_index(&file.path) || looks_like_stream(&file.path, has_stream_name)
        };
        let mut orphans = BTreeMap::new();
        for file in self.other_files.extract_if(.., is_orphan) {
            let folder = file
                .path
                .ancestors()
                .nth(if is_index(&file.path) { 2 } else { 1 })
                .map(Path::to_owned);
            orphans.entry(folder).or_insert(file.path);
        }
        orphans.into_values().map(Missing::Metadata).collect()
    }
}

/// Whether a file starts with a packet's magic number, or is binary and named as another trace's stream is.
fn looks_like_stream(path: &Path, has_stream_name: bool) -> bool {
    let mut start = Vec::new();
    // A file that cannot be read is not known to be a stream.
    _ = File::open(path).and_then(|file| file.take(512).read_to_end(&mut start));
    let has_magic =
        start.starts_with(&MAGIC.to_le_bytes()) || start.starts_with(&MAGIC.to_be_bytes());
    has_magic || (has_stream_name && !start.is_empty() && Source::is_binary(&start))
}

/// Leaves each stream file in only one of the `folders`, under its own name if it has one among them.
pub fn drop_repeated_streams(folders: &mut [&mut Folder]) {
    let mut seen = HashSet::new();
    for are_links in [false, true] {
        for folder in folders.iter_mut() {
            folder
                .streams
                .retain(|file| file.is_link != are_links || seen.insert(file.state.id.clone()));
        }
    }
}
