//! A trace folder that the threads of a program write to.

use std::fs::{self, File};
use std::io::Write;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use tsdl_metadata::Source;
use tsdl_metadata::model::{Timebase, Uuid};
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
        let mut metadata = Source::from_bytes("the compiled metadata", S::METADATA.as_bytes())
            .parse()?
            .metadata;
        let (uuid, clock, wall_clock) = (
            Uuid(uuid::Uuid::new_v4().into_bytes()),
            SystemClock(Instant::now()),
            SystemTime::now(),
        );
        let offset = wall_clock.duration_since(UNIX_EPOCH).map_or_else(
            |before| -before.duration().as_nanos().cast_signed(),
            |after| after.as_nanos().cast_signed(),
        );
        metadata.uuid = Some(uuid);
        for clock in metadata.streams.iter().filter_map(|stream| stream.clock) {
            let class = &mut metadata.clocks[clock];
            (class.timebase, class.absolute, class.uuid) =
                (Timebase::new(NANOSECONDS, 0, offset), true, None);
        }
        let folder = Folder::create(path.as_ref()).map_err(Error::io(path.as_ref()))?;
        // Readers leave hidden files alone, so they see all of the metadata or none.
        let (hidden, visible) = (folder.path.join(".metadata"), folder.path.join("metadata"));
        let written = File::create_new(&hidden)
            .and_then(|mut file| file.write_all(metadata.to_string().as_bytes()));
        written
            .and_then(|()| fs::rename(&hidden, &visible))
            .map_err(Error::io(&visible))?;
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
