//! The enums that hold one scope of any event: `Payload`, `SpecificContext` and `CommonContext`.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::events::EventStruct;
use super::streams::Stream;
use crate::docs;
use crate::names::ident;
use crate::tokens::number;
use crate::typed::{TypedField, lifetime};
use crate::types::Types;

/// The type that stands for one scope of any event.
pub struct ScopeEnum {
    pub ty: TokenStream,
    /// The arms of a `match` on a class's index, which decode the scope.
    pub arms: TokenStream,
}

/// A case of such an enum.
struct Case<'t, 'm> {
    name: Ident,
    doc: String,
    /// The indices of the classes that have this scope.
    indices: Vec<u32>,
    typed: &'t TypedField<'m>,
}

/// Defines `Payload`.
pub fn payload(events: &[EventStruct], types: &mut Types) -> ScopeEnum {
    let name = ident("Payload");
    let cases: Vec<_> = events
        .iter()
        .map(|event| Case::of_event(event, &event.payload))
        .collect();
    let mut declarations: Vec<_> = cases.iter().map(Case::declaration).collect();
    let other_doc = docs::doc(
        "An event that has no struct here: it was filtered out, or the compiled metadata lacks it.",
    );
    declarations.push(quote!(#other_doc Other));
    let borrows = cases.iter().any(|case| case.typed.borrows);
    let doc = "The payload of any event.";
    types.define_enum(
        &docs::doc(doc),
        &name,
        borrows,
        &declarations,
        &quote!(Self::Other),
    );

    let lifetime = lifetime(borrows);
    let patterns = cases.iter().map(Case::pattern);
    let values = cases.iter().map(|case| case.decode(&name));
    ScopeEnum {
        ty: quote!(#name #lifetime),
        arms: quote!(#(#patterns => #values,)* _ => #name::Other),
    }
}

/// Defines `SpecificContext`, if any event has one.
pub fn specific_context(events: &[EventStruct], types: &mut Types) -> ScopeEnum {
    let cases: Vec<_> = events
        .iter()
        .filter_map(|event| Some(Case::of_event(event, event.context.as_ref()?)))
        .collect();
    let doc = "The specific context of any event that has one.";
    optional_scope("SpecificContext", doc, &cases, types)
}

/// Defines `CommonContext` as an enum, unless it is the struct of the only stream class.
pub fn common_context(streams: &[Stream], types: &mut Types) -> ScopeEnum {
    if let [only] = streams
        && let Some(context) = &only.common_context
    {
        let name = context.struct_name();
        return ScopeEnum {
            ty: context.ty.clone(),
            arms: quote!(_ => Some(#name::decode_scope(cursor, shared))),
        };
    }
    let mut cases = Vec::new();
    for (index, stream) in (0..).zip(streams) {
        if let Some(typed) = &stream.common_context {
            let id = stream.class.id;
            cases.push(Case {
                name: format_ident!("Stream{id}"),
                doc: format!("That of the stream class with id {id}."),
                indices: vec![index],
                typed,
            });
        }
    }
    let doc = "The common context of any stream class that has one.";
    optional_scope("CommonContext", doc, &cases, types)
}

/// Defines the enum of a scope that decodes as `None` for the classes without a case. With no case, its type is `()`.
fn optional_scope(name: &str, doc: &str, cases: &[Case], types: &mut Types) -> ScopeEnum {
    let Some(Case { name: first, .. }) = cases.first() else {
        return ScopeEnum {
            ty: quote!(()),
            arms: quote!(_ => None),
        };
    };
    let name = ident(name);
    let declarations: Vec<_> = cases.iter().map(Case::declaration).collect();
    let borrows = cases.iter().any(|case| case.typed.borrows);
    let default = quote!(Self::#first(::core::default::Default::default()));
    types.define_enum(&docs::doc(doc), &name, borrows, &declarations, &default);

    let lifetime = lifetime(borrows);
    let patterns = cases.iter().map(Case::pattern);
    let values = cases.iter().map(|case| case.decode(&name));
    ScopeEnum {
        ty: quote!(#name #lifetime),
        arms: quote!(#(#patterns => Some(#values),)* _ => None),
    }
}

impl<'t, 'm> Case<'t, 'm> {
    /// The case for `scope`, the payload or the specific context of `event`.
    fn of_event(event: &EventStruct, scope: &'t TypedField<'m>) -> Self {
        Self {
            name: event.name.clone(),
            doc: docs::code(&event.classes[0].model.name),
            indices: event.classes.iter().map(|class| class.index).collect(),
            typed: scope,
        }
    }

    fn declaration(&self) -> TokenStream {
        let doc = docs::doc(&self.doc);
        let name = &self.name;
        let ty = &self.typed.ty;
        quote!(#doc #name(#ty))
    }

    /// The pattern for the indices of its classes.
    fn pattern(&self) -> TokenStream {
        let indices = self.indices.iter().copied().map(number);
        quote!(#(#indices)|*)
    }

    /// An expression that decodes the scope as this case of `enum_name`.
    fn decode(&self, enum_name: &Ident) -> TokenStream {
        let name = &self.name;
        let struct_name = self.typed.struct_name();
        quote!(#enum_name::#name(#struct_name::decode_scope(cursor, shared)))
    }
}
