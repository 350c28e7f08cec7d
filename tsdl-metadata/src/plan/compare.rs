//! Telling whether the bytes of one field can stand for those of another.

use super::Count;
use crate::model::{Choice, Field, Integer, Type};

/// Whether both fields have the same name, and put the same values in the same bits.
pub fn have_same_layout(first: &Field, second: &Field) -> bool {
    let mut children = first.children().zip(second.children());
    first.name() == second.name()
        && first.alignment == second.alignment
        && first.local_slot == second.local_slot
        && have_same_kind(first, second)
        && first.children().count() == second.children().count()
        && children.all(|(ours, theirs)| have_same_layout(ours, theirs))
}

/// Whether the types agree in all but the fields within them.
fn have_same_kind(first: &Field, second: &Field) -> bool {
    let encoding =
        |integer: &Integer| (integer.bits, integer.signed, integer.order, integer.packing);
    let have_same_count = first.length().map(Count::from) == second.length().map(Count::from);
    match &first.ty {
        Type::Integer(_) | Type::Enumeration(_) | Type::Boolean(_) | Type::BitMap(_) => {
            first.integer().map(encoding) == second.integer().map(encoding)
        }
        Type::Float(_) | Type::String => first.ty == second.ty,
        Type::Text(_) => matches!(second.ty, Type::Text(_)) && have_same_count,
        Type::WideText(ours) => {
            matches!(&second.ty, Type::WideText(theirs) if theirs.encoding == ours.encoding)
                && have_same_count
        }
        Type::Blob(_) => matches!(second.ty, Type::Blob(_)) && have_same_count,
        Type::Array(_) => matches!(second.ty, Type::Array(_)) && have_same_count,
        Type::Struct(_) => matches!(second.ty, Type::Struct(_)),
        Type::Variant(ours) => {
            let Type::Variant(theirs) = &second.ty else {
                return false;
            };
            let have_same_ranges =
                |(ours, theirs): (&Choice, &Choice)| ours.ranges == theirs.ranges;
            let mut choices = ours.choices.iter().zip(&theirs.choices);
            ours.tag.slot == theirs.tag.slot && choices.all(have_same_ranges)
        }
    }
}
