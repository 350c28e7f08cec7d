//! The types of fields. A match on [`Type`] names every variant, so that a new type shows wherever it needs work.

use std::sync::Arc;

use super::{Enumeration, Field, FieldPath, Float, Integer, ValueRange};

/// What a field holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// An integer.
    Integer(Integer),
    /// An integer with labels.
    Enumeration(Arc<Enumeration>),
    /// A floating-point number.
    Float(Float),
    /// Text that a NUL ends.
    String,
    /// An array or a sequence of characters.
    Text(Length),
    /// Any other array or sequence.
    Array(Box<Array>),
    /// A struct.
    Struct(Struct),
    /// A variant.
    Variant(Box<Variant>),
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
    /// The way to it.
    pub path: FieldPath,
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

/// A variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Variant {
    /// The name that it was declared with.
    pub name: Option<Arc<str>>,
    /// The enumeration field that selects an option.
    pub tag: Reference,
    /// The options that the tag can select, at least one. Where their ranges overlap, the first counts.
    pub choices: Vec<Choice>,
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

impl Variant {
    /// The index of the option for a tag, whose sign is extended to 64 bits.
    #[inline]
    pub fn select(&self, tag: u64) -> Option<usize> {
        self.choices
            .iter()
            .position(|choice| choice.ranges.iter().any(|range| range.contains_word(tag)))
    }
}
