//! Random values of a type, as bits and as the leaves that a reader must find.

use std::collections::HashMap;

use fastrand::Rng;

use super::{Integer, Member, Type};

/// One packet.
#[derive(Default)]
pub struct Encoder {
    /// What has been encoded.
    pub bytes: Vec<u8>,
    /// Its length in bits.
    pub position: usize,
    /// The numbers and texts in it, in their `Debug` form.
    pub leaves: Vec<String>,
    /// The last value of each length and tag.
    references: HashMap<String, u64>,
}

impl Encoder {
    /// Pads with zeros.
    pub fn align(&mut self, alignment: u32) {
        self.position = self.position.next_multiple_of(alignment as usize);
        self.bytes
            .resize(self.bytes.len().max(self.position.div_ceil(8)), 0);
    }

    /// Appends the low bits of `value`.
    pub fn put(&mut self, integer: Integer, value: u64) {
        self.align(integer.alignment);
        for index in 0..integer.bits {
            let (from, to) = match integer.is_big_endian {
                true => (integer.bits - 1 - index, 7 - self.position % 8),
                false => (index, self.position % 8),
            };
            self.bytes
                .resize(self.bytes.len().max(self.position / 8 + 1), 0);
            self.bytes[self.position / 8] |= u8::from(value >> from & 1 == 1) << to;
            self.position += 1;
        }
    }

    /// Appends a random value of the member's type.
    pub fn member(&mut self, Member(name, ty): &Member, rng: &mut Rng) {
        self.value(name, ty, rng);
    }

    fn value(&mut self, name: &str, ty: &Type, rng: &mut Rng) {
        self.align(ty.alignment());
        match ty {
            Type::Integer(integer) => {
                let (spare, any) = (64 - integer.bits, rng.u64(..));
                let high = *rng
                    .choice(&[0, u64::MAX, 1 << 63, u64::MAX >> 1, any, any, any, any])
                    .unwrap();
                self.put(*integer, high >> spare);
                let value = if integer.signed {
                    i128::from(high.cast_signed() >> spare)
                } else {
                    (high >> spare).into()
                };
                self.leaves.push(value.to_string());
            }
            Type::Float(float) => {
                let value = (rng.f32() - 0.5) * 10f32.powi(rng.i32(-12..12));
                let (bits, leaf) = match float.bits {
                    32 => (value.to_bits().into(), format!("{value:?}")),
                    _ => (
                        (f64::from(value) / 3.0).to_bits(),
                        format!("{:?}", f64::from(value) / 3.0),
                    ),
                };
                self.put(*float, bits);
                self.leaves.push(leaf);
            }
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
            Type::Array(element, len) => (0..*len).for_each(|_| self.value("", element, rng)),
            Type::Sequence(element, len) => {
                (0..self.references[len]).for_each(|_| self.value("", element, rng))
            }
            Type::Struct(members, _) => members.iter().for_each(|member| self.member(member, rng)),
            Type::Variant(options, tag) => {
                self.member(&options[self.references[tag].min(2) as usize], rng)
            }
        }
    }

    fn text(&mut self, len: u32, size: u32, rng: &mut Rng) {
        let text: String = (0..len).map(|_| rng.alphanumeric()).collect();
        let bytes = text.bytes().chain(std::iter::repeat(0)).take(size as usize);
        bytes.for_each(|byte| self.put(Integer::packed(8, false), byte.into()));
        self.leaves.push(format!("{text:?}"));
    }
}
