//! Finds packets without reading their events.

use tsdl_metadata::model::{Role, StreamClass};
use tsdl_runtime::PacketInfo;
use tsdl_runtime::internal::Item;

use super::{Found, Part, Scan, Sorter, StreamKey};
use crate::events::packet::Stream;
use crate::report::error::Error;

/// Enough bytes for the header and context of nearly any packet.
pub const HEADER_READ_SIZE: usize = 512;

/// How many bytes to read at once, and how many events to frame at once, where events have to be framed after all.
const EVENTS_READ_SIZE: usize = 1 << 16;
const BATCH_SIZE: usize = 1024;

/// Where a packet lies, and what its header and context say.
pub struct Header {
    /// The offset of the packet in its file, in bytes.
    pub offset: u64,
    /// The stream's clock before the packet.
    pub clock: u64,
    pub info: PacketInfo,
}

/// Whether each packet of `class` tells the whole time at which it begins, and not only its low bits.
pub fn has_whole_begin(class: &StreamClass) -> bool {
    class
        .packet_context
        .as_ref()
        .and_then(|context| context.member_with(Role::Begin))
        .is_some_and(|begin| begin.size == Some(64))
}

/// The packets of a recorded part, up to its first damage that hides the next one.
pub struct Headers {
    scan: Scan,
    /// Whether events must be framed after all, because only they keep the clock right.
    needs_events: bool,
}

impl Headers {
    /// The packets of a `part` of `stream`, before which the stream's clock is at `clock`.
    pub fn new(part: &Part, stream: &Stream, clock: u64) -> Self {
        let needs_events = stream.class().clock.is_some() && !has_whole_begin(stream.class());
        let read_size = if needs_events {
            EVENTS_READ_SIZE
        } else {
            HEADER_READ_SIZE
        };
        let scan = part.scan(stream.shared_trace(), clock, read_size);
        Self::skipping(scan, needs_events)
    }

    /// The packets that `scan` finds. Unless it `needs_events`, their events are skipped.
    pub fn skipping(scan: Scan, needs_events: bool) -> Self {
        Self { scan, needs_events }
    }

    /// The stream's clock after what has been passed.
    pub fn clock(&self) -> u64 {
        self.scan.scanner.clock()
    }

    /// The index of the latest packet's stream class.
    pub fn class(&self) -> usize {
        self.scan.interpreter.class
    }

    /// The key that `sorter` gives the latest packet.
    pub fn key(&self, sorter: &mut Sorter) -> StreamKey {
        self.scan.packet_key(sorter)
    }

    /// The next packet.
    pub fn next(&mut self) -> Result<Option<Header>, Error> {
        let mut batch = Vec::new();
        loop {
            let clock = self.clock();
            let Found::Item(item) = self.scan.advance()? else {
                return Ok(None);
            };
            match item {
                Item::PacketBegin => {
                    let header = Header {
                        offset: self.scan.scanner.packet_offset(),
                        clock,
                        info: *self.scan.scanner.packet(),
                    };
                    if !self.needs_events {
                        self.scan.scanner.skip_packet();
                    }
                    return Ok(Some(header));
                }
                Item::Events => {
                    batch.clear();
                    self.scan
                        .frame_into(&mut batch, BATCH_SIZE, &mut Vec::new());
                }
                Item::End => return Ok(None),
                Item::PacketEnd | Item::Damage(_) | Item::Starved => {}
            }
        }
    }
}

/// Drops the packets that end before `time` from `parts`, and gives the last packet that it dropped.
///
/// It goes by when the next packet begins: some tracers leave the end of a packet unset, or set it too early. So the
/// last packet that begins before `time` stays.
pub fn skip_to(
    parts: &mut Vec<Part>,
    stream: &Stream,
    time: i128,
) -> Result<Option<PacketInfo>, Error> {
    let Some(clock) = stream.class().clock else {
        return Ok(None);
    };
    let wraps_early = stream.trace().context.options.decoding.wraps_early();
    if !has_whole_begin(stream.class()) || wraps_early || !parts.iter().all(Part::is_recorded) {
        return Ok(None);
    }
    let begins_before = |packet: &PacketInfo| {
        packet
            .begin
            .is_some_and(|begin| stream.trace().nanoseconds(clock, begin) < time)
    };

    let early_parts = parts
        .iter()
        .take_while(|part| part.first.as_ref().is_some_and(begins_before))
        .count();
    parts.drain(..early_parts.saturating_sub(1));
    let Some(part) = parts.first_mut() else {
        return Ok(None);
    };

    let mut headers = Headers::new(part, stream, 0);
    let mut last_dropped = None;
    let mut first_kept: Option<PacketInfo> = None;
    while let Some(header) = headers.next()? {
        // After time has stepped back, an earlier packet may hold later events.
        let steps_back = first_kept.is_some_and(|kept| header.info.begin < kept.begin);
        if steps_back || !begins_before(&header.info) {
            break;
        }
        last_dropped = first_kept;
        first_kept = Some(header.info);
        part.range.start = header.offset;
    }
    Ok(last_dropped)
}
