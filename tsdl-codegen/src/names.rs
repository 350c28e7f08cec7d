//! Rust names for the metadata's: all valid, all distinct, and the same each time.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span, TokenStream};
use tsdl_metadata::{Report, UniqueNames};

/// The keywords of every edition, reserved ones included.
const KEYWORDS: [&str; 52] = [
    "Self", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue",
    "crate", "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if",
    "impl", "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub",
    "ref", "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// The longest name, so that the names of nested types stay in proportion.
const MAX_LEN: usize = 120;

/// How a name is spelt.
#[derive(Clone, Copy)]
pub enum Case {
    /// `AppRequest`
    Type,
    /// `app_request`
    Value,
    /// `APP_REQUEST`
    Constant,
}

impl Case {
    /// The name for `text`, if no other has it. `kind` stands before text that cannot start a name.
    pub fn plain_name(self, text: &str, kind: &str) -> String {
        let words: String = text
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { ' ' })
            .take(MAX_LEN)
            .collect();
        let words = if words.trim_start().starts_with(char::is_alphabetic) {
            words
        } else {
            format!("{kind} {words}")
        };
        let mut name = match self {
            Self::Type => words.to_upper_camel_case(),
            Self::Value => words.to_snake_case(),
            Self::Constant => words.to_shouty_snake_case(),
        };
        if KEYWORDS.contains(&name.as_str()) {
            name.push('_');
        }
        name
    }
}

/// The names in use in one namespace.
pub struct Names {
    case: Case,
    taken: UniqueNames,
}

impl Names {
    /// A namespace in which the `reserved` names are taken.
    pub fn new(case: Case, reserved: &[&str]) -> Self {
        Self {
            case,
            taken: UniqueNames::new(reserved),
        }
    }

    /// A free name that is as close to `text` as may be. `kind` stands before text that cannot start a name.
    pub fn claim(&mut self, text: &str, kind: &str) -> Ident {
        let base = self.case.plain_name(text, kind);
        let separator = match self.case {
            Case::Type => "",
            Case::Value | Case::Constant => "_",
        };
        let numbered = |number| format!("{}{separator}{number}", base.trim_end_matches('_'));
        ident(&self.taken.claim_with(&base, numbered))
    }

    /// Claims a name for each text. Of two that clash, the shorter keeps the plain name, whatever their order.
    pub fn claim_all(&mut self, texts: &[&str], kind: &str) -> Vec<Ident> {
        let mut order: Vec<_> = (0..texts.len()).collect();
        order.sort_by_key(|&index| (texts[index].len(), texts[index]));
        let mut names: Vec<_> = order
            .into_iter()
            .map(|index| (index, self.claim(texts[index], kind)))
            .collect();
        names.sort_by_key(|(index, _)| *index);
        names.into_iter().map(|(_, name)| name).collect()
    }
}

/// `name` as a token. It must be a valid identifier.
pub fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

/// A path that was given as an option.
pub fn path(text: &str) -> Result<TokenStream, Report> {
    let is_word = |word: &str| {
        let word = word.trim().trim_start_matches("r#");
        word.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && word.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let mut words = text.trim_start().trim_start_matches("::").split("::");
    if words.all(is_word)
        && let Ok(tokens) = text.parse()
    {
        return Ok(tokens);
    }
    Err(Report::error(
        format!("`{text}` is not a Rust path"),
        "write one such as `serde::Serialize`",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claim(case: Case, texts: &[&str]) -> Vec<String> {
        Names::new(case, &["Reader"])
            .claim_all(texts, "field")
            .iter()
            .map(Ident::to_string)
            .collect()
    }

    #[test]
    fn awkward_names_become_valid_and_distinct() {
        let types = claim(
            Case::Type,
            &[
                "app:request",
                "reader",
                "self",
                "9p",
                "",
                "app_request",
                "Self",
            ],
        );
        assert_eq!(
            types,
            [
                "AppRequest",
                "Reader2",
                "Self2",
                "Field9p",
                "Field",
                "AppRequest2",
                "Self_"
            ]
        );
        let values = claim(Case::Value, &["type", "_type", "ClrInstanceID", "0", "é"]);
        assert_eq!(
            values,
            ["type_", "type_2", "clr_instance_id", "field_0", "field"]
        );
    }

    #[test]
    fn names_do_not_depend_on_order() {
        assert_eq!(claim(Case::Type, &["a:b", "a_b"]), ["AB", "AB2"]);
        assert_eq!(claim(Case::Type, &["a_b", "a:b"]), ["AB2", "AB"]);
    }
}
