//! The statements that declare things: aliases, typedefs, fields, and types that only give themselves a name.

use std::borrow::Cow;

use super::declarer::{Declarer, type_name};
use super::hints::missing_semicolon;
use super::named_type::TsdlType;
use crate::diagnostic::{Diagnostic, Span};
use crate::tsdl::names::is_keyword;
use crate::tsdl::syntax::tree::{Alias, Declaration, Declarator, Specifier, Specifiers, Word};

impl<'s> Declarer<'s, '_> {
    pub fn declaration(&mut self, declaration: &Declaration<'s>) {
        match declaration {
            Declaration::Alias(alias) => self.alias(alias),
            Declaration::Plain(specifiers, declarators) if declarators.is_empty() => {
                for part in &specifiers.parts {
                    self.bare_type(part, specifiers.span);
                }
            }
            Declaration::Plain(specifiers, declarators) => {
                self.declarators(specifiers, declarators)
            }
        }
    }

    fn alias(&mut self, declared: &Alias<'s>) {
        let ty = self.shaped(&declared.target, None, &declared.target_shape);
        let span = declared.alias.span;
        let Some(name) = type_name(&declared.alias.parts, declared.alias_shape.pointers) else {
            let error = Diagnostic::error("expected a name for the type").at(span);
            let help = "the type comes first: `typealias integer { ... } := name;`";
            self.diagnostics.push(error.help(help));
            return;
        };
        let ty = self.arrays(ty, &declared.alias_shape.lengths);
        self.name_type(name, span, ty);
    }

    /// Declares the fields or typedefs of one statement, which share their `specifiers`.
    fn declarators(&mut self, specifiers: &Specifiers<'s>, declarators: &[Declarator<'s>]) {
        let mut parts = specifiers.parts.iter();
        let is_typedef = parts.any(|part| matches!(part, Specifier::Typedef));
        let mut shared_base = None;
        if self.scope.body.is_some() && !is_typedef {
            for name in self.swallowed_names(&specifiers.parts) {
                self.diagnostics.push(missing_semicolon(name));
                self.invalid_member(name);
                shared_base = Some(TsdlType::INVALID);
            }
        }
        for (index, declarator) in declarators.iter().enumerate() {
            let uses_base = declarator.shape.pointers == 0 && !names_its_type(declarator);
            if uses_base && shared_base.is_none() {
                shared_base = Some(self.specified(specifiers));
            }
            // A body is declared once, and its last user takes it so that it can still be given a name.
            let base = if index + 1 == declarators.len() {
                shared_base.take()
            } else {
                shared_base.clone()
            };
            if is_typedef {
                self.typedef(specifiers, base, declarator);
            } else {
                self.member(specifiers, base, declarator);
            }
        }
    }

    /// Declares a type with nothing after it. It only has an effect if it gives itself a name.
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
                let help = "add one after the type, or a `;` after the declaration before";
                self.diagnostics.push(error.help(help));
                return;
            }
        };
        let ty = self.part(part);
        if is_named {
            return;
        }
        if self.scope.body.is_some() {
            let error = Diagnostic::error("this field has no name").at(keyword);
            self.diagnostics.push(error.help("add one before the `;`"));
            return;
        }
        let warning = Diagnostic::warning("this type has no name, so nothing can use it");
        let help =
            "name it with `typealias ... := name;`, or use it in an event with `fields := ...;`";
        self.diagnostics.push(warning.at(keyword).help(help));
        self.keep_if_top_level(Word::empty(keyword), &ty);
    }

    fn typedef(
        &mut self,
        specifiers: &Specifiers<'s>,
        base: Option<TsdlType>,
        declarator: &Declarator<'s>,
    ) {
        let ty = self.shaped(specifiers, base, &declarator.shape);
        if let Some(name) = declarator.name
            && declarator.width.is_none()
            && !is_keyword(name.text)
        {
            self.name_type(name.text.into(), name.span, ty);
            return;
        }
        let span = declarator.name.map_or(specifiers.span, |name| name.span);
        let error = Diagnostic::error("a `typedef` needs a plain name").at(span);
        let help = "only `typealias ... := name;` can give a meaning to C's keywords";
        self.diagnostics.push(error.help(help));
    }

    fn name_type(&mut self, name: Cow<'s, str>, span: Span, mut ty: TsdlType) {
        ty.give_name(&name);
        // Only a name of one word is borrowed from the text, and can name a generated struct.
        if let Cow::Borrowed(text) = name {
            self.keep_if_top_level(Word { text, span }, &ty);
        }
        self.define(name, span, ty);
    }
}

/// Whether the declarator's name is the last word of its type, as in the unnamed bit field `unsigned int :3`.
pub fn names_its_type(declarator: &Declarator) -> bool {
    declarator.width.is_some() && declarator.name.is_some_and(|name| is_keyword(name.text))
}
