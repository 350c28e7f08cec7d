//! Appending an [`OwnedValue`].

use tsdl_metadata::model::{ByteOrder, Field, Role, Type, Variant};
use tsdl_runtime::{Bits, Refusal, Text};

use super::{Encoder, FIELD};
use crate::events::value::Value;
use crate::write::OwnedValue;

impl<const DRY: bool> Encoder<'_, '_, DRY> {
    /// Appends `member` with the next of `values`. Padding takes none.
    pub fn next_owned<'v>(
        &mut self,
        member: &Field,
        values: &mut impl Iterator<Item = &'v OwnedValue>,
    ) -> Result<(), Refusal> {
        if is_padding(member) {
            self.zero(member)
        } else {
            self.owned(member, values.next().ok_or(Refusal::Values)?)
        }
    }

    fn owned(&mut self, field: &Field, value: &OwnedValue) -> Result<(), Refusal> {
        match value {
            OwnedValue::Unsigned(number) => self.unsigned(field, *number),
            OwnedValue::Signed(number) => self.signed(field, *number),
            OwnedValue::Float(number) => self.rare_value(field, Value::Float(*number)),
            OwnedValue::Bits(bytes) => self.owned_bits(field, bytes),
            OwnedValue::Text(bytes) => self.rare_value(field, Value::Text(Text::new(bytes))),
            OwnedValue::Blob(bytes) => self.rare_value(field, Value::Blob(bytes)),
            OwnedValue::Optional(content) => self.owned_optional(field, content.as_deref()),
            OwnedValue::Array(elements) => self.owned_array(field, elements),
            OwnedValue::Struct(members) => self.owned_struct(field, members),
            OwnedValue::Variant { option, value } => self.owned_variant(field, option, value),
        }
    }

    fn owned_bits(&mut self, field: &Field, bytes: &[u8]) -> Result<(), Refusal> {
        let (width, _) = field.scalar().ok_or(Refusal::Values)?;
        let spare_bits = width.next_multiple_of(8) - width;
        let has_right_len = bytes.len() == width.div_ceil(8) as usize;
        let uses_spare_bits = bytes
            .last()
            .is_some_and(|last| last.leading_zeros() < spare_bits);
        if !has_right_len || uses_spare_bits {
            return Err(Refusal::OutOfRange(FIELD));
        }
        let bits = Bits::within(bytes, 0, width.into(), ByteOrder::Little);
        self.bits(field, bits)
    }

    fn owned_array(&mut self, field: &Field, elements: &[OwnedValue]) -> Result<(), Refusal> {
        let Type::Array(array) = &field.ty else {
            return Err(Refusal::Values);
        };
        self.begin_array(field, &array.length, elements.len())?;
        elements
            .iter()
            .try_for_each(|element| self.owned(&array.element, element))
    }

    fn owned_struct(
        &mut self,
        field: &Field,
        values: &[(String, OwnedValue)],
    ) -> Result<(), Refusal> {
        let Type::Struct(inner) = &field.ty else {
            return Err(Refusal::Values);
        };
        // Members have distinct names. So if each finds a value and the counts agree, no value is left over.
        let members = inner.members.iter();
        if members.filter(|member| !is_padding(member)).count() != values.len() {
            return Err(Refusal::Values);
        }
        self.align(field)?;
        for member in &inner.members {
            let mut named = values
                .iter()
                .filter(|(name, _)| name == member.name())
                .map(|(_, value)| value);
            self.next_owned(member, &mut named)?;
        }
        Ok(())
    }

    fn owned_optional(
        &mut self,
        field: &Field,
        content: Option<&OwnedValue>,
    ) -> Result<(), Refusal> {
        match (&field.ty, content) {
            (Type::Variant(optional), Some(value)) if optional.is_optional => {
                self.select(optional, Variant::PRESENT)?;
                self.owned(&optional.choices[Variant::PRESENT].field, value)
            }
            (Type::Variant(optional), None) if optional.is_optional => {
                self.select(optional, Variant::ABSENT)
            }
            _ => Err(Refusal::Values),
        }
    }

    fn owned_variant(
        &mut self,
        field: &Field,
        option: &str,
        value: &OwnedValue,
    ) -> Result<(), Refusal> {
        let Type::Variant(variant) = &field.ty else {
            return Err(Refusal::Values);
        };
        let index = variant
            .choices
            .iter()
            .position(|choice| choice.field.name() == option)
            .ok_or(Refusal::Values)?;
        self.select(variant, index)?;
        self.owned(&variant.choices[index].field, value)
    }
}

fn is_padding(member: &Field) -> bool {
    member.role == Some(Role::Padding)
}
