//! The metadata of CTF 2, a sequence of JSON fragments: from its text to declarations, and from the model back to text.

mod clocks;
mod compounds;
mod field_classes;
mod fragments;
mod json;
mod locations;
mod numbers;
mod print;
mod properties;
mod words;

pub use fragments::{declare, starts_with_preamble};
pub use print::{odd_float, print};
pub use words::RECORD_SEPARATOR;

/// Whether `text` starts as the metadata of CTF 2 does.
pub fn is_ctf2(text: &str) -> bool {
    text.trim_start().starts_with(RECORD_SEPARATOR)
}
