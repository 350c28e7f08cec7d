//! Enumerations, as integers with named constants. A Rust enum could not hold ranges, overlaps or unknown values.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tsdl_metadata::model::{Enumeration, ValueRange};

use super::{Interned, Types};
use crate::docs;
use crate::names::Case;
use crate::tokens::number;
use crate::typed::integer_type;

/// The traits that an enumeration or a bit map derives. Its `Debug` shows names, so that is not derived.
pub const INTEGER_TRAITS: [&str; 7] = [
    "Clone",
    "Copy",
    "PartialEq",
    "Eq",
    "PartialOrd",
    "Ord",
    "Hash",
];

impl Types<'_> {
    pub(super) fn enumeration(&mut self, enumeration: &Enumeration, hint: &str) -> TokenStream {
        let integer = integer_type(&enumeration.container);
        let wanted = enumeration.name.as_deref().unwrap_or(hint);
        let contents = format!("{integer}{:?}", enumeration.mappings);
        let Interned { name, is_new } = self.intern(wanted, contents);
        if !is_new {
            return quote!(#name);
        }
        let description =
            "An enumeration. It holds any value of its integer type, with a label or without.";
        let doc = self.introduce(&name, enumeration.name.as_deref(), description);
        let derive = self.derives.attribute(&INTEGER_TRAITS, &["Debug"]);
        let constants = self.constants(enumeration);
        let conversions = is_truth_value(enumeration).then(|| bool_conversions(&name));
        let table = label_table(enumeration);
        self.definitions.extend(quote! {
            #doc
            #derive
            pub struct #name(pub #integer);

            impl #name {
                #constants

                /// The labels of this value, in the order of the metadata.
                pub fn labels(self) -> impl ::core::iter::Iterator<Item = &'static str> {
                    sys::labels(&#table, self.0)
                }

                /// The first label of this value.
                pub fn label(self) -> Option<&'static str> {
                    self.labels().next()
                }
            }

            impl ::core::fmt::Debug for #name {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    sys::write_named(f, self.0, self.labels())
                }
            }

            #conversions
        });
        quote!(#name)
    }

    /// A constant for each label that has only one value.
    fn constants(&mut self, enumeration: &Enumeration) -> TokenStream {
        let mut labels = Vec::new();
        let mut values = Vec::new();
        for mapping in &enumeration.mappings {
            if let Some(value) = ValueRange::only_value(&mapping.ranges) {
                labels.push(mapping.label.as_str());
                values.push(number(value));
            }
        }
        let names = self.name_parts(Case::Constant, &labels, "value");
        let comments = self.comments.on_labels(enumeration);
        let docs = labels.iter().map(|&label| {
            let comment = comments.and_then(|comments| comments.get(label));
            let mut doc = docs::comment(comment.map(String::as_str));
            doc.extend(docs::doc(&docs::code(label)));
            doc
        });
        quote!(#(#docs pub const #names: Self = Self(#values);)*)
    }
}

/// Whether it has just the labels `false` for 0 and `true` for 1, which is how TSDL spells a truth value.
fn is_truth_value(enumeration: &Enumeration) -> bool {
    let has = |label: &str, value| {
        let mut mappings = enumeration.mappings.iter();
        mappings
            .any(|mapping| mapping.label == label && mapping.ranges == [ValueRange::single(value)])
    };
    enumeration.mappings.len() == 2 && has("false", 0) && has("true", 1)
}

fn bool_conversions(name: &Ident) -> TokenStream {
    quote! {
        impl ::core::convert::From<bool> for #name {
            fn from(value: bool) -> Self {
                Self(value.into())
            }
        }

        impl ::core::convert::From<#name> for bool {
            fn from(value: #name) -> Self {
                value.0 != 0
            }
        }
    }
}

/// An array with the ends and the label of each range.
fn label_table(enumeration: &Enumeration) -> TokenStream {
    let mut rows = Vec::new();
    for mapping in &enumeration.mappings {
        let label = &mapping.label;
        for range in &mapping.ranges {
            let low = number(range.low);
            let high = number(range.high);
            rows.push(quote!((#low, #high, #label)));
        }
    }
    quote!([#(#rows),*])
}
