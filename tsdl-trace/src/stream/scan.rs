//! Feeds the runtime's scanner from a source, and waits where a source that is still being written may yet change.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tsdl_runtime::internal::{Item, Scanner};
use tsdl_runtime::{Fault, PacketInfo};

use super::buffer::Buffer;
use super::interpreter::{EventBytes, Interpreter};
use crate::classes::info::TraceInfo;
use crate::framing::{Framed, Observed};
use crate::report::error::Error;
use crate::source::{ByteSource, Nature, Supply};

/// How long a stream or an unknown class may wait for the metadata that declares it.
pub const METADATA_GRACE: Duration = Duration::from_secs(5);

/// How long an empty packet at the end of a followed file may be on its way to another size.
const PACKET_GRACE: Duration = Duration::from_millis(20);

/// What comes next in a source.
pub enum Found {
    Item(Item),
    /// Nothing yet, and no event will come before these cycles of the stream class with this id.
    Idle {
        class: u64,
        cycles: u64,
    },
    /// Nothing yet.
    Pending,
}

/// What becomes of an item that the scanner has found in a source that is still being written.
enum Verdict {
    /// The item is final.
    Stands,
    /// More metadata or more events have come, so the same place is scanned again.
    Retry,
    /// More may still come, so the same place is scanned again later.
    Wait,
}

/// Whether there is more metadata than the interpreter had.
enum MetadataChange {
    Grown,
    Unchanged,
    CannotGrow,
}

/// One pass over the packets of one source.
pub struct Scan {
    pub source: Box<dyn ByteSource>,
    pub buffer: Buffer,
    pub scanner: Scanner,
    pub interpreter: Interpreter,
    /// Since when the scan has been waiting for something that may never come.
    waiting_since: Option<Instant>,
}

impl Scan {
    /// Scans the packets in `range`, with the stream's clock at `clock`. A range that ends at `u64::MAX` is open.
    pub fn new(
        source: Box<dyn ByteSource>,
        trace: Arc<TraceInfo>,
        range: &Range<u64>,
        clock: u64,
        read_size: usize,
    ) -> Self {
        let mut scanner = Scanner::new(range.start, clock);
        scanner.set_resync(trace.context.options.decoding.resync);
        let end = (range.end != u64::MAX).then_some(range.end);
        Self {
            source,
            buffer: Buffer::new(range.start, end, read_size),
            scanner,
            interpreter: Interpreter::new(trace),
            waiting_since: None,
        }
    }

    /// Finds out what comes next, and reads as much as that takes.
    pub fn advance(&mut self) -> Result<Found, Error> {
        loop {
            let may_change = self.source.nature() != Nature::Recorded;
            let checkpoint = may_change.then(|| self.scanner.clone());
            let window = self.buffer.window();
            let item = self.scanner.advance(&window, &mut self.interpreter);
            if item == Item::Starved {
                match self.refill()? {
                    Supply::Bytes(_) | Supply::End(_) => continue,
                    Supply::Pending => return Ok(Found::Pending),
                    Supply::Idle { class, cycles } => return Ok(Found::Idle { class, cycles }),
                }
            }
            let verdict = match checkpoint {
                Some(checkpoint) => self.judge(item, checkpoint)?,
                None => Verdict::Stands,
            };
            match verdict {
                Verdict::Stands => return Ok(Found::Item(item)),
                Verdict::Wait => return Ok(Found::Pending),
                Verdict::Retry => {}
            }
        }
    }

    /// Frames events until `batch` has `room` of them or something else comes first. What they say about clocks is
    /// added to `observed`.
    pub fn frame_into(
        &mut self,
        batch: &mut Vec<Framed>,
        room: usize,
        observed: &mut Vec<Observed>,
    ) {
        let bytes = EventBytes {
            content: self.scanner.content(&self.buffer.window()),
            with_slack: &self.buffer.bytes[self.start()..],
        };
        self.interpreter
            .frame_into(&mut self.scanner, bytes, batch, room, observed);
        if let (Some(first), Some(last)) = (batch.first(), batch.last()) {
            // Unlike a packet's context, the whole bytes of events never change once they are written.
            let start = first.header.div_ceil(8) as usize;
            let end = last.end as usize / 8;
            let events = bytes.with_slack.get(start..end).unwrap_or_default();
            let offset = self.scanner.origin() + start as u64;
            self.source.note_consumed(offset, events);
        }
    }

    /// The index in the buffer from which the positions of events count.
    pub fn start(&self) -> usize {
        (self.scanner.origin() - self.buffer.offset) as usize
    }

    fn refill(&mut self) -> Result<Supply, Error> {
        let old_offset = self.buffer.offset;
        let origin = self.scanner.origin();
        let supply = self.buffer.refill(origin, &mut *self.source)?;

        let passed = self.buffer.offset.saturating_sub(old_offset);
        let bytes_read = &self.interpreter.trace.context.bytes_read;
        bytes_read.fetch_add(passed, Ordering::Relaxed);

        if !matches!(supply, Supply::Pending) {
            self.take_in_metadata(false)?;
        }
        Ok(supply)
    }

    /// Goes on with the source's latest metadata. With `insist`, the stream cannot go on without more.
    fn take_in_metadata(&mut self, insist: bool) -> Result<MetadataChange, Error> {
        let Some(trace) = self.source.latest_trace(insist)? else {
            return Ok(MetadataChange::CannotGrow);
        };
        if Arc::ptr_eq(&trace, &self.interpreter.trace) {
            return Ok(MetadataChange::Unchanged);
        }
        self.interpreter.grow(trace);
        Ok(MetadataChange::Grown)
    }

    /// Decides whether `item` is final. If it is not, the scanner goes back to `checkpoint`, its state before the item.
    fn judge(&mut self, item: Item, checkpoint: Scanner) -> Result<Verdict, Error> {
        if let Item::Damage(error) = item
            && matches!(error.fault, Fault::EventId(_) | Fault::StreamClass(_))
        {
            return self.judge_unknown_class(checkpoint);
        }
        if item == Item::PacketEnd && self.source.nature() == Nature::Followed {
            return self.judge_packet_end(checkpoint);
        }
        self.waiting_since = None;
        Ok(Verdict::Stands)
    }

    /// An id that the metadata lacks is only damage if no more metadata comes in time.
    fn judge_unknown_class(&mut self, checkpoint: Scanner) -> Result<Verdict, Error> {
        let verdict = match self.take_in_metadata(true)? {
            MetadataChange::CannotGrow => return Ok(Verdict::Stands),
            MetadataChange::Grown => Verdict::Retry,
            MetadataChange::Unchanged => {
                if self.keep_waiting() >= METADATA_GRACE {
                    return Ok(Verdict::Stands);
                }
                Verdict::Wait
            }
        };
        self.scanner = checkpoint;
        Ok(verdict)
    }

    /// A writer that fills its packets in place may still add events to a packet that has room.
    fn judge_packet_end(&mut self, mut checkpoint: Scanner) -> Result<Verdict, Error> {
        let offset = checkpoint.packet_offset();
        let seen = *checkpoint.packet();
        let has_room = seen.content_size.is_some() && seen.content_size < seen.packet_size;
        let end = match seen.size_in_bytes() {
            Some(size) if has_room => offset + size,
            _ => return Ok(Verdict::Stands),
        };
        self.source.note_consumed(end, &[]);

        // The length is asked before the packet is read again: a file that goes on past the packet has its last state.
        let is_last = !self.source.is_complete() && self.source.len().is_none_or(|len| len <= end);
        let latest = self.reread_packet(offset, &seen)?.unwrap_or(seen);
        if latest.content_size != seen.content_size || latest.packet_size != seen.packet_size {
            checkpoint.update_packet(latest);
            self.buffer.clear();
            self.scanner = checkpoint;
            return Ok(Verdict::Retry);
        }

        let is_empty = seen.content_size == Some(seen.events_start);
        let may_grow = if is_last {
            true
        } else if is_empty {
            self.keep_waiting() < PACKET_GRACE
        } else {
            false
        };
        if may_grow {
            self.scanner = checkpoint;
            Ok(Verdict::Wait)
        } else {
            self.waiting_since = None;
            Ok(Verdict::Stands)
        }
    }

    /// Starts to wait unless the scan is waiting already, and gives the time that it has waited.
    fn keep_waiting(&mut self) -> Duration {
        let since = self.waiting_since.get_or_insert_with(Instant::now);
        since.elapsed()
    }

    /// What the header and context of the packet at `offset` say now, if they are sound. Earlier they said `seen`.
    fn reread_packet(
        &mut self,
        offset: u64,
        seen: &PacketInfo,
    ) -> Result<Option<PacketInfo>, Error> {
        let mut preamble = Buffer::new(offset, None, seen.events_start.div_ceil(8) as usize);
        preamble.refill(offset, &mut *self.source)?;
        let mut scanner = Scanner::new(offset, seen.begin.unwrap_or(0));
        let item = scanner.advance(&preamble.window(), &mut self.interpreter);
        Ok((item == Item::PacketBegin).then(|| *scanner.packet()))
    }
}
