//! The Rust names that the event classes get, without the code.

use tsdl_metadata::Selection;
use tsdl_metadata::model::Metadata;

use crate::emit;
use crate::typed::Member;

/// What generated code calls an event class and its fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outline {
    /// The name of the struct.
    pub name: String,
    /// For each member of the payload, its declaration in the struct, such as `count: u16`. A length has none.
    pub fields: Vec<Option<String>>,
}

/// The outline of each of [`Metadata::events`], as the default options generate it.
pub fn outlines(metadata: &Metadata) -> Vec<Outline> {
    let mut outlines = vec![Outline::default(); metadata.events().count()];
    for event in emit::event_structs(metadata, &Selection::default()) {
        for class in &event.classes {
            outlines[class.index as usize] = Outline {
                name: event.name.to_string(),
                fields: event.payload.members().iter().map(declaration).collect(),
            };
        }
    }
    outlines
}

fn declaration(member: &Member) -> Option<String> {
    // Tokens print with a space between any two.
    let ty = member.typed.ty.to_string().replace(' ', "");
    let ty = ty.replace("rt::", "").replace(',', ", ");
    Some(format!("{}: {ty}", member.kept_name()?))
}
