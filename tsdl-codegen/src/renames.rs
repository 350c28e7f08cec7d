//! Notes on the names that got a number, because the plain one was taken.

use std::collections::HashSet;

use proc_macro2::Ident;

use crate::names::Case;

/// The most names that are listed.
const MAX_NOTES: usize = 20;

/// The names that had to change.
#[derive(Default)]
pub struct Renames {
    /// The notes, in the order in which the names were claimed.
    notes: Vec<String>,
    seen: HashSet<String>,
}

impl Renames {
    /// Notes that the metadata's `text`, which names a `kind` of thing, has become `name`, unless that is its plain form.
    pub fn add(&mut self, kind: &str, case: Case, text: &str, name: &Ident) {
        let plain = case.plain_name(text, kind);
        if *name == plain {
            return;
        }
        let text = text.escape_debug();
        let note =
            format!("note: the {kind} `{text}` is `{name}` in Rust, because `{plain}` is taken");
        if self.seen.insert(note.clone()) {
            self.notes.push(note);
        }
    }

    /// The notes, as rustc would print them.
    pub fn into_notes(mut self) -> Vec<String> {
        let hidden = self.notes.len().saturating_sub(MAX_NOTES);
        if hidden > 0 {
            self.notes.truncate(MAX_NOTES);
            self.notes.push(format!("note: {hidden} more not shown"));
        }
        self.notes
    }
}
