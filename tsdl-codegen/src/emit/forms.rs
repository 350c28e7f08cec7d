//! The forms of an event header, such as compact and extended, and code that writes the smallest that will do.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::{Field, Role, Slot, Type, ValueRange, Variant};
use tsdl_metadata::plan::{Cutter, KnownAlignment, Piece};

use super::encode::{self, Source};
use super::tokens::{number, pattern, slot_value};
use crate::types::Value;

const MAX_FORMS: usize = 64;

/// One way to fill in the header: an option for each of its variants.
#[derive(Clone)]
struct Form<'v, 'm> {
    cutter: Cutter<'m>,
    /// The source of each leaf or, where that depends on the finished form, its field.
    leaves: Vec<Result<Source<'v, 'm>, &'m Field>>,
    /// The values that each tag may have in this form.
    tags: BTreeMap<Slot, Vec<ValueRange>>,
}

fn has_role(field: &Field) -> bool {
    field.any(&|field| matches!(field.role, Some(Role::EventId | Role::Timestamp)))
}

/// Whether the writer fills in this member of `header`: it holds an id or a timestamp, or selects where they are.
pub fn is_derived(header: &Field, member: &Field) -> bool {
    let selects = |field: &Field, slot: Slot| {
        matches!(&field.ty, Type::Variant(variant) if variant.tag.slot == slot) && has_role(field)
    };
    has_role(member)
        || member.any(&|tag| {
            tag.slots()
                .any(|slot| header.any(&|field| selects(field, slot)))
        })
}

/// An expression that appends the header for `id` and `now`. The caller's members are at `place_of` their index.
///
/// `None` if the header has a shape that cannot be derived.
pub fn encode(
    header: &Value,
    start: KnownAlignment,
    place_of: &dyn Fn(usize) -> TokenStream,
) -> Option<TokenStream> {
    let mut forms = vec![Form {
        cutter: Cutter::new(start),
        leaves: Vec::new(),
        tags: BTreeMap::new(),
    }];
    forms[0].cutter.align(header.field.alignment);
    for (index, member) in header.field.members().iter().enumerate() {
        if is_derived(header.field, member) {
            forms = expand(member, forms)?;
            continue;
        }
        let mut sources = Vec::new();
        encode::collect_member(header.members(), index, place_of, &mut sources);
        for form in &mut forms {
            form.cutter.push(member);
            form.leaves.extend(sources.iter().cloned().map(Ok));
        }
    }
    let needs = [Role::EventId, Role::Timestamp]
        .map(|role| header.field.any(&|field| field.role == Some(role)));
    let mut forms: Vec<_> = forms
        .into_iter()
        .filter_map(|form| form.finish(needs))
        .collect();
    forms.sort_by_key(|form| form.bits);
    let holds_id = forms.iter().map(|form| &form.holds_id);
    let branches = forms.iter().map(
        |Finished {
             holds_id,
             tells_time,
             body,
             ..
         }| quote!(if #holds_id && #tells_time { #body } else),
    );
    Some(
        quote!(#(#branches)* { return Err(if false #(|| #holds_id)* { rt::Refusal::Gap } else { rt::Refusal::OutOfRange("id") }); }),
    )
}

fn expand<'v, 'm>(field: &'m Field, mut forms: Vec<Form<'v, 'm>>) -> Option<Vec<Form<'v, 'm>>> {
    match &field.ty {
        Type::Struct(inner) => {
            forms
                .iter_mut()
                .for_each(|form| form.cutter.align(field.alignment));
            return inner
                .members
                .iter()
                .try_fold(forms, |forms, member| expand(member, forms));
        }
        Type::Variant(variant) => return expand_variant(variant, &forms),
        Type::String => {}
        // Anything else of constant size is filled with zeros.
        _ if field.scalar().is_some()
            || (field.size? % 8 == 0 && field.alignment >= 8 && !has_role(field)) => {}
        _ => return None,
    }
    for form in &mut forms {
        form.cutter.push(field);
        form.leaves.push(Err(field));
    }
    Some(forms)
}

fn expand_variant<'v, 'm>(
    variant: &'m Variant,
    forms: &[Form<'v, 'm>],
) -> Option<Vec<Form<'v, 'm>>> {
    let (mut expanded, mut earlier) = (Vec::new(), Vec::new());
    for choice in &variant.choices {
        if !intersection(&earlier, &choice.ranges).is_empty() {
            return None;
        }
        earlier.extend(&choice.ranges);
        let narrowed = forms.iter().cloned().filter_map(|mut form| {
            let values = form
                .tags
                .entry(variant.tag.slot)
                .or_insert_with(|| choice.ranges.clone());
            *values = intersection(values, &choice.ranges);
            (!values.is_empty()).then_some(form)
        });
        expanded.extend(expand(&choice.field, narrowed.collect())?);
        if expanded.len() > MAX_FORMS {
            return None;
        }
    }
    Some(expanded)
}

fn intersection(left: &[ValueRange], right: &[ValueRange]) -> Vec<ValueRange> {
    let pairs = left.iter().flat_map(|left| {
        right
            .iter()
            .filter(|right| left.overlaps(right))
            .map(move |right| (left, right))
    });
    pairs
        .map(|(left, right)| ValueRange {
            low: left.low.max(right.low),
            high: left.high.min(right.high),
        })
        .collect()
}

struct Finished {
    bits: u32,
    holds_id: TokenStream,
    tells_time: TokenStream,
    body: TokenStream,
}

impl Form<'_, '_> {
    /// `None` if no id can use the form.
    fn finish(self, [needs_id, needs_time]: [bool; 2]) -> Option<Finished> {
        let with_role = |role| {
            self.leaves.iter().filter_map(move |leaf| {
                leaf.as_ref()
                    .err()
                    .copied()
                    .filter(|field| field.role == Some(role))
            })
        };
        let tag_values = |field: &Field| self.tags.get(&Slot::Local(field.local_slot?));
        let id = with_role(Role::EventId).next_back();
        let ids = match id {
            Some(id) => intersection(
                tag_values(id).map_or(&[id.integer()?.range()][..], Vec::as_slice),
                &[ValueRange {
                    low: 0,
                    high: u64::MAX.into(),
                }],
            ),
            None => vec![ValueRange {
                low: 0,
                high: if needs_id { 0 } else { u64::MAX.into() },
            }],
        };
        let outer_tags = self
            .tags
            .iter()
            .filter(|(slot, _)| matches!(slot, Slot::Shared(_)))
            .map(|(&slot, values)| {
                let (tag, values) = (slot_value(slot), pattern(values));
                quote!(&&::core::matches!(#tag, #values))
            });
        let ids = pattern(Some(&ids).filter(|ids| !ids.is_empty())?);
        let holds_id = quote!(::core::matches!(id, #ids) #(#outer_tags)*);

        // A reader takes each timestamp in turn: the first must reach the time, unless a later one is whole.
        let widths: Vec<_> = with_role(Role::Timestamp)
            .filter_map(|field| field.size)
            .collect();
        let tells_time = match widths.first().map(|&bits| number(bits)) {
            _ if widths.contains(&64) || !needs_time => quote!(true),
            Some(bits) => quote!(out.reaches(now, #bits)),
            None => quote!(out.clock() == now),
        };
        let sources = self.leaves.iter().cloned().map(|leaf| {
            leaf.unwrap_or_else(|field| {
                match tag_values(field).map(|values| number(values[0].low as u64)) {
                    _ if id.is_some_and(|id| std::ptr::eq(id, field)) => {
                        Source::Wrapping(quote!(id))
                    }
                    Some(value) => Source::Wrapping(quote!(#value)),
                    None if field.role == Some(Role::Timestamp) => Source::Wrapping(quote!(now)),
                    None => Source::Zero,
                }
            })
        });
        let (sources, pieces) = (sources.collect(), self.cutter.finish());
        let (body, set_clock) = (
            encode::pieces(&pieces, sources),
            needs_time.then(|| quote!(out.set_clock(now);)),
        );
        let bits = pieces
            .iter()
            .map(|piece| {
                if let Piece::Run(run) = piece {
                    run.bits
                } else {
                    0
                }
            })
            .sum();
        Some(Finished {
            bits,
            holds_id,
            tells_time,
            body: quote!(#body #set_clock),
        })
    }
}
