//! The structs `PacketFields` and `HeaderFields`: the members that a writer cannot derive, and its caller gives.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tsdl_metadata::model::Field;

use super::thread;
use crate::docs;
use crate::emit::streams::Stream;
use crate::fields::leaves::{self, LeafValue};
use crate::names::{Case, Names, ident};
use crate::typed::{TypedField, lifetime};
use crate::types::{StructField, Types};

/// Gathers the given members of one or more scopes, as the fields of one struct.
pub struct Gatherer<'t, 'm> {
    names: Names,
    fields: Vec<StructField<'t, 'm>>,
    /// For each field, its part of the expression that takes it from a decoded scope.
    initializers: Vec<TokenStream>,
}

/// A scope, and where generated code finds its given members: in the variable `fields`.
pub struct GivenScope<'t, 'm> {
    pub typed: &'t TypedField<'m>,
    /// For each member, the name of its field, if it is given.
    names: Vec<Option<Ident>>,
}

/// The struct for the given members.
pub struct GivenStruct {
    /// Its type, or `()` if no member is given.
    pub ty: TokenStream,
    /// An expression that builds it from decoded scopes.
    pub from_scopes: TokenStream,
    /// An expression that builds it from the variable `thread`, if that has a value for each field.
    pub from_thread: Option<TokenStream>,
    /// The item that names it in the stream's module.
    pub alias: TokenStream,
}

impl<'t, 'm> Gatherer<'t, 'm> {
    pub fn new() -> Self {
        Self {
            names: Names::new(Case::Value, &[]),
            fields: Vec::new(),
            initializers: Vec::new(),
        }
    }

    /// Adds each member of `scope` that `is_given`. When an event is copied, the decoded scope is in `variable`.
    pub fn add(
        &mut self,
        scope: &'t TypedField<'m>,
        variable: &str,
        is_given: impl Fn(&Field) -> bool,
    ) -> GivenScope<'t, 'm> {
        let variable = ident(variable);
        let mut names = Vec::new();
        for member in scope.members() {
            let Some(original) = member.kept_name().filter(|_| is_given(member.typed.field)) else {
                names.push(None);
                continue;
            };
            let name = self.names.claim(&original.to_string(), "field");
            self.initializers.push(quote!(#name: #variable.#original));
            self.fields.push(StructField {
                name: name.clone(),
                typed: &member.typed,
                offset: None,
                is_optional: false,
            });
            names.push(Some(name));
        }
        GivenScope {
            typed: scope,
            names,
        }
    }

    /// Defines the struct that the module of `stream` calls `alias`, unless it would be empty.
    pub fn define(self, stream: &Stream, alias: &str, doc: &str, types: &mut Types) -> GivenStruct {
        if self.fields.is_empty() {
            return GivenStruct {
                ty: quote!(()),
                from_scopes: TokenStream::new(),
                from_thread: Some(quote!(())),
                alias: TokenStream::new(),
            };
        }
        let name = stream.claim(alias, types);
        types.define_struct(&docs::doc(doc), &name, &self.fields);
        let lifetime = lifetime(self.fields.iter().any(|field| field.typed.borrows));
        let initializers = self.initializers;
        let fields = self.fields.iter().map(|field| (&field.name, field.typed));
        let from_thread = thread::literal(&name, fields);
        let alias = ident(alias);
        GivenStruct {
            ty: quote!(#name #lifetime),
            from_scopes: quote!(#name { #(#initializers),* }),
            from_thread,
            alias: quote!(pub use super::#name as #alias;),
        }
    }
}

impl<'t, 'm> GivenScope<'t, 'm> {
    /// Adds the values of the leaves of the given member at `index`.
    pub fn collect_member(&self, index: usize, values: &mut Vec<LeafValue<'t, 'm>>) {
        let place_of = |index: usize| {
            let name = &self.names[index];
            quote!(fields.#name)
        };
        leaves::collect_member(self.typed.members(), index, &place_of, values);
    }
}
