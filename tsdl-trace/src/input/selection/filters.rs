//! Refusing a filter that can hold for no event of a trace, with the reason.

use std::collections::BTreeSet;
use std::sync::Arc;

use tsdl_metadata::{Report, closest};

use crate::classes::class::Class;
use crate::filter::{FieldName, Filter, Route, Unfit};

const SCHEMA_HELP: &str = "`tsdl schema` lists the fields of each event";

/// Checks that `filter` suits at least one of those `classes` that are selected.
pub fn check(filter: &Arc<Filter>, classes: &[Class]) -> Result<(), Report> {
    let mut wrong_type = None;
    for class in selected(classes) {
        match filter.link(&class.filter_scopes()) {
            Ok(_) => return Ok(()),
            Err(Unfit::WrongType(clause)) => _ = wrong_type.get_or_insert(clause),
            Err(Unfit::MissingField) => {}
        }
    }
    if let Some(clause) = wrong_type {
        return Err(Report::error(
            format!("the filter `{}` suits no event: {clause}", filter.text),
            "text compares with a string in double quotes, and a number with a number; `tsdl schema` shows the types",
        ));
    }
    let is_absent = |name: &&FieldName| !selected(classes).any(|class| has(class, name));
    match filter.fields.iter().find(is_absent) {
        Some(name) => Err(explain_absence(name, classes)),
        None => Err(Report::error(
            format!(
                "no event has all the fields of the filter `{}`",
                filter.text
            ),
            "as in LTTng, a filter is false for an event that lacks any of its fields, even beside `||`: give each \
             alternative as a filter of its own",
        )),
    }
}

fn selected<'a>(classes: &[Class<'a>]) -> impl Iterator<Item = Class<'a>> {
    classes.iter().copied().filter(|class| class.is_selected())
}

fn has(class: Class, name: &FieldName) -> bool {
    Route::find(&class.filter_scopes(), name).is_some()
}

/// The error for a field that no selected class has.
fn explain_absence(name: &FieldName, classes: &[Class]) -> Report {
    if let Some(class) = classes.iter().find(|&&class| has(class, name)) {
        return Report::error(
            format!("no selected event has the field `{name}`"),
            format!("`{}` has it, and is not selected", class.name()),
        );
    }
    let help = match likeliest(name, classes) {
        Some(other) => format!("did you mean `{other}`?"),
        None if name.is_bare() => format!(
            "{SCHEMA_HELP}; if this is text, give it double quotes, and the whole filter single quotes"
        ),
        None => SCHEMA_HELP.to_owned(),
    };
    Report::error(format!("no event has the field `{name}`"), help)
}

/// The field that `name` most likely means: its namesake in another place, or else one that is spelled alike.
fn likeliest(name: &FieldName, classes: &[Class]) -> Option<String> {
    let mut namesakes = BTreeSet::new();
    let mut spellings = BTreeSet::new();
    for other in selected(classes).flat_map(Class::filter_fields) {
        if other.field.name() == name.last_member() {
            namesakes.insert(other.name.clone());
        }
        spellings.insert(other.name);
    }
    let shortest_namesake = namesakes.into_iter().min_by_key(String::len);
    shortest_namesake.or_else(|| {
        let wanted = name.to_string();
        // Compared with their prefix, any two short names of contexts would look alike.
        let prefix = name.root.prefix();
        let rests = spellings
            .iter()
            .filter_map(|other| other.strip_prefix(prefix));
        Some(format!(
            "{prefix}{}",
            closest(&wanted[prefix.len()..], rests)?
        ))
    })
}
