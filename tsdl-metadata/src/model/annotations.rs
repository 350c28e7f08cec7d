//! What CTF 2 says about a class that decoding does not need.

/// The names by which a trace, a clock, an origin or a class is recognised in other metadata.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Identity {
    /// Who has given the name, such as `lttng.org,2009`.
    pub namespace: Option<String>,
    /// The name.
    pub name: Option<String>,
    /// What tells it apart from others of that name.
    pub uid: Option<String>,
}

impl Identity {
    /// Whether it has a name and a UID, so that an equal identity in other metadata means the same thing.
    pub fn is_unique(&self) -> bool {
        self.name.is_some() && self.uid.is_some()
    }
}

/// The identity and the attributes of a trace, a clock, a stream class or an event class. CTF 1.8 has neither.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotations {
    /// How it is recognised.
    pub identity: Identity,
    /// Each namespace of its attributes, with the JSON text of their value.
    pub attributes: Vec<(String, String)>,
}
