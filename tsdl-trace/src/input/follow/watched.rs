//! What a follower looks at, and what was there when it began.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::new_file::NewFile;
use crate::input::open::{self, Folder, FoundFile, Listing};
use crate::report::error::{Error, ErrorKind};
use crate::report::missing::Missing;
use crate::source::FileId;

pub enum Watched {
    Below(PathBuf),
    Files {
        metadata: Vec<PathBuf>,
        streams: Vec<PathBuf>,
    },
}

impl Watched {
    pub(super) fn list(&self) -> Listing {
        match self {
            Self::Below(root) => {
                open::list(root).unwrap_or_else(|error| listing_of_failure(root, &error))
            }
            Self::Files { metadata, streams } => {
                let streams = streams.iter().filter_map(|path| FoundFile::at(path));
                let folder = Folder {
                    metadata: metadata.clone(),
                    place: String::new(),
                    streams: streams.collect(),
                    indexes: Vec::new(),
                };
                Listing {
                    folders: vec![folder],
                    ..Listing::default()
                }
            }
        }
    }

    pub(super) fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::Below(root) => vec![root.clone()],
            Self::Files { metadata, streams } => [&metadata[..], streams].concat(),
        }
    }
}

/// What is known of `root` after listing it has failed.
fn listing_of_failure(root: &Path, error: &Error) -> Listing {
    let mut listing = Listing::default();
    // A folder that is absent may come back: a program that is run again may remove it first.
    if let ErrorKind::Io(_, error) = error.kind()
        && error.kind() != io::ErrorKind::NotFound
    {
        listing.missing.push(Missing::unreadable(root, error));
    }
    listing
}

/// The files that were there when following began, and their folders.
#[derive(Default)]
pub struct FirstListing {
    files: HashSet<FileId>,
    folders: HashSet<PathBuf>,
}

impl FirstListing {
    pub fn new(listing: &Listing) -> Self {
        let mut first = Self::default();
        let streams = listing.folders.iter().flat_map(|folder| &folder.streams);
        for file in streams.chain(&listing.other_files) {
            first.files.insert(file.state.id.clone());
            first.folders.extend(file.path.parent().map(Path::to_owned));
        }
        first
    }

    pub fn has_file(&self, file: &FoundFile) -> bool {
        self.files.contains(&file.state.id)
    }

    /// The number of the first packet that following should see of a stream whose first file is `new`, if that is known.
    pub fn first_expected_packet(&self, new: &NewFile) -> Option<u64> {
        let folder = new.found.path.parent();
        if self.has_file(&new.found) {
            // Any earlier packets were rotated away, cleared or overwritten before following began.
            Some(new.first_sequence())
        } else if folder.is_some_and(|folder| self.folders.contains(folder)) {
            // The stream may have been under way, in a file that has since been deleted unread.
            None
        } else {
            Some(0)
        }
    }
}
