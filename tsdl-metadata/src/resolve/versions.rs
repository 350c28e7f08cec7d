//! Refusing a model of CTF 1.8 that has what only CTF 2 can say. It could not be printed.

use crate::diagnostic::Diagnostic;
use crate::model::{Field, Metadata, Type, Version};

pub fn check(metadata: &Metadata) -> Result<(), Diagnostic> {
    if metadata.version == Version::Ctf2 {
        return Ok(());
    }
    let mut misfit = None;
    for scope in metadata.scopes() {
        scope.walk(&mut |field| misfit = misfit.or(needs_ctf2(field).then_some(field)));
    }
    match misfit {
        None => Ok(()),
        Some(field) => {
            let message = format!("`{}`: CTF 1.8 has no such {}", field.name(), field.ty);
            Err(Diagnostic::error(message).help("set the version of the declarations to CTF 2"))
        }
    }
}

fn needs_ctf2(field: &Field) -> bool {
    match &field.ty {
        Type::Boolean(_) | Type::BitMap(_) | Type::WideText(_) | Type::Blob(_) => true,
        Type::Integer(_) | Type::Enumeration(_) | Type::Float(_) => {
            field.size.is_none() || field.is_reversed()
        }
        Type::Array(array) => field.alignment > array.element.alignment,
        Type::Variant(variant) => !variant.is_labelled,
        Type::String | Type::Text(_) | Type::Struct(_) => false,
    }
}
