//! Walking through the folders below a path, each once, however many links lead to it.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::report::missing::Missing;
use crate::source::{FileId, FileState};
use crate::stream::Part;

/// The hidden folders in which LTTng keeps a chunk while it rotates a session.
const ROTATING_CHUNKS: [&str; 2] = [".tmp_old_chunk", ".tmp_new_chunk"];

/// A file, as it was when it was listed.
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

    /// What messages call the file.
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// The bytes that the file had when it was listed.
    pub fn part(&self) -> Part {
        Part::of_file(&self.path, self.state.len)
    }

    /// Whether the file is named and placed as LTTng's indexes are.
    pub fn is_index(&self) -> bool {
        let folder = self.path.parent();
        self.path.extension().is_some_and(|it| it == "idx")
            && folder.is_some_and(|folder| folder.ends_with("index"))
    }
}

/// What lies directly in one folder.
#[derive(Default)]
pub struct Contents {
    /// The regular files, in the order of their names.
    pub files: Vec<FoundFile>,
    pub dangling_links: Vec<PathBuf>,
}

impl Contents {
    /// Takes out the metadata file, and any other names that it has.
    pub fn take_metadata(&mut self) -> Option<PathBuf> {
        let is_metadata = |file: &FoundFile| file.path.ends_with("metadata");
        let position = self.files.iter().position(is_metadata)?;
        let metadata = self.files.remove(position);
        self.files.retain(|file| file.state.id != metadata.state.id);
        Some(metadata.path)
    }

    pub fn take_indexes(&mut self) -> Vec<PathBuf> {
        let indexes = self.files.extract_if(.., |file| file.is_index());
        indexes.map(|file| file.path).collect()
    }
}

#[derive(Default)]
pub struct Walk {
    pub contents: BTreeMap<PathBuf, Contents>,
    pub unreadable: Vec<Missing>,
    visited: HashSet<FileId>,
    /// Links to folders wait for the end, so that a folder goes by its own name if it has one here.
    pending_roots: VecDeque<PathBuf>,
}

impl Walk {
    /// Walks through `root` and the folders below it that it `may_enter`.
    pub fn through(root: &Path, may_enter: impl Fn(&Path) -> bool) -> Self {
        let mut walk = Self::default();
        walk.pending_roots.push_back(root.to_owned());
        while let Some(root) = walk.pending_roots.pop_front() {
            if may_enter(&root) {
                walk.add_tree(&root, &may_enter);
            }
        }
        walk
    }

    fn add_tree(&mut self, root: &Path, may_enter: impl Fn(&Path) -> bool) {
        let mut entries = WalkDir::new(root).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if entry.depth() == 0 || entry.file_type().is_dir() => {
                    let is_wanted = !is_hidden(&entry) && may_enter(entry.path());
                    let is_entered = is_wanted && self.enter(entry.path());
                    if !is_entered {
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) if is_hidden(&entry) => {}
                Ok(entry) => self.add_entry(entry),
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    self.note_unreadable(&path, &error.into());
                }
            }
        }
    }

    /// Notes a visit to the folder at `path`, and says whether it is the first.
    fn enter(&mut self, path: &Path) -> bool {
        match path.metadata() {
            Ok(metadata) => self.visited.insert(FileId::new(path, &metadata)),
            Err(error) => {
                self.note_unreadable(path, &error);
                false
            }
        }
    }

    fn add_entry(&mut self, entry: DirEntry) {
        let is_link = entry.path_is_symlink();
        let path = entry.into_path();
        match path.metadata() {
            Ok(metadata) if metadata.is_dir() => self.pending_roots.push_back(path),
            Ok(metadata) if metadata.is_file() => {
                let state = FileState::new(&path, &metadata);
                self.contents_around(&path).files.push(FoundFile {
                    path,
                    state,
                    is_link,
                });
            }
            // Reading a pipe or a device could block for ever, so it is a stream only if it is named.
            Ok(_) => {}
            Err(error) if is_link && error.kind() != io::ErrorKind::PermissionDenied => {
                self.contents_around(&path).dangling_links.push(path);
            }
            Err(error) => self.note_unreadable(&path, &error),
        }
    }

    /// The contents of the folder in which `path` lies.
    fn contents_around(&mut self, path: &Path) -> &mut Contents {
        let folder = path.parent().unwrap_or(path);
        self.contents.entry(folder.to_owned()).or_default()
    }

    fn note_unreadable(&mut self, path: &Path, error: &io::Error) {
        // A folder that is being recorded changes as it is listed.
        if error.kind() != io::ErrorKind::NotFound {
            self.unreadable.push(Missing::unreadable(path, error));
        }
    }
}

fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    entry.depth() > 0
        && name.as_encoded_bytes().starts_with(b".")
        && !ROTATING_CHUNKS.iter().any(|chunk| name == *chunk)
}
