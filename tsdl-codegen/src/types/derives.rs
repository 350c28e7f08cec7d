//! The `derive` attributes of generated types, with the traits that the user has added.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::{Field, Length, Type};

use crate::names::ident;

/// The traits that every struct and enum derives.
pub const DATA_TRAITS: [&str; 4] = ["Clone", "Copy", "Debug", "PartialEq"];

/// The paths of the traits that the user has added.
pub struct Derives<'o> {
    extra: &'o [TokenStream],
}

impl<'o> Derives<'o> {
    pub fn new(extra: &'o [TokenStream]) -> Self {
        Self { extra }
    }

    /// The attribute that derives the `own` traits and the extra ones, apart from those `implemented` otherwise.
    pub fn attribute(&self, own: &[&str], implemented: &[&str]) -> TokenStream {
        let is_covered = |path| {
            own.iter()
                .chain(implemented)
                .any(|name| ends_in(path, name))
        };
        let extra = self.extra.iter().filter(|path| !is_covered(path));
        let own = own.iter().map(|name| ident(name));
        quote!(#[derive(#(#own),* #(, #extra)*)])
    }

    /// Whether the user has added `Default`.
    pub fn has_default(&self) -> bool {
        self.extra.iter().any(|path| ends_in(path, "Default"))
    }

    /// The attribute that keeps serde from ending `field` at a NUL, if it is a sequence of characters.
    pub fn serde_attribute(&self, field: &Field) -> Option<TokenStream> {
        let is_text_sequence = matches!(field.ty, Type::Text(Length::Field(_)));
        let is_serde = |path| ends_in(path, "Serialize") && path.to_string().contains("serde");
        (is_text_sequence && self.extra.iter().any(is_serde))
            .then(|| quote!(#[serde(serialize_with = "sys::serialize_text_sequence")]))
    }
}

fn ends_in(path: &TokenStream, name: &str) -> bool {
    let last = path.clone().into_iter().last();
    last.is_some_and(|last| last.to_string() == name)
}
