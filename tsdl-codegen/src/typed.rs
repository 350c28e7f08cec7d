//! A field of the model, with the Rust type that holds it.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use tsdl_metadata::model::{Array, Field, Integer, Slot, Variant};

/// A field and its Rust type.
pub struct TypedField<'m> {
    pub field: &'m Field,
    pub ty: TokenStream,
    /// Whether the type has the lifetime `'a`.
    pub borrows: bool,
    pub shape: Shape<'m>,
}

/// What the Rust type of a field is made of.
pub enum Shape<'m> {
    /// A number or text.
    Plain,
    /// An array of Rust's own numbers that lie side by side.
    Numbers {
        array: &'m Array,
        /// The runtime's layout type for them.
        layout: TokenStream,
    },
    /// Any other array.
    Array {
        array: &'m Array,
        element: Box<TypedField<'m>>,
        /// A tuple struct of the values of the `captured` slots, which decodes an element.
        layout: Ident,
        /// The slots that an element takes from outside itself.
        captured: Vec<Slot>,
    },
    Struct {
        name: Ident,
        members: Vec<Member<'m>>,
    },
    /// An enum with one case for each of the variant's choices, in order. For an optional field, it is `Option`.
    Variant {
        variant: &'m Variant,
        options: Vec<VariantOption<'m>>,
    },
}

/// A member of a struct in the metadata.
pub struct Member<'m> {
    pub typed: TypedField<'m>,
    pub presence: Presence,
    /// If `optional_fields` makes it an `Option`, the shared slot that says whether the recording lacks it.
    pub absence_slot: Option<usize>,
}

/// Whether a member is in the Rust struct.
pub enum Presence {
    /// It is the field with this name.
    Kept(Ident),
    /// It is a length or a tag that follows from the member at this index.
    Derived(usize),
    /// It is padding, or `skip_fields` leaves it out.
    Skipped,
}

/// An option of a variant.
pub struct VariantOption<'m> {
    /// The path of its case in the Rust enum, such as `Shape::Circle` or `Some`.
    pub case: TokenStream,
    /// What the case holds. `None` itself holds nothing.
    pub typed: Option<TypedField<'m>>,
}

impl VariantOption<'_> {
    /// The pattern for its case, with `contents` as the pattern for what that holds.
    pub fn pattern(&self, contents: &TokenStream) -> TokenStream {
        let case = &self.case;
        match self.typed {
            Some(_) => quote!(#case(#contents)),
            None => case.clone(),
        }
    }
}

impl<'m> TypedField<'m> {
    /// A number or text whose type has no lifetime.
    pub fn owned(field: &'m Field, ty: TokenStream) -> Self {
        Self {
            field,
            ty,
            borrows: false,
            shape: Shape::Plain,
        }
    }

    /// A number or text whose type has the lifetime `'a`.
    pub fn borrowed(field: &'m Field, ty: TokenStream) -> Self {
        Self {
            borrows: true,
            ..Self::owned(field, ty)
        }
    }

    /// The name of its Rust struct, if it is a struct.
    pub fn struct_name(&self) -> Option<&Ident> {
        if let Shape::Struct { name, .. } = &self.shape {
            Some(name)
        } else {
            None
        }
    }

    /// Its members, if it is a struct.
    pub fn members(&self) -> &[Member<'m>] {
        if let Shape::Struct { members, .. } = &self.shape {
            members
        } else {
            &[]
        }
    }
}

impl Member<'_> {
    /// Its name in the Rust struct, if it is there.
    pub fn kept_name(&self) -> Option<&Ident> {
        match &self.presence {
            Presence::Kept(name) => Some(name),
            Presence::Derived(_) | Presence::Skipped => None,
        }
    }
}

/// The type of a scope, or `()` if it is not declared.
pub fn type_of(scope: Option<&TypedField>) -> TokenStream {
    scope.map_or(quote!(()), |typed| typed.ty.clone())
}

/// The generic parameters of a type that `borrows`.
pub fn lifetime(borrows: bool) -> Option<TokenStream> {
    borrows.then(|| quote!(<'a>))
}

/// The width of the narrowest Rust type that holds `bits` bits.
pub fn rust_bits(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

/// The narrowest Rust type that holds `integer`, which has at most 128 bits.
pub fn integer_type(integer: &Integer) -> TokenStream {
    let sign = if integer.signed { 'i' } else { 'u' };
    let name = format_ident!("{sign}{}", rust_bits(integer.bits));
    quote!(#name)
}
