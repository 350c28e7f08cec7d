//! A field, with the Rust type that holds it.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tsdl_metadata::model::{Field, Slot};

pub struct Value<'m> {
    pub field: &'m Field,
    pub ty: TokenStream,
    /// Whether the type has the lifetime `'a`.
    pub borrows: bool,
    pub kind: Kind<'m>,
}

pub enum Kind<'m> {
    /// A number or text.
    Plain,
    /// An array of numbers that lie side by side, and the runtime's layout for them.
    Numbers(TokenStream),
    /// Any other array. Its layout is a tuple struct of the slots that the elements take from outside.
    Array {
        element: Box<Value<'m>>,
        layout: Ident,
        captured: Vec<Slot>,
    },
    Struct {
        name: Ident,
        members: Vec<Member<'m>>,
    },
    Variant {
        name: Ident,
        options: Vec<(Ident, Value<'m>)>,
    },
}

pub struct Member<'m> {
    pub value: Value<'m>,
    pub presence: Presence,
}

pub enum Presence {
    /// A field of the Rust struct.
    Kept(Ident),
    /// A length or a tag that follows from the member at this index.
    Derived(usize),
    /// Padding, or a field that an option leaves out.
    Skipped,
}

impl<'m> Value<'m> {
    /// The name of its struct.
    pub fn name(&self) -> Option<&Ident> {
        if let Kind::Struct { name, .. } = &self.kind {
            Some(name)
        } else {
            None
        }
    }

    pub fn members(&self) -> &[Member<'m>] {
        if let Kind::Struct { members, .. } = &self.kind {
            members
        } else {
            &[]
        }
    }
}

pub fn lifetime(borrows: bool) -> Option<TokenStream> {
    borrows.then(|| quote!(<'a>))
}
