//! The fields of a class, under the names that a filter gives them.

use tsdl_metadata::model::{Field, Scope, Type};

use super::name::{FieldName, Root, Step};
use super::route::{CONTEXTS, Scopes, content};

/// A field that a [filter](crate::Options::filter) can name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FilterField<'a> {
    /// The name, such as `$ctx.vtid` or `users[0].id`. Index 0 stands for any element.
    pub name: String,
    /// The scope that it lies in.
    pub scope: Scope,
    /// Its type.
    pub field: &'a Field,
}

/// The fields of the class that has these `scopes`. Each stands before those within it.
pub fn list<'a>(scopes: &Scopes<'a>) -> Vec<FilterField<'a>> {
    let contexts = CONTEXTS.map(|scope| (Root::Context, scope));
    let mut fields = Vec::new();
    for (root, scope) in contexts
        .into_iter()
        .chain([(Root::Payload, Scope::Payload)])
    {
        for member in scopes.get(scope).into_iter().flat_map(Field::members) {
            let mut name = FieldName {
                root,
                first: member.name().to_owned(),
                rest: Vec::new(),
            };
            add(member, scope, &mut name, &mut fields);
        }
    }
    fields
}

/// Adds `field`, which has this `name`, and the fields within it.
fn add<'a>(
    field: &'a Field,
    scope: Scope,
    name: &mut FieldName,
    fields: &mut Vec<FilterField<'a>>,
) {
    fields.push(FilterField {
        name: name.to_string(),
        scope,
        field,
    });
    let field = content(field);
    for child in field.children() {
        name.rest.push(if let Type::Array(_) = field.ty {
            Step::Index(0)
        } else {
            Step::Member(child.name().to_owned())
        });
        add(child, scope, name, fields);
        name.rest.pop();
    }
}
