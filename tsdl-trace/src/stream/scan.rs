//! Feeds the runtime's scanner from a source, and waits where a source that is still being written may yet change.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use tsdl_runtime::internal::{Item, Scanner};
use tsdl_runtime::{Fault, PacketInfo};

use super::buffer::Buffer;
use super::interpreter::{EventBytes, Interpreter};
use super::{Share, Sorter, StreamKey};
use crate::classes::info::TraceInfo;
use crate::framing::{Framed, Observed};
use crate::report::error::Error;
use crate::source::{ByteSource, Nature, Supply};

/// How long a stream or an unknown class may wait for the metadata that declares it.
pub const METADATA_GRACE: Duration = Duration::from_secs(5);

/// How long an empty packet at the end of a followed file may be on its way to another size.
const PACKET_GRACE: Duration = Duration::from_millis(20);

/// How long a line must be silent before the events that wait for later bytes are judged without them.
const PAUSE: Duration = Duration::from_millis(100);

/// How many events are framed at once where they are only passed over.
const PASSED_BATCH_SIZE: usize = 1024;

/// How long an empty packet may take to swallow the equal one after it. A `Recording` extends its files in that way, and
/// a busy machine can hold it up halfway.
const TWIN_GRACE: Duration = Duration::from_secs(5);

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
    /// Since when the source has had no new bytes.
    silent_since: Option<Instant>,
    /// Which packets to give, if the source holds several streams.
    pub share: Option<Box<Share>>,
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
            silent_since: None,
            share: None,
        }
    }

    /// Finds out what comes next, and reads as much as that takes.
    pub fn advance(&mut self) -> Result<Found, Error> {
        loop {
            let clock = self.scanner.clock();
            let found = self.advance_in_source()?;
            let (Some(share), &Found::Item(item)) = (&mut self.share, &found) else {
                return Ok(found);
            };
            if item == Item::PacketBegin {
                let class = &self.interpreter.trace.metadata().streams[self.interpreter.class];
                let preamble = self.scanner.preamble(&self.buffer.window());
                share.begin_packet(class, self.scanner.packet(), preamble);
                share.clock = clock;
            }
            if !share.is_in_other_stream {
                return Ok(found);
            }
            match item {
                Item::PacketBegin => self.pass_packet(),
                Item::Events => self.pass_events(),
                Item::PacketEnd => self.scanner.set_clock(share.clock),
                Item::Damage(_) | Item::Starved => {}
                Item::End => return Ok(found),
            }
        }
    }

    /// The key that `sorter` gives the packet that has just begun.
    pub fn packet_key(&self, sorter: &mut Sorter) -> StreamKey {
        let class = &self.interpreter.trace.metadata().streams[self.interpreter.class];
        let preamble = self.scanner.preamble(&self.buffer.window());
        sorter.key(class, self.scanner.packet(), preamble)
    }

    /// Skips the packet that has just begun, unless the scan resynchronises: its events may then show that the next
    /// packet is not where the size says.
    pub fn pass_packet(&mut self) {
        if !self.interpreter.trace.context.options.decoding.resync {
            self.scanner.skip_packet();
        }
    }

    /// Moves past some events, which nobody needs.
    pub fn pass_events(&mut self) {
        self.frame_batch(&mut Vec::new(), PASSED_BATCH_SIZE, &mut Vec::new());
    }

    /// Finds the next item of any stream in the source.
    fn advance_in_source(&mut self) -> Result<Found, Error> {
        let mut has_noted_pause = false;
        loop {
            let may_change = self.source.nature() != Nature::Recorded;
            let checkpoint = may_change.then(|| self.scanner.clone());
            let window = self.buffer.window();
            let item = self.scanner.advance(&window, &mut self.interpreter);
            if item == Item::Starved {
                match self.refill()? {
                    Supply::Bytes(_) | Supply::End(_) => continue,
                    Supply::Pending if self.is_silent() && !has_noted_pause => {
                        let window = self.buffer.window();
                        self.scanner
                            .note_pause(window.offset + window.bytes.len() as u64);
                        has_noted_pause = true;
                        continue;
                    }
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
        self.frame_batch(batch, room, observed);
        if let (Some(first), Some(last)) = (batch.first(), batch.last()) {
            // Unlike a packet's context, the whole bytes of events never change once they are written.
            let start = first.header.div_ceil(8) as usize;
            let end = last.end as usize / 8;
            let bytes = &self.buffer.bytes[self.start()..];
            let events = bytes.get(start..end).unwrap_or_default();
            let offset = self.scanner.origin() + start as u64;
            self.source.note_consumed(offset, events);
        }
    }

    fn frame_batch(&mut self, batch: &mut Vec<Framed>, room: usize, observed: &mut Vec<Observed>) {
        let bytes = EventBytes {
            content: self.scanner.content(&self.buffer.window()),
            with_slack: &self.buffer.bytes[self.start()..],
        };
        self.interpreter
            .frame_into(&mut self.scanner, bytes, batch, room, observed);
    }

    /// Whether the source has had nothing new for a while, and the scanner holds bytes that it has not judged yet.
    fn is_silent(&self) -> bool {
        let has_waited = self
            .silent_since
            .is_some_and(|since| since.elapsed() >= PAUSE);
        has_waited
            && self
                .scanner
                .unfinished_offset(&self.buffer.window())
                .is_some()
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

        if matches!(supply, Supply::Pending) {
            self.silent_since.get_or_insert_with(Instant::now);
        } else {
            self.silent_since = None;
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
            let has_twin = self.reread_packet(end, &seen)? == Some(seen);
            self.keep_waiting() < if has_twin { TWIN_GRACE } else { PACKET_GRACE }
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
