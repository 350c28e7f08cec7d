//! Splitting a file that holds the packets of several streams, as a capture from a board with several CPUs does.

mod line_clock;

use std::collections::HashSet;
use std::sync::Arc;

use tsdl_runtime::MAGIC;
use tsdl_runtime::internal::Item;

pub use self::line_clock::LineClock;
use super::look::{FirstPacket, headers, read};
use crate::classes::info::TraceInfo;
use crate::report::error::Error;
use crate::stream::{Found, Part, Share, Sorter, StreamKey, later_stream_name};

/// How many packets at the starts of a trace's files are compared, in all. Finding every packet of a file would slow
/// the reading of the many that hold one stream.
pub const SAMPLED_PACKETS: usize = 64;

/// How far from a file's end its last packet is searched for, if packets differ in size.
const TAIL_BYTES: u64 = 1 << 13;

/// How much is read at once where all events are passed.
pub const READ_SIZE: usize = 1 << 16;

/// One stream's share of a file.
pub struct MixedStream {
    pub part: Part,
    pub first: FirstPacket,
    /// The stream's name.
    pub name: String,
}

/// The streams in `part`, if its last packet or any of its first `sampled` ones shows that it has several.
pub fn split(
    trace: &Arc<TraceInfo>,
    part: &Part,
    sampled: usize,
) -> Result<Option<Vec<MixedStream>>, Error> {
    if !looks_mixed(trace, part, sampled)? {
        return Ok(None);
    }
    let mut streams = Vec::new();
    let mut sorter = Sorter::default();
    let mut keys = HashSet::new();
    let mut headers = headers(trace, part);
    while let Some(header) = headers.next()? {
        let key = headers.key(&mut sorter);
        let is_new = keys.insert(key);
        if !is_new {
            continue;
        }
        let mut stream = MixedStream {
            part: part.clone(),
            first: FirstPacket {
                class: headers.class(),
                info: header.info,
            },
            name: part.name.clone(),
        };
        if !streams.is_empty() {
            stream.part.range.start = header.offset;
            stream.name = later_stream_name(&part.name, key, trace.metadata());
        }
        stream.part.first = Some(header.info);
        streams.push((stream, key));
    }
    if streams.len() < 2 {
        return Ok(None);
    }
    let line_clock = follow_line(trace, part, &keys)?;
    let with_share = |(mut stream, key): (MixedStream, StreamKey)| {
        let start = line_clock.start_of(key).unwrap_or_default();
        stream.part.share = Some(Box::new(Share::new(sorter.clone(), key, start)));
        stream
    };
    Ok(Some(streams.into_iter().map(with_share).collect()))
}

/// Reads `part` until the starts of the streams with these `keys` are settled.
fn follow_line(
    trace: &Arc<TraceInfo>,
    part: &Part,
    keys: &HashSet<StreamKey>,
) -> Result<LineClock, Error> {
    let Some(mut line_clock) = LineClock::new(trace) else {
        return Ok(LineClock::default());
    };
    let mut scan = part.scan(trace, 0, READ_SIZE);
    let mut sorter = Sorter::default();
    let mut unseen_keys = keys.clone();
    while let Found::Item(item) = scan.advance()? {
        match item {
            Item::PacketBegin => {
                let key = scan.packet_key(&mut sorter);
                unseen_keys.remove(&key);
                line_clock.begin_packet(&scan, key);
            }
            Item::Events => line_clock.pass_events(&mut scan),
            Item::PacketEnd => {
                line_clock.end_packet(&scan);
                let is_settled = |&key: &StreamKey| line_clock.start_of(key).is_some();
                if unseen_keys.is_empty() && keys.iter().all(is_settled) {
                    break;
                }
            }
            Item::Damage(_) | Item::Starved => {}
            Item::End => break,
        }
    }
    line_clock.doubt_the_rest();
    Ok(line_clock)
}

fn looks_mixed(trace: &Arc<TraceInfo>, part: &Part, sampled: usize) -> Result<bool, Error> {
    let mut sorter = Sorter::default();
    let mut first_key = None;
    let mut first_headers = headers(trace, part);
    for _ in 0..sampled {
        if first_headers.next()?.is_none() {
            return Ok(false);
        }
        let key = first_headers.key(&mut sorter);
        if key != *first_key.get_or_insert(key) {
            return Ok(true);
        }
    }
    let is_of_other_stream = |offset: u64| -> Result<Option<bool>, Error> {
        let mut headers = headers(trace, &part.with_range(offset..part.range.end));
        let header = headers.next()?;
        Ok(header.map(|_| Some(headers.key(&mut sorter.clone())) != first_key))
    };
    let len = part.range.end;
    if let Some(size) = part.first.and_then(|first| first.size_in_bytes())
        && size > 0
        && len.is_multiple_of(size)
        && let Some(is_other) = is_of_other_stream(len - size)?
    {
        return Ok(is_other);
    }
    match find_last_magic(part)? {
        Some(offset) => Ok(is_of_other_stream(offset)? == Some(true)),
        None => Ok(false),
    }
}

fn find_last_magic(part: &Part) -> Result<Option<u64>, Error> {
    let start = part.range.end.saturating_sub(TAIL_BYTES);
    let tail = read(part, start..part.range.end)?;
    let is_magic = |bytes: &[u8]| bytes == MAGIC.to_le_bytes() || bytes == MAGIC.to_be_bytes();
    let index = tail.windows(size_of_val(&MAGIC)).rposition(is_magic);
    Ok(index.map(|index| start + index as u64))
}
