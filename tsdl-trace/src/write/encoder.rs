//! Appending dynamic values as fields of the model's types.

use tsdl_metadata::model::{self, ByteOrder, Field, Integer, Length, Slot, Type, Variant};
use tsdl_runtime::internal::{Output, agree, fit_signed, mask};
use tsdl_runtime::{Bits, Refusal, Text};

use crate::value::{Array, Struct, Value};

/// Errors of dynamic writing cannot name a field, whose name does not live as long as they do.
const FIELD: &str = "a field";

/// The value of a length or a tag.
#[derive(Clone, Copy, Default)]
struct Kept {
    value: u64,
    /// Its position, width and byte order, while it is still a zero that waits for its user to give it a value.
    unsettled: Option<(usize, u32, ByteOrder)>,
}

pub struct Encoder<'o, 'b, const DRY: bool> {
    out: &'o mut Output<'b, DRY>,
    /// The first few local slots, and then the others.
    first: [Kept; 4],
    others: Vec<Kept>,
    shared: Vec<u64>,
}

impl<'o, 'b, const DRY: bool> Encoder<'o, 'b, DRY> {
    #[inline]
    pub fn new(out: &'o mut Output<'b, DRY>) -> Self {
        Self { out, first: [Kept::default(); 4], others: Vec::new(), shared: Vec::new() }
    }

    pub fn into_shared(self) -> Vec<u64> {
        self.shared
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.out.position()
    }

    #[inline]
    fn local(&mut self, index: u32) -> &mut Kept {
        let Some(other) = (index as usize).checked_sub(self.first.len()) else {
            return &mut self.first[index as usize];
        };
        self.others.resize(self.others.len().max(other + 1), Kept::default());
        &mut self.others[other]
    }

    fn shared(&mut self, index: u32) -> &mut u64 {
        self.shared.resize(self.shared.len().max(index as usize + 1), 0);
        &mut self.shared[index as usize]
    }

    #[inline(always)]
    pub fn align(&mut self, field: &Field) -> Result<(), Refusal> {
        if self.position() & (field.alignment as usize - 1) == 0 { Ok(()) } else { self.pad(field.alignment) }
    }

    #[inline(never)]
    fn pad(&mut self, alignment: u32) -> Result<(), Refusal> {
        self.out.align(alignment)
    }

    /// Gives a length or a tag the value that its user needs. It is an error if it has another.
    #[inline]
    pub fn settle(&mut self, slot: Slot, value: u64) -> Result<(), Refusal> {
        let index = match slot {
            Slot::Local(index) => index,
            Slot::Shared(index) => {
                *self.shared(index) = value;
                return Ok(());
            }
        };
        match std::mem::replace(self.local(index), Kept { value, unsettled: None }) {
            Kept { unsettled: Some((position, bits, order)), .. } => self.out.replace(position, bits, order, value),
            kept if kept.value != value => return Err(Refusal::Disagrees(FIELD)),
            _ => {}
        }
        Ok(())
    }

    /// Makes the tag of `variant` select the option at `index`.
    pub fn select(&mut self, variant: &Variant, index: usize) -> Result<(), Refusal> {
        let is_selected = matches!(variant.tag.slot, Slot::Local(slot) if self.local(slot).unsettled.is_none() && variant.select(self.local(slot).value) == Some(index));
        let first = variant.choices.get(index).and_then(|choice| choice.ranges.first()).ok_or(Refusal::Class)?;
        if is_selected { Ok(()) } else { self.settle(variant.tag.slot, first.low as u64) }
    }

    /// Appends the low bits of `word` as a number of up to 64 bits.
    #[inline(always)]
    pub fn word(&mut self, field: &Field, (bits, order): (u32, ByteOrder), word: u64) -> Result<(), Refusal> {
        self.align(field)?;
        self.out.number(bits, order, word)?;
        if let Some(slot) = field.local_slot {
            *self.local(slot) = Kept { value: word, unsettled: None };
        }
        Ok(())
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<(), Refusal> {
        self.out.text(bytes.len() as u64, Text::new(bytes), FIELD)
    }

    /// Appends `text` up to its first NUL.
    #[inline(never)]
    fn string(&mut self, field: &Field, text: Text) -> Result<(), Refusal> {
        self.align(field)?;
        // Text that has a NUL is rare, and one search for it is enough for the rest.
        match self.out.string(text, FIELD) {
            Err(Refusal::Nul(_)) => self.out.string(Text::new(text.as_bytes()), FIELD),
            result => result,
        }
    }

    #[cold]
    fn wide(&mut self, field: &Field, value: &Value) -> Result<(), Refusal> {
        let (width, order) = field.scalar().ok_or(Refusal::Class)?;
        self.align(field)?;
        let number = match (value, field.integer()) {
            (Value::Bits(bits), _) if bits.width() == u64::from(width) => {
                return self.out.bits(bits.width(), order, *bits, FIELD);
            }
            (Value::Bits(bits), Some(integer)) => widen(bits, integer),
            _ => value.as_i128(),
        };
        let signed = field.integer().is_some_and(|integer| integer.signed);
        self.out.wide(
            width,
            order,
            signed,
            number.filter(|_| width <= 128).ok_or(Refusal::OutOfRange(FIELD))?.cast_unsigned(),
            FIELD,
        )
    }

    /// Appends any value.
    #[inline(always)]
    pub fn value(&mut self, field: &Field, value: Value) -> Result<(), Refusal> {
        match (value, &field.ty) {
            (Value::Unsigned(word), Type::Integer(ty @ Integer { bits: ..=64, .. }))
                if word <= mask(ty.bits) >> u8::from(ty.signed) =>
            {
                self.word(field, (ty.bits, ty.order), word)
            }
            (Value::Signed(number), Type::Integer(ty @ Integer { bits: ..=64, signed: true, .. })) => {
                self.word(field, (ty.bits, ty.order), fit_signed(number, ty.bits, FIELD)?)
            }
            (Value::Float(number), Type::Float(ty)) if ty.is_native() => {
                let word = if ty.bits() == 32 { (number as f32).to_bits().into() } else { number.to_bits() };
                self.word(field, (ty.bits(), ty.order), word)
            }
            (Value::Text(text), Type::String) => self.string(field, text),
            (value, _) => self.other(field, value),
        }
    }

    /// [`value`](Self::value), where it is too rare to be inlined.
    #[inline(never)]
    pub fn other(&mut self, field: &Field, value: Value) -> Result<(), Refusal> {
        match (&field.ty, value, field.integer()) {
            (_, _, Some(integer)) if integer.bits <= 64 => {
                let number = value.as_i128().filter(|&number| integer.range().contains(number));
                self.word(field, (integer.bits, integer.order), number.ok_or(Refusal::OutOfRange(FIELD))? as u64)
            }
            (Type::Float(float), Value::Float(_), _) if float.is_native() => self.value(field, value),
            (Type::String, Value::Text(text), _) => self.string(field, text),
            (Type::Text(length), Value::Text(text), _) => {
                let len = text.all_bytes().len() as u64;
                let len = match length {
                    Length::Fixed(len) => *len,
                    Length::Field(length) => self.settle(length.slot, len).map(|()| len)?,
                };
                self.align(field).and_then(|()| self.out.text(len, text, FIELD))
            }
            (Type::Struct(_), Value::Struct(members), _) => self.members(field, members),
            (Type::Array(array), Value::Array(elements), _) => self.elements(field, array, elements),
            (Type::Variant(variant), Value::Variant(option), _) => {
                self.select(variant, option.index())?;
                self.other(&variant.choices[option.index()].field, option.value())
            }
            _ => self.wide(field, &value),
        }
    }

    /// Appends an array or a sequence.
    #[inline(never)]
    pub fn elements(&mut self, field: &Field, array: &model::Array, elements: Array) -> Result<(), Refusal> {
        self.begin_array(field, &array.length, elements.len())?;
        elements.iter().try_for_each(
            #[inline(always)]
            |element| self.value(&array.element, element),
        )
    }

    /// Appends a struct.
    #[inline(never)]
    pub fn members(&mut self, field: &Field, values: Struct) -> Result<(), Refusal> {
        let (mut members, mut result) = (field.members().iter(), self.align(field));
        values.iter().for_each(
            #[inline(always)]
            |(_, value)| {
                if let (Ok(()), Some(member)) = (result, members.next()) {
                    result = self.value(member, value);
                }
            },
        );
        result
    }

    /// Starts an array or a sequence of `len` elements.
    #[inline]
    pub fn begin_array(&mut self, field: &Field, length: &Length, len: usize) -> Result<(), Refusal> {
        self.align(field)?;
        match length {
            Length::Field(length) => self.settle(length.slot, len as u64),
            Length::Fixed(expected) => agree(len, *expected, FIELD),
        }
    }

    /// Appends the least that `field` can hold. A length or a tag in it is left for its user to settle.
    pub fn zero(&mut self, field: &Field) -> Result<(), Refusal> {
        self.align(field)?;
        let count = |encoder: &mut Self, length: &Length| match length {
            Length::Fixed(count) => *count,
            Length::Field(length) => encoder.peek(length.slot),
        };
        match &field.ty {
            Type::Struct(inner) => inner.members.iter().try_for_each(|member| self.zero(member)),
            Type::Array(array) => (0..count(self, &array.length)).try_for_each(|_| self.zero(&array.element)),
            Type::Text(length) => {
                let len = count(self, length);
                self.out.text(len, Text::default(), FIELD)
            }
            Type::String => self.out.string(Text::default(), FIELD),
            Type::Variant(variant) => {
                let index = variant.select(self.peek(variant.tag.slot)).unwrap_or(0);
                self.select(variant, index).and_then(|()| self.zero(&variant.choices[index].field))
            }
            Type::Integer(_) | Type::Enumeration(_) | Type::Float(_) => {
                let (position, (bits, order)) = (self.position(), field.scalar().ok_or(Refusal::Class)?);
                field
                    .local_slot
                    .into_iter()
                    .for_each(|slot| *self.local(slot) = Kept { value: 0, unsettled: Some((position, bits, order)) });
                self.out.zeros(bits)
            }
        }
    }

    fn peek(&mut self, slot: Slot) -> u64 {
        match slot {
            Slot::Local(index) => self.local(index).value,
            Slot::Shared(index) => *self.shared(index),
        }
    }
}

/// The value of an integer of up to 128 bits, taken as signed if the wider `target` is and its own top bit is set.
fn widen(bits: &Bits, target: &Integer) -> Option<i128> {
    let value = bits.to_u128();
    (bits.width() <= 128).then(|| {
        if target.signed {
            tsdl_runtime::internal::sign_extend_wide(value, bits.width() as u32)
        } else {
            value.cast_signed()
        }
    })
}
