//! Finding the fields that a field location names (CTF 2, section 6.4.2), and giving them one slot.
//!
//! A location names members of structs only. It passes through the arrays, variants and optional fields around its
//! user, and into every option of an earlier variant, so it may stand for several fields of which an event has one.

use super::instantiate::Instantiator;
use super::references::{Found, allocate};
use crate::declarations::Path;
use crate::diagnostic::Diagnostic;
use crate::model::{Field, FieldPath, Name, Slot, Type, Variant};
use crate::suggest;

const DECLARE_BEFORE: &str =
    "a length or a selector is an earlier field, and not within an array that has ended";

/// Following a location into a field is about as much work as so many bytes of a name.
const FIELD_COST: usize = 32;

/// The finished member at which a location enters what has been expanded.
struct Entry<'p> {
    holder: Holder,
    /// The member's index in its holder.
    index: usize,
    /// The names that lead on from it.
    rest: &'p [Name],
    /// The whole location, in a form that holds wherever its user lies.
    path: FieldPath,
    /// Whether no array, variant or optional field can lie between the start of that path and the member.
    is_reached_through_structs: bool,
}

#[derive(Clone, Copy)]
enum Holder {
    /// The earlier scope at this index.
    Earlier(usize),
    /// The open struct at this level.
    Open(usize),
}

/// Why a location leads nowhere.
enum Miss {
    /// A member that it needs has an error, which is reported.
    AfterError,
    NotFound {
        help: String,
    },
}

impl Miss {
    /// The miss for a `name` that none of `members` has.
    fn among(members: &[Field], name: &Name) -> Self {
        let help = suggest::help(
            name.as_str(),
            members.iter().map(Field::name),
            DECLARE_BEFORE,
        );
        Self::NotFound { help }
    }

    fn because(help: &str) -> Self {
        Self::NotFound {
            help: help.to_owned(),
        }
    }
}

impl Instantiator<'_, '_, '_> {
    /// The fields at the location `path`, which then have a slot and one more user.
    pub fn locate(&mut self, path: &Path) -> Option<Found> {
        let found = self.entry(path).and_then(|entry| self.claim_all(entry));
        match found {
            Ok(found) => Some(found),
            Err(Miss::AfterError) => None,
            Err(Miss::NotFound { help }) => {
                let names: Vec<_> = path.target.names.iter().map(Name::as_str).collect();
                let error =
                    Diagnostic::error(format!("cannot use the field `{}`", names.join(".")));
                self.fail(error.at(path.span).help(help))
            }
        }
    }

    fn entry<'p>(&self, path: &'p Path) -> Result<Entry<'p>, Miss> {
        let FieldPath { scope, names } = &path.target;
        let Some((first, rest)) = names.split_first() else {
            return Err(Miss::because("a path needs a name"));
        };
        if scope.is_none() || *scope == self.scope {
            return self.open_entry(path);
        }
        let earlier = self
            .earlier
            .iter()
            .position(|(earlier, _)| Some(*earlier) == *scope);
        let earlier = earlier.ok_or(Miss::because(
            "its origin must be declared, and must not come later",
        ))?;
        let members = self.earlier[earlier].1.members();
        Ok(Entry {
            holder: Holder::Earlier(earlier),
            index: position(members, first).ok_or_else(|| Miss::among(members, first))?,
            rest,
            path: path.target.clone(),
            is_reached_through_structs: true,
        })
    }

    /// The entry for a location within the scope that is being expanded.
    fn open_entry<'p>(&self, path: &'p Path) -> Result<Entry<'p>, Miss> {
        let levels: Vec<usize> = (0..self.open.len())
            .filter(|&level| !self.open[level].is_variant)
            .collect();
        let start = match path.target.scope {
            Some(_) => Some(0),
            None => levels.len().checked_sub(1 + path.parents),
        };
        let start = start.ok_or(Miss::because(
            "each `null` leaves one structure, and there are not so many",
        ))?;
        let mut names = &path.target.names[..];
        for (depth, &level) in levels.iter().enumerate().skip(start) {
            let open = &self.open[level];
            let Some((first, rest)) = names.split_first() else {
                break;
            };
            if let Some(index) = position(&open.members, first) {
                let is_innermost = depth + 1 == levels.len();
                let outer = if is_innermost { &[] } else { &levels[..depth] };
                let outer_names = outer.iter().map(|&level| self.open[level].current);
                return Ok(Entry {
                    holder: Holder::Open(level),
                    index,
                    rest,
                    path: FieldPath {
                        scope: self.scope.filter(|_| !is_innermost),
                        names: outer_names.chain(names).cloned().collect(),
                    },
                    is_reached_through_structs: outer.is_empty(),
                });
            }
            if open.failed.contains(&first) {
                return Err(Miss::AfterError);
            }
            if first != open.current {
                return Err(Miss::among(&open.members, first));
            }
            names = rest;
        }
        Err(Miss::because(DECLARE_BEFORE))
    }

    /// Gives all fields that lie at the end of `entry` the same slot.
    fn claim_all(&mut self, entry: Entry) -> Result<Found, Miss> {
        let (member, is_shared, slot_count) = match entry.holder {
            Holder::Earlier(index) => {
                let member = &mut self.earlier[index].1.members_mut()[entry.index];
                (member, true, &mut self.totals.shared_slots)
            }
            Holder::Open(level) => (
                &mut self.open[level].members[entry.index],
                false,
                &mut self.local_slots,
            ),
        };
        let mut targets = Targets::default();
        targets.collect(member, entry.rest);
        let own_slot = |field: &&Field| {
            if is_shared {
                field.shared_slot
            } else {
                field.local_slot
            }
        };
        let earlier_slots: Vec<u32> = targets.fields.iter().filter_map(own_slot).collect();
        let number = allocate(&mut earlier_slots.first().copied(), slot_count);
        let slot = if is_shared {
            Slot::Shared(number)
        } else {
            Slot::Local(number)
        };

        let mut found = targets.describe(slot, entry.path)?;
        found.reference.may_be_absent = targets.passes_variant;
        found.reference.has_tsdl_path = entry.is_reached_through_structs && !targets.passes_variant;
        let cost = targets.cost;
        if earlier_slots.iter().any(|&earlier| earlier != number) {
            // Only local slots can differ: an option has used its field, so every user of those lies in the member.
            member.walk_mut(&mut |field| renumber(field, &earlier_slots, number));
        }
        use_targets(member, entry.rest, slot);
        self.totals
            .spend(0, cost, Default::default())
            .ok_or(Miss::AfterError)?;
        Ok(found)
    }
}

fn position(members: &[Field], name: &Name) -> Option<usize> {
    members.iter().rposition(|member| member.name == *name)
}

/// The fields that one location stands for.
#[derive(Default)]
struct Targets<'f> {
    fields: Vec<&'f Field>,
    passes_variant: bool,
    /// The work of the search, which counts against the limit for names.
    cost: usize,
    /// The members of the last struct that lacked a name, and that name.
    dead_end: Option<(&'f [Field], &'f Name)>,
}

impl<'f> Targets<'f> {
    fn collect(&mut self, field: &'f Field, names: &'f [Name]) {
        self.cost += FIELD_COST + field.members().len();
        if let Type::Variant(variant) = &field.ty {
            self.passes_variant = true;
            for choice in &variant.choices[..contents(variant)] {
                self.collect(&choice.field, names);
            }
        } else if let Some((first, rest)) = names.split_first() {
            match position(field.members(), first) {
                Some(index) => self.collect(&field.members()[index], rest),
                None => self.dead_end = Some((field.members(), first)),
            }
        } else {
            self.fields.push(field);
        }
    }

    /// What holds for whichever of the fields an event has.
    fn describe(&self, slot: Slot, path: FieldPath) -> Result<Found, Miss> {
        let Some(widest) = self
            .fields
            .iter()
            .max_by_key(|field| field.word().map(|integer| integer.bits))
        else {
            return Err(match self.dead_end {
                Some((members, name)) => Miss::among(members, name),
                None => Miss::because(DECLARE_BEFORE),
            });
        };
        let kind = |field: &Field| {
            let signed = field.word().map(|integer| integer.signed);
            (
                signed,
                matches!(field.ty, Type::Boolean(_)),
                matches!(field.ty, Type::BitMap(_)),
            )
        };
        if self.fields.iter().any(|field| kind(field) != kind(widest)) {
            return Err(Miss::because(
                "in every option it must be a boolean, a signed integer or an unsigned integer alike",
            ));
        }
        let mut found = Found::new(widest, slot, path);
        if self.passes_variant {
            found.enumeration = None;
        }
        Ok(found)
    }
}

/// How many of the choices of `variant` hold a field. The absence of an optional field does not.
fn contents(variant: &Variant) -> usize {
    if variant.is_optional {
        1
    } else {
        variant.choices.len()
    }
}

/// Puts the fields at `names` from `field` in `slot`, and counts a user on the way to each. Gives whether there is any.
fn use_targets(field: &mut Field, names: &[Name], slot: Slot) -> bool {
    let mut is_on_the_way = false;
    if let Type::Variant(variant) = &mut field.ty {
        let count = contents(variant);
        for choice in &mut variant.choices[..count] {
            is_on_the_way |= use_targets(&mut choice.field, names, slot);
        }
        if is_on_the_way && !variant.exported_slots.contains(&slot) {
            variant.exported_slots.push(slot);
        }
    } else if let Some((first, rest)) = names.split_first() {
        if let Some(index) = position(field.members(), first) {
            is_on_the_way = use_targets(&mut field.members_mut()[index], rest, slot);
        }
    } else {
        is_on_the_way = true;
        match slot {
            Slot::Local(number) => field.local_slot = Some(number),
            Slot::Shared(number) => field.shared_slot = Some(number),
        }
    }
    field.users += u32::from(is_on_the_way);
    is_on_the_way
}

/// Has `field` fill, read and export the local slot `new` in place of any of the `old` ones.
fn renumber(field: &mut Field, old: &[u32], new: u32) {
    let renumber_slot = |slot: &mut Slot| {
        if matches!(slot, Slot::Local(number) if old.contains(number)) {
            *slot = Slot::Local(new);
        }
    };
    if field.local_slot.is_some_and(|number| old.contains(&number)) {
        field.local_slot = Some(new);
    }
    if let Some(reference) = field.reference_mut() {
        renumber_slot(&mut reference.slot);
    }
    if let Type::Variant(variant) = &mut field.ty {
        variant.exported_slots.iter_mut().for_each(renumber_slot);
    }
}
