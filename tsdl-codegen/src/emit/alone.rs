//! Named top-level structs, which encode and decode without a stream around them.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::Metadata;
use tsdl_metadata::plan::KnownAlignment;

use super::{decode, encode, frame};
use crate::builder::Options;
use crate::types::Types;

pub fn items(metadata: &Metadata, options: &Options, types: &mut Types) -> TokenStream {
    // An alias of a named struct is the same Rust type.
    let mut done = HashSet::new();
    let items = metadata.structs.iter().filter_map(|field| {
        let value = types.value(field, field.name(), KnownAlignment::BYTE);
        let ty = done.insert(value.name().cloned()).then_some(&value.ty)?;
        let (frame, decode) = (frame::scope(Some(field), KnownAlignment::BYTE), decode::element(&value, KnownAlignment::BYTE));
        let decode = options.builder.readers.then(|| {
            quote! {
                /// Decodes the struct at the start of `bytes`, and gives the bytes after it too.
                ///
                /// # Errors
                /// If the bytes are too few, or a tag selects no option.
                pub fn decode(bytes: &'a [u8]) -> Result<(Self, &'a [u8]), rt::ReadError> {
                    sys::decode_alone(bytes, |cursor, progress| { #frame Ok(()) }, |cursor| { #decode })
                }
            }
        });
        let encode = options.builder.writers.then(|| encode::scope(&value, &quote!(self), KnownAlignment::BYTE)).map(|encode| {
            quote! {
                /// Encodes the struct at the start of `bytes`, and gives the number of bytes that it takes.
                ///
                /// # Errors
                /// If the bytes are too few, or a value does not fit its field.
                pub fn encode(&self, bytes: &mut [u8]) -> Result<usize, rt::Refusal> {
                    sys::encode_alone(bytes, |out| { #encode Ok(()) })
                }
            }
        });
        Some(quote!(impl<'a> #ty { #decode #encode }))
    });
    items.collect()
}
