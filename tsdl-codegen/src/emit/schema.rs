//! The items that stand for the whole trace: `METADATA`, and `Schema` with its implementations.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::Metadata;

use super::events::EventStruct;
use super::scope_enums::{self, ScopeEnum};
use super::streams::Stream;
use crate::fields::decode;
use crate::options::Options;
use crate::tokens::{always_inline, number, option};
use crate::types::Types;

/// The most payloads whose decoders are always inlined.
///
/// Inlined, the `match` on a payload's class merges with those of framing and of the caller. Many classes would bloat
/// each use.
const MAX_INLINED_PAYLOADS: usize = 32;

/// The items for the whole of `metadata`.
pub fn items(
    metadata: &Metadata,
    streams: &[Stream],
    events: &[EventStruct],
    options: &Options,
    types: &mut Types,
) -> TokenStream {
    let text = metadata.to_string();
    let shared = number(metadata.shared_slots);
    let uuid = option(metadata.packet_uuid().map(|uuid| {
        let bytes = uuid.0.map(number);
        quote!([#(#bytes),*])
    }));
    let reading = options
        .readers
        .then(|| read_schema(streams, events, options, types));
    quote! {
        /// The metadata, in the version of CTF that it was compiled from, to store as the file `metadata` beside the streams.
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

/// The implementation of `ReadSchema`, and the decoders that it calls.
fn read_schema(
    streams: &[Stream],
    events: &[EventStruct],
    options: &Options,
    types: &mut Types,
) -> TokenStream {
    let ScopeEnum {
        ty: payload,
        arms: payload_arms,
    } = scope_enums::payload(events, types);
    let ScopeEnum {
        ty: specific,
        arms: specific_arms,
    } = scope_enums::specific_context(events, types);
    let ScopeEnum {
        ty: common,
        arms: common_arms,
    } = scope_enums::common_context(streams, types);
    let inline = if events.len() <= MAX_INLINED_PAYLOADS {
        always_inline()
    } else {
        quote!(#[inline])
    };
    let payload_decoders = events
        .iter()
        .map(|event| decode::scope_method(&event.payload, event.entries.payload, &inline));
    let context_decoders = events.iter().filter_map(|event| {
        let start = event.entries.specific_context;
        Some(decode::scope_method(
            event.context.as_ref()?,
            start,
            &inline,
        ))
    });
    let classes = class_table(streams);
    let event_patterns = options.event_patterns;
    let field_patterns = options.skipped_field_patterns;
    let optional_patterns = options.optional_field_patterns;
    quote! {
        #(#payload_decoders)*
        #(#context_decoders)*

        impl rt::ReadSchema for Schema {
            type Payload<'a> = #payload;
            type SpecificContext<'a> = #specific;
            type CommonContext<'a> = #common;
            const CLASSES: &'static [rt::EventClass] = &#classes;
            const EVENTS: &'static [&'static str] = &[#(#event_patterns),*];
            const SKIPPED_FIELDS: &'static [&'static str] = &[#(#field_patterns),*];
            const OPTIONAL_FIELDS: &'static [&'static str] = &[#(#optional_patterns),*];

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

/// An array of all event classes, also those that have no struct.
fn class_table(streams: &[Stream]) -> TokenStream {
    let mut rows = Vec::new();
    for stream in streams {
        let stream_id = number(stream.class.id);
        for class in &stream.class.events {
            let name = &class.name;
            let id = number(class.id);
            let level = option(class.log_level.map(number));
            rows.push(quote!(rt::EventClass::new(#name, #id, #stream_id, #level)));
        }
    }
    quote!([#(#rows),*])
}
