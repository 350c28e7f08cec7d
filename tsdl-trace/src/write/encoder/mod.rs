//! Appending dynamic values as fields of the model's types.
//!
//! This module keeps the position, and the lengths and tags. Its children append each kind of value.

mod borrowed;
mod numbers;
mod owned;
mod slots;

use tsdl_metadata::model::{ByteOrder, Field, Length, Packing, Slot, Type, Variant};
use tsdl_runtime::internal::{Output, VariableInteger, agree, reverse};
use tsdl_runtime::{Refusal, Text};

use self::slots::{LocalSlot, Location, Slots};

/// What a refusal calls its field. A `Refusal` holds a `&'static str`, and the names in a model do not live that long.
const FIELD: &str = "a field";

/// What an encoder is used for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// One scope in another layout. It gives the lengths and tags of other scopes whatever values it needs.
    Binding,
    /// Part of a stream. It must agree with the lengths and tags of earlier scopes.
    Stream {
        /// Whether what follows the NUL in an array of characters becomes zeros.
        clears_stale_text: bool,
    },
}

/// Appends fields to an output, and checks them against their lengths and tags. With `DRY`, it only measures them.
pub struct Encoder<'o, 'b, const DRY: bool> {
    out: &'o mut Output<'b, DRY>,
    slots: Slots,
    purpose: Purpose,
}

impl<'o, 'b, const DRY: bool> Encoder<'o, 'b, DRY> {
    /// An encoder that starts with the values of the `shared` slots.
    #[inline]
    pub fn new(out: &'o mut Output<'b, DRY>, purpose: Purpose, shared: &[u64]) -> Self {
        Self {
            out,
            slots: Slots::new(shared),
            purpose,
        }
    }

    /// The values of the shared slots.
    #[inline]
    pub fn shared(&self) -> &[u64] {
        &self.slots.shared
    }

    /// The values of the shared slots, for the encoder of a later scope.
    pub fn into_shared(self) -> Vec<u64> {
        self.slots.shared
    }

    /// The output, which knows the stream's clock.
    #[inline]
    pub fn output(&mut self) -> &mut Output<'b, DRY> {
        self.out
    }

    /// The position in bits.
    #[inline]
    pub fn position(&self) -> usize {
        self.out.position()
    }

    /// Pads up to where `field` can start.
    #[inline(always)]
    pub fn align(&mut self, field: &Field) -> Result<(), Refusal> {
        self.align_to(field.alignment)
    }

    /// Pads up to a multiple of `bits`, a power of two. Most fields need no padding, so only the test is inlined.
    #[inline(always)]
    pub fn align_to(&mut self, bits: u32) -> Result<(), Refusal> {
        if self.position() & (bits as usize - 1) == 0 {
            Ok(())
        } else {
            self.pad(bits)
        }
    }

    #[inline(never)]
    fn pad(&mut self, alignment: u32) -> Result<(), Refusal> {
        self.out.align(alignment)
    }

    /// Gives a length or a tag the value that its user needs. It is an error if it has another.
    #[inline]
    pub fn settle(&mut self, slot: Slot, value: u64) -> Result<(), Refusal> {
        let current = match slot {
            Slot::Local(index) => {
                let local = self.slots.local_mut(index);
                if let Some(at) = local.unsettled {
                    replace(self.out, at, value);
                    *local = LocalSlot::settled(value);
                }
                local.value
            }
            Slot::Shared(index) => {
                let shared = self.slots.shared_mut(index);
                if self.purpose == Purpose::Binding {
                    *shared = value;
                }
                *shared
            }
        };
        if current == value {
            Ok(())
        } else {
            Err(Refusal::Disagrees(FIELD))
        }
    }

    /// Makes the tag of `variant` select the option at `index`.
    pub fn select(&mut self, variant: &Variant, index: usize) -> Result<(), Refusal> {
        let choice = variant.choices.get(index).ok_or(Refusal::Values)?;
        let tag = variant.tag.slot;
        let is_settled = match tag {
            Slot::Local(slot) => self.slots.local_mut(slot).unsettled.is_none(),
            Slot::Shared(_) => self.purpose != Purpose::Binding,
        };
        if !is_settled {
            let first = choice.ranges.first().ok_or(Refusal::Values)?;
            self.settle(tag, first.low as u64)
        } else if variant.select(self.slots.value(tag)) == Some(index) {
            Ok(())
        } else {
            Err(Refusal::Disagrees(FIELD))
        }
    }

    /// Starts an array or a sequence of `len` elements.
    #[inline]
    pub fn begin_array(
        &mut self,
        field: &Field,
        length: &Length,
        len: usize,
    ) -> Result<(), Refusal> {
        self.align(field)?;
        match length {
            Length::Field(length) => self.settle(length.slot, len as u64),
            Length::Fixed(expected) => agree(len, *expected, FIELD),
        }
    }

    /// Appends `bytes` as they are. The position must be the start of a byte.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<(), Refusal> {
        self.out.text(bytes.len() as u64, Text::new(bytes), FIELD)
    }

    /// Appends the least that `field` can hold. A length or a tag in it is left for its user to settle.
    pub fn zero(&mut self, field: &Field) -> Result<(), Refusal> {
        self.align(field)?;
        match &field.ty {
            Type::Struct(inner) => inner
                .members
                .iter()
                .try_for_each(|member| self.zero(member)),
            Type::Array(array) => {
                let len = self.current_len(&array.length);
                (0..len).try_for_each(|_| self.zero(&array.element))
            }
            Type::Text(length) => {
                let len = self.current_len(length);
                self.out.text(len, Text::default(), FIELD)
            }
            Type::String => self.out.string(Text::default(), FIELD),
            Type::Blob(blob) => {
                let len = self.current_len(&blob.length);
                self.out.text(len, Text::default(), FIELD)
            }
            Type::WideText(text) => {
                let terminator = text.encoding.unit_bytes() as u64;
                let len = text
                    .length
                    .as_ref()
                    .map_or(terminator, |length| self.current_len(length));
                self.out.text(len, Text::default(), FIELD)
            }
            Type::Variant(variant) => {
                let tag = self.slots.value(variant.tag.slot);
                let index = variant.select(tag).unwrap_or(0);
                self.select(variant, index)?;
                self.zero(&variant.choices[index].field)
            }
            Type::Integer(_)
            | Type::Enumeration(_)
            | Type::Boolean(_)
            | Type::BitMap(_)
            | Type::Float(_) => self.zero_number(field),
        }
    }

    fn zero_number(&mut self, field: &Field) -> Result<(), Refusal> {
        let position = self.position();
        let (Some(slot), Some(&integer)) = (field.local_slot, field.integer()) else {
            // A variable-length zero is one byte.
            return self.out.zeros(field.scalar().map_or(8, |(bits, _)| bits));
        };
        let location = Location { position, integer };
        *self.slots.local_mut(slot) = LocalSlot {
            value: 0,
            unsettled: Some(location),
        };
        // A variable-length integer gets room for any value.
        let bits = integer
            .size()
            .unwrap_or(8 * VariableInteger::MAX_BYTES as u64);
        self.out.zeros(bits as u32)?;
        if integer.packing == Packing::Variable {
            replace(self.out, location, 0);
        }
        Ok(())
    }

    /// The number of elements that a reader would expect here.
    fn current_len(&mut self, length: &Length) -> u64 {
        match length {
            Length::Fixed(len) => *len,
            Length::Field(length) => self.slots.value(length.slot),
        }
    }
}

/// Gives the integer `at` an earlier place of `out` another value.
fn replace<const DRY: bool>(out: &mut Output<DRY>, at: Location, word: u64) {
    let Location { position, integer } = at;
    match integer.packing {
        Packing::Plain => out.replace(position, integer.bits, integer.order, word),
        Packing::Reversed => out.replace(
            position,
            integer.bits,
            integer.order,
            reverse(word, integer.bits),
        ),
        Packing::Variable => {
            let padded = VariableInteger {
                word,
                len: VariableInteger::MAX_BYTES,
            };
            for index in 0..padded.len {
                let byte = padded.byte(index, integer.signed);
                out.replace(position + 8 * index, 8, ByteOrder::Little, byte.into());
            }
        }
    }
}
