//! Reading the value of an attribute as what the attribute needs.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::diagnostic::Diagnostic;
use crate::limits::MAX_ALIGNMENT;
use crate::model::{ByteOrder, Uuid};
use crate::tsdl::syntax::tree::{Expression, Value};

impl Expression<'_> {
    fn mismatch(&self, expected: &str) -> Diagnostic {
        let error = Diagnostic::error(format!("expected {expected}")).at(self.span);
        match &self.value {
            Value::Quoted(text) => error.help(format!("remove the quotes if you mean `{text}`")),
            _ => error.help(format!("write {expected} here")),
        }
    }

    pub(super) fn number(&self) -> Result<i128, Diagnostic> {
        let Value::Number {
            negative,
            magnitude,
        } = self.value
        else {
            return Err(self.mismatch("a number"));
        };
        let magnitude = i128::from(magnitude);
        Ok(if negative { -magnitude } else { magnitude })
    }

    pub(super) fn within<T>(&self, range: RangeInclusive<T>) -> Result<T, Diagnostic>
    where
        T: TryFrom<i128> + PartialOrd + Display,
    {
        let number = self.number()?;
        if let Ok(value) = T::try_from(number)
            && range.contains(&value)
        {
            return Ok(value);
        }
        let error = Diagnostic::error(format!("{number} is out of range")).at(self.span);
        let help = format!("give a number from {} to {}", range.start(), range.end());
        Err(error.help(help))
    }

    pub(super) fn unsigned(&self) -> Result<u64, Diagnostic> {
        self.within(0..=u64::MAX)
    }

    pub(super) fn signed(&self) -> Result<i64, Diagnostic> {
        self.within(i64::MIN..=i64::MAX)
    }

    pub(super) fn alignment(&self) -> Result<u32, Diagnostic> {
        let bits = self.within(1..=MAX_ALIGNMENT)?;
        if bits.is_power_of_two() {
            return Ok(bits);
        }
        let error = Diagnostic::error(format!("the alignment {bits} is not a power of two"));
        let help = "an alignment counts bits: 1 packs bits, 8 packs bytes";
        Err(error.at(self.span).help(help))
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

    /// Whether this is `word`, in any case, or the number that `word` spells.
    fn is_spelled(&self, word: &str) -> bool {
        match &self.value {
            Value::Path(text) => word.eq_ignore_ascii_case(text),
            Value::Number {
                negative: false,
                magnitude,
            } => word.parse() == Ok(*magnitude),
            _ => false,
        }
    }

    /// The value of the first of `options` that has this spelling among its words.
    pub(super) fn one_of<T: Copy>(&self, options: &[(&[&str], T)]) -> Result<T, Diagnostic> {
        for (words, value) in options {
            if words.iter().any(|word| self.is_spelled(word)) {
                return Ok(*value);
            }
        }
        let names: Vec<_> = options
            .iter()
            .map(|(words, _)| format!("`{}`", words[0]))
            .collect();
        Err(self.mismatch(&format!("one of {}", names.join(", "))))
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
