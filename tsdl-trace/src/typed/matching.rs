//! Deciding whether a recorded scope can be read as a compiled one. Every doubt is a refusal.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use tsdl_metadata::Selection;
use tsdl_metadata::model::{
    BitMap, Choice, EventClass, Field, Float, Integer, Length, Role, Scope, Slot, Type, ValueRange,
    Variant,
};
use tsdl_metadata::plan::{Count, KnownAlignment, have_same_layout};

use super::convert::Conversion;
use super::labels::{conflicting_labels, meaning};
use super::recipe::{MemberRecipe, OptionRecipe, Recipe};
use crate::classes::class::Class;
use crate::report::mismatch::Mismatch;

/// The conversion that a scope needs, if it needs one, or why it cannot be read as the compiled one.
pub type Matched = Result<Option<Conversion>, Vec<Mismatch>>;

/// What sets two types apart where their names do not show it, as words to put after each name.
struct Difference {
    compiled: String,
    recorded: String,
}

impl Difference {
    /// The names of the types say it all.
    const IN_NAMES: Self = Self {
        compiled: String::new(),
        recorded: String::new(),
    };

    /// Words that fit either type, and so are said once.
    fn mutual(words: &str) -> Self {
        Self {
            compiled: String::new(),
            recorded: format!(" ({words})"),
        }
    }

    fn of_lengths(compiled: &Field, recorded: &Field) -> Self {
        match (compiled.length(), recorded.length()) {
            (Some(Length::Field(_)), _) => {
                Self::mutual("one length field cannot stand for the other")
            }
            _ => Self::IN_NAMES,
        }
    }

    /// What `describe` says of each of two things.
    fn between<T>(compiled: T, recorded: T, describe: impl Fn(T) -> String) -> Self {
        Self {
            compiled: describe(compiled),
            recorded: describe(recorded),
        }
    }
}

/// What a generated struct needs of a member of its scope.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Required,
    /// It is `None` if the recording lacks it.
    Optional,
    /// The struct lacks it.
    Skipped,
}

impl Need {
    /// What code that was generated with `selection` needs of `member`, of the payload of `event`.
    pub fn of(member: &Field, event: &EventClass, selection: &Selection) -> Self {
        if selection.skips(event, member) {
            Self::Skipped
        } else if selection.is_optional(event, member) {
            Self::Optional
        } else {
            Self::Required
        }
    }
}

/// Why the `recorded` scope of `event` cannot be read as the `compiled` one. If it can, there is nothing.
pub fn mismatches(
    event: &str,
    compiled: &Field,
    recorded: &Field,
    need: &dyn Fn(&Field) -> Need,
) -> Vec<Mismatch> {
    let mut matcher = Matcher::new(event);
    matcher.members(compiled, recorded, need);
    matcher.mismatches
}

/// Matches the `scope` of the recorded `class` with the `compiled` one, whose struct has a `need` for each member.
pub fn match_scope(
    compiled: &Field,
    class: Class,
    scope: Scope,
    need: &dyn Fn(&Field) -> Need,
) -> Matched {
    let recorded = class.scope(scope).unwrap_or(Field::empty());
    let mut matcher = Matcher::new(class.name());
    let recipes = matcher.members(compiled, recorded, need);
    if !matcher.mismatches.is_empty() {
        return Err(matcher.mismatches);
    }
    // A generated decoder may count on starting at a byte.
    let starts_on_byte = compiled.alignment >= 8 || start(class, scope) == KnownAlignment::BYTE;
    if starts_on_byte && !compiled.reads_outside && starts_alike(compiled, recorded) {
        return Ok(None);
    }
    Ok(Some(Conversion::new(compiled, recorded, recipes)))
}

/// What is known of where `scope`, which is a context or the payload, starts in the events of `class`.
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
    if compiled.members().is_empty() {
        return true;
    }
    let mut pairs = compiled.members().iter().zip(recorded.members());
    compiled.alignment == recorded.alignment
        && compiled.members().len() <= recorded.members().len()
        && pairs.all(|(compiled, recorded)| have_same_layout(compiled, recorded))
}

struct Matcher<'a> {
    event: &'a str,
    /// The names that lead to the field that is being matched.
    path: Vec<&'a str>,
    /// For each compiled length or tag, what in the recording gives it its value.
    origins: HashMap<Slot, Vec<Count>>,
    /// The compiled lengths and tags that only their users give a value, with their types.
    derived: HashMap<Slot, Integer>,
    mismatches: Vec<Mismatch>,
}

impl<'a> Matcher<'a> {
    fn new(event: &'a str) -> Self {
        Self {
            event,
            path: Vec::new(),
            origins: HashMap::new(),
            derived: HashMap::new(),
            mismatches: Vec::new(),
        }
    }

    /// Notes that the `compiled` type cannot be read from what is `recorded`, if anything is.
    fn refuse(&mut self, compiled: String, recorded: Option<String>) -> Recipe {
        let names = self.path.iter().copied().filter(|name| !name.is_empty());
        self.mismatches.push(Mismatch {
            event: self.event.to_owned(),
            field: names.collect::<Vec<_>>().join("."),
            compiled,
            recorded,
        });
        Recipe::Zero
    }

    fn members(
        &mut self,
        compiled: &'a Field,
        recorded: &Field,
        need: &dyn Fn(&Field) -> Need,
    ) -> Vec<MemberRecipe> {
        let mut recipes = Vec::new();
        for (member, user) in compiled.members().iter().zip(compiled.derived_members()) {
            let need = need(member);
            let is_left_out =
                user.is_some() || need == Need::Skipped || member.role == Some(Role::Padding);
            let is_absent =
                need == Need::Optional && position_of(member, recorded.members()).is_none();
            recipes.push(if is_left_out {
                self.leave_out(member)
            } else if is_absent && !self.has_recorded_tag(member) {
                self.leave_empty(member)
            } else {
                self.member(member, recorded.members())
            });
        }
        recipes
    }

    /// The recipe for a member that the generated struct lacks.
    fn leave_out(&mut self, member: &Field) -> MemberRecipe {
        member.walk(&mut |field| {
            if let (Some(slot), Some(integer)) = (field.local_slot, field.integer()) {
                self.derived.insert(Slot::Local(slot), *integer);
            }
        });
        MemberRecipe {
            recorded: None,
            recipe: Recipe::Zero,
        }
    }

    /// The recipe for an optional member that the recording lacks.
    fn leave_empty(&mut self, member: &Field) -> MemberRecipe {
        // Once it is encoded with a length or a tag of 0, no later user can give that another value.
        for slot in member.outer_slots() {
            self.origins.entry(slot).or_default();
        }
        self.leave_out(member)
    }

    /// Whether a variant in `member` has a tag from the recording, whose value may select none of its options.
    fn has_recorded_tag(&self, member: &Field) -> bool {
        let is_recorded = |slot| {
            self.origins
                .get(&slot)
                .is_some_and(|origins| !origins.is_empty())
        };
        member.any(&|field| {
            matches!(&field.ty, Type::Variant(variant) if !variant.is_optional && is_recorded(variant.tag.slot))
        })
    }

    /// Matches `compiled` with the member of its name among the `recorded` ones.
    fn member(&mut self, compiled: &'a Field, recorded: &[Field]) -> MemberRecipe {
        let index = position_of(compiled, recorded);
        self.path.push(compiled.name());
        let recipe = match index {
            Some(index) => self.field(compiled, &recorded[index]),
            None => self.refuse(compiled.ty.to_string(), None),
        };
        self.path.pop();
        MemberRecipe {
            recorded: index,
            recipe,
        }
    }

    fn field(&mut self, compiled: &'a Field, recorded: &Field) -> Recipe {
        self.try_field(compiled, recorded)
            .unwrap_or_else(|difference| {
                let recorded = format!("{}{}", recorded.ty, difference.recorded);
                self.refuse(
                    format!("{}{}", compiled.ty, difference.compiled),
                    Some(recorded),
                )
            })
    }

    fn try_field(&mut self, compiled: &'a Field, recorded: &Field) -> Result<Recipe, Difference> {
        let other_length = || Difference::of_lengths(compiled, recorded);
        match (&compiled.ty, &recorded.ty) {
            (Type::BitMap(ours), Type::BitMap(theirs)) if !flags_agree(ours, theirs) => {
                Err(Difference::mutual("the flags have other bits"))
            }
            // A truth value may have any bits, and an integer would show them.
            (Type::Integer(_) | Type::Enumeration(_) | Type::BitMap(_), Type::Boolean(_)) => {
                Err(Difference::IN_NAMES)
            }
            (Type::Integer(_) | Type::Enumeration(_) | Type::BitMap(_), _)
            | (Type::Boolean(_), Type::Boolean(_)) => self.integer(compiled, recorded),
            (Type::String, Type::WideText(_)) => Ok(Recipe::Copy),
            (Type::WideText(ours), Type::WideText(theirs)) => {
                let fits = match &ours.length {
                    None => true,
                    Some(length) => {
                        ours.encoding == theirs.encoding
                            && self.takes_text(length, theirs.length.as_ref())
                    }
                };
                fits.then_some(Recipe::Copy).ok_or_else(other_length)
            }
            (Type::Blob(_), Type::Blob(_)) => self.bytes(compiled, recorded),
            (Type::Blob(_), Type::Array(array)) | (Type::Array(array), Type::Blob(_))
                if is_byte(&array.element) =>
            {
                self.bytes(compiled, recorded)
            }
            (Type::Float(compiled), Type::Float(recorded)) if holds_float(compiled, recorded) => {
                Ok(Recipe::Copy)
            }
            (Type::Float(compiled), Type::Float(recorded))
                if compiled.exponent != recorded.exponent && compiled.bits() == recorded.bits() =>
            {
                Err(Difference::between(compiled, recorded, |float| {
                    format!(" with an exponent of {} bits", float.exponent)
                }))
            }
            (Type::String, Type::String | Type::Text(_)) => Ok(Recipe::Copy),
            (Type::Text(compiled), Type::Text(recorded)) => {
                let fits = self.takes_text(compiled, Some(recorded));
                fits.then_some(Recipe::Copy).ok_or_else(other_length)
            }
            (Type::Text(compiled), Type::String) => {
                let fits = self.takes_text(compiled, None);
                fits.then_some(Recipe::Copy).ok_or(Difference::IN_NAMES)
            }
            (Type::Array(compiled), Type::Array(recorded)) => {
                if !self.takes_length(&compiled.length, Some(&recorded.length)) {
                    return Err(other_length());
                }
                // A difference of the elements themselves is told as one of the arrays.
                let element = self.try_field(&compiled.element, &recorded.element)?;
                Ok(Recipe::Array(Box::new(element)))
            }
            (Type::Struct(_), Type::Struct(_)) => {
                Ok(Recipe::Struct(
                    self.members(compiled, recorded, &|_| Need::Required),
                ))
            }
            (Type::Variant(compiled), Type::Variant(recorded))
                if compiled.is_optional == recorded.is_optional =>
            {
                self.variant(compiled, recorded)
                    .ok_or_else(|| Difference::mutual("the options or the tag differ"))
            }
            (
                Type::Float(_)
                | Type::Boolean(_)
                | Type::WideText(_)
                | Type::Blob(_)
                | Type::String
                | Type::Text(_)
                | Type::Array(_)
                | Type::Struct(_)
                | Type::Variant(_),
                _,
            ) => Err(Difference::IN_NAMES),
        }
    }

    fn integer(&mut self, compiled: &Field, recorded: &Field) -> Result<Recipe, Difference> {
        if let (Type::Enumeration(compiled), Type::Enumeration(recorded)) =
            (&compiled.ty, &recorded.ty)
            && let Some(conflict) = conflicting_labels(compiled, recorded)
        {
            return Err(Difference::between(
                conflict.compiled,
                conflict.recorded,
                meaning,
            ));
        }
        let integers = compiled.integer().zip(recorded.integer());
        let is_held =
            integers.is_some_and(|(compiled, recorded)| holds_integer(compiled, recorded));
        if !is_held && !matches!(compiled.ty, Type::Boolean(_)) {
            return Err(Difference::IN_NAMES);
        }
        if let Some(slot) = compiled.local_slot {
            let origins = recorded.slots().map(Count::Slot).collect();
            self.origins.insert(Slot::Local(slot), origins);
        }
        Ok(Recipe::Copy)
    }

    /// Matches a BLOB with another, or with an array of bytes.
    fn bytes(&mut self, compiled: &Field, recorded: &Field) -> Result<Recipe, Difference> {
        let fits = compiled
            .length()
            .is_some_and(|length| self.takes_length(length, recorded.length()));
        fits.then_some(Recipe::Copy)
            .ok_or_else(|| Difference::of_lengths(compiled, recorded))
    }

    /// Whether the compiled `slot` always has the value of the recorded `origin`. Its first user may decide that.
    fn follows(&mut self, slot: Slot, origin: Option<Count>) -> bool {
        match self.origins.entry(slot) {
            Entry::Occupied(known) => origin.is_some_and(|origin| known.get().contains(&origin)),
            Entry::Vacant(undecided) => {
                undecided.insert(origin.into_iter().collect());
                true
            }
        }
    }

    /// Whether text of the `compiled` length holds that of the `recorded` one, which a string lacks.
    fn takes_text(&mut self, compiled: &Length, recorded: Option<&Length>) -> bool {
        match (compiled, recorded) {
            (Length::Fixed(compiled), Some(Length::Fixed(recorded))) => recorded <= compiled,
            _ => self.takes_length(compiled, recorded),
        }
    }

    /// Whether the `compiled` length can be the `recorded` one, which a string lacks.
    fn takes_length(&mut self, compiled: &Length, recorded: Option<&Length>) -> bool {
        let Length::Field(reference) = compiled else {
            return recorded == Some(compiled);
        };
        // No event is large enough for more elements than 32 bits count.
        let longest = match recorded {
            Some(Length::Fixed(count)) => *count,
            Some(Length::Field(recorded)) => recorded.highest.min(u32::MAX.into()),
            None => u32::MAX.into(),
        };
        let derived = self.derived.get(&reference.slot);
        let holds_longest = derived.is_none_or(|integer| integer.range().contains(longest.into()));
        holds_longest && self.follows(reference.slot, recorded.map(Count::from))
    }

    fn variant(&mut self, compiled: &'a Variant, recorded: &Variant) -> Option<Recipe> {
        let tag = compiled.tag.slot;
        let is_tag_copied = matches!(tag, Slot::Local(_)) && !self.derived.contains_key(&tag);
        if !self.follows(tag, Some(Count::Slot(recorded.tag.slot))) {
            return None;
        }
        let mut options = Vec::new();
        for choice in &recorded.choices {
            let is_namesake = |other: &Choice| other.field.name() == choice.field.name();
            let index = compiled.choices.iter().position(is_namesake)?;
            let namesake = &compiled.choices[index];
            self.path.push(namesake.field.name());
            let recipe = self.field(&namesake.field, &choice.field);
            self.path.pop();
            // A tag that is copied must select the same option in both. One that is not gets a value that does.
            let tag_values = if is_tag_copied && !recorded.tag.is_boolean {
                &choice.ranges
            } else {
                namesake.ranges.get(..1)?
            };
            if !tag_values
                .iter()
                .all(|values| selects(compiled, values, index))
            {
                return None;
            }
            options.push(OptionRecipe {
                compiled: index,
                recipe,
            });
        }
        Some(Recipe::Variant(options))
    }
}

/// The index of the `recorded` member that has the name of the `compiled` one.
pub fn position_of(compiled: &Field, recorded: &[Field]) -> Option<usize> {
    let mut members = recorded.iter();
    let exact = members
        .clone()
        .position(|other| other.name() == compiled.name());
    exact.or_else(|| members.position(|other| other.is_namesake_of(compiled)))
}

/// Whether each of the tag's `values` selects the option of `variant` at `index`.
fn selects(variant: &Variant, values: &ValueRange, index: usize) -> bool {
    let mut earlier_ranges = variant.choices[..index]
        .iter()
        .flat_map(|earlier| &earlier.ranges);
    let mut own_ranges = variant.choices[index].ranges.iter();
    own_ranges.any(|own| own.low <= values.low && values.high <= own.high)
        && !earlier_ranges.any(|earlier| earlier.overlaps(values))
}

fn is_byte(element: &Field) -> bool {
    matches!(
        element.ty,
        Type::Integer(Integer {
            bits: 8,
            signed: false,
            ..
        })
    )
}

/// Whether no recorded bit makes a compiled flag active that it does not make active in the recording, and the reverse.
fn flags_agree(compiled: &BitMap, recorded: &BitMap) -> bool {
    let compiled_bits: HashMap<_, _> = compiled
        .flags
        .iter()
        .map(|flag| (&flag.name, flag.bits))
        .collect();
    let mut shared_bits = 0;
    let mut new_bits = 0;
    for flag in &recorded.flags {
        match compiled_bits.get(&flag.name) {
            Some(&bits) if bits != flag.bits => return false,
            Some(_) => shared_bits |= flag.bits,
            None => new_bits |= flag.bits,
        }
    }
    // A new flag may only have the bits of a compiled one that the recording has too.
    compiled
        .flags
        .iter()
        .all(|flag| flag.bits & new_bits & !shared_bits == 0)
}

fn holds_integer(compiled: &Integer, recorded: &Integer) -> bool {
    let have_same_sign = compiled.signed == recorded.signed;
    // The bits of a wide value do not say whether it is signed.
    if recorded.bits > 64 && !have_same_sign {
        return false;
    }
    if compiled.bits > 128 || recorded.bits > 128 {
        return have_same_sign && compiled.bits == recorded.bits;
    }
    if have_same_sign {
        recorded.bits <= compiled.bits
    } else {
        compiled.signed && recorded.bits < compiled.bits
    }
}

fn holds_float(compiled: &Float, recorded: &Float) -> bool {
    let is_same = compiled.exponent == recorded.exponent && compiled.mantissa == recorded.mantissa;
    let is_wider =
        compiled.is_native() && recorded.is_native() && recorded.bits() < compiled.bits();
    is_same || is_wider
}
