//! Telling the files that continue one stream from those of another run, or another board, with the same ids.

use std::cmp::Reverse;
use std::sync::Arc;

use tsdl_runtime::PacketInfo;

use super::look::{blocks, headers, read};
use super::run_index::{RunIndex, Summary};
use crate::classes::info::TraceInfo;
use crate::report::error::Error;
use crate::stream::{Header, Part};

/// A file is compared with each of so many runs. Among more, an index finds those that it may belong to.
const FEW_RUNS: usize = 8;

/// The files of one stream, in order.
struct Run {
    parts: Vec<Part>,
    /// The index of the part that has the latest packets.
    furthest: usize,
}

/// How a file stands to one that begins no later.
enum Relation {
    /// The file has packets after the other's. Any that both have are equal.
    Extends,
    /// The other file has all its packets too.
    Repeats,
    /// The files have different packets for the same time.
    Conflicts,
}

/// The files that carry one stream's id, as the streams that they make up, each in order.
pub fn split(trace: &Arc<TraceInfo>, mut parts: Vec<Part>) -> Vec<Vec<Part>> {
    // Of two files that begin alike, the shorter may be cut in mid-packet, so the longer is read first.
    parts.sort_by_key(|part| {
        let start = part.first.map(|first| (first.begin, sequence(&first)));
        (start, Reverse(part.range.end))
    });
    let mut runs = Vec::new();
    let mut index = RunIndex::default();
    for part in parts {
        if runs.len() <= FEW_RUNS {
            let all = 0..runs.len();
            add_to_runs(trace, &mut runs, all, part);
            continue;
        }
        for (number, run) in runs.iter().enumerate().skip(index.len()) {
            index.set(number, Summary::of(trace, &run.parts[run.furthest]));
        }
        let summary = Summary::of(trace, &part);
        let candidates = index.candidates(&summary);
        if let Some(number) = add_to_runs(trace, &mut runs, candidates, part) {
            index.set(number, summary);
        }
    }
    runs.into_iter().map(|run| run.parts).collect()
}

/// Adds `part` to the first of the `candidates` that it does not conflict with, or to a new run. Gives the number of
/// the run, if the part is now its furthest.
fn add_to_runs(
    trace: &Arc<TraceInfo>,
    runs: &mut Vec<Run>,
    candidates: impl IntoIterator<Item = usize>,
    part: Part,
) -> Option<usize> {
    for number in candidates {
        let run = &mut runs[number];
        match relate(trace, &run.parts[run.furthest], &part) {
            // A file that cannot be read says so when its turn comes.
            Ok(Relation::Conflicts) | Err(_) => {}
            Ok(Relation::Extends) => {
                run.furthest = run.parts.len();
                run.parts.push(part);
                return Some(number);
            }
            Ok(Relation::Repeats) => {
                run.parts.push(part);
                return None;
            }
        }
    }
    runs.push(Run {
        parts: vec![part],
        furthest: 0,
    });
    Some(runs.len() - 1)
}

fn relate(trace: &Arc<TraceInfo>, earlier: &Part, later: &Part) -> Result<Relation, Error> {
    if let (Some(first), Some(later_first)) = (&earlier.first, &later.first)
        && first.size_in_bytes() == earlier.size()
        && precedes(first, later_first)
    {
        // The earlier file has one packet, so neither needs to be opened again.
        return Ok(Relation::Extends);
    }
    let mut earlier_headers = headers(trace, earlier);
    let mut later_headers = headers(trace, later);
    let Some(mut later_header) = later_headers.next()? else {
        return Ok(Relation::Conflicts);
    };
    let mut overlaps = false;
    while let Some(earlier_header) = earlier_headers.next()? {
        if !overlaps && precedes(&earlier_header.info, &later_header.info) {
            continue;
        }
        overlaps = true;
        let earlier_content = content(earlier, &earlier_header);
        let later_content = content(later, &later_header);
        if !agree(&earlier_content, &later_content)? {
            return Ok(Relation::Conflicts);
        }
        match later_headers.next()? {
            Some(next) => later_header = next,
            None => return Ok(Relation::Repeats),
        }
    }
    Ok(Relation::Extends)
}

fn sequence(info: &PacketInfo) -> Option<u64> {
    info.sequence.map(|sequence| sequence.value)
}

fn precedes(earlier: &PacketInfo, later: &PacketInfo) -> bool {
    let is_over = earlier.begin < later.begin && earlier.end <= later.begin;
    let is_numbered_before = earlier.sequence.is_some() && sequence(earlier) < sequence(later);
    is_over || (is_numbered_before && earlier.begin <= later.begin)
}

/// The bytes of the packet at `header` without its padding, as far as `part` has them.
pub(super) fn content(part: &Part, header: &Header) -> Part {
    let len = header.info.content_bits().map_or(u64::MAX, |bits| bits / 8);
    let end = header.offset.saturating_add(len).min(part.range.end);
    part.with_range(header.offset..end)
}

/// Whether two parts have the same bytes, as far as both go.
fn agree(first: &Part, second: &Part) -> Result<bool, Error> {
    let len = first.size().min(second.size()).unwrap_or(0);
    for block in blocks(0..len) {
        let read_block = |part: &Part| {
            let start = part.range.start;
            read(part, start + block.start..start + block.end)
        };
        if read_block(first)? != read_block(second)? {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use tsdl_metadata::Source;

    use super::*;
    use crate::classes::context::Context;
    use crate::classes::correlation::Provenance;
    use crate::input::open::{Look, look};
    use crate::options::Options;
    use crate::stream::Origin;

    /// A packet is its size, its first and its last time, and one event of a byte.
    const METADATA: &str = "trace { byte_order = le; }; clock { name = c; };
        typealias integer { size = 8; } := u8;
        typealias integer { size = 8; map = clock.c.value; } := time;
        stream { packet.context := struct { u8 packet_size; time timestamp_begin; time timestamp_end; }; };
        event { name = e; fields := struct { u8 value; }; };";

    /// The names in each run. A file is a name, and the time and the value of each of its packets.
    fn runs_of(files: &[(&str, &[(u8, u8)])]) -> Vec<String> {
        let parsed = Source::from_bytes("metadata", METADATA.as_bytes()).parse();
        let provenance = Provenance {
            input: 0,
            place: None,
            clock_offset: 0,
        };
        let context = Context::new(Options::default());
        let trace = TraceInfo::new(&context, parsed.unwrap().metadata, provenance);
        let mut parts = Vec::new();
        for (name, packets) in files {
            let packets = packets
                .iter()
                .map(|&(time, value)| [32, time, time + 1, value]);
            let bytes = Vec::from_iter(packets.flatten());
            let len = bytes.len() as u64;
            let mut part = Part::whole(
                name.to_string(),
                Origin::Memory(std::sync::Arc::new(bytes)),
                len,
            );
            let Look::Packet(first) = look(&trace, &part) else {
                panic!("{name} starts with no packet");
            };
            part.first = Some(first.info);
            parts.push(part);
        }
        let names = |run: Vec<Part>| run.into_iter().map(|part| part.name).collect();
        split(&trace, parts).into_iter().map(names).collect()
    }

    #[test]
    fn files_that_follow_or_overlap_are_one_run_in_time_order() {
        let runs = runs_of(&[
            ("c", &[(40, 4)]),
            ("b", &[(20, 2), (30, 3)]),
            ("a", &[(10, 1), (20, 2)]),
        ]);
        assert_eq!(runs, ["abc"]);
    }

    #[test]
    fn the_longer_of_two_copies_comes_first() {
        let runs = runs_of(&[("b", &[(10, 1)]), ("a", &[(10, 1), (20, 2)])]);
        assert_eq!(runs, ["ab"]);
    }

    #[test]
    fn many_runs_each_find_their_copies_and_the_files_that_overlap_them() {
        let mut files = Vec::new();
        for run in 0..30 {
            files.push((format!("a{run} "), vec![(10, 0), (20, run), (30, run)]));
            files.push((format!("b{run} "), vec![(10, 0), (20, run)]));
            files.push((format!("c{run}"), vec![(30, run), (40, run)]));
        }
        let files = Vec::from_iter(files.iter().map(|(name, packets)| (&**name, &**packets)));
        let expected = (0..30).map(|run| format!("a{run} b{run} c{run}"));
        assert_eq!(runs_of(&files), Vec::from_iter(expected));
    }

    #[test]
    fn different_packets_for_one_time_are_different_runs() {
        let runs = runs_of(&[("a", &[(10, 1), (20, 2)]), ("b", &[(10, 1), (20, 9)])]);
        assert_eq!(runs, ["a", "b"]);
    }
}
