//! A file that is still being written, and may be renamed, deleted or rewritten meanwhile.
//!
//! After each read, the file must still have the events that were taken from it before. If it has not, it has been
//! rewritten, and what was just read belongs to another stream.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::descriptor::Descriptor;
use super::{ByteSource, FileId, FileState, GrowingMetadata, Nature, Supply};
use crate::classes::info::TraceInfo;
use crate::report::error::Error;
use crate::report::missing::Missing;

/// How many bytes of a file are remembered in each place, to know it again.
const SAMPLE_BYTES: usize = 256;

/// What the reader of a file shares with the follower that watches its folder.
pub struct FollowedFile {
    metadata: Arc<GrowingMetadata>,
    state: Mutex<State>,
}

struct State {
    path: PathBuf,
    id: FileId,
    /// While it is open, the file can be read to its end even if it is deleted.
    descriptor: Option<Descriptor>,
    /// The greatest length that it has been seen to have.
    seen_len: u64,
    /// How far it has been read, and how far it has been read or passed over as padding.
    read_len: u64,
    consumed_len: u64,
    /// The first and the latest events that were taken from it.
    samples: Vec<Sample>,
    /// Its first bytes, from when it last had nothing new. They stand in for samples until it has had an event.
    idle_start: Option<Sample>,
    /// Whether nothing more will be written to it.
    is_complete: bool,
    /// Whether it has been out of sight for so long that it will not be found again.
    is_gone: bool,
    is_rewritten: bool,
    has_reader: bool,
}

#[derive(Clone)]
struct Sample {
    offset: u64,
    bytes: Vec<u8>,
}

impl Sample {
    fn of_start(descriptor: &Descriptor) -> io::Result<Self> {
        let mut bytes = vec![0; SAMPLE_BYTES];
        let count = descriptor.read_at(0, &mut bytes)?;
        bytes.truncate(count);
        Ok(Self { offset: 0, bytes })
    }

    fn is_in(&self, descriptor: &Descriptor) -> bool {
        let found = &mut [0; SAMPLE_BYTES][..self.bytes.len()];
        descriptor
            .read_at(self.offset, found)
            .is_ok_and(|count| found[..count] == self.bytes)
    }
}

impl FollowedFile {
    /// Starts to follow the file at `path`, which was just found in this `state`.
    pub fn new(path: &Path, state: &FileState, metadata: Arc<GrowingMetadata>) -> Arc<Self> {
        let mut state = State {
            path: path.to_owned(),
            id: state.id.clone(),
            descriptor: None,
            seen_len: state.len,
            read_len: 0,
            consumed_len: 0,
            samples: Vec::new(),
            idle_start: None,
            is_complete: false,
            is_gone: false,
            is_rewritten: false,
            has_reader: true,
        };
        // A file that cannot be opened says so when it is read.
        state.descriptor = state.open().ok().flatten().and_then(Descriptor::keep);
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

    /// Notes where the file has been found, how long it is, and whether it `has_changed` since it was last found.
    pub fn note_sighting(&self, path: &Path, len: u64, has_changed: bool) {
        let mut state = self.state();
        if state.path != path {
            state.path = path.to_owned();
        }
        if !has_changed {
            return;
        }
        // One that has not been read yet cannot be told from another.
        let has_been_read = state.read_len > 0 || !state.has_reader;
        if has_been_read && let Ok(Some(descriptor)) = state.open() {
            let can_be_known = state.has_reader || !state.samples.is_empty();
            state.is_rewritten |= !(can_be_known && state.is_same_stream(&descriptor));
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
        #[cfg(unix)]
        if let Some(Ok(metadata)) = self.state().descriptor.as_ref().map(Descriptor::metadata) {
            return std::os::unix::fs::MetadataExt::nlink(&metadata) == 0;
        }
        false
    }

    /// Whether its reader has ended, or will at the file's end.
    pub fn is_over(&self) -> bool {
        let state = self.state();
        state.is_complete || state.is_rewritten || !state.has_reader
    }

    pub fn has_given_events(&self) -> bool {
        !self.state().samples.is_empty()
    }

    /// Whether the file now holds another stream.
    pub fn is_rewritten(&self) -> bool {
        self.state().is_rewritten
    }

    /// Whether the stream has gone on in another file.
    pub fn is_succeeded(&self) -> bool {
        self.state().is_complete
    }

    /// Goes on in the file `id` that has taken its place, if that is a longer copy of it. Says whether it is.
    pub fn move_to_copy(&self, id: &FileId) -> bool {
        let mut state = self.state();
        let Ok(descriptor) = Descriptor::open(&state.path) else {
            return false;
        };
        let is_copy = state.has_reader
            && !state.is_complete
            && !state.samples.is_empty()
            && state.is_same_stream(&descriptor);
        if is_copy {
            state.id = id.clone();
            state.descriptor = None;
        }
        is_copy
    }
}

impl State {
    /// Opens the file, unless its path now leads to another or to none.
    fn open(&self) -> io::Result<Option<Descriptor>> {
        let descriptor = match Descriptor::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let is_same = FileId::new(&self.path, &descriptor.metadata()?) == self.id;
        Ok(is_same.then_some(descriptor))
    }

    fn is_same_stream(&self, descriptor: &Descriptor) -> bool {
        let idle_start = self.idle_start.iter().filter(|_| self.samples.is_empty());
        descriptor
            .metadata()
            .is_ok_and(|metadata| metadata.len() >= self.read_len)
            && self
                .samples
                .iter()
                .chain(idle_start)
                .all(|sample| sample.is_in(descriptor))
    }

    /// The answer to a read, or `None` if the stream's bytes can no longer be had.
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<Option<Supply>> {
        if self.is_rewritten {
            return Ok(None);
        }
        let Some(descriptor) = self
            .descriptor
            .take()
            .map_or_else(|| self.open(), |kept| Ok(Some(kept)))?
        else {
            return Ok((!self.is_gone).then_some(Supply::Pending));
        };
        let count = descriptor.read_at(offset, buffer)?;
        if !self.is_same_stream(&descriptor) {
            self.is_rewritten = true;
            return Ok(None);
        }
        self.idle_start = None;
        let supply = if count > 0 {
            self.read_len = self.read_len.max(offset + count as u64);
            self.seen_len = self.seen_len.max(self.read_len);
            Supply::Bytes(count)
        } else if self.is_complete {
            Supply::End(descriptor.metadata()?.len())
        } else {
            if self.samples.is_empty() {
                self.idle_start = Some(Sample::of_start(&descriptor)?);
            }
            Supply::Pending
        };
        self.descriptor = descriptor.keep();
        Ok(Some(supply))
    }

    fn remember(&mut self, offset: u64, events: &[u8]) {
        let latest_start = events.len().saturating_sub(SAMPLE_BYTES);
        let latest = Sample {
            offset: offset + latest_start as u64,
            bytes: events[latest_start..].to_vec(),
        };
        if self.samples.is_empty() {
            self.samples.push(Sample {
                offset,
                bytes: events[..events.len().min(SAMPLE_BYTES)].to_vec(),
            });
        }
        self.samples.truncate(1);
        self.samples.push(latest);
    }
}

/// The reader's side of a followed file.
pub struct FollowedSource(pub Arc<FollowedFile>);

impl ByteSource for FollowedSource {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error> {
        let mut state = self.0.state();
        if let Some(supply) = state.read(offset, buffer).map_err(Error::io(&state.path))? {
            return Ok(supply);
        }
        match state
            .seen_len
            .saturating_sub(offset.max(state.read_len).max(state.consumed_len))
        {
            0 => Ok(Supply::End(state.seen_len)),
            count => Err(Missing::UnreadBytes {
                path: state.path.clone(),
                count,
            }
            .into()),
        }
    }

    fn nature(&self) -> Nature {
        Nature::Followed
    }

    fn len(&mut self) -> Option<u64> {
        let state = self.0.state();
        let metadata = state
            .descriptor
            .as_ref()
            .map_or_else(|| state.path.metadata(), Descriptor::metadata);
        metadata.ok().map(|metadata| metadata.len())
    }

    fn is_complete(&self) -> bool {
        self.0.is_over()
    }

    fn note_consumed(&mut self, offset: u64, events: &[u8]) {
        let mut state = self.0.state();
        state.consumed_len = state.consumed_len.max(offset + events.len() as u64);
        if !events.is_empty() {
            state.remember(offset, events);
        }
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
