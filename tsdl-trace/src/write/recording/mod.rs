//! A trace folder that the threads of a program write to.

mod backoff;
mod bound;
mod classes;
mod clock;
mod destination;
mod events;
mod files;
mod folder;
mod forks;
mod growing;
mod identity;
mod lock;
mod mapped;
mod metadata;
mod pool;
mod stream;
mod switches;

use std::io;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Arc;

use tsdl_runtime::{
    EventOf, Schema, ThreadContext, ThreadPackets, WriteError, WriteStream, Writer,
};

pub use self::clock::SystemClock;
use self::destination::Destination;
use self::events::{DerivedHeader, Plain, WithContexts};
pub use self::growing::GrowingRecording;
pub use self::mapped::MappedFile;
use self::pool::Pool;
use self::stream::{Encode, Written};
use crate::report::error::Error;

/// How to create a [`Recording`] of the schema `S`.
#[derive(Debug)]
#[must_use]
pub struct RecordingOptions<S> {
    max_bytes: Option<u64>,
    schema: PhantomData<fn() -> S>,
}

impl<S: Schema> RecordingOptions<S> {
    /// Keeps the folder within so many bytes, at least 64 KiB. The oldest packets go, and readers report them as lost.
    pub fn max_bytes(mut self, bytes: u64) -> Self {
        self.max_bytes = Some(bytes);
        self
    }

    /// Creates the recording, as [`Recording::create`] does.
    ///
    /// # Errors
    /// If the folder or the metadata cannot be written. With [`max_bytes`](Self::max_bytes), also if that is too
    /// little, or if a packet context has no `timestamp_begin` of 64 bits.
    pub fn create(self, path: impl AsRef<Path>) -> Result<Recording<S>, Error> {
        let destination = Destination::create(path.as_ref(), S::METADATA, self.max_bytes)?;
        Ok(Recording {
            pool: Pool::new(destination),
            schema: PhantomData,
        })
    }
}

/// A new trace folder for the schema `S`. Threads share it by reference.
///
/// Every event whose `write` has returned survives the death of the process, at any moment, and the folder stays valid.
/// After a `fork`, the child goes on with the recording and its writers, in files of its own.
#[derive(Debug)]
pub struct Recording<S> {
    pool: Arc<Pool>,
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
        Self::options().create(path)
    }

    /// The default options, to change before creating a recording.
    pub fn options() -> RecordingOptions<S> {
        RecordingOptions {
            max_bytes: None,
            schema: PhantomData,
        }
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.pool.destination.folder.path
    }

    /// Writes an event at the present time, to a stream that the calling thread has to itself until it ends.
    ///
    /// The fields of the packet and of the common context get the thread's ids and name: see [`ThreadPackets`]. The
    /// stream class `T` needs naming only for an event that several declare.
    ///
    /// # Errors
    /// If the event cannot be encoded or stored. Everything before it is intact.
    #[inline(always)]
    pub fn write<T, E>(&self, event: &E) -> Result<(), WriteError<io::Error>>
    where
        E: for<'c> EventOf<T, Context<'c> = ()>,
        T: ThreadPackets<Schema = S> + ThreadContext + DerivedHeader,
    {
        if !self.is_enabled::<T, E>() {
            return Ok(());
        }
        self.write_from_thread::<T>(&Plain {
            event,
            class: PhantomData::<T>,
        })
    }

    /// Writes an event with its common and specific contexts. One that the metadata lacks is `&()`.
    ///
    /// # Errors
    /// As for [`write`](Self::write).
    #[inline(always)]
    pub fn write_with<'c, T, E>(
        &self,
        common: &T::CommonContext<'c>,
        specific: &E::Context<'c>,
        event: &E,
    ) -> Result<(), WriteError<io::Error>>
    where
        E: EventOf<T>,
        T: ThreadPackets<Schema = S> + DerivedHeader,
    {
        if !self.is_enabled::<T, E>() {
            return Ok(());
        }
        self.write_from_thread::<T>(&WithContexts::<T, E> {
            common,
            specific,
            event,
        })
    }

    #[inline]
    fn write_from_thread<T: ThreadPackets>(&self, event: &impl Encode) -> Written {
        let written = self.pool.with_stream::<T, _>(
            #[inline(always)]
            |stream| stream.write::<T>(event),
        );
        if matches!(written, Ok(Err(WriteError::Discarded))) {
            self.pool.close_idle_streams();
        }
        written.map_err(WriteError::Sink)?
    }

    /// Switches the events whose names match `pattern` on or off, for every thread and writer of this process.
    ///
    /// In the pattern, `*` stands for any text and `?` for one character. Gives the number of classes that it matches.
    pub fn enable(&self, pattern: &str, enabled: bool) -> usize {
        self.pool.destination.switches.choose(pattern, enabled)
    }

    /// Leaves out the events whose `loglevel` is above `level`, which are the less severe ones. `None` ends that.
    ///
    /// An event with no `loglevel` is not affected, and one that [`enable`](Self::enable) has switched off stays off.
    pub fn set_log_level(&self, level: impl Into<Option<i64>>) {
        let switches = &self.pool.destination.switches;
        switches.set_max_log_level(level.into());
    }

    /// Whether events of the type `E` are recorded, as in `is_enabled::<_, JobStart>()`, to skip costly fields.
    #[inline(always)]
    pub fn is_enabled<T, E>(&self) -> bool
    where
        E: EventOf<T>,
        T: WriteStream<Schema = S>,
    {
        self.pool.destination.switches.is_on(T::ID, E::ID)
    }

    /// A writer with a stream of its own, for packets whose `fields` the caller chooses.
    ///
    /// # Errors
    /// If the file cannot be created.
    pub fn writer<'a, T: WriteStream<Schema = S>>(
        &self,
        fields: T::PacketFields<'a>,
    ) -> Result<Writer<'a, T, SystemClock, MappedFile>, Error> {
        let destination = &self.pool.destination;
        let store = MappedFile::create(destination, T::ID).map_err(Error::io(self.path()))?;
        Ok(Writer::with_store(store, destination.clock, fields))
    }
}
