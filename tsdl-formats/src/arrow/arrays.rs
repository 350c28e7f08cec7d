//! Arrow arrays from collected columns.

use std::sync::Arc;

use arrow_array::types::{
    Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type,
    UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, ListArray, PrimitiveArray,
    StringArray, StructArray,
};
use arrow_buffer::{ArrowNativeType, Buffer, NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::{ArrowError, DataType};

use super::columns::Column;
use super::levels::Levels;

/// The array of a column of a table. `names` are the texts that a column of names refers to.
pub fn array(column: &Column, names: &[Arc<str>]) -> Result<ArrayRef, ArrowError> {
    array_within(&Levels::of_rows(column.len()), column, names)
}

/// The array of `column`, with a further null for each null of the structs that it lies within.
fn array_within(
    outer: &Levels,
    column: &Column,
    names: &[Arc<str>],
) -> Result<ArrayRef, ArrowError> {
    let levels = outer.of_column(column);
    let slots = Slots {
        levels: &levels,
        column,
    };
    Ok(match &column.ty {
        DataType::Int8 => slots.numbers::<Int8Type, 1>(i8::from_le_bytes),
        DataType::Int16 => slots.numbers::<Int16Type, 2>(i16::from_le_bytes),
        DataType::Int32 => slots.numbers::<Int32Type, 4>(i32::from_le_bytes),
        DataType::Int64 => slots.numbers::<Int64Type, 8>(i64::from_le_bytes),
        DataType::UInt8 => slots.numbers::<UInt8Type, 1>(u8::from_le_bytes),
        DataType::UInt16 => slots.numbers::<UInt16Type, 2>(u16::from_le_bytes),
        DataType::UInt32 => slots.numbers::<UInt32Type, 4>(u32::from_le_bytes),
        DataType::UInt64 => slots.numbers::<UInt64Type, 8>(u64::from_le_bytes),
        DataType::Float32 => slots.numbers::<Float32Type, 4>(f32::from_le_bytes),
        DataType::Float64 => slots.numbers::<Float64Type, 8>(f64::from_le_bytes),
        DataType::Decimal128(..) => slots.numbers::<Decimal128Type, 16>(i128::from_le_bytes),
        DataType::Boolean => {
            let bytes = slots.spread(column.bytes(), |byte| byte);
            let bits = bytes.iter().map(|&byte| byte != 0).collect();
            Arc::new(BooleanArray::new(bits, slots.nulls()))
        }
        DataType::Utf8 if column.has_names => {
            let texts = || column.name_indices().map(|index| names[index].as_bytes());
            let offsets = slots.offsets(texts().map(<[u8]>::len))?;
            let mut bytes = Vec::with_capacity(offsets[offsets.len() - 1].as_usize());
            texts().for_each(|text| bytes.extend_from_slice(text));
            let bytes = Buffer::from_vec(bytes);
            Arc::new(StringArray::try_new(offsets, bytes, slots.nulls())?)
        }
        DataType::Utf8 => {
            let offsets = slots.offsets(column.lengths())?;
            Arc::new(StringArray::try_new(
                offsets,
                column.bytes().into(),
                slots.nulls(),
            )?)
        }
        DataType::Binary => {
            let offsets = slots.offsets(column.lengths())?;
            Arc::new(BinaryArray::try_new(
                offsets,
                column.bytes().into(),
                slots.nulls(),
            )?)
        }
        DataType::List(element) => Arc::new(ListArray::try_new(
            Arc::clone(element),
            slots.offsets(column.lengths())?,
            array(&column.children[0], names)?,
            slots.nulls(),
        )?),
        DataType::Struct(members) => {
            let children = column.children.iter();
            let arrays = children.map(|child| array_within(&levels, child, names));
            let arrays = arrays.collect::<Result<_, _>>()?;
            Arc::new(StructArray::try_new(
                members.clone(),
                arrays,
                slots.nulls(),
            )?)
        }
        other => {
            return Err(ArrowError::NotYetImplemented(format!(
                "a column of {other}"
            )));
        }
    })
}

/// A column, and the places of its values in an array.
struct Slots<'a> {
    levels: &'a Levels,
    column: &'a Column,
}

impl Slots<'_> {
    fn len(&self) -> usize {
        self.levels.runs().map(|run| run.len).sum()
    }

    fn nulls(&self) -> Option<NullBuffer> {
        let mut validity = NullBufferBuilder::new(self.len());
        for run in self.levels.runs() {
            if self.levels.has_values(&run) {
                validity.append_n_non_nulls(run.len);
            } else {
                validity.append_n_nulls(run.len);
            }
        }
        validity.finish()
    }

    /// The `values` in their places, with zeros for nulls.
    fn spread<S: Copy, T: ArrowNativeType>(
        &self,
        mut values: &[S],
        convert: impl Fn(S) -> T,
    ) -> Vec<T> {
        let mut spread = Vec::with_capacity(self.len());
        for run in self.levels.runs() {
            if self.levels.has_values(&run) {
                let (of_run, later) = values.split_at(run.len);
                spread.extend(of_run.iter().map(|&value| convert(value)));
                values = later;
            } else {
                spread.resize(spread.len() + run.len, T::default());
            }
        }
        spread
    }

    fn numbers<T: ArrowPrimitiveType, const WIDTH: usize>(
        &self,
        decode: impl Fn([u8; WIDTH]) -> T::Native,
    ) -> ArrayRef {
        let (values, _) = self.column.bytes().as_chunks();
        let numbers = PrimitiveArray::<T>::new(self.spread(values, decode).into(), self.nulls());
        Arc::new(numbers.with_data_type(self.column.ty.clone()))
    }

    fn offsets(
        &self,
        mut lengths: impl Iterator<Item = usize>,
    ) -> Result<OffsetBuffer<i32>, ArrowError> {
        let mut offsets = Vec::with_capacity(self.len() + 1);
        offsets.push(0);
        let mut end = 0;
        for run in self.levels.runs() {
            if self.levels.has_values(&run) {
                for length in lengths.by_ref().take(run.len) {
                    end += length;
                    offsets.push(end as i32);
                }
            } else {
                offsets.resize(offsets.len() + run.len, end as i32);
            }
        }
        // The ends only grow, so all fit if the last one does.
        if i32::try_from(end).is_err() {
            return Err(ArrowError::OffsetOverflowError(end));
        }
        Ok(OffsetBuffer::new(offsets.into()))
    }
}
