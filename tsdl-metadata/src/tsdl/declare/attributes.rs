//! The `name = value;` entries of blocks and scalar types.

use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::suggest;
use crate::tsdl::syntax::tree::{Entry, Expression, Path, Value};

/// No block or type has more attributes and scopes than this.
const MAX_KNOWN: usize = 16;

/// The attributes of one block or type.
pub struct Attributes<'t, 's> {
    entries: &'t [Entry<'s>],
}

/// An attribute that must be there.
#[derive(Clone, Copy)]
pub struct Required {
    name: &'static str,
    /// A likely value, for the error's help.
    example: &'static str,
    /// The place of what needs it.
    owner: Span,
}

impl Required {
    pub fn new(name: &'static str, example: &'static str, owner: Span) -> Self {
        Self {
            name,
            example,
            owner,
        }
    }
}

impl<'t, 's> Attributes<'t, 's> {
    /// Checks that `entries`, which belong to an `owner`, set only the `known` attributes and `scopes`, each once.
    pub fn new(
        owner: &str,
        entries: &'t [Entry<'s>],
        known: &[&str],
        scopes: &[&str],
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut places = [None; MAX_KNOWN];
        for entry in entries {
            let (name, is_given_a_type) = match entry {
                Entry::Attribute(name, _) => (name, false),
                Entry::Definition(name, _) => (name, true),
                Entry::Declaration(_) => continue,
            };
            let mut allowed = known.iter().chain(scopes);
            let Some(index) = allowed.position(|allowed| *allowed == name.text) else {
                diagnostics.push(unknown(owner, name, &[known, scopes].concat()));
                continue;
            };
            let takes_a_type = index >= known.len();
            if let Some(earlier) = places[index] {
                let message = format!("`{}` is set twice", name.text);
                diagnostics
                    .push(Diagnostic::repeated(message, name.span, earlier).help("remove one"));
            } else if is_given_a_type != takes_a_type {
                diagnostics.push(wrong_form(name, takes_a_type));
            }
            places[index] = Some(name.span);
        }
        Self { entries }
    }

    /// The attributes in `entries`, whatever their names.
    pub fn unchecked(entries: &'t [Entry<'s>]) -> Self {
        Self { entries }
    }

    /// Each attribute's name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&'t Path<'s>, &'t Expression<'s>)> + use<'t, 's> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Attribute(name, value) => Some((name, value)),
            Entry::Definition(..) | Entry::Declaration(_) => None,
        })
    }

    /// The attribute `name`, unless it is absent or left empty.
    pub fn find(&self, name: &str) -> Option<&'t Expression<'s>> {
        self.iter()
            .find(|(key, value)| key.text == name && !matches!(value.value, Value::Nothing))
            .map(|(_, value)| value)
    }

    /// The attribute `name`, as `read` understands it. `None` if it is absent or wrong.
    pub fn get<T>(
        &self,
        name: &str,
        diagnostics: &mut Diagnostics,
        read: impl FnOnce(&'t Expression<'s>) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        diagnostics.take(read(self.find(name)?))
    }

    /// The attribute as [`get`](Self::get) gives it, with an error if it is absent.
    pub fn require<T>(
        &self,
        required: Required,
        diagnostics: &mut Diagnostics,
        read: impl FnOnce(&'t Expression<'s>) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        let Required {
            name,
            example,
            owner,
        } = required;
        if self.find(name).is_none() {
            let error =
                Diagnostic::error(format!("`{name}` is missing")).label(owner, "this needs it");
            diagnostics.push(error.help(format!("add, for example, `{name} = {example};`")));
        }
        self.get(name, diagnostics, read)
    }
}

fn unknown(owner: &str, name: &Path, allowed: &[&str]) -> Diagnostic {
    let otherwise = format!("the attributes of `{owner}` are {}", allowed.join(", "));
    Diagnostic::warning(format!("unknown attribute `{}`", name.text))
        .label(name.span, "ignored")
        .help(suggest::help(
            &name.text,
            allowed.iter().copied(),
            &otherwise,
        ))
}

fn wrong_form(name: &Path, takes_a_type: bool) -> Diagnostic {
    let (needed, form) = if takes_a_type {
        ("a type", ":= struct { ... }")
    } else {
        ("a value", "= ...")
    };
    Diagnostic::error(format!("`{}` takes {needed}", name.text))
        .at(name.span)
        .help(format!("write `{} {form};`", name.text))
}
