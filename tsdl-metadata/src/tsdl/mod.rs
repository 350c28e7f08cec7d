//! TSDL, the metadata of CTF 1.8: from its bytes to declarations, and from the model back to text.

mod comments;
mod declare;
pub mod names;
mod print;
pub mod syntax;

pub use comments::Comments;
pub use declare::{blocks_called, declare, trace_byte_order};
pub use print::print;
