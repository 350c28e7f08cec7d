//! Arrow arrays from collected columns.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use arrow_array::types::{
    Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type,
    UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, ListArray, PrimitiveArray,
    StringArray, StructArray,
};
use arrow_buffer::{ArrowNativeType, Buffer, NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::{ArrowError, DataType};
use foldhash::HashMap;

use super::columns::{Column, Constant, NameRun};
use super::levels::Levels;
use super::pieces::{MOVE_BYTES, Piece};

/// Makes the arrays of one column of a table. Batches in which it holds the same constant share their memory.
#[derive(Default)]
pub struct ArrayMaker(Mutex<Option<ConstantArray>>);

struct ConstantArray {
    constant: Constant,
    /// It is weak, so that the memory goes with the batch for a consumer that streams.
    array: Weak<dyn Array>,
}

impl ArrayMaker {
    pub fn make(&self, column: Column, names: &[Arc<str>]) -> Result<ArrayRef, ArrowError> {
        let Some(constant) = column.constant() else {
            return array(column, names);
        };
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(latest) = &*latest
            && latest.constant == constant
            && let Some(array) = latest.array.upgrade()
            && array.len() >= column.len()
        {
            return Ok(array.slice(0, column.len()));
        }
        let array = array(column, names)?;
        *latest = Some(ConstantArray {
            constant,
            array: Arc::downgrade(&array),
        });
        Ok(array)
    }
}

/// The array of a column of a table. `names` are the texts that a column of names refers to.
fn array(column: Column, names: &[Arc<str>]) -> Result<ArrayRef, ArrowError> {
    array_within(&Levels::of_rows(column.len()), column, names)
}

/// The array of `column`, with a further null for each null of the structs that it lies within.
fn array_within(
    outer: &Levels,
    mut column: Column,
    names: &[Arc<str>],
) -> Result<ArrayRef, ArrowError> {
    let levels = outer.of_column(&column);
    let ty = column.ty.clone();
    let mut children = std::mem::take(&mut column.children);
    let mut slots = Slots {
        levels: &levels,
        column,
    };
    Ok(match ty {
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
            let bytes = slots.spread(slots.column.bytes(), |byte| byte);
            let bits = bytes.iter().map(|&byte| byte != 0).collect();
            Arc::new(BooleanArray::new(bits, slots.nulls()))
        }
        DataType::Utf8 if slots.column.has_names => slots.names(names)?,
        DataType::Utf8 => {
            let offsets = slots.offsets(slots.column.lengths())?;
            Arc::new(StringArray::try_new(
                offsets,
                Buffer::from_vec(slots.column.take_bytes()),
                slots.nulls(),
            )?)
        }
        DataType::Binary => {
            let offsets = slots.offsets(slots.column.lengths())?;
            Arc::new(BinaryArray::try_new(
                offsets,
                Buffer::from_vec(slots.column.take_bytes()),
                slots.nulls(),
            )?)
        }
        DataType::List(element) => Arc::new(ListArray::try_new(
            element,
            slots.offsets(slots.column.lengths())?,
            array(children.remove(0), names)?,
            slots.nulls(),
        )?),
        DataType::Struct(members) => {
            let children = children.into_iter();
            let arrays = children.map(|child| array_within(&levels, child, names));
            let arrays = arrays.collect::<Result<_, _>>()?;
            Arc::new(StructArray::try_new(members, arrays, slots.nulls())?)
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
    column: Column,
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
        &mut self,
        decode: impl Fn([u8; WIDTH]) -> T::Native,
    ) -> ArrayRef {
        let nulls = self.nulls();
        let bytes = self.column.take_bytes();
        let is_aligned = bytes.as_ptr().cast::<T::Native>().is_aligned();
        let values = if nulls.is_none() && is_aligned && cfg!(target_endian = "little") {
            Buffer::from_vec(bytes).into()
        } else {
            self.spread(bytes.as_chunks().0, decode).into()
        };
        let numbers = PrimitiveArray::<T>::new(values, nulls);
        Arc::new(numbers.with_data_type(self.column.ty.clone()))
    }

    fn names(&self, names: &[Arc<str>]) -> Result<ArrayRef, ArrowError> {
        let mut padded = HashMap::default();
        let mut lengths = Vec::with_capacity(self.column.value_count());
        let size = |run: NameRun| names[run.index as usize].len() * run.len as usize;
        let total: usize = self.column.name_runs().map(size).sum();
        let mut bytes = Vec::with_capacity(total + MOVE_BYTES);
        for run in self.column.name_runs() {
            let name = names[run.index as usize].as_bytes();
            let pad = || [name, &[0; MOVE_BYTES]].concat();
            let piece = Piece {
                from: padded.entry(run.index).or_insert_with(pad).as_slice(),
                len: name.len(),
            };
            for _ in 0..run.len {
                piece.append_to(&mut bytes);
                lengths.push(name.len() as u32);
            }
        }
        let offsets = self.offsets(lengths.into_iter().map(|length| length as usize))?;
        let array = StringArray::try_new(offsets, Buffer::from_vec(bytes), self.nulls())?;
        Ok(Arc::new(array))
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
                offsets.extend((0..run.len).map(|_| {
                    end += lengths.next().unwrap_or(0);
                    end as i32
                }));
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
