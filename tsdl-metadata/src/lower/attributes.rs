//! The `name = value;` entries of blocks and scalar types.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::limits::MAX_ALIGNMENT;
use crate::model::{ByteOrder, Uuid};
use crate::suggest;
use crate::syntax::tree::{Entry, Expression, Path, Value};

/// The attributes of one block or type, whose names have been checked.
pub struct Attributes<'t, 's> {
    entries: &'t [Entry<'s>],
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
        let mut seen = [None; 16];
        for entry in entries {
            let (name, is_scope) = match entry {
                Entry::Attribute(name, _) => (name, false),
                Entry::Definition(name, _) => (name, true),
                Entry::Declaration(_) => continue,
            };
            let text = &*name.text;
            let Some(index) = known.iter().chain(scopes).position(|known| *known == text) else {
                diagnostics.push(unknown(owner, name, known, scopes));
                continue;
            };
            if let Some(first) = seen[index].replace(name.span) {
                diagnostics.push(
                    Diagnostic::repeated(format!("`{text}` is set twice"), name.span, first)
                        .help("remove one"),
                );
            } else if is_scope != (index >= known.len()) {
                let (needed, form) = if is_scope {
                    ("a value", "= ...")
                } else {
                    ("a type", ":= struct { ... }")
                };
                let error = Diagnostic::error(format!("`{text}` takes {needed}")).at(name.span);
                diagnostics.push(error.help(format!("write `{text} {form};`")));
            }
        }
        Self { entries }
    }

    /// The attributes in `entries`, whatever their names.
    pub fn unchecked(entries: &'t [Entry<'s>]) -> Self {
        Self { entries }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'t Path<'s>, &'t Expression<'s>)> + use<'t, 's> {
        self.entries.iter().filter_map(|entry| {
            if let Entry::Attribute(name, value) = entry {
                Some((name, value))
            } else {
                None
            }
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

    /// [`get`](Self::get) for an attribute that the thing at `owner` must have. `example` is a likely value.
    pub fn require<T>(
        &self,
        (owner, name, example): (Span, &str, &str),
        diagnostics: &mut Diagnostics,
        read: impl FnOnce(&'t Expression<'s>) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        if self.find(name).is_none() {
            let error =
                Diagnostic::error(format!("`{name}` is missing")).label(owner, "this needs it");
            diagnostics.push(error.help(format!("add, for example, `{name} = {example};`")));
        }
        self.get(name, diagnostics, read)
    }
}

fn unknown(owner: &str, name: &Path, known: &[&str], scopes: &[&str]) -> Diagnostic {
    let all = || known.iter().chain(scopes).copied();
    let otherwise = format!(
        "the attributes of `{owner}` are {}",
        all().collect::<Vec<_>>().join(", ")
    );
    Diagnostic::warning(format!("unknown attribute `{}`", name.text))
        .label(name.span, "ignored")
        .help(suggest::help(&name.text, all(), &otherwise))
}

impl Expression<'_> {
    fn mismatch(&self, expected: &str) -> Diagnostic {
        let error = Diagnostic::error(format!("expected {expected}")).at(self.span);
        match &self.value {
            Value::Quoted(text) => error.help(format!("remove the quotes if you mean `{text}`")),
            _ => error.help(format!("write {expected} here")),
        }
    }

    pub(super) fn number(&self) -> Result<i128, Diagnostic> {
        match self.value {
            Value::Number {
                negative,
                magnitude,
            } => Ok(if negative {
                -i128::from(magnitude)
            } else {
                magnitude.into()
            }),
            _ => Err(self.mismatch("a number")),
        }
    }

    pub(super) fn within<T: TryFrom<i128> + PartialOrd + Display>(
        &self,
        range: RangeInclusive<T>,
    ) -> Result<T, Diagnostic> {
        let number = self.number()?;
        T::try_from(number)
            .ok()
            .filter(|value| range.contains(value))
            .ok_or_else(|| {
                let help = format!("give a number from {} to {}", range.start(), range.end());
                Diagnostic::error(format!("{number} is out of range"))
                    .at(self.span)
                    .help(help)
            })
    }

    pub(super) fn unsigned(&self) -> Result<u64, Diagnostic> {
        self.within(0..=u64::MAX)
    }

    pub(super) fn signed(&self) -> Result<i64, Diagnostic> {
        self.within(i64::MIN..=i64::MAX)
    }

    pub(super) fn alignment(&self) -> Result<u32, Diagnostic> {
        let bits = self.within(1..=MAX_ALIGNMENT)?;
        let help = "an alignment counts bits: 1 packs bits, 8 packs bytes";
        let error = || {
            Diagnostic::error(format!("the alignment {bits} is not a power of two"))
                .at(self.span)
                .help(help)
        };
        bits.is_power_of_two().then_some(bits).ok_or_else(error)
    }

    /// A string, with or without quotes.
    pub(super) fn text(&self) -> Result<String, Diagnostic> {
        match &self.value {
            Value::Quoted(text) | Value::Path(text) => Ok(text.to_string()),
            _ => Err(self.mismatch("a name or a string")),
        }
    }

    pub(super) fn uuid(&self) -> Result<Uuid, Diagnostic> {
        let help = "write 32 hexadecimal digits as \"aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa\"";
        Uuid::parse(&self.text()?)
            .ok_or_else(|| Diagnostic::error("invalid UUID").at(self.span).help(help))
    }

    /// The value of the first of `options` that has this spelling among its words.
    pub(super) fn one_of<T: Copy>(&self, options: &[(&[&str], T)]) -> Result<T, Diagnostic> {
        let is_spelt = |word: &&str| match &self.value {
            Value::Path(text) => word.eq_ignore_ascii_case(text),
            Value::Number {
                negative: false,
                magnitude,
            } => word.parse() == Ok(*magnitude),
            _ => false,
        };
        options
            .iter()
            .find(|(words, _)| words.iter().any(is_spelt))
            .map(|(_, value)| *value)
            .ok_or_else(|| {
                let names: Vec<_> = options
                    .iter()
                    .map(|(words, _)| format!("`{}`", words[0]))
                    .collect();
                self.mismatch(&format!("one of {}", names.join(", ")))
            })
    }

    pub(super) fn boolean(&self) -> Result<bool, Diagnostic> {
        self.one_of(&[(&["true", "1"], true), (&["false", "0"], false)])
    }

    pub(super) fn byte_order(&self, native: ByteOrder) -> Result<ByteOrder, Diagnostic> {
        self.one_of(&[
            (&["le"], ByteOrder::Little),
            (&["be", "network"], ByteOrder::Big),
            (&["native"], native),
        ])
    }
}
