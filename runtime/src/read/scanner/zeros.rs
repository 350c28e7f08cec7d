//! Telling events from zeros that only look like them: unused buffer, or data that never reached the disk.
//!
//! Zeros are a valid event wherever a class has the id 0. Their timestamp betrays them, because it moves the clock to
//! a value whose low bits are all 0. Either of these proves that they were not recorded:
//!
//! - One event of zeros takes the clock out of the time that its packet says it covers.
//! - Two events of zeros follow each other, and the first moves the clock with a wide timestamp.
//!
//! The hot path tests nothing for this. The content is searched ahead of it for a *tail* (zeros at the end) or a *hole*
//! (many zeros with data after them), and the hot path's limit is set before those.

use core::ops::Range;

use crate::framing::{Framer, Progress};
use crate::packet::{Fault, PacketInfo};
use crate::value::Cursor;

/// Fewer zeros than this are always taken as data.
const MIN_ZERO_BYTES: u64 = 16;

/// A narrower timestamp is 0 too often to prove anything by itself.
const MIN_TIMESTAMP_BITS: u32 = 24;

/// The shortest hole that is searched for: a page of flash, or half a sector of a disk.
const MIN_HOLE_BYTES: usize = 256;

/// How many bytes the search compares at once. So many zeros are rare in data, so its branch is well predicted.
const PROBE_BYTES: usize = 32;

/// The distance between probes. Every hole holds a whole probe, although the search reads only one byte in seven.
const PROBE_STRIDE: usize = MIN_HOLE_BYTES - PROBE_BYTES;

/// How far the search runs ahead of the events, so that what it reads is still in the cache when they are framed.
const LOOKAHEAD_BYTES: u64 = 128 << 10;

/// Zeros that are this near are judged at once, and the hot path need not stop for them. Otherwise a stream whose
/// events hold long arrays of zeros would be read in batches of one event.
const NEAR_BYTES: u64 = 512;

/// Where an event lies, and what it does to the stream's clock.
#[derive(Clone, Copy)]
pub(super) struct FramedEvent {
    pub start: u64,
    pub end: u64,
    pub clock_before: u64,
    pub clock_after: u64,
}

impl FramedEvent {
    fn frame(bytes: &[u8], start: u64, clock: u64, framer: &mut dyn Framer) -> Result<Self, Fault> {
        let mut cursor = Cursor::new(bytes, start);
        let mut progress = Progress::new(clock);
        framer.event(&mut cursor, &mut progress)?;
        cursor.try_stay()?;
        Ok(Self {
            start,
            end: cursor.position(),
            clock_before: clock,
            clock_after: progress.clock,
        })
    }

    fn frame_next(self, bytes: &[u8], framer: &mut dyn Framer) -> Result<Self, Fault> {
        Self::frame(bytes, self.end, self.clock_after, framer)
    }

    fn moves_clock(self) -> bool {
        self.clock_after != self.clock_before
    }
}

/// What a [`ZeroCheck`] says of an event.
pub(super) enum Finding {
    /// The event was recorded, and so were all that end by this position.
    EventsUntil(u64),
    /// The event is made of zeros that were not recorded, or has lost values to them.
    Zeros,
    /// More of the content must be seen to tell.
    Undecided,
}

/// What the zeros from some position on are.
enum Zeros {
    /// They may well be events.
    Plausible,
    /// They spell events that cannot have been recorded.
    FalseEvents,
    /// They do not even spell an event.
    NoEvent,
    /// More of the content must be seen to tell.
    Undecided,
}

/// A search of one packet for zeros that pass for events. Positions are in bits.
pub(super) struct ZeroCheck<'a> {
    /// The part of the packet's content that is in memory.
    pub content: &'a [u8],
    /// Whether more content may follow.
    pub may_grow: bool,
    pub packet: &'a PacketInfo,
}

impl ZeroCheck<'_> {
    /// Judges the event `first`, and finds out how far the events after it need no judging.
    pub fn run(&self, first: FramedEvent, framer: &mut dyn Framer) -> Finding {
        if !has_wide_timestamp(framer) && self.packet.time_span().is_none() {
            return Finding::EventsUntil(self.content_end());
        }
        let horizon = first.end + LOOKAHEAD_BYTES * 8;
        let mut event = first;
        let mut zeros = self.next_zeros(first.start, horizon);
        loop {
            // Zeros that end within an event can only be taken as its values.
            while zeros.end < event.end {
                zeros = self.next_zeros(zeros.end, horizon);
            }
            let end = match self.judge_event(event, &zeros, framer) {
                Finding::EventsUntil(end) => end,
                finding if event.start == first.start => return finding,
                Finding::Zeros | Finding::Undecided => return Finding::EventsUntil(event.start),
            };
            let is_hole = !zeros.is_empty() && zeros.end < self.content_end();
            let is_near = event.start < zeros.start && zeros.start <= event.end + NEAR_BYTES * 8;
            if !(is_hole && is_near) {
                return Finding::EventsUntil(end);
            }
            match event.frame_next(self.content, framer) {
                Ok(next) if next.start < next.end && next.end <= horizon => event = next,
                Ok(_) | Err(_) => return Finding::EventsUntil(end),
            }
        }
    }

    fn content_end(&self) -> u64 {
        self.content.len() as u64 * 8
    }

    /// The first hole or tail from the position `from` on.
    ///
    /// Without one, the range is empty, and lies where the search stopped: at the content's end, or from `horizon` on.
    fn next_zeros(&self, from: u64, horizon: u64) -> Range<u64> {
        let first = (from / 8) as usize;
        let rest = self.content.get(first..).unwrap_or_default();
        let search_len = (horizon.div_ceil(8) as usize).saturating_sub(first);
        let found = find_hole(rest, search_len).unwrap_or_else(|| self.tail(rest));
        (first + found.start) as u64 * 8..(first + found.end) as u64 * 8
    }

    /// The indexes of the zeros at the end of `bytes`, if they are enough to matter or may become so.
    fn tail(&self, bytes: &[u8]) -> Range<usize> {
        let count = count_zeros(bytes.iter().rev());
        if count as u64 >= MIN_ZERO_BYTES || self.may_grow {
            bytes.len() - count..bytes.len()
        } else {
            bytes.len()..bytes.len()
        }
    }

    /// Judges an event that ends before or within `zeros`.
    fn judge_event(
        &self,
        event: FramedEvent,
        zeros: &Range<u64>,
        framer: &mut dyn Framer,
    ) -> Finding {
        if event.end <= zeros.start {
            return Finding::EventsUntil(zeros.start);
        }
        if event.start >= zeros.start {
            return match self.judge_zeros(event.start..zeros.end, event.clock_before, framer) {
                // The events that follow among these zeros are the same, and leave the clock where it is.
                Zeros::Plausible | Zeros::NoEvent => Finding::EventsUntil(zeros.end),
                Zeros::FalseEvents => Finding::Zeros,
                Zeros::Undecided => Finding::Undecided,
            };
        }
        // The event reaches into the zeros. It has lost nothing if they can be the unused end of a buffer.
        let may_be_unused = self.packet.content_size.is_none() && zeros.end == self.content_end();
        // Nor do the zeros tell anything if they end with it. On a live line, it must not wait for the next event.
        let zeros_end_here = event.end.next_multiple_of(8) == zeros.end;
        if may_be_unused || zeros_end_here {
            return Finding::EventsUntil(event.end);
        }
        // The event's own timestamp may be among the zeros, so the clock is taken from before it.
        match self.judge_zeros(event.end..zeros.end, event.clock_before, framer) {
            Zeros::Plausible => Finding::EventsUntil(event.end),
            Zeros::FalseEvents | Zeros::NoEvent => Finding::Zeros,
            Zeros::Undecided => Finding::Undecided,
        }
    }

    /// Judges `zeros`, at whose start an event is due with the stream's clock at `clock`.
    fn judge_zeros(&self, zeros: Range<u64>, clock: u64, framer: &mut dyn Framer) -> Zeros {
        let too_few = if self.may_grow && zeros.end == self.content_end() {
            Zeros::Undecided
        } else {
            Zeros::Plausible
        };
        let are_enough = zeros.end / 8 - zeros.start / 8 >= MIN_ZERO_BYTES;
        let bytes = self
            .content
            .get(..(zeros.end / 8) as usize)
            .unwrap_or_default();
        let first = match FramedEvent::frame(bytes, zeros.start, clock, framer) {
            Ok(first) => first,
            Err(fault) if fault != Fault::Overrun && are_enough => return Zeros::NoEvent,
            Err(_) => return too_few,
        };
        let leaves_packet = self.packet.time_span().is_some_and(|span| {
            span.contains(&first.clock_before) && !span.contains(&first.clock_after)
        });
        if !leaves_packet {
            if !first.moves_clock() || !has_wide_timestamp(framer) {
                return Zeros::Plausible;
            }
            if first.frame_next(bytes, framer).is_err() {
                return too_few;
            }
        }
        if are_enough {
            Zeros::FalseEvents
        } else {
            too_few
        }
    }
}

/// Whether `event` is all zeros in `bytes` and moves the clock with a wide timestamp: no proof, but enough for a guess.
pub(super) fn is_unlikely_event(bytes: &[u8], event: FramedEvent, framer: &dyn Framer) -> bool {
    let own_bytes = bytes
        .get((event.start / 8) as usize..event.end.div_ceil(8) as usize)
        .unwrap_or_default();
    has_wide_timestamp(framer) && event.moves_clock() && own_bytes.iter().all(|&byte| byte == 0)
}

fn has_wide_timestamp(framer: &dyn Framer) -> bool {
    framer.format().timestamp_bits >= MIN_TIMESTAMP_BITS
}

/// The indexes of the first [`MIN_HOLE_BYTES`] or more zeros in a row. `None` if `bytes` have none.
///
/// The search may stop from the index `search_len` on. It then gives an empty range, before which no hole starts.
fn find_hole(bytes: &[u8], search_len: usize) -> Option<Range<usize>> {
    let mut index = 0;
    loop {
        let (before, after) = bytes.split_at_checked(index)?;
        if after.first_chunk()? == &[0; PROBE_BYTES] {
            let zeros =
                index - count_zeros(before.iter().rev())..index + count_leading_zeros(after);
            if zeros.len() >= MIN_HOLE_BYTES {
                return Some(zeros);
            }
            if zeros.end == bytes.len() {
                return None;
            }
        }
        if index >= search_len {
            return Some(index..index);
        }
        index += PROBE_STRIDE;
    }
}

/// How many zeros `bytes` start with. There may be very many, so whole probes are compared first.
fn count_leading_zeros(bytes: &[u8]) -> usize {
    let (probes, _) = bytes.as_chunks();
    let zero_probes = probes
        .iter()
        .take_while(|&probe| probe == &[0; PROBE_BYTES])
        .count();
    let passed = zero_probes * PROBE_BYTES;
    passed + count_zeros(bytes.iter().skip(passed))
}

fn count_zeros<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes.take_while(|&&byte| byte == 0).count()
}
