//! Writes sound events with random values. It follows the model and not the plan, so it shares no layout with framing.

use std::collections::HashMap;

use tsdl_metadata::model::{ByteOrder, Field, Integer, Length, Role, Slot, Type};

use super::layouts::Layout;
use fastrand::Rng;

/// Some events, one after another.
pub struct SoundEvents {
    pub bytes: Vec<u8>,
    pub events: Vec<SoundEvent>,
}

/// The class of an event, and where it lies in bits.
pub struct SoundEvent {
    pub class: usize,
    pub start: u64,
    pub end: u64,
}

/// Writes `count` events. About one in eight may be of any class, and the others are of a common one.
pub fn write(layout: &Layout, count: usize, random: &mut Rng) -> SoundEvents {
    let stream = &layout.metadata.streams[0];
    let mut writer = Writer {
        random,
        bytes: Vec::new(),
        position: 0,
        slots: HashMap::new(),
        event_id: 0,
    };
    let mut events = Vec::new();
    for _ in 0..count {
        let choices = if writer.random.u64(..8) == 0 {
            stream.events.len()
        } else {
            layout.common_classes
        };
        let class = writer.random.usize(..choices);
        let model = &stream.events[class];
        let start = writer.position;
        writer.event_id = model.id;
        let scopes = [
            &stream.header,
            &stream.common_context,
            &model.specific_context,
            &model.payload,
        ];
        for scope in scopes.into_iter().flatten() {
            writer.write_field(scope);
        }
        events.push(SoundEvent {
            class,
            start,
            end: writer.position,
        });
    }
    writer.extend_to(writer.position);
    SoundEvents {
        bytes: writer.bytes,
        events,
    }
}

struct Writer<'a> {
    random: &'a mut Rng,
    bytes: Vec<u8>,
    position: u64,
    /// The latest value of each length and tag.
    slots: HashMap<Slot, u64>,
    /// The id of the event that is being written.
    event_id: u64,
}

impl Writer<'_> {
    fn write_field(&mut self, field: &Field) {
        self.position = self.position.next_multiple_of(field.alignment.into());
        match &field.ty {
            Type::Integer(integer) => self.write_integer(field, integer),
            Type::Enumeration(enumeration) => self.write_integer(field, &enumeration.container),
            Type::Float(float) => self.position += u64::from(float.bits()),
            Type::String => self.write_string(),
            Type::Text(length) => self.position += 8 * self.count(length),
            Type::Array(array) => {
                for _ in 0..self.count(&array.length) {
                    self.write_field(&array.element);
                }
            }
            Type::Struct(inner) => {
                for member in &inner.members {
                    self.write_field(member);
                }
            }
            Type::Variant(variant) => {
                let option = variant.select(self.slots[&variant.tag.slot]).unwrap();
                self.write_field(&variant.choices[option].field);
            }
            Type::Boolean(_) | Type::BitMap(_) | Type::WideText(_) | Type::Blob(_) => {
                unreachable!("the layouts are in TSDL")
            }
        }
    }

    fn count(&self, length: &Length) -> u64 {
        match length {
            Length::Fixed(count) => *count,
            Length::Field(reference) => self.slots[&reference.slot],
        }
    }

    fn write_integer(&mut self, field: &Field, integer: &Integer) {
        let has_users = field.users > 0;
        let value = if field.role == Some(Role::EventId) {
            // In LTTng's headers, the highest value of the leading id selects the extended form.
            if has_users && self.random.u64(..4) == 0 {
                (1 << integer.bits) - 1
            } else {
                self.event_id
            }
        } else if !has_users {
            // The random bytes that are there will do.
            self.position += u64::from(integer.bits);
            return;
        } else if matches!(field.ty, Type::Enumeration(_)) {
            self.random.u64(..2)
        } else {
            self.random.u64(..12)
        };
        for slot in field.slots() {
            self.slots.insert(slot, value);
        }
        self.write_bits(value, integer.bits, integer.order);
    }

    fn write_bits(&mut self, value: u64, bits: u32, order: ByteOrder) {
        self.extend_to(self.position + u64::from(bits));
        for index in 0..bits {
            let (bit_of_value, bit_of_byte) = match order {
                ByteOrder::Little => (index, self.position % 8),
                ByteOrder::Big => (bits - 1 - index, 7 - self.position % 8),
            };
            let bit = (value >> bit_of_value) as u8 & 1;
            let byte = &mut self.bytes[self.position as usize / 8];
            *byte = (*byte & !(1 << bit_of_byte)) | (bit << bit_of_byte);
            self.position += 1;
        }
    }

    /// Most strings are short. Some end near the end of the 64 bytes that the fast framer searches, or after them.
    fn write_string(&mut self) {
        let len = if self.random.u64(..3) == 0 {
            50 + self.random.usize(..30)
        } else {
            self.random.usize(..8)
        };
        self.extend_to(self.position);
        for _ in 0..len {
            self.bytes.push(1 + self.random.u64(..255) as u8);
        }
        self.bytes.push(0);
        self.position = 8 * self.bytes.len() as u64;
    }

    /// Adds random bytes up to the position `end`. Many are 0, which must not be taken for the end of a string.
    fn extend_to(&mut self, end: u64) {
        while (self.bytes.len() as u64) < end.div_ceil(8) {
            let byte = if self.random.u64(..4) == 0 {
                0
            } else {
                self.random.u64(..) as u8
            };
            self.bytes.push(byte);
        }
    }
}
