//! What lets the runtime's `Writer` write a stream class.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tsdl_metadata::Report;
use tsdl_metadata::model::{Field, Role};
use tsdl_metadata::plan::{KnownAlignment, LATE_ROLES, cut};

use super::encode::{self, Source};
use super::events::{Event, Events};
use super::forms;
use super::streams::{Items, Stream, type_of};
use super::tokens::{number, option, order};
use crate::names::{Case, Names, ident};
use crate::types::{Presence, Types, Value, lifetime};

/// The members of some scopes that the writer cannot derive, as a struct for the caller to fill in.
struct Fields {
    ty: TokenStream,
    /// For each scope and each of its members, the name of the field.
    names: Vec<Vec<Option<Ident>>>,
    /// An expression that takes the fields from the scopes, which are in variables.
    from_scopes: TokenStream,
    alias: Option<TokenStream>,
}

impl Fields {
    fn new(
        stream: &Stream,
        (alias, doc): (&str, &str),
        scopes: &[(&str, &Option<Value>)],
        is_derived: impl Fn(&Field, &Field) -> bool,
        types: &mut Types,
    ) -> Self {
        let (mut free_names, mut fields, mut copies) =
            (Names::new(Case::Value, &[]), Vec::new(), Vec::new());
        let names = scopes.iter().map(|(variable, scope)| {
            let members = scope
                .iter()
                .flat_map(|scope| scope.members().iter().map(move |member| (scope, member)));
            let names = members.map(|(scope, member)| {
                let Presence::Kept(original) = &member.presence else {
                    return None;
                };
                let name = (!is_derived(scope.field, member.value.field))
                    .then(|| free_names.claim(&original.to_string(), "field"))?;
                let variable = ident(variable);
                fields.push((name.clone(), &member.value));
                copies.push(quote!(#name: #variable.#original));
                Some(name)
            });
            names.collect()
        });
        let names = names.collect();
        if fields.is_empty() {
            return Self {
                ty: quote!(()),
                names,
                from_scopes: TokenStream::new(),
                alias: None,
            };
        }
        let (name, alias) = (stream.claim(alias, types), ident(alias));
        types.define_struct(
            doc,
            &name,
            &fields
                .iter()
                .map(|(name, value)| (name, *value, None))
                .collect::<Vec<_>>(),
        );
        let lifetime = lifetime(fields.iter().any(|(_, value)| value.borrows));
        Self {
            ty: quote!(#name #lifetime),
            names,
            from_scopes: quote!(#name { #(#copies),* }),
            alias: Some(quote!(pub use super::#name as #alias;)),
        }
    }

    fn place(&self, scope: usize, member: usize) -> TokenStream {
        let name = &self.names[scope][member];
        quote!(fields.#name)
    }
}

/// The items, or a warning that says why there can be none.
pub fn items(
    stream: &Stream,
    events: &Events,
    has_reader: bool,
    types: &mut Types,
) -> Result<Items, String> {
    let (module, plan) = (&stream.module, &stream.plan);
    let named = (
        "HeaderFields",
        "The fields of an event's header that a writer cannot derive.",
    );
    let header = Fields::new(
        stream,
        named,
        &[("header", &stream.header)],
        forms::is_derived,
        types,
    );
    let encode_header = stream.header.as_ref().map(|value| {
        forms::encode(value, plan.header, &|member| header.place(0, member))
            .ok_or_else(|| no_writer(stream))
    });
    let encode_header = encode_header.transpose()?;
    let encode_context = stream
        .common_context
        .as_ref()
        .map(|value| encode::scope(value, &quote!(context), plan.common_context));

    let named = (
        "PacketFields",
        "The fields of a packet's header and context that a writer cannot derive.",
    );
    let scopes = [
        ("header", &stream.packet_header),
        ("context", &stream.packet_context),
    ];
    let packet = Fields::new(
        stream,
        named,
        &scopes,
        |_, member| packet_source(stream, member).is_some(),
        types,
    );
    let encode_packet = scopes
        .iter()
        .zip([KnownAlignment::BYTE, plan.packet_context])
        .enumerate()
        .filter_map(|(index, ((_, scope), start))| {
            Some(encode_packet_scope(
                stream,
                scope.as_ref()?,
                start,
                &|member| packet.place(index, member),
            ))
        });
    let late_fields = plan.packet_format.late_fields.map(|field| {
        option(
            field
                .map(|field| (number(field.bits), order(field.order)))
                .map(|(bits, order)| quote!(sys::Scalar { bits: #bits, order: #order })),
        )
    });
    let (alignment, events_share_bytes) = (
        number(plan.packet_format.alignment),
        plan.packet_format.events_share_bytes,
    );

    let own = events.0.iter().filter(|event| event.is_writable());
    let own: Vec<_> = own
        .filter_map(|event| {
            Some((
                event,
                event
                    .classes
                    .iter()
                    .find(|class| class.stream_id == stream.class.id)?
                    .class
                    .id,
            ))
        })
        .collect();
    let event_items = own.iter().map(|(event, id)| event_of(module, event, *id));
    let copying = has_reader.then(|| copying(module, &own, &packet, &header));
    let (packet_fields, header_fields) = (&packet.ty, &header.ty);
    let implementations = quote! {
        impl rt::WriteStream for #module::Stream {
            type PacketFields<'a> = #packet_fields;
            type HeaderFields<'a> = #header_fields;
            const PACKET_FORMAT: sys::PacketFormat =
                sys::PacketFormat { late_fields: [#(#late_fields),*], alignment: #alignment, events_share_bytes: #events_share_bytes };

            #[inline]
            fn encode_packet<const DRY: bool>(out: &mut sys::Output<'_, DRY>, shared: &mut [u64], values: &sys::PacketValues, fields: &Self::PacketFields<'_>) -> Result<[usize; 4], rt::Refusal> {
                let mut late = [0; 4];
                #(#encode_packet)*
                Ok(late)
            }

            #[inline]
            fn encode_header<const DRY: bool>(out: &mut sys::Output<'_, DRY>, shared: &mut [u64], id: u64, now: u64, fields: &Self::HeaderFields<'_>, context: &Self::CommonContext<'_>) -> Result<(), rt::Refusal> {
                #encode_header
                #encode_context
                Ok(())
            }
        }
        #(#event_items)*
        #copying
    };
    let (packet_alias, header_alias) = (&packet.alias, &header.alias);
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

fn no_writer(stream: &Stream) -> String {
    let message = format!(
        "the stream with id {} gets no writer, because its event header cannot be derived",
        stream.class.id
    );
    let help = "keep ids and timestamps out of arrays, and sequences and overlapping tags out of the variants around them; or turn writers off";
    Report::error(message, help)
        .to_string()
        .replacen("error", "warning", 1)
}

/// Where the writer takes a member of a packet's header or context from, unless that is the caller.
fn packet_source<'v, 'm>(stream: &Stream, member: &'m Field) -> Option<Source<'v, 'm>> {
    Some(match member.role? {
        Role::Magic => Source::Wrapping(quote!(rt::MAGIC as u64)),
        Role::Uuid => Source::Bytes(quote!(&values.uuid)),
        Role::StreamClass => Source::Checked(
            quote::ToTokens::into_token_stream(number(stream.class.id)),
            member.name(),
        ),
        Role::StreamInstance | Role::EventId => return None,
        Role::Begin | Role::Timestamp => Source::Wrapping(quote!(values.now)),
        Role::Sequence => Source::Wrapping(quote!(values.sequence)),
        role => LATE_ROLES
            .iter()
            .position(|&late| late == role)
            .map_or(Source::Zero, Source::Late),
    })
}

fn encode_packet_scope(
    stream: &Stream,
    scope: &Value,
    start: KnownAlignment,
    place_of: &dyn Fn(usize) -> TokenStream,
) -> TokenStream {
    let mut sources = Vec::new();
    for (index, member) in scope.field.members().iter().enumerate() {
        match packet_source(stream, member) {
            Some(source) => sources.push(source),
            None => encode::collect_member(scope.members(), index, place_of, &mut sources),
        }
    }
    let first_time = scope
        .field
        .members()
        .iter()
        .find(|member| matches!(member.role, Some(Role::Begin | Role::Timestamp)));
    let time = first_time
        .and_then(|member| member.size)
        .map(number)
        .map(|bits| {
            quote! {
                if !out.reaches(values.now, #bits) {
                    return Err(rt::Refusal::Gap);
                }
                out.set_clock(values.now);
            }
        });
    let body = encode::pieces(&cut(scope.field, start), sources);
    quote!(#time #body)
}

fn event_of(module: &Ident, event: &Event, id: u64) -> TokenStream {
    let (name, id, context) = (&event.name, number(id), type_of(&event.context));
    let lifetime = event.payload.borrows.then(|| quote!(<'_>));
    let encode_context = event
        .context
        .as_ref()
        .map(|value| encode::scope(value, &quote!(context), event.entries.specific_context));
    let encode_payload = encode::scope(&event.payload, &quote!(self), event.entries.payload);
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

fn copying(
    module: &Ident,
    events: &[(&Event, u64)],
    packet: &Fields,
    header: &Fields,
) -> TokenStream {
    let arms = events.iter().map(|(Event { name, context, .. }, _)| {
        let encode = |context| quote!(rt::EventOf::<Self>::encode(&payload, &#context, out, shared));
        if context.is_none() {
            let encode = encode(quote!(()));
            return quote!(Payload::#name(payload) => #encode,);
        }
        let encode = encode(quote!(context));
        quote!(Payload::#name(payload) => match event.specific_context() { Some(SpecificContext::#name(context)) => #encode, _ => Err(rt::Refusal::Class) },)
    });
    let (packet_fields, header_fields) = (&packet.from_scopes, &header.from_scopes);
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
