//! From text to a syntax tree.

mod budget;
mod comments;
mod explain;
#[rustfmt::skip]
#[allow(clippy::all, clippy::pedantic, unused)]
mod grammar;
mod lexer;
mod literal;
mod recovery;
mod repeats;
mod semicolons;
pub mod tree;

use crate::diagnostic::{Diagnostics, Span};
pub use explain::keyword_as_name;
pub use repeats::Repeats;

/// Parses the whole text. After an error, parsing goes on at the next declaration.
pub fn parse<'s>(
    text: &'s str,
    repeats: Repeats,
    diagnostics: &mut Diagnostics,
) -> Vec<tree::Item<'s>> {
    let mut lexer = lexer::Lexer::new(text, repeats, diagnostics);
    let mut errors = Vec::new();
    let parsed = grammar::ItemsParser::new().parse(&mut errors, &mut lexer);
    // Text that the lexer gave up on would only be reported again, as a sudden end.
    if !lexer.gave_up && (parsed.is_err() || !errors.is_empty()) {
        recovery::report_errors(text, diagnostics);
    }
    let items = parsed.unwrap_or_default();
    diagnostics.take(budget::check_blocks(&items));
    items
}

/// The place of each token. Only white space and comments lie between those of valid text.
pub fn token_spans(text: &str) -> Vec<Span> {
    let mut diagnostics = Diagnostics::default();
    let tokens = lexer::Lexer::new(text, Repeats::Skipped, &mut diagnostics);
    tokens
        .map(|(start, _, end)| Span::new(start, end))
        .collect()
}
