//! The commonest moves, of little-endian fields that take whole bytes. All are done by the same few instructions, so
//! that a row of them has no branch that depends on a field's type.

use tsdl_metadata::model::{ByteOrder, Field, Length, Type};
use tsdl_metadata::plan::MemberPlace;
use tsdl_runtime::Refusal;
use tsdl_runtime::internal::{Cursor, Output, mask, sign_extend};

/// Longer text is copied faster as a whole.
const MAX_TEXT_BYTES: u64 = 64;

/// Copies up to 64 bits, and extends them.
pub struct WordCopy {
    pub from: MemberPlace,
    from_bits: u32,
    /// The bits to keep after the sign has been extended. It is 0 for padding.
    kept_bits: u64,
    to_bits: u32,
}

impl WordCopy {
    /// The copies that fill `compiled` from `recorded`, which lies at `place`, if such copies can.
    pub fn plan(compiled: &Field, recorded: &Field, place: MemberPlace) -> Option<Vec<Self>> {
        if recorded.alignment < 8 || compiled.alignment != 8 {
            return None;
        }
        if let (Type::Text(Length::Fixed(to_len)), Type::Text(Length::Fixed(from_len))) =
            (&compiled.ty, &recorded.ty)
        {
            let fits = from_len <= to_len && *to_len <= MAX_TEXT_BYTES;
            return fits.then(|| Self::of_text(*to_len as u32 * 8, *from_len as u32 * 8, place));
        }
        let from_bits = whole_bytes_in_bits(recorded)?;
        let is_signed = recorded.integer().is_some_and(|integer| integer.signed);
        Some(vec![Self {
            from: place,
            from_bits,
            kept_bits: mask(if is_signed { 64 } else { from_bits }),
            to_bits: whole_bytes_in_bits(compiled)?,
        }])
    }

    fn of_text(to_bits: u32, from_bits: u32, place: MemberPlace) -> Vec<Self> {
        let word_at = |offset: u32| Self {
            from: MemberPlace {
                offset: place.offset + u64::from(offset.min(from_bits)),
                ..place
            },
            from_bits: 64,
            kept_bits: match from_bits.saturating_sub(offset) {
                0 => 0,
                bits_left => mask(bits_left.min(64)),
            },
            to_bits: (to_bits - offset).min(64),
        };
        (0..to_bits).step_by(64).map(word_at).collect()
    }

    /// Appends the word at `source`. A buffer has 8 bytes after each of its fields.
    #[inline(always)]
    pub fn run(&self, source: Cursor, out: &mut Output<false>) -> Result<(), Refusal> {
        let word = source.ahead().map_or(0, |bytes| u64::from_le_bytes(*bytes));
        let value = sign_extend(word, self.from_bits).cast_unsigned() & self.kept_bits;
        out.number(self.to_bits, ByteOrder::Little, value)
    }
}

/// The size of `field`, if it is a little-endian number of up to 8 whole bytes.
fn whole_bytes_in_bits(field: &Field) -> Option<u32> {
    let (bits, order) = field.scalar()?;
    let is_plain = order == ByteOrder::Little && !field.is_reversed();
    (is_plain && bits <= 64 && bits.is_multiple_of(8)).then_some(bits)
}
