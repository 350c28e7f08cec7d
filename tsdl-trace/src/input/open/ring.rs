//! Putting the packets of a flight recorder's dump in order, after its ring buffer has wrapped.

use std::sync::Arc;

use tsdl_metadata::model::StreamClass;
use tsdl_runtime::PacketInfo;

use super::look::headers;
use crate::classes::info::TraceInfo;
use crate::report::error::Error;
use crate::stream::{Header, Part, has_whole_begin};

/// The pieces of `part`, oldest first, if it is a ring of equal packets whose last is the one before its first.
pub fn unwrap(
    trace: &Arc<TraceInfo>,
    class: &StreamClass,
    part: &Part,
) -> Result<Option<Vec<Part>>, Error> {
    let len = part.range.end;
    let Some(first) = part.first else {
        return Ok(None);
    };
    let Some(packet_len) = first.size_in_bytes().filter(|&size| size <= len / 2) else {
        return Ok(None);
    };
    let ring_end = len / packet_len * packet_len;
    let is_in_ring = |header: &Header| {
        header.offset < ring_end && header.info.size_in_bytes() == Some(packet_len)
    };
    let has_times = has_whole_begin(class);

    let last_start = ring_end - packet_len;
    let last = headers(trace, &part.with_range(last_start..len)).next()?;
    let has_wrapped = last.is_some_and(|last| {
        last.offset == last_start && is_in_ring(&last) && is_next(&last.info, &first, has_times)
    });
    if !has_wrapped {
        return Ok(None);
    }

    let mut headers = headers(trace, &part.with_range(packet_len..len));
    let mut previous = first;
    while let Some(header) = headers.next()?.filter(is_in_ring) {
        if !is_next(&previous, &header.info, has_times) {
            return Ok(Some(rotate(part, &header, ring_end)));
        }
        previous = header.info;
    }
    Ok(None)
}

/// Whether `later` can be the packet right after `earlier`.
fn is_next(earlier: &PacketInfo, later: &PacketInfo, has_times: bool) -> bool {
    if has_times && later.begin < earlier.begin {
        return false;
    }
    match (earlier.sequence, later.sequence) {
        (Some(earlier), Some(later)) => later.since(earlier) == Some(1),
        (None, _) | (_, None) => has_times,
    }
}

/// The ring from its `oldest` packet on, and then any bytes after the ring.
fn rotate(part: &Part, oldest: &Header, ring_end: u64) -> Vec<Part> {
    let mut older = part.with_range(oldest.offset..ring_end);
    older.first = Some(oldest.info);
    let newer = part.with_range(0..oldest.offset);
    let mut rest = part.with_range(ring_end..part.range.end);
    rest.first = None;
    let mut parts = vec![older, newer, rest];
    parts.retain(|part| !part.range.is_empty());
    parts
}
