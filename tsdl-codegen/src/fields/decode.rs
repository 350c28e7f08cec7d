//! Code that decodes what has been framed, and so cannot fail. It uses `cursor`, and `shared` if it has to.
//!
//! Each leaf is decoded into a variable of its own, and one expression then builds the structs from those.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tsdl_metadata::model::{Field, Integer, Length, Slot, Type, Variant};
use tsdl_metadata::plan::{KnownAlignment, Leaf, Piece, Run, cut};

use super::word::Word;
use crate::names::{Case, Names};
use crate::tokens::{
    self, Exports, in_bit_order, keep, number, order, pattern, slot_value, slot_variable,
};
use crate::typed::{Shape, TypedField, VariantOption, integer_type, rust_bits};

/// The private method `decode_scope` of a scope's struct, with the attributes `inline`.
pub fn scope_method(
    typed: &TypedField,
    start: KnownAlignment,
    inline: &TokenStream,
) -> TokenStream {
    let shared = typed.field.outer_slots().into_iter().map(|slot| {
        let variable = slot_variable(slot);
        let value = slot_value(slot);
        quote!(let #variable = #value;)
    });
    let ty = &typed.ty;
    let body = block(typed, start);
    quote! {
        impl<'a> #ty {
            #inline
            fn decode_scope(cursor: &mut sys::Cursor<'a>, shared: &[u64]) -> Self { #(#shared)* #body }
        }
    }
}

/// Statements and a last expression that decode a field. The slots that it takes from outside must be in variables.
pub fn block(typed: &TypedField, start: KnownAlignment) -> TokenStream {
    let Decoded { statements, result } = decode(typed, start);
    quote!(#statements #result)
}

/// The code that decodes a field.
struct Decoded {
    statements: TokenStream,
    /// The expression for its value, after those.
    result: TokenStream,
}

fn decode(typed: &TypedField, start: KnownAlignment) -> Decoded {
    let mut variables = Variables {
        names: Names::new(Case::Value, &["cursor", "run", "shared", "word"]),
        leaves: Vec::new(),
    };
    let result = variables.construct(typed);
    let mut leaves = variables.leaves.iter();
    let mut statements = TokenStream::new();
    for piece in cut(typed.field, start) {
        match piece {
            Piece::Align(bits) => {
                let bits = number(bits);
                statements.extend(quote!(cursor.align(#bits);));
            }
            Piece::Run(run) => statements.extend(decode_run(&run, &mut leaves)),
            Piece::Single(_, start) => {
                if let Some(variable) = leaves.next() {
                    statements.extend(bind_single(variable, start));
                }
            }
        }
    }
    Decoded { statements, result }
}

/// The variable that a leaf is decoded into.
struct Variable<'t, 'm> {
    name: Ident,
    typed: &'t TypedField<'m>,
}

struct Variables<'t, 'm> {
    names: Names,
    /// One for each field that is not a struct, in the order of the plan.
    leaves: Vec<Variable<'t, 'm>>,
}

impl<'t, 'm> Variables<'t, 'm> {
    /// Adds a variable for each leaf of a field, and gives the expression that builds the field from them.
    fn construct(&mut self, typed: &'t TypedField<'m>) -> TokenStream {
        let Shape::Struct { name, members } = &typed.shape else {
            let name = self.names.claim(typed.field.name(), "value");
            let expression = quote!(#name);
            self.leaves.push(Variable { name, typed });
            return expression;
        };
        let mut fields = Vec::new();
        for member in members {
            // A member that the struct lacks is still decoded, since it may be a length or a tag.
            let expression = self.construct(&member.typed);
            let Some(field) = member.kept_name() else {
                continue;
            };
            let is_leaf = member.typed.struct_name().is_none();
            if let Some(slot) = member.absence_slot {
                fields.push(quote!(#field: (sys::kept(shared, #slot) == 0).then_some(#expression)));
            } else if is_leaf && self.leaves.last().is_some_and(|leaf| leaf.name == *field) {
                fields.push(expression);
            } else {
                fields.push(quote!(#field: #expression));
            }
        }
        quote!(#name { #(#fields),* })
    }
}

fn decode_run(run: &Run, variables: &mut std::slice::Iter<Variable>) -> TokenStream {
    let bits = number(run.bits);
    if run.leaves.is_empty() {
        return quote!(cursor.skip(#bits););
    }
    let mut statements = match run.phase.map(number) {
        Some(phase) => quote!(let run = cursor.run(#phase, #bits);),
        None => quote!(let run = cursor.shifted_run(#bits);),
    };
    for leaves in run.words() {
        let pairs = leaves.iter().zip(&mut *variables);
        let Some(word) = Word::new(leaves) else {
            statements.extend(pairs.map(|(leaf, variable)| bind_text(variable, leaf)));
            continue;
        };
        let arguments = word.arguments();
        let load = quote!(run.load(#arguments));
        if leaves.len() == 1 {
            statements.extend(pairs.map(|(_, variable)| bind_number(variable, &load)));
            continue;
        }
        statements.extend(quote!(let word = #load;));
        for (leaf, variable) in pairs {
            let shift = number(word.shift(leaf));
            let bits = number(leaf.bits);
            let bit_field = quote!(sys::bit_field(word, #shift, #bits));
            statements.extend(bind_number(variable, &bit_field));
        }
    }
    statements
}

fn bind_text(Variable { name, .. }: &Variable, leaf: &Leaf) -> TokenStream {
    let offset = number(leaf.offset);
    let len = number(leaf.bits / 8);
    quote!(let #name = run.text(#offset, #len);)
}

/// Statements that give `variable` the number whose encoding is `word`.
fn bind_number(variable: &Variable, word: &TokenStream) -> TokenStream {
    let Variable { name, typed } = variable;
    let ty = &typed.ty;
    let field = typed.field;
    let bits = field.scalar().map_or(64, |(bits, _)| bits);
    let word = &in_bit_order(word.clone(), bits, field.is_reversed());
    match &field.ty {
        Type::Integer(integer) => bind_integer(variable, integer, word),
        Type::Enumeration(enumeration) => bind_integer(variable, &enumeration.container, word),
        Type::BitMap(map) => bind_integer(variable, &map.container, word),
        Type::Boolean(_) => {
            let keep_slot = field.local_slot.map(|slot| keep(Slot::Local(slot), word));
            quote!(#keep_slot let #name = #word != 0;)
        }
        Type::Float(float) if float.is_native() => quote!(let #name = #ty::from_bits(#word as _);),
        Type::Float(_) => quote!(let #name: #ty = rt::Float(#word as u128);),
        Type::String
        | Type::Text(_)
        | Type::WideText(_)
        | Type::Blob(_)
        | Type::Array(_)
        | Type::Struct(_)
        | Type::Variant(_) => {
            unreachable!("the plan puts only numbers in a word")
        }
    }
}

fn bind_integer(variable: &Variable, integer: &Integer, word: &TokenStream) -> TokenStream {
    let Variable { name, typed } = variable;
    let slot = typed.field.local_slot;
    // A cast to a Rust type of the same width gives the sign by itself, but a slot holds 64 bits.
    let needs_sign = integer.signed && (rust_bits(integer.bits) != integer.bits || slot.is_some());
    let bits = number(integer.bits);
    let word = if needs_sign {
        quote!(sys::sign_extend(#word, #bits))
    } else {
        word.clone()
    };
    let keep_slot = slot.map(|slot| keep(Slot::Local(slot), &quote!(#word as u64)));
    let plain = integer_type(integer);
    let ty = &typed.ty;
    // An enumeration has a type of its own, unless its struct leaves it out.
    if ty.to_string() == plain.to_string() {
        quote!(#keep_slot let #name = #word as #plain;)
    } else {
        quote!(#keep_slot let #name = #ty(#word as #plain);)
    }
}

/// Statements that give `variable` the value of a [`Piece::Single`].
fn bind_single(variable: &Variable, start: KnownAlignment) -> TokenStream {
    let Variable { name, typed } = variable;
    if let Some(Integer { signed, .. }) = typed.field.variable_integer() {
        let bind = bind_number(variable, &quote!(word));
        return quote!(let word = cursor.variable(#signed); #bind);
    }
    let value = match &typed.shape {
        Shape::Plain => number_or_text(typed.field),
        Shape::Numbers { array, layout } => {
            let len = count(&array.length);
            quote!(rt::Array::decode(cursor, #len, #layout))
        }
        Shape::Array {
            array,
            layout,
            captured,
            ..
        } => {
            let len = count(&array.length);
            let captured = captured.iter().copied().map(slot_variable);
            quote!(rt::Array::decode(cursor, #len, #layout(#(#captured),*)))
        }
        Shape::Variant { variant, options } => return bind_option(name, variant, options, start),
        Shape::Struct { .. } => unreachable!("the plan replaces a struct by its members"),
    };
    quote!(let #name = #value;)
}

/// An expression that decodes text, a BLOB, or a number of over 64 bits.
fn number_or_text(field: &Field) -> TokenStream {
    match &field.ty {
        Type::Integer(integer) => {
            let bits = number(integer.bits);
            let order = order(integer.order);
            if integer.bits > 128 {
                quote!(cursor.bits(#bits, #order))
            } else if integer.signed {
                quote!(sys::sign_extend_wide(cursor.wide(#bits, #order), #bits))
            } else {
                quote!(cursor.wide(#bits, #order))
            }
        }
        Type::Float(float) => {
            let bits = number(float.bits());
            let order = order(float.order);
            quote!(rt::Float(cursor.wide(#bits, #order)))
        }
        Type::String => quote!(cursor.string()),
        Type::Text(length) => {
            let len = count(length);
            quote!(cursor.text(#len))
        }
        Type::WideText(text) => {
            let encoding = tokens::encoding(text.encoding);
            match text.length.as_ref().map(count) {
                Some(len) => quote!(cursor.wide_text(#len, #encoding)),
                None => quote!(cursor.wide_string(#encoding)),
            }
        }
        Type::Blob(blob) => {
            let len = count(&blob.length);
            quote!(cursor.blob(#len))
        }
        Type::Enumeration(_) | Type::Boolean(_) | Type::BitMap(_) => {
            unreachable!("these have at most 64 bits, so they are decoded from a word")
        }
        Type::Array(_) | Type::Struct(_) | Type::Variant(_) => {
            unreachable!("a compound type has a shape of its own")
        }
    }
}

/// Statements that give the variable `name` the option that the tag of `variant` selects.
fn bind_option(
    name: &Ident,
    variant: &Variant,
    options: &[VariantOption],
    start: KnownAlignment,
) -> TokenStream {
    // Framing has filled the shared slots already.
    let mut local_slots = variant.exported_slots.clone();
    local_slots.retain(|slot| matches!(slot, Slot::Local(_)));
    let Exports { unset, variables } = Exports::new(&local_slots);
    let with_exports = |value: TokenStream| {
        if variables.is_empty() {
            value
        } else {
            quote!((#variables #value))
        }
    };

    let mut arms = Vec::new();
    for (choice, option) in variant.choices.iter().zip(options) {
        // Framing has checked the tag, so the last option takes whatever the others leave.
        let is_last = arms.len() + 1 == options.len();
        let pattern = if is_last {
            quote!(_)
        } else {
            pattern(&choice.ranges)
        };
        let VariantOption { case, typed } = option;
        let arm = match typed.as_ref().map(|typed| decode(typed, start)) {
            Some(Decoded { statements, result }) => {
                let value = with_exports(quote!(#case(#result)));
                quote!({ #statements #value })
            }
            None => with_exports(case.clone()),
        };
        arms.push(quote!(#pattern => #arm));
    }
    let tag = slot_variable(variant.tag.slot);
    let bound = with_exports(quote!(#name));
    quote!(#unset let #bound = match #tag { #(#arms),* };)
}

fn count(length: &Length) -> TokenStream {
    tokens::count(length.into(), slot_variable)
}
