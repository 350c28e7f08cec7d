//! Expanding the variants of an event header into one draft for each choice of options.

use std::collections::BTreeMap;

use crate::model::{Field, Role, Slot, Type, ValueRange, Variant};

/// The most forms that a header may have. Each variant multiplies their number, and each form becomes code.
const MAX_FORMS: usize = 64;

/// A form whose options are chosen, and whose derived fields have no values yet.
#[derive(Clone, Default)]
pub struct Draft<'m> {
    pub parts: Vec<DraftPart<'m>>,
    /// The values that each tag may have in this form.
    pub tags: BTreeMap<Slot, Vec<ValueRange>>,
}

/// A [`HeaderPart`](super::HeaderPart) without its value.
#[derive(Clone, Copy)]
pub enum DraftPart<'m> {
    Align(u32),
    Given(usize),
    Derived(&'m Field),
}

/// Whether `field`, or one within it, is an event's id or a timestamp.
pub fn holds_id_or_time(field: &Field) -> bool {
    field.any(&|field| matches!(field.role, Some(Role::EventId | Role::Timestamp)))
}

/// Adds `part` to each draft.
pub fn push<'m>(drafts: &mut [Draft<'m>], part: DraftPart<'m>) {
    for draft in drafts {
        draft.parts.push(part);
    }
}

/// The drafts that follow from adding the derived `field` to `drafts`. `None` if a writer cannot fill it in.
pub fn expand<'m>(field: &'m Field, mut drafts: Vec<Draft<'m>>) -> Option<Vec<Draft<'m>>> {
    match &field.ty {
        Type::Struct(inner) => {
            push(&mut drafts, DraftPart::Align(field.alignment));
            for member in &inner.members {
                drafts = expand(member, drafts)?;
            }
        }
        Type::Variant(variant) => drafts = expand_variant(variant, &drafts)?,
        Type::Integer(_)
        | Type::Enumeration(_)
        | Type::Boolean(_)
        | Type::BitMap(_)
        | Type::Float(_)
        | Type::String => {
            push(&mut drafts, DraftPart::Derived(field));
        }
        Type::Text(_) | Type::WideText(_) | Type::Blob(_) | Type::Array(_) => {
            // Zeros fill an array, so it must be a constant number of whole bytes that tell a reader nothing.
            let is_whole_bytes = field.size?.is_multiple_of(8) && field.alignment >= 8;
            if !is_whole_bytes || holds_id_or_time(field) {
                return None;
            }
            push(&mut drafts, DraftPart::Derived(field));
        }
    }
    Some(drafts)
}

fn expand_variant<'m>(variant: &'m Variant, drafts: &[Draft<'m>]) -> Option<Vec<Draft<'m>>> {
    let mut expanded = Vec::new();
    let mut earlier_values = Vec::new();
    for choice in &variant.choices {
        if !intersection(&earlier_values, &choice.ranges).is_empty() {
            return None;
        }
        earlier_values.extend(&choice.ranges);
        let narrowed = drafts
            .iter()
            .filter_map(|draft| draft.with_tag_in(variant.tag.slot, &choice.ranges))
            .collect();
        expanded.extend(expand(&choice.field, narrowed)?);
        if expanded.len() > MAX_FORMS {
            return None;
        }
    }
    Some(expanded)
}

impl<'m> Draft<'m> {
    /// This draft with the tag in `slot` limited to `ranges`. `None` if an earlier variant has ruled those out.
    fn with_tag_in(&self, slot: Slot, ranges: &[ValueRange]) -> Option<Self> {
        let allowed = self.tags.get(&slot).map_or(ranges, Vec::as_slice);
        let values = intersection(allowed, ranges);
        if values.is_empty() {
            return None;
        }
        let mut narrowed = self.clone();
        narrowed.tags.insert(slot, values);
        Some(narrowed)
    }

    /// The values that `field` may have, if it is the tag of one of the expanded variants.
    pub fn tag_values(&self, field: &Field) -> Option<&[ValueRange]> {
        let values = self.tags.get(&Slot::Local(field.local_slot?))?;
        Some(values)
    }

    /// The derived fields that have `role`, in order.
    pub fn fields_with(&self, role: Role) -> impl Iterator<Item = &'m Field> {
        self.parts.iter().filter_map(move |part| match *part {
            DraftPart::Derived(field) if field.role == Some(role) => Some(field),
            DraftPart::Derived(_) | DraftPart::Align(_) | DraftPart::Given(_) => None,
        })
    }
}

/// The values that are in both lists.
pub fn intersection(left: &[ValueRange], right: &[ValueRange]) -> Vec<ValueRange> {
    let mut common = Vec::new();
    for left in left {
        common.extend(right.iter().filter_map(|right| left.intersection(right)));
    }
    common
}
