//! Code that takes framing steps. It uses `cursor`, `progress`, `shared` and, in a packet, `info`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use tsdl_metadata::model::{Field, Role};
use tsdl_metadata::plan::{self, KnownAlignment, Load, Step};

use crate::tokens::{
    Exports, count, encoding, in_bit_order, keep, number, order, pattern, slot_value,
};

/// Statements that frame a scope, if there is one.
pub fn scope(field: Option<&Field>, start: KnownAlignment) -> TokenStream {
    statements(&plan::steps(field, start))
}

/// Statements that take `steps`.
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
            let bits = number(*bits);
            let loads = loads.iter().map(load_from_run);
            match known.map(number) {
                Some(phase) => quote!(let run = cursor.try_run(#phase, #bits)?; #(#loads)*),
                None => quote!(let run = cursor.try_shifted_run(#bits)?; #(#loads)*),
            }
        }
        Step::String => quote!(cursor.try_string()?;),
        Step::WideString(unit) => {
            let encoding = encoding(*unit);
            quote!(cursor.try_wide_string(#encoding)?;)
        }
        Step::Variable { signed, loads } => {
            let uses = loads
                .iter()
                .map(|load| use_word(load, &quote!(word), &quote!(integer.bits())));
            quote!(let integer = cursor.try_variable(#signed)?; let word = integer.word; #(#uses)*)
        }
        Step::Uuid => quote!(cursor.try_uuid(<Schema as rt::Schema>::UUID.as_ref())?;),
        Step::Elements {
            count,
            stride,
            size,
        } => {
            let count = slot_value(*count);
            let stride = number(*stride);
            let size = number(*size);
            quote!(cursor.try_skip_elements(#count, #stride, #size)?;)
        }
        Step::Repeat(times, steps) => {
            let times = count(*times, slot_value);
            let body = statements(steps);
            quote!(progress.repeat(cursor, #times, |cursor, progress| { #body Ok(()) })?;)
        }
        Step::Select {
            tag,
            may_be_unset,
            branches,
            exported,
        } => {
            let patterns = branches.iter().map(|branch| pattern(&branch.ranges));
            let tag = slot_value(*tag);
            let bodies = branches.iter().map(|branch| statements(&branch.steps));
            let exports = Exports::new(exported);
            let end = exports.end_of_arm();
            let unset_arm =
                may_be_unset.then(|| quote!(sys::UNSET => return Err(rt::Fault::AbsentTag),));
            exports.around(quote!(match #tag { #unset_arm #(#patterns => { #bodies #end })* tag => return Err(rt::Fault::Tag(tag)) }))
        }
    }
}

/// Statements that load one number of a run, and use it.
fn load_from_run(load: &Load) -> TokenStream {
    let offset = number(load.offset);
    let bits = number(load.bits);
    let order = order(load.order);
    let word = in_bit_order(
        quote!(run.load(#offset, #bits, #order)),
        load.bits,
        load.is_reversed,
    );
    let value = if load.signed {
        quote!(sys::sign_extend(word, #bits) as u64)
    } else {
        quote!(word)
    };
    let uses = use_word(load, &value, &quote!(#bits));
    quote!(let word = #word; #uses)
}

/// Statements that keep `value` in the slots of `load`, and give the variable `word` of so many `bits` to its role.
fn use_word(load: &Load, value: &TokenStream, bits: &TokenStream) -> TokenStream {
    let slots = load.slots.iter().map(|&slot| keep(slot, value));
    let effect = load.role.map(|role| match role {
        Role::EventId => quote!(progress.id = word;),
        Role::Timestamp => quote!(progress.tick(word, #bits);),
        Role::Magic
        | Role::Uuid
        | Role::StreamClass
        | Role::StreamInstance
        | Role::PacketSize
        | Role::ContentSize
        | Role::Begin
        | Role::End
        | Role::Discarded
        | Role::Sequence
        | Role::Compression
        | Role::Encryption
        | Role::Padding => {
            let role = format_ident!("{role:?}");
            quote!(info.record(rt::Role::#role, word, #bits, &mut progress.clock)?;)
        }
    });
    quote!(#(#slots)* #effect)
}
