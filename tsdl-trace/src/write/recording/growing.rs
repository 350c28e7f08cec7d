//! A recording whose event classes are declared while it is written, and which counts every failure in the trace.

use std::io;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use tsdl_metadata::declarations::Event;
use tsdl_runtime::{ThreadContext, ThreadPackets, WriteError};

use super::Recording;
use super::backoff::Backoff;
use super::bound::BLOCK_BYTES;
use super::classes::KnownClasses;
use super::events::{DerivedHeader, Encoded};
use super::stream::ThreadStream;
use crate::report::error::Error;

/// What `tsdl-tracing` builds on. It changes without notice.
///
/// The schema of `T` must have no other stream class and no event classes, and its packets must count discarded events.
#[derive(Debug)]
pub struct GrowingRecording<T: ThreadPackets> {
    recording: Recording<T::Schema>,
    classes: Mutex<KnownClasses>,
    /// The pause after a class could not be declared. Nobody waits for its lock.
    backoff: Mutex<Backoff>,
    /// An empty packet, made while there was room, that counts the failures of threads which have no packet.
    spare: Mutex<ThreadStream>,
    /// The failures that are still to be counted in the spare packet.
    uncounted: AtomicU64,
}

impl<T: ThreadPackets + ThreadContext + DerivedHeader> GrowingRecording<T> {
    /// Takes over a new `recording`.
    ///
    /// # Errors
    /// If the first packet cannot be written.
    pub fn new(recording: Recording<T::Schema>) -> Result<Self, Error> {
        let failed = |error| Error::io(recording.path())(error);
        let mut spare = ThreadStream::create::<T>(&recording.pool.destination).map_err(failed)?;
        spare
            .prepare_to_count::<T>()
            .map_err(|error| failed(io::Error::other(error)))?;
        recording.pool.destination.folder.rely_on_spare_packet();
        Ok(Self {
            recording,
            classes: Mutex::default(),
            backoff: Mutex::default(),
            spare: Mutex::new(spare),
            uncounted: AtomicU64::new(0),
        })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        self.recording.path()
    }

    /// The id of the class that is declared like `event`, whose own id is ignored. The class is in the metadata by then.
    ///
    /// # Errors
    /// If the metadata cannot be written, or the id would be above `max_id`, and for a short while after that.
    pub fn declare(&self, event: Event, max_id: u64) -> io::Result<u64> {
        if self
            .backoff
            .try_lock()
            .is_ok_and(|it| it.is_pausing(BLOCK_BYTES))
        {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let start = Instant::now();
        self.declare_now(event, max_id).inspect_err(|_| {
            self.recording.pool.close_idle_streams();
            if let Ok(mut backoff) = self.backoff.try_lock() {
                *backoff = Backoff::after_refusal(BLOCK_BYTES, start);
            }
        })
    }

    fn declare_now(&self, event: Event, max_id: u64) -> io::Result<u64> {
        let destination = &self.recording.pool.destination;
        let lock = destination.folder.lock()?;
        // With the folder locked, only a thread that a fork has left behind can hold the mutex.
        match self.classes.try_lock() {
            Ok(mut known) => known.declare(destination, event, max_id, &lock),
            Err(_) => KnownClasses::default().declare(destination, event, max_id, &lock),
        }
    }

    /// Writes an event of the class with this `id` from the calling thread, or counts it as discarded.
    #[inline]
    pub fn write(&self, id: u64, payload: &[u8]) {
        let event = Encoded::<T> {
            id,
            payload,
            class: PhantomData,
        };
        self.with_stream(
            #[inline(always)]
            |stream| match stream.write::<T>(&event) {
                Ok(()) => {}
                Err(WriteError::Refused(_)) => self.count_in(stream, 1),
                // The stream has counted any other failure itself.
                Err(_) => {
                    self.count_in(stream, 0);
                    self.recording.pool.close_idle_streams();
                }
            },
        );
    }

    /// Counts an event of the calling thread as discarded.
    #[cold]
    pub fn discard(&self) {
        self.with_stream(|stream| self.count_in(stream, 1));
    }

    #[inline(always)]
    fn with_stream(&self, action: impl Fn(&mut ThreadStream)) {
        if self.recording.pool.with_stream::<T, ()>(action).is_err() {
            self.count_in_spare(1);
        }
    }

    /// Adds `count` to the events that `stream` has discarded, and makes their number a part of the trace.
    #[cold]
    fn count_in(&self, stream: &mut ThreadStream, count: u64) {
        stream.packets.count_discarded(count);
        if !stream.packets.publish_discarded(T::PACKET_FORMAT) {
            self.count_in_spare(stream.packets.take_unreported());
        }
    }

    /// No thread waits here: the one that has the spare packet counts for those that come meanwhile.
    #[cold]
    fn count_in_spare(&self, count: u64) {
        self.uncounted.fetch_add(count, Ordering::SeqCst);
        while self.uncounted.load(Ordering::SeqCst) > 0
            && let Ok(mut spare) = self.spare.try_lock()
        {
            // A forked child has no spare packet until it has begun one.
            if spare.prepare_to_count::<T>().is_err() {
                spare.packets.take_unreported();
                return;
            }
            let count = self.uncounted.swap(0, Ordering::SeqCst);
            spare.packets.count_discarded(count);
            spare.packets.publish_discarded(T::PACKET_FORMAT);
        }
    }
}
