//! The text between the values of a type, prepared once.

use tsdl_trace::model::Field;

use super::Literal;

/// For one field: what stands before its value, and the same for its members, options or element.
#[derive(Default)]
pub struct Template {
    /// `None` if the field is not shown.
    pub prefix: Option<Literal>,
    pub children: Vec<Template>,
}

impl Template {
    /// `prefix` is given a field's parent, the field, and whether none of its neighbours has been shown yet.
    pub fn new(field: &Field, own: Option<String>, prefix: &impl Fn(&Field, &Field, bool) -> Option<String>) -> Self {
        let mut is_first = true;
        let children = field.children().map(|child| {
            let text = prefix(field, child, is_first);
            is_first &= text.is_none();
            Self::new(child, text, prefix)
        });
        Self { children: children.collect(), prefix: own.map(Literal::new) }
    }
}
