//! Code that checks and appends fields. It uses `out` and `shared`, and returns early with a `Refusal`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use tsdl_metadata::model::{Field, Length, Role, Type, ValueRange};
use tsdl_metadata::plan::{KnownAlignment, Leaf, Piece, Run, cut};

use super::tokens::{self, Word, keep, number, order, pattern, phase, slot_value};
use crate::types::{Kind, Member, Presence, Value, rust_bits};

/// Where the value of a leaf of the plan comes from.
#[derive(Clone)]
pub enum Source<'v, 'm> {
    /// The caller's value at this place, and the name by which errors call it.
    Value(&'v Value<'m>, TokenStream, &'m str),
    /// A `u64` that must fit, and the name by which errors call it.
    Checked(TokenStream, &'m str),
    /// A `u64` that is known to fit, or that may wrap. For a timestamp, the clock is already taken care of.
    Wrapping(TokenStream),
    /// The value at this index of the packet's late fields, whose position is to be noted.
    Late(usize),
    /// These bytes, for a UUID.
    Bytes(TokenStream),
    /// Zeros, or empty text.
    Zero,
}

/// Statements that append the value at `place`.
pub fn scope(value: &Value, place: &TokenStream, start: KnownAlignment) -> TokenStream {
    named(value, place, value.field.name(), start)
}

fn named<'m>(
    value: &Value<'m>,
    place: &TokenStream,
    name: &'m str,
    start: KnownAlignment,
) -> TokenStream {
    let mut sources = Vec::new();
    collect(value, place.clone(), name, &mut sources);
    pieces(&cut(value.field, start), sources)
}

/// Adds the sources of the leaves of the value at `place`.
fn collect<'v, 'm>(
    value: &'v Value<'m>,
    place: TokenStream,
    name: &'m str,
    sources: &mut Vec<Source<'v, 'm>>,
) {
    let Kind::Struct { members, .. } = &value.kind else {
        return sources.push(Source::Value(value, place, name));
    };
    let place_of = |index: usize| match &members[index].presence {
        Presence::Kept(name) => quote!(#place.#name),
        _ => TokenStream::new(),
    };
    (0..members.len()).for_each(|index| collect_member(members, index, &place_of, sources));
}

/// Adds the sources of one member of a struct, whose kept members are at `place_of` their index.
pub fn collect_member<'v, 'm>(
    members: &'v [Member<'m>],
    index: usize,
    place_of: &dyn Fn(usize) -> TokenStream,
    sources: &mut Vec<Source<'v, 'm>>,
) {
    let Member { value, presence } = &members[index];
    match presence {
        Presence::Kept(_) => collect(value, place_of(index), value.field.name(), sources),
        Presence::Derived(user) => sources.push(derived(&members[*user].value, &place_of(*user))),
        Presence::Skipped => sources.push(Source::Zero),
    }
}

/// The length or tag that the value at `place` needs.
fn derived<'v, 'm>(user: &Value<'m>, place: &TokenStream) -> Source<'v, 'm> {
    match (&user.field.ty, &user.kind) {
        (Type::Variant(variant), Kind::Variant { name, options }) => {
            let values = variant
                .choices
                .iter()
                .map(|choice| number(ValueRange::only_value(&choice.ranges).unwrap_or(0) as u64));
            let options = options.iter().map(|(option, _)| option);
            Source::Wrapping(quote!(match #place { #(#name::#options(_) => #values),* }))
        }
        (Type::Text(_), _) => {
            Source::Checked(quote!(#place.all_bytes().len() as u64), user.field.name())
        }
        _ => Source::Checked(quote!(#place.len() as u64), user.field.name()),
    }
}

/// Statements that append `pieces`, whose leaves have these sources.
pub fn pieces(pieces: &[Piece], sources: Vec<Source>) -> TokenStream {
    let mut sources = sources.into_iter();
    let statements = pieces.iter().map(|piece| match piece {
        Piece::Align(bits) => {
            let bits = number(*bits);
            quote!(out.align(#bits)?;)
        }
        Piece::Run(run) => encode_run(run, &mut sources),
        Piece::Single(field, known) => {
            single(field, &sources.next().unwrap_or(Source::Zero), *known)
        }
    });
    statements.collect()
}

fn encode_run<'v, 'm: 'v>(
    run: &Run,
    sources: &mut impl Iterator<Item = Source<'v, 'm>>,
) -> TokenStream {
    let (mut before, mut stores, mut end) = (TokenStream::new(), TokenStream::new(), 0);
    let pad = |from: u32, to: u32| {
        let (start, stop) = (number(from), number(to));
        (from < to).then(|| quote!(run.pad(#start, #stop);))
    };
    for leaves in run.words() {
        stores.extend(pad(end, leaves[0].offset));
        end = leaves[leaves.len() - 1].end();
        let Some(word) = Word::new(leaves) else {
            let (offset, len) = (number(leaves[0].offset), number(leaves[0].bits / 8));
            let (text, name) = text(&sources.next().unwrap_or(Source::Zero));
            stores.extend(quote!(run.text(#offset, #len, #text, #name)?;));
            continue;
        };
        let values = leaves.iter().zip(&mut *sources).map(|(leaf, source)| {
            let (value, shift, bits) = (
                noted(leaf, &source, &mut before),
                number(word.shift(leaf)),
                number(leaf.bits),
            );
            if leaves.len() == 1 {
                value
            } else {
                quote!(sys::to_bit_field(#value, #shift, #bits))
            }
        });
        let place = word.place();
        stores.extend(quote!(run.store(#place, #(#values)|*);));
    }
    let (phase, bits, last_pad) = (
        phase(run.phase, &quote!(out)),
        number(run.bits),
        pad(end, run.bits),
    );
    quote!(#before let mut run = out.run(#phase, #bits)?; #stores #last_pad)
}

/// The word of a leaf. If anything else needs it, statements that see to that are added to `before`.
fn noted(leaf: &Leaf, source: &Source, before: &mut TokenStream) -> TokenStream {
    let (word, offset, bits) = (word(leaf, source), number(leaf.offset), number(leaf.bits));
    if let Source::Late(index) = source {
        let index = number(*index as u64);
        before.extend(quote!(late[#index] = out.position() + #offset;));
    }
    let ticks = leaf.field.role == Some(Role::Timestamp) && matches!(source, Source::Value(..));
    if !ticks && leaf.field.users == 0 {
        return word;
    }
    let variable = format_ident!("word_{}", leaf.offset);
    // What a reader will find may be less than a counter or a timestamp was.
    let stored = match (source, leaf.field.integer()) {
        (Source::Wrapping(_) | Source::Late(_), Some(integer)) if integer.signed => {
            quote!(sys::sign_extend(#variable, #bits) as u64)
        }
        (Source::Wrapping(_) | Source::Late(_), _) => quote!(sys::bit_field(#variable, 0, #bits)),
        _ => quote!(#variable),
    };
    let (slots, tick) = (
        leaf.field.slots().map(|slot| keep(slot, &stored)),
        ticks.then(|| quote!(out.tick(#variable, #bits);)),
    );
    before.extend(quote!(let #variable: u64 = #word; #(#slots)* #tick));
    quote!(#variable)
}

/// The encoding of a number as a `u64`, with its sign extended.
fn word(leaf: &Leaf, source: &Source) -> TokenStream {
    let bits = number(leaf.bits);
    match (source, &leaf.field.ty) {
        (Source::Value(_, place, _), Type::Float(float)) if float.is_native() => {
            quote!(#place.to_bits() as u64)
        }
        (Source::Value(_, place, name), Type::Float(_)) => {
            quote!(sys::fit_wide(#place.0, #bits, #name)?)
        }
        (Source::Value(_, place, name), ty) => {
            let place = if matches!(ty, Type::Enumeration(_)) {
                &quote!(#place.0)
            } else {
                place
            };
            match leaf.field.integer() {
                _ if rust_bits(leaf.bits) == leaf.bits => quote!(#place as u64),
                Some(integer) if integer.signed => {
                    quote!(sys::fit_signed(#place as i64, #bits, #name)?)
                }
                _ => quote!(sys::fit(#place as u64, #bits, #name)?),
            }
        }
        (Source::Checked(word, name), _) => quote!(sys::fit(#word, #bits, #name)?),
        (Source::Wrapping(word), _) => word.clone(),
        (Source::Late(index), _) => {
            let index = number(*index as u64);
            quote!(values.late[#index])
        }
        (Source::Bytes(_) | Source::Zero, _) => quote!(0),
    }
}

/// The expression for a text, and its name.
fn text<'m>(source: &Source<'_, 'm>) -> (TokenStream, &'m str) {
    match source {
        Source::Value(_, place, name) => (place.clone(), name),
        Source::Bytes(bytes) => (quote!(rt::Text::new(#bytes)), ""),
        _ => (quote!(rt::Text::new(&[])), ""),
    }
}

fn single(field: &Field, source: &Source, start: KnownAlignment) -> TokenStream {
    let ((place, name), count) = (text(source), |length: &Length| {
        tokens::count(length.into(), slot_value)
    });
    let (bits, byte_order) = field
        .scalar()
        .map(|(bits, byte_order)| (number(bits), order(byte_order)))
        .unzip();
    match (&field.ty, source) {
        (Type::String, _) => quote!(out.string(#place, #name)?;),
        (Type::Text(length @ Length::Field(_)), _) => {
            let len = count(length);
            quote!(sys::agree(#place.all_bytes().len(), #len, #name)?; out.text(#len, #place, #name)?;)
        }
        (Type::Integer(integer), Source::Value(..)) if integer.bits > 128 => {
            quote!(out.bits(#bits, #byte_order, #place, #name)?;)
        }
        (Type::Integer(integer), Source::Value(..)) => {
            let signed = integer.signed;
            quote!(out.wide(#bits, #byte_order, #signed, #place as u128, #name)?;)
        }
        (Type::Float(_), Source::Value(..)) => {
            quote!(out.wide(#bits, #byte_order, false, #place.0, #name)?;)
        }
        (Type::Array(array), Source::Value(value, ..)) => {
            let (len, byte_order) = (
                count(&array.length),
                array
                    .element
                    .scalar()
                    .map(|(_, byte_order)| order(byte_order)),
            );
            let elements = if let Kind::Array { element, .. } = &value.kind {
                let body = named(
                    element,
                    &quote!(element),
                    name,
                    start.between_elements(&array.element),
                );
                quote!(for element in #place.iter() { #body })
            } else {
                quote!(out.numbers(&#place, #byte_order)?;)
            };
            quote!(sys::agree(#place.len(), #len, #name)?; #elements)
        }
        (
            Type::Variant(variant),
            Source::Value(
                Value {
                    kind: Kind::Variant { name: ty, options },
                    ..
                },
                ..,
            ),
        ) => {
            let disagree = quote!(return Err(rt::Refusal::Disagrees(#name)));
            let arms = variant.choices.iter().zip(options).map(|(choice, (option, value))| {
                let (pattern, body) = (pattern(&choice.ranges), scope(value, &quote!(option), start));
                quote!(#pattern => { let #ty::#option(option) = #place else { #disagree }; #body })
            });
            let tag = slot_value(variant.tag.slot);
            quote!(match #tag { #(#arms)* _ => #disagree })
        }
        // Long text, a UUID, or padding of over 64 bits.
        _ => {
            let size = field.size.unwrap_or(0);
            let (len, bits) = (number(size / 8), number(size));
            if field.scalar().is_some() {
                quote!(out.zeros(#bits)?;)
            } else {
                quote!(out.text(#len, #place, #name)?;)
            }
        }
    }
}
