//! Enumerations, as integers with named constants. A Rust enum could not hold ranges, overlaps or unknown values.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::{Enumeration, ValueRange};

use super::{Types, integer_type};
use crate::docs;
use crate::emit::number;
use crate::names::{Case, Names};

impl Types<'_> {
    pub(super) fn enumeration(&mut self, enumeration: &Enumeration, hint: &str) -> TokenStream {
        let integer = integer_type(&enumeration.container);
        let (name, is_new) = self.intern(
            enumeration.name.as_deref().unwrap_or(hint),
            format!("{integer}{:?}", enumeration.mappings),
        );
        if !is_new {
            return quote!(#name);
        }
        let singles = enumeration.mappings.iter().filter_map(|mapping| {
            Some((&*mapping.label, ValueRange::only_value(&mapping.ranges)?))
        });
        let (labels, values): (Vec<_>, Vec<_>) =
            singles.map(|(label, value)| (label, number(value))).unzip();
        let constants = Names::new(Case::Constant, &[]).claim_all(&labels, "value");
        let docs = labels.iter().map(|label| docs::doc(&docs::code(label)));
        let table = enumeration.mappings.iter().flat_map(|mapping| {
            mapping.ranges.iter().map(|range| {
                let (label, low, high) = (&mapping.label, number(range.low), number(range.high));
                quote!((#low, #high, #label))
            })
        });
        let derive = self.derive(
            &[
                "Clone",
                "Copy",
                "Debug",
                "PartialEq",
                "Eq",
                "PartialOrd",
                "Ord",
                "Hash",
            ],
            &[],
        );
        self.definitions.extend(quote! {
            /// An enumeration. It holds any value of its integer type, with a label or without.
            #derive
            pub struct #name(pub #integer);

            impl #name {
                #(#docs pub const #constants: Self = Self(#values);)*

                /// The labels of this value, in the order of the metadata.
                pub fn labels(self) -> impl ::core::iter::Iterator<Item = &'static str> {
                    sys::labels(&[#(#table),*], self.0)
                }

                /// The first label of this value.
                pub fn label(self) -> Option<&'static str> {
                    self.labels().next()
                }
            }
        });
        quote!(#name)
    }
}
