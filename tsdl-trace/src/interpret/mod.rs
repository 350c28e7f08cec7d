//! Framing without generated code: the plan's steps, interpreted.

mod framer;
mod program;
mod shapes;
mod shortcut;
mod steps;

pub use framer::{Interpreter, Observed};
pub use program::Program;
