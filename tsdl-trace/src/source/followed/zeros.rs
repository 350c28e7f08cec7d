//! The zeros that end what has been read of a followed file. If the file is preallocated, data will replace them.

use std::io;
use std::ops::Range;

use crate::source::descriptor::Descriptor;

/// How many bytes must be zero for the place at their start to count as not yet written.
const PROBE_BYTES: usize = 4096;

/// Whether the file has only zeros at the start of `range`.
pub fn starts_with_zeros(descriptor: &Descriptor, range: Range<u64>) -> io::Result<bool> {
    if range.is_empty() {
        return Ok(true);
    }
    let len = (range.end - range.start).min(PROBE_BYTES as u64) as usize;
    let probe = &mut [0; PROBE_BYTES][..len];
    let count = descriptor.read_at(range.start, probe)?;
    Ok(probe[..count].iter().all(|&byte| byte == 0))
}

/// The offsets of the zeros with which the furthest read ended.
#[derive(Default)]
pub struct TrailingZeros(Range<u64>);

impl TrailingZeros {
    /// Notes that the reader has been given `bytes` from `offset` on.
    pub fn note_read(&mut self, offset: u64, bytes: &[u8]) {
        let end = offset + bytes.len() as u64;
        if bytes.is_empty() || end < self.0.end {
            return;
        }
        let start = match bytes.iter().rposition(|&byte| byte != 0) {
            Some(last) => offset + last as u64 + 1,
            None if offset <= self.0.end => self.0.start.min(offset),
            None => offset,
        };
        self.0 = start..end;
    }

    /// Whether data has replaced the zeros that the reader still needs, which are those from `consumed_len` on.
    pub fn are_filled(&self, descriptor: &Descriptor, consumed_len: u64) -> io::Result<bool> {
        let needed = self.0.start.max(consumed_len)..self.0.end;
        Ok(!starts_with_zeros(descriptor, needed)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zeros_run_on_across_reads_and_an_earlier_read_changes_nothing() {
        let mut zeros = TrailingZeros::default();
        zeros.note_read(0, &[1, 0, 2, 0]);
        zeros.note_read(4, &[0, 0]);
        zeros.note_read(0, &[1, 0]);
        assert_eq!(zeros.0, 3..6);
        zeros.note_read(10, &[0, 0]);
        assert_eq!(zeros.0, 10..12);
        zeros.note_read(12, &[0, 7]);
        assert_eq!(zeros.0, 14..14);
    }
}
