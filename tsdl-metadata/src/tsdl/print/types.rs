//! The types of one scope.

use std::fmt::{self, Write};

use super::aliases::{Aliases, IntegerType};
use super::literals::{order_name, quote};
use crate::model::{Enumeration, Field, Integer, Length, Metadata, Role, Scope, Type};
use crate::resolve::is_padding_name;
use crate::tsdl::names::{is_word, spell_name, spell_path};

pub struct TypePrinter<'p, 'm> {
    pub metadata: &'m Metadata,
    pub scope: Scope,
    pub aliases: &'p mut Aliases<'m>,
    pub text: &'p mut String,
}

impl TypePrinter<'_, '_> {
    /// Writes what stands before the name of `field`, whose line is indented `depth` times.
    pub fn specifier(&mut self, field: &Field, depth: usize) -> fmt::Result {
        match &field.ty {
            Type::Integer(integer) => {
                let integer = self.without_implied_map(*integer, field);
                self.integer(integer, field.alignment)
            }
            Type::Enumeration(enumeration) => self.enumeration(enumeration, field.alignment),
            Type::Float(float) => write!(
                self.text,
                "floating_point {{ exp_dig = {}; mant_dig = {}; align = {}; byte_order = {}; }}",
                float.exponent,
                float.mantissa,
                field.alignment,
                order_name(float.order)
            ),
            Type::String => self.text.write_str("string"),
            Type::Text(_) => {
                let character = IntegerType {
                    integer: Integer::unsigned(8, self.metadata.byte_order),
                    alignment: 8,
                    is_character: true,
                };
                self.aliases.write_name(character, self.text)
            }
            // Resolving refuses these in a model of CTF 1.8.
            Type::Boolean(_) | Type::BitMap(_) | Type::WideText(_) | Type::Blob(_) => {
                Err(fmt::Error)
            }
            Type::Array(array) => self.specifier(&array.element, depth),
            Type::Struct(_) => self.structure(field, depth),
            Type::Variant(variant) => {
                write!(self.text, "variant <{}> ", spell_path(&variant.tag.path))?;
                self.body(field, depth)
            }
        }
    }

    fn integer(&mut self, integer: Integer, alignment: u32) -> fmt::Result {
        let ty = IntegerType {
            integer,
            alignment,
            is_character: false,
        };
        self.aliases.write_name(ty, self.text)
    }

    /// The type of `field`, with no `map` if other tools could not read that and every tool finds the clock without it.
    fn without_implied_map(&self, integer: Integer, field: &Field) -> Integer {
        let is_named_as_time = matches!(
            (self.scope, field.name()),
            (Scope::Header, "timestamp")
                | (Scope::PacketContext, "timestamp_begin" | "timestamp_end")
        );
        match &self.metadata.clocks[..] {
            [only] if is_named_as_time && !is_word(&only.name) => Integer {
                clock: None,
                ..integer
            },
            _ => integer,
        }
    }

    fn enumeration(&mut self, enumeration: &Enumeration, alignment: u32) -> fmt::Result {
        self.text.write_str("enum : ")?;
        self.integer(enumeration.container, alignment)?;
        self.text.write_str(" {")?;
        let mut separator = "";
        for mapping in &enumeration.mappings {
            for range in &mapping.ranges {
                let label = quote(&mapping.label);
                write!(self.text, "{separator} {label} = {}", range.low)?;
                if range.high != range.low {
                    write!(self.text, " ... {}", range.high)?;
                }
                separator = ",";
            }
        }
        self.text.write_str(" }")
    }

    fn structure(&mut self, field: &Field, depth: usize) -> fmt::Result {
        self.text.write_str("struct ")?;
        self.body(field, depth)?;
        // Other tools leave the elements of an array out of a struct's alignment.
        let numbers = field
            .members()
            .iter()
            .filter(|member| member.scalar().is_some());
        let implied_alignment = numbers.map(|member| member.alignment).max().unwrap_or(1);
        if field.alignment > implied_alignment {
            write!(self.text, " align({})", field.alignment)?;
        }
        Ok(())
    }

    /// Writes the members or options of `field` in braces.
    fn body(&mut self, field: &Field, depth: usize) -> fmt::Result {
        self.text.write_str("{\n")?;
        for child in field.children() {
            self.member(child, depth + 1)?;
        }
        self.indent(depth);
        self.text.write_str("}")
    }

    fn indent(&mut self, depth: usize) {
        self.text.extend(std::iter::repeat_n('\t', depth));
    }

    fn member(&mut self, member: &Field, depth: usize) -> fmt::Result {
        self.indent(depth);
        self.specifier(member, depth)?;
        // Data that is named like padding is escaped, or it would be read back as padding.
        let passes_for_padding = member.role != Some(Role::Padding)
            && member.users == 0
            && is_padding_name(member.spelling());
        let escape = if passes_for_padding { "_" } else { "" };
        write!(self.text, " {escape}{}", spell_name(&member.name))?;
        self.lengths(member)?;
        self.text.write_str(";\n")
    }

    /// Writes the lengths that stand after the name of `field`, from the outermost on.
    fn lengths(&mut self, field: &Field) -> fmt::Result {
        match field.length() {
            Some(Length::Fixed(count)) => write!(self.text, "[{count}]")?,
            Some(Length::Field(length)) => write!(self.text, "[{}]", spell_path(&length.path))?,
            None => {}
        }
        if let Type::Array(array) = &field.ty {
            self.lengths(&array.element)?;
        }
        Ok(())
    }
}
