//! Holding stream files against LTTng's indexes, which show what the files held when they were written.
//!
//! An index is a header of four 32-bit numbers, and then an entry for each packet, of 64-bit numbers. All are
//! big-endian. The layout is that of `ctf_packet_index` in lttng-tools.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use tsdl_runtime::Fault;

use super::survey::{Look, look};
use crate::classes::info::TraceInfo;
use crate::report::missing::Missing;
use crate::stream::{Part, has_whole_begin};

const INDEX_MAGIC: u32 = 0xC1F1_DCC1;
const HEADER_BYTES: u64 = 16;

/// The size of an entry in version 1.0. Later versions add to its end.
const MIN_ENTRY_BYTES: u64 = 56;

/// What an index says of one packet.
struct Entry {
    offset: u64,
    packet_bits: u64,
    content_bits: u64,
    begin: u64,
}

/// What the stream file that belongs to `index` has lost. An index that cannot be read shows nothing.
pub fn check(trace: &Arc<TraceInfo>, index: &Path) -> Option<Missing> {
    // The index is read first: the tracer adds an entry only after the packet.
    let [first, last] = read_first_and_last(index).ok()??;
    let path = index.parent()?.with_file_name(index.file_stem()?);
    let part = match Part::of_path(&path) {
        Ok(part) if part.is_recorded() => part,
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
            return Some(Missing::StreamFile(path));
        }
        // Listing or reading the file reports this.
        _ => return None,
    };
    let indexed_len = last.offset.saturating_add(last.packet_bits / 8);
    if part.range.end < indexed_len {
        return Some(Missing::StreamEnd {
            path,
            len: part.range.end,
            indexed_len,
        });
    }
    let absent = [first, last]
        .into_iter()
        .find(|entry| !has_packet(trace, &part, entry))?;
    Some(Missing::Packet {
        path,
        offset: absent.offset,
    })
}

fn has_packet(trace: &Arc<TraceInfo>, part: &Part, entry: &Entry) -> bool {
    let rest = Part {
        range: entry.offset.min(part.range.end)..part.range.end,
        ..part.clone()
    };
    match look(trace, &rest) {
        Look::Packet(class, info) => {
            let has_begin = has_whole_begin(&trace.metadata().streams[class]);
            info.content_bits()
                .is_none_or(|bits| bits == entry.content_bits)
                && (!has_begin || info.begin == Some(entry.begin))
        }
        // Reading the file reports these.
        Look::Unreadable | Look::Damaged(Fault::Uuid | Fault::StreamClass(_)) => true,
        Look::Text | Look::Damaged(_) | Look::Unused => false,
    }
}

fn read_first_and_last(index: &Path) -> io::Result<Option<[Entry; 2]>> {
    let mut file = File::open(index)?;
    let [magic, major, _minor, entry_bytes] = read_numbers(&mut file)?.map(u32::from_be_bytes);
    let entry_bytes = u64::from(entry_bytes);
    if magic != INDEX_MAGIC || major != 1 || entry_bytes < MIN_ENTRY_BYTES {
        return Ok(None);
    }
    let count = file.metadata()?.len().saturating_sub(HEADER_BYTES) / entry_bytes;
    let Some(last) = count.checked_sub(1) else {
        return Ok(None);
    };
    let mut read_entry = |number: u64| {
        file.seek(SeekFrom::Start(HEADER_BYTES + number * entry_bytes))?;
        let [offset, packet_bits, content_bits, begin] =
            read_numbers(&mut file)?.map(u64::from_be_bytes);
        io::Result::Ok(Entry {
            offset,
            packet_bits,
            content_bits,
            begin,
        })
    };
    Ok(Some([read_entry(0)?, read_entry(last)?]))
}

/// Reads four numbers of `SIZE` bytes each.
fn read_numbers<const SIZE: usize>(file: &mut File) -> io::Result<[[u8; SIZE]; 4]> {
    let mut numbers = [[0; SIZE]; 4];
    file.read_exact(numbers.as_flattened_mut())?;
    Ok(numbers)
}
