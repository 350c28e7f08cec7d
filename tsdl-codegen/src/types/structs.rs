//! Structs, and which of their members they can do without.

use proc_macro2::Ident;
use quote::quote;
use tsdl_metadata::model::{Field, Role, Type};
use tsdl_metadata::plan::{KnownAlignment, member_offsets};

use super::derives::DATA_TRAITS;
use super::{Identity, Interned, Types};
use crate::docs;
use crate::names::{Case, Names};
use crate::typed::{Member, Presence, Shape, TypedField, integer_type, lifetime};

/// What a struct is called.
pub enum Naming<'n> {
    /// As close to this as is free. An equal struct that wanted the same name is reused.
    Wanted(&'n str),
    /// A name that is already claimed, for this struct alone.
    Given { name: Ident, doc: &'n str },
    /// A name that is already claimed. An equal struct that wants it later becomes the same type.
    Reusable { name: Ident, doc: &'n str },
}

/// A field of a Rust struct.
pub struct StructField<'t, 'm> {
    pub name: Ident,
    pub typed: &'t TypedField<'m>,
    /// Its offset in bits within the encoded struct, if that is constant.
    pub offset: Option<u64>,
}

impl Types<'_> {
    /// The type of the struct `field`.
    pub fn structure<'m>(
        &mut self,
        field: &'m Field,
        naming: Naming,
        start: KnownAlignment,
    ) -> TypedField<'m> {
        self.structure_without(field, naming, start, &|_| false)
    }

    /// The type of the struct `field`, without the members that `is_skipped`.
    pub fn structure_without<'m>(
        &mut self,
        field: &'m Field,
        naming: Naming,
        start: KnownAlignment,
        is_skipped: &dyn Fn(&Field) -> bool,
    ) -> TypedField<'m> {
        let hint = match &naming {
            Naming::Wanted(wanted) => (*wanted).to_owned(),
            Naming::Given { name, .. } | Naming::Reusable { name, .. } => name.to_string(),
        };
        let members = self.members(field, &hint, start, is_skipped);
        let fields = kept_fields(field, &members);
        let name = match naming {
            Naming::Given { name, doc } => {
                self.define_struct(doc, &name, &fields);
                name
            }
            Naming::Reusable { name, doc } => {
                let identity = Identity {
                    wanted: hint,
                    contents: contents(&fields),
                };
                self.known.insert(identity, name.clone());
                self.define_struct(doc, &name, &fields);
                name
            }
            Naming::Wanted(wanted) => {
                let Interned { name, is_new } = self.intern(wanted, contents(&fields));
                if is_new {
                    self.define_struct(&describe(field), &name, &fields);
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
        is_skipped: &dyn Fn(&Field) -> bool,
    ) -> Vec<Member<'m>> {
        let mut position = start.aligned(field.alignment);
        let mut members = Vec::new();
        for (member, presence) in field.members().iter().zip(presences(field, is_skipped)) {
            let is_kept = matches!(presence, Presence::Kept(_));
            // An enumeration that nobody sees needs no type of its own.
            let typed = if !is_kept && let Type::Enumeration(enumeration) = &member.ty {
                TypedField::owned(member, integer_type(&enumeration.container))
            } else {
                self.of(member, &format!("{hint} {}", member.name()), position)
            };
            members.push(Member { typed, presence });
            position = position.after(member);
        }
        members
    }

    /// Defines a struct with these fields.
    pub fn define_struct(&mut self, doc: &str, name: &Ident, fields: &[StructField]) {
        let doc = docs::doc(doc);
        let derive = self.derives.attribute(&DATA_TRAITS, &[]);
        let lifetime = lifetime(fields.iter().any(|field| field.typed.borrows));
        let fields = fields.iter().map(|field| {
            let doc = docs::field(field.typed.field, field.offset);
            let serde = self.derives.serde_attribute(field.typed.field);
            let name = &field.name;
            let ty = &field.typed.ty;
            quote!(#doc #serde pub #name: #ty)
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

fn describe(field: &Field) -> String {
    if let Type::Struct(inner) = &field.ty
        && let Some(name) = &inner.name
    {
        format!("The struct {}.", docs::code(name))
    } else if field.spelling().is_empty() {
        "An element of an array.".to_owned()
    } else {
        format!("The struct in the field {}.", docs::code(field.spelling()))
    }
}

/// For each member of the struct `field`, its Rust name or why it has none.
fn presences(field: &Field, is_skipped: &dyn Fn(&Field) -> bool) -> Vec<Presence> {
    let mut absences = Vec::new();
    let mut kept = Vec::new();
    for (member, user) in field.members().iter().zip(field.derived_members()) {
        if member.role == Some(Role::Padding) || is_skipped(member) {
            absences.push(Some(Presence::Skipped));
        } else if let Some(user) = user {
            absences.push(Some(Presence::Derived(user)));
        } else {
            absences.push(None);
            kept.push(member.name());
        }
    }
    // The kept members claim their names together, so that a name does not depend on their order.
    let names = Names::new(Case::Value, &[]).claim_all(&kept, "field");
    let mut kept = names.into_iter().map(Presence::Kept);
    absences
        .into_iter()
        .filter_map(|absence| absence.or_else(|| kept.next()))
        .collect()
}
