//! Structs, arrays, variants and optional fields.

use std::fmt;

use tsdl_metadata::model::Field;
use tsdl_runtime::internal::Cursor;

use super::Value;
use super::walker::{Place, Walker};
use crate::events::content::Content;

/// A scope, or a struct within one.
#[derive(Clone, Copy)]
pub struct Struct<'a>(pub(super) Place<'a>);

impl<'a> Struct<'a> {
    /// The scope of type `field` that follows `position`.
    #[inline(always)]
    pub(crate) fn scope(field: Option<&'a Field>, content: &'a Content, position: u64) -> Self {
        let field = field.unwrap_or_else(|| Field::empty());
        let mut start = Cursor::new(&[], position);
        start.align(field.alignment);
        Self(Place {
            field,
            content,
            position: start.position(),
        })
    }

    /// Where it starts.
    #[inline(always)]
    pub(crate) fn start(&self) -> Cursor<'a> {
        self.0.content.cursor(self.0.position)
    }

    /// The bytes that hold it, if they are whole and their number is constant. Equal bytes then mean equal values.
    #[inline(always)]
    pub fn bytes(&self) -> Option<&'a [u8]> {
        let bits = self.0.field.size?;
        let is_whole_bytes = bits.is_multiple_of(8) && self.0.position.is_multiple_of(8);
        is_whole_bytes.then(|| self.start().blob(bits / 8))
    }

    /// The types of its members.
    #[inline]
    pub fn fields(&self) -> &'a [Field] {
        self.0.field.members()
    }

    /// Each member's type, with its name, and its value. The padding between C bit fields is among them.
    #[inline(always)]
    pub fn iter(&self) -> Members<'a> {
        Members {
            fields: self.fields().iter(),
            walker: Walker::new(self.0),
        }
    }

    /// The member called `name`. For a name that is looked up in many events, a [`Handle`](crate::Handle) is faster.
    pub fn get(&self, name: &str) -> Option<Value<'a>> {
        let mut fields = self.fields().iter();
        self.member(fields.position(|member| member.name() == name)?)
    }

    /// The member at `index` among the [`fields`](Self::fields).
    #[inline]
    pub fn member(&self, index: usize) -> Option<Value<'a>> {
        self.member_at(index, None)
    }

    /// The struct at `index`.
    #[inline(never)]
    pub(crate) fn inner_at(&self, index: usize, offset: Option<u64>) -> Option<Self> {
        if let Value::Struct(inner) = self.member_at(index, offset)? {
            Some(inner)
        } else {
            None
        }
    }

    /// The member at `index`. With its `offset`, those before it are not looked at.
    #[inline(always)]
    pub(crate) fn member_at(&self, index: usize, offset: Option<u64>) -> Option<Value<'a>> {
        let (before, rest) = self.fields().split_at_checked(index)?;
        let mut walker = Walker::new(self.0);
        match offset {
            Some(offset) => walker.cursor.skip(offset),
            None => {
                for field in before {
                    walker.skip(field);
                }
            }
        }
        Some(walker.take_last(rest.first()?))
    }
}

/// Reads the members of a struct in any order, and starts again only to go back.
pub(crate) struct MemberReader<'a> {
    members: Struct<'a>,
    /// It stands before the member at `next`.
    walker: Walker<'a>,
    next: usize,
}

impl<'a> Struct<'a> {
    #[inline(always)]
    pub(crate) fn reader(&self) -> MemberReader<'a> {
        MemberReader {
            members: *self,
            walker: Walker::new(self.0),
            next: 0,
        }
    }
}

impl<'a> MemberReader<'a> {
    /// What `consume` makes of the member at `index`.
    #[inline(always)]
    pub fn member<R>(&mut self, index: usize, consume: impl FnOnce(Value<'a>) -> R) -> Option<R> {
        if index < self.next {
            *self = self.members.reader();
        }
        let (field, before) = self.members.fields().get(self.next..=index)?.split_last()?;
        for skipped in before {
            self.walker.skip(skipped);
        }
        self.next = index + 1;
        let is_last = self.next == self.members.fields().len();
        Some(self.walker.take_into(field, is_last, consume))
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
        f.debug_map()
            .entries(self.iter().map(|(field, value)| (field.name(), value)))
            .finish()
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
        let is_last = self.fields.len() == 0;
        Some((field, self.walker.take_into(field, is_last, |value| value)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.fields.size_hint()
    }

    /// This and `for_each` are faster than a loop over `next`.
    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut result: B, mut add: F) -> B {
        while let Some(field) = self.fields.next() {
            result = self.walker.take_into(
                field,
                self.fields.len() == 0,
                #[inline(always)]
                |value| add(result, (field, value)),
            );
        }
        result
    }

    #[inline(always)]
    fn for_each<F: FnMut(Self::Item)>(self, mut visit: F) {
        self.fold(
            (),
            #[inline(always)]
            |(), member| visit(member),
        );
    }
}

impl ExactSizeIterator for Members<'_> {}

/// An array or a sequence.
#[derive(Clone, Copy)]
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
        Elements {
            field: self.element.field,
            remaining: self.len,
            walker: Walker::new(self.element),
        }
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

    #[inline(always)]
    fn fold<B, F: FnMut(B, Value<'a>) -> B>(mut self, mut result: B, mut add: F) -> B {
        for _ in 0..self.remaining {
            result = self.walker.take_into(
                self.field,
                false,
                #[inline(always)]
                |value| add(result, value),
            );
        }
        result
    }

    #[inline(always)]
    fn for_each<F: FnMut(Value<'a>)>(self, mut visit: F) {
        self.fold(
            (),
            #[inline(always)]
            |(), element| visit(element),
        );
    }
}

impl ExactSizeIterator for Elements<'_> {}

/// The selected option of a variant.
#[derive(Clone, Copy)]
pub struct Variant<'a> {
    pub(super) option: Place<'a>,
    pub(super) index: usize,
}

impl<'a> Variant<'a> {
    /// The option's type, with its name.
    #[inline]
    pub fn option(&self) -> &'a Field {
        self.option.field
    }

    /// The option's index among the variant's choices.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// What it holds.
    #[inline(always)]
    pub fn value(&self) -> Value<'a> {
        Walker::new(self.option).take_last(self.option.field)
    }
}

/// A field that may be absent.
#[derive(Clone, Copy)]
pub struct Optional<'a> {
    pub(super) content: Place<'a>,
    pub(super) is_present: bool,
}

impl<'a> Optional<'a> {
    /// The type of what it holds if it is there.
    #[inline]
    pub fn content(&self) -> &'a Field {
        self.content.field
    }

    /// What it holds, if it is there.
    pub fn value(&self) -> Option<Value<'a>> {
        self.is_present
            .then(|| Walker::new(self.content).take_last(self.content.field))
    }

    /// [`value`](Self::value), also of any optional field that it holds.
    #[inline(never)]
    pub(super) fn innermost(&self) -> Option<Value<'a>> {
        self.value()?.present()
    }

    #[inline(never)]
    pub(super) fn integer(&self) -> Option<i128> {
        self.value()?.as_i128()
    }
}
