//! The runtime's scanner, fed from a source.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tsdl_runtime::internal::{Item, Scanner};
use tsdl_runtime::{Fault, PacketInfo, ReadError};

use super::buffer::Buffer;
use super::interpreter::Interpreter;
use crate::classes::info::TraceInfo;
use crate::framing::Framed;
use crate::framing::Observed;
use crate::report::error::Error;
use crate::source::{ByteSource, Nature, Supply};

/// How long a stream or an unknown class may wait for the metadata that declares it.
pub const METADATA_GRACE: Duration = Duration::from_secs(5);

/// How long an empty packet at the end of a followed file may be on its way to another size.
const PACKET_GRACE: Duration = Duration::from_millis(20);

/// What comes next in a source.
pub enum Found {
    Item(Item),
    Idle { class: u64, cycles: u64 },
    Pending,
}

pub struct Scan {
    pub source: Box<dyn ByteSource>,
    pub buffer: Buffer,
    pub scanner: Scanner,
    pub interpreter: Interpreter,
    /// Since when it has been waiting for something that may never come.
    waiting_since: Option<Instant>,
}

impl Scan {
    /// Scans the packets in `range`, or from its start on if it has no end.
    pub fn new(
        source: Box<dyn ByteSource>,
        trace: Arc<TraceInfo>,
        range: &Range<u64>,
        clock: u64,
        read_size: usize,
    ) -> Self {
        let mut scanner = Scanner::new(range.start, clock);
        scanner.set_resync(trace.context.options.resync);
        let buffer = Buffer::new(
            range.start,
            (range.end != u64::MAX).then_some(range.end),
            read_size,
        );
        Self {
            source,
            buffer,
            scanner,
            interpreter: Interpreter::new(trace),
            waiting_since: None,
        }
    }

    pub fn advance(&mut self) -> Result<Found, Error> {
        loop {
            let before = (self.source.nature() != Nature::Recorded).then(|| self.scanner.clone());
            let item = self
                .scanner
                .advance(&self.buffer.window(), &mut self.interpreter);
            let can_go_on = match (item, before) {
                (Item::Starved, _) => match self.refill()? {
                    Supply::Bytes(_) | Supply::End(_) => true,
                    Supply::Pending => false,
                    Supply::Idle { class, cycles } => return Ok(Found::Idle { class, cycles }),
                },
                (
                    Item::Damage(ReadError {
                        fault: Fault::EventId(_) | Fault::StreamClass(_),
                        ..
                    }),
                    Some(before),
                ) => match self.await_metadata()? {
                    Some(has_grown) => {
                        self.scanner = before;
                        has_grown
                    }
                    None => return Ok(Found::Item(item)),
                },
                (Item::PacketEnd, Some(before)) if self.source.nature() == Nature::Followed => {
                    match self.await_packet(before)? {
                        Some(has_grown) => has_grown,
                        None => return Ok(Found::Item(item)),
                    }
                }
                _ => {
                    self.waiting_since = None;
                    return Ok(Found::Item(item));
                }
            };
            if !can_go_on {
                return Ok(Found::Pending);
            }
        }
    }

    fn refill(&mut self) -> Result<Supply, Error> {
        let before = self.buffer.offset;
        let supply = self
            .buffer
            .refill(self.scanner.origin(), &mut *self.source)?;
        self.interpreter
            .trace
            .context
            .bytes_read
            .fetch_add(self.buffer.offset.saturating_sub(before), Ordering::Relaxed);
        if !matches!(supply, Supply::Pending) {
            self.take_in_metadata(false)?;
        }
        Ok(supply)
    }

    /// Whether the metadata has grown. `None` if it cannot.
    fn take_in_metadata(&mut self, insist: bool) -> Result<Option<bool>, Error> {
        Ok(self.source.latest_trace(insist)?.map(|trace| {
            let has_grown = !Arc::ptr_eq(&trace, &self.interpreter.trace);
            self.interpreter.grow(trace);
            has_grown
        }))
    }

    fn is_within(&mut self, grace: Duration) -> bool {
        self.waiting_since
            .get_or_insert_with(Instant::now)
            .elapsed()
            < grace
    }

    /// Whether more metadata has come for an unknown class. `None` if none will.
    fn await_metadata(&mut self) -> Result<Option<bool>, Error> {
        Ok(self
            .take_in_metadata(true)?
            .filter(|&has_grown| has_grown || self.is_within(METADATA_GRACE)))
    }

    /// Whether a writer that fills its packets in place has added to the one that seemed to end. `None` if it is over.
    fn await_packet(&mut self, mut open: Scanner) -> Result<Option<bool>, Error> {
        let (offset, seen) = (open.packet_offset(), *open.packet());
        let Some(end) = seen
            .size_in_bytes()
            .filter(|_| seen.content_size.is_some() && seen.content_size < seen.packet_size)
        else {
            return Ok(None);
        };
        // The length comes first: a file that goes on past this packet has the packet's last state in it.
        self.source.note_consumed(offset + end, &[]);
        let is_last =
            !self.source.is_complete() && self.source.len().is_none_or(|len| len <= offset + end);
        let now = self.reread_packet(offset, &seen)?.unwrap_or(seen);
        let has_grown =
            (now.content_size, now.packet_size) != (seen.content_size, seen.packet_size);
        let is_empty = seen.content_size == Some(seen.events_start);
        if !(has_grown || is_last || is_empty && self.is_within(PACKET_GRACE)) {
            self.waiting_since = None;
            return Ok(None);
        }
        if has_grown {
            open.update_packet(now);
            self.buffer.clear();
        }
        self.scanner = open;
        Ok(Some(has_grown))
    }

    fn reread_packet(
        &mut self,
        offset: u64,
        seen: &PacketInfo,
    ) -> Result<Option<PacketInfo>, Error> {
        let mut preamble = Buffer::new(offset, None, seen.events_start.div_ceil(8) as usize);
        preamble.refill(offset, &mut *self.source)?;
        let mut scanner = Scanner::new(offset, seen.begin.unwrap_or(0));
        Ok(
            (scanner.advance(&preamble.window(), &mut self.interpreter) == Item::PacketBegin)
                .then(|| *scanner.packet()),
        )
    }

    /// Frames events until `batch` is full or something else comes first, and notes what they say about clocks.
    pub fn frame_into(
        &mut self,
        batch: &mut Vec<Framed>,
        room: usize,
        observed: &mut Vec<Observed>,
    ) {
        let bytes = [
            self.scanner.content(&self.buffer.window()),
            &self.buffer.bytes[self.start()..],
        ];
        self.interpreter
            .frame_into(&mut self.scanner, bytes, (batch, room), observed);
        if let (Some(first), Some(last)) = (batch.first(), batch.last()) {
            // Unlike a packet's context, the whole bytes of events never change once they are written.
            let (start, end) = (first.header.div_ceil(8) as usize, last.end as usize / 8);
            let events = bytes[1].get(start..end).unwrap_or_default();
            self.source
                .note_consumed(self.scanner.origin() + start as u64, events);
        }
    }

    /// The index in the buffer from which the positions of events count.
    pub fn start(&self) -> usize {
        (self.scanner.origin() - self.buffer.offset) as usize
    }
}
