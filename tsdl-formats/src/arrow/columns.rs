//! The values of a column, collected in the least room from which both Arrow arrays and Parquet pages can be made.
//!
//! Nulls take no room and no time. That is what makes a variant of a thousand options as cheap as one of two, where
//! Arrow's own builders would append to each option for each row.

use std::io::{self, Read};

use arrow_schema::DataType;
use tsdl_trace::model::Field;
use tsdl_trace::{Array, Struct, Text, Value, Variant, WideNumber};

use crate::render::TextArrays;
use crate::tables::cell::{cell_label, cell_text};

/// The most room that a buffer starts with after its values were taken. Its table may never get another row.
const MAX_FIRST_CAPACITY: usize = 1 << 10;

/// Some rows that have a value, and then some that are null.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub values: usize,
    pub nulls: usize,
}

/// Consecutive values of a column of names that are the same name.
#[derive(Clone, Copy, Default)]
pub struct NameRun {
    /// The index in the list of names.
    pub index: u32,
    pub len: u32,
}

/// What every row of a column holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constant {
    Null,
    /// The name with this index.
    Name(u32),
}

/// The values of one column so far. All types share one layout, so that pushing a number never looks at the type.
///
/// The buffers hold little-endian numbers, and nothing in them refers to a position. Two columns are therefore joined by
/// joining their buffers.
// The fields that a number or a name needs come first, and stay together in one cache line.
#[repr(C, align(64))]
pub struct Column {
    /// The number of rows, up to the last that was given a value or [made null](Self::pad_to).
    len: usize,
    /// The bytes of a number. Texts, lists and structs have 0.
    width: usize,
    /// The numbers, the texts one after another, or for a column of names each [`NameRun`] as two 32-bit numbers.
    values: Vec<u8>,
    /// The run of names that may still grow. Most rows repeat the name before, and touch no buffer.
    open_run: NameRun,
    /// The 32-bit length of each text or list.
    lengths: Vec<u8>,
    /// The column of a list's elements, or those of a struct's members, which have a row for each of its values.
    pub children: Vec<Column>,
    null_count: usize,
    /// Each [`Stretch`] as two 64-bit numbers. The rows after the last have values.
    stretches: Vec<u8>,
    /// The number of rows that the stretches cover.
    stretched_len: usize,
    pub ty: DataType,
    pub has_names: bool,
    text_arrays: TextArrays,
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
        let width = match &ty {
            DataType::Boolean => 1,
            other => other.primitive_width().unwrap_or(0),
        };
        Self {
            len: 0,
            width,
            values: Vec::new(),
            open_run: NameRun::default(),
            lengths: Vec::new(),
            children,
            null_count: 0,
            stretches: Vec::new(),
            stretched_len: 0,
            ty,
            has_names: false,
            text_arrays,
        }
    }

    /// A column of texts that are given by their indices in a list of names.
    pub fn of_names() -> Self {
        Self {
            has_names: true,
            ..Self::new(DataType::Utf8, TextArrays::default())
        }
    }

    /// Makes the rows before `row` that have no value null.
    #[inline(always)]
    pub fn pad_to(&mut self, row: usize) {
        if self.len < row {
            self.end_stretch(row - self.len);
        }
    }

    #[inline(never)]
    fn end_stretch(&mut self, nulls: usize) {
        let values = self.len - self.stretched_len;
        self.stretches.extend((values as u64).to_le_bytes());
        self.stretches.extend((nulls as u64).to_le_bytes());
        self.null_count += nulls;
        self.len += nulls;
        self.stretched_len = self.len;
    }

    /// Counts a value in `row`, which must lie after all earlier ones.
    #[inline(always)]
    fn count_value(&mut self, row: usize) {
        self.pad_to(row);
        self.len = row + 1;
    }

    /// Sets `row` to a number.
    #[inline(always)]
    pub fn push_word(&mut self, row: usize, word: u64) {
        self.count_value(row);
        // A copy of a constant size is one instruction, and one of `width` bytes would be a call.
        let end = self.values.len() + self.width;
        self.values.extend_from_slice(&word.to_le_bytes());
        self.values.truncate(end);
    }

    /// Sets `row` to the name with this `index`.
    #[inline(always)]
    pub fn push_name(&mut self, row: usize, index: u32) {
        self.count_value(row);
        if self.open_run.index != index {
            self.end_run();
            self.open_run.index = index;
        }
        self.open_run.len += 1;
    }

    #[inline]
    fn end_run(&mut self) {
        let NameRun { index, len } = std::mem::take(&mut self.open_run);
        if len > 0 {
            let pair = [index.to_le_bytes(), len.to_le_bytes()];
            self.values.extend_from_slice(pair.as_flattened());
        }
    }

    pub fn push_decimal(&mut self, row: usize, number: i128) {
        self.count_value(row);
        self.values.extend(number.to_le_bytes());
    }

    #[inline(always)]
    fn push_float(&mut self, row: usize, number: f64) {
        let word = if self.width == size_of::<f32>() {
            (number as f32).to_bits().into()
        } else {
            number.to_bits()
        };
        self.push_word(row, word);
    }

    /// Sets `row` to a text or a list of this length. The limit on the size of an event keeps it within 32 bits.
    #[inline(always)]
    fn push_length(&mut self, row: usize, length: usize) {
        self.count_value(row);
        self.lengths
            .extend_from_slice(&(length as u32).to_le_bytes());
    }

    #[inline]
    fn push_text(&mut self, row: usize, text: &[u8]) {
        self.push_length(row, text.len());
        self.values.extend_from_slice(text);
    }

    #[inline(never)]
    fn push_cell(&mut self, row: usize, field: &Field, text: Text) {
        self.push_text(row, &cell_text(field, text, self.text_arrays));
    }

    /// Sets `row` to `value`. Only what is common is inlined into the loop over an event's fields.
    #[inline(always)]
    pub fn push(&mut self, row: usize, field: &Field, value: Value) {
        match value {
            Value::Unsigned(value) => self.push_word(row, value),
            Value::Signed(value) => self.push_word(row, value.cast_unsigned()),
            Value::Float(value) => self.push_float(row, value),
            Value::Text(text) => self.push_cell(row, field, text),
            Value::Bits(_)
            | Value::Boolean(_)
            | Value::BitMap(_)
            | Value::WideText(_)
            | Value::Blob(_)
            | Value::Optional(_)
            | Value::Enumeration(_)
            | Value::Array(_)
            | Value::Struct(_)
            | Value::Variant(_) => self.push_compound(row, field, value),
        }
    }

    #[inline(never)]
    fn push_compound(&mut self, row: usize, field: &Field, value: Value) {
        match value {
            Value::Array(array) => self.push_array(row, array),
            Value::Struct(members) => self.push_struct(row, members),
            Value::Variant(variant) => self.push_variant(row, variant),
            Value::Enumeration(value) => {
                self.push_labelled(row, value.value() as u64, value.labels())
            }
            Value::BitMap(map) => self.push_labelled(row, map.bits(), map.flags()),
            Value::Boolean(truth) => self.push_word(row, truth.into()),
            Value::WideText(text) => {
                self.push_text(row, self.text_arrays.of_wide(field, text).as_bytes())
            }
            Value::Blob(bytes) => self.push_text(row, bytes),
            Value::Optional(optional) => {
                if let Some(content) = optional.value() {
                    self.push(row, optional.content(), content);
                }
            }
            Value::Bits(bits) => match WideNumber::new(field, bits) {
                WideNumber::Float(number) => self.push_float(row, number),
                integer @ (WideNumber::Unsigned(_)
                | WideNumber::Signed(_)
                | WideNumber::Huge(_)) => self.push_text(row, integer.to_string().as_bytes()),
            },
            Value::Unsigned(_) | Value::Signed(_) | Value::Float(_) | Value::Text(_) => {
                self.push(row, field, value)
            }
        }
    }

    #[inline]
    fn push_array(&mut self, row: usize, array: Array) {
        self.push_length(row, array.len());
        let elements = &mut self.children[0];
        // The iterator has a `fold` of its own, which is faster than calling `next` for each element.
        let end = array.iter().fold(
            elements.len,
            #[inline(always)]
            |row, element| {
                elements.push(row, array.element(), element);
                row + 1
            },
        );
        elements.pad_to(end);
    }

    /// Counts a struct in `row`, and gives the row that its members have in their columns.
    #[inline(always)]
    fn begin_struct(&mut self, row: usize) -> usize {
        self.count_value(row);
        self.value_count() - 1
    }

    #[inline]
    fn push_struct(&mut self, row: usize, members: Struct) {
        if self.children.is_empty() {
            // A struct without members is `true`.
            return self.push_word(row, 1);
        }
        let inner_row = self.begin_struct(row);
        let mut columns = self.children.iter_mut();
        members.iter().for_each(
            #[inline(always)]
            |(field, value)| {
                if let Some(column) = columns.next() {
                    column.push(inner_row, field, value);
                }
            },
        );
    }

    #[inline]
    fn push_variant(&mut self, row: usize, variant: Variant) {
        let inner_row = self.begin_struct(row);
        self.children[variant.index()].push(inner_row, variant.option(), variant.value());
    }

    #[inline]
    fn push_labelled<'l>(&mut self, row: usize, word: u64, labels: impl Iterator<Item = &'l str>) {
        let inner_row = self.begin_struct(row);
        self.children[0].push_word(inner_row, word);
        if let Some(label) = cell_label(labels) {
            self.children[1].push_text(inner_row, label.as_bytes());
        }
    }

    /// Gives the first `rows` rows, which are all, and leaves the column empty. The stretches of the result cover it.
    pub fn take(&mut self, rows: usize) -> Self {
        self.pad_to(rows);
        self.end_run();
        if self.stretched_len < self.len {
            self.end_stretch(0);
        }
        let is_list = matches!(self.ty, DataType::List(_));
        let value_count = self.value_count();
        let take_child =
            |child: &mut Self| child.take(if is_list { child.len } else { value_count });
        let take_buffer = |buffer: &mut Vec<u8>| {
            let fresh = Vec::with_capacity(buffer.len().min(MAX_FIRST_CAPACITY));
            std::mem::replace(buffer, fresh)
        };
        let taken = Self {
            values: take_buffer(&mut self.values),
            lengths: take_buffer(&mut self.lengths),
            stretches: take_buffer(&mut self.stretches),
            children: self.children.iter_mut().map(take_child).collect(),
            ty: self.ty.clone(),
            ..*self
        };
        self.len = 0;
        self.null_count = 0;
        self.stretched_len = 0;
        taken
    }
}

/// Reading a column, once it is [taken](Column::take).
impl Column {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn null_count(&self) -> usize {
        self.null_count
    }

    #[inline(always)]
    pub fn value_count(&self) -> usize {
        self.len - self.null_count
    }

    pub fn stretches(&self) -> impl Iterator<Item = Stretch> {
        let (numbers, _) = self.stretches.as_chunks();
        let (pairs, _) = numbers.as_chunks();
        pairs.iter().map(|&[values, nulls]| Stretch {
            values: u64::from_le_bytes(values) as usize,
            nulls: u64::from_le_bytes(nulls) as usize,
        })
    }

    /// The bytes of all numbers, or of all texts.
    pub fn bytes(&self) -> &[u8] {
        &self.values
    }

    /// The length of each text or list.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        let (numbers, _) = self.lengths.as_chunks();
        numbers
            .iter()
            .map(|&number| u32::from_le_bytes(number) as usize)
    }

    pub fn name_runs(&self) -> impl Iterator<Item = NameRun> {
        let (numbers, _) = self.values.as_chunks();
        let (pairs, _) = numbers.as_chunks();
        pairs.iter().map(|&[index, len]| NameRun {
            index: u32::from_le_bytes(index),
            len: u32::from_le_bytes(len),
        })
    }

    /// What all rows hold, if that is one name or null.
    pub fn constant(&self) -> Option<Constant> {
        if self.value_count() == 0 {
            return Some(Constant::Null);
        }
        let first = self.name_runs().next().filter(|_| self.has_names)?;
        (first.len as usize == self.len).then_some(Constant::Name(first.index))
    }

    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = self.bytes();
        self.lengths()
            .map_while(move |length| rest.split_off(..length))
    }

    /// How many bytes the values take here.
    pub fn size(&self) -> usize {
        let own = self.values.len() + self.lengths.len() + self.stretches.len();
        own + self.children.iter().map(Self::size).sum::<usize>()
    }

    /// About how many bytes so many rows take as an Arrow array, in which nulls have room and names are spelled out.
    pub fn array_size(&self, rows: usize) -> usize {
        const OFFSET: usize = size_of::<i32>();
        const USUAL_NAME: usize = 16;
        let of_children = |rows| {
            self.children
                .iter()
                .map(move |child| child.array_size(rows))
        };
        match self.ty {
            DataType::Struct(_) => of_children(rows).sum(),
            DataType::List(_) => rows * OFFSET + of_children(self.children[0].len).sum::<usize>(),
            _ if self.has_names => rows * OFFSET + self.value_count() * USUAL_NAME,
            _ if self.width == 0 => rows * OFFSET + self.values.len(),
            _ => rows * self.width,
        }
    }

    /// Writes the rows, for [`append_stored`](Self::append_stored).
    pub fn store(&self, output: &mut Vec<u8>) {
        output.extend(self.len.to_ne_bytes());
        output.extend(self.null_count.to_ne_bytes());
        for buffer in [&self.values, &self.lengths, &self.stretches] {
            output.extend(buffer.len().to_ne_bytes());
            output.extend_from_slice(buffer);
        }
        for child in &self.children {
            child.store(output);
        }
    }

    /// A column of the same type, without rows.
    pub fn emptied(&self) -> Self {
        Self {
            has_names: self.has_names,
            ..Self::new(self.ty.clone(), self.text_arrays)
        }
    }

    /// Appends the rows that a column of the same type has [stored](Self::store).
    pub fn append_stored(&mut self, input: &mut &[u8]) -> io::Result<()> {
        let read_count = |input: &mut &[u8]| {
            let mut bytes = [0; size_of::<usize>()];
            input
                .read_exact(&mut bytes)
                .map(|()| usize::from_ne_bytes(bytes))
        };
        self.len += read_count(input)?;
        self.stretched_len = self.len;
        self.null_count += read_count(input)?;
        for buffer in [&mut self.values, &mut self.lengths, &mut self.stretches] {
            let len = read_count(input)?;
            buffer.extend_from_slice(input.split_off(..len).ok_or(io::ErrorKind::UnexpectedEof)?);
        }
        self.children
            .iter_mut()
            .try_for_each(|child| child.append_stored(input))
    }
}
