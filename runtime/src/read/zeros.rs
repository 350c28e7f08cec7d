//! Telling events from zeros that only look like them: unused buffer, or data that never reached the disk.
//!
//! Zeros are a valid event wherever a class has the id 0. Their timestamp betrays them, because it moves the clock to
//! a value whose low bits are all 0.

use super::{Cursor, Fault, Framer, Progress};

/// Fewer zeros than this are always taken as data.
const MIN_ZERO_BYTES: u64 = 16;

/// A narrower timestamp is 0 too often to prove anything.
const MIN_TIMESTAMP_BITS: u32 = 24;

/// The part of a packet's content that is in memory, and the zeros at its end.
pub(super) struct ZeroTail<'a> {
    content: &'a [u8],
    /// The position at which the zeros start. Without any that matter, it is the end of the content.
    pub start: u64,
    /// Whether more content may follow.
    is_open: bool,
}

/// What the bytes at a position are.
#[derive(PartialEq, Eq)]
pub(super) enum Bytes {
    Data,
    Zeros,
    /// They are zeros so far, and more must be seen to tell.
    Undecided,
}

impl<'a> ZeroTail<'a> {
    /// Looks at the `content` from bit `position` on.
    pub fn find(content: &'a [u8], position: u64, is_open: bool, framer: &dyn Framer) -> Self {
        let mut count = 0;
        if framer.format().timestamp_bits >= MIN_TIMESTAMP_BITS {
            let rest = content.get((position / 8) as usize..).unwrap_or_default();
            count = rest.iter().rev().take_while(|&&byte| byte == 0).count() as u64;
        }
        if count < MIN_ZERO_BYTES && !is_open {
            count = 0;
        }
        Self {
            content,
            start: (content.len() as u64 - count) * 8,
            is_open,
        }
    }

    /// Judges what starts at `position`, with the stream's clock at `clock`.
    ///
    /// It takes two events of zeros in a row, of which the first moves the clock, to prove that they are no data.
    pub fn judge(&self, position: u64, clock: u64, framer: &mut dyn Framer) -> Bytes {
        if position < self.start {
            return Bytes::Data;
        }
        let too_few = if self.is_open {
            Bytes::Undecided
        } else {
            Bytes::Data
        };
        let mut cursor = Cursor::new(self.content, position);
        let mut progress = Progress::new(clock);
        for _ in 0..2 {
            match framer
                .event(&mut cursor, &mut progress)
                .and_then(|_| cursor.try_stay())
            {
                Ok(()) if progress.clock != clock => {}
                Err(Fault::Overrun) => return too_few,
                Ok(()) | Err(_) => return Bytes::Data,
            }
        }
        let count = self.content.len() as u64 - position / 8;
        if count < MIN_ZERO_BYTES {
            too_few
        } else {
            Bytes::Zeros
        }
    }
}
