//! A packet that a generated reader has framed.

use core::fmt;

use crate::framing::Progress;
use crate::packet::PacketInfo;
use crate::schema::{ReadStream, Schema, SharedSlots};
use crate::value::Cursor;

/// The header and context of a packet of the stream class `S`.
pub struct Packet<'a, S: ReadStream> {
    /// The bytes of the header and context.
    pub(super) preamble: &'a [u8],
    pub(super) offset: u64,
    /// The stream's clock before the packet, which a narrow `timestamp_begin` extends.
    pub(super) clock: u64,
    pub(super) shared: SharedSlots<S>,
}

impl<'a, S: ReadStream> Packet<'a, S> {
    /// The offset in the stream, in bytes.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The packet's header.
    pub fn header(&self) -> S::PacketHeader<'a> {
        S::packet_header(&mut Cursor::new(self.preamble, 0), self.shared.as_ref())
    }

    /// The packet's context.
    pub fn context(&self) -> S::PacketContext<'a> {
        S::packet_context(
            &mut Cursor::new(self.preamble, self.info().context_start),
            self.shared.as_ref(),
        )
    }

    /// What the special fields say, whatever their names and widths.
    pub fn info(&self) -> PacketInfo {
        let mut cursor = Cursor::new(self.preamble, 0);
        let mut progress = Progress::new(self.clock);
        let mut shared = S::Schema::NO_SHARED;
        let mut info = PacketInfo::default();
        // The packet has been framed before, so this succeeds.
        if S::frame_packet(&mut cursor, &mut progress, shared.as_mut(), &mut info).is_ok() {
            info.complete(cursor.position(), progress.clock);
        }
        info
    }
}

impl<S: ReadStream> Clone for Packet<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: ReadStream> Copy for Packet<'_, S> {}

impl<S: ReadStream> fmt::Debug for Packet<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Packet")
            .field("offset", &self.offset)
            .field("info", &self.info())
            .finish()
    }
}
