//! The generated writer of one stream.

use super::body::{Body, TypedBody};
use super::preamble::CompiledPreamble;
use super::{
    Buffered, Clock, CopyStream, EventOf, Packets, Queue, Refusal, Sink, Store, WriteError,
    WriteStream,
};
use crate::bits::IS_SMALL;
use crate::read::{Event, Packet};

/// Writes the events of one stream of the class `S`, with the clock `C`, to the store `T`.
///
/// It derives ids, lengths, sizes, counters and the smallest header that can tell the time. It never allocates, and
/// never cuts a value down. Dropping it flushes; call [`finish`](Self::finish) to learn whether that worked.
pub struct Writer<'a, S: WriteStream, C: Clock, T: Store> {
    packets: Packets<T>,
    clock: C,
    preamble: CompiledPreamble<'a, S>,
    /// The flag is negative, so that a new writer is all zeros and a `static` one costs no flash.
    disabled: bool,
}

impl<'a, S: WriteStream, C: Clock, B: AsMut<[u8]>, K: Sink> Writer<'a, S, C, Buffered<B, K>> {
    /// A writer that builds packets in `buffer` and hands them to `sink`. `fields` go in every packet.
    pub const fn new(buffer: B, clock: C, sink: K, fields: S::PacketFields<'a>) -> Self {
        Self::with_store(Buffered::new(buffer, sink), clock, fields)
    }

    /// The sink.
    pub fn sink(&mut self) -> &mut K {
        self.packets.store().sink()
    }
}

impl<'a, S: WriteStream, C: Clock, T: Store> Writer<'a, S, C, T> {
    /// A writer that builds packets in `store`. `fields` go in every packet.
    pub const fn with_store(store: T, clock: C, fields: S::PacketFields<'a>) -> Self {
        const {
            assert!(
                !T::IN_PLACE || S::PACKET_FORMAT.can_pad(),
                "this store needs `packet_size` and `content_size` fields in the stream's `packet.context`"
            );
            assert!(
                T::FIXED_SIZE <= S::PACKET_FORMAT.largest(),
                "the stream's size fields are too narrow for packets this large"
            );
        }
        Self {
            packets: Packets::new(store),
            clock,
            preamble: CompiledPreamble::new(fields),
            disabled: false,
        }
    }

    /// Writes an event that has no contexts, at the clock's present time.
    ///
    /// # Errors
    /// If the event cannot be encoded or stored. The packet is then as it was.
    #[inline(always)]
    pub fn write<'c, E>(&mut self, event: &E) -> Result<(), WriteError<T::Error>>
    where
        S: WriteStream<HeaderFields<'c> = (), CommonContext<'c> = ()>,
        E: EventOf<S, Context<'c> = ()>,
    {
        self.write_with(&(), &(), event)
    }

    /// Writes an event with its common and specific contexts. One that the metadata lacks is `&()`.
    ///
    /// # Errors
    /// As for [`write`](Self::write).
    #[inline(always)]
    pub fn write_with<'c, E: EventOf<S>>(
        &mut self,
        common: &S::CommonContext<'c>,
        specific: &E::Context<'c>,
        event: &E,
    ) -> Result<(), WriteError<T::Error>>
    where
        S: WriteStream<HeaderFields<'c> = ()>,
    {
        self.write_with_header(&(), common, specific, event)
    }

    /// Writes an event whose header has fields besides its id and timestamp.
    ///
    /// # Errors
    /// As for [`write`](Self::write).
    #[inline(always)]
    pub fn write_with_header<'c, E: EventOf<S>>(
        &mut self,
        header: &S::HeaderFields<'c>,
        common: &S::CommonContext<'c>,
        specific: &E::Context<'c>,
        event: &E,
    ) -> Result<(), WriteError<T::Error>> {
        if self.disabled || !self.packets.store().is_enabled(S::ID, E::ID) {
            return Ok(());
        }
        let now = if S::TIMEBASE.is_some() {
            self.clock.now()
        } else {
            0
        };
        // Where flash is scarce, the first try is not inlined for each class.
        if !IS_SMALL {
            let body = TypedBody::<S, E> { specific, event };
            let appended = self.try_append(E::ID, now, header, common, &body);
            if appended.is_ok() {
                return Ok(());
            }
        }
        // Only these copies need an address, so the originals can stay in registers.
        let header = *header;
        let common = *common;
        let specific = *specific;
        let event = *event;
        let body = TypedBody::<S, E> {
            specific: &specific,
            event: &event,
        };
        self.append(E::ID, now, &header, &common, &body)
    }

    /// Appends an event to the open packet, if it can.
    #[inline(always)]
    fn try_append(
        &mut self,
        id: u64,
        now: u64,
        header: &S::HeaderFields<'_>,
        common: &S::CommonContext<'_>,
        body: &(impl Body + ?Sized),
    ) -> Result<(), Refusal> {
        let mut shared = self.preamble.shared;
        self.packets.append(
            S::PACKET_FORMAT,
            now,
            #[inline(always)]
            |out| {
                S::encode_header(out, shared.as_mut(), id, now, header, common)?;
                body.encode(out, shared.as_mut())
            },
        )
    }

    /// Appends an event, to a new packet if need be. All classes share this code.
    #[inline(never)]
    fn append(
        &mut self,
        id: u64,
        now: u64,
        header: &S::HeaderFields<'_>,
        common: &S::CommonContext<'_>,
        body: &dyn Body,
    ) -> Result<(), WriteError<T::Error>> {
        loop {
            match self.try_append(id, now, header, common, body) {
                Ok(()) => return Ok(()),
                Err(Refusal::TooLarge | Refusal::Gap) => {}
                // With no packet open, lengths and tags were held against those of an earlier one.
                Err(_) if !self.packets.is_open() => {}
                Err(refusal) => return Err(refusal.into()),
            }
            // The event has passed this check in the new packet, so the loop runs at most twice.
            self.packets
                .make_room(&mut self.preamble, now, &mut |out, preamble| {
                    let mut shared = preamble.measured;
                    S::encode_header(out, shared.as_mut(), id, now, header, common)?;
                    body.measure(out, shared.as_mut())
                })?;
        }
    }

    /// Closes the open packet, and passes it on.
    ///
    /// # Errors
    /// If the sink fails, or a full [`Queue`] has no room to report discarded events. Nothing is lost: the next write,
    /// flush or drain tries again.
    pub fn flush(&mut self) -> Result<(), WriteError<T::Error>> {
        self.packets.flush(&mut self.preamble, || self.clock.now())
    }

    /// Flushes and ends the stream.
    ///
    /// # Errors
    /// If the sink fails.
    pub fn finish(mut self) -> Result<(), WriteError<T::Error>> {
        self.end()
    }

    fn end(&mut self) -> Result<(), WriteError<T::Error>> {
        self.flush()?;
        self.packets.finish(S::PACKET_FORMAT)
    }

    /// Flushes, and gives later packets other fields.
    ///
    /// # Errors
    /// If the sink fails. The fields are then unchanged.
    pub fn set_packet_fields(
        &mut self,
        fields: S::PacketFields<'a>,
    ) -> Result<(), WriteError<T::Error>> {
        self.flush()?;
        self.preamble.fields = fields;
        Ok(())
    }

    /// Switches tracing on or off. While it is off, a write does nothing, and does not read the clock.
    #[inline]
    pub fn set_enabled(&mut self, enabled: bool) {
        self.disabled = !enabled;
    }

    /// The number of events that found no room.
    pub fn discarded(&self) -> u64 {
        self.packets.discarded
    }

    /// Counts events that were lost before they reached the writer.
    #[cfg(feature = "critical-section")]
    pub(super) fn count_discarded(&mut self, count: u64) {
        self.packets.count_discarded(count);
    }

    /// Goes on after [`Refusal::Gap`]. Readers will see later events too early, by whole periods of the timestamp.
    pub fn skip_gap(&mut self) {
        self.packets.clock = self.clock.now();
    }

    /// The clock.
    pub fn clock(&mut self) -> &mut C {
        &mut self.clock
    }

    /// The store.
    pub fn store(&mut self) -> &mut T {
        self.packets.store()
    }
}

impl<S: WriteStream, C: Clock, const SIZE: usize, const COUNT: usize>
    Writer<'_, S, C, Queue<SIZE, COUNT>>
{
    /// Sends the closed packets to `sink`, then the count of any events that found no room, and flushes the sink.
    ///
    /// # Errors
    /// If the sink fails. The next drain goes on from the same byte.
    pub fn drain<K: Sink>(&mut self, sink: &mut K) -> Result<(), K::Error> {
        loop {
            while let bytes @ [_, ..] = self.store().peek() {
                let sent = sink.write(bytes)?;
                self.store().consume(sent);
            }
            if !self.queue_report() {
                return sink.flush();
            }
        }
    }

    /// Queues a packet that tells of discarded events, if no other packet will. Says whether there is one to send.
    pub(super) fn queue_report(&mut self) -> bool {
        if !self.packets.owes_report(S::PACKET_FORMAT) {
            return false;
        }
        // What finds no room now is reported by a later call.
        self.flush().ok();
        !self.store().peek().is_empty()
    }
}

impl<S: CopyStream, C: Clock, T: Store> Writer<'_, S, C, T> {
    /// Writes an event that was read, with its own time, contexts and payload.
    ///
    /// # Errors
    /// As for [`write`](Self::write), and if its class was filtered out or has skipped fields.
    pub fn copy(&mut self, event: &Event<'_, S>) -> Result<(), WriteError<T::Error>> {
        let id = event.class().id();
        let now = event.cycles().unwrap_or(0);
        self.append(
            id,
            now,
            &S::header_fields(event.header()),
            &event.common_context(),
            event,
        )
    }
}

impl<'a, S: CopyStream> Packet<'a, S> {
    /// The fields that a writer needs to make a packet like this one.
    pub fn fields(&self) -> S::PacketFields<'a> {
        S::packet_fields(self.header(), self.context())
    }
}

impl<S: WriteStream, C: Clock, T: Store> Drop for Writer<'_, S, C, T> {
    fn drop(&mut self) {
        // A drop has nobody to tell of a failure: `finish` is for that.
        self.end().ok();
    }
}
