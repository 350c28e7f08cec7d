//! Appending integers and floats of any width, unless the field cannot hold them.

use tsdl_metadata::model::{ByteOrder, Field, Float, Integer, Role, Type};
use tsdl_runtime::internal::{mask, reverse, sign_extend};
use tsdl_runtime::{Bits, Refusal};

use super::slots::LocalSlot;
use super::{Encoder, FIELD, Purpose};
use crate::events::value::WideNumber;

impl<const DRY: bool> Encoder<'_, '_, DRY> {
    /// Appends a given number of up to 64 bits, which is known to fit. `word` has its sign extended.
    #[inline(always)]
    pub(super) fn word(
        &mut self,
        field: &Field,
        bits: u32,
        order: ByteOrder,
        word: u64,
    ) -> Result<(), Refusal> {
        // A reader's clock follows every field that is mapped to it, and the next header counts from there.
        if field.role == Some(Role::Timestamp) {
            self.out.tick(word, bits);
        }
        self.store(field, bits, order, word)
    }

    /// Appends the low bits of `word` in a field that the writer fills in itself, such as a timestamp or a counter.
    #[inline(always)]
    pub fn low_bits(&mut self, field: &Field, mut word: u64) -> Result<(), Refusal> {
        let integer = field.integer().ok_or(Refusal::Class)?;
        // A sequence or a variant must agree with the value that a reader will find.
        if field.users > 0 {
            word &= mask(integer.bits);
            if integer.signed {
                word = sign_extend(word, integer.bits).cast_unsigned();
            }
        }
        self.store(field, integer.bits, integer.order, word)
    }

    /// Appends the low `bits` bits of `word`, and keeps all of it if `field` is a length or a tag.
    #[inline(always)]
    fn store(
        &mut self,
        field: &Field,
        bits: u32,
        order: ByteOrder,
        word: u64,
    ) -> Result<(), Refusal> {
        self.align(field)?;
        let is_plain = field.size.is_some() && !field.is_reversed();
        if is_plain {
            self.out.number(bits, order, word)?;
        } else {
            self.pack(field, word)?;
        }
        if let Some(slot) = field.local_slot {
            *self.slots.local_mut(slot) = LocalSlot::settled(word);
        }
        if let Some(slot) = field.shared_slot {
            *self.slots.shared_mut(slot) = word;
        }
        Ok(())
    }

    /// Appends `word` as a number of a variable length, or with its bits reversed.
    #[inline(never)]
    fn pack(&mut self, field: &Field, word: u64) -> Result<(), Refusal> {
        match (field.scalar(), field.variable_integer()) {
            (Some((bits, order)), _) => self.out.number(bits, order, reverse(word, bits)),
            (None, Some(integer)) => self.out.variable(word, integer.signed),
            (None, None) => Err(Refusal::Class),
        }
    }

    /// Appends `number` in a field whose type `ty` is `f32` or `f64`.
    #[inline(always)]
    pub(super) fn float(&mut self, field: &Field, ty: &Float, number: f64) -> Result<(), Refusal> {
        let word = if ty.bits() == 32 {
            to_f32(number, self.purpose)?.to_bits().into()
        } else {
            number.to_bits()
        };
        self.store(field, ty.bits(), ty.order, word)
    }

    /// Appends `number` in an integer or an enumeration of any width.
    #[inline]
    pub(super) fn signed(&mut self, field: &Field, number: i128) -> Result<(), Refusal> {
        let ty = field.integer().ok_or(Refusal::Values)?;
        if matches!(field.ty, Type::Boolean(_)) && number > 1 {
            Err(Refusal::OutOfRange(FIELD))
        } else if ty.bits > 64 {
            self.wide_integer(field, ty, number.cast_unsigned(), number < 0)
        } else if ty.range().contains(number) {
            self.word(field, ty.bits, ty.order, number as u64)
        } else {
            Err(Refusal::OutOfRange(FIELD))
        }
    }

    /// [`signed`](Self::signed), for a number that may be too large for an `i128`.
    pub(super) fn unsigned(&mut self, field: &Field, number: u128) -> Result<(), Refusal> {
        if let Ok(number) = i128::try_from(number) {
            return self.signed(field, number);
        }
        let ty = field.integer().ok_or(Refusal::Values)?;
        self.wide_integer(field, ty, number, false)
    }

    /// Appends the number whose two's complement ends in `low_bits`, and has only copies of its sign above them.
    #[cold]
    fn wide_integer(
        &mut self,
        field: &Field,
        ty: &Integer,
        low_bits: u128,
        is_negative: bool,
    ) -> Result<(), Refusal> {
        let reads_as_negative = match ty.bits {
            ..=128 => ty.signed && low_bits.cast_signed() < 0,
            129.. => ty.signed && is_negative,
        };
        if reads_as_negative != is_negative {
            return Err(Refusal::OutOfRange(FIELD));
        }
        self.align(field)?;
        if ty.bits <= 128 {
            return self.out.wide(ty.bits, ty.order, ty.signed, low_bits, FIELD);
        }
        let sign_byte = if is_negative { 0xFF } else { 0 };
        let mut bytes = low_bits.to_le_bytes().to_vec();
        bytes.resize(ty.bits.div_ceil(8) as usize, sign_byte);
        let bits = Bits::within(&bytes, 0, ty.bits.into(), ByteOrder::Little);
        self.out.bits(bits.width(), ty.order, bits, FIELD)
    }

    /// Appends the encoding of a wide integer, or of a float that is not Rust's.
    ///
    /// Bits do not say whether they are signed, so an integer of another width is taken to be as its field is.
    #[cold]
    pub(super) fn bits(&mut self, field: &Field, bits: Bits) -> Result<(), Refusal> {
        let (width, order) = field.scalar().ok_or(Refusal::Values)?;
        // Such an integer may be a length, a tag or a timestamp, and its value is never read as bits.
        let is_word = field.integer().is_some() && width <= 64;
        if is_word || bits.width() == 0 {
            return Err(Refusal::Values);
        }
        if bits.width() == u64::from(width) {
            self.align(field)?;
            let bits = if field.is_reversed() {
                bits.reversed()
            } else {
                bits
            };
            return self.out.bits(bits.width(), order, bits, FIELD);
        }
        match WideNumber::new(field, bits) {
            WideNumber::Unsigned(number) => self.unsigned(field, number),
            WideNumber::Signed(number) => self.signed(field, number),
            WideNumber::Huge(_) => Err(Refusal::OutOfRange(FIELD)),
            WideNumber::Float(_) => Err(Refusal::Values),
        }
    }
}

/// `number` as an `f32`. A stream needs it exactly. Binding takes the nearest, unless nothing of it would be left.
#[inline]
fn to_f32(number: f64, purpose: Purpose) -> Result<f32, Refusal> {
    let nearest = number as f32;
    if f64::from(nearest) == number || number.is_nan() {
        Ok(nearest)
    } else if nearest.is_infinite() || nearest == 0.0 {
        Err(Refusal::OutOfRange(FIELD))
    } else if purpose == Purpose::Binding {
        Ok(nearest)
    } else {
        Err(Refusal::Inexact)
    }
}
