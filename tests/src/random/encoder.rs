//! Random values of a type, as bits and as the leaves that a reader must find.

use std::collections::HashMap;

use fastrand::Rng;

use super::{BitField, Integer, Member, Type};

/// One packet.
#[derive(Default)]
pub struct Encoder {
    /// What has been encoded.
    pub bytes: Vec<u8>,
    /// Its length in bits.
    pub position: usize,
    /// The numbers and texts in it, in their `Debug` form.
    pub leaves: Vec<String>,
    /// The last value of each length and tag, by its name.
    references: HashMap<String, u64>,
}

impl Encoder {
    /// Pads with zeros.
    pub fn align(&mut self, alignment: u32) {
        self.advance_to(self.position.next_multiple_of(alignment as usize));
    }

    fn advance_to(&mut self, position: usize) {
        self.position = position;
        let len = position.div_ceil(8);
        if self.bytes.len() < len {
            self.bytes.resize(len, 0);
        }
    }

    /// Appends the low bits of `value`.
    pub fn put(&mut self, integer: Integer, value: u64) {
        let bits = Vec::from_iter(
            (0..integer.bits)
                .rev()
                .map(|index| (value >> index) & 1 == 1),
        );
        self.put_bits(integer, &bits);
    }

    /// Appends an integer, given as its `bits` from the most significant to the least.
    fn put_bits(&mut self, integer: Integer, bits: &[bool]) {
        self.align(integer.alignment);
        let start = self.position;
        self.advance_to(start + bits.len());
        for (index, &bit) in bits.iter().enumerate() {
            if integer.is_big_endian {
                let position = start + index;
                self.bytes[position / 8] |= u8::from(bit) << (7 - position % 8);
            } else {
                let position = start + bits.len() - 1 - index;
                self.bytes[position / 8] |= u8::from(bit) << (position % 8);
            }
        }
    }

    /// Appends a random value of the member's type.
    pub fn member(&mut self, member: &Member, rng: &mut Rng) {
        self.value(&member.name, &member.ty, rng);
    }

    fn value(&mut self, name: &str, ty: &Type, rng: &mut Rng) {
        if !matches!(ty, Type::BitField(_)) {
            self.align(ty.alignment());
        }
        match ty {
            Type::Integer(integer) => self.integer(*integer, rng),
            Type::BitField(field) => self.bit_field(name, *field, rng),
            Type::Float(float) => self.float(*float, rng),
            Type::Length(integer) | Type::Tag(integer) => {
                let value = rng.u64(0..4);
                self.put(*integer, value);
                self.references.insert(name.to_owned(), value);
                self.leaves.push(value.to_string());
            }
            Type::String => {
                let len = rng.u32(0..20);
                self.text(len, len + 1, rng);
            }
            Type::Text(size) => self.text(rng.u32(0..=*size), *size, rng),
            Type::Array(element, len) => {
                for _ in 0..*len {
                    self.value("", element, rng);
                }
            }
            Type::Sequence(element, length) => {
                for _ in 0..self.value_at(length) {
                    self.value("", element, rng);
                }
            }
            Type::Struct(members, _) => {
                for member in members {
                    self.member(member, rng);
                }
            }
            Type::Variant(options, tag) => {
                let index = self.value_at(tag).min(2);
                self.member(&options[index as usize], rng);
            }
        }
    }

    /// The value of the length or tag at `path`. Names are unique, so the last one of the path is enough.
    fn value_at(&self, path: &str) -> u64 {
        self.references[path.rsplit('.').next().unwrap()]
    }

    /// Appends any value, or as often one of the extremes.
    fn integer(&mut self, integer: Integer, rng: &mut Rng) {
        let mut bits = vec![rng.bool(); integer.bits as usize];
        bits[0] = rng.bool();
        if rng.bool() {
            bits.fill_with(|| rng.bool());
        }
        self.put_bits(integer, &bits);
        self.leaves.push(integer_leaf(&bits, integer.signed));
    }

    /// Appends a bit field, in the next unit if it does not fit in this one (CTF 1.8, section 4.1.6).
    fn bit_field(&mut self, name: &str, field: BitField, rng: &mut Rng) {
        let BitField {
            unit,
            width,
            starts_unit,
        } = field;
        let used = self.position as u32 % unit.bits;
        if starts_unit || width == 0 || used + width > unit.bits {
            self.align(unit.bits);
        }
        if name.is_empty() {
            self.advance_to(self.position + width as usize);
        } else {
            self.integer(
                Integer {
                    bits: width,
                    alignment: 1,
                    ..unit
                },
                rng,
            );
        }
    }

    fn float(&mut self, layout: Integer, rng: &mut Rng) {
        let single = (rng.f32() - 0.5) * 10f32.powi(rng.i32(-12..12));
        if layout.bits == 32 {
            self.put(layout, single.to_bits().into());
            self.leaves.push(format!("{single:?}"));
        } else {
            // The division fills the bits that an `f32` lacks.
            let double = f64::from(single) / 3.0;
            self.put(layout, double.to_bits());
            self.leaves.push(format!("{double:?}"));
        }
    }

    /// Appends `len` characters, and NULs up to `size` bytes.
    fn text(&mut self, len: u32, size: u32, rng: &mut Rng) {
        let text: String = (0..len).map(|_| rng.alphanumeric()).collect();
        self.leaves.push(format!("{text:?}"));
        let mut bytes = text.into_bytes();
        bytes.resize(size as usize, 0);
        for byte in bytes {
            self.put(Integer::packed(8, false), byte.into());
        }
    }
}

/// An integer as readers show it, given its `bits` from the most significant: in decimal, or past 128 bits in hexadecimal.
fn integer_leaf(bits: &[bool], signed: bool) -> String {
    if bits.len() > 128 {
        let digits: String = bits
            .rchunks(4)
            .rev()
            .map(|digit| format!("{:X}", shift_in(0, digit)))
            .collect();
        let digits = digits.trim_start_matches('0');
        format!("0x{digits:0>1}")
    } else if signed && bits[0] {
        shift_in(u128::MAX, bits).cast_signed().to_string()
    } else {
        shift_in(0, bits).to_string()
    }
}

/// `value` with `bits` shifted in from the right.
fn shift_in(mut value: u128, bits: &[bool]) -> u128 {
    for &bit in bits {
        value = (value << 1) | u128::from(bit);
    }
    value
}
