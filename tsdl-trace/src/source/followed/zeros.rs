//! The zeros that end what has been read of a followed file. If the file is preallocated, data will replace them.

use std::io;
use std::ops::Range;

use crate::source::UNWRITTEN_ZEROS;
use crate::source::descriptor::Descriptor;

/// How many bytes must be zero for the place at their start to count as not yet written.
const PROBE_BYTES: usize = 4096;

/// How many bytes the search for a hole reads at once.
const SEARCH_BYTES: usize = 1 << 16;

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

/// Whether, from `offset` on, the file has a run of zeros and then data again.
///
/// A writer fills a preallocated file in order, so such zeros are a hole that nothing will fill.
pub fn has_hole(descriptor: &Descriptor, mut offset: u64) -> io::Result<bool> {
    let mut buffer = vec![0; SEARCH_BYTES];
    let mut zero_count = 0;
    loop {
        let count = descriptor.read_at(offset, &mut buffer)?;
        if count == 0 {
            return Ok(false);
        }
        for (position, &byte) in (offset..).zip(&buffer[..count]) {
            if byte == 0 {
                zero_count += 1;
            } else if zero_count < UNWRITTEN_ZEROS.len() as u64 {
                zero_count = 0;
            } else {
                // The writer may have overtaken the search. It has then filled the zeros too.
                return starts_with_zeros(descriptor, position - zero_count..position);
            }
        }
        offset += count as u64;
    }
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
