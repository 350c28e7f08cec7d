//! Small pieces of generated code that framing, decoding and encoding share.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use tsdl_metadata::model::{ByteOrder, Slot, Timebase, ValueRange};
use tsdl_metadata::plan::{Count, Leaf};

pub fn number(value: impl Into<i128>) -> Literal {
    Literal::i128_unsuffixed(value.into())
}

pub fn order(order: ByteOrder) -> TokenStream {
    if order == ByteOrder::Little {
        quote!(LE)
    } else {
        quote!(BE)
    }
}

pub fn option(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

/// The position of a run within its first byte, where `holder` is the cursor or the output.
pub fn phase(phase: Option<u32>, holder: &TokenStream) -> TokenStream {
    phase.map_or(quote!(#holder.phase()), |phase| {
        quote::ToTokens::into_token_stream(number(phase))
    })
}

/// The variable that holds a slot. No field gets a name that starts with an underscore.
pub fn slot_variable(slot: Slot) -> Ident {
    match slot {
        Slot::Local(index) => format_ident!("_slot_{index}"),
        Slot::Shared(index) => format_ident!("_shared_{index}"),
    }
}

/// The value in a slot.
pub fn slot_value(slot: Slot) -> TokenStream {
    match slot {
        Slot::Local(_) => quote::ToTokens::into_token_stream(slot_variable(slot)),
        Slot::Shared(index) => {
            let index = number(index);
            quote!(sys::kept(shared, #index))
        }
    }
}

/// A statement that puts `word` in a slot.
pub fn keep(slot: Slot, word: &TokenStream) -> TokenStream {
    match slot {
        Slot::Local(_) => {
            let variable = slot_variable(slot);
            quote!(let #variable: u64 = #word;)
        }
        Slot::Shared(index) => {
            let index = number(index);
            quote!(sys::keep(shared, #index, #word);)
        }
    }
}

pub fn count(count: Count, slot_value: impl Fn(Slot) -> TokenStream) -> TokenStream {
    match count {
        Count::Fixed(count) => quote::ToTokens::into_token_stream(number(count)),
        Count::Slot(slot) => slot_value(slot),
    }
}

/// A pattern for the 64-bit words of these values. Negative ones have their sign extended.
pub fn pattern(ranges: &[ValueRange]) -> TokenStream {
    let halves = ranges.iter().flat_map(|range| {
        [
            (range.low.max(0), range.high),
            (range.low, range.high.min(-1)),
        ]
    });
    let patterns = halves.filter(|(low, high)| low <= high).map(|(low, high)| {
        let (first, last) = (number(low as u64), number(high as u64));
        if low == high {
            quote!(#first)
        } else {
            quote!(#first..=#last)
        }
    });
    quote!(#(#patterns)|*)
}

/// The bits that one load or store moves for a group of bit fields.
pub struct Word {
    pub offset: u32,
    pub bits: u32,
    pub order: ByteOrder,
}

impl Word {
    /// `None` for text.
    pub fn new(leaves: &[Leaf]) -> Option<Self> {
        let (first, last) = (leaves.first()?, leaves.last()?);
        Some(Self {
            offset: first.offset,
            bits: last.end() - first.offset,
            order: first.order()?,
        })
    }

    /// How far from the word's lowest bit `leaf` lies.
    pub fn shift(&self, leaf: &Leaf) -> u32 {
        if self.order == ByteOrder::Little {
            leaf.offset - self.offset
        } else {
            self.offset + self.bits - leaf.end()
        }
    }

    /// The arguments of `load` and `store`.
    pub fn place(&self) -> TokenStream {
        let (offset, bits, order) = (number(self.offset), number(self.bits), order(self.order));
        quote!(#offset, #bits, #order)
    }
}

pub fn timebase(timebase: &Timebase) -> TokenStream {
    let (frequency, seconds, cycles) = (
        number(timebase.frequency()),
        number(timebase.offset().0),
        number(timebase.offset().1),
    );
    quote!(rt::Timebase::new(#frequency, #seconds, #cycles))
}

/// Forces inlining, but not in a debug build, where that only costs time and stack.
pub fn always_inline() -> TokenStream {
    quote!(#[cfg_attr(debug_assertions, inline)] #[cfg_attr(not(debug_assertions), inline(always))])
}
