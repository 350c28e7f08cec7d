//! A stream file that is valid after every instruction of the process that writes it.
//!
//! Packets are built in a shared mapping of the file, so what is stored outlives the process. The file grows by pages
//! that are each an empty packet: wherever the kernel stops that write, whole packets remain. Then one store makes the
//! first of them as large as all. Writing the pages also reserves their blocks, so a full disk is an error there, and
//! not a signal later.

use std::fs::File;
use std::io::{self, IoSlice, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use memmap2::{MmapMut, MmapOptions};
use tsdl_runtime::{Blank, Store};

/// The unit in which the kernel extends a file, or a divisor of it.
const PAGE_BYTES: usize = 1 << 12;

/// Packets double in size up to this, for as long as they get filled. It is a huge page, which is mapped in one step.
const LARGE_PACKET_BYTES: usize = 1 << 21;

/// The largest packet, for one large event.
const MAX_PACKET_BYTES: usize = 1 << 27;

/// The store of a [`Recording`](super::Recording)'s writer.
#[derive(Debug)]
pub struct MappedFile {
    file: File,
    uuid: [u8; 16],
    len: u64,
    packet: Option<MmapMut>,
    /// The size of the next packet.
    next_size: usize,
}

impl MappedFile {
    pub(super) fn create(path: &Path, uuid: [u8; 16]) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create_new(true).open(path)?;
        Ok(Self { file, uuid, len: 0, packet: None, next_size: PAGE_BYTES })
    }

    /// Appends `size` bytes of empty packets of `unit` bytes each.
    fn grow(&mut self, size: usize, unit: usize, blank: &mut Blank) -> io::Result<()> {
        let page = &mut [0; PAGE_BYTES][..unit];
        if !(blank.encode)(page) {
            return Err(io::Error::other(format!("a packet's header and context take more than {unit} bytes")));
        }
        self.file.seek(SeekFrom::Start(self.len))?;
        let mut pages = &mut vec![IoSlice::new(page); size / unit][..];
        while !pages.is_empty() {
            match self.file.write_vectored(pages) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => IoSlice::advance_slices(&mut pages, written),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    #[allow(unsafe_code)]
    fn map(&self, size: usize) -> io::Result<MmapMut> {
        // SAFETY: this store created the file, and nothing else in the process has it. The range has just been written,
        // and only this mapping changes it. Another process that truncates the file is beyond what any mapping survives.
        unsafe { MmapOptions::new().offset(self.len).len(size).map_mut(&self.file) }
    }
}

impl Store for MappedFile {
    type Error = io::Error;
    const IN_PLACE: bool = true;

    fn capacity(&mut self) -> usize {
        MAX_PACKET_BYTES
    }

    fn open(&mut self, mut blank: Blank) -> io::Result<bool> {
        self.packet = None;
        let largest = 1 << blank.largest.max(1).ilog2();
        let unit = PAGE_BYTES.min(largest);
        // The kernel caches an aligned range as one unit, which costs far less than its pages.
        let aligning = self.next_size - (self.len % self.next_size as u64) as usize;
        let size = aligning.max(blank.needed.next_multiple_of(unit)).min(largest);
        if blank.needed > size {
            return Err(io::Error::other("the event does not fit the stream's size fields: widen `packet_size`"));
        }
        let mapped = self.grow(size, unit, &mut blank).and_then(|()| self.map(size));
        // Whatever part of a failed write arrived is taken back. A smaller packet may still find room.
        let packet = mapped.inspect_err(|_| (_, self.next_size) = (self.file.set_len(self.len), PAGE_BYTES))?;
        #[cfg(target_os = "linux")]
        {
            // One call is cheaper than a fault for each page. Without it, the faults still happen.
            _ = packet.advise(memmap2::Advice::PopulateWrite);
        }
        (self.packet, self.len) = (Some(packet), self.len + size as u64);
        self.next_size = (2 * self.next_size).min(LARGE_PACKET_BYTES);
        Ok(true)
    }

    #[inline]
    fn buffer(&mut self) -> &mut [u8] {
        self.packet.as_deref_mut().unwrap_or_default()
    }

    fn close(&mut self, _: Range<usize>) {}

    /// A writer that is flushed often would leave large packets mostly empty.
    fn flush(&mut self) -> io::Result<()> {
        self.next_size = PAGE_BYTES;
        Ok(())
    }

    fn uuid(&self) -> Option<[u8; 16]> {
        Some(self.uuid)
    }
}
