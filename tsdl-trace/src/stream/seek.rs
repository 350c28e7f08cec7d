//! Finding packets without reading their events.

use tsdl_metadata::model::{Role, StreamClass};
use tsdl_runtime::PacketInfo;
use tsdl_runtime::internal::Item;

use super::{Found, Part, Scan};
use crate::events::packet::Stream;
use crate::report::error::Error;

/// Enough for the header and context of nearly any packet.
pub const HEADER_READ_SIZE: usize = 512;

/// A packet's place.
pub struct Header {
    pub offset: u64,
    /// The stream's clock before it.
    pub clock: u64,
    pub info: PacketInfo,
}

/// Whether each packet tells the whole time at which it begins.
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
    pub fn new(part: &Part, stream: &Stream, clock: u64) -> Self {
        let needs_events = stream.class().clock.is_some() && !has_whole_begin(stream.class());
        Self::skipping(
            part.scan(
                &stream.0.home.0,
                clock,
                if needs_events {
                    1 << 16
                } else {
                    HEADER_READ_SIZE
                },
            ),
            needs_events,
        )
    }

    pub fn skipping(scan: Scan, needs_events: bool) -> Self {
        Self { scan, needs_events }
    }

    pub fn clock(&self) -> u64 {
        self.scan.scanner.clock()
    }

    pub fn next(&mut self) -> Result<Option<Header>, Error> {
        let mut batch = Vec::new();
        loop {
            let clock = self.clock();
            match self.scan.advance()? {
                Found::Item(Item::PacketBegin) => {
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
                Found::Item(Item::Events) => {
                    batch.clear();
                    self.scan.frame_into(&mut batch, 1024, &mut Vec::new());
                }
                Found::Item(Item::End) | Found::Pending | Found::Idle { .. } => return Ok(None),
                Found::Item(_) => {}
            }
        }
    }
}

/// Drops the packets that end before `time`, and gives the last one that it dropped.
///
/// It goes by when the next packet begins: some tracers leave the end of a packet unset, or set it too early.
pub fn skip_to(
    parts: &mut Vec<Part>,
    stream: &Stream,
    time: i128,
) -> Result<Option<PacketInfo>, Error> {
    let Some(clock) = stream
        .class()
        .clock
        .filter(|_| has_whole_begin(stream.class()) && parts.iter().all(Part::is_recorded))
    else {
        return Ok(None);
    };
    let is_before = |info: &PacketInfo| {
        info.begin
            .is_some_and(|begin| stream.trace().nanoseconds(clock, begin) < time)
    };
    parts.drain(
        ..parts
            .iter()
            .take_while(|part| part.first.as_ref().is_some_and(is_before))
            .count()
            .saturating_sub(1),
    );
    let Some(part) = parts.first_mut() else {
        return Ok(None);
    };
    let mut headers = Headers::new(part, stream, 0);
    let (mut dropped, mut first) = (None, None::<PacketInfo>);
    // After time has stepped back, an earlier packet may hold later events.
    while let Some(header) = headers.next()?.filter(|header| {
        is_before(&header.info) && first.is_none_or(|first| first.begin <= header.info.begin)
    }) {
        (dropped, first, part.range.start) = (first, Some(header.info), header.offset);
    }
    Ok(dropped)
}
