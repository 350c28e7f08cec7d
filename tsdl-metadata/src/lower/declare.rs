//! Declarations, and the lexical scopes in which names of types are found.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use super::declared::{Declared, DeclaredArray, DeclaredLength, FieldPath, Member, TopLevel};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::limits::MAX_DEPTH;
use crate::model::{ByteOrder, ClockClass};
use crate::suggest;
use crate::syntax::tree::{
    Alias, Declaration, Declarator, Expression, Shape, Specifier, Specifiers, Value, Word,
};

const C_KEYWORDS: [&str; 13] = [
    "const",
    "char",
    "double",
    "float",
    "int",
    "long",
    "short",
    "signed",
    "unsigned",
    "void",
    "_Bool",
    "_Complex",
    "_Imaginary",
];

const CTF_KEYWORDS: [&str; 15] = [
    "align",
    "callsite",
    "clock",
    "enum",
    "env",
    "event",
    "floating_point",
    "integer",
    "stream",
    "string",
    "struct",
    "trace",
    "typealias",
    "typedef",
    "variant",
];

/// Whether TSDL reserves `word`, so that no field can be spelled so.
pub fn is_keyword(word: &str) -> bool {
    C_KEYWORDS.contains(&word) || CTF_KEYWORDS.contains(&word)
}

/// The top level, a block, or the body of a struct or a variant.
#[derive(Default)]
pub struct LexicalScope<'s> {
    /// By their whole names, such as `unsigned long`, `struct page` and `void *`.
    types: HashMap<Cow<'s, str>, (Declared<'s>, Span)>,
    /// The keyword of the struct or variant whose body this is.
    pub body: Option<Span>,
    pub is_struct: bool,
    pub members: Vec<Member<'s>>,
    pub member_places: HashMap<&'s str, Span>,
}

pub struct Declarer<'s, 'd> {
    pub byte_order: ByteOrder,
    pub clocks: &'d [ClockClass],
    pub diagnostics: &'d mut Diagnostics,
    /// The innermost scope.
    pub scope: LexicalScope<'s>,
    /// The valid integers, by where they start.
    pub integers: HashMap<usize, Declared<'s>>,
    outer: Vec<LexicalScope<'s>>,
    top_level: TopLevel<'s>,
}

impl<'s, 'd> Declarer<'s, 'd> {
    pub fn new(
        byte_order: ByteOrder,
        clocks: &'d [ClockClass],
        diagnostics: &'d mut Diagnostics,
    ) -> Self {
        Self {
            byte_order,
            clocks,
            diagnostics,
            scope: LexicalScope::default(),
            integers: HashMap::new(),
            outer: Vec::new(),
            top_level: TopLevel::default(),
        }
    }

    pub fn finish(self) -> TopLevel<'s> {
        self.top_level
    }

    /// Runs `declare` in a scope of its own, and gives that scope.
    pub fn nested(&mut self, declare: impl FnOnce(&mut Self)) -> LexicalScope<'s> {
        self.outer.push(std::mem::take(&mut self.scope));
        declare(self);
        std::mem::replace(&mut self.scope, self.outer.pop().unwrap_or_default())
    }

    fn scopes(&self) -> impl Iterator<Item = &LexicalScope<'s>> {
        std::iter::once(&self.scope).chain(self.outer.iter().rev())
    }

    pub fn invalid(&mut self, error: Diagnostic) -> Declared<'s> {
        self.diagnostics.push(error);
        Declared::Invalid
    }

    pub fn declaration(&mut self, declaration: &Declaration<'s>) {
        match declaration {
            Declaration::Alias(declared) => {
                let Alias {
                    target,
                    target_shape,
                    alias,
                    alias_shape,
                } = &**declared;
                let ty = self.shaped(target, None, target_shape);
                let Some(name) = spell(&alias.parts, alias_shape.pointers) else {
                    let error = Diagnostic::error("expected a name for the type").at(alias.span);
                    return self.diagnostics.push(
                        error.help("the type comes first: `typealias integer { ... } := name;`"),
                    );
                };
                let ty = self.arrays(ty, &alias_shape.lengths);
                self.name_type(name, alias.span, ty);
            }
            Declaration::Plain(specifiers, declarators) if declarators.is_empty() => {
                specifiers
                    .parts
                    .iter()
                    .for_each(|part| self.bare_type(part, specifiers.span));
            }
            Declaration::Plain(specifiers, declarators) => {
                let is_typedef = specifiers
                    .parts
                    .iter()
                    .any(|part| matches!(part, Specifier::Typedef));
                let mut base = None;
                for (index, declarator) in declarators.iter().enumerate() {
                    // A body is declared once, and its last user takes it so that it can still be given a name.
                    if base.is_none()
                        && declarator.shape.pointers == 0
                        && !names_its_type(declarator)
                    {
                        base = Some(self.specified(specifiers));
                    }
                    let base = if index + 1 == declarators.len() {
                        base.take()
                    } else {
                        base.clone()
                    };
                    if is_typedef {
                        self.typedef(specifiers, base, declarator)
                    } else {
                        self.member(specifiers, base, declarator)
                    }
                }
            }
        }
    }

    /// A type with nothing after it. It only has an effect if it gives itself a name.
    fn bare_type(&mut self, part: &Specifier<'s>, span: Span) {
        let (keyword, is_named) = match part {
            Specifier::Struct(compound, _) | Specifier::Variant(compound, _) => {
                (compound.keyword, compound.name.is_some())
            }
            Specifier::Enum(enumeration) => (enumeration.keyword, enumeration.name.is_some()),
            Specifier::Integer(keyword, _)
            | Specifier::Repeat(keyword, _)
            | Specifier::Float(keyword, _)
            | Specifier::String(keyword, _) => (*keyword, false),
            Specifier::Word(_) | Specifier::Typedef => {
                let error = Diagnostic::error("this declaration has no name").at(span);
                return self.diagnostics.push(
                    error.help("add one after the type, or a `;` after the declaration before"),
                );
            }
        };
        let ty = self.part(part);
        if is_named {
            return;
        }
        if self.scope.body.is_some() {
            self.diagnostics.push(
                Diagnostic::error("this field has no name")
                    .at(keyword)
                    .help("add one before the `;`"),
            );
        } else {
            let help = "name it with `typealias ... := name;`, or use it in an event with `fields := ...;`";
            self.diagnostics.push(
                Diagnostic::warning("this type has no name, so nothing can use it")
                    .at(keyword)
                    .help(help),
            );
            self.keep_if_top_level(
                Word {
                    text: "",
                    span: keyword,
                },
                &ty,
            );
        }
    }

    fn typedef(
        &mut self,
        specifiers: &Specifiers<'s>,
        base: Option<Declared<'s>>,
        declarator: &Declarator<'s>,
    ) {
        let ty = self.shaped(specifiers, base, &declarator.shape);
        match declarator.name {
            Some(name) if declarator.width.is_none() && !is_keyword(name.text) => {
                self.name_type(name.text.into(), name.span, ty)
            }
            name => {
                let error = Diagnostic::error("a `typedef` needs a plain name")
                    .at(name.map_or(specifiers.span, |name| name.span));
                self.diagnostics.push(
                    error.help("only `typealias ... := name;` can give a meaning to C's keywords"),
                );
            }
        }
    }

    /// Declares an alias.
    fn name_type(&mut self, name: Cow<'s, str>, span: Span, ty: Declared<'s>) {
        let ty = ty.named(&name);
        if let Cow::Borrowed(text) = name {
            self.keep_if_top_level(Word { text, span }, &ty);
        }
        self.define(name, span, ty);
    }

    pub fn keep_if_top_level(&mut self, name: Word<'s>, ty: &Declared<'s>) {
        if self.outer.is_empty() && matches!(ty, Declared::Struct(..)) {
            self.top_level.structs.push((name, ty.clone()));
        }
    }

    pub fn define(&mut self, name: Cow<'s, str>, span: Span, ty: Declared<'s>) {
        match self.scope.types.get(&name) {
            Some(&(_, first)) => {
                let error = Diagnostic::repeated(
                    format!("the type `{name}` is declared twice"),
                    span,
                    first,
                );
                self.diagnostics.push(error.help("rename or remove one"));
            }
            None => _ = self.scope.types.insert(name, (ty, span)),
        }
    }

    pub fn lookup(&mut self, name: &str, span: Span) -> Declared<'s> {
        if let Some((ty, _)) = self.scopes().find_map(|scope| scope.types.get(name)) {
            return ty.clone();
        }
        let known = self
            .scopes()
            .flat_map(|scope| scope.types.keys().map(AsRef::as_ref));
        let help = match (suggest::closest(name, known), usual_definition(name)) {
            (_, Some(definition)) => {
                format!(
                    "TSDL has no built-in types: declare `typealias {definition} := {name};` first"
                )
            }
            (Some(closest), _) => format!("did you mean `{closest}`?"),
            _ => "declare it before this use; a type cannot contain itself".to_owned(),
        };
        self.invalid(
            Diagnostic::error(format!("unknown type `{name}`"))
                .label(span, "not declared")
                .help(help),
        )
    }

    /// The type that `specifiers` name.
    pub fn specified(&mut self, specifiers: &Specifiers<'s>) -> Declared<'s> {
        let mut parts = specifiers.parts.iter().filter(|part| !is_qualifier(part));
        match (parts.next(), parts.next()) {
            (Some(only), None) => self.part(only),
            _ => self.by_name(specifiers, 0),
        }
    }

    fn by_name(&mut self, specifiers: &Specifiers<'s>, pointers: usize) -> Declared<'s> {
        match spell(&specifiers.parts, pointers) {
            Some(name) => self.lookup(&name, specifiers.span),
            None => self.invalid(
                Diagnostic::error("expected one type")
                    .at(specifiers.span)
                    .help("check for a missing `;`"),
            ),
        }
    }

    fn part(&mut self, part: &Specifier<'s>) -> Declared<'s> {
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
            Specifier::Typedef => Declared::Invalid,
        }
    }

    /// The type of a declarator. A pointer is a type of its own, which an alias must have declared.
    pub fn shaped(
        &mut self,
        specifiers: &Specifiers<'s>,
        base: Option<Declared<'s>>,
        shape: &Shape<'s>,
    ) -> Declared<'s> {
        let element = match base {
            _ if shape.pointers > 0 => self.by_name(specifiers, shape.pointers),
            Some(base) => base,
            None => self.specified(specifiers),
        };
        self.arrays(element, &shape.lengths)
    }

    fn arrays(&mut self, element: Declared<'s>, lengths: &[Expression<'s>]) -> Declared<'s> {
        lengths.iter().rev().fold(element, |element, expression| {
            let length = match &expression.value {
                Value::Path(text) => Some(DeclaredLength::Field(self.path(text, expression.span))),
                _ => self
                    .diagnostics
                    .take(expression.unsigned())
                    .map(DeclaredLength::Fixed),
            };
            match length.zip(self.deeper(element.depth(), expression.span)) {
                Some((length, depth)) => Declared::Array(Rc::new(DeclaredArray {
                    length,
                    element,
                    depth,
                })),
                None => Declared::Invalid,
            }
        })
    }

    /// The depth of a type around one of `depth`, unless that is too deep.
    pub fn deeper(&mut self, depth: u32, span: Span) -> Option<u32> {
        if depth < MAX_DEPTH {
            return Some(depth + 1);
        }
        self.diagnostics.push(
            Diagnostic::error(format!("types nest more than {MAX_DEPTH} deep"))
                .at(span)
                .help("flatten them"),
        );
        None
    }

    pub fn path(&mut self, text: &str, span: Span) -> Rc<FieldPath> {
        let first = text.split('.').next().unwrap_or(text);
        let body = self
            .scopes()
            .find(|scope| scope.is_struct && scope.member_places.contains_key(first))
            .and_then(|scope| scope.body);
        let path = Rc::new(FieldPath {
            text: text.to_owned(),
            span,
            body,
            sought: Cell::new(false),
        });
        self.top_level.paths.push(Rc::clone(&path));
        path
    }
}

/// Whether the declarator's name is the last word of its type, as in the unnamed bit field `unsigned int :3`.
pub fn names_its_type(declarator: &Declarator) -> bool {
    declarator.width.is_some() && declarator.name.is_some_and(|name| is_keyword(name.text))
}

fn is_qualifier(part: &Specifier) -> bool {
    matches!(
        part,
        Specifier::Typedef | Specifier::Word(Word { text: "const", .. })
    )
}

/// The name that the parts spell, unless one has a body.
pub fn spell<'s>(parts: &[Specifier<'s>], pointers: usize) -> Option<Cow<'s, str>> {
    let words = parts
        .iter()
        .filter(|part| !is_qualifier(part))
        .map(|part| match part {
            Specifier::Word(word) => Some(Cow::Borrowed(word.text)),
            Specifier::Struct(compound, None) if compound.body.is_none() => {
                Some(format!("struct {}", compound.name?.text).into())
            }
            Specifier::Enum(enumeration) if enumeration.body.is_none() => {
                Some(format!("enum {}", enumeration.name?.text).into())
            }
            _ => None,
        });
    let mut words = words.chain(std::iter::repeat_n(Some("*".into()), pointers));
    let first = words.next()??;
    words.try_fold(first, |name, word| {
        Some((name.into_owned() + " " + &word?).into())
    })
}

/// What C means by a common name, for a likely fix.
fn usual_definition(name: &str) -> Option<String> {
    let integer = |bits: &str, signed: bool| {
        format!("integer {{ size = {bits}; align = 8; signed = {signed}; }}")
    };
    match name {
        "char" => Some("integer { size = 8; align = 8; encoding = UTF8; }".to_owned()),
        "bool" => Some(integer("8", false)),
        "int" => Some(integer("32", true)),
        "float" => Some("floating_point { exp_dig = 8; mant_dig = 24; align = 8; }".to_owned()),
        "double" => Some("floating_point { exp_dig = 11; mant_dig = 53; align = 8; }".to_owned()),
        _ => {
            let bits = name
                .trim_start_matches('u')
                .strip_prefix("int")?
                .strip_suffix("_t")?;
            ["8", "16", "32", "64"]
                .contains(&bits)
                .then(|| integer(bits, !name.starts_with('u')))
        }
    }
}
