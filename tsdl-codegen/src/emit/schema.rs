//! The items that stand for the whole trace: `METADATA`, `Schema`, `Payload` and the contexts of any event.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use tsdl_metadata::model::Metadata;
use tsdl_metadata::plan::KnownAlignment;

use super::decode;
use super::events::{Event, Events};
use super::streams::{Stream, type_of};
use super::tokens::{always_inline, number, option};
use crate::builder::Options;
use crate::docs;
use crate::names::ident;
use crate::types::{Types, Value, lifetime};

const MAX_INLINED_PAYLOADS: usize = 32;

pub fn items(
    metadata: &Metadata,
    streams: &[Stream],
    events: &Events,
    options: &Options,
    types: &mut Types,
) -> TokenStream {
    let (text, shared) = (metadata.to_string(), number(metadata.shared_slots));
    let uuid = option(
        metadata
            .uuid
            .map(|uuid| uuid.0.map(number))
            .map(|bytes| quote!([#(#bytes),*])),
    );
    let reading = options
        .builder
        .readers
        .then(|| reading(metadata, streams, events, options, types));
    quote! {
        /// The metadata as CTF 1.8 text, to store as the file `metadata` beside the streams.
        pub const METADATA: &str = #text;

        /// The compiled metadata, as in `Trace::typed::<Schema>()`.
        #[derive(Clone, Copy, Debug)]
        pub struct Schema;

        impl rt::Schema for Schema {
            const METADATA: &'static str = METADATA;
            const UUID: Option<[u8; 16]> = #uuid;
            type Shared = [u64; #shared];
            const NO_SHARED: Self::Shared = [0; #shared];
        }

        #reading
    }
}

/// A variant of an enum of scopes.
struct Case<'v, 'm> {
    name: Ident,
    doc: String,
    /// The indices of the classes that have this scope.
    indices: Vec<u32>,
    value: &'v Value<'m>,
    start: KnownAlignment,
}

fn case<'v, 'm>(event: &Event, value: &'v Value<'m>, start: KnownAlignment) -> Case<'v, 'm> {
    let indices = event.classes.iter().map(|class| class.index).collect();
    Case {
        name: event.name.clone(),
        doc: docs::code(&event.classes[0].class.name),
        indices,
        value,
        start,
    }
}

/// An enum of scopes.
struct Choice {
    ty: TokenStream,
    /// The arms of a `match` on a class's index.
    arms: TokenStream,
}

/// Defines the enum `name`. With `other`, it has a variant for the remaining classes; without, they give `None`.
fn choice(name: &str, doc: &str, cases: &[Case], other: Option<&str>, types: &mut Types) -> Choice {
    let (name, borrows) = (ident(name), cases.iter().any(|case| case.value.borrows));
    let mut variants: Vec<_> = cases
        .iter()
        .map(
            |Case {
                 name,
                 doc,
                 value: Value { ty, .. },
                 ..
             }| {
                let doc = docs::doc(doc);
                quote!(#doc #name(#ty))
            },
        )
        .collect();
    variants.extend(other.map(docs::doc).map(|doc| quote!(#doc Other)));
    let default = match (other, cases.first().map(|case| &case.name)) {
        (Some(_), _) => quote!(Self::Other),
        (None, Some(first)) => quote!(Self::#first(::core::default::Default::default())),
        (None, None) => {
            return Choice {
                ty: quote!(()),
                arms: quote!(_ => None),
            };
        }
    };
    types.define_enum(doc, &name, borrows, &variants, &default);
    let arms = cases.iter().map(
        |Case {
             name: variant,
             indices,
             value,
             ..
         }| {
            let (indices, ty) = (indices.iter().map(|&index| number(index)), value.name());
            let decoded = quote!(#name::#variant(#ty::decode_scope(cursor, shared)));
            if other.is_some() {
                quote!(#(#indices)|* => #decoded,)
            } else {
                quote!(#(#indices)|* => Some(#decoded),)
            }
        },
    );
    let (lifetime, rest) = (
        lifetime(borrows),
        if other.is_some() {
            quote!(#name::Other)
        } else {
            quote!(None)
        },
    );
    Choice {
        ty: quote!(#name #lifetime),
        arms: quote!(#(#arms)* _ => #rest),
    }
}

/// The private function that decodes the struct of a scope.
pub fn decoder(value: &Value, start: KnownAlignment, inline: &TokenStream) -> TokenStream {
    let (ty, body) = (&value.ty, decode::scope(value, start));
    quote! {
        impl<'a> #ty {
            #inline
            fn decode_scope(cursor: &mut sys::Cursor<'a>, shared: &[u64]) -> Self { #body }
        }
    }
}

fn reading(
    metadata: &Metadata,
    streams: &[Stream],
    events: &Events,
    options: &Options,
    types: &mut Types,
) -> TokenStream {
    let payloads: Vec<_> = events
        .0
        .iter()
        .map(|event| case(event, &event.payload, event.entries.payload))
        .collect();
    let contexts: Vec<_> = events
        .0
        .iter()
        .filter_map(|event| {
            Some(case(
                event,
                event.context.as_ref()?,
                event.entries.specific_context,
            ))
        })
        .collect();
    let other =
        "An event that has no struct here: it was filtered out, or the compiled metadata lacks it.";
    let Choice {
        ty: payload,
        arms: payload_arms,
    } = choice(
        "Payload",
        "The payload of any event.",
        &payloads,
        Some(other),
        types,
    );
    let Choice {
        ty: specific,
        arms: specific_arms,
    } = choice(
        "SpecificContext",
        "The specific context of any event that has one.",
        &contexts,
        None,
        types,
    );
    let Choice {
        ty: common,
        arms: common_arms,
    } = common_context(streams, types);
    // Inlined, the `match` on a payload's class merges with those of framing and of the caller.
    // Many classes would bloat each use.
    let inline = if payloads.len() <= MAX_INLINED_PAYLOADS {
        always_inline()
    } else {
        quote!(#[inline])
    };
    let decoders = payloads
        .iter()
        .chain(&contexts)
        .map(|case| decoder(case.value, case.start, &inline));
    let classes = metadata.streams.iter().flat_map(|stream| {
        stream.events.iter().map(|class| {
            let (name, id, stream, level) = (
                &class.name,
                number(class.id),
                number(stream.id),
                option(class.log_level.map(number)),
            );
            quote!(rt::EventClass::new(#name, #id, #stream, #level))
        })
    });
    let (event_patterns, field_patterns) =
        (&options.builder.events, &options.builder.skipped_fields);
    quote! {
        #(#decoders)*

        impl rt::ReadSchema for Schema {
            type Payload<'a> = #payload;
            type SpecificContext<'a> = #specific;
            type CommonContext<'a> = #common;
            const CLASSES: &'static [rt::EventClass] = &[#(#classes),*];
            const EVENTS: &'static [&'static str] = &[#(#event_patterns),*];
            const SKIPPED_FIELDS: &'static [&'static str] = &[#(#field_patterns),*];

            #inline
            fn payload<'a>(class: u32, cursor: &mut sys::Cursor<'a>, shared: &[u64]) -> Self::Payload<'a> {
                match class { #payload_arms }
            }

            #[inline]
            fn specific_context<'a>(class: u32, cursor: &mut sys::Cursor<'a>, shared: &[u64]) -> Option<Self::SpecificContext<'a>> {
                match class { #specific_arms }
            }

            #[inline]
            fn common_context<'a>(stream: u32, cursor: &mut sys::Cursor<'a>, shared: &[u64]) -> Option<Self::CommonContext<'a>> {
                match stream { #common_arms }
            }
        }
    }
}

/// The common context of the only stream class, or an enum of those of several.
fn common_context(streams: &[Stream], types: &mut Types) -> Choice {
    if let [
        Stream {
            common_context: context @ Some(value),
            ..
        },
    ] = streams
    {
        let name = value.name();
        return Choice {
            ty: type_of(context),
            arms: quote!(_ => Some(#name::decode_scope(cursor, shared))),
        };
    }
    let cases = (0..).zip(streams).filter_map(|(index, stream)| {
        let (id, value) = (stream.class.id, stream.common_context.as_ref()?);
        let doc = format!("That of the stream class with id {id}.");
        Some(Case {
            name: format_ident!("Stream{id}"),
            doc,
            indices: vec![index],
            value,
            start: stream.plan.common_context,
        })
    });
    choice(
        "CommonContext",
        "The common context of any stream class that has one.",
        &cases.collect::<Vec<_>>(),
        None,
        types,
    )
}
