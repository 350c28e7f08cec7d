//! How TSDL spells names and paths. A field's name may have one underscore before it, which is no part of it.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::declarations::Member;
use crate::model::{FieldPath, Name, Scope};

/// Whether TSDL reserves `word`, for itself or for C, so that no field can be spelled so.
pub fn is_keyword(word: &str) -> bool {
    let is_of_c = matches!(
        word,
        "const"
            | "char"
            | "double"
            | "float"
            | "int"
            | "long"
            | "short"
            | "signed"
            | "unsigned"
            | "void"
            | "_Bool"
            | "_Complex"
            | "_Imaginary"
    );
    let is_of_ctf = matches!(
        word,
        "align"
            | "callsite"
            | "clock"
            | "enum"
            | "env"
            | "event"
            | "floating_point"
            | "integer"
            | "stream"
            | "string"
            | "struct"
            | "trace"
            | "typealias"
            | "typedef"
            | "variant"
    );
    is_of_c || is_of_ctf
}

/// Whether `text` can be written without quotes.
pub fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !is_keyword(text)
}

/// The name of the field that is spelled `spelling`.
pub fn read_name(spelling: &str) -> Name {
    Name::spelled(spelling, spelling.starts_with('_'))
}

/// The spelling of `name`. A name that came from TSDL keeps the one that it had.
pub fn spell_name(name: &Name) -> Cow<'_, str> {
    if name.is_spelled() {
        return name.spelling().into();
    }
    let word = with_word_characters(name.as_str());
    if word.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_keyword(&word) {
        word.into()
    } else {
        format!("_{word}").into()
    }
}

/// `text` as one token that can name an attribute.
pub fn as_word(text: &str) -> String {
    let word = with_word_characters(text);
    let cannot_name_attribute = matches!(
        text,
        "enum" | "struct" | "typealias" | "typedef" | "variant"
    );
    if word.is_empty() || word.starts_with(|c: char| c.is_ascii_digit()) || cannot_name_attribute {
        format!("_{word}")
    } else {
        word
    }
}

/// `text`, with an underscore and the code in hexadecimal for each character that a word cannot have.
pub fn with_word_characters(text: &str) -> String {
    let mut word = String::new();
    for character in text.chars() {
        if character.is_ascii_alphanumeric() || character == '_' {
            word.push(character);
        } else {
            word += &format!("_{:02x}", u32::from(character));
        }
    }
    word
}

/// The path that is written `text`. It is absolute if it starts with the name of a scope.
pub fn read_path(text: &str) -> FieldPath {
    let absolute = Scope::ALL.into_iter().find_map(|scope| {
        let rest = text.strip_prefix(scope.path())?.strip_prefix('.')?;
        Some((Some(scope), rest))
    });
    let (scope, rest) = absolute.unwrap_or((None, text));
    FieldPath {
        scope,
        names: rest.split('.').map(read_name).collect(),
    }
}

/// The text that reads as `path`.
pub fn spell_path(path: &FieldPath) -> String {
    let start = path.scope.map(|scope| Cow::from(scope.path()));
    let names = path.names.iter().map(spell_name);
    start.into_iter().chain(names).collect::<Vec<_>>().join(".")
}

/// Leaves the underscore on each name that would otherwise be that of a neighbour.
pub fn keep_names_apart(members: &mut [Member]) {
    let escaped = members
        .iter()
        .filter(|member| member.name.is_escaped())
        .count();
    if escaped == 0 || escaped == members.len() {
        return;
    }
    let mut shortest_first: Vec<_> = members.iter_mut().map(|member| &mut member.name).collect();
    shortest_first.sort_by_key(|name| name.spelling().len());
    let mut taken = HashSet::new();
    for name in shortest_first {
        if name.is_escaped() && taken.contains(&*name) {
            name.keep_escape();
        }
        taken.insert(name.clone());
    }
}

/// The name of `scope` within the block that defines it, such as `packet.header`.
pub fn key_in_block(scope: Scope) -> &'static str {
    scope.path().split_once('.').map_or("", |(_, key)| key)
}
