//! C bit fields as plain integers (CTF 1.8, section 4.1.6).

use std::collections::HashSet;
use std::sync::Arc;

use crate::model::{Field, Integer, Role, Type};

/// How the name of padding starts. Printed metadata declares it as a field, and must read back the same.
const PADDING: &str = "bit_field_padding_";

/// Whether `name` is one that padding gets.
pub fn is_padding_name(name: &str) -> bool {
    name.strip_prefix(PADDING).is_some_and(is_number)
}

/// Whether a field called `name`, whose type is spelled `type_name`, is padding in printed metadata.
pub fn is_printed_padding(name: &str, type_name: &str) -> bool {
    let numbers = type_name
        .strip_prefix("uint")
        .and_then(|rest| rest.split_once("_t"));
    is_padding_name(name)
        && numbers.is_some_and(|(bits, serial)| is_number(bits) && is_number(serial))
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Takes the role from padding that is used as a length, and renames padding that has the name of another member.
pub fn settle_padding(members: &mut [Field]) {
    for member in members.iter_mut().filter(|member| member.users > 0) {
        member.role.take_if(|role| *role == Role::Padding);
    }
    let is_padding = |member: &Field| member.role == Some(Role::Padding);
    let data = members
        .iter()
        .filter(|member| !is_padding(member) && is_padding_name(member.name()));
    let taken: HashSet<String> = data.map(|member| member.name().to_owned()).collect();
    if taken.is_empty() {
        return;
    }
    let free_names = (1..)
        .map(|number| format!("{PADDING}{number}"))
        .filter(|name| !taken.contains(name));
    for (padding, name) in members
        .iter_mut()
        .filter(|member| is_padding(member))
        .zip(free_names)
    {
        *padding = padding.renamed(&name);
    }
}

/// Tracks how full the current unit is, as the members of one struct go by.
pub struct Packer {
    /// Bits from the start of the struct or, if not `is_absolute`, from the start of the current row of bit fields.
    offset: Option<u64>,
    is_absolute: bool,
    in_row: bool,
    paddings: u32,
    /// The alignment that the units give the struct.
    pub alignment: u32,
}

impl Packer {
    pub fn new() -> Self {
        Self {
            offset: Some(0),
            is_absolute: true,
            in_row: false,
            paddings: 0,
            alignment: 1,
        }
    }

    /// Notes a member that is no bit field.
    pub fn pass(&mut self, member: &Field) {
        let start = self
            .offset
            .filter(|_| self.is_absolute)
            .map(|offset| offset.next_multiple_of(member.alignment.into()));
        (self.offset, self.in_row) = (
            start.zip(member.size).map(|(start, size)| start + size),
            false,
        );
    }

    /// The fields for a bit field of `width` bits that is declared with the type of `unit`: padding, then itself.
    pub fn pack(&mut self, unit: Field, width: u32) -> Vec<Field> {
        let Some(&integer) = unit.integer() else {
            return vec![unit];
        };
        self.alignment = self.alignment.max(unit.alignment);
        let is_natural = unit.alignment == integer.bits;
        let (mut fields, mut alignment) = (Vec::new(), 1);
        let offset = match self.offset {
            Some(offset) if self.in_row || is_natural => offset,
            _ => {
                (alignment, self.is_absolute) = (unit.alignment, false);
                0
            }
        };
        let spare = (offset.next_multiple_of(integer.bits.into()) - offset) as u32;
        let skipped = if width == 0 || width > spare {
            spare
        } else {
            0
        };
        if skipped > 0 && width > 0 && is_natural && self.is_absolute {
            alignment = unit.alignment;
        } else if skipped > 0 {
            fields.push(self.padding(integer, skipped, 1));
        }
        (self.offset, self.in_row) = (Some(offset + u64::from(skipped + width)), width > 0);
        let narrow = Integer {
            bits: width,
            ..integer
        };
        match unit.ty.clone() {
            _ if width == 0 => {}
            _ if unit.spelling().is_empty() => fields.push(self.padding(integer, width, alignment)),
            Type::Enumeration(mut enumeration) => {
                Arc::make_mut(&mut enumeration).container = narrow;
                fields.push(Field::new(
                    unit.spelling(),
                    Type::Enumeration(enumeration),
                    alignment,
                ));
            }
            _ => fields.push(Field::new(
                unit.spelling(),
                Type::Integer(narrow),
                alignment,
            )),
        }
        fields
    }

    fn padding(&mut self, unit: Integer, bits: u32, alignment: u32) -> Field {
        self.paddings += 1;
        let integer = Integer {
            bits,
            signed: false,
            clock: None,
            ..unit
        };
        let mut padding = Field::new(
            &format!("{PADDING}{}", self.paddings),
            Type::Integer(integer),
            alignment,
        );
        padding.role = Some(Role::Padding);
        padding
    }
}
