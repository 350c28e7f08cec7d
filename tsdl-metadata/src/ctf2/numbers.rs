//! The field classes of integers, floats, truth values and bits.

use std::sync::Arc;

use tsdl_runtime::internal::mask;

use super::field_classes::{Class, ClassReader, roles};
use super::json::{Json, Object};
use super::properties::{self, ranges};
use super::words::{BIT_ORDERS, BYTE_ORDERS, PADDING_ATTRIBUTE};
use crate::declarations::FieldType;
use crate::diagnostic::Diagnostic;
use crate::limits::MAX_INTEGER_BITS;
use crate::model::{BitMap, Enumeration, Flag, Float, Integer, Mapping, Packing, Role, RoleSet};

/// The properties of every field class of a fixed length.
const FIXED: &[&str] = &["type", "length", "byte-order", "alignment", "bit-order"];

/// The properties of every integer.
const fn integer_properties(signed: bool) -> &'static [&'static str] {
    if signed {
        &["preferred-display-base", "mappings"]
    } else {
        &["preferred-display-base", "mappings", "roles"]
    }
}

/// The bits of a field class of a fixed length.
struct Bits {
    /// The unsigned integer that they make.
    integer: Integer,
    alignment: u32,
}

impl ClassReader<'_> {
    /// The bits of `class`, which has at most `most_bits`, and the `own` properties besides the usual ones.
    fn bits(&mut self, class: Object, own: &[&str], most_bits: u32) -> Result<Bits, Diagnostic> {
        properties::check(class, &[FIXED, own])?;
        let declared_order = class
            .require("byte-order")?
            .one_of("byte order", &BYTE_ORDERS)?;
        let bit_order =
            class.optional("bit-order", |name| name.one_of("bit order", &BIT_ORDERS))?;
        let is_reversed = bit_order.is_some_and(|default_of| default_of != declared_order);
        let bits = class
            .require("length")?
            .within(1..=if is_reversed { 64 } else { most_bits })?;
        let order = match self.order_change {
            Some(change) if change.from == declared_order => change.to,
            Some(_) | None => declared_order,
        };
        self.first_order.get_or_insert(order);
        let integer = Integer {
            packing: if is_reversed {
                Packing::Reversed
            } else {
                Packing::Plain
            },
            ..Integer::unsigned(bits, order)
        };
        Ok(Bits {
            integer,
            alignment: properties::alignment(class, "alignment")?,
        })
    }

    /// An array of bits is the unsigned integer that they make, shown in hexadecimal.
    pub fn bit_array(&mut self, class: Object) -> Result<Class, Diagnostic> {
        let Bits { integer, alignment } = self.bits(class, &[], MAX_INTEGER_BITS)?;
        let integer = Integer {
            base: 16,
            ..integer
        };
        Ok(FieldType::Integer { integer, alignment }.into())
    }

    pub fn boolean(&mut self, class: Object) -> Result<Class, Diagnostic> {
        let Bits { integer, alignment } = self.bits(class, &[], 64)?;
        Ok(FieldType::Boolean { integer, alignment }.into())
    }

    pub fn bit_map(&mut self, class: Object) -> Result<Class, Diagnostic> {
        let Bits { integer, alignment } = self.bits(class, &["flags"], 64)?;
        let declared = class.require("flags")?;
        let mut flags = Vec::new();
        for flag in declared.entries()? {
            let mut bits = 0;
            for range in ranges(flag.value, 0)? {
                if range.high >= integer.bits.into() {
                    let help = format!("its bits have the indices 0 to {}", integer.bits - 1);
                    return Err(flag
                        .value
                        .error(format!("the bit map has no bit {}", range.high), help));
                }
                bits |= mask((range.high - range.low + 1) as u32) << range.low;
            }
            flags.push(Flag {
                name: flag.name.to_owned(),
                bits,
            });
        }
        if flags.is_empty() {
            return Err(declared.error(
                "a bit map needs a flag",
                "add one, or make it a `fixed-length-bit-array`",
            ));
        }
        let container = Integer {
            base: 16,
            ..integer
        };
        let map = Arc::new(BitMap { container, flags });
        Ok(FieldType::BitMap { map, alignment }.into())
    }

    pub fn float(&mut self, class: Object) -> Result<Class, Diagnostic> {
        let Bits { integer, alignment } = self.bits(class, &[], MAX_INTEGER_BITS)?;
        let Some(standard) = Float::standard(integer.bits, integer.order) else {
            let message = format!("a float cannot have {} bits", integer.bits);
            return Err(class
                .require("length")?
                .error(message, "give it 16, 32, 64 or 128"));
        };
        let float = Float {
            is_reversed: integer.packing == Packing::Reversed,
            ..standard
        };
        Ok(FieldType::Float { float, alignment }.into())
    }

    pub fn fixed_integer(&mut self, class: Object, signed: bool) -> Result<Class, Diagnostic> {
        let Bits { integer, alignment } =
            self.bits(class, integer_properties(signed), MAX_INTEGER_BITS)?;
        let class = integer_class(class, Integer { signed, ..integer }, alignment)?;
        if integer.bits > 8 && !class.roles.is_empty() {
            self.framing_order.get_or_insert(integer.order);
        }
        Ok(class)
    }

    pub fn variable_integer(&mut self, class: Object, signed: bool) -> Result<Class, Diagnostic> {
        properties::check(class, &[&["type"], integer_properties(signed)])?;
        integer_class(class, Integer::variable(signed), 8)
    }
}

/// `integer`, with the base, the mappings and the roles that `class` gives it.
fn integer_class(class: Object, integer: Integer, alignment: u32) -> Result<Class, Diagnostic> {
    let base = class
        .optional("preferred-display-base", base)?
        .unwrap_or(10);
    let integer = Integer { base, ..integer };
    let mappings = class.optional("mappings", |declared| mappings(declared, &integer))?;
    let ty = match mappings {
        Some(mappings) if !mappings.is_empty() => FieldType::Enumeration {
            enumeration: Arc::new(Enumeration::new(None, integer, mappings)),
            alignment,
        },
        Some(_) | None => FieldType::Integer { integer, alignment },
    };
    let (namespace, name) = PADDING_ATTRIBUTE;
    if properties::attribute(class, namespace, name).is_some() && class.get("roles").is_none() {
        // Padding may lie in any scope, so it is not among the roles that a scope checks.
        let roles = RoleSet::from_iter([Role::Padding]);
        return Ok(Class { roles, ..ty.into() });
    }
    Ok(Class::with_roles(ty, roles(class, false)?))
}

fn base(value: Json) -> Result<u8, Diagnostic> {
    match value.integer()? {
        base @ (2 | 8 | 10 | 16) => Ok(base as u8),
        other => Err(value.error(format!("there is no base {other}"), "choose 2, 8, 10 or 16")),
    }
}

/// The mappings of `integer`, as far as it can have their values.
fn mappings(declared: Json, integer: &Integer) -> Result<Vec<Mapping>, Diagnostic> {
    let lowest = if integer.signed { i64::MIN.into() } else { 0 };
    let mut mappings = Vec::new();
    for mapping in declared.entries()? {
        if integer.bits > 64 {
            return Err(declared.error(
                "an integer with mappings has at most 64 bits",
                "remove them",
            ));
        }
        let ranges = ranges(mapping.value, lowest)?;
        let possible: Vec<_> = ranges
            .iter()
            .filter_map(|range| range.intersection(&integer.range()))
            .collect();
        if !possible.is_empty() {
            mappings.push(Mapping {
                label: mapping.name.to_owned(),
                ranges: possible,
            });
        }
    }
    Ok(mappings)
}
