//! Code that takes framing steps. It uses `cursor`, `progress`, `shared` and, in a packet, `info`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use tsdl_metadata::model::{Field, Role};
use tsdl_metadata::plan::{self, KnownAlignment, Load, Step};

use super::tokens::{count, keep, number, order, pattern, phase, slot_value};

/// Statements that frame a scope, if there is one.
pub fn scope(field: Option<&Field>, start: KnownAlignment) -> TokenStream {
    statements(&plan::steps(field, start))
}

pub fn statements(steps: &[Step]) -> TokenStream {
    steps.iter().map(statement).collect()
}

fn statement(step: &Step) -> TokenStream {
    match step {
        Step::Align(bits) => {
            let bits = number(*bits);
            quote!(cursor.align(#bits);)
        }
        Step::Skip(bits) => {
            let bits = number(*bits);
            quote!(cursor.skip(#bits);)
        }
        Step::Run {
            phase: known,
            bits,
            loads,
        } => {
            let (phase, bits, loads) = (
                phase(*known, &quote!(cursor)),
                number(*bits),
                loads.iter().map(load),
            );
            quote!(let run = cursor.try_run(#phase, #bits)?; #(#loads)*)
        }
        Step::String => quote!(cursor.try_string()?;),
        Step::Uuid => quote!(cursor.try_uuid(<Schema as rt::Schema>::UUID.as_ref())?;),
        Step::Elements {
            count,
            stride,
            size,
        } => {
            let (count, stride, size) = (slot_value(*count), number(*stride), number(*size));
            quote!(cursor.try_skip_elements(#count, #stride, #size)?;)
        }
        Step::Repeat(times, steps) => {
            let (times, body) = (count(*times, slot_value), statements(steps));
            quote!(progress.repeat(cursor, #times, |cursor, progress| { #body Ok(()) })?;)
        }
        Step::Select(tag, branches) => {
            let patterns = branches.iter().map(|branch| pattern(&branch.ranges));
            let (tag, bodies) = (
                slot_value(*tag),
                branches.iter().map(|branch| statements(&branch.steps)),
            );
            quote!(match #tag { #(#patterns => { #bodies })* tag => return Err(rt::Fault::Tag(tag)) })
        }
    }
}

fn load(load: &Load) -> TokenStream {
    let (offset, bits, order) = (number(load.offset), number(load.bits), order(load.order));
    let value = if load.signed {
        quote!(sys::sign_extend(word, #bits) as u64)
    } else {
        quote!(word)
    };
    let slots = load.slots.iter().map(|&slot| keep(slot, &value));
    let effect = load.role.map(|role| match role {
        Role::EventId => quote!(progress.id = word;),
        Role::Timestamp => quote!(progress.tick(word, #bits);),
        _ => {
            let role = format_ident!("{role:?}");
            quote!(info.record(rt::Role::#role, word, #bits, &mut progress.clock)?;)
        }
    });
    quote!(let word = run.load(#offset, #bits, #order); #(#slots)* #effect)
}
