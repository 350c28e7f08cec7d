//! Which fields babeltrace2 shows. It leaves out those that only frame the trace.

use tsdl_trace::model::{Field, Role, Type};

pub fn is_visible(field: &Field) -> bool {
    match &field.ty {
        _ if field
            .role
            .is_some_and(|role| !matches!(role, Role::Compression | Role::Encryption)) =>
        {
            field.users > 0
        }
        Type::Struct(inner) => inner.members.is_empty() || inner.members.iter().any(is_visible),
        Type::Array(_) | Type::Variant(_) => field.children().any(is_visible),
        _ => true,
    }
}

/// The members of a struct that are shown.
pub fn members(field: &Field) -> impl Iterator<Item = &Field> {
    field.members().iter().filter(|member| is_visible(member))
}
