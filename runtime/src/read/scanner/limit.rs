//! Where the hot path must hand back to the scanner.

use crate::packet::console::may_be_text;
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
        let rest = cursor.bytes().get(cursor.position().div_ceil(8) as usize..);
        let Some(next) = rest.and_then(<[u8]>::first_chunk::<{ Cursor::ZERO_BYTES }>) else {
            return false;
        };
        let first_word = u128::from_le_bytes(*next) as u64;
        first_word & self.gate == 0 && is_suspect(next)
    }
}

#[inline(always)]
fn is_suspect(bytes: &[u8; Cursor::ZERO_BYTES]) -> bool {
    // Small numbers pass the gate too, and most of them show that they are no text before the call.
    let has_no_small_byte = bytes[..4].iter().all(|&byte| byte >= 8);
    *bytes == [0; Cursor::ZERO_BYTES] || (has_no_small_byte && may_be_text(bytes))
}
