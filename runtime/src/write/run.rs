//! Storing fields at constant offsets, behind one bounds check.

use super::Refusal;
use crate::bits::{self, ByteOrder, copy};
use crate::value::Text;

/// Room for fields at constant offsets, which are stored in order.
#[derive(Debug)]
pub struct RunMut<'b> {
    pub(super) bytes: &'b mut [u8],
    /// The position of the run within its first byte.
    pub(super) phase: u32,
}

impl RunMut<'_> {
    /// Stores the low `bits` bits of `value` at `offset`.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn store(&mut self, offset: u32, bits: u32, order: ByteOrder, value: u64) {
        bits::store(
            self.bytes,
            (self.phase + offset) as usize,
            bits,
            order,
            value,
        );
    }

    /// Clears the padding between two offsets. The store before it has cleared the rest of its own byte.
    #[inline]
    pub fn pad(&mut self, from: u32, to: u32) {
        let byte = |offset: u32| (self.phase + offset).div_ceil(8) as usize;
        self.bytes
            .get_mut(byte(from)..byte(to))
            .unwrap_or_default()
            .fill(0);
    }

    /// Stores `len` bytes at `offset`: the text, then zeros.
    #[inline]
    pub fn text(
        &mut self,
        offset: u32,
        len: usize,
        text: Text,
        field: &'static str,
    ) -> Result<(), Refusal> {
        let first = (self.phase + offset) as usize / 8;
        pad_text(
            self.bytes.get_mut(first..first + len).unwrap_or_default(),
            len,
            text,
            field,
        )
    }
}

/// Stores `text` and then zeros in a field of `len` bytes. In a dry run `target` is empty, and only the length is checked.
#[inline]
pub(super) fn pad_text(
    target: &mut [u8],
    len: usize,
    text: Text,
    field: &'static str,
) -> Result<(), Refusal> {
    let bytes = text.all_bytes();
    if bytes.len() == len {
        copy(target, bytes);
    } else if bytes.len() < len || text.unpadded_bytes().len() <= len {
        target.fill(0);
        copy(target, bytes);
    } else {
        return Err(Refusal::OutOfRange(field));
    }
    Ok(())
}
