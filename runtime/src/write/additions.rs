//! Fields that a store puts around the compiled header and context of each packet.

use super::{Output, PacketValues, Preamble, Refusal, Store};
use crate::bits::ByteOrder;
use crate::packet::MAGIC;

/// What lets readers join a stream's files and see which are gone, whatever fields the stream was compiled with.
///
/// The magic number and the stream's id, of 32 bits each, come before the header. The id is little-endian and the
/// compiled magic number becomes 0, so that the two can be declared as one id of 64 bits. Counters of 64 bits that the
/// context lacks follow it, with no padding. Packet 0 is left to the store.
#[derive(Clone, Copy, Debug)]
pub struct Additions {
    /// The byte order of the magic number and the counters.
    pub order: ByteOrder,
    /// The id of the stream.
    pub instance: u32,
    /// Whether the packet's number is added.
    pub has_sequence: bool,
    /// Whether the count of discarded events is added, as it was when the packet began.
    pub has_discarded: bool,
}

impl Additions {
    /// The bytes before the header. Fields that are aligned on no more than this keep their padding.
    pub const PREFIX_BYTES: u32 = 8;

    /// Does what [`Preamble::encode`] does, with the added fields.
    pub fn encode<const DRY: bool>(
        self,
        preamble: &mut impl Preamble,
        out: &mut Output<DRY>,
        values: &PacketValues,
    ) -> Result<[usize; 4], Refusal> {
        let mut prefix = out.run(0, Self::PREFIX_BYTES * 8)?;
        prefix.store(0, 32, self.order, MAGIC.into());
        prefix.store(32, 32, ByteOrder::Little, self.instance.into());
        let late_positions = preamble.encode(
            out,
            &PacketValues {
                magic: 0,
                ..*values
            },
        )?;
        if self.has_sequence {
            out.number(64, self.order, values.sequence)?;
        }
        if self.has_discarded {
            out.number(64, self.order, values.discarded())?;
        }
        Ok(late_positions)
    }
}

/// Appends a packet's header and context, with the `additions` of its store if that has any.
#[inline(always)]
pub(super) fn encode_preamble<T: Store, const DRY: bool>(
    additions: Option<Additions>,
    preamble: &mut impl Preamble,
    out: &mut Output<DRY>,
    values: &PacketValues,
) -> Result<[usize; 4], Refusal> {
    // The constant keeps this code out of firmware, whose stores add nothing.
    if T::HAS_ADDITIONS
        && let Some(additions) = additions
    {
        return additions.encode(preamble, out, values);
    }
    preamble.encode(out, values)
}
