//! Telling files apart by what they are, and not by the paths that lead to them.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// What stays the same when a file or a folder is renamed, or reached through a link.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FileId {
    /// The time of birth tells a new file from a deleted one whose inode it has been given.
    #[cfg(unix)]
    Inode {
        device: u64,
        number: u64,
        birth: Option<SystemTime>,
    },
    /// For a system that has no inodes.
    Path(PathBuf),
}

impl FileId {
    /// The identity of the file at `path`, which has this `metadata`.
    pub fn new(path: &Path, metadata: &Metadata) -> Self {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            if metadata.ino() != 0 {
                return Self::Inode {
                    device: metadata.dev(),
                    number: metadata.ino(),
                    birth: metadata.created().ok(),
                };
            }
        }
        Self::Path(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }
}

/// What changes when a file is written or replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileState {
    pub id: FileId,
    pub len: u64,
    modified: Option<SystemTime>,
}

impl FileState {
    pub fn new(path: &Path, metadata: &Metadata) -> Self {
        Self {
            id: FileId::new(path, metadata),
            len: metadata.len(),
            modified: metadata.modified().ok(),
        }
    }

    /// The state of the file at `path`, if there is one.
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata()
            .ok()
            .map(|metadata| Self::new(path, &metadata))
    }
}
