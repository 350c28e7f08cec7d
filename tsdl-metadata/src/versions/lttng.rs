//! The contexts that applications give to LTTng, which it names differently in the two versions.
//!
//! The context `$app.db:user` is a variant of that name in CTF 2, after a tag `$app.db:user_tag`. In CTF 1.8 these are
//! `_app_db_user` and `_app_db_user_tag`, and the labels that are keywords, such as `float`, have an underscore.

use std::sync::Arc;

use crate::declarations::{FieldType, Member, Visitor};
use crate::model::{Field, Name};
use crate::tsdl::names::{is_keyword, read_name};

const CONTEXT_PREFIX: &str = "$app.";

/// The name in CTF 1.8 of the application's context that CTF 2 calls `name`, if it is one.
pub fn context_identifier(name: &str) -> Option<String> {
    name.starts_with(CONTEXT_PREFIX)
        .then(|| name.replace(['$', '.', ':'], "_"))
}

impl Field {
    /// Whether it has the name of `other`, or the name that LTTng gives to that field in the other version of CTF.
    pub fn is_namesake_of(&self, other: &Self) -> bool {
        let becomes = |from: &Self, to: &Self| {
            context_identifier(from.name()).is_some_and(|identifier| identifier == to.name())
        };
        self.name() == other.name() || becomes(self, other) || becomes(other, self)
    }
}

/// Escapes the keywords among the options and the labels of applications' contexts, so that their own tags select them.
pub struct KeywordEscaper;

impl Visitor for KeywordEscaper {
    fn member(&mut self, member: &mut Member) {
        if !member.name.as_str().starts_with(CONTEXT_PREFIX) {
            return;
        }
        if let FieldType::Enumeration { enumeration, .. } = &mut member.ty {
            for mapping in &mut Arc::make_mut(enumeration).mappings {
                if is_keyword(&mapping.label) {
                    mapping.label.insert(0, '_');
                }
            }
        } else if let FieldType::Variant { options, tag } = &mut member.ty {
            let is_context = |name: &Name| name.as_str().starts_with(CONTEXT_PREFIX);
            if !tag
                .iter()
                .any(|tag| tag.target.names.last().is_some_and(is_context))
            {
                return;
            }
            for option in &mut Arc::make_mut(options).members {
                if is_keyword(option.name.as_str()) {
                    option.name = read_name(&format!("_{}", option.name.as_str()));
                }
            }
        }
    }
}
