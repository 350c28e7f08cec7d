//! Telling whether the bytes of one field can stand for those of another.

use super::Count;
use crate::model::{Field, Type};

/// Whether both fields have the same name, and put the same values in the same bits.
pub fn have_same_layout(first: &Field, second: &Field) -> bool {
    let is_same_kind = match (&first.ty, &second.ty) {
        (Type::Text(ours), Type::Text(theirs)) => Count::from(ours) == Count::from(theirs),
        (Type::Array(ours), Type::Array(theirs)) => {
            Count::from(&ours.length) == Count::from(&theirs.length)
        }
        (Type::Variant(ours), Type::Variant(theirs)) => {
            ours.tag.slot == theirs.tag.slot
                && ours
                    .choices
                    .iter()
                    .map(|choice| &choice.ranges)
                    .eq(theirs.choices.iter().map(|choice| &choice.ranges))
        }
        (Type::Float(ours), Type::Float(theirs)) => ours == theirs,
        (Type::String, Type::String) | (Type::Struct(_), Type::Struct(_)) => true,
        _ => first
            .integer()
            .zip(second.integer())
            .is_some_and(|(ours, theirs)| {
                (ours.bits, ours.signed, ours.order) == (theirs.bits, theirs.signed, theirs.order)
            }),
    };
    is_same_kind
        && (first.name(), first.alignment, first.local_slot)
            == (second.name(), second.alignment, second.local_slot)
        && first.children().count() == second.children().count()
        && first
            .children()
            .zip(second.children())
            .all(|(ours, theirs)| have_same_layout(ours, theirs))
}
