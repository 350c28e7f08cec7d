//! The borrowed values that generated structs hold.

mod array;
mod cursor;
mod float;
mod layout;
#[cfg(feature = "serde")]
mod serialize;
mod text;
mod variable;
mod wide;
mod wide_text;

pub use array::{Array, Elements};
pub use cursor::{Cursor, MAX_RUN_BYTES, Run, SCHEMA_ID_PREFIX};
pub use float::{Float, float_value};
pub use layout::{Be, Layout, Le, Number};
#[cfg(feature = "serde")]
pub use serialize::serialize_text_sequence;
pub use text::Text;
pub use variable::VariableInteger;
pub use wide::Bits;
pub use wide_text::{Encoding, WideText};
