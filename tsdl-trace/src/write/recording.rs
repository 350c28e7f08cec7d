//! A trace folder that the threads of a program write to.

use std::fs::{self, File};
use std::io::{self, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use tsdl_metadata::Source;
use tsdl_metadata::model::{Timebase, Uuid};
use tsdl_runtime::internal::NANOSECONDS;
use tsdl_runtime::{Clock, Schema, WriteStream, Writer};

use super::MappedFile;
use crate::error::Error;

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
#[derive(Debug)]
pub struct Recording<S> {
    path: PathBuf,
    uuid: Uuid,
    clock: SystemClock,
    streams: AtomicU64,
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
        let mut metadata = Source::from_bytes("the compiled metadata", S::METADATA.as_bytes()).parse()?.metadata;
        let (uuid, clock, wall_clock) =
            (Uuid(uuid::Uuid::new_v4().into_bytes()), SystemClock(Instant::now()), SystemTime::now());
        let offset = wall_clock
            .duration_since(UNIX_EPOCH)
            .map_or_else(|before| -before.duration().as_nanos().cast_signed(), |after| after.as_nanos().cast_signed());
        metadata.uuid = Some(uuid);
        for clock in metadata.streams.iter().filter_map(|stream| stream.clock) {
            let class = &mut metadata.clocks[clock];
            (class.timebase, class.absolute, class.uuid) = (Timebase::new(NANOSECONDS, 0, offset), true, None);
        }
        let path = claim_folder(path.as_ref()).map_err(Error::io(path.as_ref()))?;
        // Readers leave hidden files alone, so they see all of the metadata or none.
        let (hidden, visible) = (path.join(".metadata"), path.join("metadata"));
        let written = File::create_new(&hidden).and_then(|mut file| file.write_all(metadata.to_string().as_bytes()));
        written.and_then(|()| fs::rename(&hidden, &visible)).map_err(Error::io(&visible))?;
        Ok(Self { path, uuid, clock, streams: AtomicU64::new(0), schema: PhantomData })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A writer with a stream file of its own, for one thread. It takes no lock. `fields` go in each of its packets.
    ///
    /// # Errors
    /// If the file cannot be created.
    pub fn writer<'a, T: WriteStream<Schema = S>>(
        &self,
        fields: T::PacketFields<'a>,
    ) -> Result<Writer<'a, T, SystemClock, MappedFile>, Error> {
        let path = self.path.join(format!("stream_{}", self.streams.fetch_add(1, Ordering::Relaxed)));
        Ok(Writer::with_store(MappedFile::create(&path, self.uuid.0).map_err(Error::io(&path))?, self.clock, fields))
    }
}

/// Creates a folder that did not exist, which no other process can then have.
fn claim_folder(wanted: &Path) -> io::Result<PathBuf> {
    let wanted = if wanted.file_name().is_some() { wanted.components().collect() } else { wanted.join("trace") };
    wanted.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut path = wanted.clone();
    for number in 2u64.. {
        match fs::create_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let mut name = wanted.clone().into_os_string();
                name.push(format!("-{number}"));
                path = name.into();
            }
            created => return created.map(|()| path),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}
