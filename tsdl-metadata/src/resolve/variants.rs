//! Settling which values of its tag select each option of a variant, and the content of an optional field.

use std::collections::HashMap;

use super::bit_fields::Packer;
use super::instantiate::Instantiator;
use super::references::Found;
use crate::declarations::{Body, Optional, Path};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{
    Choice, Enumeration, Field, Name, RangeIndex, Reference, Type, ValueRange, Variant,
};

impl<'d> Instantiator<'_, '_, 'd> {
    pub fn variant(&mut self, body: &'d Body, path: &Path) -> Option<Type> {
        let tag = self.follow(path);
        let mut options = Vec::new();
        self.each_member(body, true, |_, member, field| match member.width {
            Some(width) => options.extend(Packer::new().pack(field, width)),
            None => options.push(field),
        });
        let tag = tag?;
        let has_every_option = options.len() == body.members.len();
        let has_ranges = body
            .members
            .iter()
            .any(|option| !option.selected_by.is_empty());
        let choices = if !has_ranges {
            self.choices_by_label(options, has_every_option, &tag, path)?
        } else if has_every_option {
            self.choices_by_range(options, body, &tag, path)?
        } else {
            return None;
        };
        let has_labels = |enumeration: &Enumeration| has_label_for_each(enumeration, &choices);
        Some(Type::Variant(Box::new(Variant {
            name: body.name.clone(),
            is_labelled: !has_ranges || tag.enumeration.as_deref().is_some_and(has_labels),
            tag: tag.reference,
            choices,
            is_optional: false,
            exported_slots: Vec::new(),
            index: RangeIndex::default(),
        })))
    }

    fn choices_by_label(
        &mut self,
        options: Vec<Field>,
        has_every_option: bool,
        tag: &Found,
        path: &Path,
    ) -> Option<Vec<Choice>> {
        let Some(enumeration) = &tag.enumeration else {
            let message = format!("the tag `{}` is not an enumeration", path.target);
            let help = "declare it as `enum : uint8_t { ... }`, with a label for each option";
            return self.fail(Diagnostic::error(message).at(path.span).help(help));
        };
        self.totals.spend_on_labels(enumeration, 32, path.span)?;
        let choices = labelled_choices(options, enumeration);
        if choices.is_empty() && has_every_option {
            let message = format!("no label of the tag `{}` selects an option", path.target);
            let help = "give each option the name of a label";
            return self.fail(Diagnostic::error(message).at(path.span).help(help));
        }
        (!choices.is_empty()).then_some(choices)
    }

    fn choices_by_range(
        &mut self,
        options: Vec<Field>,
        body: &Body,
        tag: &Found,
        path: &Path,
    ) -> Option<Vec<Choice>> {
        if tag.integer.is_none() || tag.reference.is_boolean {
            let message = format!("the selector `{}` is not an integer", path.target);
            let help = "a variant needs an integer of at most 64 bits";
            return self.fail(Diagnostic::error(message).at(path.span).help(help));
        }
        if let Some(enumeration) = &tag.enumeration {
            self.totals.spend_on_labels(enumeration, 32, path.span)?;
        }
        let mut choices = Vec::new();
        for (field, option) in options.into_iter().zip(&body.members) {
            let ranges = self.selecting_ranges(&option.selected_by, &tag.reference, option.span)?;
            choices.push(Choice { ranges, field });
        }
        Some(choices)
    }

    /// `ranges`, if there are any and an integer with the signedness of `selector` can have their values.
    fn selecting_ranges(
        &mut self,
        ranges: &[ValueRange],
        selector: &Reference,
        span: Span,
    ) -> Option<Vec<ValueRange>> {
        self.totals.spend(0, 32 * ranges.len(), span)?;
        let limits = selector.limits_of_sign();
        let is_valid = |range: &ValueRange| {
            range.intersection(&limits) == Some(*range) && range.low <= range.high
        };
        if !ranges.is_empty() && ranges.iter().all(is_valid) {
            return Some(ranges.to_vec());
        }
        let message = format!(
            "this needs ranges of values that the selector `{}` can have",
            selector.path
        );
        let help = format!(
            "give `selector-field-ranges` from {} to {}",
            limits.low, limits.high
        );
        self.fail(Diagnostic::error(message).at(span).help(help))
    }

    pub fn optional(&mut self, optional: &'d Optional) -> Option<Type> {
        let path = &optional.selector;
        // Both are expanded before either may fail, so that the errors of both are reported.
        let selector = self.follow(path);
        let content = self.member(&optional.content);
        let (selector, content) = (selector?, content?);
        let Some(integer) = selector.integer else {
            let message = format!(
                "the selector `{}` is neither a boolean nor an integer",
                path.target
            );
            let help = "name one, of at most 64 bits";
            return self.fail(Diagnostic::error(message).at(path.span).help(help));
        };
        let declared = &optional.content.selected_by;
        let present = if !selector.reference.is_boolean {
            self.selecting_ranges(declared, &selector.reference, optional.content.span)?
        } else if declared.is_empty() {
            integer.range().without(&[ValueRange::single(0)])
        } else {
            let message = format!(
                "the selector `{}` is a boolean, which has no ranges",
                path.target
            );
            return self.fail(
                Diagnostic::error(message)
                    .at(path.span)
                    .help("remove `selector-field-ranges`"),
            );
        };
        let mut absent = integer.range().without(&present);
        if absent.is_empty() {
            // A choice needs some values. The content comes first and has these too, so they never select this one.
            absent.clone_from(&present);
        }
        let nothing = Field::new(Optional::ABSENT, Field::empty().ty.clone(), 1);
        Some(Type::Variant(Box::new(Variant {
            name: None,
            tag: selector.reference,
            choices: vec![
                Choice {
                    ranges: present,
                    field: content,
                },
                Choice {
                    ranges: absent,
                    field: nothing,
                },
            ],
            is_optional: true,
            is_labelled: false,
            exported_slots: Vec::new(),
            index: RangeIndex::default(),
        })))
    }
}

fn ranges_by_label(enumeration: &Enumeration) -> HashMap<&str, &Vec<ValueRange>> {
    let mappings = enumeration.mappings.iter();
    mappings
        .map(|mapping| (mapping.label.as_str(), &mapping.ranges))
        .collect()
}

/// Whether `tag` has the name of each choice as a label for just the values that select it.
fn has_label_for_each(tag: &Enumeration, choices: &[Choice]) -> bool {
    let labels = ranges_by_label(tag);
    choices
        .iter()
        .all(|choice| labels.get(choice.field.name()) == Some(&&choice.ranges))
}

/// The options that the tag can select. Tracers escape the name of an option and its label alike, or only one of them.
fn labelled_choices(options: Vec<Field>, tag: &Enumeration) -> Vec<Choice> {
    let mut unused_labels = ranges_by_label(tag);
    let exact_matches: Vec<_> = options
        .iter()
        .map(|option| unused_labels.remove(option.spelling()))
        .collect();
    let mut choices = Vec::new();
    for (mut field, exact_match) in options.into_iter().zip(exact_matches) {
        let ranges = exact_match.or_else(|| {
            // Other tools need the option to be spelled as its label is, so printed metadata has it so.
            if let Some(ranges) = unused_labels.remove(field.name()) {
                field.name = field.name().into();
                return Some(ranges);
            }
            let escaped = format!("_{}", field.name());
            let ranges = unused_labels.remove(&*escaped)?;
            field.name = Name::spelled(&escaped, true);
            Some(ranges)
        });
        if let Some(ranges) = ranges {
            choices.push(Choice {
                ranges: ranges.clone(),
                field,
            });
        }
    }
    choices
}
