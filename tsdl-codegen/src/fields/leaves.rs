//! The value that an encoder gives each leaf: each field of the plan that is not a struct.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::Type;

use crate::tokens::{encoding, number};
use crate::typed::{Member, Presence, Shape, TypedField};

/// What generated code puts in a leaf.
#[derive(Clone)]
pub enum LeafValue<'t, 'm> {
    /// A value of the caller's.
    Given(Given<'t, 'm>),
    /// A `u64` that is refused unless it fits.
    Checked {
        word: TokenStream,
        /// What a refusal calls the field.
        name: &'m str,
    },
    /// A `u64` that is known to fit, or that may wrap. For a timestamp, the clock is already taken care of.
    Wrapping(TokenStream),
    /// The value at this index of the packet's late fields, whose position is to be noted.
    Late(usize),
    /// The bytes of a UUID.
    Bytes(TokenStream),
    /// Zeros, or empty text.
    Zero,
}

/// A value that the caller of a writer gives.
#[derive(Clone)]
pub struct Given<'t, 'm> {
    pub typed: &'t TypedField<'m>,
    /// The expression for it, such as `self.point.x`.
    pub place: TokenStream,
    /// What a refusal calls the field.
    pub name: &'m str,
}

/// Adds the values of the leaves of `given`.
pub fn collect<'t, 'm>(given: Given<'t, 'm>, values: &mut Vec<LeafValue<'t, 'm>>) {
    let Shape::Struct { members, .. } = &given.typed.shape else {
        values.push(LeafValue::Given(given));
        return;
    };
    let place = &given.place;
    let place_of = |index: usize| {
        let name = members[index].kept_name();
        quote!(#place.#name)
    };
    for index in 0..members.len() {
        collect_member(members, index, &place_of, values);
    }
}

/// Adds the values of the leaves of one member of a struct, whose kept members are at `place_of` their index.
pub fn collect_member<'t, 'm>(
    members: &'t [Member<'m>],
    index: usize,
    place_of: &dyn Fn(usize) -> TokenStream,
    values: &mut Vec<LeafValue<'t, 'm>>,
) {
    let Member {
        typed, presence, ..
    } = &members[index];
    match *presence {
        Presence::Kept(_) => {
            let given = Given {
                typed,
                place: place_of(index),
                name: typed.field.name(),
            };
            collect(given, values);
        }
        Presence::Derived(user) => {
            values.push(length_or_tag(&members[user].typed, &place_of(user)))
        }
        Presence::Skipped => values.push(LeafValue::Zero),
    }
}

/// The length or the tag that the sequence or the variant at `place` needs.
fn length_or_tag<'t, 'm>(user: &TypedField<'m>, place: &TokenStream) -> LeafValue<'t, 'm> {
    let length = |word| LeafValue::Checked {
        word,
        name: user.field.name(),
    };
    match &user.shape {
        Shape::Plain => length(match &user.field.ty {
            Type::Blob(_) => quote!(#place.len() as u64),
            Type::WideText(text) => {
                let encoding = encoding(text.encoding);
                quote!(#place.len_in(#encoding) as u64)
            }
            // The only other plain field that has a length is a sequence of characters.
            _ => quote!(#place.all_bytes().len() as u64),
        }),
        Shape::Numbers { .. } | Shape::Array { .. } => length(quote!(#place.len() as u64)),
        Shape::Variant { variant, options } => {
            let patterns = options.iter().map(|option| option.pattern(&quote!(_)));
            // A tag is only derived if all its values that select an option mean the same.
            let first_values = variant
                .choices
                .iter()
                .map(|choice| choice.ranges.first().map_or(0, |range| range.low));
            let tags = first_values.map(|value| number(value as u64));
            LeafValue::Wrapping(quote!(match #place { #(#patterns => #tags),* }))
        }
        Shape::Struct { .. } => unreachable!("a struct has no length and no tag"),
    }
}
