//! Top-level structs that would get the same Rust name and fields, though their layouts differ.
//!
//! Each has its own `decode` and `encode`, so each needs its own type.

use std::collections::HashMap;

use heck::ToUpperCamelCase;
use tsdl_metadata::model::{ByteOrder, Field, Role, Type};

/// What decides where a field's bits lie.
#[derive(PartialEq)]
struct Placement {
    alignment: u32,
    size: Option<u64>,
    number: Option<(u32, ByteOrder)>,
    /// The path to its length or tag.
    reference: Option<Box<str>>,
}

/// A struct's name in Rust's case, and the names of its members.
#[derive(PartialEq, Eq, Hash)]
struct Spelling {
    name: String,
    members: Vec<String>,
}

/// The layouts of the top-level structs of each spelling, in the order of the metadata.
pub struct Namesakes(HashMap<Spelling, Vec<Vec<Placement>>>);

impl Namesakes {
    pub fn new(structs: &[Field]) -> Self {
        let mut layouts = HashMap::<_, Vec<_>>::new();
        for field in structs {
            let Type::Struct(inner) = &field.ty else {
                continue;
            };
            let name = inner.name.as_deref().unwrap_or(field.name());
            let known = layouts.entry(spelling(field, name)).or_default();
            let layout = layout(field);
            if !known.contains(&layout) {
                known.push(layout);
            }
        }
        layouts.retain(|_, layouts| layouts.len() > 1);
        Self(layouts)
    }

    /// The name to ask for, for the struct `field` that is called `name`. A later namesake gets its number.
    pub fn name_for(&self, field: &Field, name: &str) -> String {
        // Most traces have no namesakes, and then no struct's spelling is worked out.
        if self.0.is_empty() {
            return name.to_owned();
        }
        let index = self.0.get(&spelling(field, name)).and_then(|layouts| {
            let own = layout(field);
            layouts.iter().position(|layout| *layout == own)
        });
        match index {
            None | Some(0) => name.to_owned(),
            Some(index) => format!("{name} {}", index + 1),
        }
    }
}

fn spelling(field: &Field, name: &str) -> Spelling {
    let data = field
        .members()
        .iter()
        .filter(|member| member.role != Some(Role::Padding));
    Spelling {
        name: name.to_upper_camel_case(),
        members: data
            .map(|member| member.name().to_upper_camel_case())
            .collect(),
    }
}

fn layout(field: &Field) -> Vec<Placement> {
    let mut placements = Vec::new();
    for member in field.members() {
        member.walk(&mut |field| {
            placements.push(Placement {
                alignment: field.alignment,
                size: field.size,
                number: field.scalar(),
                reference: field
                    .reference()
                    .map(|reference| reference.path.to_string().into()),
            });
        });
    }
    placements
}
