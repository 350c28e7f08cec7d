//! The lexical scopes in which names of types are found, and the types that specifiers and declarators spell.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::named_type::TsdlType;
use crate::declarations::{Clock, FieldType, Length, Member, Path};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::limits::MAX_DEPTH;
use crate::model::{ByteOrder, FieldPath};
use crate::resolve::too_deep;
use crate::tsdl::names::{read_name, read_path};
use crate::tsdl::syntax::tree::{Expression, Shape, Specifier, Specifiers, Value, Word};

/// The top level, a block, or the body of a struct or a variant.
#[derive(Default)]
pub struct LexicalScope<'s> {
    /// The types and their places, by their whole names, such as `unsigned long`, `struct page` and `void *`.
    types: HashMap<Cow<'s, str>, (TsdlType, Span)>,
    /// The keyword of the struct or variant whose body this is.
    pub body: Option<Span>,
    /// The name of that struct or variant.
    pub name: Option<&'s str>,
    pub is_struct: bool,
    pub members: Vec<Member>,
    pub member_places: HashMap<&'s str, Span>,
    /// How deeply types nest within the deepest member.
    pub depth: u32,
}

/// The state of declaring one text.
pub struct Declarer<'s, 'd> {
    pub byte_order: ByteOrder,
    pub clocks: &'d [Clock],
    pub diagnostics: &'d mut Diagnostics,
    /// The innermost scope.
    pub scope: LexicalScope<'s>,
    outer_scopes: Vec<LexicalScope<'s>>,
    /// The valid integers, by where they start in the text.
    pub integers: HashMap<usize, TsdlType>,
    /// The structs outside any block, named or not.
    pub top_level_structs: Vec<Member>,
    pub loose_paths: Vec<Arc<Path>>,
    /// The names of types that have been reported as unknown.
    unknown_names: HashSet<String>,
}

impl<'s, 'd> Declarer<'s, 'd> {
    pub fn new(
        byte_order: ByteOrder,
        clocks: &'d [Clock],
        diagnostics: &'d mut Diagnostics,
    ) -> Self {
        Self {
            byte_order,
            clocks,
            diagnostics,
            scope: LexicalScope::default(),
            outer_scopes: Vec::new(),
            integers: HashMap::new(),
            top_level_structs: Vec::new(),
            loose_paths: Vec::new(),
            unknown_names: HashSet::new(),
        }
    }

    /// Runs `declare` in a scope of its own, and gives that scope.
    pub fn nested(&mut self, declare: impl FnOnce(&mut Self)) -> LexicalScope<'s> {
        self.outer_scopes.push(std::mem::take(&mut self.scope));
        declare(self);
        let outer = self.outer_scopes.pop().unwrap_or_default();
        std::mem::replace(&mut self.scope, outer)
    }

    /// The open scopes, from the innermost outwards.
    pub fn scopes(&self) -> impl Iterator<Item = &LexicalScope<'s>> {
        std::iter::once(&self.scope).chain(self.outer_scopes.iter().rev())
    }

    /// Reports `error`, in place of a type.
    pub fn invalid(&mut self, error: Diagnostic) -> TsdlType {
        self.diagnostics.push(error);
        TsdlType::INVALID
    }

    pub fn keep_if_top_level(&mut self, name: Word, ty: &TsdlType) {
        if self.outer_scopes.is_empty() && matches!(ty.declared, FieldType::Struct(_)) {
            self.top_level_structs.push(Member {
                span: name.span,
                ..Member::new(read_name(name.text), ty.declared.clone())
            });
        }
    }

    pub fn define(&mut self, name: Cow<'s, str>, span: Span, ty: TsdlType) {
        match self.scope.types.entry(name) {
            Entry::Vacant(free) => {
                free.insert((ty, span));
            }
            Entry::Occupied(earlier) => {
                let message = format!("the type `{}` is declared twice", earlier.key());
                let &(_, first) = earlier.get();
                let error = Diagnostic::repeated(message, span, first);
                self.diagnostics.push(error.help("rename or remove one"));
            }
        }
    }

    /// The type that the innermost scope with `name` declares.
    pub fn find(&self, name: &str) -> Option<&TsdlType> {
        let (ty, _) = self.scopes().find_map(|scope| scope.types.get(name))?;
        Some(ty)
    }

    /// The names of the types in all open scopes.
    pub fn type_names(&self) -> impl Iterator<Item = &str> {
        let names = self.scopes().flat_map(|scope| scope.types.keys());
        names.map(AsRef::as_ref)
    }

    /// The type called `name`. If there is none, that is reported at its first use.
    pub fn lookup(&mut self, name: &str, span: Span) -> TsdlType {
        if let Some(ty) = self.find(name) {
            return ty.clone();
        }
        let is_first_use = self.unknown_names.insert(name.to_owned());
        if is_first_use {
            self.diagnostics.push(self.unknown_type(name, span));
        }
        TsdlType::INVALID
    }

    /// The type that `specifiers` name.
    pub fn specified(&mut self, specifiers: &Specifiers<'s>) -> TsdlType {
        let mut parts = specifiers.parts.iter().filter(|part| !is_qualifier(part));
        match (parts.next(), parts.next()) {
            (Some(only), None) => self.part(only),
            _ => self.by_name(specifiers, 0),
        }
    }

    fn by_name(&mut self, specifiers: &Specifiers<'s>, pointers: usize) -> TsdlType {
        match type_name(&specifiers.parts, pointers) {
            Some(name) => self.lookup(&name, specifiers.span),
            None => {
                let error = Diagnostic::error("expected one type").at(specifiers.span);
                self.invalid(error.help("check for a missing `;`"))
            }
        }
    }

    pub fn part(&mut self, part: &Specifier<'s>) -> TsdlType {
        match part {
            Specifier::Word(word) => self.lookup(word.text, word.span),
            Specifier::Integer(keyword, entries) => self.integer(*keyword, entries),
            Specifier::Repeat(span, first) => self.repeat(*span, *first),
            Specifier::Float(keyword, entries) => self.float(*keyword, entries),
            Specifier::String(_, entries) => self.string(entries),
            Specifier::Struct(compound, alignment) => {
                self.structure(compound, alignment.as_deref())
            }
            Specifier::Variant(compound, tag) => self.variant(compound, tag.as_deref()),
            Specifier::Enum(enumeration) => self.enumeration(enumeration),
            Specifier::Typedef => TsdlType::INVALID,
        }
    }

    /// The type of a declarator of `shape`. `base` is the type of the specifiers, if that has been declared already.
    ///
    /// A pointer is a type of its own, which an alias must have declared.
    pub fn shaped(
        &mut self,
        specifiers: &Specifiers<'s>,
        base: Option<TsdlType>,
        shape: &Shape<'s>,
    ) -> TsdlType {
        let element = if shape.pointers > 0 {
            self.by_name(specifiers, shape.pointers)
        } else {
            base.unwrap_or_else(|| self.specified(specifiers))
        };
        self.arrays(element, &shape.lengths)
    }

    /// `element` within arrays of these `lengths`, of which the first is the outermost.
    pub fn arrays(&mut self, element: TsdlType, lengths: &[Expression<'s>]) -> TsdlType {
        let innermost_first = lengths.iter().rev();
        innermost_first.fold(element, |element, length| self.array(element, length))
    }

    fn array(&mut self, element: TsdlType, expression: &Expression<'s>) -> TsdlType {
        let length = self.length(expression);
        let depth = self.deeper(element.depth, expression.span);
        let (Some(length), Some(depth)) = (length, depth) else {
            return TsdlType::INVALID;
        };
        if element.is_character {
            TsdlType::nested(FieldType::Text(length), depth)
        } else {
            TsdlType::nested(FieldType::array(element.declared, length), depth)
        }
    }

    fn length(&mut self, expression: &Expression<'s>) -> Option<Length> {
        let Value::Path(text) = &expression.value else {
            let count = self.diagnostics.take(expression.unsigned())?;
            return Some(Length::Fixed(count));
        };
        let Some(entry) = text.strip_prefix("env.") else {
            return Some(Length::Field(self.path(text, expression.span)));
        };
        let target = FieldPath {
            scope: None,
            names: vec![entry.into()],
        };
        Some(Length::Environment(Arc::new(Path {
            span: expression.span,
            ..target.into()
        })))
    }

    /// The depth of a type around one of `depth`, unless that is too deep.
    pub fn deeper(&mut self, depth: u32, span: Span) -> Option<u32> {
        if depth < MAX_DEPTH {
            return Some(depth + 1);
        }
        self.diagnostics.push(too_deep().at(span));
        None
    }

    /// The path that is written `text`, tied to the struct around it that has its first name, if one has.
    pub fn path(&mut self, text: &str, span: Span) -> Arc<Path> {
        let first = text.split('.').next().unwrap_or(text);
        let anchor = self
            .scopes()
            .find(|scope| scope.is_struct && scope.member_places.contains_key(first))
            .and_then(|scope| scope.body);
        let path = Arc::new(Path {
            span,
            anchor,
            ..read_path(text).into()
        });
        if anchor.is_none() && path.target.scope.is_none() {
            self.loose_paths.push(Arc::clone(&path));
        }
        path
    }
}

fn is_qualifier(part: &Specifier) -> bool {
    matches!(
        part,
        Specifier::Typedef | Specifier::Word(Word { text: "const", .. })
    )
}

/// The name that `parts` and so many `*` spell, unless a part has a body.
pub fn type_name<'s>(parts: &[Specifier<'s>], pointers: usize) -> Option<Cow<'s, str>> {
    let mut parts = parts.iter().filter(|part| !is_qualifier(part));
    let mut name = part_name(parts.next()?)?;
    for part in parts {
        name.to_mut().push(' ');
        name.to_mut().push_str(&part_name(part)?);
    }
    for _ in 0..pointers {
        name.to_mut().push_str(" *");
    }
    Some(name)
}

fn part_name<'s>(part: &Specifier<'s>) -> Option<Cow<'s, str>> {
    match part {
        Specifier::Word(word) => Some(word.text.into()),
        Specifier::Struct(compound, None) if compound.body.is_none() => {
            Some(format!("struct {}", compound.name?.text).into())
        }
        Specifier::Enum(enumeration) if enumeration.body.is_none() => {
            Some(format!("enum {}", enumeration.name?.text).into())
        }
        _ => None,
    }
}
