//! Variants as Rust enums, and optional fields as `Option`.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tsdl_metadata::model::{Field, Variant};
use tsdl_metadata::plan::KnownAlignment;

use super::derives::DATA_TRAITS;
use super::{Interned, Types};
use crate::docs;
use crate::names::Case;
use crate::typed::{Shape, TypedField, VariantOption, lifetime};

impl Types<'_> {
    pub(super) fn variant<'m>(
        &mut self,
        field: &'m Field,
        variant: &'m Variant,
        wanted: &str,
        start: KnownAlignment,
    ) -> TypedField<'m> {
        let labels: Vec<_> = field.children().map(Field::name).collect();
        let names = self.name_parts(Case::Type, &labels, "option");
        let mut contents = Vec::new();
        for (name, option) in names.into_iter().zip(field.children()) {
            contents.push((
                name,
                self.of(option, &format!("{wanted} {}", option.name()), start),
            ));
        }
        let borrows = contents.iter().any(|(_, typed)| typed.borrows);
        let identity = contents
            .iter()
            .map(|(name, typed)| format!("{name}({})", typed.ty));
        let Interned { name, is_new } = self.intern(wanted, identity.collect());
        if is_new && let Some((first, _)) = contents.first() {
            let description = format!(
                "A variant, selected by {}.",
                docs::code(&variant.tag.path.to_string())
            );
            let doc = self.introduce(&name, variant.name.as_deref(), &description);
            let cases: Vec<_> = contents
                .iter()
                .map(|(name, typed)| self.case(name, typed))
                .collect();
            let default = quote!(Self::#first(::core::default::Default::default()));
            self.define_enum(&doc, &name, borrows, &cases, &default);
        }
        let lifetime = lifetime(borrows);
        let options = contents.into_iter().map(|(case, typed)| VariantOption {
            case: quote!(#name::#case),
            typed: Some(typed),
        });
        TypedField {
            field,
            ty: quote!(#name #lifetime),
            borrows,
            shape: Shape::Variant {
                variant,
                options: options.collect(),
            },
        }
    }

    /// The type of the optional `field`, whose content has the type `content`.
    pub(super) fn optional<'m>(
        field: &'m Field,
        variant: &'m Variant,
        content: TypedField<'m>,
    ) -> TypedField<'m> {
        let content_type = &content.ty;
        let ty = quote!(Option<#content_type>);
        let borrows = content.borrows;
        let options = vec![
            VariantOption {
                case: quote!(Some),
                typed: Some(content),
            },
            VariantOption {
                case: quote!(None),
                typed: None,
            },
        ];
        TypedField {
            field,
            ty,
            borrows,
            shape: Shape::Variant { variant, options },
        }
    }

    fn case(&self, name: &Ident, typed: &TypedField) -> TokenStream {
        let doc = self.field_doc(typed.field, None);
        let serde = self.derives.serde_attribute(typed.field);
        let ty = &typed.ty;
        quote!(#doc #name(#serde #ty))
    }

    /// Defines an enum. `default` is its value for `Default`, which cannot be derived for a case that holds data.
    pub fn define_enum(
        &mut self,
        doc: &TokenStream,
        name: &Ident,
        borrows: bool,
        cases: &[TokenStream],
        default: &TokenStream,
    ) {
        let derive = self.derives.attribute(&DATA_TRAITS, &["Default"]);
        let lifetime = lifetime(borrows);
        self.definitions
            .extend(quote!(#doc #derive pub enum #name #lifetime { #(#cases),* }));
        if self.derives.has_default() {
            self.definitions.extend(quote! {
                impl #lifetime ::core::default::Default for #name #lifetime {
                    fn default() -> Self { #default }
                }
            });
        }
    }
}
