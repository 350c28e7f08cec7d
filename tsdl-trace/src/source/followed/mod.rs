//! A file that is still being written, and may be renamed, deleted or rewritten meanwhile.

mod metadata;
mod samples;
mod state;
mod zeros;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use self::metadata::{FollowedMetadata, MetadataFiles};
use self::samples::Likeness;
use self::state::State;
use super::descriptor::Descriptor;
use super::{ByteSource, FileId, FileState, Nature, Supply};
use crate::classes::info::TraceInfo;
use crate::report::error::Error;
use crate::report::missing::Missing;

/// What the reader of a file shares with the follower that watches its folder.
pub struct FollowedFile {
    metadata: Arc<FollowedMetadata>,
    state: Mutex<State>,
}

impl FollowedFile {
    /// Starts to follow the file at `path`, which was just `found` in this state.
    pub fn new(path: &Path, found: &FileState, metadata: Arc<FollowedMetadata>) -> Arc<Self> {
        let mut state = State::new(path, found);
        // A file that cannot be opened says so when it is read.
        if let Ok(Some(descriptor)) = state.open() {
            state.descriptor = descriptor.keep();
        }
        Arc::new(Self {
            metadata,
            state: Mutex::new(state),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn path(&self) -> PathBuf {
        self.state().path.clone()
    }

    pub fn seen_len(&self) -> u64 {
        self.state().seen_len
    }

    /// Notes where the file has been found.
    pub fn note_path(&self, path: &Path) {
        let mut state = self.state();
        if state.path != path {
            state.path = path.to_owned();
        }
    }

    /// Notes that the file has been written to, and now has this length.
    pub fn note_change(&self, len: u64) {
        let mut state = self.state();
        // A file that has not been read yet cannot be told from another.
        let has_been_read = state.read_len > 0 || !state.has_reader;
        if has_been_read && let Ok(Some(descriptor)) = state.open() {
            let can_be_known = state.has_reader || state.samples.has_events();
            let verdict = state.verify(&descriptor);
            if !can_be_known || verdict.is_err() {
                state.is_rewritten = true;
            }
        }
        if !state.is_rewritten {
            state.seen_len = state.seen_len.max(len);
        }
    }

    /// Notes that the stream goes on in another file.
    pub fn note_complete(&self) {
        self.state().is_complete = true;
    }

    /// Notes that the file will not be found again. What is still open of it is read to its end.
    pub fn note_gone(&self) {
        let mut state = self.state();
        state.is_complete = true;
        state.is_gone = true;
    }

    /// Whether the file is known to have been deleted, and not moved.
    pub fn is_deleted(&self) -> bool {
        let state = self.state();
        let descriptor = state.descriptor.as_ref();
        descriptor.is_some_and(Descriptor::is_deleted)
    }

    /// Whether the file's reader has ended, or will at the file's end.
    pub fn is_over(&self) -> bool {
        let state = self.state();
        state.is_complete || state.is_rewritten || !state.has_reader
    }

    /// The event or packet that the file ends within, if its reader has seen all of the file and waits for the rest.
    pub fn unfinished_end(&self) -> Option<Missing> {
        let mut state = self.state();
        let offset = state.unfinished_offset.filter(|_| state.has_reader)?;
        let len = state.with_descriptor(|_, descriptor| Ok(descriptor.metadata()?.len()));
        let has_grown = len.ok()?? > state.read_len;
        let path = state.path.clone();
        (!has_grown).then_some(Missing::UnfinishedEnd { path, offset })
    }

    pub fn has_given_events(&self) -> bool {
        self.state().samples.has_events()
    }

    /// Whether the file now holds another stream.
    pub fn is_rewritten(&self) -> bool {
        self.state().is_rewritten
    }

    /// Whether the stream has gone on in another file.
    pub fn is_succeeded(&self) -> bool {
        self.state().is_complete
    }

    /// Whether the file at `path` has the same bytes as this one, as far as both go.
    pub fn agrees_with(&self, path: &Path) -> bool {
        let mut state = self.state();
        if state.is_rewritten {
            return false;
        }
        let agrees = state.with_descriptor(|_, own| own.agrees_with(&Descriptor::open(path)?));
        matches!(agrees, Ok(Some(true)))
    }

    /// Whether the file that has taken this one's path is a copy of it, in which its reader can go on.
    pub fn is_replaced_by_copy(&self) -> bool {
        let path = self.path();
        let Ok(copy) = Descriptor::open(&path) else {
            return false;
        };
        if self.is_over() {
            return false;
        }
        if !self.has_given_events() {
            let is_long_enough = copy.metadata().is_ok_and(|it| it.len() >= self.seen_len());
            return is_long_enough && self.agrees_with(&path);
        }
        let state = self.state();
        match state.samples.compare(&copy) {
            Likeness::Same => true,
            // The copy may still grow, but what is unread can only be had from the old file.
            Likeness::Shorter => state.unread_len() == 0,
            Likeness::Different => false,
        }
    }

    /// Has the reader go on in the file `id`, which has taken this one's path.
    pub fn move_to_copy(&self, id: &FileId) {
        let mut state = self.state();
        state.id = id.clone();
        state.descriptor = None;
    }
}

/// The reader's side of a followed file.
pub struct FollowedSource(pub Arc<FollowedFile>);

impl ByteSource for FollowedSource {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error> {
        let mut state = self.0.state();
        let supply = state.read(offset, buffer).map_err(Error::io(&state.path))?;
        if let Some(supply) = supply {
            return Ok(supply);
        }
        let count = state
            .unread_len()
            .min(state.seen_len.saturating_sub(offset));
        if count > 0 {
            let path = state.path.clone();
            return Err(Missing::UnreadBytes { path, count }.into());
        }
        Ok(Supply::End(state.seen_len))
    }

    fn nature(&self) -> Nature {
        Nature::Followed
    }

    fn len(&mut self) -> Option<u64> {
        self.0.state().with_descriptor(State::written_len).ok()?
    }

    fn is_complete(&self) -> bool {
        self.0.is_over()
    }

    fn note_consumed(&mut self, offset: u64, events: &[u8]) {
        let mut state = self.0.state();
        let end = offset.saturating_add(events.len() as u64);
        state.consumed_len = state.consumed_len.max(end);
        if !events.is_empty() {
            state.samples.remember_events(offset, events);
        }
    }

    fn note_unfinished(&mut self, offset: Option<u64>) {
        self.0.state().unfinished_offset = offset;
    }

    fn has_hole(&mut self, offset: u64) -> bool {
        let search = |_: &mut State, descriptor: &Descriptor| zeros::has_hole(descriptor, offset);
        matches!(self.0.state().with_descriptor(search), Ok(Some(true)))
    }

    fn take_filled_zeros(&mut self) -> bool {
        std::mem::take(&mut self.0.state().has_filled_zeros)
    }

    fn latest_trace(&mut self, insist: bool) -> Result<Option<Arc<TraceInfo>>, Error> {
        if insist {
            self.0.metadata.refresh();
        }
        Ok(Some(self.0.metadata.latest()))
    }
}

impl Drop for FollowedSource {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.has_reader = false;
        state.descriptor = None;
    }
}
