//! Code that writes an event's header in the smallest form that will do. It uses `id`, `now` and `fields`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use tsdl_metadata::model::Slot;
use tsdl_metadata::plan::KnownAlignment;
use tsdl_metadata::plan::writing::{HeaderForm, HeaderPart, HeaderPlan, HeaderValue, TimeReach};

use super::given::GivenScope;
use crate::fields::encode;
use crate::fields::leaves::LeafValue;
use crate::tokens::{number, pattern, slot_value};

/// An expression that appends `header`, which comes at `start`. `None` if the plan has no way to write it.
pub fn encode(header: &GivenScope, start: KnownAlignment) -> Option<TokenStream> {
    let plan = HeaderPlan::new(header.typed.field, start)?;
    let holds_id: Vec<_> = plan.forms.iter().map(holds_id).collect();
    let tells_time = plan.forms.iter().map(tells_time);
    let bodies = plan.forms.iter().map(|form| append(form, header, start));
    let set_clock = plan.sets_clock.then(|| quote!(out.set_clock(now);));
    Some(quote! {
        #(if #holds_id && #tells_time { #bodies #set_clock } else)* {
            return Err(if false #(|| #holds_id)* { rt::Refusal::Gap } else { rt::Refusal::OutOfRange("id") });
        }
    })
}

/// The condition under which the class with `id` can use `form`.
fn holds_id(form: &HeaderForm) -> TokenStream {
    let ids = pattern(&form.ids);
    let mut condition = quote!(::core::matches!(id, #ids));
    for tag in &form.outer_tags {
        let value = slot_value(Slot::Shared(tag.slot));
        let values = pattern(&tag.values);
        condition.extend(quote!(&&::core::matches!(#value, #values)));
    }
    condition
}

/// The condition under which `form` can tell a reader that the time is `now`.
fn tells_time(form: &HeaderForm) -> TokenStream {
    match form.time_reach {
        TimeReach::Any => quote!(true),
        TimeReach::Bits(bits) => {
            let bits = number(bits);
            quote!(out.reaches(now, #bits))
        }
        TimeReach::Unchanged => quote!(out.clock() == now),
    }
}

fn append(form: &HeaderForm, header: &GivenScope, start: KnownAlignment) -> TokenStream {
    let mut values = Vec::new();
    for part in &form.parts {
        match part {
            HeaderPart::Align(_) => {}
            HeaderPart::Given(index) => header.collect_member(*index, &mut values),
            HeaderPart::Derived { value, .. } => values.push(match *value {
                HeaderValue::Id => LeafValue::Wrapping(quote!(id)),
                HeaderValue::Time => LeafValue::Wrapping(quote!(now)),
                HeaderValue::Tag(tag) => LeafValue::Wrapping(number(tag).into_token_stream()),
                HeaderValue::Zero => LeafValue::Zero,
            }),
        }
    }
    encode::pieces(&form.pieces(header.typed.field, start), &values)
}
