//! The fields that frame packets and events, and what they say about one packet.

use core::ops::RangeInclusive;

pub(crate) mod console;
mod error;

pub use error::{Fault, MAX_EMPTY_ELEMENTS, ReadError};

use crate::bits::mask;
use crate::clock::extend;

/// The number that starts a packet.
pub const MAGIC: u32 = 0xC1FC_1FC1;

/// What a special field means to the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Holds [`MAGIC`].
    Magic,
    /// Holds the trace's UUID.
    Uuid,
    /// Selects the stream class.
    StreamClass,
    /// Tells the streams of one class apart.
    StreamInstance,
    /// The packet's size in bits, with padding.
    PacketSize,
    /// The packet's size in bits, without padding.
    ContentSize,
    /// The clock when the packet began.
    Begin,
    /// The clock when the packet ended.
    End,
    /// How many events the stream had discarded when the packet ended.
    Discarded,
    /// The packet's number in its stream.
    Sequence,
    /// Not 0 if the packet is compressed.
    Compression,
    /// Not 0 if the packet is encrypted.
    Encryption,
    /// Selects the event class. The last one in a header counts.
    EventId,
    /// Replaces the low bits of the stream's clock.
    Timestamp,
    /// Fills a gap between C bit fields.
    Padding,
}

/// A counter of at least this width is taken never to go half of the way round between two packets.
pub(crate) const WIDE_COUNTER_BITS: u32 = 32;

/// A snapshot of a counter that wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    /// What it read.
    pub value: u64,
    bits: u32,
}

impl Counter {
    /// Whether it has counted nothing yet. A narrow one that reads 0 may have gone all the way round.
    pub fn is_at_start(self) -> bool {
        self.value == 0 && self.bits >= WIDE_COUNTER_BITS
    }

    /// How far it has counted since `earlier`. `None` if it went back: a step of over half of its range is one, where
    /// the range is so wide that the counter cannot have got there by counting.
    pub fn since(self, earlier: Self) -> Option<u64> {
        let step = self.value.wrapping_sub(earlier.value) & mask(self.bits);
        let went_back = self.value < earlier.value
            && self.bits >= WIDE_COUNTER_BITS
            && step > mask(self.bits) / 2;
        if went_back { None } else { Some(step) }
    }
}

/// What a packet's header and context say about it. A field that the metadata lacks is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PacketInfo {
    /// The id of the stream class.
    pub stream_class: Option<u64>,
    /// The id of the stream within its class.
    pub stream_instance: Option<u64>,
    /// The size in bits, with padding.
    pub packet_size: Option<u64>,
    /// The size in bits, without padding.
    pub content_size: Option<u64>,
    /// The clock, in cycles, when the packet began.
    pub begin: Option<u64>,
    /// The clock, in cycles, when the packet ended.
    pub end: Option<u64>,
    /// How many events the stream had discarded when the packet ended.
    pub discarded: Option<Counter>,
    /// The packet's number in its stream.
    pub sequence: Option<Counter>,
    /// Where the context starts, in bits.
    pub context_start: u64,
    /// Where the events start, in bits.
    pub events_start: u64,
    /// The width of the field that `end` was read from.
    end_bits: u32,
    /// Why the events cannot be read, although the header and context are sound.
    pub(crate) unreadable: Option<Fault>,
}

impl PacketInfo {
    /// Takes in a field of `bits` bits. The packet's beginning also moves the stream's `clock`.
    ///
    /// # Errors
    /// If it is a wrong magic number.
    #[doc(hidden)]
    pub fn record(
        &mut self,
        role: Role,
        value: u64,
        bits: u32,
        clock: &mut u64,
    ) -> Result<(), Fault> {
        match role {
            Role::Magic if value as u32 != MAGIC => return Err(Fault::Magic(value as u32)),
            Role::StreamClass => self.stream_class = Some(value),
            Role::StreamInstance => self.stream_instance = Some(value),
            Role::PacketSize => self.packet_size = Some(value),
            Role::ContentSize => self.content_size = Some(value),
            Role::Begin => {
                *clock = extend(*clock, value, bits);
                self.begin = Some(*clock);
            }
            Role::End => {
                self.end = Some(value);
                self.end_bits = bits;
            }
            Role::Discarded => self.discarded = Some(Counter { value, bits }),
            Role::Sequence => self.sequence = Some(Counter { value, bits }),
            Role::Compression if value != 0 => self.unreadable = Some(Fault::Compressed),
            Role::Encryption if value != 0 => self.unreadable = Some(Fault::Encrypted),
            Role::Magic | Role::Compression | Role::Encryption => {}
            Role::Uuid | Role::EventId | Role::Timestamp | Role::Padding => {}
        }
        Ok(())
    }

    /// Takes in the position and the stream's clock after the context, once all fields are in.
    pub(crate) fn complete(&mut self, events_start: u64, clock: u64) {
        self.events_start = events_start;
        self.end = self.end.map(|end| extend(clock, end, self.end_bits));
    }

    /// Checks the sizes against each other, and against the room that the header and context take.
    pub(crate) fn check_sizes(&self) -> Result<(), Fault> {
        let Some(content) = self.content_bits() else {
            return Ok(());
        };
        let packet = self.packet_size.unwrap_or(content);
        let is_whole_bytes = self.packet_size.is_none_or(|size| size % 8 == 0);
        if is_whole_bytes && self.events_start <= content && content <= packet {
            Ok(())
        } else {
            Err(Fault::Sizes { content, packet })
        }
    }

    /// The cycles that the packet says it covers. `None` unless its end has 64 bits: a narrower one may have wrapped.
    pub fn time_span(&self) -> Option<RangeInclusive<u64>> {
        let end = self.end.filter(|_| self.end_bits == 64)?;
        Some(self.begin.unwrap_or(0)..=end)
    }

    /// The bits up to the end of the last event. `None` if the packet fills the rest of the stream.
    pub fn content_bits(&self) -> Option<u64> {
        self.content_size.or(self.packet_size)
    }

    /// The bytes up to the next packet. `None` if the packet fills the rest of the stream.
    pub fn size_in_bytes(&self) -> Option<u64> {
        self.packet_size
            .or(self.content_size)
            .map(|bits| bits.div_ceil(8))
    }
}
