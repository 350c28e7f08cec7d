//! Where the hot path must hand back to the scanner.

use crate::packet::console::word_may_be_text;
use crate::value::Cursor;

/// How far events may be framed with no closer look.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// No event may end after this position.
    pub position: u64,
    /// Bytes are only looked at closely if none of these bits is set in the first eight. One test so lets nearly every
    /// event pass, and looking for text as well as for zeros adds nothing to it.
    gate: u64,
}

impl Limit {
    /// How many bytes after an event are looked at.
    pub(super) const LOOKAHEAD_BYTES: u64 = Cursor::ZERO_BYTES as u64;

    /// Lets only zeros through.
    const ZEROS_GATE: u64 = u64::MAX;

    /// Lets through what starts with four characters of ASCII, as zeros do too.
    const TEXT_GATE: u64 = 0x8080_8080;

    /// A limit at `position`, and before any zeros.
    pub const fn at(position: u64) -> Self {
        Self {
            position,
            gate: Self::ZEROS_GATE,
        }
    }

    pub(super) fn set_watches_for_text(&mut self, watches: bool) {
        self.gate = if watches {
            Self::TEXT_GATE
        } else {
            Self::ZEROS_GATE
        };
    }

    pub(super) fn watches_for_text(self) -> bool {
        self.gate == Self::TEXT_GATE
    }

    /// Whether the bytes at `cursor` may be a hole of zeros or console text, and not an event.
    #[inline(always)]
    pub fn is_before_suspect_bytes(self, cursor: &Cursor) -> bool {
        // A cursor that lies within its bytes cannot overflow here. These forms take five instructions less than
        // `div_ceil` and an open range.
        let start = (cursor.position().wrapping_add(7) / 8) as usize;
        let next = cursor
            .bytes()
            .get(start..start.wrapping_add(Cursor::ZERO_BYTES));
        let Some(next) = next.and_then(<[u8]>::first_chunk::<{ Cursor::ZERO_BYTES }>) else {
            return false;
        };
        let first_word = u128::from_le_bytes(*next) as u64;
        first_word & self.gate == 0
            && (*next == [0; Cursor::ZERO_BYTES] || word_may_be_text(first_word))
    }
}
