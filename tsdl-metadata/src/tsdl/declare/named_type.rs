//! A type as a name in TSDL stands for it.

use std::sync::Arc;

use crate::declarations::{Body, FieldType};
use crate::model::Integer;

/// A declared type, with what only TSDL needs to know of it.
#[derive(Clone)]
pub struct TsdlType {
    pub declared: FieldType,
    /// Whether it is an integer that makes text when it is in an array.
    pub is_character: bool,
    /// How deeply types nest within it.
    pub depth: u32,
}

impl From<FieldType> for TsdlType {
    fn from(declared: FieldType) -> Self {
        Self::nested(declared, 0)
    }
}

impl TsdlType {
    pub const INVALID: Self = Self::nested(FieldType::Invalid, 0);

    pub const fn nested(declared: FieldType, depth: u32) -> Self {
        Self {
            declared,
            is_character: false,
            depth,
        }
    }

    pub fn is_invalid(&self) -> bool {
        matches!(self.declared, FieldType::Invalid)
    }

    /// The integer type and its alignment, if this is a plain integer.
    pub fn integer(&self) -> Option<(Integer, u32)> {
        if let FieldType::Integer { integer, alignment } = self.declared {
            Some((integer, alignment))
        } else {
            None
        }
    }

    /// Gives the type the name `name`, if it can have one and has none yet.
    pub fn give_name(&mut self, name: &str) {
        match &mut self.declared {
            FieldType::Struct(inner) => name_body(&mut inner.body, name),
            FieldType::Variant { options, .. } => name_body(options, name),
            FieldType::Enumeration { enumeration, .. } => {
                if enumeration.name.is_none() {
                    Arc::make_mut(enumeration).name = Some(name.to_owned());
                }
            }
            FieldType::Integer { .. }
            | FieldType::Float { .. }
            | FieldType::String
            | FieldType::Text(_)
            | FieldType::Boolean { .. }
            | FieldType::BitMap { .. }
            | FieldType::WideText { .. }
            | FieldType::Blob { .. }
            | FieldType::Optional(_)
            | FieldType::Array(_)
            | FieldType::Invalid => {}
        }
    }
}

/// Names a body that nothing else uses yet. An alias of an alias is no new type.
fn name_body(body: &mut Arc<Body>, name: &str) {
    if let Some(fresh) = Arc::get_mut(body) {
        fresh.name.get_or_insert_with(|| name.into());
    }
}
