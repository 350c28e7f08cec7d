//! Marking the lengths and tags that some reader of TSDL would miss, or would take another field for.
//!
//! In CTF 2 a relative path starts at the nearest struct. In TSDL it starts at the nearest field of its first name, which
//! may be an option of a variant on the way, or a member of a struct that [lowering](super::lower) puts there.

use std::collections::HashSet;
use std::sync::Arc;

use super::lower::ADDED_NAMES;
use crate::declarations::{FieldType, Length, Member, Optional, Path, Visitor};
use crate::model::Name;

pub struct PathMarker;

impl Visitor for PathMarker {
    fn member(&mut self, member: &mut Member) {
        mark_within(&mut member.ty, &mut Vec::new());
    }
}

/// Marks the paths in `ty`, apart from those within structs.
///
/// `around` has the names of the options of each array, variant or optional field between `ty` and the nearest struct.
fn mark_within(ty: &mut FieldType, around: &mut Vec<HashSet<Name>>) {
    match ty {
        FieldType::Text(length) | FieldType::Blob { length, .. } => mark_length(length, around),
        FieldType::Array(array) => {
            let array = Arc::make_mut(array);
            mark_length(&mut array.length, around);
            around.push(HashSet::new());
            mark_within(&mut array.element, around);
            around.pop();
        }
        FieldType::Optional(optional) => {
            around.push([Optional::PRESENT, Optional::ABSENT].map(Name::from).into());
            mark_within(&mut Arc::make_mut(optional).content.ty, around);
            around.pop();
        }
        FieldType::Variant { options, tag } => {
            if let Some(tag) = tag {
                // TSDL's grammar allows any path here, but babeltrace2 reads only a single name.
                let is_single_name = tag.target.scope.is_none() && tag.target.names.len() == 1;
                if !is_single_name || is_hidden(tag, around) {
                    Arc::make_mut(tag).is_for_tsdl = false;
                }
            }
            let options = &mut Arc::make_mut(options).members;
            around.push(options.iter().map(|option| option.name.clone()).collect());
            for option in options {
                mark_within(&mut option.ty, around);
            }
            around.pop();
        }
        // Wide text becomes a string, which has no length.
        FieldType::WideText { .. }
        | FieldType::Integer { .. }
        | FieldType::Enumeration { .. }
        | FieldType::Boolean { .. }
        | FieldType::BitMap { .. }
        | FieldType::Float { .. }
        | FieldType::String
        | FieldType::Struct(_)
        | FieldType::Invalid => {}
    }
}

fn mark_length(length: &mut Length, around: &[HashSet<Name>]) {
    if let Length::Field(path) = length
        && is_hidden(path, around)
    {
        Arc::make_mut(path).is_for_tsdl = false;
    }
}

/// Whether a field of the types `around` the user of `path` may have the name that it starts with.
fn is_hidden(path: &Path, around: &[HashSet<Name>]) -> bool {
    let (None, Some(first)) = (path.target.scope, path.target.names.first()) else {
        return false;
    };
    let may_be_added = ADDED_NAMES.contains(&first.as_str());
    around
        .iter()
        .any(|options| may_be_added || options.contains(first))
}
