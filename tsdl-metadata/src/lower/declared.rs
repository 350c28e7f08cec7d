//! Types as they are declared: shared between their uses, with lengths and tags still to be found.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use crate::diagnostic::Span;
use crate::model::{Integer, Type};
use crate::syntax::tree::Word;

#[derive(Clone)]
pub enum Declared<'s> {
    /// A type whose fault has been reported. Its uses draw no further errors.
    Invalid,
    /// A number or a string, with its alignment.
    Leaf(Type, u32),
    /// An integer that makes text when it is in an array.
    Character(Integer),
    /// With its least alignment.
    Struct(Rc<Compound<'s>>, u32),
    /// With its tag, which may be left for the place of use.
    Variant(Rc<Compound<'s>>, Option<Rc<FieldPath>>),
    Array(Rc<DeclaredArray<'s>>),
}

pub struct Compound<'s> {
    /// Tells this body apart from every other.
    pub keyword: Span,
    pub name: Option<Arc<str>>,
    pub members: Vec<Member<'s>>,
    pub depth: u32,
}

#[derive(Clone)]
pub struct Member<'s> {
    /// Empty for an unnamed bit field.
    pub name: Word<'s>,
    pub ty: Declared<'s>,
    /// The width of a bit field.
    pub width: Option<u32>,
    /// Whether it is the padding between bit fields, as printed metadata declares that.
    pub is_padding: bool,
}

pub struct DeclaredArray<'s> {
    pub length: DeclaredLength,
    pub element: Declared<'s>,
    pub depth: u32,
}

pub enum DeclaredLength {
    Fixed(u64),
    Field(Rc<FieldPath>),
}

/// The path to a length or a tag.
pub struct FieldPath {
    pub text: String,
    pub span: Span,
    /// The body that holds the start of the path where it was written. That one counts wherever the type is used.
    pub body: Option<Span>,
    /// Whether any use of the type has looked for the field.
    pub sought: Cell<bool>,
}

impl Declared<'_> {
    pub fn depth(&self) -> u32 {
        match self {
            Self::Struct(compound, _) | Self::Variant(compound, _) => compound.depth,
            Self::Array(array) => array.depth,
            _ => 0,
        }
    }

    /// The type and its alignment, if it is a plain integer.
    pub fn integer(&self) -> Option<(Integer, u32)> {
        match self {
            Self::Leaf(Type::Integer(integer), alignment) => Some((*integer, *alignment)),
            Self::Character(integer) => Some((*integer, 8)),
            _ => None,
        }
    }

    /// The type under the name `name`, if it has none yet.
    pub fn named(self, name: &str) -> Self {
        match self {
            Self::Struct(compound, alignment) => {
                Self::Struct(Compound::named(compound, name), alignment)
            }
            Self::Variant(compound, tag) => Self::Variant(Compound::named(compound, name), tag),
            Self::Leaf(Type::Enumeration(mut enumeration), alignment)
                if enumeration.name.is_none() =>
            {
                Arc::make_mut(&mut enumeration).name = Some(name.to_owned());
                Self::Leaf(Type::Enumeration(enumeration), alignment)
            }
            other => other,
        }
    }
}

impl Compound<'_> {
    fn named(mut compound: Rc<Self>, name: &str) -> Rc<Self> {
        if let Some(fresh) = Rc::get_mut(&mut compound) {
            fresh.name.get_or_insert_with(|| name.into());
        }
        compound
    }
}

/// What the declarations outside blocks leave to be checked or generated.
#[derive(Default)]
pub struct TopLevel<'s> {
    /// Structs, named or not.
    pub structs: Vec<(Word<'s>, Declared<'s>)>,
    /// Every path in the metadata.
    pub paths: Vec<Rc<FieldPath>>,
}
