//! Choosing events and fields by name.

use wildmatch::WildMatch;

use crate::model::{EventClass, Field, Metadata};
use crate::report::Report;
use crate::suggest;

/// Patterns for names, in which `*` stands for any text and `?` for any one character.
#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<(String, WildMatch)>);

impl Patterns {
    /// These patterns.
    pub fn new(patterns: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self(
            patterns
                .into_iter()
                .map(|text| (text.as_ref().to_owned(), WildMatch::new(text.as_ref())))
                .collect(),
        )
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether any matches `name`.
    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|(_, pattern)| pattern.matches(name))
    }

    /// Whether `name` is chosen: by a pattern, or because there are none.
    pub fn chooses(&self, name: &str) -> bool {
        self.is_empty() || self.matches(name)
    }

    /// Checks that each pattern matches one of `names`, which are those of a `kind` of thing.
    ///
    /// # Errors
    /// For the first that does not, with the name that it comes closest to.
    pub fn require_matches(&self, kind: &str, names: &[&str]) -> Result<(), Report> {
        let unmatched = self
            .0
            .iter()
            .find(|(_, pattern)| !names.iter().any(|name| pattern.matches(name)));
        let Some((text, _)) = unmatched else {
            return Ok(());
        };
        let has_part = names.iter().any(|name| name.contains(text.as_str()));
        let examples = names
            .iter()
            .filter(|name| !has_part || name.contains(text.as_str()))
            .take(3);
        let examples: Vec<_> = examples.map(|name| format!("`{name}`")).collect();
        let otherwise = match examples.as_slice() {
            [] => format!("there are no {kind}s"),
            _ if text.contains(',') => {
                "a comma separates nothing: give each pattern by itself".to_owned()
            }
            _ => format!(
                "a pattern matches a whole name, such as {}; `*` stands for any text",
                examples.join(", ")
            ),
        };
        Err(Report::error(
            format!("no {kind} matches `{text}`"),
            suggest::help(text, names.iter().copied(), &otherwise),
        ))
    }
}

/// The events that get generated code, and the payload fields that are left out of it.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Patterns for event names.
    pub events: Patterns,
    /// Patterns for `EVENT.FIELD`.
    pub skipped_fields: Patterns,
    /// Patterns for the `EVENT.FIELD` that a recording may lack.
    pub optional_fields: Patterns,
}

impl Selection {
    /// Whether `member`, of the payload of `event`, is left out.
    pub fn skips(&self, event: &EventClass, member: &Field) -> bool {
        !self.skipped_fields.is_empty() && self.skipped_fields.matches(&qualified(event, member))
    }

    /// Whether a recording may lack `member`, of the payload of `event`.
    pub fn is_optional(&self, event: &EventClass, member: &Field) -> bool {
        !self.optional_fields.is_empty() && self.optional_fields.matches(&qualified(event, member))
    }

    /// Checks that each pattern matches something.
    ///
    /// # Errors
    /// For the first that does not.
    pub fn check(&self, metadata: &Metadata) -> Result<(), Report> {
        self.events.require_matches(
            "event",
            &metadata
                .events()
                .map(|event| event.name.as_str())
                .collect::<Vec<_>>(),
        )?;
        if self.skipped_fields.is_empty() && self.optional_fields.is_empty() {
            return Ok(());
        }
        let chosen = metadata
            .events()
            .filter(|event| self.events.chooses(&event.name));
        let fields: Vec<_> = chosen
            .flat_map(|event| {
                event
                    .payload
                    .iter()
                    .flat_map(Field::members)
                    .map(move |member| qualified(event, member))
            })
            .collect();
        let fields = Vec::from_iter(fields.iter().map(String::as_str));
        self.skipped_fields.require_matches("field", &fields)?;
        self.optional_fields.require_matches("field", &fields)
    }
}

fn qualified(event: &EventClass, member: &Field) -> String {
    format!("{}.{}", event.name, member.name())
}
