//! Syntax errors in the user's words.

use lalrpop_util::ParseError;

use super::lexer::Token;
use crate::diagnostic::{Diagnostic, Span};

pub type SyntaxError<'s> = ParseError<usize, Token<'s>, &'static str>;

/// The diagnostic for `error`. The `tokens` are those of the declaration that has it.
pub fn explain(text: &str, tokens: &[Span], error: SyntaxError) -> Diagnostic {
    match error {
        ParseError::UnrecognizedToken {
            token: (start, token, end),
            expected,
        } => unexpected(text, tokens, &token, Span::new(start, end), &expected),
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

fn unexpected(
    text: &str,
    tokens: &[Span],
    token: &Token,
    span: Span,
    expected: &[String],
) -> Diagnostic {
    let earlier_tokens = &tokens[..tokens.partition_point(|token| token.end <= span.start)];
    let previous_end = earlier_tokens.last().map_or(0, |token| token.end as usize);
    let before = &text[..previous_end];
    let found = &text[span.start as usize..span.end as usize];
    let after = &text[span.end as usize..];

    let is_keyword = !matches!(token, Token::Word(_) | Token::Quoted(_))
        && found.starts_with(char::is_alphabetic);
    let stands_as_name = after.trim_start().starts_with([';', '[', ',', ':']);
    if is_keyword && stands_as_name && expects_word(expected) {
        return keyword_as_name(found, span);
    }

    let error = Diagnostic::error(format!("expected {}, found `{found}`", list(expected)));
    let starts_line = text[previous_end..span.start as usize].contains('\n');
    let follows_length = before.ends_with(']') && found.starts_with(char::is_alphabetic);
    if expects(expected, ";")
        && (starts_line || follows_length || found == "}" || expected.len() <= 2)
    {
        let missing_at = Span::new(previous_end, previous_end);
        return error.at(missing_at).at(span).help("add `;`");
    }
    let previous = before.chars().next_back();
    error.at(span).help(likely_fix(previous, found, expected))
}

/// The error for a field that is named with the keyword `word`.
pub fn keyword_as_name(word: &str, span: Span) -> Diagnostic {
    let help = format!("write `_{word}`: readers drop the leading underscore of a field's name");
    Diagnostic::error(format!("`{word}` is a keyword"))
        .label(span, "expected a name")
        .help(help)
}

/// Help for the token `found`, which follows the character `previous`.
fn likely_fix(previous: Option<char>, found: &str, expected: &[String]) -> &'static str {
    const ASSIGN_TYPE: &str = "a type is assigned with `:=`";
    match (previous, found) {
        (Some('='), "struct" | "variant" | "enum") => ASSIGN_TYPE,
        (_, "=") if expects(expected, ":=") => ASSIGN_TYPE,
        (Some('['), "]") => "give a length: a number, or the name of an earlier field",
        (Some('<'), _) => "name the tag, an earlier enumeration field: `variant <tag>`",
        (Some('{'), "}") => "this needs at least one entry",
        _ if expects(expected, ",") && expects(expected, "}") => "put a `,` between the labels",
        (_, "{") => {
            "only `struct`, `variant`, `enum`, `integer`, `floating_point`, `string` and blocks have a body"
        }
        _ => "declarations are written as in C, and attributes as `name = value;`",
    }
}

fn expects_word(expected: &[String]) -> bool {
    expected.iter().any(|terminal| terminal == "word")
}

fn expects(expected: &[String], mark: &str) -> bool {
    expected
        .iter()
        .any(|terminal| terminal.trim_matches('"') == mark)
}

/// The expected terminals as a phrase. Keywords only count where a word would not do as well.
fn list(expected: &[String]) -> String {
    let any_word = expects_word(expected);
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
