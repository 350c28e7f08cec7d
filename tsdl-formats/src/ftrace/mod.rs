//! ftrace text: tracefs, `trace-cmd report` and systrace.
//!
//! A first pass over the lines learns each event's fields and their types. A second writes them as CTF.

mod declare;
mod document;
mod forms;
mod import;
mod line;
mod page;
mod payload;
mod schema;
mod survey;

pub use document::is_likely;
pub use import::import;
