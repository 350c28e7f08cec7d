//! TSDL, the metadata of CTF 1.8: from its bytes to declarations, and from the model back to text.

mod declare;
mod lower;
mod names;
mod print;
pub mod syntax;

pub use declare::{blocks_called, declare, trace_byte_order};
pub use lower::lower;
pub use print::print;
