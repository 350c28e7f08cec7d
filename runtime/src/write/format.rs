//! The layout of a stream's packets as a writer sees it, and the values of their special fields.
//!
//! A *late* field is one that changes while its packet is open: the end, the count of discarded events and the sizes.

use super::{Output, Refusal};
use crate::bits::{ByteOrder, mask};
use crate::packet::Role;

/// The shape of an integer field.
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    /// The width of the field.
    pub bits: u32,
    /// The byte order of the field.
    pub order: ByteOrder,
}

/// The facts about a stream's layout that guide writing around the events.
#[derive(Clone, Copy, Debug)]
pub struct PacketFormat {
    /// The fields that have the [`LATE_ROLES`](Self::LATE_ROLES).
    pub late_fields: [Option<Scalar>; 4],
    /// The largest alignment of any field, in bytes.
    pub alignment: u32,
    /// Whether an event can start in the byte in which another ends.
    pub events_share_bytes: bool,
}

// The indexes of the late fields, in the order of `PacketFormat::LATE_ROLES`.
pub(super) const END: usize = 0;
pub(super) const DISCARDED: usize = 1;
pub(super) const CONTENT_SIZE: usize = 2;
pub(super) const PACKET_SIZE: usize = 3;

impl PacketFormat {
    /// The roles of the fields that change once a packet is open.
    pub const LATE_ROLES: [Role; 4] = [
        Role::End,
        Role::Discarded,
        Role::ContentSize,
        Role::PacketSize,
    ];

    /// Whether packets say where they end. If not, the whole stream is one packet.
    pub const fn is_sized(&self) -> bool {
        self.late_fields[CONTENT_SIZE].is_some() || self.late_fields[PACKET_SIZE].is_some()
    }

    /// Whether packets can have padding.
    pub const fn can_pad(&self) -> bool {
        self.late_fields[CONTENT_SIZE].is_some() && self.late_fields[PACKET_SIZE].is_some()
    }

    /// The size in bytes of the largest packet that the size fields can describe.
    #[inline]
    pub const fn largest(&self) -> usize {
        let bits = match (
            self.late_fields[CONTENT_SIZE],
            self.late_fields[PACKET_SIZE],
        ) {
            (Some(content), Some(packet)) if content.bits < packet.bits => content.bits,
            (_, Some(size)) | (Some(size), None) => size.bits,
            (None, None) => 64,
        };
        // A position in bits must fit a `usize`.
        let bits = if bits < usize::BITS {
            bits
        } else {
            usize::BITS - 1
        };
        (mask(bits) / 8) as usize
    }
}

/// The values of a packet's special fields.
#[derive(Clone, Copy, Debug)]
pub struct PacketValues {
    /// What the compiled header has in the place of the magic number.
    pub magic: u32,
    /// The trace's UUID.
    pub uuid: [u8; 16],
    /// The stream's clock when the packet begins.
    pub now: u64,
    /// The packet's number.
    pub sequence: u64,
    /// The values of [`PacketFormat::late_fields`].
    pub late: [u64; 4],
}

impl PacketValues {
    /// How many events the stream has discarded.
    pub fn discarded(&self) -> u64 {
        self.late[DISCARDED]
    }

    /// Has the packet begin and end at `now`.
    pub fn set_time(&mut self, now: u64) {
        self.now = now;
        self.late[END] = now;
    }

    /// Makes these the values of a packet of `len` bytes with no events, whose header and context take `bits` bits.
    pub fn set_empty(&mut self, bits: usize, len: usize) {
        self.late[CONTENT_SIZE] = bits as u64;
        self.late[PACKET_SIZE] = len as u64 * 8;
    }

    /// Sets how many events the stream has discarded.
    pub fn set_discarded(&mut self, count: u64) {
        self.late[DISCARDED] = count;
    }
}

/// An encoder of a packet's header and context.
pub trait Preamble {
    /// The layout of the stream.
    fn format(&self) -> PacketFormat;

    /// The UUID in the metadata.
    fn uuid(&self) -> [u8; 16];

    /// Appends the header and context, and gives the positions of the [`PacketFormat::late_fields`].
    fn encode<const DRY: bool>(
        &mut self,
        out: &mut Output<DRY>,
        values: &PacketValues,
    ) -> Result<[usize; 4], Refusal>;
}
