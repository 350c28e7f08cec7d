//! From text to a syntax tree.

mod budget;
mod comments;
mod explain;
#[rustfmt::skip]
#[allow(clippy::all, clippy::pedantic, unused)]
mod grammar;
mod lexer;
mod literal;
mod repeats;
pub mod tree;

use crate::diagnostic::Diagnostics;

/// Parses the whole text. After an error, parsing goes on at the next declaration.
pub fn parse<'s>(
    text: &'s str,
    skips_repeats: bool,
    diagnostics: &mut Diagnostics,
) -> Vec<tree::Item<'s>> {
    let mut lexer = lexer::Lexer::new(text, skips_repeats, diagnostics);
    let mut errors = Vec::new();
    let items = grammar::ItemsParser::new().parse(&mut errors, &mut lexer);
    let items = items
        .map_err(|error| errors.push(error))
        .unwrap_or_default();
    // Text that the lexer gave up on would only be reported again, as a sudden end.
    if !lexer.gave_up {
        errors
            .into_iter()
            .for_each(|error| diagnostics.push(explain::explain(text, error)));
    }
    diagnostics.take(budget::check_blocks(&items));
    items
}
