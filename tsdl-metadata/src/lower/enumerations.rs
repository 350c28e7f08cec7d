//! Declaring enumerations.

use std::collections::HashMap;
use std::sync::Arc;

use super::declare::Declarer;
use super::declared::Declared;
use crate::diagnostic::Diagnostic;
use crate::model::{Enumeration, Integer, Mapping, Type, ValueRange};
use crate::syntax::tree::{Enum, Enumerator};

impl<'s> Declarer<'s, '_> {
    pub fn enumeration(&mut self, syntax: &Enum<'s>) -> Declared<'s> {
        let name = syntax
            .name
            .map(|name| (format!("enum {}", name.text), name.span));
        let Some(enumerators) = &syntax.body else {
            return name.map_or(Declared::Invalid, |(name, span)| self.lookup(&name, span));
        };
        let (container, span) = match &syntax.container {
            Some(specifiers) => (self.specified(specifiers), specifiers.span),
            None => (self.lookup("int", syntax.keyword), syntax.keyword),
        };
        let ty = match container.integer().filter(|(integer, _)| integer.bits <= 64) {
            Some((container, alignment)) => {
                let (name, mappings) =
                    (syntax.name.map(|name| name.text.to_owned()), self.mappings(enumerators, &container));
                Declared::Leaf(Type::Enumeration(Arc::new(Enumeration { name, container, mappings })), alignment)
            }
            None if matches!(container, Declared::Invalid) => container,
            None => self.invalid(
                Diagnostic::error("an enumeration needs an integer type of at most 64 bits")
                    .at(span)
                    .help("name one after a colon, as in `enum : uint8_t { ... }`; without, it is `int`"),
            ),
        };
        if let Some((name, span)) = name {
            self.define(name.into(), span, ty.clone());
        }
        ty
    }

    fn mappings(&mut self, enumerators: &[Enumerator], container: &Integer) -> Vec<Mapping> {
        let (mut mappings, mut indices) = (Vec::new(), HashMap::new());
        let mut next = 0;
        for enumerator in enumerators {
            // A label without a value stays, so that a variant that uses it draws no second error.
            let range = self
                .diagnostics
                .take(range(enumerator, next, container))
                .unwrap_or(ValueRange { low: 0, high: 0 });
            next = range.high + 1;
            let index = *indices.entry(&enumerator.label).or_insert_with(|| {
                mappings.push(Mapping {
                    label: enumerator.label.to_string(),
                    ranges: Vec::new(),
                });
                mappings.len() - 1
            });
            mappings[index].ranges.push(range);
        }
        mappings
    }
}

fn range(
    enumerator: &Enumerator,
    next: i128,
    container: &Integer,
) -> Result<ValueRange, Diagnostic> {
    let (range, span) = match &enumerator.range {
        None => (
            ValueRange {
                low: next,
                high: next,
            },
            enumerator.span,
        ),
        Some((low, high)) => {
            let high = high.as_ref().unwrap_or(low);
            (
                ValueRange {
                    low: low.number()?,
                    high: high.number()?,
                },
                low.span.to(high.span),
            )
        }
    };
    let (label, limits) = (&enumerator.label, container.range());
    if range.low > range.high {
        Err(
            Diagnostic::error(format!("the range of `{label}` is empty"))
                .at(span)
                .help("put the lower value first"),
        )
    } else if !limits.contains(range.low) || !limits.contains(range.high) {
        let help = format!(
            "its integer type holds {} to {}: choose another",
            limits.low, limits.high
        );
        Err(Diagnostic::error(format!(
            "the value of `{label}` does not fit the enumeration"
        ))
        .at(span)
        .help(help))
    } else {
        Ok(range)
    }
}
