//! Declaring structs, variants and their members.

use std::rc::Rc;

use super::bit_fields::is_printed_padding;
use super::declare::{Declarer, is_keyword, names_its_type, spell};
use super::declared::{Compound, Declared, Member};
use crate::diagnostic::Diagnostic;
use crate::limits::MAX_MEMBERS;
use crate::model::Type;
use crate::syntax::tree::{self, Declarator, Expression, Path, Specifiers, Word};

impl<'s> Declarer<'s, '_> {
    pub fn structure(
        &mut self,
        syntax: &tree::Compound<'s>,
        alignment: Option<&Expression>,
    ) -> Declared<'s> {
        let alignment = alignment
            .and_then(|alignment| self.diagnostics.take(alignment.alignment()))
            .unwrap_or(1);
        match self.compound("struct", syntax, |body| Declared::Struct(body, alignment)) {
            Declared::Struct(body, declared) => Declared::Struct(body, declared.max(alignment)),
            other => other,
        }
    }

    pub fn variant(&mut self, syntax: &tree::Compound<'s>, tag: Option<&Path>) -> Declared<'s> {
        let tag = tag.map(|tag| self.path(&tag.text, tag.span));
        match self.compound("variant", syntax, |body| {
            Declared::Variant(body, tag.clone())
        }) {
            Declared::Variant(body, declared) => Declared::Variant(body, tag.or(declared)),
            other => other,
        }
    }

    /// Looks a struct or variant up, or declares it.
    fn compound(
        &mut self,
        keyword: &str,
        syntax: &tree::Compound<'s>,
        make: impl FnOnce(Rc<Compound<'s>>) -> Declared<'s>,
    ) -> Declared<'s> {
        let full_name = |name: Word| format!("{keyword} {}", name.text);
        let Some(declarations) = &syntax.body else {
            return syntax.name.map_or(Declared::Invalid, |name| {
                self.lookup(&full_name(name), syntax.keyword.to(name.span))
            });
        };
        let scope = self.nested(|inner| {
            (inner.scope.body, inner.scope.is_struct) = (Some(syntax.keyword), keyword == "struct");
            declarations
                .iter()
                .for_each(|declaration| inner.declaration(declaration));
        });
        let (name, members) = (syntax.name.map(|name| name.text.into()), scope.members);
        let ty = match self.deeper(
            members
                .iter()
                .map(|member| member.ty.depth())
                .max()
                .unwrap_or(0),
            syntax.keyword,
        ) {
            _ if members.len() > MAX_MEMBERS => self.invalid(
                Diagnostic::error(format!(
                    "this {keyword} has more than {MAX_MEMBERS} members"
                ))
                .at(syntax.keyword)
                .help("use arrays"),
            ),
            Some(depth) => make(Rc::new(Compound {
                keyword: syntax.keyword,
                name,
                members,
                depth,
            })),
            None => Declared::Invalid,
        };
        if let Some(name) = syntax.name {
            self.keep_if_top_level(name, &ty);
            self.define(full_name(name).into(), name.span, ty.clone());
        }
        ty
    }

    /// Declares a field of the struct or variant that is being declared.
    pub fn member(
        &mut self,
        specifiers: &Specifiers<'s>,
        base: Option<Declared<'s>>,
        declarator: &Declarator<'s>,
    ) {
        let unnamed = Word {
            text: "",
            span: specifiers.span,
        };
        let type_name = spell(&specifiers.parts, 0);
        let (name, ty) = match (declarator.name, &type_name) {
            (Some(last), Some(words)) if names_its_type(declarator) => (
                unnamed,
                self.lookup(
                    &format!("{words} {}", last.text),
                    specifiers.span.to(last.span),
                ),
            ),
            (name, _) => (
                name.unwrap_or(unnamed),
                self.shaped(specifiers, base, &declarator.shape),
            ),
        };
        let width = declarator
            .width
            .as_deref()
            .map(|width| self.diagnostics.take(bit_width(name, &ty, width)));
        let is_padding = self.scope.is_struct
            && ty.integer().is_some()
            && type_name.is_some_and(|type_name| is_printed_padding(name.text, &type_name));
        let ty = if width == Some(None) {
            Declared::Invalid
        } else {
            ty
        };
        let member = Member {
            name,
            ty,
            width: width.flatten(),
            is_padding,
        };
        if let Err(error) = self.check_member(&member) {
            return self.diagnostics.push(error);
        }
        self.scope.member_places.insert(name.text, name.span);
        self.scope.members.push(member);
    }

    fn check_member(&self, member: &Member) -> Result<(), Diagnostic> {
        let Word { text, span } = member.name;
        if self.scope.body.is_none() {
            let help =
                format!("move it into a struct, or declare a type with `typedef ... {text};`");
            Err(
                Diagnostic::error(format!("the field `{text}` is outside any struct"))
                    .at(span)
                    .help(help),
            )
        } else if is_keyword(text) {
            let help =
                format!("write `_{text}`: readers drop the leading underscore of a field's name");
            Err(Diagnostic::error(format!("`{text}` is a keyword"))
                .label(span, "expected a name")
                .help(help))
        } else if text.is_empty() && !self.scope.is_struct {
            Err(Diagnostic::error("this option has no name")
                .at(span)
                .help("name it after a label of the tag"))
        } else if let Some(&first) = self
            .scope
            .member_places
            .get(text)
            .filter(|_| !text.is_empty())
        {
            Err(
                Diagnostic::repeated(format!("the field `{text}` is declared twice"), span, first)
                    .help("rename one"),
            )
        } else {
            Ok(())
        }
    }
}

/// The width of a bit field. Only an unnamed one may have 0 bits: it ends the unit.
fn bit_width(name: Word, ty: &Declared, width: &Expression) -> Result<u32, Diagnostic> {
    let least = u32::from(!name.text.is_empty());
    match (ty, ty.integer()) {
        (Declared::Invalid, _) => Ok(1),
        (Declared::Leaf(Type::Enumeration(enumeration), _), _) => {
            width.within(least..=enumeration.container.bits)
        }
        (_, Some((integer, _))) => width.within(least..=integer.bits),
        _ => Err(Diagnostic::error("a bit field needs an integer type")
            .at(name.span)
            .help("remove the width")),
    }
}
