//! Looking at the first packet of each file, to learn which stream it belongs to.

use std::collections::HashMap;
use std::sync::Arc;

use tsdl_metadata::Source;
use tsdl_runtime::internal::Item;
use tsdl_runtime::{Fault, PacketInfo};

use crate::error::Error;
use crate::info::TraceInfo;
use crate::packet::Stream;
use crate::source::Supply;
use crate::stream::{Found, HEADER_READ_SIZE, Headers, Part, StreamSource, has_whole_begin};
use crate::warning::Warning;

/// How much of a file without a magic number must be text for it to be taken as no stream.
const TEXT_SAMPLE_BYTES: usize = 1 << 20;

/// What a file starts with.
pub enum Look {
    /// A packet of the stream class at this index.
    Packet(usize, PacketInfo),
    Text,
    /// Something that reading it will report, or only zeros.
    Unclear,
    /// Too little to tell, so far.
    Unfinished,
}

pub fn look(trace: &Arc<TraceInfo>, part: &Part) -> Result<Look, Error> {
    let mut scan = part.scan(trace, 0, HEADER_READ_SIZE);
    loop {
        match scan.advance()? {
            Found::Item(Item::PacketBegin) => return Ok(Look::Packet(scan.interpreter.class, *scan.scanner.packet())),
            Found::Item(Item::Damage(error))
                if error.offset == 0 && matches!(error.fault, Fault::Magic(_) | Fault::Cut(_)) =>
            {
                let mut sample = vec![0; TEXT_SAMPLE_BYTES.min(usize::try_from(part.range.end).unwrap_or(usize::MAX))];
                let has_magic = trace.programs[0].plan.format.has_magic;
                if let Supply::Bytes(len) = scan.source.read(0, &mut sample)?
                    && has_magic
                    && !Source::is_binary(&sample[..len])
                {
                    return Ok(Look::Text);
                }
            }
            Found::Item(Item::Damage(_)) => {}
            Found::Item(_) => return Ok(Look::Unclear),
            Found::Pending | Found::Idle { .. } => return Ok(Look::Unfinished),
        }
    }
}

/// The streams that `parts` make up.
pub fn streams(
    trace: &Arc<TraceInfo>,
    parts: Vec<Part>,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<StreamSource>, Error> {
    let (mut groups, mut by_instance) = (Vec::<(usize, Option<u64>, Vec<Part>)>::new(), HashMap::new());
    for mut part in parts.into_iter().filter(|part| !part.range.is_empty()) {
        let class = match if part.is_recorded() { look(trace, &part)? } else { Look::Unclear } {
            Look::Packet(class, info) => {
                part.first = Some(info);
                class
            }
            Look::Text => {
                warnings.push(Warning::TextFile(part.name));
                continue;
            }
            Look::Unclear | Look::Unfinished => 0,
        };
        // Files continue one stream if they carry its id, and times to put them in order by.
        let id = part.first.and_then(|first| first.stream_instance.filter(|_| first.begin.is_some()));
        let index = id.map_or(groups.len(), |id| *by_instance.entry((class, id)).or_insert(groups.len()));
        groups.extend((index == groups.len()).then(|| (class, id, Vec::new())));
        groups[index].2.push(part);
    }
    let mut runs = Vec::new();
    for (class, id, parts) in groups {
        runs.extend(super::runs::split(trace, parts)?.into_iter().map(|parts| (class, id, parts)));
    }
    let mut numbers = 0..;
    let sources = runs.into_iter().map(|(class, id, mut parts)| {
        let id = id.or_else(|| numbers.next()).unwrap_or(0);
        let stream = Stream::new(trace.context.streams.take(1), id, parts[0].name.clone(), (Arc::clone(trace), class));
        if let [only] = &parts[..]
            && let Some(unwrapped) = unwrap_ring(&stream, only)?
        {
            parts = unwrapped;
        }
        Ok(StreamSource { stream, parts: parts.into() })
    });
    sources.collect()
}

/// The parts of a flight recorder's dump that has wrapped, oldest first. Its last packet is the one before its first.
fn unwrap_ring(stream: &Stream, part: &Part) -> Result<Option<Vec<Part>>, Error> {
    let Some((first, size)) = part
        .first
        .and_then(|first| Some((first, first.size_in_bytes()?)))
        .filter(|(_, size)| 2 * size <= part.range.end)
    else {
        return Ok(None);
    };
    let packets = |start: u64| {
        Headers::skipping(
            Part { range: start..part.range.end, ..part.clone() }.scan(&stream.0.home.0, 0, HEADER_READ_SIZE),
            false,
        )
    };
    let ring_end = part.range.end / size * size;
    let Some(last) = packets(ring_end - size)
        .next()?
        .filter(|last| last.offset == ring_end - size && last.info.size_in_bytes() == Some(size))
    else {
        return Ok(None);
    };
    let has_times = has_whole_begin(stream.class());
    let follows = |earlier: &PacketInfo, later: &PacketInfo| {
        let in_sequence = later.sequence.zip(earlier.sequence).map(|(later, earlier)| later.since(earlier) == Some(1));
        in_sequence.unwrap_or(has_times) && (!has_times || earlier.begin <= later.begin)
    };
    if !follows(&last.info, &first) {
        return Ok(None);
    }
    let (mut headers, mut previous) = (packets(size), first);
    while let Some(header) =
        headers.next()?.filter(|header| header.offset < ring_end && header.info.size_in_bytes() == Some(size))
    {
        if !follows(&previous, &header.info) {
            let ranges = [
                (header.offset..ring_end, Some(header.info)),
                (0..header.offset, Some(first)),
                (ring_end..part.range.end, None),
            ];
            return Ok(Some(
                ranges
                    .into_iter()
                    .filter(|(range, _)| !range.is_empty())
                    .map(|(range, first)| Part { range, first, ..part.clone() })
                    .collect(),
            ));
        }
        previous = header.info;
    }
    Ok(None)
}
