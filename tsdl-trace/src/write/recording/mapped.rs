//! A stream file that is valid after every instruction of the process that writes it.
//!
//! Packets are built in a shared mapping of the file, so what is stored outlives the process. The file grows by pages
//! that are each an empty packet: wherever the kernel stops that write, whole packets remain. Then one store makes the
//! first of them as large as all. Writing the pages also reserves their blocks, so a full disk is an error there, and
//! not a signal later.

use std::io::{self, IoSlice, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use memmap2::{MmapMut, MmapOptions};
use tsdl_runtime::internal::{Additions, Output, PacketValues, Preamble};
use tsdl_runtime::{Blank, Refusal, Store};

use super::destination::Destination;
use super::files::{StreamFiles, Tail};
use super::forks::Process;

/// The unit in which the kernel extends a file, or a divisor of it.
const PAGE_BYTES: usize = 1 << 12;

/// Mappings double in size up to this, for as long as they get filled. It is a huge page, which is mapped in one step.
const LARGE_MAPPING_BYTES: usize = 1 << 21;

/// The largest packet, for one large event.
const MAX_PACKET_BYTES: usize = 1 << 27;

/// A packet in a bounded folder is at most this fraction of it.
const MIN_PACKETS_IN_BOUND: u64 = 4;

/// The id of the stream that only holds the loss notice of a bounded folder.
const LOSS_NOTICE_STREAM: u32 = u32::MAX;

/// The store of a [`Recording`](super::Recording)'s writer.
#[derive(Debug)]
pub struct MappedFile {
    destination: Arc<Destination>,
    /// The process that writes the file. Any other has inherited the mapping, and must not touch it.
    owner: Process,
    /// A forked process has no files until it writes.
    files: Option<StreamFiles>,
    additions: Option<Additions>,
    /// The end of the file, which the last packet fills from `packet_start` on.
    mapping: Option<MmapMut>,
    packet_start: usize,
    /// The size of the next mapping.
    next_size: usize,
}

impl MappedFile {
    /// The store of a new stream of the class with this id.
    pub(super) fn create(destination: &Arc<Destination>, class: u64) -> io::Result<Self> {
        let additions = destination.additions.get(&class).copied();
        Ok(Self {
            files: Some(StreamFiles::create(&destination.folder)?),
            ..Self::without_files(destination, additions)
        })
    }

    fn without_files(destination: &Arc<Destination>, additions: Option<Additions>) -> Self {
        Self {
            destination: Arc::clone(destination),
            owner: Process::current(),
            files: None,
            additions,
            mapping: None,
            packet_start: 0,
            next_size: PAGE_BYTES,
        }
    }

    /// The stream's number in its folder.
    pub(super) fn stream_number(&self) -> u32 {
        self.files.as_ref().map_or(0, |files| files.number)
    }
}

/// The `files` of a stream in `destination`, which are created if there are none.
fn own_files<'f>(
    files: &'f mut Option<StreamFiles>,
    destination: &Destination,
) -> io::Result<&'f mut StreamFiles> {
    match files {
        Some(files) => Ok(files),
        None => Ok(files.insert(StreamFiles::create(&destination.folder)?)),
    }
}

/// Appends `size` bytes of empty packets of `unit` bytes each.
fn grow(tail: &mut Tail, size: usize, unit: usize, blank: &mut Blank) -> io::Result<()> {
    let page = &mut [0; PAGE_BYTES][..unit];
    if !(blank.encode)(page) {
        return Err(io::Error::other(format!(
            "a packet's header and context take more than {unit} bytes"
        )));
    }
    tail.file.seek(SeekFrom::Start(tail.len))?;
    let mut pages = &mut vec![IoSlice::new(page); size / unit][..];
    while !pages.is_empty() {
        match tail.file.write_vectored(pages) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => IoSlice::advance_slices(&mut pages, written),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Maps the `size` bytes that [`grow`] has just appended.
#[allow(unsafe_code)]
fn map(tail: &Tail, size: usize) -> io::Result<MmapMut> {
    let mut options = MmapOptions::new();
    options.offset(tail.len).len(size);
    // SAFETY: this store created the file, and nothing else in the process writes it. The range has just been written,
    // and only this mapping changes it. Another process that truncates the file is beyond what any mapping survives.
    unsafe { options.map_mut(&tail.file) }
}

/// A packet with no events and no padding.
fn empty_packet(
    additions: Additions,
    preamble: &mut impl Preamble,
    mut values: PacketValues,
) -> Result<Vec<u8>, Refusal> {
    let mut measured = Output::<true>::new(&mut [], 0, values.now);
    additions.encode(preamble, &mut measured, &values)?;
    let mut packet = vec![0; measured.position().div_ceil(8)];
    values.set_empty(measured.position(), packet.len());
    let mut out = Output::<false>::new(&mut packet, 0, values.now);
    additions.encode(preamble, &mut out, &values)?;
    Ok(packet)
}

/// A stream which says that something has been lost.
///
/// To tsdl, a count of events in a stream that lacks packet 0 is a loss of unknown size. babeltrace2 has no such notion,
/// so the stream also lacks a packet, which is the least that can have been lost.
fn loss_notice(
    mut additions: Additions,
    preamble: &mut impl Preamble,
    mut values: PacketValues,
) -> Result<Vec<u8>, Refusal> {
    additions.instance = LOSS_NOTICE_STREAM;
    values.set_discarded(1);
    values.sequence = 1;
    let mut packets = empty_packet(additions, preamble, values)?;
    values.sequence = 3;
    values.set_time(values.now + 1);
    packets.extend(empty_packet(additions, preamble, values)?);
    Ok(packets)
}

impl Store for MappedFile {
    type Error = io::Error;
    const IN_PLACE: bool = true;
    const IS_DIVISIBLE: bool = true;
    const HAS_ADDITIONS: bool = true;

    fn capacity(&mut self) -> usize {
        let bound = self.destination.folder.bound.unwrap_or(u64::MAX);
        (bound / MIN_PACKETS_IN_BOUND).min(MAX_PACKET_BYTES as u64) as usize
    }

    fn open(&mut self, mut blank: Blank) -> io::Result<bool> {
        // A power of two, so that it is a whole number of units.
        let largest = 1 << blank.largest.max(1).ilog2();
        let unit = PAGE_BYTES.min(largest);
        if blank.needed > largest {
            return Err(io::Error::other(
                "the event does not fit the stream's size fields: widen `packet_size`",
            ));
        }
        let least = blank.needed.next_multiple_of(unit);
        let files = own_files(&mut self.files, &self.destination)?;
        let Some(tail) = files.tail_for(&self.destination.folder, least as u64)? else {
            return Ok(false);
        };
        // The kernel caches an aligned range as one unit, which costs far less than its pages.
        let to_aligned_end = self.next_size - (tail.len % self.next_size as u64) as usize;
        let size = to_aligned_end.max(least).min(largest);
        let size = (size as u64).min(tail.capacity - tail.len) as usize;
        let mut mapping = match grow(tail, size, unit, &mut blank).and_then(|()| map(tail, size)) {
            Ok(mapping) => mapping,
            Err(error) => {
                // Whatever part of a failed write arrived is taken back. A smaller packet may still find room.
                tail.file.set_len(tail.len).ok();
                self.next_size = PAGE_BYTES;
                return Err(error);
            }
        };
        // The pages become one packet before anything slow is done, since a follower is waiting for that.
        (blank.encode)(&mut mapping);
        #[cfg(target_os = "linux")]
        {
            // One call is cheaper than a fault for each page. Without it, the faults still happen.
            mapping.advise(memmap2::Advice::PopulateWrite).ok();
        }
        tail.len += size as u64;
        self.mapping = Some(mapping);
        self.packet_start = 0;
        self.next_size = (2 * self.next_size).min(LARGE_MAPPING_BYTES);
        Ok(true)
    }

    #[inline]
    fn buffer(&mut self) -> &mut [u8] {
        if !self.owner.is_current() {
            return &mut [];
        }
        let mapping = self.mapping.as_deref_mut().unwrap_or_default();
        mapping.get_mut(self.packet_start..).unwrap_or_default()
    }

    fn divide(&mut self, start: usize) {
        self.packet_start += start;
    }

    fn abandon_inherited_stream(&mut self) -> bool {
        let is_inherited = !self.owner.is_current();
        if is_inherited {
            *self = Self::without_files(&self.destination, self.additions);
        }
        is_inherited
    }

    /// The packet is in the file already.
    fn close(&mut self, _: Range<usize>) {}

    fn additions(&self) -> Option<Additions> {
        Some(Additions {
            instance: self.stream_number(),
            ..self.additions?
        })
    }

    fn begin_stream(
        &mut self,
        preamble: &mut impl Preamble,
        values: &PacketValues,
    ) -> io::Result<bool> {
        let files = own_files(&mut self.files, &self.destination)?;
        let Some(mut additions) = self.additions.filter(|_| files.lacks_first_packet()) else {
            return Ok(true);
        };
        let mut values = *values;
        // babeltrace2 orders the files of a stream by their times alone.
        values.set_time(values.now.saturating_sub(1));
        additions.instance = files.number;
        values.sequence = 0;
        values.set_discarded(0);
        let first = empty_packet(additions, preamble, values).map_err(io::Error::other)?;
        let notice = loss_notice(additions, preamble, values).map_err(io::Error::other)?;
        files.write_head(&self.destination.folder, &first, &notice)
    }

    #[inline(always)]
    fn is_enabled(&self, stream_class: u64, id: u64) -> bool {
        self.destination.switches.is_on(stream_class, id)
    }

    fn uuid(&self) -> Option<[u8; 16]> {
        self.destination.metadata.uuid.map(|uuid| uuid.0)
    }
}
