//! Giving the fields, clocks and environment entries of CTF 2 names that TSDL can spell, and that stay apart there.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::{lttng, visit_scopes};
use crate::UniqueNames;
use crate::declarations::{Clock, Declarations, FieldType, Member, Visitor};
use crate::model::{EnvValue, FieldPath, Name};
use crate::tsdl::names::{as_word, is_word, read_name, spell_name, with_word_characters};

pub fn rename(declarations: &mut Declarations) {
    rename_fields(declarations);
    rename_environment(&mut declarations.environment);
    // Other tools find a trace's only clock without its name.
    if declarations.clocks.len() > 1 {
        rename_clocks(&mut declarations.clocks);
    }
}

/// A new name for each of `names` that `spell` changes. It differs from the other new names and from those that stay.
fn new_names<'n>(
    names: impl IntoIterator<Item = &'n str>,
    spell: impl Fn(&str) -> String,
) -> HashMap<String, String> {
    // In order, so that the same metadata always gets the same names.
    let names = BTreeSet::from_iter(names);
    let (staying, changing): (Vec<_>, Vec<_>) =
        names.into_iter().partition(|name| spell(name) == *name);
    let mut taken = UniqueNames::new(&staying);
    changing
        .into_iter()
        .map(|name| (name.to_owned(), taken.claim(&spell(name))))
        .collect()
}

fn rename_clocks(clocks: &mut [Clock]) {
    let spell = |name: &str| match with_word_characters(name) {
        word if is_word(&word) => word,
        word => format!("_{word}"),
    };
    let mut names = new_names(clocks.iter().map(|clock| &*clock.class.name), spell);
    for clock in clocks {
        if let Some(name) = names.remove(&clock.class.name) {
            clock.class.name = name;
        }
    }
}

fn rename_environment(entries: &mut [(String, EnvValue)]) {
    let spell = |name: &str| Vec::from_iter(name.split('.').map(as_word)).join(".");
    let names = new_names(entries.iter().map(|(name, _)| name.as_str()), spell);
    for (name, _) in entries {
        if let Some(new_name) = names.get(name) {
            name.clone_from(new_name);
        }
    }
}

/// A name changes alike throughout the trace, so every path leads where it did.
fn rename_fields(declarations: &mut Declarations) {
    let mut old = FieldNames::default();
    visit_scopes(declarations, &mut old);
    let spell = |name: &str| match lttng::context_identifier(name) {
        Some(identifier) => with_word_characters(&identifier),
        None => with_word_characters(name),
    };
    let names = new_names(old.0.iter().map(Name::as_str), spell);
    visit_scopes(declarations, &mut FieldRenamer { names });
}

/// Collects the name of every member and option.
#[derive(Default)]
struct FieldNames(Vec<Name>);

impl Visitor for FieldNames {
    fn member(&mut self, member: &mut Member) {
        self.0.push(member.name.clone());
    }
}

struct FieldRenamer {
    /// The new name for each that changes.
    names: HashMap<String, String>,
}

impl FieldRenamer {
    fn rename(&self, name: &mut Name) {
        if let Some(new_name) = self.names.get(name.as_str()) {
            *name = new_name.as_str().into();
        } else if is_like_a_type_alias(name.as_str()) {
            *name = read_name(&format!("_{}", name.as_str()));
        }
    }
}

impl Visitor for FieldRenamer {
    /// The tag of a variant is of no use once an option is not spelled as its label is.
    fn field_type(&mut self, ty: &mut FieldType) {
        let keeps_spelling = |option: &Member| {
            let mut name = option.name.clone();
            self.rename(&mut name);
            spell_name(&name) == option.name.spelling()
        };
        if let FieldType::Variant {
            options,
            tag: Some(tag),
        } = ty
            && !options.members.iter().all(keeps_spelling)
        {
            Arc::make_mut(tag).is_for_tsdl = false;
        }
    }

    fn member(&mut self, member: &mut Member) {
        self.rename(&mut member.name);
    }

    fn path(&mut self, path: &mut FieldPath) {
        for name in &mut path.names {
            self.rename(name);
        }
    }
}

/// Whether printed TSDL may have a type called `name`, such as `uint8_t2`. Other tools then need it escaped in a field.
fn is_like_a_type_alias(name: &str) -> bool {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    name.split_once("_t").is_some_and(|(ty, number)| {
        let mut widths = ["char", "int", "uint"]
            .into_iter()
            .filter_map(|kind| ty.strip_prefix(kind));
        widths.any(is_number) && is_number(number)
    })
}
