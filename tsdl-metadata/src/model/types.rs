//! The types of fields. A match on [`Type`] names every variant, so that a new type shows wherever it needs work.

use std::sync::Arc;

use super::{
    BitMap, Encoding, Enumeration, Field, FieldPath, Float, Integer, RangeIndex, ValueRange,
    ValueSet,
};

/// What a field holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// An integer.
    Integer(Integer),
    /// An integer with labels.
    Enumeration(Arc<Enumeration>),
    /// A truth value, which is true unless all bits of this unsigned integer are zero.
    Boolean(Integer),
    /// An integer whose bits are flags.
    BitMap(Arc<BitMap>),
    /// A floating-point number.
    Float(Float),
    /// Text that a NUL ends.
    String,
    /// An array or a sequence of characters.
    Text(Length),
    /// Text in UTF-16 or UTF-32.
    WideText(Box<WideText>),
    /// Bytes that mean nothing to the format.
    Blob(Box<Blob>),
    /// Any other array or sequence.
    Array(Box<Array>),
    /// A struct.
    Struct(Struct),
    /// A variant, or an optional field.
    Variant(Box<Variant>),
}

/// Text in UTF-16 or UTF-32.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WideText {
    /// Its encoding.
    pub encoding: Encoding,
    /// The number of its bytes. Without one, a NUL ends it.
    pub length: Option<Length>,
}

/// Bytes that mean nothing to the format.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Blob {
    /// Their number.
    pub length: Length,
    /// What they are, such as `image/png`.
    pub media_type: Arc<str>,
}

/// An array or a sequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    /// The number of elements.
    pub length: Length,
    /// Each of them.
    pub element: Field,
}

/// The number of elements of an array or a sequence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    /// That of an array.
    Fixed(u64),
    /// That of a sequence.
    Field(Reference),
}

/// A sequence's length or a variant's tag.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Reference {
    /// Where its value is kept.
    pub slot: Slot,
    /// Whether its type is signed.
    pub signed: bool,
    /// The highest value of its type.
    pub highest: u64,
    /// Whether it is a truth value.
    pub is_boolean: bool,
    /// The way to it.
    pub path: FieldPath,
    /// Whether it lies in an option, which an event may not have.
    pub may_be_absent: bool,
    /// Whether the path leads only through structs, or comes from TSDL.
    pub(crate) has_tsdl_path: bool,
}

impl Reference {
    /// The values that 64 bits with its signedness can have.
    pub(crate) fn limits_of_sign(&self) -> ValueRange {
        Integer::variable(self.signed).range()
    }
}

/// A numbered place for the value of a length or a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    /// For a field in the same scope. Each scope counts from 0.
    Local(u32),
    /// For a field in an earlier scope. The whole trace shares the count.
    Shared(u32),
}

/// A struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    /// The name that it was declared with.
    pub name: Option<Arc<str>>,
    /// Its members.
    pub members: Vec<Field>,
}

/// A variant. An optional field is one with two options: its content, and then an empty struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Variant {
    /// The name that it was declared with.
    pub name: Option<Arc<str>>,
    /// The field that selects an option.
    pub tag: Reference,
    /// The options that the tag can select, at least one. Where their ranges overlap, the first counts.
    pub choices: Vec<Choice>,
    /// Whether it is an optional field.
    pub is_optional: bool,
    /// Whether its tag is an enumeration that has a label for the values of each option, as TSDL needs it.
    pub(crate) is_labelled: bool,
    /// The slots that fields in its options fill for users after it.
    pub exported_slots: Vec<Slot>,
    pub(crate) index: RangeIndex,
}

/// An option of a variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Choice {
    /// The tag's values that select it.
    pub ranges: Vec<ValueRange>,
    /// What it holds.
    pub field: Field,
}

impl ValueSet for Choice {
    #[inline]
    fn ranges(&self) -> &[ValueRange] {
        &self.ranges
    }
}

impl Variant {
    /// The index of an optional field's content among its choices.
    pub const PRESENT: usize = 0;

    /// The index of the choice that stands for an optional field that is absent.
    pub const ABSENT: usize = 1;

    /// Its content, if it is an optional field.
    pub fn optional_content(&self) -> Option<&Field> {
        self.is_optional.then(|| &self.choices[Self::PRESENT].field)
    }

    /// The index of the option for a tag, whose sign is extended to 64 bits.
    #[inline]
    pub fn select(&self, tag: u64) -> Option<usize> {
        self.index.first_holder(&self.choices, tag)
    }
}
