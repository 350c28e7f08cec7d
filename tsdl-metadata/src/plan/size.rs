//! The alignment and size of a type.

use super::access::direct_access;
use crate::model::{Field, Integer, Length, Name, RoleSet, Type};

impl Field {
    /// A field by itself, aligned to `alignment` bits or to what its type needs, if that is more.
    pub fn new(name: impl Into<Name>, ty: Type, alignment: u32) -> Self {
        let (natural_alignment, size) = measure(&ty);
        let alignment = alignment.max(natural_alignment);
        let mut field = Self {
            name: name.into(),
            access: direct_access(&ty, alignment),
            ty,
            role: None,
            further_roles: RoleSet::default(),
            alignment,
            size,
            local_slot: None,
            shared_slot: None,
            users: 0,
            reads_outside: false,
        };
        let has_reading_child = field.children().any(|child| child.reads_outside);
        field.reads_outside =
            field.reference().is_some() || (has_reading_child && !field.outer_slots().is_empty());
        field
    }
}

/// The alignment that a type needs, and its size unless that depends on data.
///
/// A struct is aligned as strictly as any member, so the padding within it is the same wherever it lies.
fn measure(ty: &Type) -> (u32, Option<u64>) {
    match ty {
        Type::Integer(integer) | Type::Boolean(integer) => measure_integer(integer),
        Type::Enumeration(enumeration) => measure_integer(&enumeration.container),
        Type::BitMap(map) => measure_integer(&map.container),
        Type::Float(float) => (1, Some(float.bits().into())),
        Type::String => measure_bytes(None),
        Type::Text(length) => measure_bytes(Some(length)),
        Type::WideText(text) => measure_bytes(text.length.as_ref()),
        Type::Blob(blob) => measure_bytes(Some(&blob.length)),
        Type::Array(array) => {
            let size = match (&array.length, spacing(&array.element)) {
                (Length::Fixed(len), Some((stride, size))) => {
                    Some(len.saturating_mul(stride).saturating_sub(stride - size))
                }
                _ => None,
            };
            (array.element.alignment, size)
        }
        Type::Struct(inner) => {
            let alignment = inner.members.iter().map(|member| member.alignment).max();
            (
                alignment.unwrap_or(1),
                inner.members.iter().try_fold(0, end),
            )
        }
        Type::Variant(_) => (1, None),
    }
}

fn measure_integer(integer: &Integer) -> (u32, Option<u64>) {
    match integer.size() {
        Some(size) => (1, Some(size)),
        None => measure_bytes(None),
    }
}

/// [`measure`] for a number of bytes. Without a `length`, the bytes themselves say where they end.
fn measure_bytes(length: Option<&Length>) -> (u32, Option<u64>) {
    match length {
        Some(Length::Fixed(len)) => (8, Some(len.saturating_mul(8))),
        Some(Length::Field(_)) | None => (8, None),
    }
}

/// The end of `member`, if it comes after `offset` bits and has a size.
fn end(offset: u64, member: &Field) -> Option<u64> {
    Some(round_up(offset, member.alignment).saturating_add(member.size?))
}

/// The bits from one element of an array to the next, and the bits of one, if they are constant.
///
/// Elements of no size have none: framing counts them one by one, because their bytes cannot bound their number.
#[inline]
pub fn spacing(element: &Field) -> Option<(u64, u64)> {
    element
        .size
        .filter(|&size| size > 0)
        .map(|size| (round_up(size, element.alignment), size))
}

/// The first multiple of `alignment`, a power of two, from `bits` on.
#[inline]
pub(super) fn round_up(bits: u64, alignment: u32) -> u64 {
    bits.saturating_add(bits.wrapping_neg() & u64::from(alignment - 1))
}
