//! Named top-level structs, which encode and decode without a stream around them.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::Metadata;
use tsdl_metadata::plan::KnownAlignment;

use crate::fields::{decode, encode, frame};
use crate::options::Options;
use crate::typed::TypedField;
use crate::types::Types;

/// The methods `decode` and `encode` of each top-level struct.
pub fn items(metadata: &Metadata, options: &Options, types: &mut Types) -> TokenStream {
    let mut items = TokenStream::new();
    let mut done = HashSet::new();
    for field in &metadata.structs {
        let typed = types.of(field, field.name(), KnownAlignment::BYTE);
        // An alias of a named struct is the same Rust type.
        let is_new = done.insert(typed.struct_name().cloned());
        if is_new {
            let ty = &typed.ty;
            let decode = options.readers.then(|| decode_method(&typed));
            let encode = options.writers.then(|| encode_method(&typed));
            items.extend(quote!(impl<'a> #ty { #decode #encode }));
        }
    }
    items
}

fn decode_method(typed: &TypedField) -> TokenStream {
    let frame = frame::scope(Some(typed.field), KnownAlignment::BYTE);
    let decode = decode::block(typed, KnownAlignment::BYTE);
    quote! {
        /// Decodes the struct at the start of `bytes`, and gives the bytes after it too.
        ///
        /// # Errors
        /// If the bytes are too few, or a tag selects no option.
        pub fn decode(bytes: &'a [u8]) -> Result<(Self, &'a [u8]), rt::ReadError> {
            sys::decode_alone(bytes, |cursor, progress| { #frame Ok(()) }, |cursor| { #decode })
        }
    }
}

fn encode_method(typed: &TypedField) -> TokenStream {
    let encode = encode::value(typed, quote!(self), KnownAlignment::BYTE);
    quote! {
        /// Encodes the struct at the start of `bytes`, and gives the number of bytes that it takes.
        ///
        /// # Errors
        /// If the bytes are too few, or a value does not fit its field.
        pub fn encode(&self, bytes: &mut [u8]) -> Result<usize, rt::Refusal> {
            sys::encode_alone(bytes, |out| { #encode Ok(()) })
        }
    }
}
