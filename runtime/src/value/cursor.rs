//! A position in a packet, and the steps that move it.
//!
//! Methods named `try_*` are for framing, and check what they read. The others are for decoding what has been framed:
//! they cannot fail, and give zeros where framing would have failed.

use crate::bits::{self, ByteOrder, IS_SMALL};
use crate::nul::{BLOCK_BYTES, before_nul, find_nul};
use crate::packet::Fault;
use crate::value::{Bits, Encoding, Text, VariableInteger, WideText};

/// The longest run of fields behind one bounds check.
pub const MAX_RUN_BYTES: usize = 512;

/// The start of each UUID that identifies a schema. Metadata that has a packet's size here finds no whole number of bytes.
pub const SCHEMA_ID_PREFIX: [u8; 4] = *b"TSDL";

/// The most bits that an array is skipped by. A damaged count then stays far from overflow, and past any packet's end.
const MAX_SKIPPED_BITS: u64 = 1 << 56;

/// What a run is read from if its bytes are missing. It has a byte to spare, for a run that starts within one.
static ZEROS: [u8; MAX_RUN_BYTES + 1] = [0; MAX_RUN_BYTES + 1];

/// A bit position in bytes that are aligned as their packet is.
///
/// Padding and fields that nobody reads are skipped unchecked, so the position can pass the end. Whoever frames an
/// event compares the two once, afterwards.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> Cursor<'a> {
    /// How many bytes [`is_before_zeros`](Self::is_before_zeros) looks at.
    pub(crate) const ZERO_BYTES: usize = 16;

    /// Whether the next whole bytes are so many zeros that they may be a hole, and not an event.
    #[inline(always)]
    pub fn is_before_zeros(&self) -> bool {
        let rest = self.bytes().get(self.position().div_ceil(8) as usize..);
        rest.and_then(<[u8]>::first_chunk) == Some(&[0; Self::ZERO_BYTES])
    }

    /// A cursor at bit `position` of `bytes`.
    #[inline]
    pub const fn new(bytes: &'a [u8], position: u64) -> Self {
        Self { bytes, position }
    }

    /// All the bytes, also those before the position.
    #[inline]
    pub const fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The position in bits.
    #[inline]
    pub const fn position(&self) -> u64 {
        self.position
    }

    /// The position within its byte.
    #[inline]
    pub const fn phase(&self) -> u32 {
        (self.position % 8) as u32
    }

    /// Moves to the next multiple of `bits`, a power of two.
    #[inline]
    pub const fn align(&mut self, bits: u32) {
        self.position = (self.position + (bits as u64 - 1)) & !(bits as u64 - 1);
    }

    /// Moves `bits` bits on.
    #[inline]
    pub const fn skip(&mut self, bits: u64) {
        self.position += bits;
    }

    /// Moves past `count` elements of `size` bits that start every `stride` bits.
    #[inline]
    pub const fn skip_elements(&mut self, count: u64, stride: u64, size: u64) {
        // The last element has no padding after it.
        let bits = count.saturating_mul(stride).saturating_sub(stride - size);
        self.position += if bits < MAX_SKIPPED_BITS {
            bits
        } else {
            MAX_SKIPPED_BITS
        };
    }

    /// Fails if the position has passed the end.
    #[inline]
    pub const fn try_stay(&self) -> Result<(), Fault> {
        if self.position <= self.bytes.len() as u64 * 8 {
            Ok(())
        } else {
            Err(Fault::Overrun)
        }
    }

    /// [`skip_elements`](Self::skip_elements), for a count that may be damaged.
    #[inline]
    pub const fn try_skip_elements(
        &mut self,
        count: u64,
        stride: u64,
        size: u64,
    ) -> Result<(), Fault> {
        self.skip_elements(count, stride, size);
        self.try_stay()
    }

    /// The integer `offset` bits ahead, without moving.
    #[inline(always)]
    pub fn peek(&self, offset: u64, bits: u32, order: ByteOrder) -> u64 {
        bits::load(self.bytes, self.position + offset, bits, order)
    }

    /// Takes an integer of 1 to 64 bits.
    #[inline(always)]
    pub fn number(&mut self, bits: u32, order: ByteOrder) -> u64 {
        let number = self.peek(0, bits, order);
        self.position += u64::from(bits);
        number
    }

    /// The `N` bytes from the one at the position on, without moving.
    #[inline]
    pub fn ahead<const N: usize>(&self) -> Option<&'a [u8; N]> {
        self.slice(self.position / 8, N as u64)?.first_chunk()
    }

    /// Takes the next `bits` bits. `phase` is [`phase`](Self::phase), as a constant.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn try_run(&mut self, phase: u32, bits: u32) -> Result<Run<'a>, Fault> {
        let first = self.position / 8;
        self.position += u64::from(bits);
        let bytes = self
            .slice(first, (phase + bits).div_ceil(8).into())
            .ok_or(Fault::Overrun)?;
        Ok(Run::of_bytes(bytes, phase))
    }

    /// [`try_run`](Self::try_run), after framing.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run(&mut self, phase: u32, bits: u32) -> Run<'a> {
        // A stand-in of the same length lets the compiler drop the check of each field.
        let zeros = ZEROS
            .get(..(phase + bits).div_ceil(8) as usize)
            .unwrap_or_default();
        self.try_run(phase, bits)
            .unwrap_or(Run::of_bytes(zeros, phase))
    }

    /// [`try_run`](Self::try_run) where the phase depends on the data.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn try_shifted_run(&mut self, bits: u32) -> Result<Run<'a>, Fault> {
        let run = self.shifted_run(bits);
        self.try_stay().map(|()| run)
    }

    /// [`try_shifted_run`](Self::try_shifted_run), after framing.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn shifted_run(&mut self, bits: u32) -> Run<'a> {
        // The run's own bytes vary in number and would have to be copied. With those after them, one load will do.
        let run = Run {
            bytes: self.bytes,
            start: self.position,
            is_shifted: true,
        };
        self.position += u64::from(bits);
        run
    }

    /// Takes a string and its terminator.
    #[inline(always)]
    pub fn try_string(&mut self) -> Result<Text<'a>, Fault> {
        // Most strings end within one block, which is searched with no loop.
        if !IS_SMALL && let Some(block) = self.ahead() {
            let len = before_nul(block);
            if len < BLOCK_BYTES {
                self.position += (len as u64 + 1) * 8;
                return Ok(Text::new(&block[..len]));
            }
        }
        let tail = self.tail();
        let len = find_nul(tail);
        // Without a terminator the position passes the end, which tells the scanner that more bytes may help.
        self.position += (len.unwrap_or(tail.len()) as u64 + 1) * 8;
        len.and_then(|len| tail.get(..len))
            .map(Text::new)
            .ok_or(Fault::Overrun)
    }

    /// [`try_string`](Self::try_string), after framing.
    #[inline(always)]
    pub fn string(&mut self) -> Text<'a> {
        self.try_string().unwrap_or_default()
    }

    /// Takes `len` bytes of text.
    #[inline(always)]
    pub fn text(&mut self, len: u64) -> Text<'a> {
        let text = Text::new(self.slice(self.position / 8, len).unwrap_or_default());
        self.position += len * 8;
        text
    }

    /// Takes a string in `encoding`, and its terminator.
    pub fn try_wide_string(&mut self, encoding: Encoding) -> Result<WideText<'a>, Fault> {
        let tail = self.tail();
        // Without a terminator the position passes the end, as it does for any string.
        let text = self.wide_text(
            encoding.find_nul(tail).unwrap_or(tail.len()) as u64,
            encoding,
        );
        self.position += 8 * encoding.unit_bytes() as u64;
        self.try_stay().map(|()| text)
    }

    /// [`try_wide_string`](Self::try_wide_string), after framing.
    pub fn wide_string(&mut self, encoding: Encoding) -> WideText<'a> {
        self.try_wide_string(encoding).unwrap_or_default()
    }

    /// Takes `len` bytes of text in `encoding`.
    #[inline]
    pub fn wide_text(&mut self, len: u64, encoding: Encoding) -> WideText<'a> {
        WideText::encoded(self.blob(len), encoding)
    }

    /// Takes `len` bytes.
    #[inline]
    pub fn blob(&mut self, len: u64) -> &'a [u8] {
        self.text(len).all_bytes()
    }

    /// Takes a variable-length integer.
    #[inline]
    pub fn try_variable(&mut self, signed: bool) -> Result<VariableInteger, Fault> {
        let tail = self.tail();
        let integer = VariableInteger::read(tail, signed);
        let len = match integer {
            Ok(integer) => integer.len,
            // The position passes the end, which tells the scanner that more bytes may help.
            Err(Fault::Overrun) => tail.len() + 1,
            Err(_) => 0,
        };
        self.position += 8 * len as u64;
        integer
    }

    /// The value of [`try_variable`](Self::try_variable), after framing.
    #[inline]
    pub fn variable(&mut self, signed: bool) -> u64 {
        self.try_variable(signed).unwrap_or_default().word
    }

    /// Takes an integer of up to 128 bits.
    #[inline]
    pub fn wide(&mut self, bits: u32, order: ByteOrder) -> u128 {
        let start = self.position;
        self.position += u64::from(bits);
        bits::load_wide(self.bytes, start, bits, order)
    }

    /// Takes an integer of any width.
    #[inline(always)]
    pub fn bits(&mut self, width: u64, order: ByteOrder) -> Bits<'a> {
        let start = self.position;
        self.position += width;
        Bits::within(self.bytes, start, width, order)
    }

    /// Takes a packet's UUID, which must be `expected`. If the metadata expects none, it must not identify a schema.
    pub fn try_uuid(&mut self, expected: Option<&[u8; 16]>) -> Result<(), Fault> {
        let found = self.text(16);
        self.try_stay()?;
        let is_right = match expected {
            Some(uuid) => uuid == found.all_bytes(),
            None => !found.all_bytes().starts_with(&SCHEMA_ID_PREFIX),
        };
        if is_right { Ok(()) } else { Err(Fault::Uuid) }
    }

    /// The bytes from the one at the position on.
    #[inline]
    fn tail(&self) -> &'a [u8] {
        let first = usize::try_from(self.position / 8).ok();
        first
            .and_then(|first| self.bytes.get(first..))
            .unwrap_or_default()
    }

    #[inline]
    fn slice(&self, first: u64, len: u64) -> Option<&'a [u8]> {
        let start = usize::try_from(first).ok()?;
        let end = usize::try_from(first + len).ok()?;
        self.bytes.get(start..end)
    }
}

/// Fields at constant offsets, already checked to be there.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    bytes: &'a [u8],
    /// The position in `bytes` at which the run starts.
    start: u64,
    /// Whether that depends on the data. The compiler always knows this, and keeps only one way of loading.
    is_shifted: bool,
}

impl<'a> Run<'a> {
    /// The run that starts at bit `phase` of `bytes`.
    #[inline(always)]
    fn of_bytes(bytes: &'a [u8], phase: u32) -> Self {
        Self {
            bytes,
            start: phase.into(),
            is_shifted: false,
        }
    }

    /// The integer of 1 to 64 bits at `offset`.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn load(&self, offset: u32, bits: u32, order: ByteOrder) -> u64 {
        if self.is_shifted && offset + bits <= bits::LEADING_BITS {
            // The fields at the start of a run then share one load.
            let word = bits::load_leading(self.bytes, self.start, order);
            let shift = match order {
                ByteOrder::Little => offset,
                ByteOrder::Big => 64 - offset - bits,
            };
            return bits::bit_field(word, shift, bits);
        }
        bits::load(self.bytes, self.start + u64::from(offset), bits, order)
    }

    /// The `len` bytes of text at `offset`.
    #[inline(always)]
    pub fn text(&self, offset: u32, len: usize) -> Text<'a> {
        let first = ((self.start + u64::from(offset)) / 8) as usize;
        Text::new(self.bytes.get(first..first + len).unwrap_or_default())
    }
}
