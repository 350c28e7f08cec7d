//! Telling the files that continue one stream from those of another run, or another board, with the same ids.

use std::sync::Arc;

use crate::classes::info::TraceInfo;
use crate::report::error::Error;
use crate::source::Supply;
use crate::stream::{HEADER_READ_SIZE, Header, Headers, Part};

/// How much of two packets is compared at once.
const BLOCK_BYTES: u64 = 1 << 16;

/// The files of one stream, in order.
struct Run {
    parts: Vec<Part>,
    /// The index of the one that has the latest packets.
    furthest: usize,
}

/// How a file stands to one that begins no later.
enum Relation {
    /// It has packets after the other's. Any that both have are equal.
    Extends,
    /// The other has all its packets too.
    Repeats,
    /// They have different packets for the same time.
    Conflicts,
}

/// The files that carry one stream's id, as the streams that they make up, each in order.
pub fn split(trace: &Arc<TraceInfo>, mut parts: Vec<Part>) -> Vec<Vec<Part>> {
    // Of two files that begin alike, the shorter may be cut in mid-packet, so the longer is read first.
    parts.sort_by_key(|part| {
        let start = part
            .first
            .map(|first| (first.begin, first.sequence.map(|sequence| sequence.value)));
        (start, std::cmp::Reverse(part.range.end))
    });
    let mut runs = Vec::<Run>::new();
    'parts: for part in parts {
        for run in &mut runs {
            // A file that cannot be read says so when its turn comes.
            match relate(trace, &run.parts[run.furthest], &part).unwrap_or(Relation::Conflicts) {
                Relation::Conflicts => continue,
                Relation::Extends => run.furthest = run.parts.len(),
                Relation::Repeats => {}
            }
            run.parts.push(part);
            continue 'parts;
        }
        runs.push(Run {
            parts: vec![part],
            furthest: 0,
        });
    }
    runs.into_iter().map(|run| run.parts).collect()
}

fn relate(trace: &Arc<TraceInfo>, earlier: &Part, later: &Part) -> Result<Relation, Error> {
    let headers = |part: &Part| Headers::skipping(part.scan(trace, 0, HEADER_READ_SIZE), false);
    let (mut earlier_headers, mut later_headers) = (headers(earlier), headers(later));
    let Some(mut later_header) = later_headers.next()? else {
        return Ok(Relation::Conflicts);
    };
    let mut overlaps = false;
    while let Some(earlier_header) = earlier_headers.next()? {
        if !overlaps && precedes(&earlier_header, &later_header) {
            continue;
        }
        overlaps = true;
        if !have_same_content(trace, [(earlier, &earlier_header), (later, &later_header)])? {
            return Ok(Relation::Conflicts);
        }
        match later_headers.next()? {
            Some(next) => later_header = next,
            None => return Ok(Relation::Repeats),
        }
    }
    Ok(Relation::Extends)
}

fn precedes(Header { info: earlier, .. }: &Header, Header { info: later, .. }: &Header) -> bool {
    let is_over = earlier.begin < later.begin && earlier.end <= later.begin;
    let is_numbered_before = earlier
        .sequence
        .zip(later.sequence)
        .is_some_and(|(own, other)| own.value < other.value);
    is_over || (is_numbered_before && earlier.begin <= later.begin)
}

/// Whether two packets have the same bytes, as far as both files go.
fn have_same_content(
    trace: &Arc<TraceInfo>,
    packets: [(&Part, &Header); 2],
) -> Result<bool, Error> {
    let [first_len, second_len] = packets.map(|(part, header)| {
        let content_len = header.info.content_bits().map_or(u64::MAX, |bits| bits / 8);
        content_len.min(part.range.end - header.offset)
    });
    let len = first_len.min(second_len);
    for start in (0..len).step_by(BLOCK_BYTES as usize) {
        let [first, second] = packets.map(|(part, header)| {
            read(
                trace,
                part,
                header.offset + start,
                BLOCK_BYTES.min(len - start),
            )
        });
        if first? != second? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn read(trace: &Arc<TraceInfo>, part: &Part, offset: u64, len: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = vec![0; len as usize];
    let supply = part
        .scan(trace, 0, HEADER_READ_SIZE)
        .source
        .read(offset, &mut bytes)?;
    bytes.truncate(if let Supply::Bytes(len) = supply {
        len
    } else {
        0
    });
    Ok(bytes)
}
