//! Code that writes a packet's header and context. It uses `values`, `fields` and `late`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use tsdl_metadata::model::Field;
use tsdl_metadata::plan::writing::{PacketValue, packet_time_bits};
use tsdl_metadata::plan::{KnownAlignment, StreamPlan, cut};

use super::given::GivenScope;
use crate::fields::encode;
use crate::fields::leaves::LeafValue;
use crate::tokens::{number, option, order};

/// Whether `member` is a field of `PacketFields`.
pub fn is_given(member: &Field) -> bool {
    matches!(
        PacketValue::of(member),
        PacketValue::Given | PacketValue::StreamInstance
    )
}

/// Statements that append `scope`, which comes at `start` in a packet of the stream class with `stream_id`.
pub fn encode(scope: &GivenScope, start: KnownAlignment, stream_id: u64) -> TokenStream {
    let field = scope.typed.field;
    let mut values = Vec::new();
    for (index, member) in field.members().iter().enumerate() {
        let value = match PacketValue::of(member) {
            PacketValue::Given | PacketValue::StreamInstance => {
                scope.collect_member(index, &mut values);
                continue;
            }
            PacketValue::Magic => LeafValue::Wrapping(quote!(values.magic as u64)),
            PacketValue::Uuid => LeafValue::Bytes(quote!(&values.uuid)),
            PacketValue::StreamClass => LeafValue::Checked {
                word: number(stream_id).into_token_stream(),
                name: member.name(),
            },
            PacketValue::Time => LeafValue::Wrapping(quote!(values.now)),
            PacketValue::Sequence => LeafValue::Wrapping(quote!(values.sequence)),
            PacketValue::Late(index) => LeafValue::Late(index),
            PacketValue::Zero | PacketValue::Padding => LeafValue::Zero,
        };
        values.push(value);
    }
    let set_clock = packet_time_bits(field).map(number).map(|bits| {
        quote! {
            if !out.reaches(values.now, #bits) {
                return Err(rt::Refusal::Gap);
            }
            out.set_clock(values.now);
        }
    });
    let body = encode::pieces(&cut(field, start), &values);
    quote!(#set_clock #body)
}

/// The value of the constant `PACKET_FORMAT`.
pub fn format(plan: &StreamPlan) -> TokenStream {
    let late_fields = plan.packet_format.late_fields.map(|field| {
        option(field.map(|field| {
            let bits = number(field.bits);
            let order = order(field.order);
            quote!(sys::Scalar { bits: #bits, order: #order })
        }))
    });
    let alignment = number(plan.packet_format.alignment);
    let events_share_bytes = plan.packet_format.events_share_bytes;
    quote! {
        sys::PacketFormat { late_fields: [#(#late_fields),*], alignment: #alignment, events_share_bytes: #events_share_bytes }
    }
}
