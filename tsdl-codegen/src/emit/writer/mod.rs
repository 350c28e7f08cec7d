//! The implementations of `WriteStream`, `EventOf` and `CopyStream`, which let the runtime's `Writer` write a stream.

mod given;
mod header;
mod packet;
mod thread;

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tsdl_metadata::Report;
use tsdl_metadata::plan::KnownAlignment;
use tsdl_metadata::plan::writing::{is_derived, is_writable_in_packet};

use self::given::{Gatherer, GivenStruct};
use super::events::EventStruct;
use super::streams::{Items, Stream};
use crate::fields::encode;
use crate::tokens::number;
use crate::typed::type_of;
use crate::types::Types;

/// The statements that append some scopes, and the struct from which they take the given members.
struct Encoding {
    statements: TokenStream,
    given: GivenStruct,
}

/// The items for writing `stream`, or a warning that says why there can be none.
pub fn items(
    stream: &Stream,
    events: &[EventStruct],
    has_reader: bool,
    types: &mut Types,
) -> Result<Items, String> {
    let module = &stream.module;
    let mut packet_scopes = stream.packet_header.iter().chain(&stream.packet_context);
    if !packet_scopes.all(|scope| is_writable_in_packet(scope.field)) {
        let help = "make each field with a role a member of its scope, with one role; give sizes, the end and the count of discarded events a fixed length";
        return Err(no_writer(stream, "packet header or context", help));
    }
    let Some(header) = header_encoding(stream, types) else {
        let help = "keep ids and timestamps out of arrays, and sequences and overlapping tags out of the variants around them";
        return Err(no_writer(stream, "event header", help));
    };
    let packet = packet_encoding(stream, types);
    let mut implementations = write_stream(stream, &packet, &header);
    implementations.extend(thread::implementations(stream, &packet.given));

    let mut written = Vec::new();
    for event in events.iter().filter(|event| event.is_writable()) {
        if let Some(id) = event.id_in(stream.class.id) {
            implementations.extend(event_of(module, event, id));
            written.push(event);
        }
    }
    if has_reader {
        implementations.extend(copy_stream(module, &written, &packet.given, &header.given));
    }

    let packet_alias = &packet.given.alias;
    let header_alias = &header.given.alias;
    let aliases = quote! {
        /// Writes one stream with the clock `C` to the store `T`: `Writer::new(buffer, clock, sink, packet_fields)`.
        pub type Writer<'a, C, T> = rt::Writer<'a, Stream, C, T>;
        #packet_alias
        #header_alias
    };
    Ok(Items {
        aliases,
        implementations,
    })
}

/// The encoding of the event header. `None` if it cannot be written.
fn header_encoding(stream: &Stream, types: &mut Types) -> Option<Encoding> {
    let mut gatherer = Gatherer::new();
    let scope = stream
        .header
        .as_ref()
        .map(|typed| gatherer.add(typed, "header", |member| !is_derived(typed.field, member)));
    let doc = "The fields of an event's header that a writer cannot derive.";
    let given = gatherer.define(stream, "HeaderFields", doc, types);
    let statements = match scope {
        Some(scope) => header::encode(&scope, stream.plan.header)?,
        None => TokenStream::new(),
    };
    Some(Encoding { statements, given })
}

/// The encoding of the packet's header and context.
fn packet_encoding(stream: &Stream, types: &mut Types) -> Encoding {
    let mut gatherer = Gatherer::new();
    let mut statements = TokenStream::new();
    let id = stream.class.id;
    if let Some(typed) = &stream.packet_header {
        let scope = gatherer.add(typed, "header", packet::is_given);
        statements.extend(packet::encode(&scope, KnownAlignment::BYTE, id));
    }
    if let Some(typed) = &stream.packet_context {
        let scope = gatherer.add(typed, "context", packet::is_given);
        statements.extend(packet::encode(&scope, stream.plan.packet_context, id));
    }
    let doc = "The fields of a packet's header and context that a writer cannot derive.";
    let given = gatherer.define(stream, "PacketFields", doc, types);
    Encoding { statements, given }
}

/// The warning for a `stream` whose `scope` a writer cannot fill in.
fn no_writer(stream: &Stream, scope: &str, help: &str) -> String {
    let id = stream.class.id;
    let message =
        format!("the stream with id {id} gets no writer, because its {scope} cannot be derived");
    Report::error(message, format!("{help}; or turn writers off"))
        .to_string()
        .replacen("error", "warning", 1)
}

fn write_stream(stream: &Stream, packet: &Encoding, header: &Encoding) -> TokenStream {
    let module = &stream.module;
    let packet_fields = &packet.given.ty;
    let header_fields = &header.given.ty;
    let packet_format = packet::format(&stream.plan);
    let encode_packet = &packet.statements;
    let encode_header = &header.statements;
    let encode_context = stream
        .common_context
        .as_ref()
        .map(|typed| encode::value(typed, quote!(context), stream.plan.common_context));
    quote! {
        impl rt::WriteStream for #module::Stream {
            type PacketFields<'a> = #packet_fields;
            type HeaderFields<'a> = #header_fields;
            const PACKET_FORMAT: sys::PacketFormat = #packet_format;

            #[inline]
            fn encode_packet<const DRY: bool>(out: &mut sys::Output<'_, DRY>, shared: &mut [u64], values: &sys::PacketValues, fields: &Self::PacketFields<'_>) -> Result<[usize; 4], rt::Refusal> {
                let mut late = [0; 4];
                #encode_packet
                Ok(late)
            }

            #[inline]
            fn encode_header<const DRY: bool>(out: &mut sys::Output<'_, DRY>, shared: &mut [u64], id: u64, now: u64, fields: &Self::HeaderFields<'_>, context: &Self::CommonContext<'_>) -> Result<(), rt::Refusal> {
                #encode_header
                #encode_context
                Ok(())
            }
        }
    }
}

/// The implementation of `EventOf` for an event that has `id` in the stream class of `module`.
fn event_of(module: &Ident, event: &EventStruct, id: u64) -> TokenStream {
    let name = &event.name;
    let id = number(id);
    let lifetime = event.payload.borrows.then(|| quote!(<'_>));
    let context = type_of(event.context.as_ref());
    let encode_context = event
        .context
        .as_ref()
        .map(|typed| encode::value(typed, quote!(context), event.entries.specific_context));
    let encode_payload = encode::value(&event.payload, quote!(self), event.entries.payload);
    quote! {
        impl rt::EventOf<#module::Stream> for #name #lifetime {
            type Context<'a> = #context;
            const ID: u64 = #id;

            #[inline]
            fn encode<const DRY: bool>(&self, context: &Self::Context<'_>, out: &mut sys::Output<'_, DRY>, shared: &mut [u64]) -> Result<(), rt::Refusal> {
                #encode_context
                #encode_payload
                Ok(())
            }
        }
    }
}

/// The implementation of `CopyStream`, by which a writer takes the `events` that a reader has found.
fn copy_stream(
    module: &Ident,
    events: &[&EventStruct],
    packet: &GivenStruct,
    header: &GivenStruct,
) -> TokenStream {
    let arms = events.iter().map(|event| {
        let name = &event.name;
        if event.context.is_none() {
            return quote!(Payload::#name(payload) => rt::EventOf::<Self>::encode(&payload, &(), out, shared),);
        }
        quote! {
            Payload::#name(payload) => match event.specific_context() {
                Some(SpecificContext::#name(context)) => rt::EventOf::<Self>::encode(&payload, &context, out, shared),
                _ => Err(rt::Refusal::Class)
            },
        }
    });
    let packet_fields = &packet.from_scopes;
    let header_fields = &header.from_scopes;
    quote! {
        impl rt::CopyStream for #module::Stream {
            fn packet_fields<'a>(header: Self::PacketHeader<'a>, context: Self::PacketContext<'a>) -> Self::PacketFields<'a> { #packet_fields }

            fn header_fields<'a>(header: Self::Header<'a>) -> Self::HeaderFields<'a> { #header_fields }

            fn encode_body<const DRY: bool>(event: &rt::Event<'_, Self>, out: &mut sys::Output<'_, DRY>, shared: &mut [u64]) -> Result<(), rt::Refusal> {
                match event.payload() { #(#arms)* _ => Err(rt::Refusal::Class) }
            }
        }
    }
}
