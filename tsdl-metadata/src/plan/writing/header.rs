//! Finding all forms of an event header, and what each of their fields holds.

use super::expansion::{self, Draft, DraftPart, holds_id_or_time, intersection};
use super::form::{HeaderForm, HeaderPart, HeaderValue, OuterTag, TimeReach};
use crate::model::{Field, Role, Slot, Type, ValueRange};
use crate::plan::KnownAlignment;

const ALL_IDS: ValueRange = ValueRange {
    low: 0,
    high: u64::MAX as i128,
};

/// How to write the header of a stream class's events.
///
/// A writer takes the first form that holds the event's id and reaches its time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HeaderPlan {
    /// The forms, smallest first.
    pub forms: Vec<HeaderForm>,
    /// Whether any form has a timestamp, so that a reader's clock stands at the event's time after the header.
    pub sets_clock: bool,
}

impl HeaderPlan {
    /// Plans `header`, which comes at `start`.
    ///
    /// `None` if an id or a timestamp lies in an array, if one field is both, or if the variants around them hold a
    /// sequence, have overlapping options or give too many forms.
    pub fn new(header: &Field, start: KnownAlignment) -> Option<Self> {
        if header.any(&|field| !field.further_roles.is_empty()) {
            return None;
        }
        let mut drafts = vec![Draft::default()];
        expansion::push(&mut drafts, DraftPart::Align(header.alignment));
        for (index, member) in header.members().iter().enumerate() {
            if is_derived(header, member) {
                drafts = expansion::expand(member, drafts)?;
            } else {
                expansion::push(&mut drafts, DraftPart::Given(index));
            }
        }
        let mut forms: Vec<_> = drafts
            .iter()
            .filter_map(|draft| finish(draft, header))
            .collect();
        forms.sort_by_cached_key(|form| form.run_bits(header, start));
        Some(Self {
            forms,
            sets_clock: header.holds_role(Role::Timestamp),
        })
    }
}

/// Whether a writer fills in this `member` of `header`: it holds an id or a timestamp, or selects where they are.
pub fn is_derived(header: &Field, member: &Field) -> bool {
    let selects_form = |slot: Slot| {
        header.any(&|field| {
            let is_user = matches!(&field.ty, Type::Variant(variant) if variant.tag.slot == slot);
            is_user && holds_id_or_time(field)
        })
    };
    holds_id_or_time(member) || member.any(&|field| field.slots().any(selects_form))
}

/// The form for a `draft` of `header`. `None` if no id can use it.
fn finish(draft: &Draft, header: &Field) -> Option<HeaderForm> {
    // Of several ids, a reader takes the last.
    let id_field = draft.fields_with(Role::EventId).last();
    let ids = match id_field {
        Some(field) => match draft.tag_values(field) {
            Some(values) => intersection(values, &[ALL_IDS]),
            None => intersection(&[field.integer()?.range()], &[ALL_IDS]),
        },
        // A reader that finds no id in this form takes it to be 0.
        None if header.holds_role(Role::EventId) => vec![ValueRange { low: 0, high: 0 }],
        None => vec![ALL_IDS],
    };
    if ids.is_empty() {
        return None;
    }
    let parts = draft.parts.iter().map(|part| match *part {
        DraftPart::Align(bits) => HeaderPart::Align(bits),
        DraftPart::Given(index) => HeaderPart::Given(index),
        DraftPart::Derived(field) => HeaderPart::Derived {
            field: Box::new(field.clone()),
            value: value_of(field, id_field, draft),
        },
    });
    Some(HeaderForm {
        ids,
        outer_tags: outer_tags(draft),
        time_reach: time_reach(draft, header),
        parts: parts.collect(),
    })
}

fn value_of(field: &Field, id_field: Option<&Field>, draft: &Draft) -> HeaderValue {
    if id_field.is_some_and(|id_field| std::ptr::eq(id_field, field)) {
        HeaderValue::Id
    } else if let Some([first, ..]) = draft.tag_values(field) {
        HeaderValue::Tag(first.low as u64)
    } else if field.role == Some(Role::Timestamp) {
        HeaderValue::Time
    } else {
        HeaderValue::Zero
    }
}

fn outer_tags(draft: &Draft) -> Vec<OuterTag> {
    let outer = draft.tags.iter().filter_map(|(slot, values)| match *slot {
        Slot::Shared(slot) => Some(OuterTag {
            slot,
            values: values.clone(),
        }),
        Slot::Local(_) => None,
    });
    outer.collect()
}

/// A reader takes each timestamp in turn, so the first must reach the time unless a later one is whole.
fn time_reach(draft: &Draft, header: &Field) -> TimeReach {
    let widths: Vec<_> = draft
        .fields_with(Role::Timestamp)
        .filter_map(|field| Some(field.integer()?.bits))
        .collect();
    if widths.contains(&64) || !header.holds_role(Role::Timestamp) {
        return TimeReach::Any;
    }
    match widths.first() {
        Some(&bits) => TimeReach::Bits(bits),
        None => TimeReach::Unchanged,
    }
}

#[cfg(test)]
mod tests {
    use super::HeaderValue::{Id, Tag, Time, Zero};
    use super::*;
    use crate::Source;

    fn plan(members: &str) -> Option<HeaderPlan> {
        let text = format!(
            "typealias integer {{ size = 8; }} := u8;
             typealias integer {{ size = 64; }} := u64;
             trace {{ byte_order = le; }};
             stream {{
                 packet.context := struct {{ enum : u8 {{ brief, full }} mode; }};
                 event.header := struct {{ {members} }};
             }};"
        );
        let parsed = Source::from_bytes("metadata", text.as_bytes()).parse();
        let metadata = parsed.unwrap().metadata;
        let header = metadata.streams[0].header.as_ref().unwrap();
        HeaderPlan::new(header, KnownAlignment::BYTE)
    }

    fn derived_values(form: &HeaderForm) -> Vec<HeaderValue> {
        let values = form.parts.iter().filter_map(|part| match part {
            HeaderPart::Derived { value, .. } => Some(*value),
            HeaderPart::Align(_) | HeaderPart::Given(_) => None,
        });
        values.collect()
    }

    #[test]
    fn the_compact_form_comes_before_the_extended_one() {
        let plan = plan(
            "enum : u8 { extended = 255, compact = 0 ... 254 } id;
             variant <id> {
                 struct { u64 id; u64 timestamp; } extended;
                 struct { u8 timestamp; } compact;
             } v;",
        )
        .unwrap();
        let [compact, extended] = &plan.forms[..] else {
            panic!("{plan:?}")
        };
        assert_eq!(compact.ids, [ValueRange { low: 0, high: 254 }]);
        assert_eq!(compact.time_reach, TimeReach::Bits(8));
        assert_eq!(derived_values(compact), [Id, Time]);
        assert_eq!(extended.ids, [ALL_IDS]);
        assert_eq!(extended.time_reach, TimeReach::Any);
        assert_eq!(derived_values(extended), [Tag(255), Id, Time]);
        assert!(plan.sets_clock);
    }

    #[test]
    fn a_member_without_a_role_is_given() {
        let plan = plan("u8 cpu; u8 id;").unwrap();
        let form = &plan.forms[0];
        assert!(matches!(form.parts[1], HeaderPart::Given(0)));
        assert_eq!(derived_values(form), [Id]);
        assert_eq!(form.time_reach, TimeReach::Any);
        assert!(form.holds_id(255, &[]) && !form.holds_id(256, &[]));
        assert!(!plan.sets_clock);
    }

    #[test]
    fn a_tag_in_the_packet_decides_between_forms() {
        let plan = plan(
            "variant <stream.packet.context.mode> {
                 struct { u8 spare; } brief;
                 struct { u8 id; u64 timestamp; } full;
             } v;",
        )
        .unwrap();
        let [brief, full] = &plan.forms[..] else {
            panic!("{plan:?}")
        };
        assert_eq!(derived_values(brief), [Zero]);
        assert_eq!(brief.time_reach, TimeReach::Unchanged);
        assert!(brief.holds_id(0, &[0]));
        assert!(!brief.holds_id(1, &[0]));
        assert!(!brief.holds_id(0, &[1]));
        assert!(full.holds_id(1, &[1]));
    }

    #[test]
    fn a_timestamp_in_an_array_or_under_overlapping_options_has_no_plan() {
        assert!(plan("struct { u8 timestamp; } times[2];").is_none());
        let overlapping = "enum : u8 { a = 0 ... 5, b = 5 ... 9 } id;
             variant <id> { struct { u8 timestamp; } a; struct { u64 timestamp; } b; } v;";
        assert!(plan(overlapping).is_none());
    }
}
