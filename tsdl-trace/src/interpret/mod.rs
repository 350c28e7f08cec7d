//! Framing without generated code: the plan's steps, interpreted.

mod framer;
mod program;
mod shortcut;
mod steps;

pub use framer::Interpreter;
pub use program::Program;
