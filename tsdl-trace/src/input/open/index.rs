//! Holding stream files against LTTng's indexes, which show what the files held when they were written.
//!
//! An index is a header of four 32-bit numbers, and then an entry for each packet, of 64-bit numbers. All are
//! big-endian. The layout is that of `ctf_packet_index` in lttng-tools.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tsdl_runtime::Fault;

use super::Folder;
use super::look::{FirstPacket, Look, look};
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

/// The first and the last entry of an index.
pub struct Index {
    /// The stream file that the index belongs to.
    pub stream: PathBuf,
    first: Entry,
    last: Entry,
}

impl Index {
    /// The index at `path`. One that is empty or cannot be read shows nothing.
    pub fn read(path: &Path) -> Option<Self> {
        let stream = path.parent()?.with_file_name(path.file_stem()?);
        Self::parse(&mut File::open(path).ok()?, stream).ok()?
    }

    fn parse(file: &mut (impl Read + Seek), stream: PathBuf) -> io::Result<Option<Self>> {
        let [magic, major, _minor, entry_bytes] = read_numbers(file)?.map(u32::from_be_bytes);
        let entry_bytes = u64::from(entry_bytes);
        if magic != INDEX_MAGIC || major != 1 || entry_bytes < MIN_ENTRY_BYTES {
            return Ok(None);
        }
        let len = file.seek(SeekFrom::End(0))?;
        let count = len.saturating_sub(HEADER_BYTES) / entry_bytes;
        if count == 0 {
            return Ok(None);
        }
        Ok(Some(Self {
            stream,
            first: read_entry(file, HEADER_BYTES)?,
            last: read_entry(file, HEADER_BYTES + (count - 1) * entry_bytes)?,
        }))
    }

    /// The length that the index gives its stream file.
    pub fn stream_len(&self) -> u64 {
        self.last.offset.saturating_add(self.last.packet_bits / 8)
    }

    /// What the stream file in `folder` has lost.
    ///
    /// The file is looked at after the index has been read, because the tracer adds an entry only after its packet.
    pub fn check(&self, trace: &Arc<TraceInfo>, folder: &Folder) -> Option<Missing> {
        let path = self.stream.clone();
        let part = match Part::of_path(&path) {
            Ok(part) if part.is_recorded() => part,
            // A pipe that the user has named is read as it comes.
            Ok(_) if folder.streams.iter().any(|file| file.path == path) => return None,
            Ok(_) => return Some(Missing::StreamFile(path)),
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
                return Some(Missing::StreamFile(path));
            }
            // Listing or reading the file reports this.
            Err(_) => return None,
        };
        if part.range.end < self.stream_len() {
            return Some(Missing::StreamEnd {
                path,
                len: part.range.end,
                indexed_len: self.stream_len(),
            });
        }
        let mut entries = [&self.first, &self.last].into_iter();
        let absent = entries.find(|entry| !has_packet(trace, &part, entry))?;
        Some(Missing::Packet {
            path,
            offset: absent.offset,
        })
    }
}

fn has_packet(trace: &Arc<TraceInfo>, part: &Part, entry: &Entry) -> bool {
    let rest = part.with_range(entry.offset.min(part.range.end)..part.range.end);
    match look(trace, &rest) {
        Look::Packet(FirstPacket { class, info }) => {
            let has_begin = has_whole_begin(&trace.metadata().streams[class]);
            let content_bits = info.content_bits();
            content_bits.is_none_or(|bits| bits == entry.content_bits)
                && (!has_begin || info.begin == Some(entry.begin))
        }
        // Reading the file reports these.
        Look::Unreadable | Look::Damaged(Fault::Uuid | Fault::StreamClass(_)) => true,
        Look::Text | Look::Damaged(_) | Look::Unused => false,
    }
}

fn read_entry(file: &mut (impl Read + Seek), position: u64) -> io::Result<Entry> {
    file.seek(SeekFrom::Start(position))?;
    let [offset, packet_bits, content_bits, begin] = read_numbers(file)?.map(u64::from_be_bytes);
    Ok(Entry {
        offset,
        packet_bits,
        content_bits,
        begin,
    })
}

/// Reads four numbers of `SIZE` bytes each.
fn read_numbers<const SIZE: usize>(file: &mut impl Read) -> io::Result<[[u8; SIZE]; 4]> {
    let mut numbers = [[0; SIZE]; 4];
    file.read_exact(numbers.as_flattened_mut())?;
    Ok(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An index of `count` packets of 4,096 bytes. Each begins at 100 times its number.
    fn index(major: u32, entry_bytes: u32, count: u64) -> Vec<u8> {
        let header = [INDEX_MAGIC, major, 1, entry_bytes];
        let mut bytes = header.map(u32::to_be_bytes).concat();
        for number in 0..count {
            let numbers = [4096 * number, 8 * 4096, 8 * 1000, 100 * number];
            let mut entry = numbers.map(u64::to_be_bytes).concat();
            entry.resize(entry_bytes as usize, 0xff);
            bytes.extend(entry);
        }
        bytes
    }

    fn parse(bytes: &[u8]) -> Option<Index> {
        Index::parse(&mut io::Cursor::new(bytes), PathBuf::new()).ok()?
    }

    #[test]
    fn the_last_whole_entry_gives_the_length_whatever_the_size_of_entries() {
        for entry_bytes in [56, 72] {
            let bytes = index(1, entry_bytes, 3);
            let whole = parse(&bytes).unwrap();
            assert_eq!(whole.stream_len(), 3 * 4096);
            assert_eq!([whole.first.begin, whole.last.begin], [0, 200]);
            let cut = parse(&bytes[..bytes.len() - 1]).unwrap();
            assert_eq!(cut.stream_len(), 2 * 4096);
        }
    }

    #[test]
    fn an_empty_or_unknown_index_shows_nothing() {
        for bytes in [
            index(1, 56, 0),
            index(2, 56, 3),
            index(1, 0, 3),
            vec![0; 99],
            vec![],
        ] {
            assert!(parse(&bytes).is_none(), "{bytes:?}");
        }
    }
}
