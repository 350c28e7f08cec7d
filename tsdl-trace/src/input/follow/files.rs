//! Keeping track of the stream files in followed folders, from one listing to the next.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tsdl_runtime::Fault;

use super::Messages;
use super::new_file::NewFile;
use crate::input::open::{self, Folder, FoundFile, Look};
use crate::report::missing::Missing;
use crate::report::warning::Warning;
use crate::source::{FileId, FileState, FollowedFile, FollowedMetadata, UNFINISHED_GRACE};

/// How long a file that is out of sight may be on its way to another folder.
const MOVING_GRACE: Duration = Duration::from_secs(10);

enum Status {
    Followed(Arc<FollowedFile>),
    Text,
    /// The file's first packet has been damaged since then. The metadata for it may still come.
    Damaged(Instant),
}

struct KnownFile {
    status: Status,
    /// How the file was, and when, in the last listing that had it.
    state: FileState,
    last_seen: Instant,
}

#[derive(Default)]
pub struct Files(HashMap<FileId, KnownFile>);

impl Files {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The half-written events and packets that the followed files end with, by their paths.
    pub fn unfinished_ends(&self) -> Vec<Missing> {
        let mut ends = Vec::new();
        for known in self.0.values() {
            if let Status::Followed(file) = &known.status {
                ends.extend(file.unfinished_end());
            }
        }
        ends.sort_by_cached_key(Missing::to_string);
        ends
    }

    pub fn note_followed(&mut self, found: &FoundFile, file: Arc<FollowedFile>) {
        self.note(found, Status::Followed(file));
    }

    fn note(&mut self, found: &FoundFile, status: Status) {
        let known = KnownFile {
            status,
            state: found.state.clone(),
            last_seen: Instant::now(),
        };
        self.0.insert(found.state.id.clone(), known);
    }

    /// Takes in a listing of folders, each with its trace if that is ready, and gives the files to start reading.
    pub fn update<'f>(
        &mut self,
        folders: impl Iterator<Item = (&'f Folder, Option<Arc<FollowedMetadata>>)>,
        messages: &mut Messages,
    ) -> Vec<NewFile> {
        let now = Instant::now();
        let mut unread = Vec::new();
        for (folder, trace) in folders {
            for found in &folder.streams {
                let needs_look = self.note_sighting(found, now, messages);
                if needs_look
                    && found.state.len > 0
                    && let Some(trace) = &trace
                {
                    unread.push((found, Arc::clone(trace)));
                }
            }
        }
        let vanished = self.vanished_by_path(now);
        let mut new_files = Vec::new();
        for (found, trace) in unread {
            match vanished.get(&found.path) {
                Some((old_id, file)) if file.is_replaced_by_copy() => {
                    // `rsync` leaves a longer copy in the place of a file.
                    file.move_to_copy(&found.state.id);
                    self.0.remove(old_id);
                    self.note_followed(found, Arc::clone(file));
                }
                Some(_) | None => new_files.extend(self.look_at(found, trace, messages)),
            }
        }
        self.forget_gone(now);
        new_files
    }

    /// Notes that a file has been seen `now`, and says whether it may be a stream that nobody reads.
    fn note_sighting(&mut self, found: &FoundFile, now: Instant, messages: &mut Messages) -> bool {
        let Some(known) = self.0.get_mut(&found.state.id) else {
            return true;
        };
        let has_changed = known.state != found.state;
        known.state = found.state.clone();
        known.last_seen = now;
        let file = match &known.status {
            Status::Followed(file) => file,
            Status::Text => return has_changed,
            Status::Damaged(_) => return true,
        };
        file.note_path(&found.path);
        if has_changed {
            file.note_change(found.state.len);
        }
        if !file.is_rewritten() {
            return false;
        }
        if file.has_given_events() && !file.is_succeeded() {
            messages.push(Ok(Warning::Rewritten(found.name()).into()));
        }
        self.0.remove(&found.state.id);
        true
    }

    /// The followed files that the listing of `now` lacks, by the paths that they had.
    fn vanished_by_path(&self, now: Instant) -> HashMap<PathBuf, (FileId, Arc<FollowedFile>)> {
        let mut vanished = HashMap::new();
        for (id, known) in &self.0 {
            if known.last_seen < now
                && let Status::Followed(file) = &known.status
            {
                vanished.insert(file.path(), (id.clone(), Arc::clone(file)));
            }
        }
        vanished
    }

    fn forget_gone(&mut self, now: Instant) {
        self.0.retain(|_, known| {
            let is_seen = known.last_seen >= now;
            let Status::Followed(file) = &known.status else {
                return is_seen;
            };
            let is_gone = !is_seen && (file.is_deleted() || now - known.last_seen > MOVING_GRACE);
            if is_gone {
                file.note_gone();
            }
            !is_gone
        });
    }

    /// The file as one to read, unless it is no stream, or it is too early to tell.
    fn look_at(
        &mut self,
        found: &FoundFile,
        trace: Arc<FollowedMetadata>,
        messages: &mut Messages,
    ) -> Option<NewFile> {
        let status = self.0.get(&found.state.id).map(|known| &known.status);
        let first = match (open::look(&trace.latest(), &found.part()), status) {
            (Look::Packet(first), _) => Some(first),
            (Look::Unused | Look::Damaged(Fault::Cut(_)), _) | (Look::Text, Some(Status::Text)) => {
                return None;
            }
            (Look::Text, _) => {
                messages.push(Ok(Warning::TextFile(found.name()).into()));
                self.note(found, Status::Text);
                return None;
            }
            (Look::Damaged(_) | Look::Unreadable, Some(Status::Damaged(since))) => {
                if since.elapsed() < UNFINISHED_GRACE {
                    return None;
                }
                // The file's reader will say what is wrong.
                None
            }
            (Look::Damaged(_) | Look::Unreadable, _) => {
                self.note(found, Status::Damaged(Instant::now()));
                return None;
            }
        };
        Some(NewFile {
            found: found.clone(),
            trace,
            first,
        })
    }
}
