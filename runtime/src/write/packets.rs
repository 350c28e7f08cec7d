//! Opening, updating and closing the packets of one stream, whatever encodes their fields.

use core::sync::atomic::{Ordering, compiler_fence};

use super::additions::encode_preamble;
use super::format::{CONTENT_SIZE, DISCARDED, END, PACKET_SIZE};
use super::{
    Blank, Output, PacketFormat, PacketValues, Preamble, Refusal, Scalar, Store, WriteError,
};
use crate::bits::{IS_SMALL, mask, replace, store};
use crate::packet::{MAGIC, WIDE_COUNTER_BITS};

/// A packet that begins in the padding of another starts on a multiple of so many bytes, which suits its size fields.
const PACKET_ALIGNMENT: usize = 8;

/// What must be remembered of a packet's header and context.
struct EncodedPreamble {
    late_positions: [usize; 4],
    /// The stream's clock after the context.
    clock: u64,
}

/// What ends when a packet is closed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Packet,
    Stream,
}

/// The state of one stream's packets.
#[derive(Debug)]
pub struct Packets<T> {
    store: T,
    /// Where the next event goes, in bits.
    position: usize,
    /// The bytes of the buffer that events may use: 0 while no packet is open.
    limit: usize,
    /// The first byte of the buffer that the store has not had yet.
    first_unstored: usize,
    /// The stream's clock, as a reader would know it at the position.
    pub(super) clock: u64,
    /// The time of the latest event.
    latest: u64,
    /// The number of the next packet.
    sequence: u64,
    /// How many events have found no room.
    pub(super) discarded: u64,
    /// How many of the discarded events the closed packets have told of.
    reported: u64,
    /// Where the [`PacketFormat::late_fields`] of the open packet are, in bits.
    late_positions: [usize; 4],
}

impl<T: Store> Packets<T> {
    /// A stream with no packets yet.
    pub const fn new(store: T) -> Self {
        Self {
            store,
            position: 0,
            limit: 0,
            first_unstored: 0,
            clock: 0,
            latest: 0,
            sequence: 0,
            discarded: 0,
            reported: 0,
            late_positions: [0; 4],
        }
    }

    /// Appends the event that `encode` writes, at time `now`. If that fails, the packet is as it was.
    #[inline(always)]
    pub fn append(
        &mut self,
        format: PacketFormat,
        now: u64,
        encode: impl FnOnce(&mut Output<false>) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let buffer = self
            .store
            .buffer()
            .get_mut(..self.limit)
            .unwrap_or_default();
        // An event that fails may have changed the byte that it shares with the one before.
        let shared_byte = buffer
            .get(self.position / 8)
            .copied()
            .filter(|_| format.events_share_bytes);
        let mut out = Output::new(buffer, self.position, self.clock);
        let mut encoded = encode(&mut out);
        let position = out.position();
        let clock = out.clock();
        if encoded.is_ok() && position == self.position {
            encoded = Err(Refusal::Empty);
        }
        if encoded.is_ok() {
            self.position = position;
            self.clock = clock;
            self.latest = now;
            if T::IN_PLACE {
                self.publish(format);
            }
        } else if let Some(shared_byte) = shared_byte
            && let Some(byte) = buffer.get_mut(self.position / 8)
        {
            *byte = shared_byte;
        }
        encoded
    }

    /// Makes the events so far part of the open packet. The fences order the stores for whoever reads the memory after
    /// this thread is stopped, at any instruction.
    #[inline(always)]
    fn publish(&mut self, format: PacketFormat) {
        compiler_fence(Ordering::SeqCst);
        self.update(format, END, self.latest);
        compiler_fence(Ordering::SeqCst);
        self.update(format, CONTENT_SIZE, self.position as u64);
        compiler_fence(Ordering::SeqCst);
    }

    /// Gives the late field at the index `field` another value, if the stream class has it.
    #[inline(always)]
    fn update(&mut self, format: PacketFormat, field: usize, value: u64) {
        if let Some(Scalar { bits, order }) = format.late_fields[field] {
            let buffer = self.store.buffer();
            let at = self.late_positions[field];
            if T::IN_PLACE && !IS_SMALL && at.is_multiple_of(8) && bits.is_multiple_of(8) {
                // This runs for every event. Rounding `at` shows the compiler that the store is one move.
                store(buffer, at / 8 * 8, bits, order, value);
            } else {
                replace(buffer, at, bits, order, value);
            }
        }
    }

    /// Starts a packet for an event that did not fit, or whose time could not be told.
    ///
    /// `measure` checks the event without storing it. So an event that would fail there too changes nothing.
    #[cold]
    #[inline(never)]
    pub fn make_room<P: Preamble>(
        &mut self,
        preamble: &mut P,
        now: u64,
        measure: &mut dyn FnMut(&mut Output<true>, &P) -> Result<(), Refusal>,
    ) -> Result<(), WriteError<T::Error>> {
        let format = preamble.format();
        self.restart_if_inherited();
        let additions = self.store.additions();
        let mut values = PacketValues {
            magic: MAGIC,
            uuid: self.store.uuid().unwrap_or(preamble.uuid()),
            now,
            sequence: self.sequence.wrapping_add(additions.is_some().into()),
            late: [now, self.next_report(format), 0, 0],
        };
        // A stream without sizes is one packet, which goes on in the next buffer with the same alignment.
        let goes_on = !format.is_sized() && self.sequence > 0;

        // First the packet and the event are measured, which changes nothing.
        let mut out = Output::new(&mut [], 0, self.clock);
        if goes_on {
            out = Output::new(
                &mut [],
                self.position % (format.alignment as usize * 8),
                self.clock,
            );
        } else {
            encode_preamble::<T, true>(additions, preamble, &mut out, &values)?;
        }
        let events_start = out.position();
        measure(&mut out, preamble)?;
        let needed = out.position().div_ceil(8);
        let largest = format.largest();
        if needed > self.store.capacity().min(largest) {
            return Err(Refusal::TooLarge.into());
        }

        // Then the open packet is closed, and the store is asked for the next buffer.
        let shared_byte = self.shared_byte(format);
        self.close(format, Ending::Packet);
        if T::HAS_ADDITIONS && additions.is_some() {
            let begun = self.store.begin_stream(preamble, &values);
            self.require_room(format, begun)?;
        }
        // A stream that has only just begun has a new id.
        let additions = self.store.additions();
        values.late[CONTENT_SIZE] = events_start as u64;
        let clock = self.clock;
        let mut encode = |bytes: &mut [u8]| {
            values.late[PACKET_SIZE] = bytes.len() as u64 * 8;
            let mut out = Output::<false>::new(bytes, 0, clock);
            let late_positions =
                encode_preamble::<T, false>(additions, preamble, &mut out, &values)?;
            Ok::<_, Refusal>(EncodedPreamble {
                late_positions,
                clock: out.clock(),
            })
        };
        let blank = Blank {
            needed,
            largest,
            encode: &mut |bytes| encode(bytes).is_ok(),
        };
        let opened = if T::IS_DIVISIBLE {
            self.divide_or_open(format, blank)
        } else {
            self.store.open(blank)
        };
        self.require_room(format, opened)?;

        // Last, the new buffer gets what comes before the event.
        let buffer = self.store.buffer();
        let limit = buffer.len().min(largest);
        if goes_on {
            if let Some(byte) = buffer.get_mut(events_start / 8) {
                *byte = shared_byte;
            }
            self.first_unstored = if format.events_share_bytes {
                events_start / 8
            } else {
                events_start.div_ceil(8)
            };
        } else {
            let encoded = encode(buffer.get_mut(..limit).unwrap_or_default())?;
            self.late_positions = encoded.late_positions;
            self.clock = encoded.clock;
            self.first_unstored = 0;
            self.sequence = self.sequence.wrapping_add(1);
        }
        self.position = events_start;
        self.limit = limit;
        self.latest = now;
        Ok(())
    }

    /// Begins a packet in the padding of the last one if it fits there, and otherwise in a new buffer.
    ///
    /// The new packet is whole before one store shortens the last one, so the stream is valid at every instruction.
    fn divide_or_open(&mut self, format: PacketFormat, blank: Blank) -> Result<bool, T::Error> {
        let start = self.position.div_ceil(8).next_multiple_of(PACKET_ALIGNMENT);
        let padding = self.store.buffer().get_mut(start..).unwrap_or_default();
        if padding.len() < blank.needed || !(blank.encode)(padding) {
            self.clear_padding(usize::MAX);
            return self.store.open(blank);
        }
        self.clear_padding(start);
        compiler_fence(Ordering::SeqCst);
        self.update(format, PACKET_SIZE, start as u64 * 8);
        self.store.divide(start);
        Ok(true)
    }

    /// Clears the buffer from the last event up to the byte `end`, where an event that failed may have left a part.
    fn clear_padding(&mut self, end: usize) {
        let start = self.position.div_ceil(8);
        let buffer = self.store.buffer();
        let end = end.min(buffer.len());
        buffer.get_mut(start..end).unwrap_or_default().fill(0);
    }

    /// Counts an event as discarded, unless the store's `answer` is that it has room.
    #[inline(always)]
    fn require_room(
        &mut self,
        format: PacketFormat,
        answer: Result<bool, T::Error>,
    ) -> Result<(), WriteError<T::Error>> {
        if matches!(answer, Ok(true)) {
            return Ok(());
        }
        self.count_discarded(1);
        self.publish_discarded(format);
        Err(match answer {
            Ok(_) => WriteError::Discarded,
            Err(error) => WriteError::Sink(error),
        })
    }

    /// Has the last packet tell of the discarded events at once, since there may never be room for another. Says whether
    /// the store has such a packet, other than packet 0: babeltrace2 only reports how a count differs from the one before.
    #[inline]
    pub fn publish_discarded(&mut self, format: PacketFormat) -> bool {
        let is_past_first = self.sequence > 1 || self.store.additions().is_some();
        let has_packet = T::IS_DIVISIBLE && is_past_first && !self.store.buffer().is_empty();
        if has_packet {
            self.update(format, DISCARDED, self.next_report(format));
        }
        has_packet
    }

    /// Takes away the count of discarded events that no closed packet has told of, for another stream to tell.
    pub fn take_unreported(&mut self) -> u64 {
        let count = self.discarded.wrapping_sub(self.reported);
        self.discarded = self.reported;
        count
    }

    /// Forgets the open packet and the counters if they are another process's, so that a stream of its own begins.
    #[inline]
    fn restart_if_inherited(&mut self) {
        if self.store.abandon_inherited_stream() {
            self.limit = 0;
            self.sequence = 0;
            self.discarded = 0;
            self.reported = 0;
        }
    }

    /// The count of discarded events for the packet that is closed next.
    ///
    /// A reader cannot see a narrow counter go all the way round, so a large loss is spread over several packets.
    #[inline]
    fn next_report(&self, format: PacketFormat) -> u64 {
        match format.late_fields[DISCARDED] {
            Some(Scalar {
                bits: bits @ ..WIDE_COUNTER_BITS,
                ..
            }) => {
                let unreported = self.discarded.wrapping_sub(self.reported);
                self.reported.wrapping_add(unreported.min(mask(bits)))
            }
            _ => self.discarded,
        }
    }

    /// Whether events have been discarded that only a new packet can tell of.
    pub fn owes_report(&self, format: PacketFormat) -> bool {
        let can_report = format.is_sized() && format.late_fields[DISCARDED].is_some();
        can_report && self.limit == 0 && self.reported != self.discarded
    }

    /// The byte that the next event would share with the last one.
    fn shared_byte(&mut self, format: PacketFormat) -> u8 {
        let byte = self.store.buffer().get(self.position / 8).copied();
        byte.filter(|_| format.events_share_bytes).unwrap_or(0)
    }

    /// Counts events that were lost before they reached the stream. The next packet reports them.
    pub fn count_discarded(&mut self, count: u64) {
        self.discarded = self.discarded.wrapping_add(count);
    }

    /// Leaves out so many packet numbers, as a stream that lost those packets would.
    pub fn count_lost_packets(&mut self, count: u64) {
        self.sequence = self.sequence.wrapping_add(count);
    }

    /// Lets the open packet use all of the store's buffer, which has grown.
    pub fn widen(&mut self, format: PacketFormat) {
        if self.limit > 0 {
            self.limit = self.store.buffer().len().min(format.largest());
        }
    }

    /// Makes the open packet last until `now`, if no event does.
    pub fn reach(&mut self, now: u64) {
        self.latest = self.latest.max(now);
    }

    /// The store.
    pub fn store(&mut self) -> &mut T {
        &mut self.store
    }

    /// Whether a packet is open.
    pub fn is_open(&self) -> bool {
        self.limit > 0
    }

    /// Hands the open packet to the store, without flushing that.
    pub fn close_packet(&mut self, format: PacketFormat) {
        self.close(format, Ending::Packet);
    }

    /// Hands the open packet to the store. Without sizes, a byte that is not full waits unless the stream ends.
    fn close(&mut self, format: PacketFormat, ending: Ending) {
        let holds_back =
            !format.is_sized() && format.events_share_bytes && ending == Ending::Packet;
        let mut end = if holds_back {
            self.position / 8
        } else {
            self.position.div_ceil(8)
        };
        if self.limit == 0 && (format.is_sized() || end <= self.first_unstored) {
            return;
        }
        if T::IN_PLACE {
            // Padding that the next packet may take is only cleared when that is known.
            if !T::IS_DIVISIBLE {
                self.clear_padding(self.limit);
            }
            end = self.limit;
        }
        // The header of a stream without sizes may have left long ago.
        if format.is_sized() {
            self.reported = self.next_report(format);
            self.update(format, DISCARDED, self.reported);
            self.publish(format);
            self.update(format, PACKET_SIZE, end as u64 * 8);
        }
        self.store.close(self.first_unstored..end);
        self.first_unstored = end;
        self.limit = 0;
    }

    /// Closes the open packet and flushes the store. Discards that no packet has reported get an empty one.
    pub fn flush(
        &mut self,
        preamble: &mut impl Preamble,
        mut now: impl FnMut() -> u64,
    ) -> Result<(), WriteError<T::Error>> {
        let format = preamble.format();
        self.restart_if_inherited();
        loop {
            self.close(format, Ending::Packet);
            if !self.owes_report(format) {
                break;
            }
            // If there is no room for this packet, no further event is lost.
            let discarded = self.discarded;
            let opened = self.make_room(preamble, now(), &mut |_, _| Ok(()));
            self.discarded = discarded;
            self.publish_discarded(format);
            opened?;
        }
        self.store.flush().map_err(WriteError::Sink)
    }

    /// Ends the stream, after a [`flush`](Self::flush), with the byte that it may have held back.
    pub fn finish(&mut self, format: PacketFormat) -> Result<(), WriteError<T::Error>> {
        self.close(format, Ending::Stream);
        if T::IS_DIVISIBLE {
            self.clear_padding(usize::MAX);
        }
        self.store.flush().map_err(WriteError::Sink)
    }
}
