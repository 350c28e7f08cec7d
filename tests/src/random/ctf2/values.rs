//! Random values of a field class, as bits and as the leaves that a reader must find.

use std::collections::HashMap;

use fastrand::Rng;

use super::classes::{Class, Extent, Number, Packing};
use crate::random::{Encoder, Integer};

#[derive(Default)]
pub struct Packet {
    pub encoder: Encoder,
    /// The last value of each length and selector, by its key.
    kept: HashMap<u32, i128>,
}

impl Packet {
    fn bytes(&mut self, bytes: impl IntoIterator<Item = u8>) {
        self.encoder.align(8);
        for byte in bytes {
            self.encoder.put(Integer::packed(8, false), byte.into());
        }
    }

    /// Appends the lowest `len` groups of seven bits of `value`.
    fn groups(&mut self, value: i128, len: u32) {
        let byte = |index: u32| {
            ((value >> (7 * index)) as u8 & 0x7f) | if index + 1 < len { 0x80 } else { 0 }
        };
        self.bytes((0..len).map(byte));
    }

    /// Appends `value`. A variable-length one may have more bytes than it needs.
    pub fn number(&mut self, number: Number, value: i128, rng: &mut Rng) {
        let Integer { bits, signed, .. } = number.integer;
        match number.packing {
            Packing::Plain => self.encoder.put(number.integer, value as u64),
            Packing::Reversed => self
                .encoder
                .put(number.integer, (value as u64).reverse_bits() >> (64 - bits)),
            Packing::Variable => {
                let is_enough =
                    |len: &u32| matches!(value >> (7 * len - u32::from(signed)), 0 | -1);
                let needed = (1..).find(is_enough).unwrap();
                self.groups(value, needed + rng.u32(0..6).saturating_sub(3));
            }
        }
    }

    /// Appends as many of the low bits of `now` as tell that it is `gap` cycles later.
    pub fn timestamp(&mut self, number: Number, now: u64, gap: u64, rng: &mut Rng) {
        if number.packing == Packing::Variable {
            let needed = (1..).find(|len| gap >> (7 * len) == 0).unwrap();
            self.groups(now.into(), needed + rng.u32(0..2));
        } else {
            self.number(number, now.into(), rng);
        }
    }

    fn leaf(&mut self, leaf: impl ToString) {
        self.encoder.leaves.push(leaf.to_string());
    }

    fn len(&self, extent: &Extent) -> usize {
        match extent {
            Extent::Static(len) => *len as usize,
            Extent::Dynamic(location) => self.kept[&location.key] as usize,
        }
    }

    /// Appends a boolean, of which any one bit says that it is true.
    fn boolean(&mut self, number: Number, rng: &mut Rng) -> i128 {
        let truth = i128::from(rng.bool());
        self.number(number, truth << rng.u32(..number.integer.bits), rng);
        self.leaf(truth);
        truth
    }

    pub fn value(&mut self, class: &Class, rng: &mut Rng) {
        self.encoder.align(class.alignment());
        match class {
            Class::Integer(number) => {
                let spare = 64 - rng.u32(1..=number.integer.bits);
                let value = if number.integer.signed {
                    i128::from(rng.i64(..) >> spare)
                } else {
                    (rng.u64(..) >> spare).into()
                };
                self.number(*number, value, rng);
                self.leaf(value);
            }
            Class::Boolean(number) => {
                self.boolean(*number, rng);
            }
            Class::Switch(number, key) => {
                let truth = self.boolean(*number, rng);
                self.kept.insert(*key, truth);
            }
            Class::BitMap(number) => {
                let bits = rng.u64(..) >> (64 - number.integer.bits);
                self.number(*number, bits.into(), rng);
                self.leaf(format!("{bits:#x}"));
            }
            Class::Float(number) if number.integer.bits == 32 => {
                let value = rng.f32() - 0.5;
                self.number(*number, value.to_bits().into(), rng);
                self.leaf(format!("{value:?}"));
            }
            Class::Float(number) => {
                let value = rng.f64() - 0.5;
                self.number(*number, value.to_bits().into(), rng);
                self.leaf(format!("{value:?}"));
            }
            Class::Small(number, key) => {
                let value = rng.i128(0..4) - if number.integer.signed { 2 } else { 0 };
                self.number(*number, value, rng);
                self.kept.insert(*key, value);
                self.leaf(value);
            }
            Class::String(encoding, extent) => self.string(
                encoding,
                extent.as_ref().map(|extent| self.len(extent)),
                rng,
            ),
            Class::Blob(extent) => {
                for _ in 0..self.len(extent) {
                    let byte = rng.u8(..);
                    self.bytes([byte]);
                    self.leaf(byte);
                }
            }
            Class::Array {
                element, extent, ..
            } => {
                for _ in 0..self.len(extent) {
                    self.value(element, rng);
                }
            }
            Class::Structure { members, .. } => {
                for (_, member) in members {
                    self.value(member, rng);
                }
            }
            Class::Optional {
                content,
                selector,
                by_range,
            } => {
                let [low, high] = by_range.unwrap_or([1, 1]);
                if (low.into()..=high.into()).contains(&self.kept[&selector.key]) {
                    self.value(content, rng);
                }
            }
            Class::Variant {
                options, selector, ..
            } => {
                let index = match self.kept[&selector.key] {
                    0 => 0,
                    1 | 3 => 1,
                    _ => 2,
                };
                self.value(&options[index], rng);
            }
        }
    }

    /// Appends a string that fills `size` bytes with NULs after it or, without a size, has one NUL after it.
    fn string(&mut self, encoding: &str, size: Option<usize>, rng: &mut Rng) {
        let mut text = String::new();
        for _ in 0..rng.u32(0..6) {
            // The wide ones have a byte that is zero, and need a pair of code units in UTF-16.
            let next = if encoding == "utf-8" {
                rng.alphanumeric()
            } else {
                ['a', '\u{100}', '\u{1f600}'][rng.usize(..3)]
            };
            if size.is_none_or(|size| encode(&format!("{text}{next}"), encoding).len() <= size) {
                text.push(next);
            }
        }
        self.leaf(format!("{text:?}"));
        let mut bytes = encode(&format!("{text}\0"), encoding);
        bytes.resize(size.unwrap_or(bytes.len()), 0);
        self.bytes(bytes);
    }
}

fn encode(text: &str, encoding: &str) -> Vec<u8> {
    match encoding {
        "utf-16le" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "utf-16be" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        "utf-32le" => text
            .chars()
            .map(u32::from)
            .flat_map(u32::to_le_bytes)
            .collect(),
        "utf-32be" => text
            .chars()
            .map(u32::from)
            .flat_map(u32::to_be_bytes)
            .collect(),
        _ => text.into(),
    }
}
