//! Which fields babeltrace2 shows. It leaves out those that only frame the trace.

use tsdl_trace::model::{Field, Role, Type};

/// Whether `field` is shown. A field that frames the trace is only shown if it is also a length or a tag.
pub fn is_visible(field: &Field) -> bool {
    let is_framing = field
        .role
        .is_some_and(|role| !matches!(role, Role::Compression | Role::Encryption));
    if is_framing {
        return field.users > 0;
    }
    match &field.ty {
        Type::Struct(inner) => inner.members.is_empty() || inner.members.iter().any(is_visible),
        Type::Variant(optional) if optional.is_optional => {
            optional.optional_content().is_some_and(is_visible)
        }
        Type::Array(_) | Type::Variant(_) => field.children().any(is_visible),
        Type::Integer(_)
        | Type::Enumeration(_)
        | Type::Boolean(_)
        | Type::BitMap(_)
        | Type::WideText(_)
        | Type::Blob(_)
        | Type::Float(_)
        | Type::String
        | Type::Text(_) => true,
    }
}

/// The members of a struct that are shown.
pub fn members(field: &Field) -> impl Iterator<Item = &Field> {
    field.members().iter().filter(|member| is_visible(member))
}
