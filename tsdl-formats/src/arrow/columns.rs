//! Values collected as Arrow arrays of their own types.

use std::sync::Arc;

use arrow_array::types::{
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type,
    UInt32Type, UInt64Type,
};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, ListArray, PrimitiveArray, StringArray, StructArray,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field as ArrowField, Fields};
use tsdl_trace::model::{Field, Integer, Type};
use tsdl_trace::{Text, Value, WideNumber};

use crate::render::TextArrays;
use crate::tables::cell::{cell_label, cell_text};
use crate::tables::layout::integer_column;
use tsdl_metadata::UniqueNames;

fn integer_type(integer: &Integer) -> DataType {
    match integer_column(integer) {
        None => DataType::Utf8,
        Some((8, true)) => DataType::Int8,
        Some((16, true)) => DataType::Int16,
        Some((32, true)) => DataType::Int32,
        Some((_, true)) => DataType::Int64,
        Some((8, false)) => DataType::UInt8,
        Some((16, false)) => DataType::UInt16,
        Some((32, false)) => DataType::UInt32,
        Some((_, false)) => DataType::UInt64,
    }
}

/// An enumeration is its value and its label. A variant is a struct in which only the selected option is not null.
/// Parquet has no struct without members, so that is `true`.
pub fn data_type(field: &Field) -> DataType {
    match &field.ty {
        Type::Integer(integer) => integer_type(integer),
        Type::Enumeration(enumeration) => DataType::Struct(
            vec![
                ArrowField::new("value", integer_type(&enumeration.container), true),
                ArrowField::new("label", DataType::Utf8, true),
            ]
            .into(),
        ),
        Type::Float(float) => {
            if (float.exponent, float.mantissa) == (8, 24) {
                DataType::Float32
            } else {
                DataType::Float64
            }
        }
        Type::String | Type::Text(_) => DataType::Utf8,
        Type::Array(array) => DataType::new_list(data_type(&array.element), true),
        Type::Struct(inner) if inner.members.is_empty() => DataType::Boolean,
        Type::Struct(_) | Type::Variant(_) => {
            let mut names = UniqueNames::ignoring_case(&[]);
            let name = |child: &Field| {
                if child.name().is_empty() {
                    "unnamed".to_owned()
                } else {
                    child.name().to_owned()
                }
            };
            DataType::Struct(
                field
                    .children()
                    .map(|child| ArrowField::new(names.claim(&name(child)), data_type(child), true))
                    .collect(),
            )
        }
    }
}

/// The values of one column so far. Each type uses the parts that it needs.
pub struct Column {
    ty: DataType,
    text_arrays: TextArrays,
    pub len: usize,
    /// The rows that are null.
    nulls: Vec<usize>,
    /// The bits of each number, or where each text or list ends.
    words: Vec<u64>,
    bytes: Vec<u8>,
    children: Vec<Column>,
}

impl Column {
    pub fn new(ty: DataType, text_arrays: TextArrays) -> Self {
        let children = match &ty {
            DataType::List(element) => vec![Self::new(element.data_type().clone(), text_arrays)],
            DataType::Struct(members) => members
                .iter()
                .map(|member| Self::new(member.data_type().clone(), text_arrays))
                .collect(),
            _ => Vec::new(),
        };
        Self {
            ty,
            text_arrays,
            len: 0,
            nulls: Vec::new(),
            words: Vec::new(),
            bytes: Vec::new(),
            children,
        }
    }

    pub fn size(&self) -> usize {
        8 * (self.words.len() + self.nulls.len())
            + self.bytes.len()
            + self.children.iter().map(Self::size).sum::<usize>()
    }

    #[inline(always)]
    pub fn push_word(&mut self, word: u64) {
        self.words.push(word);
        self.len += 1;
    }

    #[inline(never)]
    fn push_cell(&mut self, field: &Field, text: Text) {
        self.push_text(&cell_text(field, text, self.text_arrays));
    }

    #[inline]
    fn push_text(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.push_word(self.bytes.len() as u64);
    }

    pub fn push_null(&mut self) {
        self.nulls.push(self.len);
        match self.ty {
            DataType::Struct(_) => self.children.iter_mut().for_each(Self::push_null),
            DataType::Utf8 | DataType::List(_) => {
                self.words.push(self.words.last().copied().unwrap_or(0))
            }
            _ => self.words.push(0),
        }
        self.len += 1;
    }

    #[inline(always)]
    pub fn push(&mut self, field: &Field, value: Value) {
        match value {
            Value::Unsigned(value) => self.push_word(value),
            Value::Signed(value) => self.push_word(value.cast_unsigned()),
            Value::Float(value) => self.push_word(value.to_bits()),
            Value::Text(text) => self.push_cell(field, text),
            value => self.push_compound(field, value),
        }
    }

    #[inline(never)]
    fn push_compound(&mut self, field: &Field, value: Value) {
        match value {
            Value::Array(array) => {
                array.iter().for_each(
                    #[inline(always)]
                    |element| self.children[0].push(array.element(), element),
                );
                return self.push_word(self.children[0].len as u64);
            }
            Value::Bits(bits) => {
                return match WideNumber::new(field, bits) {
                    WideNumber::Float(value) => self.push_word(value.to_bits()),
                    integer => self.push_text(integer.to_string().as_bytes()),
                };
            }
            Value::Struct(inner) => self
                .children
                .iter_mut()
                .zip(inner)
                .for_each(|(column, (member, value))| column.push(member, value)),
            Value::Variant(variant) => {
                for (index, column) in self.children.iter_mut().enumerate() {
                    if index == variant.index() {
                        column.push(variant.option(), variant.value())
                    } else {
                        column.push_null()
                    }
                }
            }
            Value::Enumeration(value) => {
                self.children[0].push_word(value.value() as u64);
                match cell_label(value) {
                    Some(label) => self.children[1].push_text(label.as_bytes()),
                    None => self.children[1].push_null(),
                }
            }
            _ => return self.push_null(),
        }
        self.len += 1;
    }

    fn numbers<T: ArrowPrimitiveType>(
        &self,
        nulls: Option<NullBuffer>,
        convert: impl Fn(u64) -> T::Native,
    ) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::new(
            self.words.iter().map(|&word| convert(word)).collect(),
            nulls,
        ))
    }

    fn offsets(&self) -> Result<OffsetBuffer<i32>, ArrowError> {
        let too_large = || ArrowError::OffsetOverflowError(self.size());
        i32::try_from(self.words.last().copied().unwrap_or(0)).map_err(|_| too_large())?;
        Ok(OffsetBuffer::new(
            std::iter::once(0)
                .chain(self.words.iter().map(|&end| end as i32))
                .collect(),
        ))
    }

    /// The values so far, which leaves it empty.
    pub fn take(&mut self) -> Result<ArrayRef, ArrowError> {
        let mut validity = NullBufferBuilder::new(self.len);
        validity.append_n_non_nulls(self.len);
        self.nulls
            .iter()
            .for_each(|&row| validity.set_bit(row, false));
        let nulls = validity.finish();
        let array: ArrayRef = match &self.ty {
            DataType::Int8 => self.numbers::<Int8Type>(nulls, |word| word as i8),
            DataType::Int16 => self.numbers::<Int16Type>(nulls, |word| word as i16),
            DataType::Int32 => self.numbers::<Int32Type>(nulls, |word| word as i32),
            DataType::Int64 => self.numbers::<Int64Type>(nulls, u64::cast_signed),
            DataType::UInt8 => self.numbers::<UInt8Type>(nulls, |word| word as u8),
            DataType::UInt16 => self.numbers::<UInt16Type>(nulls, |word| word as u16),
            DataType::UInt32 => self.numbers::<UInt32Type>(nulls, |word| word as u32),
            DataType::UInt64 => self.numbers::<UInt64Type>(nulls, |word| word),
            DataType::Float32 => {
                self.numbers::<Float32Type>(nulls, |word| f64::from_bits(word) as f32)
            }
            DataType::Float64 => self.numbers::<Float64Type>(nulls, f64::from_bits),
            DataType::Utf8 => Arc::new(StringArray::try_new(
                self.offsets()?,
                self.bytes[..].into(),
                nulls,
            )?),
            DataType::List(element) => Arc::new(ListArray::try_new(
                Arc::clone(element),
                self.offsets()?,
                self.children[0].take()?,
                nulls,
            )?),
            DataType::Struct(members) => Arc::new(StructArray::try_new(
                Fields::clone(members),
                self.children
                    .iter_mut()
                    .map(Self::take)
                    .collect::<Result<_, _>>()?,
                nulls,
            )?),
            _ => Arc::new(BooleanArray::new(BooleanBuffer::new_set(self.len), nulls)),
        };
        (self.len, self.nulls) = Default::default();
        self.words.clear();
        self.bytes.clear();
        Ok(array)
    }

    /// Frees the room beyond twice what the values take.
    pub fn shrink(&mut self) {
        self.words.shrink_to(2 * self.words.len());
        self.bytes.shrink_to(2 * self.bytes.len());
        self.children.iter_mut().for_each(Self::shrink);
    }
}
