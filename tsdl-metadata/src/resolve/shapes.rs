//! Checking each declared type by itself: its widths, alignment, names and depth.
//!
//! A parser does this as it reads, since it can point at the attribute that is wrong.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::declarations::{Body, Declarations, FieldType, Struct};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::limits::{
    MAX_ALIGNMENT, MAX_DEPTH, MAX_EXPONENT_BITS, MAX_FLOAT_BITS, MAX_INTEGER_BITS, MAX_MEMBERS,
};
use crate::model::{Enumeration, Float, Integer, Packing, ValueRange};

pub fn check(declarations: &Declarations, diagnostics: &mut Diagnostics) {
    let mut checker = Checker {
        clock_count: declarations.clocks.len(),
        sound_bodies: HashMap::new(),
    };
    let mut scopes = vec![&declarations.packet_header];
    for stream in &declarations.streams {
        scopes.extend([
            &stream.packet_context,
            &stream.header,
            &stream.common_context,
        ]);
        for event in &stream.events {
            scopes.extend([&event.specific_context, &event.payload]);
        }
    }
    for scope in scopes.into_iter().flatten() {
        diagnostics.take(checker.structure(scope, 0));
    }
    for member in &declarations.structs {
        diagnostics.take(checker.field_type(&member.ty, 0));
    }
}

struct Checker {
    clock_count: usize,
    /// The greatest depth at which each body has been found sound. Shared bodies can stand for any number of fields.
    sound_bodies: HashMap<*const Body, u32>,
}

impl Checker {
    /// Checks a type that lies within `depth` others.
    fn field_type(&mut self, ty: &FieldType, depth: u32) -> Result<(), Diagnostic> {
        match ty {
            FieldType::Integer { integer, alignment } => {
                self.integer(integer, MAX_INTEGER_BITS)?;
                check_alignment(*alignment)
            }
            FieldType::Enumeration {
                enumeration,
                alignment,
            } => {
                self.enumeration(enumeration)?;
                check_alignment(*alignment)
            }
            FieldType::Float { float, alignment } => {
                check_float(float)?;
                check_alignment(*alignment)
            }
            FieldType::Boolean { integer, alignment } => {
                self.bits(integer)?;
                check_alignment(*alignment)
            }
            FieldType::BitMap { map, alignment } => {
                self.bits(&map.container)?;
                check_alignment(*alignment)
            }
            FieldType::String
            | FieldType::Text(_)
            | FieldType::WideText { .. }
            | FieldType::Blob { .. } => Ok(()),
            FieldType::Array(array) => {
                check_alignment(array.alignment)?;
                self.field_type(&array.element, deeper(depth)?)
            }
            FieldType::Optional(optional) => self.field_type(&optional.content.ty, deeper(depth)?),
            FieldType::Struct(inner) => self.structure(inner, depth),
            FieldType::Variant { options, .. } => self.body("variant", options, depth),
            FieldType::Invalid => {
                Err(Diagnostic::error("the type is invalid").help("declare another"))
            }
        }
    }

    fn structure(&mut self, inner: &Struct, depth: u32) -> Result<(), Diagnostic> {
        check_alignment(inner.alignment)?;
        self.body("struct", &inner.body, depth)
    }

    fn body(&mut self, kind: &str, body: &Arc<Body>, depth: u32) -> Result<(), Diagnostic> {
        if self.sound_bodies.get(&Arc::as_ptr(body)) >= Some(&depth) {
            return Ok(());
        }
        if body.members.len() > MAX_MEMBERS {
            return Err(too_many_members(kind));
        }
        let mut names = HashSet::new();
        for member in &body.members {
            let name = member.name.as_str();
            if !names.insert(name) {
                let error = Diagnostic::error(format!("the field `{name}` is declared twice"));
                return Err(error.help("rename one"));
            }
            self.field_type(&member.ty, deeper(depth)?)
                .map_err(|error| error.about(&format!("`{name}`")))?;
        }
        self.sound_bodies.insert(Arc::as_ptr(body), depth);
        Ok(())
    }

    fn integer(&self, integer: &Integer, most_bits: u32) -> Result<(), Diagnostic> {
        let widths = match integer.packing {
            Packing::Plain => 1..=most_bits,
            Packing::Reversed => 1..=64,
            Packing::Variable => 64..=64,
        };
        if !widths.contains(&integer.bits) {
            let error = Diagnostic::error(format!("an integer cannot have {} bits", integer.bits));
            return Err(error.help(format!(
                "give it from {} to {}",
                widths.start(),
                widths.end()
            )));
        }
        if ![2, 8, 10, 16].contains(&integer.base) {
            let error = Diagnostic::error(format!("there is no base {}", integer.base));
            return Err(error.help("choose 2, 8, 10 or 16"));
        }
        match integer.clock {
            Some(clock) if clock >= self.clock_count => Err(super::clocks::no_such_clock(clock)),
            _ => Ok(()),
        }
    }

    /// Checks the integer type of a truth value or a bit map.
    fn bits(&self, integer: &Integer) -> Result<(), Diagnostic> {
        if integer.signed || integer.packing == Packing::Variable {
            let error = Diagnostic::error(
                "a boolean or a bit map needs an unsigned integer of a fixed size",
            );
            return Err(error.help("declare one"));
        }
        self.integer(integer, 64)
    }

    fn enumeration(&self, enumeration: &Enumeration) -> Result<(), Diagnostic> {
        self.integer(&enumeration.container, 64)?;
        let mut labels = HashSet::new();
        for mapping in &enumeration.mappings {
            let label = &mapping.label;
            if !labels.insert(label) || mapping.ranges.is_empty() {
                let error = Diagnostic::error(format!("the label `{label}` is repeated or empty"));
                return Err(error.help("give each label once, with all its ranges"));
            }
            for range in &mapping.ranges {
                check_range(label, range, &enumeration.container)?;
            }
        }
        Ok(())
    }
}

fn check_alignment(bits: u32) -> Result<(), Diagnostic> {
    if bits.is_power_of_two() && bits <= MAX_ALIGNMENT {
        return Ok(());
    }
    let error = Diagnostic::error(format!("the alignment {bits} is not valid"));
    Err(error.help(format!("give a power of two, up to {MAX_ALIGNMENT} bits")))
}

fn check_float(float: &Float) -> Result<(), Diagnostic> {
    if (1..=MAX_EXPONENT_BITS).contains(&float.exponent)
        && (1..=MAX_FLOAT_BITS - float.exponent).contains(&float.mantissa)
        && (!float.is_reversed || float.bits() <= 64)
    {
        return Ok(());
    }
    Err(
        Diagnostic::error("the float has invalid widths").help(format!(
            "give it up to {MAX_FLOAT_BITS} bits, with up to {MAX_EXPONENT_BITS} for the exponent"
        )),
    )
}

/// Checks the values that an enumeration with the integer type `container` gives to `label`.
pub fn check_range(label: &str, range: &ValueRange, container: &Integer) -> Result<(), Diagnostic> {
    if range.low > range.high {
        let error = Diagnostic::error(format!("the range of `{label}` is empty"));
        return Err(error.help("put the lower value first"));
    }
    let limits = container.range();
    if !limits.contains(range.low) || !limits.contains(range.high) {
        let message = format!("the value of `{label}` does not fit the enumeration");
        return Err(Diagnostic::error(message).help(format!(
            "its integer type holds {} to {}: choose another",
            limits.low, limits.high
        )));
    }
    Ok(())
}

fn deeper(depth: u32) -> Result<u32, Diagnostic> {
    if depth < MAX_DEPTH {
        Ok(depth + 1)
    } else {
        Err(too_deep())
    }
}

/// The error for types that nest past the limit.
pub fn too_deep() -> Diagnostic {
    Diagnostic::error(format!("types nest more than {MAX_DEPTH} deep")).help("flatten them")
}

/// The error for a `kind` of type, which is a struct or a variant, that has more members than the limit.
pub fn too_many_members(kind: &str) -> Diagnostic {
    Diagnostic::error(format!("this {kind} has more than {MAX_MEMBERS} members")).help("use arrays")
}
