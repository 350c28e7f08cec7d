//! Looking at the first packet of each file, to learn which stream it belongs to.

use std::collections::HashMap;
use std::sync::Arc;

use tsdl_metadata::Source;
use tsdl_runtime::internal::Item;
use tsdl_runtime::{Fault, PacketInfo};

use crate::classes::info::TraceInfo;
use crate::events::packet::Stream;
use crate::report::error::Error;
use crate::report::warning::Warning;
use crate::source::Supply;
use crate::stream::{Found, HEADER_READ_SIZE, Headers, Part, Scan, StreamSource, has_whole_begin};

/// How much of a file must be text for it to be taken as no stream.
const TEXT_SAMPLE_BYTES: u64 = 1 << 20;

/// Without a magic number, it takes so much text to rule out events with timestamps.
const MIN_TEXT_BYTES: u64 = 32;

/// What a file starts with.
pub enum Look {
    /// A packet of the stream class at this index.
    Packet(usize, PacketInfo),
    Text,
    /// Something that reading it will report.
    Damaged(Fault),
    /// Nothing but zeros.
    Unused,
    Unreadable,
}

/// Looks at the start of a recorded part.
pub fn look(trace: &Arc<TraceInfo>, part: &Part) -> Look {
    let mut scan = part.scan(trace, 0, HEADER_READ_SIZE);
    let has_magic = trace.programs[0].plan.format.has_magic;
    let has_clock = trace
        .metadata()
        .streams
        .iter()
        .all(|stream| stream.clock.is_some());
    if !has_magic && has_clock && part.range.end >= MIN_TEXT_BYTES && is_text(&mut scan, part) {
        return Look::Text;
    }
    let mut first_fault = None;
    loop {
        match scan.advance() {
            Ok(Found::Item(Item::PacketBegin)) => {
                return Look::Packet(scan.interpreter.class, *scan.scanner.packet());
            }
            Ok(Found::Item(Item::Damage(error))) => {
                let may_be_text = has_magic
                    && error.offset == 0
                    && matches!(error.fault, Fault::Magic(_) | Fault::Cut(_));
                if may_be_text && is_text(&mut scan, part) {
                    return Look::Text;
                }
                first_fault.get_or_insert(error.fault);
            }
            Ok(_) => return first_fault.map_or(Look::Unused, Look::Damaged),
            Err(_) => return Look::Unreadable,
        }
    }
}

fn is_text(scan: &mut Scan, part: &Part) -> bool {
    // Nearly every stream shows within its first bytes that it is none.
    [HEADER_READ_SIZE as u64, TEXT_SAMPLE_BYTES].into_iter().all(|len| {
        let mut sample = vec![0; len.min(part.range.end) as usize];
        matches!(scan.source.read(0, &mut sample), Ok(Supply::Bytes(len)) if !Source::is_binary(&sample[..len]))
    })
}

/// The files that carry one stream's id.
struct Group {
    class: usize,
    id: Option<u64>,
    parts: Vec<Part>,
}

/// What the files of a trace turn out to be.
#[derive(Default)]
pub struct Survey {
    pub streams: Vec<StreamSource>,
    /// The names of the files that are text.
    pub text_files: Vec<String>,
    pub warnings: Vec<Warning>,
}

/// Finds the streams that `parts` make up.
pub fn survey(trace: &Arc<TraceInfo>, parts: Vec<Part>) -> Survey {
    let mut survey = Survey::default();
    let mut groups = Vec::<Group>::new();
    let mut by_instance = HashMap::new();
    for mut part in parts.into_iter().filter(|part| !part.range.is_empty()) {
        let mut class = 0;
        match part.is_recorded().then(|| look(trace, &part)) {
            Some(Look::Packet(found_class, info)) => {
                class = found_class;
                part.first = Some(info);
            }
            Some(Look::Text) => {
                survey.text_files.push(part.name);
                continue;
            }
            Some(Look::Damaged(_) | Look::Unused | Look::Unreadable) | None => {}
        }
        // Files continue one stream if they carry its id, and times to put them in order by.
        let id = part
            .first
            .and_then(|first| first.stream_instance.filter(|_| first.begin.is_some()));
        let index = id.map_or(groups.len(), |id| {
            *by_instance.entry((class, id)).or_insert(groups.len())
        });
        if index == groups.len() {
            groups.push(Group {
                class,
                id,
                parts: Vec::new(),
            });
        }
        groups[index].parts.push(part);
    }
    let mut numbers = 0..;
    for Group { class, id, parts } in groups {
        for mut parts in super::runs::split(trace, parts) {
            let id = id.or_else(|| numbers.next()).unwrap_or(0);
            let stream = Stream::new(
                trace.context.streams.take(1),
                id,
                parts[0].name.clone(),
                (Arc::clone(trace), class),
            );
            // A file that cannot be read says so when its turn comes.
            if let [only] = &parts[..]
                && let Ok(Some(unwrapped)) = unwrap_ring(&stream, only)
            {
                if only.first.is_some_and(|first| first.sequence.is_none()) {
                    survey.warnings.push(Warning::Reordered(
                        only.name.clone(),
                        unwrapped[0].range.start,
                    ));
                }
                parts = unwrapped;
            }
            survey.streams.push(StreamSource {
                stream,
                parts: parts.into(),
            });
        }
    }
    survey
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
            Part {
                range: start..part.range.end,
                ..part.clone()
            }
            .scan(&stream.0.home.0, 0, HEADER_READ_SIZE),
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
        let in_sequence = later
            .sequence
            .zip(earlier.sequence)
            .map(|(later, earlier)| later.since(earlier) == Some(1));
        in_sequence.unwrap_or(has_times) && (!has_times || earlier.begin <= later.begin)
    };
    if !follows(&last.info, &first) {
        return Ok(None);
    }
    let (mut headers, mut previous) = (packets(size), first);
    while let Some(header) = headers
        .next()?
        .filter(|header| header.offset < ring_end && header.info.size_in_bytes() == Some(size))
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
                    .map(|(range, first)| Part {
                        range,
                        first,
                        ..part.clone()
                    })
                    .collect(),
            ));
        }
        previous = header.info;
    }
    Ok(None)
}
