//! ftrace text: tracefs, `trace-cmd report`, systrace, and dumps in the kernel's log.
//!
//! A field's type follows from its values in the whole file, so there are two passes. The first reads the text once,
//! learns the types, and stores each event as a row. The second turns the rows into CTF. Rows and trace lie in spools,
//! so neither pass needs more memory for a larger file.

// From bytes to records.
mod cursor;
mod line;
mod page;
mod prefix;
mod records;
mod remark;
mod text;

// From a payload to fields.
mod calls;
mod field;
mod forms;
mod graph;
mod known;
mod pairs;
mod payload;

// The first pass.
mod call_stacks;
mod losses;
mod rows;
mod schema;
mod survey;

// The second pass.
mod declare;
mod encode;

mod import;

pub use import::{import, is_certain, is_likely};
