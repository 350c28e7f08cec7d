//! Syntax errors in the user's words.

use lalrpop_util::ParseError;

use super::lexer::Token;
use crate::diagnostic::{Diagnostic, Span};

pub type SyntaxError<'s> = ParseError<usize, Token<'s>, &'static str>;

pub fn explain(text: &str, error: SyntaxError) -> Diagnostic {
    match error {
        ParseError::UnrecognizedToken {
            token: (start, token, end),
            expected,
        } => unexpected(text, &token, Span::new(start, end), &expected),
        ParseError::UnrecognizedEof { location, expected } => {
            let help = if expects(&expected, "}") {
                "close the block with `};`"
            } else {
                "finish the declaration"
            };
            Diagnostic::error("the metadata ends too early")
                .label(
                    Span::new(location, location),
                    format!("expected {}", list(&expected)),
                )
                .help(format!("{help}, or check that the file was copied whole"))
        }
        ParseError::ExtraToken {
            token: (start, _, end),
        } => Diagnostic::error("unexpected text").at(Span::new(start, end)),
        ParseError::InvalidToken { location } => {
            Diagnostic::error("unexpected text").at(Span::new(location, location))
        }
        ParseError::User { error } => Diagnostic::error(error),
    }
}

fn unexpected(text: &str, token: &Token, span: Span, expected: &[String]) -> Diagnostic {
    let (before, found) = (
        &text[..span.start as usize],
        &text[span.start as usize..span.end as usize],
    );
    let is_keyword = !matches!(token, Token::Word(_) | Token::Quoted(_))
        && found.starts_with(char::is_alphabetic);
    let is_name = text[span.end as usize..]
        .trim_start()
        .starts_with([';', '[', ',', ':']);
    let previous_end = before.trim_end().len();
    if is_keyword && is_name && expected.iter().any(|terminal| terminal == "word") {
        return Diagnostic::error(format!("`{found}` is a keyword"))
            .label(span, "expected a name")
            .help(format!(
                "write `_{found}`: readers drop the leading underscore of a field's name"
            ));
    }
    let error = Diagnostic::error(format!("expected {}, found `{found}`", list(expected)));
    if expects(expected, ";")
        && (before[previous_end..].contains('\n') || found == "}" || expected.len() <= 2)
    {
        return error
            .label(Span::new(previous_end, previous_end), "")
            .at(span)
            .help("add `;`");
    }
    error.at(span).help(match (before.trim_end().chars().next_back(), found) {
        (_, "struct" | "variant" | "enum") if before.trim_end().ends_with('=') => "a type is assigned with `:=`",
        (_, "=") if expects(expected, ":=") => "a type is assigned with `:=`",
        (Some('['), "]") => "give a length: a number, or the name of an earlier field",
        (Some('<'), _) => "name the tag, an earlier enumeration field: `variant <tag>`",
        (Some('{'), "}") => "this needs at least one entry",
        (_, "{") => "only `struct`, `variant`, `enum`, `integer`, `floating_point`, `string` and blocks have a body",
        _ => "declarations are written as in C, and attributes as `name = value;`",
    })
}

fn expects(expected: &[String], mark: &str) -> bool {
    expected
        .iter()
        .any(|terminal| terminal.trim_matches('"') == mark)
}

/// The expected terminals as a phrase. Keywords only count where a word would not do as well.
fn list(expected: &[String]) -> String {
    let any_word = expected.iter().any(|terminal| terminal == "word");
    let mut names: Vec<_> = expected
        .iter()
        .filter_map(|terminal| match terminal.as_str() {
            "word" => Some("a name".to_owned()),
            "number" => Some("a number".to_owned()),
            "quoted" => Some("a string".to_owned()),
            "repeat" => None,
            "block" => (!any_word).then(|| "a block".to_owned()),
            quoted => {
                let text = quoted.trim_matches('"');
                (!any_word || !text.starts_with(char::is_alphabetic)).then(|| format!("`{text}`"))
            }
        })
        .collect();
    let last = names.pop().unwrap_or_default();
    if names.is_empty() {
        last
    } else {
        format!("{} or {last}", names.join(", "))
    }
}
