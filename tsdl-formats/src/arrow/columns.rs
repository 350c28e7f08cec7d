//! The values of a column, collected in the least room from which both Arrow arrays and Parquet pages can be made.
//!
//! Nulls take no room and no time. That is what makes a variant of a thousand options as cheap as one of two, where
//! Arrow's own builders would append to each option for each row.

use std::io::{self, Read};

use arrow_schema::DataType;
use foldhash::HashMap;
use tsdl_trace::model::{Field, Type};

use super::pieces::Piece;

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

impl NameRun {
    #[inline(always)]
    fn to_bytes(self) -> [u8; 8] {
        (u64::from(self.len) << u32::BITS | u64::from(self.index)).to_le_bytes()
    }
}

/// What every row of a column holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constant {
    Null,
    /// The name with this index.
    Name(u32),
}

/// The rows that some values go in. They lie after all earlier ones of their column.
#[derive(Clone, Copy)]
pub enum Rows<'r> {
    /// Consecutive rows, from this one on.
    From(usize),
    /// These rows, in ascending order.
    At(&'r [usize]),
}

impl Rows<'_> {
    /// The row of the value at `index`.
    #[inline]
    pub fn row(self, index: usize) -> usize {
        match self {
            Self::From(first) => first + index,
            Self::At(rows) => rows[index],
        }
    }
}

/// A value of an enumeration. The classes that share a column may have other labels for it.
#[derive(PartialEq, Eq, Hash)]
pub struct LabelKey {
    pub class_key: u32,
    pub word: u64,
}

/// The values of one column so far. All types share one layout, so that pushing a number never looks at the type.
///
/// The buffers hold little-endian numbers, and nothing in them refers to a position. Two columns are therefore joined by
/// joining their buffers.
///
/// A `push_` method sets one row. An `append_` method only adds values, whose rows [`count`](Self::count) is told.
pub struct Column {
    /// The number of rows, up to the last that was given a value or [made null](Self::pad_to).
    len: usize,
    /// The bytes of a number. Texts, lists and structs have 0.
    width: usize,
    /// The numbers, the texts one after another, or for a column of names each [`NameRun`] as two 32-bit numbers.
    values: Vec<u8>,
    /// The run of names that may still grow.
    open_run: NameRun,
    /// The 32-bit length of each text or list. The limit on the size of an event keeps it within those.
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
    /// In a column of labels, the index of the name of each value in these rows that has one.
    pub known_labels: HashMap<LabelKey, Option<u32>>,
}

impl Column {
    /// A column of numbers or of texts.
    pub fn new(ty: DataType) -> Self {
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
            children: Vec::new(),
            null_count: 0,
            stretches: Vec::new(),
            stretched_len: 0,
            ty,
            has_names: false,
            known_labels: HashMap::default(),
        }
    }

    /// A column of texts that are given by their indices in a list of names.
    pub fn of_names() -> Self {
        Self {
            has_names: true,
            ..Self::new(DataType::Utf8)
        }
    }

    /// The column for `field`, whose [type](super::types::data_type) is `ty`.
    pub fn of_field(field: &Field, ty: &DataType) -> Self {
        if let Type::Variant(variant) = &field.ty
            && let Some(content) = variant.optional_content()
        {
            return Self::of_field(content, ty);
        }
        let inner = match ty {
            DataType::List(element) => std::slice::from_ref(element),
            DataType::Struct(members) => members,
            _ => &[],
        };
        let inner_types = inner.iter().map(|inner| inner.data_type());
        let children = if let Type::Enumeration(_) = field.ty {
            vec![Self::new(inner[0].data_type().clone()), Self::of_names()]
        } else if let Type::BitMap(_) = field.ty {
            // Flags have too many combinations for the list of names.
            inner_types.cloned().map(Self::new).collect()
        } else {
            let children = field.children().zip(inner_types);
            children
                .map(|(child, ty)| Self::of_field(child, ty))
                .collect()
        };
        Self {
            children,
            ..Self::new(ty.clone())
        }
    }

    /// The bytes of a number. Texts, lists and structs have 0.
    pub fn width(&self) -> usize {
        self.width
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

    /// Counts so many values in `rows`.
    #[inline]
    pub fn count(&mut self, rows: Rows, count: usize) {
        match rows {
            Rows::From(first) => {
                self.pad_to(first);
                self.len = first + count;
            }
            Rows::At(rows) => rows.iter().for_each(|&row| self.count_value(row)),
        }
    }

    /// Sets the rows from `first` on to these numbers or nulls.
    #[inline(always)]
    pub fn fill_words(
        &mut self,
        first: usize,
        words: impl ExactSizeIterator<Item = Option<u64>> + Clone,
    ) {
        if words.clone().all(|word| word.is_some()) {
            self.count(Rows::From(first), words.len());
            return self.append_words(words.map(Option::unwrap_or_default));
        }
        for (row, word) in (first..).zip(words) {
            if let Some(word) = word {
                self.push_word(row, word);
            }
        }
    }

    /// Sets the rows from `first` on to the names with these indices, or to nulls.
    #[inline(always)]
    pub fn fill_names(
        &mut self,
        first: usize,
        indices: impl ExactSizeIterator<Item = Option<u32>> + Clone,
    ) {
        let earliest = indices.clone().next().flatten();
        if indices.clone().all(|index| index == earliest) {
            if let Some(index) = earliest {
                self.push_names(first, index, indices.len());
            }
        } else if indices.clone().all(|index| index.is_some()) {
            self.count(Rows::From(first), indices.len());
            self.append_names(indices.map(Option::unwrap_or_default));
        } else {
            for (row, index) in (first..).zip(indices) {
                if let Some(index) = index {
                    self.push_names(row, index, 1);
                }
            }
        }
    }

    #[inline(always)]
    pub fn push_word(&mut self, row: usize, word: u64) {
        self.count_value(row);
        // A copy of a constant size is one instruction, and one of `width` bytes would be a call.
        let end = self.values.len() + self.width;
        self.values.extend_from_slice(&word.to_le_bytes());
        self.values.truncate(end);
    }

    pub fn push_decimal(&mut self, row: usize, number: i128) {
        self.count_value(row);
        self.values.extend(number.to_le_bytes());
    }

    #[inline]
    pub fn push_text(&mut self, row: usize, text: &[u8]) {
        self.count_value(row);
        self.append_text(text);
    }

    /// Sets so many rows, from `first` on, to the name with this `index`.
    #[inline]
    pub fn push_names(&mut self, first: usize, index: u32, count: usize) {
        self.count(Rows::From(first), count);
        if self.open_run.index != index {
            self.end_run();
            self.open_run.index = index;
        }
        self.open_run.len += count as u32;
    }

    #[inline]
    fn end_run(&mut self) {
        let run = std::mem::take(&mut self.open_run);
        if run.len > 0 {
            self.values.extend_from_slice(&run.to_bytes());
        }
    }

    /// Adds the names with these indices. Where a run ends cannot be predicted, so that takes no branch.
    #[inline(always)]
    fn append_names(&mut self, indices: impl ExactSizeIterator<Item = u32>) {
        let start = self.values.len();
        let room = make_room(&mut self.values, indices.len());
        let mut run = self.open_run;
        let mut ended = 0;
        for index in indices {
            let goes_on = index == run.index;
            room[ended] = run.to_bytes();
            ended += usize::from(!goes_on & (run.len > 0));
            let len = run.len * u32::from(goes_on) + 1;
            run = NameRun { index, len };
        }
        self.open_run = run;
        self.values.truncate(start + ended * size_of::<NameRun>());
    }

    /// Adds numbers of the column's width.
    #[inline(always)]
    pub fn append_numbers<const WIDTH: usize>(
        &mut self,
        numbers: impl ExactSizeIterator<Item = [u8; WIDTH]>,
    ) {
        append_each(&mut self.values, numbers);
    }

    /// Adds the low bytes of each word as a number.
    #[inline(always)]
    pub fn append_words(&mut self, words: impl ExactSizeIterator<Item = u64>) {
        match self.width {
            1 => self.append_numbers(words.map(|word| [word as u8])),
            2 => self.append_numbers(words.map(|word| (word as u16).to_le_bytes())),
            4 => self.append_numbers(words.map(|word| (word as u32).to_le_bytes())),
            _ => self.append_numbers(words.map(u64::to_le_bytes)),
        }
    }

    /// Adds bytes as they are: those of texts, or of little-endian numbers of the column's width.
    #[inline(always)]
    pub fn append_pieces<'p>(&mut self, pieces: impl Iterator<Item = Piece<'p>>) {
        // The length of a local buffer can stay in a register.
        let mut values = std::mem::take(&mut self.values);
        for piece in pieces {
            piece.append_to(&mut values);
        }
        self.values = values;
    }

    /// Adds lists of these lengths, whose elements go in the child.
    #[inline(always)]
    pub fn append_lengths(&mut self, lengths: impl ExactSizeIterator<Item = usize>) {
        append_each(
            &mut self.lengths,
            lengths.map(|length| (length as u32).to_le_bytes()),
        );
    }

    #[inline]
    pub fn append_text(&mut self, text: &[u8]) {
        self.lengths.extend((text.len() as u32).to_le_bytes());
        self.values.extend_from_slice(text);
    }

    /// Adds `texts` if they are all ASCII, and says whether they are. One look at all is faster than one at each.
    pub fn append_if_ascii(&mut self, texts: &[Piece]) -> bool {
        let start = self.values.len();
        self.append_pieces(texts.iter().copied());
        let is_ascii = self.values[start..].is_ascii();
        if is_ascii {
            self.append_lengths(texts.iter().map(|text| text.len));
        } else {
            self.values.truncate(start);
        }
        is_ascii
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
        let taken = Self {
            values: std::mem::take(&mut self.values),
            lengths: std::mem::take(&mut self.lengths),
            stretches: std::mem::take(&mut self.stretches),
            children: self.children.iter_mut().map(take_child).collect(),
            ty: self.ty.clone(),
            known_labels: HashMap::default(),
            ..*self
        };
        self.known_labels = HashMap::default();
        self.len = 0;
        self.null_count = 0;
        self.stretched_len = 0;
        taken
    }
}

/// Lengthens `buffer` by so many items of `WIDTH` bytes, and gives those.
#[inline(always)]
fn make_room<const WIDTH: usize>(buffer: &mut Vec<u8>, count: usize) -> &mut [[u8; WIDTH]] {
    let start = buffer.len();
    buffer.resize(start + count * WIDTH, 0);
    buffer[start..].as_chunks_mut().0
}

#[inline(always)]
fn append_each<const WIDTH: usize>(
    buffer: &mut Vec<u8>,
    mut items: impl ExactSizeIterator<Item = [u8; WIDTH]>,
) {
    // With `zip`, the compiler leaves a call for each item.
    for place in make_room(buffer, items.len()) {
        *place = items.next().unwrap_or([0; WIDTH]);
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

    /// Takes the [`bytes`](Self::bytes) away, with no room to spare.
    pub fn take_bytes(&mut self) -> Vec<u8> {
        self.values.shrink_to_fit();
        std::mem::take(&mut self.values)
    }

    /// The length of each text or list.
    pub fn lengths(&self) -> impl ExactSizeIterator<Item = usize> {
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

    /// The text that all values are, if there is one.
    pub fn only_text(&self) -> Option<&[u8]> {
        let first = self.texts().next()?;
        let repeats = |bytes: &[u8], period| bytes[period..] == bytes[..bytes.len() - period];
        let is_only =
            repeats(&self.lengths, size_of::<u32>()) && repeats(&self.values, first.len());
        is_only.then_some(first)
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
            children: self.children.iter().map(Self::emptied).collect(),
            ..Self::new(self.ty.clone())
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
