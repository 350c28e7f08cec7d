//! The implementations of `ThreadPackets` and `ThreadContext`, by which a recording fills in what it knows of a thread.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tsdl_metadata::model::{Length, Role, Type};

use super::given::GivenStruct;
use crate::emit::streams::Stream;
use crate::tokens::number;
use crate::typed::TypedField;

/// Whichever of the two `stream` can have. `packet` holds the given fields of its packets.
pub fn implementations(stream: &Stream, packet: &GivenStruct) -> TokenStream {
    let module = &stream.module;
    let mut items = TokenStream::new();
    if let Some(fields) = &packet.from_thread {
        items.extend(quote! {
            impl rt::ThreadPackets for #module::Stream {
                fn thread_packet_fields(thread: sys::Thread<'_>) -> Result<Self::PacketFields<'_>, rt::Refusal> { Ok(#fields) }
            }
        });
    }
    if let Some(context) = common_context(stream) {
        items.extend(quote! {
            impl rt::ThreadContext for #module::Stream {
                #[inline]
                fn thread_context(thread: sys::Thread<'_>) -> Result<Self::CommonContext<'_>, rt::Refusal> { Ok(#context) }
            }
        });
    }
    items
}

fn common_context(stream: &Stream) -> Option<TokenStream> {
    let Some(context) = &stream.common_context else {
        return Some(quote!(()));
    };
    let members = context.members().iter();
    let fields = members.filter_map(|member| Some((member.kept_name()?, &member.typed)));
    literal(context.struct_name()?, fields)
}

/// The struct `name` with its `fields` taken from the variable `thread`, if that has a value for each.
pub fn literal<'t, 'm: 't>(
    name: &Ident,
    fields: impl Iterator<Item = (&'t Ident, &'t TypedField<'m>)>,
) -> Option<TokenStream> {
    let mut initializers = Vec::new();
    for (field, typed) in fields {
        let value = value(typed)?;
        initializers.push(quote!(#field: #value));
    }
    Some(quote!(#name { #(#initializers),* }))
}

fn value(typed: &TypedField) -> Option<TokenStream> {
    let field = typed.field;
    let name = field.name();
    let id = match name {
        _ if field.role == Some(Role::StreamInstance) => quote!(thread.stream),
        "pid" | "vpid" | "process_id" => quote!(thread.process_id),
        "tid" | "vtid" | "thread_id" => quote!(thread.id),
        "procname" | "comm" | "thread_name" => return thread_name(&field.ty),
        _ => return None,
    };
    let is_plain_integer = matches!(field.ty, Type::Integer(_)) && field.word().is_some();
    is_plain_integer.then(|| quote!(#id.try_into().map_err(|_| rt::Refusal::OutOfRange(#name))?))
}

fn thread_name(ty: &Type) -> Option<TokenStream> {
    if let Type::Text(Length::Fixed(len)) = ty {
        let len = number(*len);
        return Some(quote!(thread.name_within(#len)));
    }
    matches!(ty, Type::String | Type::Text(_)).then(|| quote!(thread.name.into()))
}
