//! The Rust type of each field, and the definitions of those types.

mod arrays;
mod bit_maps;
mod derives;
mod enumerations;
mod namesakes;
mod structs;
mod variants;

use std::collections::{HashMap, HashSet};

use heck::ToUpperCamelCase;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tsdl_metadata::Comments;
use tsdl_metadata::model::{Field, Float, Metadata, Type};
use tsdl_metadata::plan::KnownAlignment;

pub use structs::{Naming, StructField, Wish};

use self::derives::Derives;
use self::namesakes::Namesakes;
use crate::docs;
use crate::names::{Case, Names};
use crate::renames::Renames;
use crate::tokens::number;
use crate::typed::{TypedField, integer_type};

/// The types that have been defined so far.
pub struct Types<'o> {
    pub names: Names,
    pub definitions: TokenStream,
    pub renames: Renames,
    pub comments: &'o Comments,
    /// The names of the structs that are scopes, which programs know by the name of the scope.
    scope_names: HashSet<&'o str>,
    /// The name that each type got, so that a type that is used twice is defined once.
    known: HashMap<Identity, Ident>,
    namesakes: Namesakes,
    derives: Derives<'o>,
}

/// What makes two types the same.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    /// The name that the type asks for, in Rust's case.
    wanted: String,
    /// Its definition, without docs.
    contents: String,
}

/// The name of a type.
struct Interned {
    name: Ident,
    /// Whether the type is still to be defined.
    is_new: bool,
}

impl<'o> Types<'o> {
    /// No types yet. None will get a `reserved` name.
    pub fn new(
        reserved: &[&str],
        metadata: &'o Metadata,
        comments: &'o Comments,
        extra_derives: &'o [TokenStream],
    ) -> Self {
        Self {
            names: Names::new(Case::Type, reserved),
            definitions: TokenStream::new(),
            known: HashMap::new(),
            renames: Renames::default(),
            comments,
            scope_names: metadata
                .scopes()
                .filter_map(structs::declared_name)
                .collect(),
            namesakes: Namesakes::new(&metadata.structs),
            derives: Derives::new(extra_derives),
        }
    }

    /// The type of `field`, if it comes at `start`. One that has no name of its own is called after `hint`.
    pub fn of<'m>(
        &mut self,
        field: &'m Field,
        hint: &str,
        start: KnownAlignment,
    ) -> TypedField<'m> {
        match &field.ty {
            Type::Integer(integer) if integer.bits > 128 => {
                TypedField::borrowed(field, quote!(rt::Bits<'a>))
            }
            Type::Integer(integer) => TypedField::owned(field, integer_type(integer)),
            Type::Float(float) => TypedField::owned(field, float_type(float)),
            Type::Enumeration(enumeration) => {
                TypedField::owned(field, self.enumeration(enumeration, hint))
            }
            Type::String | Type::Text(_) => TypedField::borrowed(field, quote!(rt::Text<'a>)),
            Type::Boolean(_) => TypedField::owned(field, quote!(bool)),
            Type::BitMap(map) => TypedField::owned(field, self.bit_map(map, hint)),
            Type::WideText(_) => TypedField::borrowed(field, quote!(rt::WideText<'a>)),
            Type::Blob(_) => TypedField::borrowed(field, quote!(&'a [u8])),
            Type::Array(array) => self.array(field, array, hint, start),
            Type::Struct(inner) => {
                let name = inner.name.as_deref().unwrap_or(hint);
                let wanted = self.namesakes.name_for(field, name);
                self.structure(field, Naming::Wanted(&wanted), start)
            }
            Type::Variant(variant) => {
                if let Some(content) = variant.optional_content() {
                    return Self::optional(field, variant, self.of(content, hint, start));
                }
                let wanted = variant.name.as_deref().unwrap_or(hint);
                self.variant(field, variant, wanted, start)
            }
        }
    }

    /// The name of the type that asks to be called `wanted`, and whose definition without docs is `contents`.
    fn intern(&mut self, wanted: &str, contents: String) -> Interned {
        let identity = Identity {
            wanted: wanted.to_upper_camel_case(),
            contents,
        };
        if let Some(name) = self.known.get(&identity) {
            return Interned {
                name: name.clone(),
                is_new: false,
            };
        }
        let name = self.names.claim(wanted, "type");
        self.known.insert(identity, name.clone());
        Interned { name, is_new: true }
    }

    /// The documentation of the new type `name`: the comment on its `declared` name, if it has one, and `description`.
    /// This also notes if that name had to change.
    fn introduce(
        &mut self,
        name: &Ident,
        declared: Option<&str>,
        description: &str,
    ) -> TokenStream {
        if let Some(declared) = declared.filter(|name| !self.scope_names.contains(name)) {
            self.renames.add("type", Case::Type, declared, name);
        }
        let mut doc = docs::comment(declared.and_then(|name| self.comments.on_type(name)));
        doc.extend(docs::doc(description));
        doc
    }

    /// The names for the `texts` of one type's fields, options or labels, which are of a `kind`.
    fn name_parts(&mut self, case: Case, texts: &[&str], kind: &str) -> Vec<Ident> {
        let names = Names::new(case, &[]).claim_all(texts, kind);
        for (text, name) in texts.iter().zip(&names) {
            self.renames.add(kind, case, text, name);
        }
        names
    }

    /// The documentation of a member or an option. `offset` is in bits from the start of its struct.
    fn field_doc(&self, field: &Field, offset: Option<u64>) -> TokenStream {
        let mut doc = docs::comment(self.comments.on_field(field));
        doc.extend(docs::field(field, offset));
        doc
    }
}

fn float_type(float: &Float) -> TokenStream {
    if !float.is_native() {
        let exponent = number(float.exponent);
        let mantissa = number(float.mantissa);
        quote!(rt::Float<#exponent, #mantissa>)
    } else if float.bits() == 32 {
        quote!(f32)
    } else {
        quote!(f64)
    }
}
