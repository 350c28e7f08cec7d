//! C bit fields as plain integers (CTF 1.8, section 4.1.6).

use std::collections::HashSet;
use std::sync::Arc;

use crate::model::{Enumeration, Field, Integer, Role, Type};

/// How the name of padding starts. Printed metadata declares it as a field, and must read back the same.
const PADDING: &str = "bit_field_padding_";

/// Whether `name` is one that padding gets.
pub fn is_padding_name(name: &str) -> bool {
    name.strip_prefix(PADDING).is_some_and(|number| {
        !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
    })
}

fn is_padding(member: &Field) -> bool {
    member.role == Some(Role::Padding)
}

/// Takes the role from padding that is used as a length, and renames padding that has the name of another member.
pub fn settle_padding(members: &mut [Field]) {
    let mut names_of_data = HashSet::new();
    for member in members.iter_mut() {
        if is_padding(member) && member.users > 0 {
            member.role = None;
        }
        if !is_padding(member) && is_padding_name(member.name()) {
            names_of_data.insert(member.name().to_owned());
        }
    }
    if names_of_data.is_empty() {
        return;
    }
    let free_names = (1..)
        .map(|number| format!("{PADDING}{number}"))
        .filter(|name| !names_of_data.contains(name));
    let paddings = members.iter_mut().filter(|member| is_padding(member));
    for (padding, name) in paddings.zip(free_names) {
        padding.name = name.into();
    }
}

/// Tracks how full the current unit is, as the members of one struct go by.
///
/// A unit is an integer of a bit field's declared type. A bit field never crosses the end of one.
pub struct Packer {
    /// The bits before the next member, if that is constant.
    offset: Option<u64>,
    /// Whether `offset` counts from the start of the struct, and not from that of the current row of bit fields.
    is_absolute: bool,
    /// Whether the last member was a bit field that the next may join.
    is_in_row: bool,
    padding_count: u32,
    /// The alignment that the units give the struct.
    pub alignment: u32,
}

impl Packer {
    pub fn new() -> Self {
        Self {
            offset: Some(0),
            is_absolute: true,
            is_in_row: false,
            padding_count: 0,
            alignment: 1,
        }
    }

    /// Notes a member that is no bit field.
    pub fn pass(&mut self, member: &Field) {
        self.offset = match (self.offset, member.size) {
            (Some(offset), Some(size)) if self.is_absolute => {
                Some(offset.next_multiple_of(member.alignment.into()) + size)
            }
            _ => None,
        };
        self.is_in_row = false;
    }

    /// The fields for a bit field of `width` bits that is declared with the type of `unit`: padding, then itself.
    pub fn pack(&mut self, unit: Field, width: u32) -> Vec<Field> {
        let Some(&integer) = unit.integer() else {
            return vec![unit];
        };
        self.alignment = self.alignment.max(unit.alignment);
        let is_aligned_to_its_size = unit.alignment == integer.bits;
        let mut alignment = 1;
        let offset = match self.offset {
            Some(offset) if self.is_in_row || is_aligned_to_its_size => offset,
            _ => {
                // A new row starts wherever the unit's alignment puts it.
                alignment = unit.alignment;
                self.is_absolute = false;
                0
            }
        };

        let spare = (offset.next_multiple_of(integer.bits.into()) - offset) as u32;
        let needs_new_unit = width == 0 || width > spare;
        let skipped = if needs_new_unit { spare } else { 0 };
        let mut fields = Vec::new();
        if skipped > 0 {
            if width > 0 && is_aligned_to_its_size && self.is_absolute {
                alignment = unit.alignment;
            } else {
                fields.push(self.padding(integer, skipped, 1));
            }
        }
        self.offset = Some(offset + u64::from(skipped + width));
        self.is_in_row = width > 0;

        if width == 0 {
            return fields;
        }
        if unit.spelling().is_empty() {
            fields.push(self.padding(integer, width, alignment));
        } else {
            let narrow = Integer {
                bits: width,
                ..integer
            };
            fields.push(Field::new(
                unit.name,
                with_integer(&unit.ty, narrow),
                alignment,
            ));
        }
        fields
    }

    fn padding(&mut self, unit: Integer, bits: u32, alignment: u32) -> Field {
        self.padding_count += 1;
        let integer = Integer {
            bits,
            signed: false,
            clock: None,
            ..unit
        };
        let name = format!("{PADDING}{}", self.padding_count);
        let mut padding = Field::new(name, Type::Integer(integer), alignment);
        padding.role = Some(Role::Padding);
        padding
    }
}

/// `ty`, which is an integer or an enumeration, with another integer type.
fn with_integer(ty: &Type, integer: Integer) -> Type {
    if let Type::Enumeration(enumeration) = ty {
        Type::Enumeration(Arc::new(Enumeration::new(
            enumeration.name.clone(),
            integer,
            enumeration.mappings.clone(),
        )))
    } else {
        Type::Integer(integer)
    }
}
