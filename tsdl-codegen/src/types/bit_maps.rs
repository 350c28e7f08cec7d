//! Bit maps, as integers with a constant for each flag.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::BitMap;

use super::enumerations::INTEGER_TRAITS;
use super::{Interned, Types};
use crate::docs;
use crate::names::Case;
use crate::tokens::number;
use crate::typed::integer_type;

impl Types<'_> {
    pub(super) fn bit_map(&mut self, map: &BitMap, hint: &str) -> TokenStream {
        let integer = integer_type(&map.container);
        let Interned { name, is_new } = self.intern(hint, format!("{integer}{:?}", map.flags));
        if !is_new {
            return quote!(#name);
        }
        let derive = self.derives.attribute(&INTEGER_TRAITS, &["Debug"]);
        let labels: Vec<_> = map.flags.iter().map(|flag| flag.name.as_str()).collect();
        let values: Vec<_> = map.flags.iter().map(|flag| number(flag.bits)).collect();
        let constants = self.name_parts(Case::Constant, &labels, "flag");
        let docs = labels.iter().map(|label| docs::doc(&docs::code(label)));
        self.definitions.extend(quote! {
            /// A bit map. It holds any bits of its integer type, with a flag or without. `|` joins flags.
            #derive
            pub struct #name(pub #integer);

            impl #name {
                #(#docs pub const #constants: Self = Self(#values);)*

                /// Whether any bit of `flag` is set, which makes a flag active.
                pub const fn has(self, flag: Self) -> bool {
                    self.0 & flag.0 != 0
                }

                /// The names of the active flags, in the order of the metadata.
                pub fn flags(self) -> impl ::core::iter::Iterator<Item = &'static str> {
                    sys::flags(&[#((#values, #labels)),*], self.0 as u64)
                }
            }

            impl ::core::ops::BitOr for #name {
                type Output = Self;

                fn bitor(self, other: Self) -> Self {
                    Self(self.0 | other.0)
                }
            }

            impl ::core::fmt::Debug for #name {
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    sys::write_named(f, ::core::format_args!("{:#x}", self.0), self.flags())
                }
            }
        });
        quote!(#name)
    }
}
