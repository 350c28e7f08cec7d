//! Field classes of every kind, and the aliases that stand for them.

use std::collections::HashMap;

use super::json::{Json, Object};
use super::words::{DEFAULT_MEDIA_TYPE, ENCODINGS, ROLES};
use super::{locations, properties};
use crate::declarations::{FieldType, Length, Member};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::limits::MAX_DEPTH;
use crate::model::{ByteOrder, Integer, Name, Role, RoleSet};
use crate::resolve::too_deep;
use crate::suggest;

/// A field class that has been read.
#[derive(Clone)]
pub struct Class {
    pub ty: FieldType,
    /// The roles of its fields or, for an array, of their elements.
    pub roles: RoleSet,
    /// Those, and the roles of all fields within them.
    pub all_roles: RoleSet,
    /// How deeply it nests.
    pub depth: u32,
}

impl From<FieldType> for Class {
    fn from(ty: FieldType) -> Self {
        Self::with_roles(ty, RoleSet::default())
    }
}

impl Class {
    pub fn with_roles(ty: FieldType, roles: RoleSet) -> Self {
        Self {
            ty,
            roles,
            all_roles: roles,
            depth: 0,
        }
    }

    /// A member of this class, or an option, whose errors point at `span`.
    pub fn into_member(self, name: impl Into<Name>, span: Span) -> Member {
        Member {
            role: self.roles.iter().next(),
            further_roles: self.roles.iter().skip(1).collect(),
            span,
            ..Member::new(name, self.ty)
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    BitArray,
    BitMap,
    Boolean,
    FixedInteger { signed: bool },
    VariableInteger { signed: bool },
    Float,
    String(Extent),
    Blob(Extent),
    Array(Extent),
    Structure,
    Optional,
    Variant,
}

/// How the end of a string, a BLOB or an array is found.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Terminated,
    Static,
    Dynamic,
}

/// The `type` of each kind of field class, with the commonest first.
pub const KINDS: [(&str, Kind); 18] = [
    (
        "fixed-length-unsigned-integer",
        Kind::FixedInteger { signed: false },
    ),
    (
        "fixed-length-signed-integer",
        Kind::FixedInteger { signed: true },
    ),
    ("structure", Kind::Structure),
    ("null-terminated-string", Kind::String(Extent::Terminated)),
    ("static-length-string", Kind::String(Extent::Static)),
    ("dynamic-length-string", Kind::String(Extent::Dynamic)),
    ("static-length-array", Kind::Array(Extent::Static)),
    ("dynamic-length-array", Kind::Array(Extent::Dynamic)),
    ("fixed-length-floating-point-number", Kind::Float),
    ("variant", Kind::Variant),
    ("optional", Kind::Optional),
    ("static-length-blob", Kind::Blob(Extent::Static)),
    ("dynamic-length-blob", Kind::Blob(Extent::Dynamic)),
    (
        "variable-length-unsigned-integer",
        Kind::VariableInteger { signed: false },
    ),
    (
        "variable-length-signed-integer",
        Kind::VariableInteger { signed: true },
    ),
    ("fixed-length-boolean", Kind::Boolean),
    ("fixed-length-bit-array", Kind::BitArray),
    ("fixed-length-bit-map", Kind::BitMap),
];

impl Extent {
    /// The properties that a field class with this extent has for it.
    pub fn properties(self) -> &'static [&'static str] {
        match self {
            Self::Terminated => &["type"],
            Self::Static => &["type", "length"],
            Self::Dynamic => &["type", "length-field-location"],
        }
    }

    /// The length of `class`, unless a terminator ends it.
    fn optional_length(self, class: Object) -> Result<Option<Length>, Diagnostic> {
        (self != Self::Terminated)
            .then(|| self.length(class))
            .transpose()
    }

    pub fn length(self, class: Object) -> Result<Length, Diagnostic> {
        if self == Self::Dynamic {
            Ok(Length::Field(locations::path(
                class.require("length-field-location")?,
            )?))
        } else {
            Ok(Length::Fixed(class.require("length")?.unsigned()?))
        }
    }
}

/// A byte order to use wherever the metadata has another.
#[derive(Clone, Copy)]
pub struct OrderChange {
    pub from: ByteOrder,
    pub to: ByteOrder,
}

/// What reading a field class needs to know of the fragments before it, and learns.
pub struct ClassReader<'d> {
    pub diagnostics: &'d mut Diagnostics,
    pub order_change: Option<OrderChange>,
    /// The byte order of the first number of over one byte that has a role.
    pub framing_order: Option<ByteOrder>,
    /// The byte order of the first number.
    pub first_order: Option<ByteOrder>,
    aliases: HashMap<String, (Class, Span)>,
    /// How many classes lie around the one that is being read.
    nesting: u32,
}

impl<'d> ClassReader<'d> {
    pub fn new(order_change: Option<OrderChange>, diagnostics: &'d mut Diagnostics) -> Self {
        Self {
            diagnostics,
            order_change,
            framing_order: None,
            first_order: None,
            aliases: HashMap::new(),
            nesting: 0,
        }
    }

    pub fn add_alias(&mut self, fragment: Object) -> Result<(), Diagnostic> {
        let name = fragment.require("name")?;
        let class = self.class(fragment.require("field-class")?);
        if let Some((_, first)) = self
            .aliases
            .insert(name.text()?.to_owned(), (class, name.span()))
        {
            let message = format!("two aliases are called `{}`", name.text()?);
            return Err(Diagnostic::repeated(message, name.span(), first).help("rename one"));
        }
        properties::check(fragment, &[&["type", "name", "field-class"]])
    }

    /// The class that `value` describes or names. If that is wrong, it is reported and the class is invalid.
    pub fn class(&mut self, value: Json) -> Class {
        self.nesting += 1;
        let class = self.try_class(value).and_then(|class| {
            if class.depth <= MAX_DEPTH {
                Ok(class)
            } else {
                Err(too_deep().at(value.span()))
            }
        });
        self.nesting -= 1;
        self.diagnostics
            .take(class)
            .unwrap_or(FieldType::Invalid.into())
    }

    fn try_class(&mut self, value: Json) -> Result<Class, Diagnostic> {
        if self.nesting > MAX_DEPTH + 1 {
            return Err(too_deep().at(value.span()));
        }
        if let Some(name) = value.as_text() {
            return self.alias(name, value);
        }
        let class = value.object()?;
        match class.require("type")?.one_of("field class", &KINDS)? {
            Kind::BitArray => self.bit_array(class),
            Kind::BitMap => self.bit_map(class),
            Kind::Boolean => self.boolean(class),
            Kind::FixedInteger { signed } => self.fixed_integer(class, signed),
            Kind::VariableInteger { signed } => self.variable_integer(class, signed),
            Kind::Float => self.float(class),
            Kind::String(extent) => string(class, extent),
            Kind::Blob(extent) => blob(class, extent),
            Kind::Array(extent) => self.array(class, extent),
            Kind::Structure => self.structure(class),
            Kind::Optional => self.optional(class),
            Kind::Variant => self.variant(class),
        }
    }

    fn alias(&self, name: &str, value: Json) -> Result<Class, Diagnostic> {
        if let Some((class, _)) = self.aliases.get(name) {
            return Ok(class.clone());
        }
        let otherwise = "declare it in a `field-class-alias` fragment before this one";
        let help = suggest::help(name, self.aliases.keys().map(String::as_str), otherwise);
        Err(value.error(format!("unknown field class alias `{name}`"), help))
    }
}

/// The roles of `class`. Only a BLOB can be the UUID, and it can be nothing else.
pub fn roles(class: Object, is_blob: bool) -> Result<RoleSet, Diagnostic> {
    let names = class
        .optional("roles", Json::elements)?
        .into_iter()
        .flatten();
    let role = |name: Json| {
        let role = name.one_of("role", &ROLES)?;
        if (role == Role::Uuid) == is_blob {
            return Ok(role);
        }
        let help = "`metadata-stream-uuid` is for a BLOB of 16 bytes, and every other role for an unsigned integer";
        Err(name.error("this field class cannot have that role", help))
    };
    names.map(role).collect()
}

fn string(class: Object, extent: Extent) -> Result<Class, Diagnostic> {
    properties::check(class, &[extent.properties(), &["encoding"]])?;
    let encoding = class.optional("encoding", |name| name.one_of("encoding", &ENCODINGS))?;
    let ty = match (encoding.flatten(), extent.optional_length(class)?) {
        (None, None) => FieldType::String,
        (None, Some(length)) => FieldType::Text(length),
        (Some(encoding), length) => FieldType::WideText { encoding, length },
    };
    Ok(ty.into())
}

fn blob(class: Object, extent: Extent) -> Result<Class, Diagnostic> {
    let own: &[&str] = if extent == Extent::Static {
        &["media-type", "roles"]
    } else {
        &["media-type"]
    };
    properties::check(class, &[extent.properties(), own])?;
    let length = extent.length(class)?;
    let media_type = class.optional("media-type", Json::text)?;
    let roles = roles(class, true)?;
    if roles.is_empty() {
        let media_type = media_type.unwrap_or(DEFAULT_MEDIA_TYPE).into();
        return Ok(FieldType::Blob { length, media_type }.into());
    }
    class.require("length")?.within(16..=16)?;
    // The UUID is an array of bytes in CTF 1.8, and generated code is to be the same for both versions.
    let byte = FieldType::integer(Integer::unsigned(8, ByteOrder::Little));
    Ok(Class::with_roles(FieldType::array(byte, length), roles))
}
