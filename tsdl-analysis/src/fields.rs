//! Fields that are found by name once for each class, and then read from its events.

use tsdl_trace::model::{Field, Scope, Type};
use tsdl_trace::{Class, Event, FixedField, Handle, Value};

/// The scopes that say where an event happened, the most specific first.
pub const CONTEXTS: &[Scope] = &[
    Scope::SpecificContext,
    Scope::CommonContext,
    Scope::PacketContext,
    Scope::Header,
];

/// The payload, and then the contexts.
pub const ALL_SCOPES: &[Scope] = &[
    Scope::Payload,
    Scope::SpecificContext,
    Scope::CommonContext,
    Scope::PacketContext,
];

/// The payload alone, as the scopes to look for a [`Member`] in.
pub const PAYLOAD: &[Scope] = &[Scope::Payload];

/// A field of the events of one class, which the class may lack.
#[derive(Clone, Debug, Default)]
pub struct Member(Option<Box<Access>>);

#[derive(Clone, Debug)]
struct Access {
    scope: Scope,
    /// The faster way to the field, if it has a constant place.
    fixed: Option<FixedField>,
    handle: Handle,
}

impl Member {
    /// The first of `names` that one of `scopes` has as an integer.
    pub fn integer(class: Class, scopes: &[Scope], names: &[&str]) -> Self {
        Self::find(class, scopes, names, |field| field.word().is_some())
    }

    /// The first of `names` that one of `scopes` has as text.
    pub fn text(class: Class, scopes: &[Scope], names: &[&str]) -> Self {
        Self::find(class, scopes, names, is_text)
    }

    /// The first of `names` that one of `scopes` has.
    pub fn any(class: Class, scopes: &[Scope], names: &[&str]) -> Self {
        Self::find(class, scopes, names, |_| true)
    }

    /// The field that a user calls `name`.
    pub fn stated(class: Class, name: &str) -> Self {
        let (scopes, name) = scopes_of(name);
        Self::any(class, scopes, &[name])
    }

    fn find(class: Class, scopes: &[Scope], names: &[&str], fits: fn(&Field) -> bool) -> Self {
        for name in names {
            for &scope in scopes {
                let field = class.scope(scope).and_then(|field| field.member(name));
                if field.is_some_and(fits) {
                    let fixed = class.fixed_field(scope, name);
                    let handle = class.handle(scope, name);
                    return Self(handle.map(|handle| {
                        Box::new(Access {
                            scope,
                            fixed,
                            handle,
                        })
                    }));
                }
            }
        }
        Self(None)
    }

    /// This member or, if the class lacks it, `other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    /// Whether the class has the field.
    #[inline]
    pub fn exists(&self) -> bool {
        self.0.is_some()
    }

    /// The scope that has the field.
    pub(crate) fn scope(&self) -> Option<Scope> {
        Some(self.0.as_ref()?.scope)
    }

    /// The field's value in `event`.
    #[inline]
    pub fn value<'e>(&self, event: &'e Event) -> Option<Value<'e>> {
        decode(event, &self.0.as_ref()?.handle)
    }

    /// The field's value in `event`, if it is an integer. One that is too large keeps its bits.
    #[inline]
    pub fn number(&self, event: &Event) -> Option<i64> {
        self.0.as_ref()?.number(event)
    }

    /// The field's bytes in `event`, if it is text that is not empty.
    #[inline]
    pub fn bytes<'e>(&self, event: &'e Event) -> Option<&'e [u8]> {
        self.0.as_ref()?.bytes(event)
    }
}

// Decoding is large when it is inlined, and these two have dozens of callers.
impl Access {
    #[inline(never)]
    fn number(&self, event: &Event) -> Option<i64> {
        match &self.fixed {
            Some(fixed) => fixed.number(event),
            None => Some(decode(event, &self.handle)?.as_i128()? as i64),
        }
    }

    #[inline(never)]
    fn bytes<'e>(&self, event: &'e Event) -> Option<&'e [u8]> {
        let bytes = match &self.fixed {
            Some(fixed) => fixed.bytes(event)?,
            None => decode(event, &self.handle)?.as_text()?.as_bytes(),
        };
        (!bytes.is_empty()).then_some(bytes)
    }
}

#[inline(never)]
fn decode<'e>(event: &'e Event, handle: &Handle) -> Option<Value<'e>> {
    event.get(handle)
}

/// The scopes in which to look for the field that a user calls `name`, and its name there. `$ctx.` is as in filters.
pub fn scopes_of(name: &str) -> (&'static [Scope], &str) {
    match name.strip_prefix("$ctx.") {
        Some(name) => (CONTEXTS, name),
        None => (ALL_SCOPES, name),
    }
}

pub fn is_text(field: &Field) -> bool {
    matches!(field.ty, Type::String | Type::Text(_))
}

/// The name of an event class without its provider: `sched_switch` for perf's `sched:sched_switch`.
pub fn short_name(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(_provider, rest)| rest)
}
