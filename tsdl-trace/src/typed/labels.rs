//! Whether a compiled enumeration gives recorded values their own labels.

use std::collections::HashMap;

use tsdl_metadata::model::{Enumeration, Mapping, ValueRange};

/// Two labels that have one name and other values, or other names and a value in common.
pub struct Conflict<'e> {
    pub compiled: &'e Mapping,
    pub recorded: &'e Mapping,
}

/// The first recorded label whose values would get another label, or lose this one, in the compiled enumeration.
pub fn conflicting_labels<'e>(
    compiled: &'e Enumeration,
    recorded: &'e Enumeration,
) -> Option<Conflict<'e>> {
    let by_label: HashMap<_, _> = compiled
        .mappings
        .iter()
        .map(|mapping| (&mapping.label, mapping))
        .collect();
    recorded.mappings.iter().find_map(|recorded| {
        let shares_a_value = |other: &&Mapping| {
            let mut ranges = other.ranges.iter();
            ranges.any(|range| recorded.ranges.iter().any(|own| own.overlaps(range)))
        };
        let compiled = match by_label.get(&recorded.label) {
            Some(&namesake) => Some(namesake).filter(|it| it.ranges != recorded.ranges),
            None => compiled.mappings.iter().find(shares_a_value),
        }?;
        Some(Conflict { compiled, recorded })
    })
}

/// What `mapping` means, as words to put after the name of its type.
pub fn meaning(mapping: &Mapping) -> String {
    let in_words = |range: &ValueRange| {
        if range.low == range.high {
            range.low.to_string()
        } else {
            format!("{} to {}", range.low, range.high)
        }
    };
    let values = Vec::from_iter(mapping.ranges.iter().map(in_words)).join(" or ");
    format!(" in which `{}` is {values}", mapping.label.escape_debug())
}
