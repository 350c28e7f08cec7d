//! Structs, and which of their members they can do without.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tsdl_metadata::model::{Field, Role, Type};
use tsdl_metadata::plan::{KnownAlignment, member_offsets};

use super::derives::DATA_TRAITS;
use super::{Identity, Interned, Types};
use crate::docs;
use crate::names::Case;
use crate::typed::{Member, Presence, Shape, TypedField, integer_type, lifetime};

/// What a struct is called.
pub enum Naming<'n> {
    /// As close to this as is free. An equal struct that wanted the same name is reused.
    Wanted(&'n str),
    /// A name that is already claimed, for this struct alone.
    Given { name: Ident, doc: TokenStream },
    /// A name that is already claimed. An equal struct that wants it later becomes the same type.
    Reusable { name: Ident, doc: TokenStream },
}

/// What the options make of a member of a struct.
#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    Plain,
    Optional { absence_slot: usize },
    Skipped,
}

/// A field of a Rust struct.
pub struct StructField<'t, 'm> {
    pub name: Ident,
    pub typed: &'t TypedField<'m>,
    /// Its offset in bits within the encoded struct, if that is constant.
    pub offset: Option<u64>,
    /// Whether a recording may lack it.
    pub is_optional: bool,
}

impl Types<'_> {
    /// The type of the struct `field`.
    pub fn structure<'m>(
        &mut self,
        field: &'m Field,
        naming: Naming,
        start: KnownAlignment,
    ) -> TypedField<'m> {
        self.structure_with(field, naming, start, &|_, _| Wish::Plain)
    }

    /// The type of the struct `field`, with a `wish` for the member at each index.
    pub fn structure_with<'m>(
        &mut self,
        field: &'m Field,
        naming: Naming,
        start: KnownAlignment,
        wish: &dyn Fn(usize, &Field) -> Wish,
    ) -> TypedField<'m> {
        let hint = match &naming {
            Naming::Wanted(wanted) => (*wanted).to_owned(),
            Naming::Given { name, .. } | Naming::Reusable { name, .. } => name.to_string(),
        };
        let members = self.members(field, &hint, start, wish);
        let fields = kept_fields(field, &members);
        let name = match naming {
            Naming::Given { name, doc } => {
                self.define_struct(&doc, &name, &fields);
                name
            }
            Naming::Reusable { name, doc } => {
                let identity = Identity {
                    wanted: hint,
                    contents: contents(&fields),
                };
                self.known.insert(identity, name.clone());
                self.define_struct(&doc, &name, &fields);
                name
            }
            Naming::Wanted(wanted) => {
                let Interned { name, is_new } = self.intern(wanted, contents(&fields));
                if is_new {
                    let doc = self.introduce(&name, declared_name(field), &describe(field));
                    self.define_struct(&doc, &name, &fields);
                }
                name
            }
        };
        let borrows = fields.iter().any(|field| field.typed.borrows);
        let lifetime = lifetime(borrows);
        TypedField {
            field,
            ty: quote!(#name #lifetime),
            borrows,
            shape: Shape::Struct { name, members },
        }
    }

    fn members<'m>(
        &mut self,
        field: &'m Field,
        hint: &str,
        start: KnownAlignment,
        wish: &dyn Fn(usize, &Field) -> Wish,
    ) -> Vec<Member<'m>> {
        let mut position = start.aligned(field.alignment);
        let mut members = Vec::new();
        let presences = self.presences(field, wish);
        for (index, (member, presence)) in field.members().iter().zip(presences).enumerate() {
            let is_kept = matches!(presence, Presence::Kept(_));
            // An enumeration that nobody sees needs no type of its own.
            let typed = if !is_kept && let Type::Enumeration(enumeration) = &member.ty {
                TypedField::owned(member, integer_type(&enumeration.container))
            } else {
                self.of(member, &format!("{hint} {}", member.name()), position)
            };
            let absence_slot = match wish(index, member) {
                Wish::Optional { absence_slot } if is_kept => Some(absence_slot),
                Wish::Optional { .. } | Wish::Plain | Wish::Skipped => None,
            };
            members.push(Member {
                typed,
                presence,
                absence_slot,
            });
            position = position.after(member);
        }
        members
    }

    /// For each member of the struct `field`, its Rust name or why it has none.
    fn presences(&mut self, field: &Field, wish: &dyn Fn(usize, &Field) -> Wish) -> Vec<Presence> {
        let mut absences = Vec::new();
        let mut kept = Vec::new();
        for (index, user) in field.derived_members().into_iter().enumerate() {
            let member = &field.members()[index];
            if member.role == Some(Role::Padding) || wish(index, member) == Wish::Skipped {
                absences.push(Some(Presence::Skipped));
            } else if let Some(user) = user {
                absences.push(Some(Presence::Derived(user)));
            } else {
                absences.push(None);
                kept.push(member.name());
            }
        }
        // The kept members claim their names together, so that a name does not depend on their order.
        let names = self.name_parts(Case::Value, &kept, "field");
        let mut kept = names.into_iter().map(Presence::Kept);
        absences
            .into_iter()
            .filter_map(|absence| absence.or_else(|| kept.next()))
            .collect()
    }

    /// Defines a struct with these fields.
    pub fn define_struct(&mut self, doc: &TokenStream, name: &Ident, fields: &[StructField]) {
        let derive = self.derives.attribute(&DATA_TRAITS, &[]);
        let lifetime = lifetime(fields.iter().any(|field| field.typed.borrows));
        let fields = fields.iter().map(|field| {
            let doc = self.field_doc(field.typed.field, field.offset);
            let serde = self.derives.serde_attribute(field.typed.field);
            let name = &field.name;
            let ty = &field.typed.ty;
            if field.is_optional {
                quote!(#doc #[doc = " It is `None` in a recording that lacks it."] pub #name: Option<#ty>)
            } else {
                quote!(#doc #serde pub #name: #ty)
            }
        });
        let definition = quote!(#doc #derive pub struct #name #lifetime { #(#fields),* });
        self.definitions.extend(definition);
    }
}

/// The fields of the Rust struct for `field`, which has these `members`.
fn kept_fields<'t, 'm>(field: &Field, members: &'t [Member<'m>]) -> Vec<StructField<'t, 'm>> {
    let mut fields = Vec::new();
    for (member, offset) in members.iter().zip(member_offsets(field)) {
        if let Some(name) = member.kept_name() {
            fields.push(StructField {
                name: name.clone(),
                typed: &member.typed,
                offset,
                is_optional: member.absence_slot.is_some(),
            });
        }
    }
    fields
}

/// The names and types of `fields`, by which equal structs are recognised.
fn contents(fields: &[StructField]) -> String {
    let spell = |field: &StructField| format!("{}: {},", field.name, field.typed.ty);
    fields.iter().map(spell).collect()
}

/// The name that the metadata gives the type of `field`, if that is a struct.
pub fn declared_name(field: &Field) -> Option<&str> {
    let Type::Struct(inner) = &field.ty else {
        return None;
    };
    inner.name.as_deref()
}

fn describe(field: &Field) -> String {
    if let Some(name) = declared_name(field) {
        format!("The struct {}.", docs::code(name))
    } else if field.spelling().is_empty() {
        "An element of an array.".to_owned()
    } else {
        format!("The struct in the field {}.", docs::code(field.spelling()))
    }
}
