//! A difference between a compiled event and a recorded one.

use std::fmt;

/// A compiled field that a recording cannot supply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The event's name.
    pub event: String,
    /// The field's path in the payload, or in its context.
    pub field: String,
    /// The compiled type.
    pub compiled: String,
    /// The recorded type, if there is such a field.
    pub recorded: Option<String>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            event,
            field,
            compiled,
            recorded,
        } = self;
        write!(f, "`{event}`: `{field}` is compiled as {compiled}, but ")?;
        match recorded {
            Some(recorded) => write!(f, "recorded as {recorded}"),
            None => f.write_str("is not in the recording"),
        }
    }
}
