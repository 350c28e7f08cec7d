//! Arrays and sequences, and the layout types that decode their elements.

use proc_macro2::Literal;
use quote::quote;
use tsdl_metadata::model::{Array, ByteOrder, Field, Type};
use tsdl_metadata::plan::{KnownAlignment, spacing};

use super::{Kind, Types, Value, rust_bits};
use crate::emit;

impl Types<'_> {
    pub(super) fn array<'m>(
        &mut self,
        field: &'m Field,
        array: &'m Array,
        hint: &str,
        start: KnownAlignment,
    ) -> Value<'m> {
        let start = start
            .aligned(field.alignment)
            .between_elements(&array.element);
        let element = self.value(&array.element, hint, start);
        let ty = &element.ty;
        if let Some(order) = side_by_side(&array.element) {
            let (ty, layout) = match order {
                ByteOrder::Little => (quote!(rt::Array<'a, #ty>), quote!(rt::Le)),
                ByteOrder::Big => (quote!(rt::Array<'a, #ty, rt::Be>), quote!(rt::Be)),
            };
            return Value {
                field,
                ty,
                borrows: true,
                kind: Kind::Numbers(layout),
            };
        }
        let captured = array.element.outer_slots();
        let (slots, body) = (
            captured.iter().map(|&slot| emit::slot_variable(slot)),
            emit::decode_element(&element, start),
        );
        let spacing = spacing(&array.element).map_or(quote!(None), |(stride, size)| {
            let (stride, size) = (
                Literal::u64_unsuffixed(stride),
                Literal::u64_unsuffixed(size),
            );
            quote!(Some((#stride, #size)))
        });
        let items = quote! {
            const SPACING: Option<(u64, u64)> = #spacing;

            #[inline]
            fn decode(self, cursor: &mut sys::Cursor<'a>) -> #ty {
                let Self(#(#slots),*) = self;
                #body
            }
        };
        let (layout, is_new) = self.intern(&format!("{hint} layout"), items.to_string());
        if is_new {
            let fields = captured.iter().map(|_| quote!(u64));
            self.definitions.extend(quote! {
                /// How the elements of an array are encoded.
                #[derive(Clone, Copy, Debug)]
                pub struct #layout(#(#fields),*);

                impl<'a> rt::Layout<'a, #ty> for #layout { #items }
            });
        }
        let ty = quote!(rt::Array<'a, #ty, #layout>);
        Value {
            field,
            ty,
            borrows: true,
            kind: Kind::Array {
                element: Box::new(element),
                layout,
                captured,
            },
        }
    }
}

/// The byte order of elements that are Rust's own numbers, with nothing between them. Bytes count as little-endian.
fn side_by_side(element: &Field) -> Option<ByteOrder> {
    let (bits, order) = match &element.ty {
        Type::Integer(integer) if element.role.is_none() => (integer.bits, integer.order),
        Type::Float(float) if float.is_native() => (float.bits(), float.order),
        _ => return None,
    };
    (bits <= 64 && rust_bits(bits) == bits && (8..=bits).contains(&element.alignment))
        .then_some(if bits == 8 { ByteOrder::Little } else { order })
}
