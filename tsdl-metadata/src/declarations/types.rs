//! Types as they are declared: shared between their uses, with lengths and tags still to be found.

use std::sync::Arc;

use crate::diagnostic::Span;
use crate::model::{
    BitMap, Encoding, Enumeration, FieldPath, Float, Integer, Name, Role, RoleSet, ValueRange,
};

/// The type of a field. A copy is cheap, and shares what the type holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum FieldType {
    /// An integer.
    Integer {
        /// Its width, sign and byte order.
        integer: Integer,
        /// Its alignment in bits, which is a power of two.
        alignment: u32,
    },
    /// An integer with labels.
    Enumeration {
        /// Its integer type and its labels.
        enumeration: Arc<Enumeration>,
        /// Its alignment in bits, which is a power of two.
        alignment: u32,
    },
    /// A truth value. Only CTF 2 has it.
    Boolean {
        /// The unsigned integer that holds it.
        integer: Integer,
        /// Its alignment in bits, which is a power of two.
        alignment: u32,
    },
    /// An integer whose bits are flags. Only CTF 2 has it.
    BitMap {
        /// Its integer type and its flags.
        map: Arc<BitMap>,
        /// Its alignment in bits, which is a power of two.
        alignment: u32,
    },
    /// A floating-point number.
    Float {
        /// Its widths and byte order.
        float: Float,
        /// Its alignment in bits, which is a power of two.
        alignment: u32,
    },
    /// Text that a NUL ends.
    String,
    /// Text of so many bytes.
    Text(Length),
    /// Text in UTF-16 or UTF-32. Only CTF 2 has it.
    WideText {
        /// Its encoding.
        encoding: Encoding,
        /// The number of its bytes. Without one, a NUL ends it.
        length: Option<Length>,
    },
    /// Bytes that mean nothing to the format. Only CTF 2 has them.
    Blob {
        /// Their number.
        length: Length,
        /// What they are, such as `image/png`.
        media_type: Arc<str>,
    },
    /// An array or a sequence.
    Array(Arc<Array>),
    /// A field that may be absent. Only CTF 2 has it.
    Optional(Arc<Optional>),
    /// A struct.
    Struct(Struct),
    /// A variant. The label of its tag selects the option of the same name, unless the options have
    /// [ranges](Member::selected_by).
    Variant {
        /// Its options.
        options: Arc<Body>,
        /// Its tag. A parser may leave that for the place of use, and resolving refuses a field that still has none.
        tag: Option<Arc<Path>>,
    },
    /// A type whose fault a parser has reported. Its uses draw no further errors.
    Invalid,
}

impl FieldType {
    /// An integer with no padding before it.
    pub fn integer(integer: Integer) -> Self {
        Self::Integer {
            integer,
            alignment: Self::packed_alignment(integer.bits),
        }
    }

    /// An array or a sequence of `element`.
    pub fn array(element: Self, length: Length) -> Self {
        Self::Array(Arc::new(Array {
            length,
            element,
            alignment: 1,
        }))
    }

    /// A field of the type `content` that is there if the truth value at `selector` is true.
    pub fn optional(selector: FieldPath, content: Self) -> Self {
        Self::Optional(Arc::new(Optional {
            selector: Arc::new(selector.into()),
            content: Member::new(Optional::PRESENT, content),
        }))
    }

    /// A variant that the enumeration at `tag` selects an option of.
    pub fn variant(tag: FieldPath, options: impl IntoIterator<Item = Member>) -> Self {
        Self::Variant {
            options: Arc::new(Body::new(options)),
            tag: Some(Arc::new(tag.into())),
        }
    }

    /// The alignment of a packed number of `bits` bits: whole bytes start on a byte, and the rest on any bit.
    pub(crate) fn packed_alignment(bits: u32) -> u32 {
        if bits.is_multiple_of(8) { 8 } else { 1 }
    }

    /// Calls `visit` on it and on every type within it. What it shares with other types is copied first.
    pub fn visit_mut(&mut self, visit: &mut impl Visitor) {
        visit.field_type(self);
        match self {
            Self::Integer { .. }
            | Self::Enumeration { .. }
            | Self::Boolean { .. }
            | Self::BitMap { .. }
            | Self::WideText { length: None, .. }
            | Self::Float { .. }
            | Self::String
            | Self::Invalid => {}
            Self::Text(length)
            | Self::WideText {
                length: Some(length),
                ..
            }
            | Self::Blob { length, .. } => length.visit_mut(visit),
            Self::Optional(optional) => {
                let optional = Arc::make_mut(optional);
                visit.path(&mut Arc::make_mut(&mut optional.selector).target);
                optional.content.visit_mut(visit);
            }
            Self::Array(array) => {
                let array = Arc::make_mut(array);
                array.length.visit_mut(visit);
                array.element.visit_mut(visit);
            }
            Self::Struct(inner) => inner.visit_mut(visit),
            Self::Variant { options, tag } => {
                if let Some(tag) = tag {
                    visit.path(&mut Arc::make_mut(tag).target);
                }
                Arc::make_mut(options).visit_mut(visit);
            }
        }
    }
}

/// A change to make throughout a type. Each method does nothing unless it is overridden.
pub trait Visitor {
    /// Sees each member of a struct and each option of a variant, before its type.
    fn member(&mut self, _member: &mut Member) {}
    /// Sees each type, before the types within it.
    fn field_type(&mut self, _ty: &mut FieldType) {}
    /// Sees the path of each length and tag.
    fn path(&mut self, _path: &mut FieldPath) {}
}

/// An array or a sequence.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Array {
    /// The number of elements.
    pub length: Length,
    /// The type of each.
    pub element: FieldType,
    /// Its least alignment in bits. The elements may need more. Only CTF 2 can ask for more than they do.
    pub alignment: u32,
}

/// A field that may be absent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optional {
    /// The truth value or the integer that says whether it is there.
    pub selector: Arc<Path>,
    /// What it holds then. If the selector is an integer, this has the [values](Member::selected_by) that say so.
    pub content: Member,
}

impl Optional {
    /// The name of the content among the choices of the model.
    pub(crate) const PRESENT: &str = "present";
    /// The name of the other choice.
    pub(crate) const ABSENT: &str = "absent";
}

/// The number of elements of an array, or of bytes of a text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Length {
    /// Always so many.
    Fixed(u64),
    /// The value of an earlier unsigned integer.
    Field(Arc<Path>),
    /// The value of the entry of the environment whose name is the last of this path.
    Environment(Arc<Path>),
}

impl Length {
    /// The value of the nearest earlier member called `name`.
    pub fn of_member(name: impl Into<Name>) -> Self {
        let target = FieldPath::from(name.into());
        Self::Field(Arc::new(target.into()))
    }

    fn visit_mut(&mut self, visit: &mut impl Visitor) {
        if let Self::Field(path) = self {
            visit.path(&mut Arc::make_mut(path).target);
        }
    }
}

/// The path to a length or a tag, as it is declared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Path {
    /// Where it leads.
    pub target: FieldPath,
    pub(crate) span: Span,
    /// The body that holds the start of the path where it was written. That one counts wherever the type is used.
    pub(crate) anchor: Option<Span>,
    /// In CTF 2, how many structs above the user's own a relative path starts.
    pub(crate) parents: usize,
    /// Whether TSDL can spell it.
    pub(crate) is_for_tsdl: bool,
}

impl From<FieldPath> for Path {
    fn from(target: FieldPath) -> Self {
        Self {
            target,
            span: Span::default(),
            anchor: None,
            parents: 0,
            is_for_tsdl: true,
        }
    }
}

/// A struct. Each scope is one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Struct {
    /// Its members.
    pub body: Arc<Body>,
    /// Its least alignment in bits. A member may need more.
    pub alignment: u32,
    /// Where it is used as a scope.
    pub(crate) span: Span,
}

impl Struct {
    /// A struct with these members and no name.
    pub fn new(members: impl IntoIterator<Item = Member>) -> Self {
        Self {
            body: Arc::new(Body::new(members)),
            alignment: 1,
            span: Span::default(),
        }
    }

    /// Calls `visit` on everything within it. What it shares with other types is copied first.
    pub fn visit_mut(&mut self, visit: &mut impl Visitor) {
        Arc::make_mut(&mut self.body).visit_mut(visit);
    }
}

/// The members of a struct, or the options of a variant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Body {
    /// The name of the type.
    pub name: Option<Arc<str>>,
    /// The members or options, in order.
    pub members: Vec<Member>,
    /// Where it is written, which tells it apart from every other body.
    pub(crate) span: Span,
}

impl Body {
    pub(crate) fn new(members: impl IntoIterator<Item = Member>) -> Self {
        Self {
            name: None,
            members: members.into_iter().collect(),
            span: Span::default(),
        }
    }

    fn visit_mut(&mut self, visit: &mut impl Visitor) {
        for member in &mut self.members {
            member.visit_mut(visit);
        }
    }
}

/// A member of a struct, or an option of a variant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    /// Its name.
    pub name: Name,
    /// Its type.
    pub ty: FieldType,
    /// What it means to the format. In an array, each integer has that meaning.
    pub role: Option<Role>,
    /// Its other roles. They only count if it has a first one.
    pub(crate) further_roles: RoleSet,
    /// For an option, the values of the tag that select it. With none, the label of its name does.
    pub selected_by: Vec<ValueRange>,
    /// Its width, if it is a C bit field. Only such a member may have an empty name.
    pub(crate) width: Option<u32>,
    pub(crate) span: Span,
}

impl Member {
    /// A member that holds plain data.
    pub fn new(name: impl Into<Name>, ty: FieldType) -> Self {
        Self {
            name: name.into(),
            ty,
            role: None,
            further_roles: RoleSet::default(),
            selected_by: Vec::new(),
            width: None,
            span: Span::default(),
        }
    }

    /// Calls `visit` on it and on everything within it. What it shares with other types is copied first.
    pub fn visit_mut(&mut self, visit: &mut impl Visitor) {
        visit.member(self);
        self.ty.visit_mut(visit);
    }

    /// The same member, with a meaning to the format.
    #[must_use]
    pub fn with_role(self, role: Role) -> Self {
        Self {
            role: Some(role),
            ..self
        }
    }
}
