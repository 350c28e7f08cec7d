//! The Rust type of each field, and the definitions of those types.

mod arrays;
mod enumerations;
mod namesakes;
mod structs;
mod value;

use std::collections::HashMap;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use tsdl_metadata::model::{Field, Integer, Length, Type, Variant};
use tsdl_metadata::plan::KnownAlignment;

pub use structs::Naming;
pub use value::{Kind, Member, Presence, Value, lifetime};

use self::namesakes::Namesakes;
use crate::docs;
use crate::names::{Case, Names, ident};

/// The types that have been defined so far.
pub struct Types<'o> {
    pub names: Names,
    pub definitions: TokenStream,
    /// Names by the wanted name and the definition, so that a type that is used twice is defined once.
    known: HashMap<(String, String), Ident>,
    namesakes: Namesakes,
    extra_derives: &'o [TokenStream],
}

const DATA_DERIVES: [&str; 4] = ["Clone", "Copy", "Debug", "PartialEq"];

impl<'o> Types<'o> {
    pub fn new(
        reserved: &[&str],
        top_level_structs: &[Field],
        extra_derives: &'o [TokenStream],
    ) -> Self {
        Self {
            names: Names::new(Case::Type, reserved),
            definitions: TokenStream::new(),
            known: HashMap::new(),
            namesakes: Namesakes::new(top_level_structs),
            extra_derives,
        }
    }

    /// The name of the type whose definition, without docs, is `shape`; and whether it is still to be defined.
    fn intern(&mut self, wanted: &str, shape: String) -> (Ident, bool) {
        let mut is_new = false;
        let name = self
            .known
            .entry((heck::AsUpperCamelCase(wanted).to_string(), shape))
            .or_insert_with(|| {
                is_new = true;
                self.names.claim(wanted, "type")
            });
        (name.clone(), is_new)
    }

    /// The attribute that derives `own` and the extra traits, apart from those that are `implemented` otherwise.
    fn derive(&self, own: &[&str], implemented: &[&str]) -> TokenStream {
        let is_new = |path: &&TokenStream| {
            !own.iter()
                .chain(implemented)
                .any(|name| names_trait(path, name))
        };
        let (own, extra) = (
            own.iter().map(|name| ident(name)),
            self.extra_derives.iter().filter(is_new),
        );
        quote!(#[derive(#(#own),* #(, #extra)*)])
    }

    /// The attribute that keeps serde from ending `field` at a NUL, if it is a sequence of characters.
    fn serde_attribute(&self, field: &Field) -> Option<TokenStream> {
        let is_text_sequence = matches!(field.ty, Type::Text(Length::Field(_)));
        let derives_serialize = self
            .extra_derives
            .iter()
            .any(|path| names_trait(path, "Serialize") && path.to_string().contains("serde"));
        (is_text_sequence && derives_serialize)
            .then(|| quote!(#[serde(serialize_with = "sys::serialize_text_sequence")]))
    }

    /// Defines an enum. `default` is its value for `Default`, which cannot be derived.
    pub fn define_enum(
        &mut self,
        doc: &str,
        name: &Ident,
        borrows: bool,
        variants: &[TokenStream],
        default: &TokenStream,
    ) {
        let (doc, derive, lifetime) = (
            docs::doc(doc),
            self.derive(&DATA_DERIVES, &["Default"]),
            lifetime(borrows),
        );
        self.definitions
            .extend(quote!(#doc #derive pub enum #name #lifetime { #(#variants),* }));
        if self
            .extra_derives
            .iter()
            .any(|path| names_trait(path, "Default"))
        {
            self.definitions.extend(quote! {
                impl #lifetime ::core::default::Default for #name #lifetime {
                    fn default() -> Self { #default }
                }
            });
        }
    }

    /// The type of `field`, if it comes at `start`. One that has no name of its own is called after `hint`.
    pub fn value<'m>(&mut self, field: &'m Field, hint: &str, start: KnownAlignment) -> Value<'m> {
        let plain = |ty, borrows| Value {
            field,
            ty,
            borrows,
            kind: Kind::Plain,
        };
        match &field.ty {
            Type::Integer(integer) if integer.bits > 128 => plain(quote!(rt::Bits<'a>), true),
            Type::Integer(integer) => plain(integer_type(integer), false),
            Type::Float(float) if float.is_native() => plain(
                if float.bits() == 32 {
                    quote!(f32)
                } else {
                    quote!(f64)
                },
                false,
            ),
            Type::Float(float) => {
                let (exponent, mantissa) = (
                    Literal::u32_unsuffixed(float.exponent),
                    Literal::u32_unsuffixed(float.mantissa),
                );
                plain(quote!(rt::Float<#exponent, #mantissa>), false)
            }
            Type::Enumeration(enumeration) => plain(self.enumeration(enumeration, hint), false),
            Type::String | Type::Text(_) => plain(quote!(rt::Text<'a>), true),
            Type::Array(array) => self.array(field, array, hint, start),
            Type::Struct(inner) => {
                let wanted = self
                    .namesakes
                    .name_for(field, inner.name.as_deref().unwrap_or(hint));
                self.structure(field, Naming::Wanted(&wanted), start, &|_| false)
            }
            Type::Variant(variant) => self.variant(
                field,
                variant,
                variant.name.as_deref().unwrap_or(hint),
                start,
            ),
        }
    }

    fn variant<'m>(
        &mut self,
        field: &'m Field,
        variant: &'m Variant,
        wanted: &str,
        start: KnownAlignment,
    ) -> Value<'m> {
        let labels: Vec<_> = field.children().map(Field::name).collect();
        let names = Names::new(Case::Type, &[]).claim_all(&labels, "option");
        let values = field
            .children()
            .map(|option| self.value(option, &format!("{wanted} {}", option.name()), start));
        let options: Vec<_> = names.into_iter().zip(values).collect();
        let borrows = options.iter().any(|(_, value)| value.borrows);
        let (name, is_new) = self.intern(
            wanted,
            options
                .iter()
                .map(|(name, value)| format!("{name}({})", value.ty))
                .collect(),
        );
        if let (true, Some((first, _))) = (is_new, options.first()) {
            let variants = options.iter().map(|(name, Value { field, ty, .. })| {
                let doc = docs::field(field, None);
                let serde = self.serde_attribute(field);
                quote!(#doc #name(#serde #ty))
            });
            let doc = format!(
                "A variant, selected by {}.",
                docs::code(&variant.tag.path.to_string())
            );
            let default = quote!(Self::#first(::core::default::Default::default()));
            self.define_enum(
                &doc,
                &name,
                borrows,
                &variants.collect::<Vec<_>>(),
                &default,
            );
        }
        let lifetime = lifetime(borrows);
        Value {
            field,
            ty: quote!(#name #lifetime),
            borrows,
            kind: Kind::Variant { name, options },
        }
    }
}

fn names_trait(path: &TokenStream, name: &str) -> bool {
    path.clone()
        .into_iter()
        .last()
        .is_some_and(|last| last.to_string() == name)
}

/// The width of the narrowest Rust type that holds `bits` bits.
pub fn rust_bits(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

pub fn integer_type(integer: &Integer) -> TokenStream {
    let name = ident(&format!(
        "{}{}",
        if integer.signed { 'i' } else { 'u' },
        rust_bits(integer.bits)
    ));
    quote!(#name)
}
