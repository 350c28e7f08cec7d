//! Keeping track of the stream files in followed folders, from one listing to the next.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tsdl_runtime::Fault;

use super::streams::NewFile;
use super::{Messages, UNFINISHED_GRACE};
use crate::input::open::{self, Folder, FoundFile, Look};
use crate::report::warning::Warning;
use crate::source::{FileId, FileState, FollowedFile, GrowingMetadata};
use crate::stream::{Origin, Part};

/// How long a file that is out of sight may be on its way to another folder.
const MOVING_GRACE: Duration = Duration::from_secs(10);

enum Status {
    Followed(Arc<FollowedFile>),
    Text,
    /// Its first packet has been damaged since then. The metadata for it may still come.
    Damaged(Instant),
}

struct KnownFile {
    status: Status,
    /// How it was, and when, in the last listing that had it.
    state: FileState,
    last_seen: Instant,
}

#[derive(Default)]
pub struct Files(HashMap<FileId, KnownFile>);

impl Files {
    pub fn count(&self) -> usize {
        self.0.len()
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
        folders: impl Iterator<Item = (&'f Folder, Option<Arc<GrowingMetadata>>)>,
        messages: &mut Messages,
    ) -> Vec<NewFile> {
        let now = Instant::now();
        let mut unread = Vec::new();
        for (folder, trace) in folders {
            for found in &folder.streams {
                if self.needs_look(found, now, messages)
                    && found.state.len > 0
                    && let Some(trace) = &trace
                {
                    unread.push((found, Arc::clone(trace)));
                }
            }
        }
        let mut vanished = self.vanished_by_path(now);
        unread.retain(|(found, _)| {
            !vanished
                .remove(&found.path)
                .is_some_and(|old| self.hand_over(&old, found))
        });
        self.forget_gone(now);
        unread
            .into_iter()
            .filter_map(|(found, trace)| self.look_at(found, trace, messages))
            .collect()
    }

    /// Notes that a file has been seen `now`, and says whether it may be a stream that nobody reads.
    fn needs_look(&mut self, found: &FoundFile, now: Instant, messages: &mut Messages) -> bool {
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
        file.note_sighting(&found.path, found.state.len, has_changed);
        if !file.is_rewritten() {
            return false;
        }
        if file.has_given_events() && !file.is_succeeded() {
            messages.push(Ok(
                Warning::Rewritten(found.path.display().to_string()).into()
            ));
        }
        self.0.remove(&found.state.id);
        true
    }

    /// The followed files that the listing of `now` lacks, by the paths that they had.
    fn vanished_by_path(&self, now: Instant) -> HashMap<PathBuf, FileId> {
        let vanished = self.0.iter().filter(|(_, known)| known.last_seen < now);
        let with_paths = vanished.filter_map(|(id, known)| match &known.status {
            Status::Followed(file) => Some((file.path(), id.clone())),
            Status::Text | Status::Damaged(_) => None,
        });
        with_paths.collect()
    }

    /// Has the reader of the file `old` go on in `found`, if that is a longer copy of it, as `rsync` leaves.
    fn hand_over(&mut self, old: &FileId, found: &FoundFile) -> bool {
        let Some(KnownFile {
            status: Status::Followed(file),
            ..
        }) = self.0.get(old)
        else {
            return false;
        };
        let file = Arc::clone(file);
        let is_copy = file.move_to_copy(&found.state.id);
        if is_copy {
            self.0.remove(old);
            self.note_followed(found, file);
        }
        is_copy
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
        trace: Arc<GrowingMetadata>,
        messages: &mut Messages,
    ) -> Option<NewFile> {
        let name = found.path.display().to_string();
        let part = Part {
            name,
            origin: Origin::File(found.path.clone()),
            range: 0..found.state.len,
            first: None,
        };
        let status = self.0.get(&found.state.id).map(|known| &known.status);
        let first = match (open::look(&trace.latest(), &part), status) {
            (Look::Packet(class, info), _) => Some((class, info)),
            (Look::Unused | Look::Damaged(Fault::Cut(_)), _) | (Look::Text, Some(Status::Text)) => {
                return None;
            }
            (Look::Text, _) => {
                messages.push(Ok(Warning::TextFile(part.name).into()));
                self.note(found, Status::Text);
                return None;
            }
            (Look::Damaged(_) | Look::Unreadable, Some(Status::Damaged(since))) => {
                if since.elapsed() < UNFINISHED_GRACE {
                    return None;
                }
                // Its reader will say what is wrong.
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
