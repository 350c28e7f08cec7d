//! Enumerations, as integers with named constants. A Rust enum could not hold ranges, overlaps or unknown values.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::{Enumeration, ValueRange};

use super::derives::DATA_TRAITS;
use super::{Interned, Types};
use crate::docs;
use crate::names::{Case, Names};
use crate::tokens::number;
use crate::typed::integer_type;

/// The traits that an enumeration or a bit map derives besides those of all data.
pub const INTEGER_TRAITS: [&str; 4] = ["Eq", "PartialOrd", "Ord", "Hash"];

impl Types<'_> {
    pub(super) fn enumeration(&mut self, enumeration: &Enumeration, hint: &str) -> TokenStream {
        let integer = integer_type(&enumeration.container);
        let wanted = enumeration.name.as_deref().unwrap_or(hint);
        let contents = format!("{integer}{:?}", enumeration.mappings);
        let Interned { name, is_new } = self.intern(wanted, contents);
        if !is_new {
            return quote!(#name);
        }
        let traits = [DATA_TRAITS, INTEGER_TRAITS].concat();
        let derive = self.derives.attribute(&traits, &[]);
        let constants = constants(enumeration);
        let table = label_table(enumeration);
        self.definitions.extend(quote! {
            /// An enumeration. It holds any value of its integer type, with a label or without.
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
        });
        quote!(#name)
    }
}

/// A constant for each label that has only one value.
fn constants(enumeration: &Enumeration) -> TokenStream {
    let mut labels = Vec::new();
    let mut values = Vec::new();
    for mapping in &enumeration.mappings {
        if let Some(value) = ValueRange::only_value(&mapping.ranges) {
            labels.push(mapping.label.as_str());
            values.push(number(value));
        }
    }
    let names = Names::new(Case::Constant, &[]).claim_all(&labels, "value");
    let docs = labels.iter().map(|label| docs::doc(&docs::code(label)));
    quote!(#(#docs pub const #names: Self = Self(#values);)*)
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
