//! Code that decodes what has been framed, and so cannot fail. It uses `cursor`, and `shared` if it has to.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tsdl_metadata::model::{Length, Slot, Type};
use tsdl_metadata::plan::{KnownAlignment, Leaf, Piece, Run, cut};

use super::tokens::{self, Word, keep, number, order, pattern, phase, slot_value, slot_variable};
use crate::names::{Case, Names};
use crate::types::{Kind, Presence, Value, integer_type, rust_bits};

/// The body of a function that decodes a scope.
pub fn scope(value: &Value, start: KnownAlignment) -> TokenStream {
    let shared = value.field.outer_slots().into_iter().map(|slot| {
        let (variable, value) = (slot_variable(slot), slot_value(slot));
        quote!(let #variable = #value;)
    });
    let body = element(value, start);
    quote!(#(#shared)* #body)
}

/// Statements and a last expression that decode `value`. The slots that it takes from outside are in variables.
pub fn element(value: &Value, start: KnownAlignment) -> TokenStream {
    let mut decoder = Decoder {
        names: Names::new(Case::Value, &["cursor", "run", "shared", "word"]),
        leaves: Vec::new(),
    };
    let result = decoder.construct(value);
    let mut leaves = decoder.leaves.iter();
    let statements = cut(value.field, start)
        .into_iter()
        .map(|piece| match piece {
            Piece::Align(bits) => {
                let bits = number(bits);
                quote!(cursor.align(#bits);)
            }
            Piece::Run(run) => decode_run(&run, &mut leaves),
            Piece::Single(_, known) => leaves
                .next()
                .map(|(name, value)| bind(name, &single(value, known)))
                .unwrap_or_default(),
        });
    quote!(#(#statements)* #result)
}

struct Decoder<'v, 'm> {
    names: Names,
    /// Everything but structs, in the order of the plan, each with its variable.
    leaves: Vec<(Ident, &'v Value<'m>)>,
}

impl<'v, 'm> Decoder<'v, 'm> {
    /// An expression that builds `value` from variables.
    fn construct(&mut self, value: &'v Value<'m>) -> TokenStream {
        let Kind::Struct { name, members } = &value.kind else {
            let variable = self.names.claim(value.field.name(), "value");
            self.leaves.push((variable.clone(), value));
            return quote!(#variable);
        };
        let fields = members.iter().filter_map(|member| {
            let expression = self.construct(&member.value);
            let Presence::Kept(field) = &member.presence else {
                return None;
            };
            let is_shorthand = member.value.members().is_empty()
                && self.leaves.last().is_some_and(|(variable, leaf)| {
                    variable == field && std::ptr::eq(*leaf, &member.value)
                });
            Some(if is_shorthand {
                expression
            } else {
                quote!(#field: #expression)
            })
        });
        quote!(#name { #(#fields),* })
    }
}

fn bind(name: &Ident, expression: &TokenStream) -> TokenStream {
    quote!(let #name = #expression;)
}

fn decode_run<'v, 'm: 'v>(
    run: &Run,
    variables: &mut impl Iterator<Item = &'v (Ident, &'v Value<'m>)>,
) -> TokenStream {
    let (phase, bits) = (phase(run.phase, &quote!(cursor)), number(run.bits));
    if run.leaves.is_empty() {
        return quote!(cursor.skip(#bits););
    }
    let mut statements = quote!(let run = cursor.run(#phase, #bits););
    for leaves in run.words() {
        let word = Word::new(leaves);
        let load = word
            .as_ref()
            .map(Word::place)
            .map(|place| quote!(run.load(#place)));
        if leaves.len() > 1 {
            statements.extend(quote!(let word = #load;));
        }
        for (leaf, (name, value)) in leaves.iter().zip(&mut *variables) {
            let (offset, bits, len) = (
                number(leaf.offset),
                number(leaf.bits),
                number(leaf.bits / 8),
            );
            statements.extend(match (&word, &load) {
                (Some(word), _) if leaves.len() > 1 => {
                    let shift = number(word.shift(leaf));
                    scalar(
                        name,
                        value,
                        leaf,
                        &quote!(sys::bit_field(word, #shift, #bits)),
                    )
                }
                (_, Some(load)) => scalar(name, value, leaf, load),
                _ => quote!(let #name = run.text(#offset, #len);),
            });
        }
    }
    statements
}

/// Binds the number whose encoding is `word`.
fn scalar(name: &Ident, value: &Value, leaf: &Leaf, word: &TokenStream) -> TokenStream {
    let (ty, bits) = (&value.ty, number(leaf.bits));
    let Some(integer) = value.field.integer() else {
        return match &value.field.ty {
            Type::Float(float) if float.is_native() => {
                quote!(let #name = #ty::from_bits(#word as _);)
            }
            _ => quote!(let #name: #ty = rt::Float(#word as u128);),
        };
    };
    let extends =
        integer.signed && (rust_bits(leaf.bits) != leaf.bits || value.field.local_slot.is_some());
    let word = if extends {
        &quote!(sys::sign_extend(#word, #bits))
    } else {
        word
    };
    let slot = value
        .field
        .local_slot
        .map(|slot| keep(Slot::Local(slot), &quote!(#word as u64)));
    let plain = integer_type(integer);
    let is_newtype =
        matches!(value.field.ty, Type::Enumeration(_)) && ty.to_string() != plain.to_string();
    if is_newtype {
        quote!(#slot let #name = #ty(#word as #plain);)
    } else {
        quote!(#slot let #name = #word as #plain;)
    }
}

fn single(value: &Value, start: KnownAlignment) -> TokenStream {
    let variable = |slot| quote::ToTokens::into_token_stream(slot_variable(slot));
    let count = |length: &Length| tokens::count(length.into(), variable);
    let (bits, order) = value
        .field
        .scalar()
        .map(|(bits, byte_order)| (number(bits), order(byte_order)))
        .unzip();
    match (&value.field.ty, &value.kind) {
        (Type::Integer(integer), _) if integer.bits > 128 => quote!(cursor.bits(#bits, #order)),
        (Type::Integer(integer), _) if integer.signed => {
            quote!(sys::sign_extend_wide(cursor.wide(#bits, #order), #bits))
        }
        (Type::Integer(_), _) => quote!(cursor.wide(#bits, #order)),
        (Type::Float(_), _) => quote!(rt::Float(cursor.wide(#bits, #order))),
        (Type::Text(length), _) => {
            let len = count(length);
            quote!(cursor.text(#len))
        }
        (Type::Array(array), Kind::Numbers(layout)) => {
            let len = count(&array.length);
            quote!(rt::Array::decode(cursor, #len, #layout))
        }
        (
            Type::Array(array),
            Kind::Array {
                layout, captured, ..
            },
        ) => {
            let (len, captured) = (
                count(&array.length),
                captured.iter().map(|&slot| slot_variable(slot)),
            );
            quote!(rt::Array::decode(cursor, #len, #layout(#(#captured),*)))
        }
        (Type::Variant(variant), Kind::Variant { name, options }) => {
            // Framing has checked the tag, so the last option takes whatever the others leave.
            let patterns = variant
                .choices
                .iter()
                .take(options.len() - 1)
                .map(|choice| pattern(&choice.ranges))
                .chain([quote!(_)]);
            let arms = patterns.zip(options).map(|(pattern, (option, value))| {
                let body = element(value, start);
                quote!(#pattern => #name::#option({ #body }))
            });
            let tag = slot_variable(variant.tag.slot);
            quote!(match #tag { #(#arms),* })
        }
        _ => quote!(cursor.string()),
    }
}
