//! Structs, arrays and variants.

use std::fmt;

use tsdl_metadata::model::Field;
use tsdl_runtime::internal::Cursor;

use super::Value;
use super::walker::{Place, Slots, Walker};

/// A scope, or a struct within one.
#[derive(Clone)]
pub struct Struct<'a>(pub(super) Place<'a>);

impl<'a> Struct<'a> {
    /// The scope of type `field` that follows `cursor`.
    #[inline(always)]
    pub(crate) fn scope(
        field: Option<&'a Field>,
        mut cursor: Cursor<'a>,
        shared_slots: impl FnOnce() -> Vec<u64>,
    ) -> Self {
        let field = field.unwrap_or_else(|| Field::empty());
        cursor.align(field.alignment);
        Self(Place {
            field,
            bytes: cursor.bytes(),
            position: cursor.position(),
            outside: field.reads_outside.then(|| Box::new(Slots::with_shared(shared_slots()))),
        })
    }

    /// The types of its members.
    #[inline]
    pub fn fields(&self) -> &'a [Field] {
        self.0.field.members()
    }

    /// Each member's type, with its name, and its value.
    #[inline(always)]
    pub fn iter(&self) -> Members<'a> {
        Members { fields: self.fields().iter(), walker: Walker::new(&self.0) }
    }

    /// The member called `name`. For a name that is looked up in many events, a [`Handle`](crate::Handle) is faster.
    pub fn get(&self, name: &str) -> Option<Value<'a>> {
        self.member_at(self.fields().iter().position(|member| member.name() == name)?, None)
    }

    /// The member at `index` among the [`fields`](Self::fields).
    #[inline]
    pub fn member(&self, index: usize) -> Option<Value<'a>> {
        self.member_at(index, None)
    }

    /// The struct at `index`.
    #[inline(never)]
    pub(crate) fn inner_at(&self, index: usize, offset: Option<u64>) -> Option<Self> {
        if let Value::Struct(inner) = self.member_at(index, offset)? { Some(inner) } else { None }
    }

    /// The member at `index`. With its `offset`, those before it are not looked at.
    #[inline(always)]
    pub(crate) fn member_at(&self, index: usize, offset: Option<u64>) -> Option<Value<'a>> {
        let ((before, member), mut walker) = (self.fields().split_at_checked(index)?, Walker::new(&self.0));
        match offset {
            Some(offset) => walker.cursor.skip(offset),
            None => before.iter().for_each(|field| walker.skip(field)),
        }
        Some(walker.take(member.first()?))
    }
}

/// Reads the members of a struct in any order, and passes each as few times as it can.
pub(crate) struct MemberReader<'s, 'a> {
    place: &'s Place<'a>,
    fields: &'a [Field],
    offsets: &'s [Option<u64>],
    /// It stands before the member at `next`.
    walker: Walker<'a>,
    next: usize,
}

impl<'a> Struct<'a> {
    /// A reader that jumps to the members which have `offsets`.
    #[inline(always)]
    pub(crate) fn reader<'s>(&'s self, offsets: &'s [Option<u64>]) -> MemberReader<'s, 'a> {
        MemberReader { place: &self.0, fields: self.fields(), offsets, walker: Walker::new(&self.0), next: 0 }
    }
}

impl<'a> MemberReader<'_, 'a> {
    #[inline(always)]
    pub fn member(&mut self, index: usize) -> Option<Value<'a>> {
        let field = self.fields.get(index)?;
        let walked = self.walker.cursor.position();
        let offset = self.offsets.get(index).copied().flatten().filter(|_| index != self.next);
        if let Some(offset) = offset {
            self.walker.cursor = self.place.cursor();
            self.walker.cursor.skip(offset);
        } else {
            if index < self.next {
                (self.walker.cursor, self.next) = (self.place.cursor(), 0);
            }
            for field in &self.fields[self.next..index] {
                self.walker.skip(field);
            }
            self.next = index + 1;
        }
        let value = self.walker.take(field);
        if offset.is_some() {
            self.walker.cursor = Cursor::new(self.place.bytes, walked);
        }
        Some(value)
    }
}

impl<'a> IntoIterator for Struct<'a> {
    type Item = (&'a Field, Value<'a>);
    type IntoIter = Members<'a>;

    #[inline(always)]
    fn into_iter(self) -> Members<'a> {
        self.iter()
    }
}

impl<'a> IntoIterator for &Struct<'a> {
    type Item = (&'a Field, Value<'a>);
    type IntoIter = Members<'a>;

    #[inline(always)]
    fn into_iter(self) -> Members<'a> {
        self.iter()
    }
}

impl fmt::Debug for Struct<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter().map(|(field, value)| (field.name(), value))).finish()
    }
}

/// The iterator over a [`Struct`].
#[derive(Clone)]
pub struct Members<'a> {
    fields: std::slice::Iter<'a, Field>,
    walker: Walker<'a>,
}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a Field, Value<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let field = self.fields.next()?;
        Some((field, self.walker.take(field)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.fields.size_hint()
    }

    /// A call would copy the walker.
    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut result: B, mut add: F) -> B {
        for field in self.fields {
            result = add(result, (field, self.walker.take(field)));
        }
        result
    }
}

impl ExactSizeIterator for Members<'_> {}

/// An array or a sequence.
#[derive(Clone)]
pub struct Array<'a> {
    pub(super) element: Place<'a>,
    pub(super) len: usize,
}

impl<'a> Array<'a> {
    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The type of each element.
    #[inline]
    pub fn element(&self) -> &'a Field {
        self.element.field
    }

    /// The elements.
    #[inline(always)]
    pub fn iter(&self) -> Elements<'a> {
        Elements { field: self.element.field, remaining: self.len, walker: Walker::new(&self.element) }
    }
}

impl<'a> IntoIterator for Array<'a> {
    type Item = Value<'a>;
    type IntoIter = Elements<'a>;

    #[inline(always)]
    fn into_iter(self) -> Elements<'a> {
        self.iter()
    }
}

impl<'a> IntoIterator for &Array<'a> {
    type Item = Value<'a>;
    type IntoIter = Elements<'a>;

    #[inline(always)]
    fn into_iter(self) -> Elements<'a> {
        self.iter()
    }
}

/// The iterator over an [`Array`].
#[derive(Clone)]
pub struct Elements<'a> {
    field: &'a Field,
    remaining: usize,
    walker: Walker<'a>,
}

impl<'a> Iterator for Elements<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        self.remaining = self.remaining.checked_sub(1)?;
        Some(self.walker.take(self.field))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl ExactSizeIterator for Elements<'_> {}

/// The selected option of a variant.
#[derive(Clone)]
pub struct Variant<'a> {
    pub(super) option: Place<'a>,
    pub(super) index: usize,
}

impl<'a> Variant<'a> {
    /// The option's type, with its name.
    pub fn option(&self) -> &'a Field {
        self.option.field
    }

    /// The option's index among the variant's choices.
    pub fn index(&self) -> usize {
        self.index
    }

    /// What it holds.
    pub fn value(&self) -> Value<'a> {
        Walker::new(&self.option).take(self.option.field)
    }
}
