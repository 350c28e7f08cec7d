//! Looking at the start of a recorded part, without reading it as a stream.

use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::sync::Arc;

use tsdl_metadata::Source;
use tsdl_runtime::internal::Item;
use tsdl_runtime::{Fault, PacketInfo};

use crate::classes::info::TraceInfo;
use crate::report::error::Error;
use crate::source::Supply;
use crate::stream::{Found, HEADER_READ_SIZE, Headers, Part};

/// How much of a file must be text for it to be taken as no stream.
const TEXT_SAMPLE_BYTES: u64 = 1 << 20;

/// Without a magic number, it takes so much text to rule out events with timestamps.
const MIN_TEXT_BYTES: u64 = 32;

/// What a part starts with.
pub enum Look {
    Packet(FirstPacket),
    Text,
    /// Something that reading the part will report.
    Damaged(Fault),
    /// Nothing but zeros.
    Unused,
    Unreadable,
}

#[derive(Clone, Copy)]
pub struct FirstPacket {
    /// The index of the packet's stream class.
    pub class: usize,
    pub info: PacketInfo,
}

pub fn look(trace: &Arc<TraceInfo>, part: &Part) -> Look {
    let has_magic = trace.programs[0].plan.format.has_magic;
    let mut classes = trace.metadata().streams.iter();
    let has_clock = classes.all(|class| class.clock.is_some());
    if !has_magic && has_clock && part.range.end >= MIN_TEXT_BYTES && is_text(part) {
        return Look::Text;
    }
    let mut scan = part.scan(trace, 0, HEADER_READ_SIZE);
    let mut first_fault = None;
    loop {
        match scan.advance() {
            Ok(Found::Item(Item::PacketBegin)) => {
                return Look::Packet(FirstPacket {
                    class: scan.interpreter.class,
                    info: *scan.scanner.packet(),
                });
            }
            Ok(Found::Item(Item::Damage(error))) => {
                let may_be_text = has_magic
                    && error.offset == 0
                    && matches!(error.fault, Fault::Magic(_) | Fault::Cut(_) | Fault::Text);
                if may_be_text && is_text(part) {
                    return Look::Text;
                }
                first_fault.get_or_insert(error.fault);
            }
            Ok(_) => return first_fault.map_or(Look::Unused, Look::Damaged),
            Err(_) => return Look::Unreadable,
        }
    }
}

fn is_text(part: &Part) -> bool {
    let starts_with_text = |len: u64| {
        let sample = read(part, 0..len.min(part.range.end));
        sample.is_ok_and(|sample| !sample.is_empty() && !Source::is_binary(&sample))
    };
    // Nearly every stream shows within its first bytes that it is no text.
    starts_with_text(HEADER_READ_SIZE as u64) && starts_with_text(TEXT_SAMPLE_BYTES)
}

/// What a part has before anything else but empty packets.
pub enum FirstEvent {
    /// An event at these cycles.
    At(u64),
    /// No whole event.
    None,
    Damaged,
}

pub fn first_event(trace: &Arc<TraceInfo>, part: &Part) -> FirstEvent {
    let mut scan = part.scan(trace, 0, HEADER_READ_SIZE);
    loop {
        match scan.advance() {
            Ok(Found::Item(Item::Events)) => {
                let mut batch = Vec::new();
                scan.frame_into(&mut batch, 1, &mut Vec::new());
                if let Some(event) = batch.first() {
                    return FirstEvent::At(event.cycles);
                }
            }
            Ok(Found::Item(Item::PacketBegin | Item::PacketEnd | Item::Starved)) => {}
            Ok(Found::Item(Item::Damage(error))) if matches!(error.fault, Fault::Cut(_)) => {
                return FirstEvent::None;
            }
            Ok(Found::Item(Item::Damage(_))) | Err(_) => return FirstEvent::Damaged,
            Ok(Found::Item(Item::End) | Found::Pending | Found::Idle { .. }) => {
                return FirstEvent::None;
            }
        }
    }
}

/// The headers of the packets in `part`.
pub fn headers(trace: &Arc<TraceInfo>, part: &Part) -> Headers {
    Headers::skipping(part.scan(trace, 0, HEADER_READ_SIZE), false)
}

/// The bytes at `range` of the origin of `part`, as far as it goes.
pub fn read(part: &Part, range: Range<u64>) -> Result<Vec<u8>, Error> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    let len = match part.source().read(range.start, &mut bytes)? {
        Supply::Bytes(len) => len,
        Supply::End(_) | Supply::Pending | Supply::Idle { .. } => 0,
    };
    bytes.truncate(len);
    Ok(bytes)
}

/// A hash of the bytes at `range` of the origin of `part`.
pub fn digest(part: &Part, range: Range<u64>) -> Result<u64, Error> {
    let mut hasher = DefaultHasher::new();
    for block in blocks(range) {
        hasher.write(&read(part, block)?);
    }
    Ok(hasher.finish())
}

/// `range`, cut into blocks that are small enough to [`read`] at once.
pub fn blocks(range: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    const BLOCK_BYTES: u64 = 1 << 16;
    let end = range.end;
    let starts = range.step_by(BLOCK_BYTES as usize);
    starts.map(move |start| start..end.min(start + BLOCK_BYTES))
}
