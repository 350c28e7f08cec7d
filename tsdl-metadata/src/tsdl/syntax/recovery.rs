//! Finding the syntax errors of a text, without those that only follow from an earlier one.
//!
//! After an error, the parser skips to the next `;`. If it passes a brace on the way, it no longer knows where it is.
//! Each declaration at the top level is therefore parsed by itself, and only trusted until that happens.

use lalrpop_util::ParseError;

use super::Repeats;
use super::explain::{SyntaxError, explain};
use super::grammar::ItemsParser;
use super::lexer::{Lexer, Token};
use crate::diagnostic::{Diagnostics, Span};

/// Reports the syntax errors of `text`. Those of its tokens are not among them.
pub fn report_errors(text: &str, diagnostics: &mut Diagnostics) {
    let mut of_tokens = Diagnostics::default();
    let mut lexer = Lexer::new(text, Repeats::Read, &mut of_tokens);
    while !diagnostics.is_full() {
        let mut spans = Vec::new();
        let mut errors = Vec::new();
        let mut tokens = next_declaration(&mut lexer)
            .inspect(|&(start, _, end)| spans.push(Span::new(start, end)));
        let last_error = ItemsParser::new().parse(&mut errors, &mut tokens).err();
        tokens.for_each(drop);
        if spans.is_empty() {
            return;
        }
        for error in errors.into_iter().chain(last_error) {
            let has_lost_track = skips_a_brace(text, &spans, &error);
            diagnostics.push(explain(text, &spans, error));
            if has_lost_track {
                break;
            }
        }
    }
}

/// The tokens up to the next `;` that lies within no braces.
fn next_declaration<'s>(
    lexer: &mut Lexer<'s, '_>,
) -> impl Iterator<Item = (usize, Token<'s>, usize)> {
    let mut open_braces = 0u32;
    let mut is_over = false;
    std::iter::from_fn(move || {
        if is_over {
            return None;
        }
        let (start, token, end) = lexer.next()?;
        match token {
            Token::Mark('{') => open_braces += 1,
            Token::Mark('}') => open_braces = open_braces.saturating_sub(1),
            Token::Mark(';') => is_over = open_braces == 0,
            _ => {}
        }
        Some((start, token, end))
    })
}

/// Whether more braces open than close, or fewer, between `error` and the next `;`.
fn skips_a_brace(text: &str, tokens: &[Span], error: &SyntaxError) -> bool {
    let ParseError::UnrecognizedToken {
        token: (start, ..), ..
    } = error
    else {
        return false;
    };
    let first = tokens.partition_point(|token| (token.start as usize) < *start);
    let mut open_braces = 0;
    for token in &tokens[first..] {
        match &text[token.start as usize..token.end as usize] {
            "{" => open_braces += 1,
            "}" => open_braces -= 1,
            ";" => break,
            _ => {}
        }
    }
    open_braces != 0
}
