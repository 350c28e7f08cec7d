//! Code that checks and appends fields. It uses `out` and `shared`, and returns early with a `Refusal`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use tsdl_metadata::model::{Field, Integer, Length, Role, Type, Variant, WideText};
use tsdl_metadata::plan::{KnownAlignment, Leaf, Piece, Run, cut};

use super::leaves::{self, Given, LeafValue};
use super::word::Word;
use crate::tokens::{self, Exports, in_bit_order, keep, number, order, pattern, phase, slot_value};
use crate::typed::{Shape, TypedField, VariantOption, rust_bits};

/// Statements that append the value at `place`.
pub fn value(typed: &TypedField, place: TokenStream, start: KnownAlignment) -> TokenStream {
    let name = typed.field.name();
    append_given(Given { typed, place, name }, start)
}

fn append_given(given: Given, start: KnownAlignment) -> TokenStream {
    let plan = cut(given.typed.field, start);
    let mut values = Vec::new();
    leaves::collect(given, &mut values);
    pieces(&plan, &values)
}

/// Statements that append `pieces`, whose leaves have these `values`.
pub fn pieces(pieces: &[Piece], values: &[LeafValue]) -> TokenStream {
    let mut values = values.iter();
    let mut statements = TokenStream::new();
    for piece in pieces {
        statements.extend(match piece {
            Piece::Align(bits) => {
                let bits = number(*bits);
                quote!(out.align(#bits)?;)
            }
            Piece::Run(run) => append_run(run, &mut values),
            Piece::Single(field, start) => {
                single(field, values.next().unwrap_or(&LeafValue::Zero), *start)
            }
        });
    }
    statements
}

fn append_run(run: &Run, values: &mut std::slice::Iter<LeafValue>) -> TokenStream {
    // The run borrows the output, so whatever else needs the output comes before it.
    let mut before = TokenStream::new();
    let mut stores = TokenStream::new();
    let mut end = 0;
    for leaves in run.words() {
        let first = &leaves[0];
        stores.extend(pad(end, first.offset));
        end = leaves[leaves.len() - 1].end();
        stores.extend(match Word::new(leaves) {
            Some(word) => store_word(&word, leaves, values, &mut before),
            None => store_text(first, values.next().unwrap_or(&LeafValue::Zero)),
        });
    }
    stores.extend(pad(end, run.bits));
    let phase = phase(run.phase);
    let bits = number(run.bits);
    quote!(#before let mut run = out.run(#phase, #bits)?; #stores)
}

/// A statement that clears the bits of a run between two offsets, if there are any.
fn pad(from: u32, to: u32) -> TokenStream {
    if from >= to {
        return TokenStream::new();
    }
    let from = number(from);
    let to = number(to);
    quote!(run.pad(#from, #to);)
}

fn store_text(leaf: &Leaf, value: &LeafValue) -> TokenStream {
    let offset = number(leaf.offset);
    let len = number(leaf.bits / 8);
    let Text { place, name } = Text::of(value);
    quote!(run.text(#offset, #len, #place, #name)?;)
}

/// One store for the numbers that share `word`.
fn store_word(
    word: &Word,
    leaves: &[Leaf],
    values: &mut std::slice::Iter<LeafValue>,
    before: &mut TokenStream,
) -> TokenStream {
    let mut parts = Vec::new();
    for (leaf, value) in leaves.iter().zip(values) {
        let encoding = noted_encoding(leaf, value, before);
        let encoding = in_bit_order(encoding, leaf.bits, leaf.field.is_reversed());
        if leaves.len() == 1 {
            parts.push(encoding);
        } else {
            let shift = number(word.shift(leaf));
            let bits = number(leaf.bits);
            parts.push(quote!(sys::to_bit_field(#encoding, #shift, #bits)));
        }
    }
    let arguments = word.arguments();
    quote!(run.store(#arguments, #(#parts)|*);)
}

/// The [`encoding`] of a number. Statements that note its position, fill its slots or move the clock go to `before`.
fn noted_encoding(leaf: &Leaf, value: &LeafValue, before: &mut TokenStream) -> TokenStream {
    let encoding = encoding(leaf, value);
    let bits = number(leaf.bits);
    if let LeafValue::Late(index) = value {
        let index = tokens::index(*index);
        let offset = number(leaf.offset);
        before.extend(quote!(late[#index] = out.position() + #offset;));
    }
    let moves_clock =
        leaf.field.role == Some(Role::Timestamp) && matches!(value, LeafValue::Given(_));
    if !moves_clock && leaf.field.users == 0 {
        return encoding;
    }
    let variable = format_ident!("word_{}", leaf.offset);
    before.extend(quote!(let #variable: u64 = #encoding;));
    // A slot holds what a reader will find, which may be less than a counter or a timestamp was.
    let may_wrap = matches!(value, LeafValue::Wrapping(_) | LeafValue::Late(_));
    let as_read = if !may_wrap {
        quote!(#variable)
    } else if leaf.field.integer().is_some_and(|integer| integer.signed) {
        quote!(sys::sign_extend(#variable, #bits) as u64)
    } else {
        quote!(sys::bit_field(#variable, 0, #bits))
    };
    before.extend(leaf.field.slots().map(|slot| keep(slot, &as_read)));
    if moves_clock {
        before.extend(quote!(out.tick(#variable, #bits);));
    }
    quote!(#variable)
}

/// The encoding of a number as a `u64`, with its sign extended.
fn encoding(leaf: &Leaf, value: &LeafValue) -> TokenStream {
    let bits = number(leaf.bits);
    match value {
        LeafValue::Given(Given { place, name, .. }) => match &leaf.field.ty {
            Type::Integer(integer) => integer_encoding(integer, place, name),
            Type::Enumeration(enumeration) => {
                integer_encoding(&enumeration.container, &quote!(#place.0), name)
            }
            Type::BitMap(map) => integer_encoding(&map.container, &quote!(#place.0), name),
            Type::Boolean(_) => quote!(#place as u64),
            Type::Float(float) if float.is_native() => quote!(#place.to_bits() as u64),
            Type::Float(_) => quote!(sys::fit_wide(#place.0, #bits, #name)?),
            Type::String
            | Type::Text(_)
            | Type::WideText(_)
            | Type::Blob(_)
            | Type::Array(_)
            | Type::Struct(_)
            | Type::Variant(_) => {
                unreachable!("the plan puts only numbers in a word")
            }
        },
        LeafValue::Checked { word, name } => quote!(sys::fit(#word, #bits, #name)?),
        LeafValue::Wrapping(word) => word.clone(),
        LeafValue::Late(index) => {
            let index = tokens::index(*index);
            quote!(values.late[#index])
        }
        LeafValue::Bytes(_) | LeafValue::Zero => quote!(0),
    }
}

fn integer_encoding(integer: &Integer, place: &TokenStream, name: &str) -> TokenStream {
    let bits = number(integer.bits);
    // If the Rust type has the field's width, every value fits.
    if rust_bits(integer.bits) == integer.bits {
        quote!(#place as u64)
    } else if integer.signed {
        quote!(sys::fit_signed(#place as i64, #bits, #name)?)
    } else {
        quote!(sys::fit(#place as u64, #bits, #name)?)
    }
}

/// The value of a leaf that is written as bytes.
struct Text<'m> {
    /// An expression of type `rt::Text`.
    place: TokenStream,
    /// What a refusal calls the field. Only the caller's text can be refused.
    name: &'m str,
}

impl<'m> Text<'m> {
    fn of(value: &LeafValue<'_, 'm>) -> Self {
        match value {
            LeafValue::Given(given) => Self {
                place: given.place.clone(),
                name: given.name,
            },
            LeafValue::Bytes(bytes) => Self {
                place: quote!(rt::Text::new(#bytes)),
                name: "",
            },
            LeafValue::Checked { .. }
            | LeafValue::Wrapping(_)
            | LeafValue::Late(_)
            | LeafValue::Zero => Self {
                place: quote!(rt::Text::new(&[])),
                name: "",
            },
        }
    }
}

/// Statements that append a [`Piece::Single`].
fn single(field: &Field, value: &LeafValue, start: KnownAlignment) -> TokenStream {
    if let Some(&Integer { bits, signed, .. }) = field.variable_integer() {
        let mut before = TokenStream::new();
        let word = noted_encoding(
            &Leaf {
                offset: 0,
                bits,
                field,
            },
            value,
            &mut before,
        );
        return quote!(#before out.variable(#word, #signed)?;);
    }
    let LeafValue::Given(given) = value else {
        return bytes_or_zeros(field, &Text::of(value));
    };
    let Given { typed, place, name } = given;
    match &typed.shape {
        Shape::Plain => match &field.ty {
            Type::Integer(integer) => {
                let bits = number(integer.bits);
                let order = order(integer.order);
                let signed = integer.signed;
                if integer.bits > 128 {
                    quote!(out.bits(#bits, #order, #place, #name)?;)
                } else {
                    quote!(out.wide(#bits, #order, #signed, #place as u128, #name)?;)
                }
            }
            Type::Float(float) => {
                let bits = number(float.bits());
                let order = order(float.order);
                quote!(out.wide(#bits, #order, false, #place.0, #name)?;)
            }
            Type::String | Type::Text(_) => bytes_or_zeros(field, &Text::of(value)),
            Type::WideText(text) => append_wide_text(text, place, name),
            Type::Blob(blob) => {
                let len = count(&blob.length);
                quote!(out.blob(#len, #place, #name)?;)
            }
            Type::Enumeration(_) | Type::Boolean(_) | Type::BitMap(_) => {
                unreachable!("these have at most 64 bits, so they are encoded as a word")
            }
            Type::Array(_) | Type::Struct(_) | Type::Variant(_) => {
                unreachable!("a compound type has a shape of its own")
            }
        },
        Shape::Numbers { array, .. } => {
            let len = count(&array.length);
            let order = array
                .element
                .scalar()
                .map(|(_, order)| tokens::order(order));
            quote!(sys::agree(#place.len(), #len, #name)?; out.numbers(&#place, #order)?;)
        }
        Shape::Array { array, element, .. } => {
            let len = count(&array.length);
            let element = Given {
                typed: element,
                place: quote!(element),
                name,
            };
            let body = append_given(element, start.between_elements(&array.element));
            quote!(sys::agree(#place.len(), #len, #name)?; for element in #place.iter() { #body })
        }
        Shape::Variant { variant, options } => append_option(given, variant, options, start),
        Shape::Struct { .. } => unreachable!("the plan replaces a struct by its members"),
    }
}

fn append_wide_text(text: &WideText, place: &TokenStream, name: &str) -> TokenStream {
    let encoding = tokens::encoding(text.encoding);
    let Some(length) = &text.length else {
        return quote!(out.wide_string(#encoding, #place, #name)?;);
    };
    let len = count(length);
    let agree = matches!(length, Length::Field(_))
        .then(|| quote!(sys::agree(#place.len_in(#encoding), #len, #name)?;));
    quote!(#agree out.wide_text(#len, #encoding, #place, #name)?;)
}

/// Statements that append `text` as `field`, or zeros if that is a number.
///
/// Apart from text, this serves the fields that the writer fills in: a UUID, spare arrays, and wide padding.
fn bytes_or_zeros(field: &Field, Text { place, name }: &Text) -> TokenStream {
    let size = field.size.unwrap_or(0);
    match &field.ty {
        Type::String => quote!(out.string(#place, #name)?;),
        Type::Text(length @ Length::Field(_)) => {
            let len = count(length);
            quote!(sys::agree(#place.all_bytes().len(), #len, #name)?; out.text(#len, #place, #name)?;)
        }
        Type::Text(Length::Fixed(_)) | Type::WideText(_) | Type::Blob(_) | Type::Array(_) => {
            let len = number(size / 8);
            quote!(out.text(#len, #place, #name)?;)
        }
        Type::Integer(_)
        | Type::Enumeration(_)
        | Type::Boolean(_)
        | Type::BitMap(_)
        | Type::Float(_) => {
            let bits = number(size);
            quote!(out.zeros(#bits)?;)
        }
        Type::Struct(_) | Type::Variant(_) => {
            unreachable!("a writer fills in no struct or variant as a whole")
        }
    }
}

/// A `match` that appends the option which the tag selects, and refuses a value that holds another.
fn append_option(
    Given { place, name, .. }: &Given,
    variant: &Variant,
    options: &[VariantOption],
    start: KnownAlignment,
) -> TokenStream {
    let refuse = quote!(return Err(rt::Refusal::Disagrees(#name)));
    let exports = Exports::new(&variant.exported_slots);
    let end = exports.end_of_arm();
    let arms = variant.choices.iter().zip(options).map(|(choice, option)| {
        let pattern = pattern(&choice.ranges);
        let case = option.pattern(&quote!(option));
        let body = option.typed.as_ref().map(|typed| {
            // The content of an optional field has no name in the metadata.
            let name = if variant.is_optional {
                name
            } else {
                typed.field.name()
            };
            append_given(
                Given {
                    typed,
                    place: quote!(option),
                    name,
                },
                start,
            )
        });
        quote!(#pattern => { let #case = #place else { #refuse }; #body #end })
    });
    let tag = slot_value(variant.tag.slot);
    exports.around(quote!(match #tag { #(#arms)* _ => #refuse }))
}

fn count(length: &Length) -> TokenStream {
    tokens::count(length.into(), slot_value)
}
