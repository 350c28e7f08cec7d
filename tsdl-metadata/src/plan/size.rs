//! The alignment and size of a type.

use crate::model::{Field, Length, Type};

/// The alignment that a type needs, and its size unless that depends on data.
///
/// A struct is aligned as strictly as any member, so the padding within it is the same wherever it lies.
pub(crate) fn measure(ty: &Type) -> (u32, Option<u64>) {
    match ty {
        Type::Integer(integer) => (1, Some(integer.bits.into())),
        Type::Enumeration(enumeration) => (1, Some(enumeration.container.bits.into())),
        Type::Float(float) => (1, Some(float.bits().into())),
        Type::String | Type::Text(Length::Field(_)) => (8, None),
        Type::Text(Length::Fixed(len)) => (8, Some(len.saturating_mul(8))),
        Type::Array(array) => {
            let size = match (&array.length, spacing(&array.element)) {
                (Length::Fixed(len), Some((stride, size))) => {
                    Some(len.saturating_mul(stride).saturating_sub(stride - size))
                }
                _ => None,
            };
            (array.element.alignment, size)
        }
        Type::Struct(inner) => (
            inner
                .members
                .iter()
                .map(|member| member.alignment)
                .max()
                .unwrap_or(1),
            inner.members.iter().try_fold(0, end),
        ),
        Type::Variant(_) => (1, None),
    }
}

fn end(offset: u64, member: &Field) -> Option<u64> {
    Some(round_up(offset, member.alignment).saturating_add(member.size?))
}

/// The offset in bits of each member from the start of the struct `field`, for as long as that is constant.
pub fn member_offsets(field: &Field) -> impl Iterator<Item = Option<u64>> {
    field.members().iter().scan(Some(0), |offset, member| {
        let start = offset.map(|offset| round_up(offset, member.alignment));
        *offset = offset.and_then(|offset| end(offset, member));
        Some(start)
    })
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

#[inline]
fn round_up(bits: u64, alignment: u32) -> u64 {
    bits.saturating_add(bits.wrapping_neg() & u64::from(alignment - 1))
}
