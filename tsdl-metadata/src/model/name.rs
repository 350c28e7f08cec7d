//! The names of fields, and the paths that lead to them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;
use std::sync::Arc;

use super::Scope;

/// The name of a field. It may be any text.
///
/// A name that comes from metadata remembers how and where it was spelled there, for messages, for printing it again
/// and for finding its comment. Neither plays a part when names are compared.
#[derive(Clone, Default)]
pub struct Name {
    spelling: Arc<str>,
    form: Form,
    /// Where TSDL declares it. No name stands at the very start of a text.
    position: Option<NonZeroU32>,
}

/// How a name relates to its spelling.
#[derive(Clone, Copy, Default, PartialEq)]
enum Form {
    /// A program gave the name, and no metadata has spelled it.
    #[default]
    Given,
    /// The whole spelling is the name.
    Verbatim,
    /// The first byte of the spelling only escapes the name.
    Escaped,
}

impl Name {
    /// The name that metadata spells `spelling`. If `is_escaped`, the first byte of that is no part of it.
    pub(crate) fn spelled(spelling: &str, is_escaped: bool) -> Self {
        Self {
            spelling: spelling.into(),
            form: if is_escaped {
                Form::Escaped
            } else {
                Form::Verbatim
            },
            position: None,
        }
    }

    /// The same name, declared at `position` in the text.
    pub(crate) fn declared_at(self, position: u32) -> Self {
        Self {
            position: NonZeroU32::new(position),
            ..self
        }
    }

    pub(crate) fn position(&self) -> Option<u32> {
        self.position.map(NonZeroU32::get)
    }

    /// Makes the whole spelling the name.
    pub(crate) fn keep_escape(&mut self) {
        self.form = Form::Verbatim;
    }

    /// The name as text.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.spelling[usize::from(self.is_escaped())..]
    }

    /// The name as its metadata spelled it.
    pub fn spelling(&self) -> &str {
        &self.spelling
    }

    #[inline]
    pub(crate) fn is_escaped(&self) -> bool {
        self.form == Form::Escaped
    }

    /// Whether its spelling is one that metadata has used.
    pub(crate) fn is_spelled(&self) -> bool {
        self.form != Form::Given
    }
}

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self {
            spelling: name.into(),
            form: Form::Given,
            position: None,
        }
    }
}

impl From<String> for Name {
    fn from(name: String) -> Self {
        Self::from(name.as_str())
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// The way from a sequence to its length, or from a variant to its tag.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldPath {
    /// The scope that the path starts at. With none, it starts at the nearest struct that has the first name.
    pub scope: Option<Scope>,
    /// The names of the members to follow from there.
    pub names: Vec<Name>,
}

/// The path to the nearest earlier member of this name.
impl From<Name> for FieldPath {
    fn from(name: Name) -> Self {
        Self {
            scope: None,
            names: vec![name],
        }
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = self.scope.map(Scope::path);
        let names = self.names.iter().map(Name::spelling);
        let parts: Vec<&str> = start.into_iter().chain(names).collect();
        f.write_str(&parts.join("."))
    }
}
