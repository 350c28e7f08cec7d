//! The borrowed values that generated structs hold.

mod array;
mod float;
#[cfg(feature = "serde")]
mod serialize;
mod text;
mod wide;

pub use array::{Array, Be, Elements, Layout, Le, Number};
pub use float::{Float, float_value};
#[cfg(feature = "serde")]
pub use serialize::serialize_text_sequence;
pub use text::Text;
pub use wide::Bits;
