//! The loads and stores that move several bit fields at once.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::ByteOrder;
use tsdl_metadata::plan::Leaf;

use crate::tokens::{number, order};

/// The bits of a run that one load or store moves.
pub struct Word {
    offset: u32,
    bits: u32,
    order: ByteOrder,
}

impl Word {
    /// The word that covers `leaves`. `None` for text.
    pub fn new(leaves: &[Leaf]) -> Option<Self> {
        let first = leaves.first()?;
        let last = leaves.last()?;
        Some(Self {
            offset: first.offset,
            bits: last.end() - first.offset,
            order: first.order()?,
        })
    }

    /// How far from the word's lowest bit `leaf` lies.
    pub fn shift(&self, leaf: &Leaf) -> u32 {
        match self.order {
            ByteOrder::Little => leaf.offset - self.offset,
            ByteOrder::Big => self.offset + self.bits - leaf.end(),
        }
    }

    /// The arguments by which `load` and `store` find the word.
    pub fn arguments(&self) -> TokenStream {
        let offset = number(self.offset);
        let bits = number(self.bits);
        let order = order(self.order);
        quote!(#offset, #bits, #order)
    }
}
