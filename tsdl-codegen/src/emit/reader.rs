//! The implementation of `ReadStream`, which lets the runtime's `Reader` read a stream class.

use std::collections::HashMap;

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use tsdl_metadata::model::{Metadata, ValueRange};
use tsdl_metadata::plan::{self, KnownAlignment, Step};

use super::clocks;
use super::streams::{Items, Stream, StreamScope};
use crate::fields::{decode, frame};
use crate::names::ident;
use crate::tokens::{always_inline, number, pattern};
use crate::typed::type_of;

/// The items for reading `stream`.
pub fn items(metadata: &Metadata, stream: &Stream) -> Items {
    let module = &stream.module;
    let scopes = stream.scopes();
    let decoders = scopes.iter().filter_map(|scope| {
        Some(decode::scope_method(
            scope.typed?,
            scope.start,
            &quote!(#[inline]),
        ))
    });
    let packet_header = type_of(stream.packet_header.as_ref());
    let packet_context = type_of(stream.packet_context.as_ref());
    let header = type_of(stream.header.as_ref());
    let clocks = clocks::items(metadata, stream);
    let frame_packet = frame_packet(metadata, stream);
    let frame_event = frame_event(stream);
    let accessors = scopes.iter().map(accessor);
    let implementations = quote! {
        #(#decoders)*

        impl rt::ReadStream for #module::Stream {
            type PacketHeader<'a> = #packet_header;
            type PacketContext<'a> = #packet_context;
            type Header<'a> = #header;
            #clocks
            #frame_packet
            #frame_event
            #(#accessors)*
        }
    };
    let aliases = quote! {
        /// Reads the bytes of one stream: `Reader::new(&bytes)`.
        pub type Reader<'a> = rt::Reader<'a, Stream>;
        /// Reads one stream from chunks of any size: `Feed::new(buffer)`.
        pub type Feed<B> = rt::Feed<Stream, B>;
        /// An event that a `Reader` has found.
        pub type Event<'a> = rt::Event<'a, Stream>;
        /// The header and context of an event's packet.
        pub type Packet<'a> = rt::Packet<'a, Stream>;
    };
    Items {
        aliases,
        implementations,
    }
}

/// The method that decodes `scope`. For one that is not declared, its body is empty.
fn accessor(scope: &StreamScope) -> TokenStream {
    let method = ident(&scope.alias.to_snake_case());
    let ty = ident(scope.alias);
    let body = scope.typed.map(|typed| {
        let name = typed.struct_name();
        quote!(#name::decode_scope(cursor, shared))
    });
    quote! {
        #[inline]
        fn #method<'a>(cursor: &mut sys::Cursor<'a>, shared: &[u64]) -> Self::#ty<'a> { #body }
    }
}

fn frame_packet(metadata: &Metadata, stream: &Stream) -> TokenStream {
    let Stream { class, plan, .. } = stream;
    let frame_header = frame::scope(metadata.packet_header.as_ref(), KnownAlignment::BYTE);
    let frame_context = frame::scope(class.packet_context.as_ref(), plan.packet_context);
    let stream_id = number(class.id);
    quote! {
        fn frame_packet(cursor: &mut sys::Cursor<'_>, progress: &mut sys::Progress, shared: &mut [u64], info: &mut rt::PacketInfo) -> Result<(), rt::Fault> {
            #frame_header
            if let Some(id) = info.stream_class.filter(|&id| id != #stream_id) {
                return Err(rt::Fault::StreamClass(id));
            }
            info.context_start = cursor.position();
            #frame_context
            Ok(())
        }
    }
}

fn frame_event(stream: &Stream) -> TokenStream {
    let Stream { class, plan, .. } = stream;
    let always_inline = always_inline();
    let frame_header = frame::scope(class.header.as_ref(), plan.header);
    let frame_common_context = frame::scope(class.common_context.as_ref(), plan.common_context);
    let id = match class.events.first() {
        Some(only) if !class.has_event_ids() => number(only.id).into_token_stream(),
        Some(_) | None => quote!(progress.id),
    };
    let class_index = class_index(stream);
    let body_arms = body_arms(stream);
    quote! {
        #always_inline
        fn frame_event(cursor: &mut sys::Cursor<'_>, progress: &mut sys::Progress, shared: &mut [u64]) -> Result<sys::Frame, rt::Fault> {
            let header = cursor.position();
            #frame_header
            let (cycles, common_context) = (progress.clock, cursor.position());
            #frame_common_context
            let specific_context = cursor.position();
            let mut payload = specific_context;
            let id: u64 = #id;
            let class: u32 = #class_index;
            match class { #body_arms _ => {} }
            Ok(sys::Frame { class, cycles, header, common_context, specific_context, payload })
        }
    }
}

/// Event classes that follow each other in the metadata, and whose ids do too.
struct ConsecutiveIds {
    ids: ValueRange,
    first_index: u32,
}

/// With more arms, a `match` on ids that lie far apart mispredicts more than a search of a table costs.
const MAX_ID_ARMS: usize = 8;

/// An expression for the index of the class that has `id`. Consecutive ids share an arm, which is a single addition.
fn class_index(stream: &Stream) -> TokenStream {
    let mut groups = Vec::<ConsecutiveIds>::new();
    for (index, class) in (stream.first_event_index..).zip(&stream.class.events) {
        let id = only(class.id);
        match groups.last_mut() {
            Some(group) if group.ids.high + 1 == id.low => group.ids.high = id.low,
            Some(_) | None => groups.push(ConsecutiveIds {
                ids: id,
                first_index: index,
            }),
        }
    }
    let has_dense_ids = || {
        let ids = stream.class.events.iter().map(|class| class.id);
        ids.max() < Some(8 * stream.class.events.len() as u64)
    };
    if groups.len() > MAX_ID_ARMS && !has_dense_ids() {
        return search_for_class(stream);
    }
    let arms = groups.iter().map(|group| {
        let pattern = pattern(&[group.ids]);
        let first_id = number(group.ids.low);
        let first_index = number(group.first_index);
        quote!(#pattern => (id - #first_id) as u32 + #first_index,)
    });
    quote!(match id { #(#arms)* _ => return Err(rt::Fault::EventId(id)) })
}

fn search_for_class(stream: &Stream) -> TokenStream {
    let ids = stream.class.events.iter().map(|class| class.id);
    let mut table: Vec<(u64, u32)> = ids.zip(stream.first_event_index..).collect();
    table.sort_unstable();
    let ids = table.iter().map(|&(id, _)| number(id));
    let indexes = table.iter().map(|&(_, index)| number(index));
    quote!(sys::class_index(&[#((#ids, #indexes)),*], id).ok_or(rt::Fault::EventId(id))?)
}

/// The framing of the scopes that depend on an event's class.
#[derive(Clone, PartialEq, Eq, Hash)]
struct BodySteps {
    specific_context: Vec<Step>,
    payload: Vec<Step>,
}

/// The indexes of the classes that are framed alike.
struct SameFraming {
    steps: BodySteps,
    indexes: Vec<ValueRange>,
}

/// The arms of a `match` on a class's index that frame the specific context and the payload. Equal steps share one.
fn body_arms(stream: &Stream) -> TokenStream {
    let mut groups = Vec::new();
    let mut positions = HashMap::new();
    for (index, class) in (stream.first_event_index..).zip(&stream.class.events) {
        let entries = stream.plan.entries(class);
        let steps = BodySteps {
            specific_context: plan::steps(
                class.specific_context.as_ref(),
                entries.specific_context,
            ),
            payload: plan::steps(class.payload.as_ref(), entries.payload),
        };
        let position = *positions.entry(steps.clone()).or_insert(groups.len());
        if position == groups.len() {
            groups.push(SameFraming {
                steps,
                indexes: Vec::new(),
            });
        }
        groups[position].indexes.push(only(index.into()));
    }
    let arms = groups.iter().map(|SameFraming { steps, indexes }| {
        let indexes = pattern(indexes);
        let context = frame::statements(&steps.specific_context);
        let has_context = !steps.specific_context.is_empty();
        let note_payload = has_context.then(|| quote!(payload = cursor.position();));
        let payload = frame::statements(&steps.payload);
        quote!(#indexes => { #context #note_payload #payload })
    });
    arms.collect()
}

fn only(value: u64) -> ValueRange {
    ValueRange {
        low: value.into(),
        high: value.into(),
    }
}
