//! Doc comments that describe the metadata. Its names stand in code spans, and its comments are escaped.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::Field;

/// The most characters of the metadata's text that one code span shows.
const MAX_CODE_CHARS: usize = 200;

/// The attribute for a doc comment.
pub fn doc(text: &str) -> TokenStream {
    let text = format!(" {text}");
    quote!(#[doc = #text])
}

/// The attributes for a `comment` of the metadata, as paragraphs before the rest of an item's documentation.
pub fn comment(comment: Option<&str>) -> TokenStream {
    let lines = comment
        .into_iter()
        .flat_map(|text| text.lines().chain([""]));
    let attribute = |line| match plain_text(line).as_str() {
        "" => quote!(#[doc = ""]),
        text => doc(text),
    };
    lines.map(attribute).collect()
}

/// `line` as Markdown that shows it as it is, but for code spans. It cannot start a test, a link or HTML.
fn plain_text(line: &str) -> String {
    // Indentation would start a block of code.
    let line = Vec::from_iter(line.split_whitespace()).join(" ");
    let has_code_spans = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let mut text = String::new();
    let mut is_in_code = false;
    let mut previous = ' ';
    for character in line.chars() {
        let is_markup = match character {
            '`' => !has_code_spans,
            '_' => !previous.is_alphanumeric(),
            // Two slashes make a URL, of which rustdoc warns.
            '/' => previous == ':',
            _ => r"\*[]<>#&|~".contains(character),
        };
        if is_markup && !is_in_code {
            text.push('\\');
        }
        if character == '`' && has_code_spans {
            is_in_code = !is_in_code;
        }
        text.push(if is_invisible_control(character) {
            '?'
        } else {
            character
        });
        previous = character;
    }
    text
}

/// Whether `character` drives a terminal, or changes the direction of text, which rustc refuses.
fn is_invisible_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The metadata's `text` as a code span that it cannot break out of.
pub fn code(text: &str) -> String {
    // Markdown has no empty code span.
    if text.is_empty() {
        return "` `".to_owned();
    }
    let escaped: String = text
        .chars()
        .take(MAX_CODE_CHARS)
        .flat_map(char::escape_debug)
        .collect();
    format!("`{}`", escaped.replace('`', "'"))
}

/// A field's name, type and place. `offset` is in bits from the start of its struct.
pub fn field(field: &Field, offset: Option<u64>) -> TokenStream {
    let place = match offset {
        Some(bits) if bits % 8 == 0 => format!(", at byte {}", bits / 8),
        Some(bits) => format!(", at bit {bits}"),
        None => String::new(),
    };
    doc(&format!("{}: {}{place}.", code(field.spelling()), field.ty))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_stays_text() {
        for (line, wanted) in [
            (
                "In mV, as `a[0]` of max_len.",
                "In mV, as `a[0]` of max_len.",
            ),
            ("```rust", r"\`\`\`rust"),
            ("-     panic!()", "- panic!()"),
            ("~~~", r"\~\~\~"),
            ("<b> [link] _x_", r"\<b\> \[link\] \_x_"),
            ("http://a \u{202e}", r"http:\//a ?"),
        ] {
            assert_eq!(plain_text(line), wanted);
        }
    }
}
