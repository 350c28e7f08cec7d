//! The position of the fast framer, in the coarsest unit that its stream class allows.

use std::marker::PhantomData;

use tsdl_runtime::internal::Cursor;

/// What holds for all events of a stream class. The fast framer is compiled once for each mode.
pub trait Mode: Copy {
    /// Whether all shapes take whole bytes and nothing aligns. Positions then count bytes, which spares each load two
    /// shifts that the next event would have to wait for.
    const WHOLE_BYTES: bool;
    /// Whether any scope aligns.
    const PADDED: bool;
    /// The byte order of the integers that framing reads.
    const BIG_ENDIAN: bool;
}

/// The mode with these constants.
#[derive(Clone, Copy)]
pub struct ModeOf<const WHOLE_BYTES: bool, const PADDED: bool, const BIG_ENDIAN: bool>;

impl<const WHOLE_BYTES: bool, const PADDED: bool, const BIG_ENDIAN: bool> Mode
    for ModeOf<WHOLE_BYTES, PADDED, BIG_ENDIAN>
{
    const WHOLE_BYTES: bool = WHOLE_BYTES;
    const PADDED: bool = PADDED;
    const BIG_ENDIAN: bool = BIG_ENDIAN;
}

/// A [`Cursor`] for the mode `M`.
#[derive(Clone, Copy)]
pub struct Place<'a, M> {
    bytes: &'a [u8],
    units: u64,
    mode: PhantomData<M>,
}

impl<'a, M: Mode> Place<'a, M> {
    const UNIT_BITS: u64 = if M::WHOLE_BYTES { 8 } else { 1 };
    const UNITS_IN_A_BYTE: u64 = 8 / Self::UNIT_BITS;

    /// The place at bit `position` of `bytes`, unless that lies within a unit.
    #[inline(always)]
    pub fn new(bytes: &'a [u8], position: u64) -> Option<Self> {
        position.is_multiple_of(Self::UNIT_BITS).then_some(Self {
            bytes,
            units: position / Self::UNIT_BITS,
            mode: PhantomData,
        })
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The position in bits.
    #[inline(always)]
    pub fn position(self) -> u64 {
        self.units * Self::UNIT_BITS
    }

    /// The index of the byte that holds the position.
    #[inline(always)]
    pub fn byte_index(self) -> u64 {
        self.units / Self::UNITS_IN_A_BYTE
    }

    #[inline(always)]
    pub fn cursor(self) -> Cursor<'a> {
        Cursor::new(self.bytes, self.position())
    }

    /// Moves to the next multiple of `bits`, a power of two.
    #[inline(always)]
    pub fn align(&mut self, bits: u32) {
        if M::PADDED {
            let mut cursor = self.cursor();
            cursor.align(bits);
            self.units = cursor.position() / Self::UNIT_BITS;
        }
    }

    /// Moves `bits` on, which must be whole units.
    #[inline(always)]
    pub fn skip(&mut self, bits: u64) {
        self.units += bits / Self::UNIT_BITS;
    }

    /// Moves past `count` elements of so many `bits`, which must be whole units.
    #[inline(always)]
    pub fn skip_elements(&mut self, count: u64, bits: u64) {
        self.units += count * (bits / Self::UNIT_BITS);
    }

    /// The `N` bytes from the one at the position on.
    #[inline(always)]
    pub fn ahead<const N: usize>(self) -> Option<&'a [u8; N]> {
        let start = usize::try_from(self.byte_index()).ok()?;
        self.bytes.get(start..start.wrapping_add(N))?.first_chunk()
    }

    /// The bits from so many bits ahead on, as far as 8 bytes hold them. Big-endian ones start at the top of the word.
    #[inline(always)]
    pub fn word_at(mut self, offset: u64) -> Option<u64> {
        self.skip(offset);
        let phase = (self.position() + offset % Self::UNIT_BITS) % 8;
        let bytes = *self.ahead::<8>()?;
        Some(if M::BIG_ENDIAN {
            u64::from_be_bytes(bytes) << phase
        } else {
            u64::from_le_bytes(bytes) >> phase
        })
    }
}
