//! The syntax tree. It borrows from the text.

use std::borrow::Cow;

use crate::diagnostic::Span;

#[derive(Clone, Copy, Debug)]
pub struct Word<'s> {
    pub text: &'s str,
    pub span: Span,
}

impl Word<'_> {
    /// What stands for the name of something unnamed at `span`.
    pub fn empty(span: Span) -> Self {
        Self { text: "", span }
    }
}

/// Words joined by dots.
#[derive(Clone, Debug)]
pub struct Path<'s> {
    pub text: Cow<'s, str>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Item<'s> {
    Block(Block<'s>),
    Declaration(Declaration<'s>),
}

impl<'s> Item<'s> {
    pub fn block(&self) -> Option<&Block<'s>> {
        if let Self::Block(block) = self {
            Some(block)
        } else {
            None
        }
    }
}

/// `trace { ... }`, `event { ... }` and their like.
#[derive(Debug)]
pub struct Block<'s> {
    pub keyword: Word<'s>,
    pub entries: Vec<Entry<'s>>,
}

#[derive(Debug)]
pub enum Entry<'s> {
    /// `name = value;`
    Attribute(Path<'s>, Expression<'s>),
    /// `name := type;`
    Definition(Path<'s>, Box<Specifiers<'s>>),
    Declaration(Box<Declaration<'s>>),
}

#[derive(Debug)]
pub struct Expression<'s> {
    pub value: Value<'s>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Value<'s> {
    Number {
        negative: bool,
        magnitude: u64,
    },
    Quoted(Cow<'s, str>),
    Path(Cow<'s, str>),
    /// `{ ... }`, in the draft dialect.
    Group(Vec<Entry<'s>>),
    /// As in the draft dialect's `uuid = ;`.
    Nothing,
}

#[derive(Debug)]
pub enum Declaration<'s> {
    /// Fields, a `typedef`, or only the types that the specifiers name.
    Plain(Specifiers<'s>, Vec<Declarator<'s>>),
    /// The parser moves whole nodes, so the large and rare one is boxed.
    Alias(Box<Alias<'s>>),
}

/// `typealias target := alias;`
#[derive(Debug)]
pub struct Alias<'s> {
    pub target: Specifiers<'s>,
    pub target_shape: Shape<'s>,
    pub alias: Specifiers<'s>,
    pub alias_shape: Shape<'s>,
}

/// The words and bodies that name a type.
#[derive(Debug)]
pub struct Specifiers<'s> {
    pub parts: Vec<Specifier<'s>>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Specifier<'s> {
    Typedef,
    Word(Word<'s>),
    Integer(Span, Vec<Entry<'s>>),
    /// The same integer as the one that starts at this position.
    Repeat(Span, usize),
    Float(Span, Vec<Entry<'s>>),
    String(Span, Vec<Entry<'s>>),
    Struct(Box<Compound<'s>>, Option<Box<Expression<'s>>>),
    Variant(Box<Compound<'s>>, Option<Box<Path<'s>>>),
    Enum(Box<Enum<'s>>),
}

/// A struct or a variant: a name, a body, or both.
#[derive(Debug)]
pub struct Compound<'s> {
    pub keyword: Span,
    pub name: Option<Word<'s>>,
    pub body: Option<Vec<Declaration<'s>>>,
}

#[derive(Debug)]
pub struct Enum<'s> {
    pub keyword: Span,
    pub name: Option<Word<'s>>,
    pub container: Option<Specifiers<'s>>,
    pub body: Option<Vec<Enumerator<'s>>>,
}

#[derive(Debug)]
pub struct Enumerator<'s> {
    pub label: Cow<'s, str>,
    pub span: Span,
    pub range: Option<(Expression<'s>, Option<Expression<'s>>)>,
}

/// The `*` and `[length]` around a name.
#[derive(Debug, Default)]
pub struct Shape<'s> {
    pub pointers: usize,
    /// Outermost first.
    pub lengths: Vec<Expression<'s>>,
}

#[derive(Debug)]
pub struct Declarator<'s> {
    /// A bit field may have none.
    pub name: Option<Word<'s>>,
    pub shape: Shape<'s>,
    /// The width of a bit field.
    pub width: Option<Box<Expression<'s>>>,
}
