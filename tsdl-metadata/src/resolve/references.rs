//! Finding the field that a length or a tag names (CTF 1.8, section 7.3.2), and giving it a slot.

use std::sync::Arc;

use super::instantiate::Instantiator;
use crate::declarations::{self, Path};
use crate::diagnostic::Diagnostic;
use crate::model::{
    Enumeration, EnvValue, Field, FieldPath, Integer, Length, Name, Reference, Scope, Slot, Type,
    Version,
};
use crate::suggest;

const DECLARE_BEFORE: &str =
    "a length or a tag is an earlier field, and not within another variant or array";

/// How many fields are looked at for a likely fix, and how long their paths may be.
const MAX_SUGGESTIONS: usize = 1000;

/// Where a path leads.
struct Target {
    root: Root,
    /// The indices of the members to follow from the root.
    members: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Root {
    /// The earlier scope at this index.
    Earlier(usize),
    /// The open struct at this level.
    Open(usize),
}

/// The field at the end of a path.
pub struct Found {
    pub reference: Reference,
    /// Its integer type, if it has one of at most 64 bits and is no bit map.
    pub integer: Option<Integer>,
    pub enumeration: Option<Arc<Enumeration>>,
}

impl Found {
    /// What users need to know of `field`, which lies at `path` and keeps its value in `slot`.
    pub fn new(field: &Field, slot: Slot, path: FieldPath) -> Self {
        let integer = field
            .word()
            .copied()
            .filter(|_| !matches!(field.ty, Type::BitMap(_)));
        let enumeration = if let Type::Enumeration(enumeration) = &field.ty {
            Some(Arc::clone(enumeration))
        } else {
            None
        };
        let reference = Reference {
            slot,
            signed: integer.is_some_and(|integer| integer.signed),
            highest: integer.map_or(0, |integer| integer.range().high as u64),
            is_boolean: matches!(field.ty, Type::Boolean(_)),
            path,
            may_be_absent: false,
            has_tsdl_path: true,
        };
        Self {
            reference,
            integer,
            enumeration,
        }
    }
}

/// The index of the member that is spelled as `name` is or, failing that, has that name.
fn position(members: &[Field], name: &Name) -> Option<usize> {
    members
        .iter()
        .rposition(|member| member.spelling() == name.spelling())
        .or_else(|| members.iter().rposition(|member| member.name == *name))
}

/// The indices that lead from `members` through the members with these `names`.
fn descend(mut members: &[Field], names: &[Name]) -> Option<Vec<usize>> {
    let mut indices = Vec::new();
    for name in names {
        let index = position(members, name)?;
        indices.push(index);
        members = members[index].members();
    }
    Some(indices)
}

/// The number in `slot`. If there is none yet, it gets the next that `count` has not handed out.
pub fn allocate(slot: &mut Option<u32>, count: &mut u32) -> u32 {
    *slot.get_or_insert_with(|| {
        *count += 1;
        *count - 1
    })
}

impl Instantiator<'_, '_, '_> {
    pub fn length(&mut self, length: &declarations::Length) -> Option<Length> {
        match length {
            declarations::Length::Fixed(count) => Some(Length::Fixed(*count)),
            declarations::Length::Environment(path) => self.length_in_environment(path),
            declarations::Length::Field(path) => self.length_in_field(path),
        }
    }

    fn length_in_environment(&mut self, path: &Path) -> Option<Length> {
        let name = path.target.names.last().map_or("", Name::as_str);
        if let Some(EnvValue::Integer(count)) = self.totals.environment.get(name)
            && let Ok(count) = u64::try_from(*count)
        {
            return Some(Length::Fixed(count));
        }
        let error = Diagnostic::error(format!("`env` has no length called `{name}`"));
        let help = format!("add `env {{ {name} = 16; }};`, with a number that is not negative");
        self.fail(error.at(path.span).help(help))
    }

    fn length_in_field(&mut self, path: &Path) -> Option<Length> {
        let found = self.follow(path)?;
        if let Some(integer) = found.integer
            && !integer.signed
            && !found.reference.is_boolean
        {
            return Some(Length::Field(found.reference));
        }
        let message = format!("the length `{}` is not an unsigned integer", path.target);
        let help = match self.totals.version {
            Version::Ctf1 => "declare it as an `integer` with `signed = false` and at most 64 bits",
            Version::Ctf2 => "name an unsigned integer of at most 64 bits",
        };
        self.fail(Diagnostic::error(message).at(path.span).help(help))
    }

    /// The field at `path`, which then has a slot and one more user.
    pub fn follow(&mut self, path: &Path) -> Option<Found> {
        if self.totals.version == Version::Ctf2 {
            return self.locate(path);
        }
        let FieldPath { scope, names } = &path.target;
        let anchor_level = self
            .open
            .iter()
            .rposition(|open| Some(open.span) == path.anchor);
        let target = match *scope {
            Some(scope) if Some(scope) == self.scope => self.find_open(0, names),
            Some(scope) => self.find_earlier(names, Some(scope)),
            None => anchor_level
                .and_then(|level| self.find_open(level, names))
                .or_else(|| self.find_nearest(names))
                .or_else(|| self.find_earlier(names, None)),
        };
        // A top-level struct may find the field wherever it is used.
        let must_be_here = self.scope.is_some() || (anchor_level.is_some() && scope.is_none());
        if target.is_none() && !must_be_here {
            return None;
        }
        self.totals.followed_paths.insert(path.span);
        let found = target.and_then(|target| self.claim(&target));
        if found.is_none() {
            self.report_missing(path);
        }
        found
    }

    fn find_nearest(&self, names: &[Name]) -> Option<Target> {
        (0..self.open.len())
            .rev()
            .find_map(|level| self.find_open(level, names))
    }

    /// Follows `names` from the open struct at `level`, also through the members that are being expanded.
    fn find_open(&self, level: usize, names: &[Name]) -> Option<Target> {
        let open = self.open.get(level)?;
        if let Some(members) = descend(&open.members, names) {
            return Some(Target {
                root: Root::Open(level),
                members,
            });
        }
        let (first, rest) = names.split_first()?;
        let is_current = first == open.current || first.spelling() == open.current.spelling();
        if is_current && !rest.is_empty() {
            self.find_open(level + 1, rest)
        } else {
            None
        }
    }

    /// Follows `names` from the earlier scope `wanted` or, with none, from the latest that has them.
    fn find_earlier(&self, names: &[Name], wanted: Option<Scope>) -> Option<Target> {
        for (index, (scope, field)) in self.earlier.iter().enumerate().rev() {
            if wanted.is_none_or(|wanted| wanted == *scope)
                && let Some(members) = descend(field.members(), names)
            {
                return Some(Target {
                    root: Root::Earlier(index),
                    members,
                });
            }
        }
        None
    }

    /// Whether a struct within the one at `level` has a member that would be taken for that one's member at `index`.
    fn is_shadowed(&self, level: usize, index: usize) -> bool {
        let name = &self.open[level].members[index].name;
        self.open[level + 1..].iter().any(|inner| {
            position(&inner.members, name).is_some() || inner.current.spelling() == name.spelling()
        })
    }

    /// The start of a path that every tool follows to `root`, and from there to its member at `index`.
    fn path_to(&self, root: Root, index: usize) -> FieldPath {
        match root {
            Root::Earlier(earlier) => FieldPath {
                scope: Some(self.earlier[earlier].0),
                names: Vec::new(),
            },
            Root::Open(level) if self.is_shadowed(level, index) => {
                let outer = self.open[..level].iter();
                FieldPath {
                    scope: self.scope,
                    names: outer.map(|open| open.current.clone()).collect(),
                }
            }
            Root::Open(_) => FieldPath {
                scope: None,
                names: Vec::new(),
            },
        }
    }

    /// Gives the target a slot, and counts a user for it and for each struct on the way. An empty path finds nothing.
    fn claim(&mut self, target: &Target) -> Option<Found> {
        let (&first, inner) = target.members.split_first()?;
        let mut path = self.path_to(target.root, first);
        let mut field = match target.root {
            Root::Earlier(index) => &mut self.earlier[index].1.members_mut()[first],
            Root::Open(level) => &mut self.open[level].members[first],
        };
        for &index in inner {
            field.users += 1;
            path.names.push(field.name.clone());
            field = &mut field.members_mut()[index];
        }
        field.users += 1;
        path.names.push(field.name.clone());

        let slot = match target.root {
            Root::Earlier(_) => Slot::Shared(allocate(
                &mut field.shared_slot,
                &mut self.totals.shared_slots,
            )),
            Root::Open(_) => Slot::Local(allocate(&mut field.local_slot, &mut self.local_slots)),
        };
        Some(Found::new(field, slot, path))
    }

    fn report_missing(&mut self, path: &Path) {
        let names = &path.target.names;
        let follows_from_error = names
            .first()
            .is_some_and(|first| self.open.iter().any(|open| open.failed.contains(&first)));
        if follows_from_error {
            return;
        }
        let mut candidates = Vec::new();
        for open in &self.open {
            list_integers(&open.members, "", &mut candidates);
        }
        for (scope, field) in &self.earlier {
            let prefix = format!("{}.", scope.path());
            list_integers(field.members(), &prefix, &mut candidates);
        }
        let written = path.target.to_string();
        let namesake = candidates
            .iter()
            .find(|candidate| last_name(candidate) == last_name(&written));
        let help = match namesake {
            Some(candidate) => format!("did you mean `{candidate}`?"),
            None => suggest::help(
                &written,
                candidates.iter().map(String::as_str),
                DECLARE_BEFORE,
            ),
        };
        self.totals.diagnostics.push(missing_field(path).help(help));
    }
}

fn last_name(path: &str) -> &str {
    let name = path.rsplit('.').next().unwrap_or(path);
    name.trim_start_matches('_')
}

/// The error for a path that leads nowhere.
pub fn missing_field(path: &Path) -> Diagnostic {
    Diagnostic::error(format!("cannot find the field `{}`", path.target))
        .label(path.span, "not found")
        .help(DECLARE_BEFORE)
}

/// Adds the paths of the integers within `members` to `paths`, until there are enough to suggest from.
fn list_integers(members: &[Field], prefix: &str, paths: &mut Vec<String>) {
    if prefix.len() >= MAX_SUGGESTIONS {
        return;
    }
    let room = MAX_SUGGESTIONS.saturating_sub(paths.len());
    for member in members.iter().take(room) {
        let path = format!("{prefix}{}", member.spelling());
        if member.integer().is_some() {
            paths.push(path);
        } else {
            list_integers(member.members(), &(path + "."), paths);
        }
    }
}
