//! A `typealias` for each integer type, which keeps the fields short.

use std::collections::HashMap;
use std::fmt::{self, Write};

use super::literals::{order_name, quote_if_needed};
use crate::model::{Integer, Metadata};

/// All that an `integer { ... }` says.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IntegerType {
    pub integer: Integer,
    pub alignment: u32,
    pub is_character: bool,
}

/// The aliases that have been used so far.
pub struct Aliases<'m> {
    metadata: &'m Metadata,
    names: HashMap<IntegerType, String>,
    declarations: String,
    /// Whether each type is written out where it is used.
    is_off: bool,
}

impl<'m> Aliases<'m> {
    pub fn new(metadata: &'m Metadata) -> Self {
        Self {
            metadata,
            names: HashMap::new(),
            declarations: String::new(),
            is_off: false,
        }
    }

    /// Aliases that are never declared.
    pub fn none(metadata: &'m Metadata) -> Self {
        Self {
            is_off: true,
            ..Self::new(metadata)
        }
    }

    /// The text that declares them.
    pub fn declarations(&self) -> &str {
        &self.declarations
    }

    /// Appends the name of `ty` to `text`. The alias is declared when it is first used.
    pub fn write_name(&mut self, ty: IntegerType, text: &mut String) -> fmt::Result {
        if self.is_off {
            return self.specify(ty, text);
        }
        if let Some(name) = self.names.get(&ty) {
            return text.write_str(name);
        }
        let kind = if ty.is_character {
            "char"
        } else if ty.integer.signed {
            "int"
        } else {
            "uint"
        };
        let name = format!("{kind}{}_t{}", ty.integer.bits, self.names.len());
        self.declare(ty, &name)?;
        text.write_str(&name)?;
        self.names.insert(ty, name);
        Ok(())
    }

    fn declare(&mut self, ty: IntegerType, name: &str) -> fmt::Result {
        let mut specifier = String::new();
        self.specify(ty, &mut specifier)?;
        writeln!(self.declarations, "typealias {specifier} := {name};")
    }

    fn specify(&self, ty: IntegerType, text: &mut String) -> fmt::Result {
        let integer = ty.integer;
        write!(text, "integer {{ size = {};", integer.bits)?;
        write!(
            text,
            " align = {}; signed = {};",
            ty.alignment, integer.signed
        )?;
        if integer.order != self.metadata.byte_order {
            write!(text, " byte_order = {};", order_name(integer.order))?;
        }
        if integer.base != 10 {
            write!(text, " base = {};", integer.base)?;
        }
        if ty.is_character {
            text.write_str(" encoding = UTF8;")?;
        }
        if let Some(clock) = integer.clock {
            let clock = &self.metadata.clocks[clock].name;
            let path = quote_if_needed(format!("clock.{clock}.value"), clock);
            write!(text, " map = {path};")?;
        }
        text.write_str(" }")
    }
}
