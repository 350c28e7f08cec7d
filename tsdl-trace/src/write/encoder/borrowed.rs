//! Appending a [`Value`], which borrows from a trace or from the caller.

use tsdl_metadata::model::{self, Field, Length, Type};
use tsdl_runtime::internal::{fit_signed, mask};
use tsdl_runtime::{Refusal, Text, WideText};

use super::{Encoder, FIELD, Purpose};
use crate::events::value::{Array, Struct, Value};

impl<const DRY: bool> Encoder<'_, '_, DRY> {
    /// Appends any value. The commonest pairs of value and type are inlined, and the others take a call.
    #[inline(always)]
    pub fn value(&mut self, field: &Field, value: Value) -> Result<(), Refusal> {
        match (value, &field.ty) {
            // A signed field has one bit less for a number that is not negative.
            (Value::Unsigned(word), Type::Integer(ty))
                if ty.bits <= 64 && word <= mask(ty.bits) >> u8::from(ty.signed) =>
            {
                self.word(field, ty.bits, ty.order, word)
            }
            (Value::Signed(number), Type::Integer(ty)) if ty.bits <= 64 && ty.signed => {
                let word = fit_signed(number, ty.bits, FIELD)?;
                self.word(field, ty.bits, ty.order, word)
            }
            (Value::Float(number), Type::Float(ty)) if ty.is_native() => {
                self.float(field, ty, number)
            }
            (Value::Text(text), Type::String) => self.string(field, text),
            (value, _) => self.rare_value(field, value),
        }
    }

    /// [`value`](Self::value), where it is too rare to be inlined.
    #[inline(never)]
    pub fn rare_value(&mut self, field: &Field, value: Value) -> Result<(), Refusal> {
        match (&field.ty, value) {
            (Type::Integer(_) | Type::Float(_), Value::Bits(bits)) => self.bits(field, bits),
            (Type::Integer(_) | Type::Enumeration(_) | Type::Boolean(_) | Type::BitMap(_), _) => {
                self.signed(field, value.as_i128().ok_or(Refusal::Values)?)
            }
            (Type::Float(ty), Value::Float(number)) if ty.is_native() => {
                self.float(field, ty, number)
            }
            (Type::String, Value::Text(text)) => self.string(field, text),
            (Type::Text(length), Value::Text(text)) => self.characters(field, length, text),
            (Type::Struct(_), Value::Struct(members)) => self.members(field, members),
            (Type::Array(array), Value::Array(elements)) => self.elements(field, array, elements),
            (Type::Variant(variant), Value::Variant(option)) => {
                self.select(variant, option.index())?;
                self.rare_value(&variant.choices[option.index()].field, option.value())
            }
            (Type::Variant(variant), Value::Optional(optional)) => {
                self.optional(variant, optional.value())
            }
            (Type::Blob(blob), Value::Blob(bytes)) => {
                self.begin_array(field, &blob.length, bytes.len())?;
                self.bytes(bytes)
            }
            (Type::Array(array), Value::Blob(bytes)) => {
                self.begin_array(field, &array.length, bytes.len())?;
                bytes
                    .iter()
                    .try_for_each(|&byte| self.value(&array.element, Value::Unsigned(byte.into())))
            }
            (Type::Blob(blob), Value::Array(elements)) => {
                let byte = |element: Value| u8::try_from(element.as_u64()?).ok();
                let bytes: Option<Vec<u8>> = elements.iter().map(byte).collect();
                self.begin_array(field, &blob.length, elements.len())?;
                self.bytes(&bytes.ok_or(Refusal::Values)?)
            }
            (Type::WideText(ty), Value::WideText(text)) => self.wide_text(field, ty, text),
            (Type::WideText(ty), Value::Text(text)) => {
                let text = str::from_utf8(text.all_bytes()).map_err(|_| Refusal::Values)?;
                self.wide_text(field, ty, text.into())
            }
            (Type::String, Value::WideText(text)) => {
                self.string(field, text.to_string().as_str().into())
            }
            // A struct that only gives its second member a length or a tag takes the value of that.
            (Type::Struct(inner), _) if field.derived_members() == [Some(1), None] => {
                self.align(field)?;
                self.zero(&inner.members[0])?;
                self.rare_value(&inner.members[1], value)
            }
            (
                Type::Float(_)
                | Type::WideText(_)
                | Type::Blob(_)
                | Type::String
                | Type::Text(_)
                | Type::Struct(_)
                | Type::Array(_)
                | Type::Variant(_),
                _,
            ) => Err(Refusal::Values),
        }
    }

    /// Appends the `content` of an optional field, if there is any.
    fn optional(
        &mut self,
        optional: &model::Variant,
        content: Option<Value>,
    ) -> Result<(), Refusal> {
        match content {
            Some(value) => {
                self.select(optional, model::Variant::PRESENT)?;
                self.rare_value(&optional.choices[model::Variant::PRESENT].field, value)
            }
            None => self.select(optional, model::Variant::ABSENT),
        }
    }

    fn wide_text(
        &mut self,
        field: &Field,
        ty: &model::WideText,
        text: WideText,
    ) -> Result<(), Refusal> {
        self.align(field)?;
        let len = match &ty.length {
            None if self.purpose == Purpose::Binding => {
                return self.out.wide_string(ty.encoding, text.before_nul(), FIELD);
            }
            None => return self.out.wide_string(ty.encoding, text, FIELD),
            Some(Length::Fixed(len))
                if self.purpose
                    == (Purpose::Stream {
                        clears_stale_text: true,
                    }) =>
            {
                return self
                    .out
                    .wide_text(*len, ty.encoding, text.before_nul(), FIELD);
            }
            Some(Length::Fixed(len)) => *len,
            Some(Length::Field(length)) => {
                let len = text.len_in(ty.encoding) as u64;
                self.settle(length.slot, len)?;
                len
            }
        };
        self.out.wide_text(len, ty.encoding, text, FIELD)
    }

    /// Appends `text` as a string. For binding it comes from an array, and ends at its first NUL.
    #[inline(never)]
    fn string(&mut self, field: &Field, text: Text) -> Result<(), Refusal> {
        self.align(field)?;
        // Text that has a NUL is rare, so the output's own search for one is the only search that most text gets.
        match self.out.string(text, FIELD) {
            Err(Refusal::Nul(_)) if self.purpose == Purpose::Binding => {
                self.out.string(Text::new(text.as_bytes()), FIELD)
            }
            result => result,
        }
    }

    /// Appends `text` as an array or a sequence of characters.
    #[inline]
    fn characters(&mut self, field: &Field, length: &Length, text: Text) -> Result<(), Refusal> {
        self.align(field)?;
        match length {
            Length::Fixed(len) => match self.purpose {
                Purpose::Stream {
                    clears_stale_text: true,
                } => self.out.text(*len, Text::new(text.as_bytes()), FIELD),
                Purpose::Stream { .. } | Purpose::Binding => self.out.text(*len, text, FIELD),
            },
            Length::Field(length) => {
                let len = text.all_bytes().len() as u64;
                self.settle(length.slot, len)?;
                self.out.text(len, text, FIELD)
            }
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
        let mut members = field.members().iter();
        let mut result = self.align(field);
        // `for_each` cannot stop at an error, but it is the fast way through a struct's values.
        values.iter().for_each(
            #[inline(always)]
            |(_, value)| {
                let member = members.next();
                if let (Ok(()), Some(member)) = (result, member) {
                    result = self.value(member, value);
                }
            },
        );
        result
    }
}
