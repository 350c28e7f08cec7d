//! What lets the runtime's `Reader` read a stream class.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::{Metadata, ValueRange};
use tsdl_metadata::plan::{self, KnownAlignment, Step};

use super::frame;
use super::schema::decoder;
use super::streams::{Items, Stream, type_of};
use super::tokens::{number, pattern};
use crate::names::ident;

pub fn items(metadata: &Metadata, stream: &Stream) -> Items {
    let (module, class, plan) = (&stream.module, stream.class, &stream.plan);
    let scopes = [
        ("packet_header", &stream.packet_header, KnownAlignment::BYTE),
        (
            "packet_context",
            &stream.packet_context,
            plan.packet_context,
        ),
        ("header", &stream.header, plan.header),
        (
            "common_context",
            &stream.common_context,
            plan.common_context,
        ),
    ];
    let always_inline = super::tokens::always_inline();
    let decoders = scopes
        .iter()
        .filter_map(|(_, scope, start)| Some(decoder(scope.as_ref()?, *start, &quote!(#[inline]))));
    let accessors = scopes.iter().map(|(name, scope, _)| {
        let (name, ty) = (ident(name), ident(&heck::AsUpperCamelCase(name).to_string()));
        let body = scope.as_ref().map(|value| value.name()).map(|name| quote!(#name::decode_scope(cursor, shared)));
        quote!(#[inline] fn #name<'a>(cursor: &mut sys::Cursor<'a>, shared: &[u64]) -> Self::#ty<'a> { #body })
    });
    let [packet_header, packet_context, header] = [
        &stream.packet_header,
        &stream.packet_context,
        &stream.header,
    ]
    .map(type_of);
    let frame_packet_header = frame::scope(metadata.packet_header.as_ref(), KnownAlignment::BYTE);
    let frame_packet_context = frame::scope(class.packet_context.as_ref(), plan.packet_context);
    let frame_header = frame::scope(class.header.as_ref(), plan.header);
    let frame_common_context = frame::scope(class.common_context.as_ref(), plan.common_context);
    let (stream_id, frame_body) = (number(class.id), frame_body(metadata, stream));
    let clocks = super::clocks::items(metadata, class, first_index(metadata, stream));
    let implementations = quote! {
        #(#decoders)*

        impl rt::ReadStream for #module::Stream {
            type PacketHeader<'a> = #packet_header;
            type PacketContext<'a> = #packet_context;
            type Header<'a> = #header;
            #clocks

            fn frame_packet(cursor: &mut sys::Cursor<'_>, progress: &mut sys::Progress, shared: &mut [u64], info: &mut rt::PacketInfo) -> Result<(), rt::Fault> {
                #frame_packet_header
                if let Some(id) = info.stream_class.filter(|&id| id != #stream_id) {
                    return Err(rt::Fault::StreamClass(id));
                }
                info.context_start = cursor.position();
                #frame_packet_context
                Ok(())
            }

            #always_inline
            fn frame_event(cursor: &mut sys::Cursor<'_>, progress: &mut sys::Progress, shared: &mut [u64]) -> Result<sys::Frame, rt::Fault> {
                let header = cursor.position();
                #frame_header
                let (cycles, common_context) = (progress.clock, cursor.position());
                #frame_common_context
                let specific_context = cursor.position();
                let mut payload = specific_context;
                #frame_body
                Ok(sys::Frame { class, cycles, header, common_context, specific_context, payload })
            }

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

/// The index of the stream class's first event class, among all those of the trace.
fn first_index(metadata: &Metadata, stream: &Stream) -> u32 {
    metadata
        .streams
        .iter()
        .take_while(|other| other.id != stream.class.id)
        .map(|other| other.events.len() as u32)
        .sum()
}

/// Statements that find the index `class` of the event's class, and frame its specific context and its payload.
fn frame_body(metadata: &Metadata, stream: &Stream) -> TokenStream {
    // Classes with equal layouts share an arm, and a stretch of ids in order needs only one addition.
    let (mut layouts, mut indices) = (
        Vec::<([Vec<Step>; 2], Vec<ValueRange>)>::new(),
        HashMap::new(),
    );
    let mut stretches = Vec::<(ValueRange, i128)>::new();
    for (index, class) in (i128::from(first_index(metadata, stream))..).zip(&stream.class.events) {
        let (entries, id) = (
            stream.plan.entries(class),
            ValueRange {
                low: class.id.into(),
                high: class.id.into(),
            },
        );
        let steps = [
            plan::steps(class.specific_context.as_ref(), entries.specific_context),
            plan::steps(class.payload.as_ref(), entries.payload),
        ];
        let layout = *indices.entry(steps.clone()).or_insert(layouts.len());
        layouts.extend((layout == layouts.len()).then(|| (steps, Vec::new())));
        layouts[layout].1.push(id);
        match stretches.last_mut() {
            Some((ids, _)) if ids.high + 1 == id.low => ids.high = id.low,
            _ => stretches.push((id, index)),
        }
    }
    let layouts = layouts.iter().map(|([context, payload], ids)| {
        let after_context = (!context.is_empty()).then(|| quote!(payload = cursor.position();));
        let (ids, context, payload) = (
            pattern(ids),
            frame::statements(context),
            frame::statements(payload),
        );
        quote!(#ids => { #context #after_context #payload })
    });
    let stretches = stretches.iter().map(|(ids, index)| {
        let (pattern, low, index) = (pattern(&[*ids]), number(ids.low), number(*index));
        quote!(#pattern => (id - #low) as u32 + #index,)
    });
    let id = match stream.class.events.first() {
        Some(only) if !stream.class.has_event_ids() => {
            quote::ToTokens::into_token_stream(number(only.id))
        }
        _ => quote!(progress.id),
    };
    quote! {
        let id: u64 = #id;
        let class = match id { #(#stretches)* _ => return Err(rt::Fault::EventId(id)) };
        match id { #(#layouts)* _ => {} }
    }
}
