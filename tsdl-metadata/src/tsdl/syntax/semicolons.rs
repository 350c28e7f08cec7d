//! Finding a `;` that is missing after a block or a type at the top level.
//!
//! The grammar goes without it, since the draft dialect does. babeltrace2 does not, so text that calls itself CTF 1.8
//! gets a warning.

use super::lexer::Token;
use crate::diagnostic::{Diagnostic, Span};

const SIGNATURE: &str = "/* CTF 1.8";

/// Watches the tokens at the top level of a text.
pub struct Semicolons {
    is_watching: bool,
    /// The end of the last token, if that closed a body at the top level.
    body_end: Option<usize>,
}

impl Semicolons {
    pub fn new(text: &str) -> Self {
        Self {
            is_watching: text.starts_with(SIGNATURE),
            body_end: None,
        }
    }

    /// Takes the next `token`, which ends at `end` and leaves so many braces open.
    #[inline]
    pub fn take(&mut self, token: &Token, end: usize, depth: u32) -> Option<Diagnostic> {
        let closes_body = self.is_watching && depth == 0 && matches!(token, Token::Mark('}'));
        let body_end = std::mem::replace(&mut self.body_end, closes_body.then_some(end))?;
        let starts_item = matches!(
            token,
            Token::Block(_) | Token::Enum | Token::Struct | Token::Variant | Token::Typealias
        );
        starts_item.then(|| missing_at(body_end))
    }

    /// Takes the end of the text.
    pub fn finish(&mut self) -> Option<Diagnostic> {
        self.body_end.take().map(missing_at)
    }
}

fn missing_at(position: usize) -> Diagnostic {
    Diagnostic::warning("a `;` is missing after this `}`")
        .at(Span::new(position, position))
        .help("add `;`: babeltrace2 needs it")
}
