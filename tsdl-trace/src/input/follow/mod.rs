//! Folders that are still being written: new traces, new files and growing metadata.
//!
//! The follower lists the folder again and again. It knows a file by its identity and not by its path, because tracers
//! rename files, and use a name again for a new one.

mod audit;
mod files;
mod streams;
mod traces;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use self::audit::Audit;
use self::files::Files;
use self::streams::Streams;
use self::traces::Traces;
use crate::classes::info::Context;
use crate::events::message::Message;
use crate::input::open::{self, Folder, FoundFile, Listing};
use crate::merge::{IDLE_TIME_SHARE, Supplier};
use crate::report::error::Error;
use crate::stream::StreamReader;

/// The shortest time between two listings.
const LISTING_PERIOD: Duration = Duration::from_millis(100);

/// How long something that looks wrong may just be unfinished.
const UNFINISHED_GRACE: Duration = Duration::from_secs(2);

type Messages = Vec<Result<Message, Error>>;

/// What a follower looks at.
pub enum Watched {
    Below(PathBuf),
    Files {
        metadata: Vec<PathBuf>,
        streams: Vec<PathBuf>,
    },
}

impl Watched {
    fn list(&self) -> Listing {
        match self {
            // A program that is run again may remove its folder first.
            Self::Below(root) => {
                open::list(root).unwrap_or_else(|error| audit::listing_of_failure(root, &error))
            }
            Self::Files { metadata, streams } => {
                let streams = streams
                    .iter()
                    .filter_map(|path| FoundFile::at(path))
                    .collect();
                let folder = Folder {
                    metadata: metadata.clone(),
                    place: String::new(),
                    streams,
                    indexes: Vec::new(),
                };
                Listing {
                    folders: vec![folder],
                    ..Listing::default()
                }
            }
        }
    }

    fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::Below(root) => vec![root.clone()],
            Self::Files { metadata, streams } => [&metadata[..], streams].concat(),
        }
    }
}

pub struct Follower {
    watched: Watched,
    traces: Traces,
    files: Files,
    streams: Streams,
    audit: Audit,
    next_listing: Instant,
}

impl Follower {
    /// A follower for the input at `position`.
    pub fn new(context: &Arc<Context>, position: usize, watched: Watched) -> Self {
        Self {
            traces: Traces::new(context, position, watched.paths()),
            watched,
            files: Files::default(),
            streams: Streams::default(),
            audit: Audit::default(),
            next_listing: Instant::now(),
        }
    }
}

impl Supplier for Follower {
    fn supply(
        &mut self,
        _: bool,
        readers: &mut Vec<StreamReader>,
        messages: &mut Messages,
    ) -> bool {
        let start = Instant::now();
        if start < self.next_listing {
            return true;
        }
        let mut listing = self.watched.list();
        self.audit.report(&mut listing, messages);
        open::drop_repeated_streams(&mut Vec::from_iter(&mut listing.folders));
        let traces = self.traces.update(&listing.folders, messages);
        let mut new_files = self
            .files
            .update(listing.folders.iter().zip(traces), messages);
        // The files of one stream must be queued in their order.
        new_files.sort_by_key(streams::NewFile::order);
        for new_file in new_files {
            if let Some(file) = self.streams.add(&new_file, self.files.count(), readers) {
                self.files.note_followed(&new_file.found, file);
            }
        }
        self.next_listing =
            Instant::now() + LISTING_PERIOD.max(start.elapsed() * (IDLE_TIME_SHARE - 1));
        true
    }
}
