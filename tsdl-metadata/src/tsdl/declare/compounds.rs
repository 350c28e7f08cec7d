//! Declaring structs, variants and their members.

use std::sync::Arc;

use super::declarer::{Declarer, type_name};
use super::named_type::TsdlType;
use super::statements::names_its_type;
use crate::declarations::{Body, FieldType, Member, Struct};
use crate::diagnostic::Diagnostic;
use crate::limits::MAX_MEMBERS;
use crate::model::Role;
use crate::resolve::{is_padding_name, too_many_members};
use crate::tsdl::names::{is_keyword, keep_names_apart, read_name};
use crate::tsdl::syntax::keyword_as_name;
use crate::tsdl::syntax::tree::{Compound, Declarator, Expression, Path, Specifiers, Word};

impl<'s> Declarer<'s, '_> {
    pub fn structure(&mut self, syntax: &Compound<'s>, alignment: Option<&Expression>) -> TsdlType {
        let alignment = alignment
            .and_then(|alignment| self.diagnostics.take(alignment.alignment()))
            .unwrap_or(1);
        let mut ty = self.compound("struct", syntax, |body| {
            FieldType::Struct(Struct {
                body,
                alignment,
                span: syntax.keyword,
            })
        });
        // A use of a named struct may align it further.
        if let FieldType::Struct(inner) = &mut ty.declared {
            inner.alignment = inner.alignment.max(alignment);
        }
        ty
    }

    pub fn variant(&mut self, syntax: &Compound<'s>, tag: Option<&Path>) -> TsdlType {
        let tag = tag.map(|tag| self.path(&tag.text, tag.span));
        let mut ty = self.compound("variant", syntax, |options| FieldType::Variant {
            options,
            tag: tag.clone(),
        });
        // A use of a named variant may give it another tag.
        if let FieldType::Variant { tag: declared, .. } = &mut ty.declared
            && tag.is_some()
        {
            *declared = tag;
        }
        ty
    }

    /// Looks a struct or variant up or, if it has a body, declares the type that `make` gives for that.
    fn compound(
        &mut self,
        keyword: &str,
        syntax: &Compound<'s>,
        make: impl FnOnce(Arc<Body>) -> FieldType,
    ) -> TsdlType {
        let full_name = |name: Word| format!("{keyword} {}", name.text);
        let Some(declarations) = &syntax.body else {
            return match syntax.name {
                Some(name) => self.lookup(&full_name(name), syntax.keyword.to(name.span)),
                None => TsdlType::INVALID,
            };
        };
        let mut scope = self.nested(|inner| {
            inner.scope.body = Some(syntax.keyword);
            inner.scope.name = syntax.name.map(|name| name.text);
            inner.scope.is_struct = keyword == "struct";
            for declaration in declarations {
                inner.declaration(declaration);
            }
        });
        let depth = self.deeper(scope.depth, syntax.keyword);
        let ty = if scope.members.len() > MAX_MEMBERS {
            self.invalid(too_many_members(keyword).at(syntax.keyword))
        } else if let Some(depth) = depth {
            keep_names_apart(&mut scope.members);
            let body = Body {
                name: syntax.name.map(|name| name.text.into()),
                members: scope.members,
                span: syntax.keyword,
            };
            TsdlType::nested(make(Arc::new(body)), depth)
        } else {
            TsdlType::INVALID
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
        base: Option<TsdlType>,
        declarator: &Declarator<'s>,
    ) {
        let (name, mut ty) = self.name_and_type(specifiers, base, declarator);
        let mut width = None;
        if let Some(written) = &declarator.width {
            width = self.diagnostics.take(bit_width(name, &ty, written));
            if width.is_none() {
                ty = TsdlType::INVALID;
            }
        }
        if let Err(error) = self.check_member_name(name) {
            self.diagnostics.push(error);
            return;
        }
        let is_padding =
            self.scope.is_struct && ty.integer().is_some() && is_printed_padding(name, specifiers);
        self.scope.member_places.insert(name.text, name.span);
        self.scope.depth = self.scope.depth.max(ty.depth);
        self.scope.members.push(Member {
            role: is_padding.then_some(Role::Padding),
            width,
            span: name.span,
            ..Member::new(
                read_name(name.text).declared_at(name.span.start),
                ty.declared,
            )
        });
    }

    /// Declares a field whose fault has been reported, so that its uses draw no further errors.
    pub fn invalid_member(&mut self, name: Word<'s>) {
        self.scope.member_places.insert(name.text, name.span);
        self.scope.members.push(Member {
            span: name.span,
            ..Member::new(read_name(name.text), FieldType::Invalid)
        });
    }

    fn name_and_type(
        &mut self,
        specifiers: &Specifiers<'s>,
        base: Option<TsdlType>,
        declarator: &Declarator<'s>,
    ) -> (Word<'s>, TsdlType) {
        let unnamed = Word::empty(specifiers.span);
        if names_its_type(declarator)
            && let Some(last_word) = declarator.name
            && let Some(first_words) = type_name(&specifiers.parts, 0)
        {
            let whole_name = format!("{first_words} {}", last_word.text);
            let span = specifiers.span.to(last_word.span);
            return (unnamed, self.lookup(&whole_name, span));
        }
        let ty = self.shaped(specifiers, base, &declarator.shape);
        (declarator.name.unwrap_or(unnamed), ty)
    }

    fn check_member_name(&self, name: Word) -> Result<(), Diagnostic> {
        let Word { text, span } = name;
        if self.scope.body.is_none() {
            let error = Diagnostic::error(format!("the field `{text}` is outside any struct"));
            let help =
                format!("move it into a struct, or declare a type with `typedef ... {text};`");
            return Err(error.at(span).help(help));
        }
        if is_keyword(text) {
            return Err(keyword_as_name(text, span));
        }
        if text.is_empty() && !self.scope.is_struct {
            let error = Diagnostic::error("this option has no name").at(span);
            return Err(error.help("name it after a label of the tag"));
        }
        if !text.is_empty()
            && let Some(&first) = self.scope.member_places.get(text)
        {
            let message = format!("the field `{text}` is declared twice");
            return Err(Diagnostic::repeated(message, span, first).help("rename one"));
        }
        Ok(())
    }
}

/// Whether a field is padding as the printer declares that: with the name of padding, and a type such as `uint3_t7`.
fn is_printed_padding(name: Word, specifiers: &Specifiers) -> bool {
    if !is_padding_name(name.text) {
        return false;
    }
    let type_name = type_name(&specifiers.parts, 0).unwrap_or_default();
    let numbers = type_name
        .strip_prefix("uint")
        .and_then(|rest| rest.split_once("_t"));
    numbers
        .is_some_and(|(bits, serial)| bits.parse::<u32>().is_ok() && serial.parse::<u32>().is_ok())
}

/// The width of a bit field. Only an unnamed one may have 0 bits: it ends the unit.
fn bit_width(name: Word, ty: &TsdlType, width: &Expression) -> Result<u32, Diagnostic> {
    let least = u32::from(!name.text.is_empty());
    let most = match &ty.declared {
        FieldType::Invalid => return Ok(1),
        FieldType::Integer { integer, .. } => integer.bits,
        FieldType::Enumeration { enumeration, .. } => enumeration.container.bits,
        FieldType::Float { .. }
        | FieldType::String
        | FieldType::Text(_)
        | FieldType::Boolean { .. }
        | FieldType::BitMap { .. }
        | FieldType::WideText { .. }
        | FieldType::Blob { .. }
        | FieldType::Optional(_)
        | FieldType::Array(_)
        | FieldType::Struct(_)
        | FieldType::Variant { .. } => {
            let error = Diagnostic::error("a bit field needs an integer type").at(name.span);
            return Err(error.help("remove the width"));
        }
    };
    width.within(least..=most)
}
