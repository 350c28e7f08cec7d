//! Structs, and which of their members they can do without.

use proc_macro2::Ident;
use quote::quote;
use tsdl_metadata::model::{Field, Role, Type};
use tsdl_metadata::plan::{KnownAlignment, member_offsets};

use super::{DATA_DERIVES, Kind, Member, Presence, Types, Value, integer_type, lifetime};
use crate::docs;
use crate::names::{Case, Names};

/// What a struct is called.
pub enum Naming<'n> {
    /// As close to this as is free. An equal struct that wanted the same name is reused.
    Wanted(&'n str),
    /// This name, which is already claimed, with this doc comment.
    Given(Ident, &'n str),
    /// As `Given`, and a struct that wants this name may be the same one.
    Reusable(Ident, &'n str),
}

impl Types<'_> {
    /// The type of the struct `field`, without the members that `is_skipped`.
    pub fn structure<'m>(
        &mut self,
        field: &'m Field,
        naming: Naming,
        start: KnownAlignment,
        is_skipped: &dyn Fn(&Field) -> bool,
    ) -> Value<'m> {
        let hint = match &naming {
            Naming::Wanted(wanted) => (*wanted).to_owned(),
            Naming::Given(name, _) | Naming::Reusable(name, _) => name.to_string(),
        };
        let mut known = start.aligned(field.alignment);
        let members = field
            .members()
            .iter()
            .zip(presences(field, is_skipped))
            .map(|(member, presence)| {
                let value = match (&presence, &member.ty) {
                    (Presence::Derived(_) | Presence::Skipped, Type::Enumeration(enumeration)) => {
                        Value {
                            field: member,
                            ty: integer_type(&enumeration.container),
                            borrows: false,
                            kind: Kind::Plain,
                        }
                    }
                    _ => self.value(member, &format!("{hint} {}", member.name()), known),
                };
                known = known.after(member);
                Member { value, presence }
            });
        let members: Vec<_> = members.collect();
        let kept = members
            .iter()
            .zip(member_offsets(field))
            .filter_map(|(member, offset)| match &member.presence {
                Presence::Kept(name) => Some((name, &member.value, offset)),
                _ => None,
            });
        let kept: Vec<_> = kept.collect();
        let shape = || {
            kept.iter()
                .map(|(name, value, _)| format!("{name}: {},", value.ty))
                .collect()
        };
        let (name, doc) = match naming {
            Naming::Given(name, doc) => (name, Some(doc.to_owned())),
            Naming::Reusable(name, doc) => {
                self.known.insert((hint, shape()), name.clone());
                (name, Some(doc.to_owned()))
            }
            Naming::Wanted(wanted) => {
                let (name, is_new) = self.intern(wanted, shape());
                (name, is_new.then(|| describe(field)))
            }
        };
        let borrows = kept.iter().any(|(_, value, _)| value.borrows);
        doc.into_iter()
            .for_each(|doc| self.define_struct(&doc, &name, &kept));
        let lifetime = lifetime(borrows);
        Value {
            field,
            ty: quote!(#name #lifetime),
            borrows,
            kind: Kind::Struct { name, members },
        }
    }

    /// Defines a struct with these fields, each with its offset in bits if that is constant.
    pub fn define_struct(
        &mut self,
        doc: &str,
        name: &Ident,
        fields: &[(&Ident, &Value, Option<u64>)],
    ) {
        let lifetime = lifetime(fields.iter().any(|(_, value, _)| value.borrows));
        let fields = fields
            .iter()
            .map(|(name, Value { field, ty, .. }, offset)| {
                let doc = docs::field(field, *offset);
                let serde = self.serde_attribute(field);
                quote!(#doc #serde pub #name: #ty)
            });
        let (doc, derive) = (docs::doc(doc), self.derive(&DATA_DERIVES, &[]));
        self.definitions
            .extend(quote!(#doc #derive pub struct #name #lifetime { #(#fields),* }));
    }
}

fn describe(field: &Field) -> String {
    match &field.ty {
        Type::Struct(inner) if inner.name.is_some() => {
            format!(
                "The struct {}.",
                docs::code(inner.name.as_deref().unwrap_or(""))
            )
        }
        _ if field.spelling().is_empty() => "An element of an array.".to_owned(),
        _ => format!("The struct in the field {}.", docs::code(field.spelling())),
    }
}

fn presences(field: &Field, is_skipped: &dyn Fn(&Field) -> bool) -> Vec<Presence> {
    let absences = field
        .members()
        .iter()
        .zip(field.derived_members())
        .map(|(member, user)| {
            if member.role == Some(Role::Padding) || is_skipped(member) {
                Some(Presence::Skipped)
            } else {
                user.map(Presence::Derived)
            }
        });
    let absences: Vec<_> = absences.collect();
    let kept: Vec<_> = field
        .members()
        .iter()
        .zip(&absences)
        .filter(|(_, absence)| absence.is_none())
        .map(|(member, _)| member.name())
        .collect();
    let mut names = Names::new(Case::Value, &[])
        .claim_all(&kept, "field")
        .into_iter()
        .map(Presence::Kept);
    absences
        .into_iter()
        .filter_map(|absence| absence.or_else(|| names.next()))
        .collect()
}
