//! Searching all that a value holds, in one pass.
//!
//! An iterator over structs or arrays has to measure each before it can give the next, and its caller then walks the
//! same bytes again. A search enters each field, and so reads it once.

use tsdl_metadata::model::{Field, Type};

use super::Value;
use super::walker::Walker;

impl<'a> Value<'a> {
    /// The first result of `test` for any value within it, at any depth, or for itself if it holds no other.
    ///
    /// An array of plain integers counts as one value.
    #[inline(always)]
    pub fn find_within<T>(self, test: impl Fn(Value<'a>) -> Option<T>) -> Option<T> {
        let test = &test;
        let place = match self {
            Self::Struct(members) => members.0,
            Self::Variant(variant) => variant.option,
            Self::Optional(optional) if optional.is_present => optional.content,
            Self::Optional(_) => return None,
            Self::Array(array) if !is_integer(array.element()) => {
                let mut walker = Walker::new(array.element);
                return (0..array.len()).find_map(|_| search(&mut walker, array.element(), test));
            }
            _ => return (*test)(self),
        };
        search(&mut Walker::new(place), place.field, test)
    }
}

fn is_integer(field: &Field) -> bool {
    matches!(field.ty, Type::Integer(_))
}

/// Searches `field`, which comes next. Unless it finds something, it leaves `walker` after the field.
#[inline(never)]
fn search<'a, T>(
    walker: &mut Walker<'a>,
    field: &'a Field,
    test: &impl Fn(Value<'a>) -> Option<T>,
) -> Option<T> {
    // This walker has lengths and tags of its own, and stays in registers.
    let mut inner = *walker;
    inner.cursor.align(field.alignment);
    let fields = match &field.ty {
        Type::Struct(members) => &members.members[..],
        _ => std::slice::from_ref(field),
    };
    for field in fields {
        // A struct or a variant has one field to enter, and an array has its element so many times.
        let (count, entered) = match &field.ty {
            Type::Struct(_) => (1, field),
            Type::Variant(variant) => {
                inner.cursor.align(field.alignment);
                (1, &variant.choices[inner.option(field, variant)].field)
            }
            Type::Array(array) if !is_integer(&array.element) => {
                inner.cursor.align(field.alignment);
                (inner.count(field, &array.length), &array.element)
            }
            _ => match inner.take_into(
                field,
                false,
                #[inline(always)]
                |value| (*test)(value),
            ) {
                Some(found) => return Some(found),
                None => continue,
            },
        };
        let mut nested = inner;
        for _ in 0..count {
            if let Some(found) = search(&mut nested, entered, test) {
                return Some(found);
            }
        }
        inner.cursor = nested.cursor;
    }
    walker.cursor = inner.cursor;
    None
}
