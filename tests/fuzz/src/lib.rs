//! What the targets share.

use std::hint::black_box;

use tsdl_trace::model::Scope;
use tsdl_trace::{Event, Trace};

/// Decodes all of an event.
pub fn walk(event: &Event) {
    black_box(format!(
        "{:?}",
        (event.time(), Scope::ALL.map(|scope| event.scope(scope)))
    ));
}

/// Whatever an importer makes must be a valid trace.
pub fn import(data: &[u8]) {
    if let Some(import) = tsdl_formats::import("log", data) {
        Trace::options()
            .open_all([import.input])
            .unwrap()
            .events()
            .for_each(|event| walk(&event.unwrap()));
    }
}
