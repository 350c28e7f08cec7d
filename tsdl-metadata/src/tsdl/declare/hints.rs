//! Errors for a type that is not found, each with the mistake that most likely lies behind it.

use super::declarer::{Declarer, type_name};
use crate::diagnostic::{Diagnostic, Span};
use crate::suggest;
use crate::tsdl::names::is_keyword;
use crate::tsdl::syntax::tree::{Specifier, Word};

/// The keywords that are a part of a type's name.
const KINDS: [&str; 3] = ["struct", "enum", "variant"];

/// The most words that the name of a type is taken to have, as in `const unsigned long long int`.
const MAX_TYPE_WORDS: usize = 5;

impl<'s> Declarer<'s, '_> {
    /// The error for a use at `span` of `name`, which no open scope declares.
    pub fn unknown_type(&self, name: &str, span: Span) -> Diagnostic {
        let error = Diagnostic::error(format!("unknown type `{name}`"));
        error
            .label(span, "not declared")
            .help(self.likely_fix(name))
    }

    fn likely_fix(&self, name: &str) -> String {
        let bare_name = match name.split_once(' ') {
            Some((kind, rest)) if KINDS.contains(&kind) => rest,
            _ => name,
        };
        if self.scopes().any(|scope| scope.name == Some(bare_name)) {
            return "a type cannot contain itself".to_owned();
        }
        if self.find(bare_name).is_some() {
            return format!("write `{bare_name}` alone: it is an alias");
        }
        let mut with_kinds = KINDS.iter().map(|kind| format!("{kind} {bare_name}"));
        if let Some(declared) = with_kinds.find(|name| self.find(name).is_some()) {
            return format!("write `{declared}`: the keyword is a part of the name, as in C");
        }
        if name == "char *" || name == "const char *" {
            return "write `string` for text of any length".to_owned();
        }
        let with_suffix = format!("{name}_t");
        if self.find(&with_suffix).is_some() {
            return format!("did you mean `{with_suffix}`?");
        }
        if let Some(definition) = usual_definition(name) {
            return format!(
                "TSDL has no built-in types: declare `typealias {definition} := {name};` first"
            );
        }
        suggest::help(name, self.type_names(), "declare it before this use")
    }

    /// The names of fields among `parts`, where a missing `;` has run several declarations into one.
    pub fn swallowed_names(&self, parts: &[Specifier<'s>]) -> Vec<Word<'s>> {
        let mut names = Vec::new();
        if parts.len() < 3 || self.is_type(parts) {
            return names;
        }
        let mut start = 0;
        for (index, part) in parts.iter().enumerate().take(parts.len() - 1) {
            if let Specifier::Word(word) = part
                && !is_keyword(word.text)
                && (1..=MAX_TYPE_WORDS).contains(&(index - start))
                && (self.is_type(&parts[start..index]) || self.is_type(&parts[index + 1..][..1]))
            {
                names.push(*word);
                start = index + 1;
            }
        }
        names
    }

    /// Whether `parts` are one type that has a body, or name a declared one.
    fn is_type(&self, parts: &[Specifier<'s>]) -> bool {
        match type_name(parts, 0) {
            Some(name) => self.find(&name).is_some(),
            None => parts.len() == 1,
        }
    }
}

/// The error for the field `name`, after which the next declaration starts at once.
pub fn missing_semicolon(name: Word) -> Diagnostic {
    let end = name.span.end as usize;
    let error = Diagnostic::error(format!("expected `;` after `{}`", name.text));
    error.at(Span::new(end, end)).help("add `;`")
}

/// The error for the enumeration at `keyword`, which names no integer type while there is no `int`.
pub fn missing_container(keyword: Span, name: Option<Word>) -> Diagnostic {
    let name = name.map_or(String::new(), |name| format!(" {}", name.text));
    let help = format!(
        "name its container type after a colon, as in `enum{name} : uint8_t {{ ... }}`; without one it is `int`, \
         which is not declared"
    );
    let error = Diagnostic::error("this enumeration has no integer type");
    error.at(keyword).help(help)
}

/// What C means by a common name, for a likely fix.
fn usual_definition(name: &str) -> Option<String> {
    let integer = |bits: &str, signed: bool| {
        format!("integer {{ size = {bits}; align = 8; signed = {signed}; }}")
    };
    match name {
        "char" => Some("integer { size = 8; align = 8; encoding = UTF8; }".to_owned()),
        "bool" => Some(integer("8", false)),
        "int" => Some(integer("32", true)),
        "unsigned" | "unsigned int" => Some(integer("32", false)),
        "float" => Some("floating_point { exp_dig = 8; mant_dig = 24; align = 8; }".to_owned()),
        "double" => Some("floating_point { exp_dig = 11; mant_dig = 53; align = 8; }".to_owned()),
        _ => {
            let (prefix, bits) = name
                .trim_end_matches("_t")
                .split_at(name.find(|it: char| it.is_ascii_digit())?);
            let signed = match prefix {
                "int" | "i" | "s" => true,
                "uint" | "u" => false,
                _ => return None,
            };
            ["8", "16", "32", "64"]
                .contains(&bits)
                .then(|| integer(bits, signed))
        }
    }
}
