//! Decoding one field after another. The event has been framed, so nothing here can fail.
//!
//! The plan has given each field its alignment, its size and its [`Access`]. A walker only follows those, and reads
//! what they leave to the data: the end of a string, a length, a tag.
//!
//! Nothing here owns anything, so a walker and its values can stay in registers.

use tsdl_metadata::model::{
    Field, Integer, Length, Packing, Reference, Type, Variant as VariantType,
};
use tsdl_metadata::plan::{Access, spacing};
use tsdl_runtime::internal::{Cursor, mask, reverse, sign_extend};

use super::compound::{Array, Optional, Struct, Variant};
use super::{BitMap, Enumeration, Value};
use crate::events::content::Content;

/// A field, and where it starts.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub field: &'a Field,
    pub content: &'a Content,
    pub position: u64,
}

/// A position among the fields of a struct or an array.
#[derive(Clone, Copy)]
pub struct Walker<'a> {
    /// Where it stands.
    pub cursor: Cursor<'a>,
    content: &'a Content,
    /// The value of the last length or tag that is [`Access::Near`] its users.
    near: u64,
}

impl<'a> Walker<'a> {
    #[inline(always)]
    pub(super) fn new(place: Place<'a>) -> Self {
        Self::at(place.content, place.position)
    }

    #[inline(always)]
    pub(crate) fn at(content: &'a Content, position: u64) -> Self {
        Self {
            cursor: content.cursor(position),
            content,
            near: 0,
        }
    }

    /// Decodes `field`, which comes next, and moves past it.
    #[inline(always)]
    pub fn take(&mut self, field: &'a Field) -> Value<'a> {
        self.take_into(field, false, |value| value)
    }

    /// Decodes `field`, which comes next. It need not be measured, since the walker goes no further.
    #[inline(always)]
    pub fn take_last(mut self, field: &'a Field) -> Value<'a> {
        self.take_into(field, true, |value| value)
    }

    /// Decodes `field` and passes its value to `consume`. That is inlined for each kind of value, and so need not ask
    /// which it has. After a field that `is_last`, the walker may stand anywhere.
    #[inline(always)]
    pub fn take_into<R>(
        &mut self,
        field: &'a Field,
        is_last: bool,
        consume: impl FnOnce(Value<'a>) -> R,
    ) -> R {
        self.cursor.align(field.alignment);
        if let Access::Unsigned(bits) = field.access {
            return consume(Value::Unsigned(self.word(bits) & mask(bits.into())));
        }
        if let Access::Signed(bits) = field.access {
            return consume(Value::Signed(sign_extend(self.word(bits), bits.into())));
        }
        match &field.ty {
            Type::Integer(
                integer @ Integer {
                    bits: ..=64,
                    signed: false,
                    ..
                },
            ) => consume(Value::Unsigned(self.integer(field, integer))),
            Type::Integer(integer @ Integer { bits: ..=64, .. }) => {
                consume(Value::Signed(self.integer(field, integer).cast_signed()))
            }
            Type::Enumeration(ty) => consume(Value::Enumeration(Enumeration {
                ty,
                word: self.integer(field, &ty.container),
            })),
            Type::Float(float) if float.is_native() => {
                let mut word = self.cursor.number(float.bits(), float.order);
                if float.is_reversed {
                    word = reverse(word, float.bits());
                }
                let value = if float.bits() == 32 {
                    f32::from_bits(word as u32).into()
                } else {
                    f64::from_bits(word)
                };
                consume(Value::Float(value))
            }
            Type::Integer(integer) => consume(Value::Bits(
                self.cursor.bits(integer.bits.into(), integer.order),
            )),
            Type::Float(float) => {
                let bits = self.cursor.bits(float.bits().into(), float.order);
                consume(Value::Bits(if float.is_reversed {
                    bits.reversed()
                } else {
                    bits
                }))
            }
            Type::String => consume(Value::Text(self.cursor.string())),
            Type::Text(length) => consume(Value::Text(self.cursor.text(self.count(field, length)))),
            Type::Array(array) => {
                let len = self.count(field, &array.length);
                let element = self.place(&array.element);
                if !is_last {
                    self.skip_elements(&array.element, len);
                }
                consume(Value::Array(Array {
                    element,
                    len: len as usize,
                }))
            }
            Type::Struct(_) => consume(Value::Struct(Struct(self.pass_unless(is_last, field)))),
            Type::Variant(variant) if !variant.is_optional => {
                let index = self.option(field, variant);
                consume(Value::Variant(Variant {
                    option: self.pass_unless(is_last, &variant.choices[index].field),
                    index,
                }))
            }
            Type::Boolean(_)
            | Type::BitMap(_)
            | Type::WideText(_)
            | Type::Blob(_)
            | Type::Variant(_) => {
                let value;
                (value, *self) = self.take_rare(field);
                consume(value)
            }
        }
    }

    /// Decodes a `field` of a type that only CTF 2 has. The walker goes in and out by value, and so stays in registers.
    #[inline(never)]
    fn take_rare(mut self, field: &'a Field) -> (Value<'a>, Self) {
        let value = match &field.ty {
            Type::Boolean(integer) => Value::Boolean(self.integer(field, integer) != 0),
            Type::BitMap(ty) => Value::BitMap(BitMap {
                ty,
                bits: self.integer(field, &ty.container),
            }),
            Type::WideText(text) => Value::WideText(match &text.length {
                Some(length) => self
                    .cursor
                    .wide_text(self.count(field, length), text.encoding),
                None => self.cursor.wide_string(text.encoding),
            }),
            Type::Blob(blob) => Value::Blob(self.cursor.blob(self.count(field, &blob.length))),
            Type::Variant(optional) if optional.is_optional => {
                let content = &optional.choices[VariantType::PRESENT].field;
                let is_present = self.option(field, optional) == VariantType::PRESENT;
                let content = if is_present {
                    self.pass(content)
                } else {
                    self.place(content)
                };
                Value::Optional(Optional {
                    content,
                    is_present,
                })
            }
            Type::Integer(_)
            | Type::Enumeration(_)
            | Type::Float(_)
            | Type::String
            | Type::Text(_)
            | Type::Array(_)
            | Type::Struct(_)
            | Type::Variant(_) => self.take(field),
        };
        (value, self)
    }

    /// Moves `bits` on from the start of a byte, and gives the 64 little-endian bits there.
    #[inline(always)]
    fn word(&mut self, bits: u8) -> u64 {
        let word = self
            .cursor
            .ahead()
            .map_or(0, |bytes| u64::from_le_bytes(*bytes));
        self.cursor.skip(bits.into());
        word
    }

    /// Decodes the `integer` of `field`, at whose aligned start the walker stands, and extends its sign.
    #[inline(always)]
    pub fn integer(&mut self, field: &Field, integer: &Integer) -> u64 {
        let word;
        if integer.packing == Packing::Plain {
            word = self.cursor.number(integer.bits, integer.order);
        } else {
            let bits;
            (word, bits) = unpack(integer, self.cursor.bytes(), self.cursor.position());
            self.cursor.skip(bits);
        }
        let word = if integer.signed {
            sign_extend(word, integer.bits).cast_unsigned()
        } else {
            word
        };
        if field.access == Access::Near {
            self.near = word;
        }
        word
    }

    /// The value of the length or the tag of `user`, which comes next.
    #[inline(always)]
    fn follow(&self, user: &Field, reference: &Reference) -> u64 {
        if user.access == Access::Near {
            self.near
        } else {
            self.content.noted(reference.slot, self.cursor.position())
        }
    }

    /// The `length` of `user`, which comes next.
    #[inline(always)]
    pub fn count(&self, user: &Field, length: &Length) -> u64 {
        match length {
            Length::Fixed(count) => *count,
            Length::Field(reference) => self.follow(user, reference),
        }
    }

    /// The index of the selected option of `user`, which comes next.
    #[inline(always)]
    pub fn option(&self, user: &Field, variant: &VariantType) -> usize {
        variant.select(self.follow(user, &variant.tag)).unwrap_or(0)
    }

    #[inline(always)]
    fn place(&self, field: &'a Field) -> Place<'a> {
        Place {
            field,
            content: self.content,
            position: self.cursor.position(),
        }
    }

    /// Moves past `field`, which is no length or tag, and gives its place.
    #[inline(always)]
    fn pass(&mut self, field: &'a Field) -> Place<'a> {
        self.pass_unless(false, field)
    }

    #[inline(always)]
    fn pass_unless(&mut self, is_last: bool, field: &'a Field) -> Place<'a> {
        self.cursor.align(field.alignment);
        let place = self.place(field);
        match field.size {
            Some(bits) => self.cursor.skip(bits),
            None if is_last => {}
            None => self.cursor.skip(measure(place, self.near)),
        }
        place
    }

    #[inline(always)]
    fn skip_elements(&mut self, element: &'a Field, count: u64) {
        match spacing(element) {
            Some((stride, size)) => self.cursor.skip_elements(count, stride, size),
            None => self
                .cursor
                .skip(measure_elements(self.place(element), count)),
        }
    }

    /// Moves past `field`, which comes next.
    #[inline(always)]
    pub fn skip(&mut self, field: &'a Field) {
        self.cursor.align(field.alignment);
        if field.access == Access::Near
            && let Some(integer) = field.integer()
        {
            self.integer(field, integer);
        } else if let Some(bits) = field.size {
            self.cursor.skip(bits);
        } else if let Type::String = field.ty {
            self.cursor.string();
        } else if let Type::Array(array) = &field.ty {
            self.skip_elements(&array.element, self.count(field, &array.length));
        } else {
            self.pass(field);
        }
    }
}

/// The encoding of the `integer` at `position`, which is not packed plainly, and the bits that it takes there.
#[inline(never)]
fn unpack(integer: &Integer, bytes: &[u8], position: u64) -> (u64, u64) {
    let mut cursor = Cursor::new(bytes, position);
    let word = match integer.packing {
        Packing::Variable => cursor.variable(integer.signed),
        Packing::Reversed => reverse(cursor.number(integer.bits, integer.order), integer.bits),
        Packing::Plain => cursor.number(integer.bits, integer.order),
    };
    (word, cursor.position() - position)
}

/// The bits of the field at `place`, whose size depends on data. `near` is the walker's value of that name.
#[inline(never)]
fn measure(place: Place, near: u64) -> u64 {
    let mut walker = Walker {
        near,
        ..Walker::new(place)
    };
    // Taking a struct would only ask for its size again. Taking anything else moves past it.
    if let Type::Struct(inner) = &place.field.ty {
        for member in &inner.members {
            walker.skip(member);
        }
    } else {
        walker.take(place.field);
    }
    walker.cursor.position() - place.position
}

/// The bits of `count` elements that differ in size.
#[inline(never)]
fn measure_elements(first: Place, count: u64) -> u64 {
    let mut walker = Walker::new(first);
    for _ in 0..count {
        walker.skip(first.field);
    }
    walker.cursor.position() - first.position
}
