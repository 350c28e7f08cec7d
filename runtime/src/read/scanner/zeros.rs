//! Telling events from zeros that only look like them: unused buffer, or data that never reached the disk.
//!
//! Zeros are a valid event wherever a class has the id 0. Their timestamp betrays them, because it moves the clock to
//! a value whose low bits are all 0. Either of these proves that they were not recorded:
//!
//! - One event of zeros takes the clock out of the time that its packet says it covers.
//! - Two events of zeros follow each other, and the first moves the clock with a wide timestamp, or is the first of a
//!   stream with no packets.
//!
//! Zeros are looked for in two places. A *tail*, at the end of the content, is found once, and the hot path's limit is
//! set before it. A *hole* has data after it, and the hot path finds it by looking at the bytes after each event. Those
//! are in the cache already, so that costs less than searching the content ahead.

use core::ops::Range;

use crate::framing::{Framer, Progress};
use crate::packet::{Fault, PacketInfo};
use crate::value::Cursor;

/// Fewer zeros than this are always taken as data.
const MIN_ZERO_BYTES: u64 = Cursor::ZERO_BYTES as u64;

/// A narrower timestamp is 0 too often to prove anything by itself.
const MIN_TIMESTAMP_BITS: u32 = 24;

/// Where an event lies, and what it does to the stream's clock.
#[derive(Clone, Copy)]
pub(super) struct FramedEvent {
    /// The index of its class.
    pub class: u32,
    pub start: u64,
    /// Where its payload starts.
    pub payload: u64,
    pub end: u64,
    pub clock_before: u64,
    pub clock_after: u64,
}

impl FramedEvent {
    pub fn frame(
        bytes: &[u8],
        start: u64,
        clock: u64,
        framer: &mut dyn Framer,
    ) -> Result<Self, Fault> {
        let mut cursor = Cursor::new(bytes, start);
        let mut progress = Progress::new(clock);
        let framed = framer.event(&mut cursor, &mut progress);
        // A fault counts only if it was found in bytes that are there.
        cursor.try_stay()?;
        let frame = framed?;
        Ok(Self {
            class: frame.class,
            start,
            payload: frame.payload,
            end: cursor.position(),
            clock_before: clock,
            clock_after: progress.clock,
        })
    }

    pub fn frame_next(self, bytes: &[u8], framer: &mut dyn Framer) -> Result<Self, Fault> {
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
    /// Judges `event` by the content's tail, and finds out how far the events after it need no such judging.
    pub fn check_tail(&self, event: FramedEvent, framer: &mut dyn Framer) -> Finding {
        let rest = self.content.get((event.start / 8) as usize..);
        let count = count_zeros(rest.unwrap_or_default().iter().rev()) as u64;
        // A few zeros matter only if they may become more.
        let matters = count >= MIN_ZERO_BYTES || self.may_grow;
        let tail_bits = if matters { count * 8 } else { 0 };
        let end = self.content_end();
        self.judge_event(event, &(end - tail_bits..end), framer)
    }

    /// Judges `event` by the zeros that follow it, and finds out how far the events after it need no such judging.
    pub fn check_hole(&self, event: FramedEvent, framer: &mut dyn Framer) -> Finding {
        let end = event.end.div_ceil(8);
        let own_bytes = self.content.get((event.start / 8) as usize..end as usize);
        let zeros_within = count_zeros(own_bytes.unwrap_or_default().iter().rev()) as u64;
        let rest = self.content.get(end as usize..).unwrap_or_default();
        let zeros_after = count_zeros(rest.iter()) as u64;
        let zeros = (end - zeros_within) * 8..(end + zeros_after) * 8;
        match self.judge_event(event, &zeros, framer) {
            // The hot path must look at the bytes after the zeros again, which may be text.
            Finding::EventsUntil(position) => Finding::EventsUntil(position.min(zeros.end)),
            finding => finding,
        }
    }

    fn content_end(&self) -> u64 {
        self.content.len() as u64 * 8
    }

    /// Judges an event that ends before or within `zeros`.
    fn judge_event(
        &self,
        event: FramedEvent,
        zeros: &Range<u64>,
        framer: &mut dyn Framer,
    ) -> Finding {
        if !has_wide_timestamp(framer) && self.packet.time_span().is_none() {
            return Finding::EventsUntil(self.content_end());
        }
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
        // A clock that no packet has started reads 0 for want of a time. Any other value shows whether zeros move it.
        let is_unset = clock == 0 && self.packet.content_bits().is_none();
        let clock = if is_unset { 1 } else { clock };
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

pub(super) fn has_wide_timestamp(framer: &dyn Framer) -> bool {
    framer.format().timestamp_bits >= MIN_TIMESTAMP_BITS
}

fn count_zeros<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes.take_while(|&&byte| byte == 0).count()
}
