//! Finding the field that a length or a tag names (CTF 1.8, section 7.3.2), and giving it a slot.

use super::declared::FieldPath;
use super::instantiate::{Instantiator, Open};
use crate::diagnostic::Diagnostic;
use crate::model::{EnvValue, Field, Length, Reference, Scope, Slot, Type};
use crate::suggest;

/// Where a path leads.
struct Target {
    /// The index of an earlier scope, or else of an open struct.
    is_earlier: bool,
    root: usize,
    /// Indices of members, from there down.
    members: Vec<usize>,
}

/// The scope that an absolute path starts with, and the rest of the path.
pub fn split_scope(path: &str) -> Option<(Scope, &str)> {
    Scope::ALL
        .into_iter()
        .find_map(|scope| Some((scope, path.strip_prefix(scope.path())?.strip_prefix('.')?)))
}

/// The index of the member that `name` spells or, failing that, names.
fn position(members: &[Field], name: &str) -> Option<usize> {
    let unescaped = name.strip_prefix('_').unwrap_or(name);
    members
        .iter()
        .rposition(|member| member.spelling() == name)
        .or_else(|| {
            members
                .iter()
                .rposition(|member| member.name() == unescaped)
        })
}

fn descend(mut members: &[Field], names: &[&str]) -> Option<Vec<usize>> {
    let step =
        |name: &&str| position(members, name).inspect(|&index| members = members[index].members());
    names.iter().map(step).collect()
}

impl Instantiator<'_, '_, '_> {
    pub fn length(&mut self, path: &FieldPath) -> Option<Length> {
        if let Some(name) = path.text.strip_prefix("env.") {
            path.sought.set(true);
            return match self.totals.environment.get(name) {
                Some(&EnvValue::Integer(count)) if u64::try_from(count).is_ok() => {
                    Some(Length::Fixed(count as u64))
                }
                _ => self.fail(
                    Diagnostic::error(format!("`env` has no length called `{name}`"))
                        .at(path.span)
                        .help(format!(
                            "add `env {{ {name} = 16; }};`, with a number that is not negative"
                        )),
                ),
            };
        }
        let (reference, ty) = self.resolve(path)?;
        if Field::new("", ty, 1)
            .integer()
            .is_some_and(|integer| !integer.signed && integer.bits <= 64)
        {
            return Some(Length::Field(reference));
        }
        let error = Diagnostic::error(format!(
            "the length `{}` is not an unsigned integer",
            path.text
        ))
        .at(path.span);
        self.fail(
            error.help("declare it as an `integer` with `signed = false` and at most 64 bits"),
        )
    }

    /// A reference to the field at `path`, and that field's type.
    pub fn resolve(&mut self, path: &FieldPath) -> Option<(Reference, Type)> {
        let absolute = split_scope(&path.text);
        let names: Vec<_> = absolute
            .map_or(&*path.text, |(_, rest)| rest)
            .split('.')
            .collect();
        let nearest = || {
            (0..self.open.len())
                .rev()
                .find_map(|level| self.find_open(level, &names))
        };
        let declared = self
            .open
            .iter()
            .rposition(|open| Some(open.body) == path.body);
        let target = match absolute {
            Some((scope, _)) if Some(scope) == self.scope => self.find_open(0, &names),
            Some((scope, _)) => self.find_earlier(&names, |earlier| earlier == scope),
            None => declared
                .and_then(|level| self.find_open(level, &names))
                .or_else(nearest)
                .or_else(|| self.find_earlier(&names, |_| true)),
        };
        let Some(target) = target else {
            // A top-level struct may find the field wherever it is used.
            if self.scope.is_some() || (declared.is_some() && absolute.is_none()) {
                path.sought.set(true);
                self.report_missing(path, &names);
            }
            return None;
        };
        path.sought.set(true);
        let is_nearest = !target.is_earlier
            && self.open[target.root + 1..].iter().all(|open| {
                target.members.first().is_some_and(|&first| {
                    let name = self.open[target.root].members[first].spelling();
                    position(&open.members, name).is_none() && open.current != name
                })
            });
        Some(self.claim(&target, is_nearest))
    }

    /// Follows `names` from the open struct at `level`, through the members that are being instantiated.
    fn find_open(&self, level: usize, names: &[&str]) -> Option<Target> {
        let open = self.open.get(level)?;
        match (descend(&open.members, names), names) {
            (Some(members), _) => Some(Target {
                is_earlier: false,
                root: level,
                members,
            }),
            (None, [first, rest @ ..])
                if !rest.is_empty()
                    && first.trim_start_matches('_') == open.current.trim_start_matches('_') =>
            {
                self.find_open(level + 1, rest)
            }
            _ => None,
        }
    }

    fn find_earlier(&self, names: &[&str], accept: impl Fn(Scope) -> bool) -> Option<Target> {
        let mut scopes = self
            .earlier
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, (scope, _))| accept(*scope));
        scopes.find_map(|(root, (_, field))| {
            Some(Target {
                is_earlier: true,
                root,
                members: descend(field.members(), names)?,
            })
        })
    }

    /// Gives the target a slot, and spells a path that every tool follows to it.
    fn claim(&mut self, target: &Target, is_nearest: bool) -> (Reference, Type) {
        let mut path = Vec::new();
        let mut members = if target.is_earlier {
            let (scope, field) = &mut self.earlier[target.root];
            path.push(scope.path().to_owned());
            field.members_mut()
        } else {
            if !is_nearest {
                path.extend(self.scope.map(|scope| scope.path().to_owned()));
                path.extend(
                    self.open[..target.root]
                        .iter()
                        .map(|open| open.current.to_owned()),
                );
            }
            &mut self.open[target.root].members[..]
        };
        let (last, outer) = target.members.split_last().unwrap_or((&0, &[]));
        for &index in outer {
            let member = &mut members[index];
            member.users += 1;
            path.push(member.spelling().to_owned());
            members = member.members_mut();
        }
        let field = &mut members[*last];
        field.users += 1;
        path.push(field.spelling().to_owned());
        let allocate = |slot: &mut Option<u32>, count: &mut u32| {
            *slot.get_or_insert_with(|| std::mem::replace(count, *count + 1))
        };
        let slot = if target.is_earlier {
            Slot::Shared(allocate(
                &mut field.shared_slot,
                &mut self.totals.shared_slots,
            ))
        } else {
            Slot::Local(allocate(&mut field.local_slot, &mut self.local_slots))
        };
        // A compound type is neither a length nor a tag, and need not be copied to be refused.
        let ty = if field.integer().is_some() {
            field.ty.clone()
        } else {
            Type::String
        };
        (
            Reference {
                slot,
                signed: field.integer().is_some_and(|integer| integer.signed),
                highest: field
                    .integer()
                    .map_or(0, |integer| integer.range().high as u64),
                path: path.join(".").into(),
            },
            ty,
        )
    }

    fn report_missing(&mut self, path: &FieldPath, names: &[&str]) {
        if self
            .open
            .iter()
            .any(|open: &Open| open.failed.contains(&names[0]))
        {
            return;
        }
        let mut paths = Vec::new();
        self.open
            .iter()
            .for_each(|open| list_integers(&open.members, "", &mut paths));
        for (scope, field) in &self.earlier {
            list_integers(field.members(), &format!("{}.", scope.path()), &mut paths);
        }
        let last_name = |path: &str| {
            path.rsplit('.')
                .next()
                .unwrap_or(path)
                .trim_start_matches('_')
                .to_owned()
        };
        let help = match paths
            .iter()
            .find(|candidate| last_name(candidate) == last_name(&path.text))
        {
            Some(candidate) => format!("did you mean `{candidate}`?"),
            None => suggest::help(&path.text, paths.iter().map(String::as_str), DECLARE_BEFORE),
        };
        self.totals.diagnostics.push(missing(path).help(help));
    }
}

const DECLARE_BEFORE: &str =
    "a length or a tag is an earlier field, and not within another variant or array";

/// The error for a path that leads nowhere.
pub fn missing(path: &FieldPath) -> Diagnostic {
    Diagnostic::error(format!("cannot find the field `{}`", path.text))
        .label(path.span, "not found")
        .help(DECLARE_BEFORE)
}

/// Lists the paths of the first thousand integers: enough to suggest from.
fn list_integers(members: &[Field], prefix: &str, paths: &mut Vec<String>) {
    for member in members
        .iter()
        .take_while(|_| prefix.len() < 1000)
        .take(1000usize.saturating_sub(paths.len()))
    {
        let path = format!("{prefix}{}", member.spelling());
        if member.integer().is_some() {
            paths.push(path)
        } else {
            list_integers(member.members(), &(path + "."), paths)
        }
    }
}
