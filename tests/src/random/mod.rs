//! Random schemas and streams. They are encoded bit by bit from the specification, by none of the code under test.

mod ctf2;
mod encoder;
mod header;
mod maker;
mod trace;
mod types;

pub use encoder::Encoder;
pub use trace::RandomTrace;
pub use types::{BitField, Integer, Member, Type};
