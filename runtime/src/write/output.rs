//! A position in a packet that is being written, and the steps that move it.

use super::run::{RunMut, pad_text};
use super::{Refusal, agree};
use crate::bits::{self, ByteOrder, copy, mask};
use crate::clock::extend;
use crate::nul::find_nul;
use crate::value::{Array, Bits, Encoding, Layout, Number, Text, VariableInteger, WideText};

/// Where fields are appended.
///
/// With `DRY`, nothing is stored and nothing is too large: the same code then only checks and measures an event.
#[derive(Debug)]
pub struct Output<'b, const DRY: bool> {
    bytes: &'b mut [u8],
    position: usize,
    /// The stream's clock, as a reader would know it here.
    clock: u64,
}

impl<'b, const DRY: bool> Output<'b, DRY> {
    /// An output at bit `position` of `bytes`, with the stream's clock at `clock`.
    #[inline]
    pub fn new(bytes: &'b mut [u8], position: usize, clock: u64) -> Self {
        Self {
            bytes,
            position,
            clock,
        }
    }

    /// The position in bits.
    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// The position within its byte.
    #[inline]
    pub fn phase(&self) -> u32 {
        (self.position % 8) as u32
    }

    /// The stream's clock, as a reader would know it here.
    #[inline]
    pub fn clock(&self) -> u64 {
        self.clock
    }

    /// Whether a timestamp of `bits` bits can tell a reader that the clock is at `now`.
    #[inline]
    pub fn reaches(&self, now: u64, bits: u32) -> bool {
        now.wrapping_sub(self.clock) <= mask(bits)
    }

    /// Notes a timestamp that [reaches](Self::reaches) `now`.
    #[inline]
    pub fn set_clock(&mut self, now: u64) {
        self.clock = now;
    }

    /// Notes a timestamp of `bits` bits.
    #[inline]
    pub fn tick(&mut self, timestamp: u64, bits: u32) {
        self.clock = extend(self.clock, timestamp, bits);
    }

    /// Takes `len` bytes from the one at the position, and moves `bits` bits on.
    ///
    /// Only a dry run checks for overflow. In a real one, whatever could overflow fails the bounds check.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take(&mut self, len: usize, bits: usize) -> Result<&mut [u8], Refusal> {
        let first = self.position / 8;
        if DRY {
            self.position = self.position.checked_add(bits).ok_or(Refusal::TooLarge)?;
            return Ok(&mut []);
        }
        self.position = self.position.wrapping_add(bits);
        self.bytes
            .get_mut(first..first.wrapping_add(len))
            .ok_or(Refusal::TooLarge)
    }

    #[inline]
    fn take_bytes(&mut self, len: usize) -> Result<&mut [u8], Refusal> {
        let bits = if DRY {
            len.saturating_mul(8)
        } else {
            len.wrapping_mul(8)
        };
        self.take(len, bits)
    }

    /// Pads with zeros to the next multiple of `bits`, a power of two.
    #[inline]
    pub fn align(&mut self, bits: u32) -> Result<(), Refusal> {
        // The last store has cleared the rest of its byte, so only whole bytes need zeros.
        let within_byte = self.position.wrapping_neg() & ((bits as usize).min(8) - 1);
        self.position = self.position.wrapping_add(within_byte);
        if bits > 8 {
            let padding = self.position.wrapping_neg() & (bits as usize - 1);
            self.take_bytes(padding / 8)?.fill(0);
        }
        Ok(())
    }

    /// Takes the next `bits` bits. `phase` is [`phase`](Self::phase), as a constant where it is known.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run(&mut self, phase: u32, bits: u32) -> Result<RunMut<'_>, Refusal> {
        Ok(RunMut {
            bytes: self.take((phase + bits).div_ceil(8) as usize, bits as usize)?,
            phase,
        })
    }

    /// Appends the low `bits` bits of `value`, for a width and a phase that are not constants.
    #[inline(always)]
    pub fn number(&mut self, bits: u32, order: ByteOrder, value: u64) -> Result<(), Refusal> {
        // With room to spare, one store of 8 bytes does: what it writes past the field is zeros.
        let whole = self
            .bytes
            .get_mut(self.position / 8..)
            .and_then(|rest| rest.first_chunk_mut::<8>());
        match whole.filter(|_| self.position.is_multiple_of(8)) {
            Some(bytes) if order == ByteOrder::Little => {
                *bytes = (value & mask(bits)).to_le_bytes()
            }
            Some(bytes) => *bytes = (value << (64 - bits)).to_be_bytes(),
            None => return self.bit_field(bits, order, value),
        }
        self.position += bits as usize;
        Ok(())
    }

    #[inline(never)]
    fn bit_field(&mut self, bits: u32, order: ByteOrder, value: u64) -> Result<(), Refusal> {
        self.run(self.phase(), bits)?.store(0, bits, order, value);
        Ok(())
    }

    /// Gives the integer at the earlier position `at` another value.
    pub fn replace(&mut self, at: usize, bits: u32, order: ByteOrder, value: u64) {
        bits::replace(self.bytes, at, bits, order, value);
    }

    /// Appends `bits` zero bits.
    pub fn zeros(&mut self, bits: u32) -> Result<(), Refusal> {
        self.run(self.phase(), bits)?.pad(0, bits);
        Ok(())
    }

    /// Appends a string and its terminator.
    #[inline]
    pub fn string(&mut self, text: Text, field: &'static str) -> Result<(), Refusal> {
        let mut bytes = text.all_bytes();
        if let Some(end) = find_nul(bytes) {
            // Zeros at the end are padding, as in a C buffer. Any other NUL would cut the text short.
            bytes = text.unpadded_bytes();
            if bytes.len() != end {
                return Err(Refusal::Nul(field));
            }
        }
        if let Some((terminator, target)) = self.take_bytes(bytes.len() + 1)?.split_last_mut() {
            copy(target, bytes);
            *terminator = 0;
        }
        Ok(())
    }

    /// Appends `len` bytes: the text, then zeros.
    #[inline]
    pub fn text(&mut self, len: u64, text: Text, field: &'static str) -> Result<(), Refusal> {
        let len = usize::try_from(len).map_err(|_| Refusal::TooLarge)?;
        pad_text(self.take_bytes(len)?, len, text, field)
    }

    /// Appends a BLOB, which must have `len` bytes.
    #[inline]
    pub fn blob(&mut self, len: u64, bytes: &[u8], field: &'static str) -> Result<(), Refusal> {
        agree(bytes.len(), len, field)?;
        copy(self.take_bytes(bytes.len())?, bytes);
        Ok(())
    }

    /// Appends a string in `encoding`, and its terminator.
    pub fn wide_string(
        &mut self,
        encoding: Encoding,
        text: WideText,
        field: &'static str,
    ) -> Result<(), Refusal> {
        let before_nul = text.before_nul();
        let len = before_nul
            .len_in(encoding)
            .next_multiple_of(encoding.unit_bytes());
        if has_more_than_zeros(text, before_nul) {
            return Err(Refusal::Nul(field));
        }
        self.wide_text(
            (len + encoding.unit_bytes()) as u64,
            encoding,
            before_nul,
            field,
        )
    }

    /// Appends `len` bytes: the text in `encoding`, then zeros.
    pub fn wide_text(
        &mut self,
        len: u64,
        encoding: Encoding,
        text: WideText,
        field: &'static str,
    ) -> Result<(), Refusal> {
        if let Some(bytes) = text.bytes_in(encoding) {
            return self.text(len, Text::new(bytes), field);
        }
        let before_nul = text.before_nul();
        let text = if has_more_than_zeros(text, before_nul) {
            text
        } else {
            before_nul
        };
        let spare = len.checked_sub(text.len_in(encoding) as u64);
        let spare = spare.ok_or(Refusal::OutOfRange(field))?;
        let unit_bits = 8 * encoding.unit_bytes() as u32;
        for unit in text
            .all_chars()
            .flat_map(|character| encoding.units(character))
        {
            self.run(0, unit_bits)?
                .store(0, unit_bits, encoding.order(), unit.into());
        }
        self.text(spare, Text::default(), field)
    }

    /// Appends `word` as a variable-length integer, in as few bytes as will hold it.
    #[inline]
    pub fn variable(&mut self, word: u64, signed: bool) -> Result<(), Refusal> {
        let integer = VariableInteger::shortest(word, signed);
        for (index, byte) in self.take_bytes(integer.len)?.iter_mut().enumerate() {
            *byte = integer.byte(index, signed);
        }
        Ok(())
    }

    /// Appends numbers that lie side by side.
    #[inline]
    pub fn numbers<'a, T: Number, L: Layout<'a, T>>(
        &mut self,
        array: &Array<'a, T, L>,
        order: ByteOrder,
    ) -> Result<(), Refusal> {
        let size = T::BITS as usize / 8;
        let targets = self
            .take_bytes(array.len().saturating_mul(size))?
            .chunks_exact_mut(size);
        let put = |(target, number): (&mut [u8], T)| {
            bits::store(target, 0, T::BITS, order, number.to_word())
        };
        match array.as_slice() {
            // A loop of its own for slices lets the compiler make it a block copy.
            Some(numbers) => targets.zip(numbers.iter().copied()).for_each(put),
            None => targets.zip(array).for_each(put),
        }
        Ok(())
    }

    /// Appends an integer of up to 128 bits, which must fit.
    pub fn wide(
        &mut self,
        bits: u32,
        order: ByteOrder,
        signed: bool,
        value: u128,
        field: &'static str,
    ) -> Result<(), Refusal> {
        let kept = if signed {
            bits::sign_extend_wide(value, bits).cast_unsigned()
        } else {
            (value << (128 - bits)) >> (128 - bits)
        };
        if kept != value {
            return Err(Refusal::OutOfRange(field));
        }
        let run = self.run(self.phase(), bits)?;
        bits::store_wide(run.bytes, run.phase as usize, bits, order, value);
        Ok(())
    }

    /// Appends an integer of any width, which must have that width.
    pub fn bits(
        &mut self,
        width: u64,
        order: ByteOrder,
        value: Bits,
        field: &'static str,
    ) -> Result<(), Refusal> {
        if value.width() != width {
            return Err(Refusal::OutOfRange(field));
        }
        for done in (0..width).step_by(64) {
            let count = (width - done).min(64);
            let low = if order == ByteOrder::Little {
                done
            } else {
                width - done - count
            };
            let count = count as u32;
            self.run(self.phase(), count)?
                .store(0, count, order, value.digits(low, count));
        }
        Ok(())
    }
}

/// Whether `text` has anything but zeros after the part `before_nul`. Zeros alone are padding, as in a C buffer.
fn has_more_than_zeros(text: WideText, before_nul: WideText) -> bool {
    let mut rest = text.all_chars().skip(before_nul.all_chars().count());
    rest.any(|character| character != '\0')
}

/// Encodes a struct at the start of `bytes`, and gives the number of bytes that it takes.
pub fn encode_alone(
    bytes: &mut [u8],
    encode: impl FnOnce(&mut Output<false>) -> Result<(), Refusal>,
) -> Result<usize, Refusal> {
    // The limit keeps positions in bits far from overflow.
    let len = bytes.len().min(usize::MAX / 16);
    let mut out = Output::new(&mut bytes[..len], 0, 0);
    encode(&mut out)?;
    Ok(out.position.div_ceil(8))
}
