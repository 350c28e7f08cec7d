//! A trace folder that the threads of a program write to.

use std::fs::{self, File};
use std::io::Write;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use tsdl_metadata::Source;
use tsdl_metadata::model::{Metadata, Timebase, Uuid};
use tsdl_runtime::internal::NANOSECONDS;
use tsdl_runtime::{Clock, Schema, WriteStream, Writer};

use super::MappedFile;
use super::folder::Folder;
use crate::report::error::Error;

/// The system's monotonic clock, in nanoseconds since a [`Recording`] was created.
#[derive(Clone, Copy, Debug)]
pub struct SystemClock(Instant);

impl Clock for SystemClock {
    #[inline]
    fn now(&mut self) -> u64 {
        let elapsed = self.0.elapsed();
        elapsed.as_secs() * NANOSECONDS + u64::from(elapsed.subsec_nanos())
    }
}

/// A new trace folder for the schema `S`, with a stream file for each writer. Threads share it by reference.
///
/// Every event whose `write` has returned survives the death of the process, at any moment, and the folder stays valid.
/// After a `fork`, the child goes on with the recording and its writers, in files of its own.
#[derive(Debug)]
pub struct Recording<S> {
    folder: Arc<Folder>,
    uuid: Uuid,
    clock: SystemClock,
    schema: PhantomData<fn() -> S>,
}

impl<S: Schema> Recording<S> {
    /// Creates the folder `path` with its metadata, which gets a fresh UUID and the wall-clock time as its origin.
    ///
    /// If `path` is taken, the folder is the first of `path-2`, `path-3` and so on that is not: see [`path`](Self::path).
    ///
    /// # Errors
    /// If the folder or the metadata cannot be written.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let source = Source::from_bytes("the compiled metadata", S::METADATA.as_bytes());
        let mut metadata = source.parse()?.metadata;
        let uuid = Uuid(uuid::Uuid::new_v4().into_bytes());
        metadata.uuid = Some(uuid);
        let clock = SystemClock(Instant::now());
        start_clocks_at(&mut metadata, SystemTime::now());
        let folder = Folder::create(path).map_err(Error::io(path))?;
        write_metadata(&folder.path, &metadata)?;
        Ok(Self {
            folder: Arc::new(folder),
            uuid,
            clock,
            schema: PhantomData,
        })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.folder.path
    }

    /// A writer with a stream file of its own, for one thread. It takes no lock. `fields` go in each of its packets.
    ///
    /// # Errors
    /// If the file cannot be created.
    pub fn writer<'a, T: WriteStream<Schema = S>>(
        &self,
        fields: T::PacketFields<'a>,
    ) -> Result<Writer<'a, T, SystemClock, MappedFile>, Error> {
        let store =
            MappedFile::create(&self.folder, self.uuid.0).map_err(Error::io(self.path()))?;
        Ok(Writer::with_store(store, self.clock, fields))
    }
}

/// Has the clock of each stream class count nanoseconds from `start`.
fn start_clocks_at(metadata: &mut Metadata, start: SystemTime) {
    let offset = match start.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos().cast_signed(),
        Err(before) => -before.duration().as_nanos().cast_signed(),
    };
    for index in metadata.streams.iter().filter_map(|stream| stream.clock) {
        let clock = &mut metadata.clocks[index];
        clock.timebase = Timebase::new(NANOSECONDS, 0, offset);
        clock.absolute = true;
        clock.uuid = None;
    }
}

/// Creates the file `metadata` in `folder`. Readers leave hidden files alone, so they see all of it or none.
fn write_metadata(folder: &Path, metadata: &Metadata) -> Result<(), Error> {
    let hidden = folder.join(".metadata");
    let visible = folder.join("metadata");
    File::create_new(&hidden)
        .and_then(|mut file| file.write_all(metadata.to_string().as_bytes()))
        .and_then(|()| fs::rename(&hidden, &visible))
        .map_err(Error::io(&visible))
}
