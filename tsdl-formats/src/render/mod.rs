//! What the formats that are text share: a fast buffer, prepared text for each type, and printing on several threads.

mod buffer;
mod contexts;
mod digits;
pub mod floats;
mod lines;
#[cfg(feature = "symbols")]
pub mod located;
mod parallel;
mod template;
mod text_arrays;
pub mod visible;

pub use buffer::{Literal, SpecialBytes, TextBuffer};
pub use contexts::ContextTexts;
pub use digits::RunningNumber;
pub use lines::{Heading, Lines, Prepared};
pub use parallel::{Printer, print};
pub use template::Template;
pub use text_arrays::TextArrays;

/// The two digits of `byte`, in lower case.
#[inline]
pub fn hexadecimal_pair(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 0xf].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}
