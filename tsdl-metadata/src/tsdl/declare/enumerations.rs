//! Declaring enumerations.

use std::collections::HashMap;
use std::sync::Arc;

use super::declarer::Declarer;
use super::hints::missing_container;
use super::named_type::TsdlType;
use crate::declarations::FieldType;
use crate::diagnostic::Diagnostic;
use crate::model::{Enumeration, Integer, Mapping, ValueRange};
use crate::resolve::check_range;
use crate::tsdl::syntax::tree::{Enum, Enumerator, Word};

impl<'s> Declarer<'s, '_> {
    /// Looks an enumeration up or, if it has a body, declares it.
    pub fn enumeration(&mut self, syntax: &Enum<'s>) -> TsdlType {
        let full_name = |name: Word| format!("enum {}", name.text);
        let Some(enumerators) = &syntax.body else {
            return match syntax.name {
                Some(name) => self.lookup(&full_name(name), name.span),
                None => TsdlType::INVALID,
            };
        };
        let ty = match self.container(syntax) {
            Some((container, alignment)) => {
                let enumeration = Arc::new(Enumeration::new(
                    syntax.name.map(|name| name.text.to_owned()),
                    container,
                    self.mappings(enumerators, &container),
                ));
                TsdlType::from(FieldType::Enumeration {
                    enumeration,
                    alignment,
                })
            }
            None => TsdlType::INVALID,
        };
        if let Some(name) = syntax.name {
            self.define(full_name(name).into(), name.span, ty.clone());
        }
        ty
    }

    /// The integer type of an enumeration, and its alignment.
    fn container(&mut self, syntax: &Enum<'s>) -> Option<(Integer, u32)> {
        let (ty, span) = match &syntax.container {
            Some(specifiers) => (self.specified(specifiers), specifiers.span),
            None if self.find("int").is_none() => {
                self.diagnostics
                    .push(missing_container(syntax.keyword, syntax.name));
                return None;
            }
            None => (self.lookup("int", syntax.keyword), syntax.keyword),
        };
        let container = ty.integer().filter(|(integer, _)| integer.bits <= 64);
        if container.is_none() && !ty.is_invalid() {
            let error =
                Diagnostic::error("an enumeration needs an integer type of at most 64 bits");
            let help =
                "name one after a colon, as in `enum : uint8_t { ... }`; without, it is `int`";
            self.diagnostics.push(error.at(span).help(help));
        }
        container
    }

    /// Each label once, with all the ranges that it is given.
    fn mappings(&mut self, enumerators: &[Enumerator], container: &Integer) -> Vec<Mapping> {
        let mut mappings: Vec<Mapping> = Vec::new();
        let mut indices_by_label = HashMap::new();
        let mut next_value = 0;
        for enumerator in enumerators {
            // A label with a wrong value stays, so that a variant that uses it draws no second error.
            let range = self
                .diagnostics
                .take(range(enumerator, next_value, container))
                .unwrap_or(ValueRange { low: 0, high: 0 });
            next_value = range.high + 1;
            let index = *indices_by_label
                .entry(&enumerator.label)
                .or_insert(mappings.len());
            if index == mappings.len() {
                mappings.push(Mapping {
                    label: enumerator.label.to_string(),
                    ranges: Vec::new(),
                });
            }
            mappings[index].ranges.push(range);
        }
        mappings
    }
}

/// The values of `enumerator`. If it states none, it has `next_value`.
fn range(
    enumerator: &Enumerator,
    next_value: i128,
    container: &Integer,
) -> Result<ValueRange, Diagnostic> {
    let (low, high, span) = match &enumerator.range {
        None => (next_value, next_value, enumerator.span),
        Some((low, high)) => {
            let high = high.as_ref().unwrap_or(low);
            (low.number()?, high.number()?, low.span.to(high.span))
        }
    };
    let range = ValueRange { low, high };
    check_range(&enumerator.label, &range, container).map_err(|error| error.at(span))?;
    Ok(range)
}
