//! Decoding one field after another. The event has been framed, so nothing here can fail.
//!
//! A walker stays in registers only while no index into it varies and no call sees its address. In memory, it would be
//! copied right after it is written, which stalls the processor for as long as decoding takes.

use std::hint::select_unpredictable as select;
use std::sync::Arc;

use tsdl_metadata::model::{Field, Integer, Length, Slot, Type};
use tsdl_metadata::plan::spacing;
use tsdl_runtime::internal::{Cursor, sign_extend};

use super::compound::{Array, Struct, Variant};
use super::{Enumeration, Value};

/// The lengths and tags that have been passed. The first few need no allocation.
#[derive(Clone, Debug, Default)]
pub struct Slots {
    first: [u64; 3],
    others: Option<Arc<Others>>,
}

#[derive(Clone, Debug, Default)]
struct Others {
    local: Vec<u64>,
    shared: Vec<u64>,
}

impl Slots {
    pub fn with_shared(shared: Vec<u64>) -> Self {
        Self { first: [0; 3], others: Some(Arc::new(Others { local: Vec::new(), shared })) }
    }

    #[inline(always)]
    fn get(&self, slot: Slot) -> u64 {
        let others = || self.others.as_deref();
        let [a, b, c] = self.first;
        match slot {
            Slot::Local(index @ ..3) => select(index == 0, a, select(index == 1, b, c)),
            Slot::Local(index) => {
                others().and_then(|others| others.local.get(index as usize)).map_or(0, |value| *value)
            }
            Slot::Shared(index) => {
                others().and_then(|others| others.shared.get(index as usize)).map_or(0, |value| *value)
            }
        }
    }

    #[inline(always)]
    fn set(&mut self, index: usize, value: u64) {
        let [a, b, c] = self.first;
        self.first = [select(index == 0, value, a), select(index == 1, value, b), select(index == 2, value, c)];
        if index >= self.first.len() {
            self.others = Some(Self::with_other(self.others.take().unwrap_or_default(), index, value));
        }
    }

    #[cold]
    fn with_other(mut others: Arc<Others>, index: usize, value: u64) -> Arc<Others> {
        let local = &mut Arc::make_mut(&mut others).local;
        local.resize(local.len().max(index + 1), 0);
        local[index] = value;
        others
    }
}

/// Where a compound value starts, with the slots that it needs from outside.
#[derive(Clone)]
pub struct Place<'a> {
    pub field: &'a Field,
    pub bytes: &'a [u8],
    pub position: u64,
    pub outside: Option<Box<Slots>>,
}

impl<'a> Place<'a> {
    #[inline(always)]
    pub fn cursor(&self) -> Cursor<'a> {
        Cursor::new(self.bytes, self.position)
    }
}

#[derive(Clone)]
pub struct Walker<'a> {
    pub cursor: Cursor<'a>,
    slots: Slots,
}

impl<'a> Walker<'a> {
    #[inline(always)]
    pub fn new(place: &Place<'a>) -> Self {
        let mut walker = Self { cursor: place.cursor(), slots: Slots::default() };
        if let Some(outside) = &place.outside {
            let [a, b, c] = outside.first;
            walker.slots = Slots { first: [a, b, c], others: outside.others.clone() };
        }
        walker
    }

    /// Decodes `field`, which comes next, and moves past it.
    #[inline(always)]
    pub fn take(&mut self, field: &'a Field) -> Value<'a> {
        self.cursor.align(field.alignment);
        // Most fields are integers, and a plain branch is predicted better than a table of jumps.
        if let Type::Integer(integer @ Integer { bits: ..=64, .. }) = &field.ty {
            let word = self.integer(field, integer);
            return if integer.signed { Value::Signed(word.cast_signed()) } else { Value::Unsigned(word) };
        }
        match &field.ty {
            Type::Enumeration(ty) => Value::Enumeration(Enumeration { ty, word: self.integer(field, &ty.container) }),
            Type::Float(float) if float.is_native() => {
                let word = self.cursor.peek(0, float.bits(), float.order);
                self.cursor.skip(float.bits().into());
                Value::Float(if float.bits() == 32 { f32::from_bits(word as u32).into() } else { f64::from_bits(word) })
            }
            Type::Integer(integer) => Value::Bits(self.cursor.bits(integer.bits.into(), integer.order)),
            Type::Float(float) => Value::Bits(self.cursor.bits(float.bits().into(), float.order)),
            Type::String => Value::Text(self.cursor.string()),
            Type::Text(length) => Value::Text(self.cursor.text(self.count(length))),
            Type::Array(array) => {
                let (len, place) = (self.count(&array.length), self.place(&array.element));
                self.pass_elements(&array.element, len);
                Value::Array(Array { element: place, len: len as usize })
            }
            Type::Struct(_) => Value::Struct(Struct(self.place_and_pass(field))),
            Type::Variant(variant) => {
                let index = variant.select(self.slots.get(variant.tag.slot)).unwrap_or(0);
                Value::Variant(Variant { option: self.place_and_pass(&variant.choices[index].field), index })
            }
        }
    }

    #[inline(always)]
    fn integer(&mut self, field: &Field, integer: &Integer) -> u64 {
        let word = self.cursor.peek(0, integer.bits, integer.order);
        let word = if integer.signed { sign_extend(word, integer.bits).cast_unsigned() } else { word };
        self.cursor.skip(integer.bits.into());
        if let Some(slot) = field.local_slot {
            self.slots.set(slot as usize, word);
        }
        word
    }

    #[inline(always)]
    fn count(&self, length: &Length) -> u64 {
        match length {
            Length::Fixed(count) => *count,
            Length::Field(reference) => self.slots.get(reference.slot),
        }
    }

    #[inline(always)]
    fn place(&self, field: &'a Field) -> Place<'a> {
        Place {
            field,
            bytes: self.cursor.bytes(),
            position: self.cursor.position(),
            outside: field
                .reads_outside
                .then(|| Box::new(Slots { first: self.slots.first, others: self.slots.others.clone() })),
        }
    }

    #[inline(always)]
    fn place_and_pass(&mut self, field: &'a Field) -> Place<'a> {
        self.cursor.align(field.alignment);
        let place = self.place(field);
        self.skip(field);
        place
    }

    #[inline(always)]
    fn pass_elements(&mut self, element: &'a Field, count: u64) {
        match spacing(element) {
            Some((stride, size)) => self.cursor.skip_elements(count, stride, size),
            None => self.apart(|walker| (0..count).for_each(|_| walker.skip(element))),
        }
    }

    /// Moves past `field`, and keeps the lengths and tags in it.
    #[inline(always)]
    pub fn skip(&mut self, field: &'a Field) {
        self.cursor.align(field.alignment);
        match field.size {
            Some(size) if field.users == 0 => self.cursor.skip(size),
            None if matches!(field.ty, Type::String) => _ = self.cursor.string(),
            _ => self.apart(|walker| walker.skip_within(field)),
        }
    }

    /// Runs `action` on a walker that takes this one's place meanwhile.
    #[inline(always)]
    fn apart(&mut self, action: impl FnOnce(&mut Self)) {
        let mut other = Self { cursor: self.cursor, slots: std::mem::take(&mut self.slots) };
        action(&mut other);
        *self = other;
    }

    #[inline(never)]
    fn skip_within(&mut self, field: &'a Field) {
        match &field.ty {
            Type::Struct(inner) => inner.members.iter().for_each(|member| self.skip(member)),
            Type::Array(array) => self.pass_elements(&array.element, self.count(&array.length)),
            Type::Variant(variant) => {
                self.skip(&variant.choices[variant.select(self.slots.get(variant.tag.slot)).unwrap_or(0)].field)
            }
            _ => _ = self.take(field),
        }
    }
}
