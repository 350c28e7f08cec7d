//! Appending dynamic values as fields of the model's types.

use tsdl_metadata::model::{self, ByteOrder, Field, Integer, Length, Slot, Type, Variant};
use tsdl_runtime::internal::{Output, agree, fit_signed, mask};
use tsdl_runtime::{Bits, Refusal, Text};

use crate::events::value::{Array, Struct, Value};

/// Errors of dynamic writing cannot name a field, whose name does not live as long as they do.
const FIELD: &str = "a field";

/// The value of a length or a tag.
#[derive(Clone, Copy, Default)]
struct Kept {
    value: u64,
    /// Its position, width and byte order, while it is still a zero that waits for its user to give it a value.
    unsettled: Option<(usize, u32, ByteOrder)>,
}

/// What an encoder is used for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// One scope in another layout. It gives the lengths and tags of other scopes whatever values it needs.
    Binding,
    /// Part of a stream. It must agree with the lengths and tags of earlier scopes.
    Stream {
        /// Whether what follows the NUL in an array of characters becomes zeros.
        clears_stale_text: bool,
    },
}

pub struct Encoder<'o, 'b, const DRY: bool> {
    out: &'o mut Output<'b, DRY>,
    /// The first few local slots, and then the others.
    first: [Kept; 4],
    others: Vec<Kept>,
    shared: Vec<u64>,
    purpose: Purpose,
}

impl<'o, 'b, const DRY: bool> Encoder<'o, 'b, DRY> {
    /// An encoder that starts with the values of the `shared` slots.
    #[inline]
    pub fn new(out: &'o mut Output<'b, DRY>, purpose: Purpose, shared: &[u64]) -> Self {
        Self {
            out,
            first: [Kept::default(); 4],
            others: Vec::new(),
            shared: shared.to_vec(),
            purpose,
        }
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
        self.others
            .resize(self.others.len().max(other + 1), Kept::default());
        &mut self.others[other]
    }

    fn shared(&mut self, index: u32) -> &mut u64 {
        self.shared
            .resize(self.shared.len().max(index as usize + 1), 0);
        &mut self.shared[index as usize]
    }

    #[inline(always)]
    pub fn align(&mut self, field: &Field) -> Result<(), Refusal> {
        if self.position() & (field.alignment as usize - 1) == 0 {
            Ok(())
        } else {
            self.pad(field.alignment)
        }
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
            Slot::Shared(index) if self.purpose == Purpose::Binding => {
                *self.shared(index) = value;
                return Ok(());
            }
            Slot::Shared(index) if *self.shared(index) == value => return Ok(()),
            Slot::Shared(_) => return Err(Refusal::Disagrees(FIELD)),
        };
        match std::mem::replace(
            self.local(index),
            Kept {
                value,
                unsettled: None,
            },
        ) {
            Kept {
                unsettled: Some((position, bits, order)),
                ..
            } => self.out.replace(position, bits, order, value),
            kept if kept.value != value => return Err(Refusal::Disagrees(FIELD)),
            _ => {}
        }
        Ok(())
    }

    /// Makes the tag of `variant` select the option at `index`.
    pub fn select(&mut self, variant: &Variant, index: usize) -> Result<(), Refusal> {
        let choice = variant.choices.get(index).ok_or(Refusal::Values)?;
        let is_settled = match variant.tag.slot {
            Slot::Local(slot) => self.local(slot).unsettled.is_none(),
            Slot::Shared(_) => self.purpose != Purpose::Binding,
        };
        if !is_settled {
            let first = choice.ranges.first().ok_or(Refusal::Values)?;
            return self.settle(variant.tag.slot, first.low as u64);
        }
        let is_selected = variant.select(self.peek(variant.tag.slot)) == Some(index);
        if is_selected {
            Ok(())
        } else {
            Err(Refusal::Disagrees(FIELD))
        }
    }

    /// Appends the low bits of `word` as a number of up to 64 bits.
    #[inline(always)]
    pub fn word(
        &mut self,
        field: &Field,
        (bits, order): (u32, ByteOrder),
        word: u64,
    ) -> Result<(), Refusal> {
        self.align(field)?;
        self.out.number(bits, order, word)?;
        if let Some(slot) = field.local_slot {
            *self.local(slot) = Kept {
                value: word,
                unsettled: None,
            };
        }
        if let Some(slot) = field.shared_slot {
            *self.shared(slot) = word;
        }
        Ok(())
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<(), Refusal> {
        self.out.text(bytes.len() as u64, Text::new(bytes), FIELD)
    }

    /// Appends `text` as a string. For binding it comes from an array, and ends at its first NUL.
    #[inline(never)]
    fn string(&mut self, field: &Field, text: Text) -> Result<(), Refusal> {
        self.align(field)?;
        // Text that has a NUL is rare, and one search for it is enough for the rest.
        match self.out.string(text, FIELD) {
            Err(Refusal::Nul(_)) if self.purpose == Purpose::Binding => {
                self.out.string(Text::new(text.as_bytes()), FIELD)
            }
            result => result,
        }
    }

    #[cold]
    fn wide(&mut self, field: &Field, value: &Value) -> Result<(), Refusal> {
        let (width, order) = field.scalar().ok_or(Refusal::Values)?;
        self.align(field)?;
        let (integer, number) = match (value, field.integer()) {
            (Value::Bits(bits), _) if bits.width() == u64::from(width) => {
                return self.out.bits(bits.width(), order, *bits, FIELD);
            }
            (Value::Bits(bits), Some(integer)) => (integer, widen(bits, integer)),
            (_, Some(integer)) => {
                let number = value.as_i128().ok_or(Refusal::Values)?;
                (
                    integer,
                    Some(number).filter(|&number| integer.signed || number >= 0),
                )
            }
            (_, None) => return Err(Refusal::Values),
        };
        let number = number
            .filter(|_| width <= 128)
            .ok_or(Refusal::OutOfRange(FIELD))?;
        self.out
            .wide(width, order, integer.signed, number.cast_unsigned(), FIELD)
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
            (
                Value::Signed(number),
                Type::Integer(
                    ty @ Integer {
                        bits: ..=64,
                        signed: true,
                        ..
                    },
                ),
            ) => self.word(
                field,
                (ty.bits, ty.order),
                fit_signed(number, ty.bits, FIELD)?,
            ),
            (Value::Float(number), Type::Float(ty)) if ty.is_native() => {
                let word = if ty.bits() == 32 {
                    narrow(number)?.to_bits().into()
                } else {
                    number.to_bits()
                };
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
                let number = value
                    .as_i128()
                    .filter(|&number| integer.range().contains(number));
                self.word(
                    field,
                    (integer.bits, integer.order),
                    number.ok_or(Refusal::OutOfRange(FIELD))? as u64,
                )
            }
            (Type::Float(float), Value::Float(_), _) if float.is_native() => {
                self.value(field, value)
            }
            (Type::String, Value::Text(text), _) => self.string(field, text),
            (Type::Text(length), Value::Text(text), _) => {
                let given_len = text.all_bytes().len() as u64;
                let (len, text) = match length {
                    Length::Fixed(len)
                        if self.purpose
                            == (Purpose::Stream {
                                clears_stale_text: true,
                            }) =>
                    {
                        (*len, Text::new(text.as_bytes()))
                    }
                    Length::Fixed(len) => (*len, text),
                    Length::Field(length) => {
                        self.settle(length.slot, given_len)?;
                        (given_len, text)
                    }
                };
                self.align(field)
                    .and_then(|()| self.out.text(len, text, FIELD))
            }
            (Type::Struct(_), Value::Struct(members), _) => self.members(field, members),
            (Type::Array(array), Value::Array(elements), _) => {
                self.elements(field, array, elements)
            }
            (Type::Variant(variant), Value::Variant(option), _) => {
                self.select(variant, option.index())?;
                self.other(&variant.choices[option.index()].field, option.value())
            }
            _ => self.wide(field, &value),
        }
    }

    /// Appends an array or a sequence.
    #[inline(never)]
    pub fn elements(
        &mut self,
        field: &Field,
        array: &model::Array,
        elements: Array,
    ) -> Result<(), Refusal> {
        self.begin_array(field, &array.length, elements.len())?;
        elements.iter().try_for_each(
            #[inline(always)]
            |element| self.value(&array.element, element),
        )
    }

    /// Appends a struct.
    #[inline(never)]
    pub fn members(&mut self, field: &Field, values: Struct) -> Result<(), Refusal> {
        if values.fields().len() != field.members().len() {
            return Err(Refusal::Values);
        }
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
    pub fn begin_array(
        &mut self,
        field: &Field,
        length: &Length,
        len: usize,
    ) -> Result<(), Refusal> {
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
            Type::Struct(inner) => inner
                .members
                .iter()
                .try_for_each(|member| self.zero(member)),
            Type::Array(array) => {
                (0..count(self, &array.length)).try_for_each(|_| self.zero(&array.element))
            }
            Type::Text(length) => {
                let len = count(self, length);
                self.out.text(len, Text::default(), FIELD)
            }
            Type::String => self.out.string(Text::default(), FIELD),
            Type::Variant(variant) => {
                let index = variant.select(self.peek(variant.tag.slot)).unwrap_or(0);
                self.select(variant, index)
                    .and_then(|()| self.zero(&variant.choices[index].field))
            }
            Type::Integer(_) | Type::Enumeration(_) | Type::Float(_) => {
                let (position, (bits, order)) =
                    (self.position(), field.scalar().ok_or(Refusal::Class)?);
                field.local_slot.into_iter().for_each(|slot| {
                    *self.local(slot) = Kept {
                        value: 0,
                        unsettled: Some((position, bits, order)),
                    }
                });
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

/// The nearest `f32`, unless `number` is so large or so small that nothing of it would be left.
#[inline]
fn narrow(number: f64) -> Result<f32, Refusal> {
    let nearest = number as f32;
    let is_lost = nearest.is_finite() != number.is_finite() || (nearest == 0.0) != (number == 0.0);
    if is_lost {
        Err(Refusal::OutOfRange(FIELD))
    } else {
        Ok(nearest)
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
