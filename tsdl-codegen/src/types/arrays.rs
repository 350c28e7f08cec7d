//! Arrays and sequences, and the layout types that decode their elements.

use proc_macro2::Ident;
use quote::quote;
use tsdl_metadata::model::{Array, ByteOrder, Field, Slot, Type};
use tsdl_metadata::plan::{KnownAlignment, spacing};

use super::{Interned, Types};
use crate::fields::decode;
use crate::tokens::{number, option, slot_variable};
use crate::typed::{Shape, TypedField, rust_bits};

impl Types<'_> {
    pub(super) fn array<'m>(
        &mut self,
        field: &'m Field,
        array: &'m Array,
        hint: &str,
        start: KnownAlignment,
    ) -> TypedField<'m> {
        let element_start = start
            .aligned(field.alignment)
            .between_elements(&array.element);
        let element = self.of(&array.element, hint, element_start);
        let element_type = &element.ty;
        let (ty, shape) = match side_by_side(&array.element) {
            Some(ByteOrder::Little) => {
                let layout = quote!(rt::Le);
                let ty = quote!(rt::Array<'a, #element_type>);
                (ty, Shape::Numbers { array, layout })
            }
            Some(ByteOrder::Big) => {
                let layout = quote!(rt::Be);
                let ty = quote!(rt::Array<'a, #element_type, #layout>);
                (ty, Shape::Numbers { array, layout })
            }
            None => {
                let captured = array.element.outer_slots();
                let layout = self.layout(&element, &captured, hint, element_start);
                let ty = quote!(rt::Array<'a, #element_type, #layout>);
                let shape = Shape::Array {
                    array,
                    element: Box::new(element),
                    layout,
                    captured,
                };
                (ty, shape)
            }
        };
        TypedField {
            field,
            ty,
            borrows: true,
            shape,
        }
    }

    /// The name of the type that decodes each `element`, and holds the values of the `captured` slots for that.
    fn layout(
        &mut self,
        element: &TypedField,
        captured: &[Slot],
        hint: &str,
        start: KnownAlignment,
    ) -> Ident {
        let ty = &element.ty;
        let variables = captured.iter().copied().map(slot_variable);
        let body = decode::block(element, start);
        let spacing = option(spacing(element.field).map(|(stride, size)| {
            let stride = number(stride);
            let size = number(size);
            quote!((#stride, #size))
        }));
        let items = quote! {
            const SPACING: Option<(u64, u64)> = #spacing;

            #[inline]
            fn decode(self, cursor: &mut sys::Cursor<'a>) -> #ty {
                let Self(#(#variables),*) = self;
                #body
            }
        };
        let Interned { name, is_new } = self.intern(&format!("{hint} layout"), items.to_string());
        if is_new {
            let fields = captured.iter().map(|_| quote!(u64));
            self.definitions.extend(quote! {
                /// How the elements of an array are encoded.
                #[derive(Clone, Copy, Debug)]
                pub struct #name(#(#fields),*);

                impl<'a> rt::Layout<'a, #ty> for #name { #items }
            });
        }
        name
    }
}

/// The byte order of elements that are Rust's own numbers, with nothing between them. Bytes count as little-endian.
fn side_by_side(element: &Field) -> Option<ByteOrder> {
    let is_rust_number = match &element.ty {
        Type::Integer(integer) => {
            element.role.is_none() && integer.bits <= 64 && rust_bits(integer.bits) == integer.bits
        }
        Type::Float(float) => float.is_native(),
        Type::Enumeration(_)
        | Type::Boolean(_)
        | Type::BitMap(_)
        | Type::WideText(_)
        | Type::Blob(_)
        | Type::String
        | Type::Text(_)
        | Type::Array(_)
        | Type::Struct(_)
        | Type::Variant(_) => false,
    };
    let (bits, order) = element.scalar()?;
    if !is_rust_number || element.is_reversed() || !(8..=bits).contains(&element.alignment) {
        return None;
    }
    Some(if bits == 8 { ByteOrder::Little } else { order })
}
