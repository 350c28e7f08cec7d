//! Which fields a call has given values, and of what types. With its callsite, that decides the class of its event.

/// How a value is stored. Numbers are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueType {
    // 0 is left for a field that has no value.
    Signed = 1,
    Unsigned,
    Float,
    Bool,
    /// Text that a NUL ends.
    String,
    /// A length of 32 bits, and so many bytes.
    Bytes,
}

impl ValueType {
    const ALL: [Self; 6] = [
        Self::Signed,
        Self::Unsigned,
        Self::Float,
        Self::Bool,
        Self::String,
        Self::Bytes,
    ];
}

/// The bits that hold a [`ValueType`].
const TYPE_BITS: u32 = 3;

/// How many fields have their types in one word.
const PACKED_FIELDS: u32 = u64::BITS / TYPE_BITS;

/// A field that a call has given a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    /// The index of the field among those of its callsite.
    pub field: u32,
    pub ty: ValueType,
}

/// A list of columns. That of nearly every call is one word, which is quick to build and to compare.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Columns {
    /// The type of each field by its index, for as long as columns come in the order of their fields.
    packed: u64,
    /// The first column that could not be packed, and all after it.
    rest: Vec<Column>,
}

impl Columns {
    #[inline]
    pub fn clear(&mut self) {
        self.packed = 0;
        self.rest.clear();
    }

    #[inline]
    pub fn push(&mut self, column: Column) {
        let shift = column.field.wrapping_mul(TYPE_BITS);
        if column.field < PACKED_FIELDS && self.packed >> shift == 0 && self.rest.is_empty() {
            self.packed |= (column.ty as u64) << shift;
        } else {
            self.push_unpacked(column);
        }
    }

    #[cold]
    fn push_unpacked(&mut self, column: Column) {
        self.rest.push(column);
    }

    /// A number that no other list has, if this one fits a word.
    #[inline]
    pub fn as_word(&self) -> Option<u64> {
        self.rest.is_empty().then_some(self.packed)
    }

    pub fn iter(&self) -> impl Iterator<Item = Column> {
        let packed = (0..PACKED_FIELDS).filter_map(|field| {
            let code = (self.packed >> (field * TYPE_BITS)) % (1 << TYPE_BITS);
            let ty = ValueType::ALL.into_iter().find(|&ty| ty as u64 == code)?;
            Some(Column { field, ty })
        });
        packed.chain(self.rest.iter().copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_come_back_as_they_were_pushed() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let mut pushed = Vec::from_iter((0..rng.usize(..8)).map(|_| Column {
                field: rng.u32(..25),
                ty: ValueType::ALL[rng.usize(..ValueType::ALL.len())],
            }));
            if rng.bool() {
                pushed.sort_by_key(|column| column.field);
            }
            let mut columns = Columns::default();
            for &column in &pushed {
                columns.push(column);
            }
            assert_eq!(Vec::from_iter(columns.iter()), pushed);
        }
    }
}
