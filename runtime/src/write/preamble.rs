//! The generated encoder of a packet's header and context.

use super::{Output, PacketFormat, PacketValues, Preamble, Refusal, WriteStream};
use crate::schema::{Schema, SharedSlots};

/// The generated encoder of packet headers, with the lengths and tags that it keeps for events.
pub struct CompiledPreamble<'a, S: WriteStream> {
    /// The values that the user gave for every packet.
    pub fields: S::PacketFields<'a>,
    /// The lengths and tags of the open packet.
    pub shared: SharedSlots<S>,
    /// The lengths and tags of the packet that was last measured.
    pub measured: SharedSlots<S>,
}

impl<'a, S: WriteStream> CompiledPreamble<'a, S> {
    /// An encoder that has seen no packet yet.
    pub const fn new(fields: S::PacketFields<'a>) -> Self {
        Self {
            fields,
            shared: S::Schema::NO_SHARED,
            measured: S::Schema::NO_SHARED,
        }
    }
}

impl<S: WriteStream> Preamble for CompiledPreamble<'_, S> {
    #[inline]
    fn format(&self) -> PacketFormat {
        S::PACKET_FORMAT
    }

    #[inline]
    fn uuid(&self) -> [u8; 16] {
        S::Schema::UUID.unwrap_or_default()
    }

    #[inline]
    fn encode<const DRY: bool>(
        &mut self,
        out: &mut Output<DRY>,
        values: &PacketValues,
    ) -> Result<[usize; 4], Refusal> {
        let shared = if DRY {
            &mut self.measured
        } else {
            &mut self.shared
        };
        S::encode_packet(out, shared.as_mut(), values, &self.fields)
    }
}
