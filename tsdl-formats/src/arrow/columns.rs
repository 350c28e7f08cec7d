//! Values collected as Arrow arrays of their own types.
//!
//! A conversion to Parquet takes about 10% longer with Arrow's own builders, which must be told apart for each value.

use std::sync::Arc;

use arrow_array::types::{
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type,
    UInt32Type, UInt64Type,
};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, ListArray, PrimitiveArray, StringArray, StructArray,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::{ArrowError, DataType};
use tsdl_trace::model::Field;
use tsdl_trace::{Array, Enumeration, Struct, Text, Value, Variant, WideNumber};

use crate::render::TextArrays;
use crate::tables::cell::{cell_label, cell_text};

/// The values of one column so far. All types share one layout, so that pushing a number never looks at the type.
pub struct Column {
    ty: DataType,
    text_arrays: TextArrays,
    /// The number of rows.
    pub len: usize,
    /// The rows that are null.
    nulls: Vec<usize>,
    /// The bits of each number, or where each text or list ends.
    words: Vec<u64>,
    /// The texts, one after another.
    bytes: Vec<u8>,
    /// The column of a list's elements, or those of a struct's members.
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

    /// About how many bytes the values take.
    pub fn size(&self) -> usize {
        let own = size_of::<u64>() * (self.words.len() + self.nulls.len()) + self.bytes.len();
        own + self.children.iter().map(Self::size).sum::<usize>()
    }

    #[inline(always)]
    fn push_word(&mut self, word: u64) {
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
            DataType::Utf8 | DataType::List(_) => self.words.push(self.last_end()),
            _ => self.words.push(0),
        }
        self.len += 1;
    }

    /// Adds a row. Only what is common is inlined into the loop over an event's fields.
    #[inline(always)]
    pub fn push(&mut self, field: &Field, value: Value) {
        match value {
            Value::Unsigned(value) => self.push_word(value),
            Value::Signed(value) => self.push_word(value.cast_unsigned()),
            Value::Float(value) => self.push_word(value.to_bits()),
            Value::Text(text) => self.push_cell(field, text),
            Value::Bits(_)
            | Value::Enumeration(_)
            | Value::Array(_)
            | Value::Struct(_)
            | Value::Variant(_) => self.push_compound(field, value),
        }
    }

    #[inline(never)]
    fn push_compound(&mut self, field: &Field, value: Value) {
        match value {
            Value::Array(array) => self.push_array(array),
            Value::Struct(members) => self.push_struct(members),
            Value::Variant(variant) => self.push_variant(variant),
            Value::Enumeration(enumeration) => self.push_enumeration(enumeration),
            Value::Bits(bits) => match WideNumber::new(field, bits) {
                WideNumber::Float(number) => self.push_word(number.to_bits()),
                integer @ (WideNumber::Unsigned(_)
                | WideNumber::Signed(_)
                | WideNumber::Huge(_)) => {
                    self.push_text(integer.to_string().as_bytes());
                }
            },
            Value::Unsigned(_) | Value::Signed(_) | Value::Float(_) | Value::Text(_) => {
                self.push(field, value)
            }
        }
    }

    #[inline]
    fn push_array(&mut self, array: Array) {
        let elements = &mut self.children[0];
        // The iterator has a `for_each` of its own, which is faster than calling `next` for each element.
        array.iter().for_each(
            #[inline(always)]
            |element| elements.push(array.element(), element),
        );
        let end = elements.len;
        self.push_word(end as u64);
    }

    #[inline]
    fn push_struct(&mut self, members: Struct) {
        for (column, (field, value)) in self.children.iter_mut().zip(members) {
            column.push(field, value);
        }
        self.len += 1;
    }

    #[inline]
    fn push_variant(&mut self, variant: Variant) {
        for (index, column) in self.children.iter_mut().enumerate() {
            if index == variant.index() {
                column.push(variant.option(), variant.value());
            } else {
                column.push_null();
            }
        }
        self.len += 1;
    }

    #[inline]
    fn push_enumeration(&mut self, enumeration: Enumeration) {
        let values = &mut self.children[0];
        values.push_word(enumeration.value() as u64);
        let labels = &mut self.children[1];
        match cell_label(enumeration) {
            Some(label) => labels.push_text(label.as_bytes()),
            None => labels.push_null(),
        }
        self.len += 1;
    }

    /// Where the last text or list ends.
    fn last_end(&self) -> u64 {
        self.words.last().copied().unwrap_or(0)
    }

    fn numbers<T: ArrowPrimitiveType>(
        &self,
        nulls: Option<NullBuffer>,
        convert: impl Fn(u64) -> T::Native,
    ) -> ArrayRef {
        let numbers = self.words.iter().map(|&word| convert(word)).collect();
        Arc::new(PrimitiveArray::<T>::new(numbers, nulls))
    }

    fn offsets(&self) -> Result<OffsetBuffer<i32>, ArrowError> {
        // The ends only grow, so all fit if the last one does.
        if i32::try_from(self.last_end()).is_err() {
            return Err(ArrowError::OffsetOverflowError(self.size()));
        }
        let ends = self.words.iter().map(|&end| end as i32);
        Ok(OffsetBuffer::new(std::iter::once(0).chain(ends).collect()))
    }

    fn null_buffer(&self) -> Option<NullBuffer> {
        let mut validity = NullBufferBuilder::new(self.len);
        validity.append_n_non_nulls(self.len);
        for &row in &self.nulls {
            validity.set_bit(row, false);
        }
        validity.finish()
    }

    /// Gives the values so far as an array, and leaves the column empty.
    pub fn take(&mut self) -> Result<ArrayRef, ArrowError> {
        let nulls = self.null_buffer();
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
            DataType::Utf8 => {
                let bytes = self.bytes.as_slice().into();
                Arc::new(StringArray::try_new(self.offsets()?, bytes, nulls)?)
            }
            DataType::List(element) => {
                let offsets = self.offsets()?;
                let elements = self.children[0].take()?;
                Arc::new(ListArray::try_new(
                    Arc::clone(element),
                    offsets,
                    elements,
                    nulls,
                )?)
            }
            DataType::Struct(members) => {
                let arrays = self
                    .children
                    .iter_mut()
                    .map(Self::take)
                    .collect::<Result<_, _>>()?;
                Arc::new(StructArray::try_new(members.clone(), arrays, nulls)?)
            }
            // The one type that is left stands for a struct without members.
            _ => Arc::new(BooleanArray::new(BooleanBuffer::new_set(self.len), nulls)),
        };
        self.len = 0;
        self.nulls = Vec::new();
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
