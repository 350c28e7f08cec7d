//! Small pieces of generated code: literals, patterns, and the use of slots.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use tsdl_metadata::model::{ByteOrder, Encoding, Slot, Timebase, ValueRange};
use tsdl_metadata::plan::Count;

/// A number without a suffix, which takes whatever type its place needs.
pub fn number(value: impl Into<i128>) -> Literal {
    Literal::i128_unsuffixed(value.into())
}

/// [`number`] for an index or a count.
pub fn index(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

/// The constant for a byte order.
pub fn order(order: ByteOrder) -> TokenStream {
    match order {
        ByteOrder::Little => quote!(LE),
        ByteOrder::Big => quote!(BE),
    }
}

/// The constant for an encoding of text.
pub fn encoding(encoding: Encoding) -> TokenStream {
    let order = order(encoding.order());
    match encoding {
        Encoding::Utf16(_) => quote!(rt::Encoding::Utf16(#order)),
        Encoding::Utf32(_) => quote!(rt::Encoding::Utf32(#order)),
    }
}

/// The `bits` bits of `word` as their value has them, or the reverse. They change places if the field `is_reversed`.
pub fn in_bit_order(word: TokenStream, bits: u32, is_reversed: bool) -> TokenStream {
    if !is_reversed {
        return word;
    }
    let bits = number(bits);
    quote!(sys::reverse(#word, #bits))
}

/// An expression of type `Option`.
pub fn option(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(Some(#value)),
        None => quote!(None),
    }
}

/// The position of a run within its first byte of the output.
pub fn phase(phase: Option<u32>) -> TokenStream {
    match phase {
        Some(phase) => number(phase).into_token_stream(),
        None => quote!(out.phase()),
    }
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
        Slot::Local(_) => slot_variable(slot).into_token_stream(),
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

/// The slots that the options of a variant may fill for the fields after it.
///
/// Each arm of the variant's `match` ends in the values of the local ones. Its own variables hide the unset ones.
pub struct Exports {
    /// Statements that unset the slots, to stand before the `match`.
    pub unset: TokenStream,
    /// The variables of the local slots, each before a comma.
    pub variables: TokenStream,
}

impl Exports {
    pub fn new(slots: &[Slot]) -> Self {
        let locals = slots.iter().filter(|slot| matches!(slot, Slot::Local(_)));
        let variables = locals.copied().map(slot_variable);
        Self {
            unset: slots
                .iter()
                .map(|&slot| keep(slot, &quote!(sys::UNSET)))
                .collect(),
            variables: quote!(#(#variables,)*),
        }
    }

    /// What ends an arm that has no value of its own.
    pub fn end_of_arm(&self) -> Option<TokenStream> {
        let variables = &self.variables;
        (!variables.is_empty()).then(|| quote!((#variables)))
    }

    /// Statements that run `selection`, a `match` whose arms have no value of their own.
    pub fn around(&self, selection: TokenStream) -> TokenStream {
        let unset = &self.unset;
        match self.end_of_arm() {
            Some(pattern) => quote!(#unset let #pattern = #selection;),
            None => quote!(#unset #selection),
        }
    }
}

/// A number of elements. `read_slot` gives the expression for that of a sequence.
pub fn count<T: ToTokens>(count: Count, read_slot: impl Fn(Slot) -> T) -> TokenStream {
    match count {
        Count::Fixed(count) => number(count).into_token_stream(),
        Count::Slot(slot) => read_slot(slot).into_token_stream(),
    }
}

/// A pattern for the 64-bit words of these values. Negative ones have their sign extended.
pub fn pattern(ranges: &[ValueRange]) -> TokenStream {
    let mut alternatives = Vec::new();
    for range in ranges {
        // As words, negative values come after all others, so a range across zero is two.
        if range.high >= 0 {
            alternatives.push(word_range(range.low.max(0), range.high));
        }
        if range.low < 0 {
            alternatives.push(word_range(range.low, range.high.min(-1)));
        }
    }
    quote!(#(#alternatives)|*)
}

fn word_range(low: i128, high: i128) -> TokenStream {
    let first = number(low as u64);
    let last = number(high as u64);
    if low == high {
        quote!(#first)
    } else {
        quote!(#first..=#last)
    }
}

/// A constant expression for `timebase`.
pub fn timebase(timebase: &Timebase) -> TokenStream {
    let frequency = number(timebase.frequency());
    let (seconds, cycles) = timebase.offset();
    let seconds = number(seconds);
    let cycles = number(cycles);
    quote!(rt::Timebase::new(#frequency, #seconds, #cycles))
}

/// Attributes that force inlining, but not in a debug build, where that only costs time and stack.
pub fn always_inline() -> TokenStream {
    quote!(#[cfg_attr(debug_assertions, inline)] #[cfg_attr(not(debug_assertions), inline(always))])
}
