//! Deciding whether a recorded scope can be read as a compiled one. Every doubt is a refusal.

use std::collections::HashMap;
use std::rc::Rc;

use tsdl_metadata::model::{
    Enumeration, Field, Integer, Length, Role, Scope, Slot, Type, ValueRange, Variant,
};
use tsdl_metadata::plan::{Count, KnownAlignment, have_same_layout};

use super::convert::{Conversion, Recipe};
use crate::classes::class::Class;
use crate::report::mismatch::Mismatch;

/// How to turn a scope of `class` into the `compiled` one: `None` if it already is.
pub fn scope(
    compiled: Option<&Field>,
    class: Class,
    scope: Scope,
    is_skipped: &dyn Fn(&Field) -> bool,
) -> Result<Option<Rc<Conversion>>, Vec<Mismatch>> {
    let (compiled, recorded) = (
        compiled.unwrap_or(Field::empty()),
        class.scope(scope).unwrap_or(Field::empty()),
    );
    let mut matcher = Matcher {
        event: class.name(),
        path: Vec::new(),
        sources: HashMap::new(),
        derived: HashMap::new(),
        mismatches: Vec::new(),
    };
    let recipe = matcher.members(compiled, recorded, is_skipped);
    if !matcher.mismatches.is_empty() {
        return Err(matcher.mismatches);
    }
    // A generated decoder may count on starting at a byte.
    let is_aligned = compiled.alignment >= 8 || start(class, scope) == KnownAlignment::BYTE;
    Ok(
        (!(is_aligned && !compiled.reads_outside && starts_alike(compiled, recorded)))
            .then(|| Rc::new(Conversion::new(compiled.clone(), recorded, recipe))),
    )
}

fn start(class: Class, scope: Scope) -> KnownAlignment {
    let plan = class.plan();
    match scope {
        Scope::CommonContext => plan.common_context,
        Scope::SpecificContext => plan.specific_context,
        _ => plan.entries(class.model()).payload,
    }
}

/// Whether the compiled scope's decoder finds its fields in the recorded one. More may follow them.
fn starts_alike(compiled: &Field, recorded: &Field) -> bool {
    let (ours, theirs) = (compiled.members(), recorded.members());
    ours.is_empty()
        || compiled.alignment == recorded.alignment
            && ours.len() <= theirs.len()
            && ours
                .iter()
                .zip(theirs)
                .all(|(ours, theirs)| have_same_layout(ours, theirs))
}

struct Matcher<'a> {
    event: &'a str,
    path: Vec<&'a str>,
    /// For each compiled length or tag, what in the recording gives it its value.
    sources: HashMap<Slot, Vec<Count>>,
    /// The compiled lengths and tags that only their users give a value, with their types.
    derived: HashMap<Slot, Integer>,
    mismatches: Vec<Mismatch>,
}

impl<'a> Matcher<'a> {
    fn refuse(&mut self, compiled: &Field, recorded: Option<&Field>, why: &str) -> Recipe {
        let path: Vec<_> = self
            .path
            .iter()
            .copied()
            .filter(|name| !name.is_empty())
            .collect();
        let (compiled, recorded) = (
            compiled.ty.to_string(),
            recorded.map(|recorded| format!("{}{why}", recorded.ty)),
        );
        self.mismatches.push(Mismatch {
            event: self.event.to_owned(),
            field: path.join("."),
            compiled,
            recorded,
        });
        Recipe::Zero
    }

    fn members(
        &mut self,
        compiled: &'a Field,
        recorded: &Field,
        is_skipped: &dyn Fn(&Field) -> bool,
    ) -> Recipe {
        let members = compiled
            .members()
            .iter()
            .zip(compiled.derived_members())
            .map(|(member, user)| {
                let index = recorded
                    .members()
                    .iter()
                    .position(|other| other.name() == member.name());
                if user.is_some() || is_skipped(member) || member.role == Some(Role::Padding) {
                    member.walk(&mut |field| {
                        self.derived.extend(
                            field
                                .local_slot
                                .map(Slot::Local)
                                .zip(field.integer().copied()),
                        )
                    });
                    return (None, Recipe::Zero);
                }
                self.path.push(member.name());
                let recipe = match index {
                    Some(index) => self.field(member, &recorded.members()[index]),
                    None => self.refuse(member, None, ""),
                };
                self.path.pop();
                (index, recipe)
            });
        Recipe::Struct(members.collect())
    }

    fn field(&mut self, compiled: &'a Field, recorded: &Field) -> Recipe {
        let why = match (&compiled.ty, &recorded.ty) {
            (Type::Struct(_), Type::Struct(_)) => {
                return self.members(compiled, recorded, &|_| false);
            }
            (Type::Array(ours), Type::Array(theirs))
                if self.takes_length(&ours.length, Some(&theirs.length)) =>
            {
                return Recipe::Array(Box::new(self.field(&ours.element, &theirs.element)));
            }
            (Type::Variant(ours), Type::Variant(theirs)) => match self.variant(ours, theirs) {
                Some(recipe) => return recipe,
                None => " with other options or another tag",
            },
            (Type::String, Type::String | Type::Text(_)) => return Recipe::Copy,
            (Type::Text(Length::Fixed(ours)), Type::Text(Length::Fixed(theirs)))
                if theirs <= ours =>
            {
                return Recipe::Copy;
            }
            (Type::Text(ours @ Length::Field(_)), Type::Text(theirs))
                if self.takes_length(ours, Some(theirs)) =>
            {
                return Recipe::Copy;
            }
            (Type::Text(ours @ Length::Field(_)), Type::String)
                if self.takes_length(ours, None) =>
            {
                return Recipe::Copy;
            }
            (Type::Array(_), Type::Array(_)) | (Type::Text(_), Type::Text(_)) => {
                " with another length"
            }
            (Type::Float(ours), Type::Float(theirs)) => {
                let is_same = (ours.exponent, ours.mantissa) == (theirs.exponent, theirs.mantissa);
                if is_same
                    || (ours.is_native() && theirs.is_native() && theirs.bits() < ours.bits())
                {
                    return Recipe::Copy;
                }
                ""
            }
            (Type::Enumeration(ours), Type::Enumeration(theirs)) if !labels_agree(ours, theirs) => {
                " whose labels have other values"
            }
            _ if compiled
                .integer()
                .zip(recorded.integer())
                .is_some_and(|(ours, theirs)| holds(ours, theirs)) =>
            {
                compiled.local_slot.into_iter().for_each(|slot| {
                    _ = self.sources.insert(
                        Slot::Local(slot),
                        recorded.slots().map(Count::Slot).collect(),
                    )
                });
                return Recipe::Copy;
            }
            _ => "",
        };
        self.refuse(compiled, Some(recorded), why)
    }

    /// Whether the compiled `slot` always has the value of the recorded `source`. Its first user may decide that.
    fn follows(&mut self, slot: Slot, source: Option<Count>) -> bool {
        match self.sources.get(&slot) {
            Some(sources) => source.is_some_and(|source| sources.contains(&source)),
            None => self
                .sources
                .insert(slot, source.into_iter().collect())
                .is_none(),
        }
    }

    /// Whether a compiled length can be the recorded one, which a string lacks.
    fn takes_length(&mut self, ours: &Length, theirs: Option<&Length>) -> bool {
        let reference = match (ours, theirs) {
            (Length::Field(reference), _) => reference,
            (Length::Fixed(ours), theirs) => return theirs == Some(&Length::Fixed(*ours)),
        };
        // No event is large enough for more elements than 32 bits count.
        let most = match theirs {
            Some(Length::Fixed(count)) => *count,
            Some(Length::Field(theirs)) => theirs.highest.min(u32::MAX.into()),
            None => u32::MAX.into(),
        };
        self.derived
            .get(&reference.slot)
            .is_none_or(|ours| ours.range().contains(most.into()))
            && self.follows(reference.slot, theirs.map(Count::from))
    }

    fn variant(&mut self, ours: &'a Variant, theirs: &Variant) -> Option<Recipe> {
        let is_copied =
            matches!(ours.tag.slot, Slot::Local(_)) && !self.derived.contains_key(&ours.tag.slot);
        if !self.follows(ours.tag.slot, Some(Count::Slot(theirs.tag.slot))) {
            return None;
        }
        let options = theirs.choices.iter().map(|choice| {
            let index = ours
                .choices
                .iter()
                .position(|other| other.field.name() == choice.field.name())?;
            // A tag that is copied must select the same option in both. One that is not gets a value that does.
            let is_first = |range: &ValueRange| {
                !ours.choices[..index]
                    .iter()
                    .flat_map(|earlier| &earlier.ranges)
                    .any(|earlier| earlier.overlaps(range))
            };
            let is_within = |range: &ValueRange| {
                ours.choices[index]
                    .ranges
                    .iter()
                    .any(|own| own.low <= range.low && range.high <= own.high)
            };
            let agrees = if is_copied {
                choice
                    .ranges
                    .iter()
                    .all(|range| is_first(range) && is_within(range))
            } else {
                ours.choices[index].ranges.first().is_some_and(is_first)
            };
            self.path.push(ours.choices[index].field.name());
            let recipe = self.field(&ours.choices[index].field, &choice.field);
            self.path.pop();
            agrees.then_some((index, recipe))
        });
        options.collect::<Option<_>>().map(Recipe::Variant)
    }
}

fn holds(ours: &Integer, theirs: &Integer) -> bool {
    match (ours.signed, theirs.signed) {
        // The bits of a wide value do not say whether it is signed.
        _ if theirs.bits > 64 && ours.signed != theirs.signed => false,
        _ if ours.bits > 128 || theirs.bits > 128 => {
            (ours.bits, ours.signed) == (theirs.bits, theirs.signed)
        }
        (true, false) => theirs.bits < ours.bits,
        (false, true) => false,
        _ => theirs.bits <= ours.bits,
    }
}

/// Whether no recorded value gets a compiled label that the recording does not give it, or loses one that it does.
fn labels_agree(ours: &Enumeration, theirs: &Enumeration) -> bool {
    let our_ranges: HashMap<_, _> = ours
        .mappings
        .iter()
        .map(|mapping| (&mapping.label, &mapping.ranges))
        .collect();
    let is_free = |range: &ValueRange| {
        ours.mappings
            .iter()
            .flat_map(|mapping| &mapping.ranges)
            .all(|own| !own.overlaps(range))
    };
    theirs.mappings.iter().all(|mapping| {
        our_ranges.get(&mapping.label).map_or_else(
            || mapping.ranges.iter().all(is_free),
            |ranges| **ranges == mapping.ranges,
        )
    })
}
